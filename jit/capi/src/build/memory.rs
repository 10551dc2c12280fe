//! Instructions that use memory.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use sedge::{Access, Builder, CType, Value};

use super::{Building, Id, build, operations, value};
use crate::boundary::{Out, given, look_up};
use crate::error::Result;
use crate::types::TypeCode;

const UNALIGNED: u32 = 0x10;
const VOLATILE: u32 = 0x20;

operations! { bulk from 0x600, "a copy or a fill", fn(&Builder, Value, Value, Value) -> ():
    memcpy memmove memset
}

operations! { atomic from 0x700, "an atomic operation", fn(&Builder, Value, Value, Ordering) -> Value:
    atomic_xchg atomic_add atomic_sub atomic_and atomic_nand atomic_or atomic_xor atomic_smin atomic_smax
    atomic_umin atomic_umax
}

fn ordering(order: u32) -> Result<Ordering> {
    look_up(&[Relaxed, Acquire, Release, AcqRel, SeqCst], 1, order, "an order")
}

fn access_of(flags: u32) -> Result<Access> {
    let access = match flags & !(UNALIGNED | VOLATILE) {
        0 => Access::default(),
        order => Access::default().atomic(ordering(order)?),
    };
    let access = if flags & UNALIGNED == 0 { access } else { access.align(1) };
    Ok(if flags & VOLATILE == 0 { access } else { access.volatile() })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_load(
    b: Option<&Building>,
    ty: TypeCode,
    address: Id<Value>,
    offset: i32,
    access: u32,
) -> Id<Value> {
    value(b, |d| Ok(d.b.load_with(access_of(access)?, ty.get()?, d.value(address)?, offset)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_store(
    b: Option<&Building>,
    value: Id<Value>,
    address: Id<Value>,
    offset: i32,
    access: u32,
) {
    build(b, |d| {
        d.b.store_with(access_of(access)?, d.value(value)?, d.value(address)?, offset);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_ptr_add(
    b: Option<&Building>,
    base: Id<Value>,
    index: Id<Value>,
    scale: u32,
) -> Id<Value> {
    value(b, |d| Ok(d.b.ptr_add(d.value(base)?, d.value(index)?, scale)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_field(
    b: Option<&Building>,
    ctype: Option<&CType>,
    address: Id<Value>,
    index: usize,
) -> Id<Value> {
    value(b, |d| Ok(d.b.field(given(ctype, "ctype")?, d.value(address)?, index)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_slot(b: Option<&Building>, element: TypeCode, count: u32, align: u32) -> Id<Value> {
    value(b, |d| Ok(d.b.slot(element.get()?, count, align)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_slot_for(b: Option<&Building>, ctype: Option<&CType>) -> Id<Value> {
    value(b, |d| Ok(d.b.slot_for(given(ctype, "ctype")?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_alloca(b: Option<&Building>, size: Id<Value>, align: u32) -> Id<Value> {
    value(b, |d| Ok(d.b.alloca(d.value(size)?, align)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_bulk(
    b: Option<&Building>,
    op: u32,
    destination: Id<Value>,
    source: Id<Value>,
    size: Id<Value>,
) {
    build(b, |d| {
        bulk(op)?(&d.b, d.value(destination)?, d.value(source)?, d.value(size)?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_atomic(
    b: Option<&Building>,
    op: u32,
    address: Id<Value>,
    x: Id<Value>,
    order: u32,
) -> Id<Value> {
    value(b, |d| Ok(atomic(op)?(&d.b, d.value(address)?, d.value(x)?, ordering(order)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_compare_exchange(
    b: Option<&Building>,
    address: Id<Value>,
    expected: Id<Value>,
    replacement: Id<Value>,
    order: u32,
    replaced: Out<'_, Id<Value>>,
) -> Id<Value> {
    let replaced = replaced.map(|out| out.write(Id::default()));
    value(b, |d| {
        let (expected, replacement) = (d.value(expected)?, d.value(replacement)?);
        let (old, flag) = d.b.compare_exchange(d.value(address)?, expected, replacement, ordering(order)?);
        *given(replaced, "replaced")? = d.values.add(flag);
        Ok(old)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_fence(b: Option<&Building>, order: u32) {
    build(b, |d| ordering(order).map(|order| d.b.fence(order)));
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_va_start(b: Option<&Building>, list: Id<Value>) {
    build(b, |d| d.value(list).map(|list| d.b.va_start(list)));
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_va_arg(b: Option<&Building>, ty: TypeCode, list: Id<Value>) -> Id<Value> {
    value(b, |d| Ok(d.b.va_arg(ty.get()?, d.value(list)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_va_arg_struct(
    b: Option<&Building>,
    ctype: Option<&CType>,
    list: Id<Value>,
) -> Id<Value> {
    value(b, |d| Ok(d.b.va_arg_struct(given(ctype, "ctype")?, d.value(list)?)))
}
