//! Calls.

use std::mem::MaybeUninit;

use sedge::{Block, Func, Value};

use super::{Building, Draft, Id, build};
use crate::boundary::{Array, Count, given};
use crate::error::{Result, misuse};
use crate::types::Prototype;

impl Draft {
    fn give(&self, values: Vec<Value>, results: &mut [MaybeUninit<Id<Value>>]) -> Result {
        if values.len() != results.len() {
            return Err(misuse(format!("the callee has {} results, not {}", values.len(), results.len())));
        }
        results.iter_mut().zip(values).for_each(|(place, value)| _ = place.write(self.values.add(value)));
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_call(
    b: Option<&Building>,
    callee: Option<&Func>,
    args: Array<Id<Value>>,
    arg_count: Count,
    mut results: Array<Id<Value>>,
    result_count: Count,
    cleanup: Option<&Id<Block>>,
) {
    build(b, |d| {
        let (callee, args) = (given(callee, "callee")?, d.list(&args, arg_count, "args")?);

        let values = match cleanup {
            None => d.b.call(callee, args),
            Some(&block) => d.b.call_with_cleanup(callee, args, d.blocks.get(block)?),
        };
        d.give(values, results.room(result_count, "results")?)
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_call_indirect(
    b: Option<&Building>,
    signature: Option<&Prototype>,
    callee: Id<Value>,
    args: Array<Id<Value>>,
    arg_count: Count,
    mut results: Array<Id<Value>>,
    result_count: Count,
    cleanup: Option<&Id<Block>>,
) {
    build(b, |d| {
        let (callee, args) = (d.value(callee)?, d.list(&args, arg_count, "args")?);
        let signature = given(signature, "signature")?.signature();
        let values = match cleanup {
            None => d.b.call_indirect(&signature, callee, args),
            Some(&block) => d.b.call_indirect_with_cleanup(&signature, callee, args, d.blocks.get(block)?),
        };
        d.give(values, results.room(result_count, "results")?)
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_resume(b: Option<&Building>) {
    build(b, |d| {
        d.b.resume();
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_tail_call(
    b: Option<&Building>,
    callee: Option<&Func>,
    args: Array<Id<Value>>,
    count: Count,
) {
    build(b, |d| {
        d.b.tail_call(given(callee, "callee")?, d.list(&args, count, "args")?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_tail_call_indirect(
    b: Option<&Building>,
    signature: Option<&Prototype>,
    callee: Id<Value>,
    args: Array<Id<Value>>,
    count: Count,
) {
    build(b, |d| {
        let signature = given(signature, "signature")?.signature();
        d.b.tail_call_indirect(&signature, d.value(callee)?, d.list(&args, count, "args")?);
        Ok(())
    });
}
