//! Instructions that only compute.

use sedge::{Builder, Type, Value};

use super::{Building, Id, operations, value};
use crate::boundary::{Array, Count, Out, given};
use crate::types::TypeCode;

operations! { unary from 0x100, "a unary operation", fn(&Builder, Value) -> Value:
    neg not abs clz ctz popcount bswap bitreverse fneg fabs sqrt floor ceil roundzero roundeven reduce_add
    reduce_mul reduce_and reduce_or reduce_xor reduce_smin reduce_smax reduce_umin reduce_umax reduce_fmin
    reduce_fmax reduce_fminnum reduce_fmaxnum
}

operations! { binary from 0x200, "a binary operation", fn(&Builder, Value, Value) -> Value:
    add sub mul smulhigh umulhigh sdiv udiv srem urem and or xor shl lshr ashr shl_unchecked
    lshr_unchecked ashr_unchecked rotl rotr smin smax umin umax sadd_sat uadd_sat ssub_sat usub_sat fadd
    fsub fmul fdiv fmin fmax fminnum fmaxnum copysign eq ne slt sle sgt sge ult ule ugt uge feq fne flt
    fle fgt fge ford funo fone fueq fult fule fugt fuge extract_lane
}

operations! { ternary from 0x300, "a ternary operation", fn(&Builder, Value, Value, Value) -> Value:
    select fshl fshr fma fmuladd insert_lane
}

operations! { overflow from 0x400, "an operation with overflow", fn(&Builder, Value, Value) -> (Value, Value):
    sadd_overflow uadd_overflow ssub_overflow usub_overflow smul_overflow umul_overflow
}

operations! { convert from 0x500, "a conversion", fn(&Builder, Type, Value) -> Value:
    trunc zext sext fpext fptrunc sitofp uitofp fptosi fptoui fptosi_unchecked fptoui_unchecked ptrtoint
    inttoptr bitcast
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_unary(b: Option<&Building>, op: u32, x: Id<Value>) -> Id<Value> {
    value(b, |d| Ok(unary(op)?(&d.b, d.value(x)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_binary(b: Option<&Building>, op: u32, x: Id<Value>, y: Id<Value>) -> Id<Value> {
    value(b, |d| Ok(binary(op)?(&d.b, d.value(x)?, d.value(y)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_ternary(
    b: Option<&Building>,
    op: u32,
    x: Id<Value>,
    y: Id<Value>,
    z: Id<Value>,
) -> Id<Value> {
    value(b, |d| Ok(ternary(op)?(&d.b, d.value(x)?, d.value(y)?, d.value(z)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_overflow(
    b: Option<&Building>,
    op: u32,
    x: Id<Value>,
    y: Id<Value>,
    wrapped: Out<'_, Id<Value>>,
) -> Id<Value> {
    let wrapped = wrapped.map(|out| out.write(Id::default()));
    value(b, |d| {
        let (result, flag) = overflow(op)?(&d.b, d.value(x)?, d.value(y)?);
        *given(wrapped, "wrapped")? = d.values.add(flag);
        Ok(result)
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_convert(b: Option<&Building>, op: u32, to: TypeCode, x: Id<Value>) -> Id<Value> {
    value(b, |d| Ok(convert(op)?(&d.b, to.get()?, d.value(x)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_splat(b: Option<&Building>, scalar: Id<Value>, lanes: u32) -> Id<Value> {
    value(b, |d| Ok(d.b.splat(d.value(scalar)?, lanes)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_shuffle(
    b: Option<&Building>,
    x: Id<Value>,
    y: Id<Value>,
    mask: Array<u16>,
    count: Count,
) -> Id<Value> {
    value(b, |d| Ok(d.b.shuffle(d.value(x)?, d.value(y)?, mask.get(count, "mask")?)))
}
