//! Blocks, and the instructions that end them.

use sedge::{Block, Value};

use super::{Building, Id, build, value};
use crate::boundary::{Array, Count};
use crate::error::{Result, trap_kind};
use crate::types::TypeCode;

#[unsafe(no_mangle)]
extern "C" fn sedge_build_block(b: Option<&Building>) -> Id<Block> {
    build(b, |d| Ok(d.blocks.add(d.b.block())))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_block_param(b: Option<&Building>, block: Id<Block>, ty: TypeCode) -> Id<Value> {
    value(b, |d| Ok(d.b.block_param(d.blocks.get(block)?, ty.get()?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_enter(b: Option<&Building>, block: Id<Block>) {
    build(b, |d| d.blocks.get(block).map(|block| d.b.enter(block)));
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_jump(b: Option<&Building>, block: Id<Block>, args: Array<Id<Value>>, count: Count) {
    build(b, |d| {
        d.b.jump(d.blocks.get(block)?.with(d.list(&args, count, "args")?));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_branch(
    b: Option<&Building>,
    condition: Id<Value>,
    if_true: Id<Block>,
    if_false: Id<Block>,
) {
    build(b, |d| {
        d.b.branch(d.value(condition)?, d.blocks.get(if_true)?, d.blocks.get(if_false)?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_switch(
    b: Option<&Building>,
    value: Id<Value>,
    otherwise: Id<Block>,
    keys: Array<i64>,
    blocks: Array<Id<Block>>,
    count: Count,
) {
    build(b, |d| {
        let blocks = blocks.get(count, "blocks")?.iter().map(|&block| d.blocks.get(block));
        let cases = keys.get(count, "keys")?.iter().copied().zip(blocks.collect::<Result<Vec<_>>>()?);
        d.b.switch(d.value(value)?, d.blocks.get(otherwise)?, cases);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_ret(b: Option<&Building>, values: Array<Id<Value>>, count: Count) {
    build(b, |d| d.list(&values, count, "values").map(|values| d.b.ret(values)));
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_trap(b: Option<&Building>, code: i32) {
    build(b, |d| trap_kind(code).map(|kind| d.b.trap(kind)));
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_trap_if(b: Option<&Building>, condition: Id<Value>, code: i32) {
    build(b, |d| {
        d.b.trap_if(d.value(condition)?, trap_kind(code)?);
        Ok(())
    });
}
