//! Parameters, constants and variables.

use sedge::{Data, Func, Value, Var};

use super::{Building, Id, build, value};
use crate::boundary::given;
use crate::global::AnyGlobal;
use crate::types::TypeCode;

#[unsafe(no_mangle)]
extern "C" fn sedge_build_position(b: Option<&Building>, position: u32) {
    build(b, |d| {
        d.position.set(position);
        d.b.position(position);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_mark_inline(b: Option<&Building>) {
    build(b, |d| {
        d.b.mark_inline();
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_param(b: Option<&Building>, index: usize) -> Id<Value> {
    value(b, |d| Ok(d.b.param(index)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_int(b: Option<&Building>, ty: TypeCode, number: i64) -> Id<Value> {
    value(b, |d| Ok(d.b.constant(ty.get()?, number)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_float(b: Option<&Building>, ty: TypeCode, number: f64) -> Id<Value> {
    value(b, |d| Ok(d.b.constant(ty.get()?, number)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_func_address(b: Option<&Building>, func: Option<&Func>) -> Id<Value> {
    value(b, |d| Ok(d.b.func_address(given(func, "func")?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_data_address(b: Option<&Building>, data: Option<&Data>) -> Id<Value> {
    value(b, |d| Ok(d.b.data_address(given(data, "data")?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_declare_var(b: Option<&Building>, ty: TypeCode) -> Id<Var> {
    build(b, |d| Ok(d.vars.add(d.b.declare_var(ty.get()?))))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_get(b: Option<&Building>, var: Id<Var>) -> Id<Value> {
    value(b, |d| Ok(d.b.get(d.vars.get(var)?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_set(b: Option<&Building>, var: Id<Var>, value: Id<Value>) {
    build(b, |d| {
        d.b.set(d.vars.get(var)?, d.value(value)?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_get_global(b: Option<&Building>, global: Option<&AnyGlobal>) -> Id<Value> {
    value(b, |d| Ok(given(global, "global")?.build_get(&d.b)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_build_set_global(b: Option<&Building>, global: Option<&AnyGlobal>, value: Id<Value>) {
    build(b, |d| {
        given(global, "global")?.build_set(&d.b, d.value(value)?);
        Ok(())
    });
}
