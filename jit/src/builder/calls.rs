//! Calls, intrinsics, and the addresses of functions.

use std::sync::Arc;

use sedge_ir::{self as ir, CallHints, InstData, IntrinsicName, Symbol};

use super::handles::List;
use super::{Builder, Operand, Operands, State, Value};
use crate::abi::Plan;
use crate::definition::Draft;
use crate::handle::Handle;
use crate::{Func, Signature, Target, Type};

/// Calls. Each gives the callee's results.
///
/// The extra arguments of a variadic call cannot be literals. An `f32` among them becomes an `f64`, and an `i1`
/// an `i32`, as in C. Other narrow integers, and structs, need [`Signature::with_extra`].
impl Builder {
    /// Calls a function of the same engine, which may be defined later.
    pub fn call<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        self.call_indirect(callee.signature(), self.callee(callee), args)
    }

    /// The same for a call that is rarely made, so that the code around it need not make way for it.
    pub fn call_cold<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        let hints = CallHints { cold: true, ..CallHints::default() };
        self.hinted_call(callee.signature(), self.callee(callee), &args.into_list(), hints)
    }

    /// The same for a function that may return again later, as `setjmp` does.
    pub fn call_returning_twice<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        let hints = CallHints { returns_twice: true, ..CallHints::default() };
        self.hinted_call(callee.signature(), self.callee(callee), &args.into_list(), hints)
    }

    /// Calls the function at an address.
    pub fn call_indirect(&self, signature: &Signature, callee: Value, args: impl Operands) -> Vec<Value> {
        self.hinted_call(signature, callee, &args.into_list(), CallHints::default())
    }

    /// Ends the block: frees this function's frame, and has the callee return in its place.
    pub fn tail_call<S>(&self, callee: &Func<S>, args: impl Operands) {
        self.tail_call_indirect(callee.signature(), self.callee(callee), args);
    }

    /// The same for the function at an address.
    pub fn tail_call_indirect(&self, signature: &Signature, callee: Value, args: impl Operands) {
        let args = args.into_list();
        self.with(|s| {
            let callee = s.own(callee);
            let plan = s.plan_call(signature, &args);
            if let Some(plan) = plan.or_else(|| s.planned.is_some().then(|| Plan::direct(&signature.0))) {
                return s.tail_call_as_planned(&plan, callee, &args);
            }
            let (args, sig) = (s.arguments(&signature.0, &args), s.module.intern(&signature.0));
            s.ir.tail_call(callee, sig, &args);
        });
    }

    /// A pointer to a function, which reaches each new definition of it. It works while this definition, or a
    /// handle to that function, lives.
    pub fn func_address<S>(&self, function: &Func<S>) -> Value {
        self.value(|s| {
            // The interpreter has one symbol for each name, which every definition takes over.
            let is_by_name = s.function.engine.target() == Target::Interpreter;
            let symbol = if is_by_name { s.callee(&function.callable) } else { s.import(&function.callable) };
            s.ir.symbol(symbol, 0)
        })
    }

    fn callee<S>(&self, function: &Func<S>) -> Value {
        self.value(|s| {
            let symbol = s.callee(&function.callable);
            s.ir.symbol(symbol, 0)
        })
    }

    /// An operation that only one target has, such as `hexagon.A2_addsat`, with the types of its results.
    /// A literal is an `i32`. It is a mistake on any other target.
    pub fn intrinsic(&self, name: &str, args: impl Operands, results: &[Type]) -> Vec<Value> {
        let args = args.into_list();
        self.with(|s| {
            let args = s.listed(&args, |_, _| Some(ir::Type::I32));
            let types: List<_> = results.iter().map(|ty| ty.0).collect();
            let values: List<_> = match IntrinsicName::new(name) {
                Some(name) => {
                    let inst = s.ir.intrinsic(name, &args, &types);
                    s.ir.function().results(inst).collect()
                }
                None => {
                    s.ir.fail(format!("`{}` is not a target, a dot and an operation", name.escape_debug()));
                    types.iter().map(|&ty| s.ir.unspecified(ty)).collect()
                }
            };
            values.into_iter().map(|value| Value { builder: s.id, value }).collect()
        })
    }

    fn hinted_call(
        &self,
        signature: &Signature,
        callee: Value,
        args: &[Operand],
        hints: CallHints,
    ) -> Vec<Value> {
        self.with(|s| {
            let callee = s.own(callee);
            let results = match s.plan_call(signature, args) {
                Some(plan) => s.call_as_planned(&plan, callee, args, hints),
                None => {
                    let args = s.arguments(&signature.0, args);
                    s.plain_call(&signature.0, callee, &args, hints)
                }
            };
            results.into_iter().map(|value| Value { builder: s.id, value }).collect()
        })
    }
}

impl State {
    /// A definition calls itself directly.
    fn callee(&mut self, function: &Handle) -> Symbol {
        if Arc::ptr_eq(function, &self.function) { Draft::own_symbol() } else { self.import(function) }
    }

    pub(super) fn import(&mut self, function: &Handle) -> Symbol {
        if !function.engine.is(&self.function.engine) {
            self.ir.fail(format!("@{} belongs to another engine", function.name()));
        }
        *self.symbols_by_address.entry(Arc::as_ptr(function).addr()).or_insert_with(|| {
            let symbol = function.declare_in(&mut self.module);
            self.callees.push((symbol, function.clone()));
            symbol
        })
    }

    pub(super) fn plain_call(
        &mut self,
        signature: &ir::Signature,
        callee: ir::Value,
        args: &[ir::Value],
        hints: CallHints,
    ) -> List<ir::Value> {
        let results: List<_> = signature.results.iter().map(|result| result.ty).collect();
        let args = self.ir.function_mut().add_list(args);
        let call = InstData::Call { callee, signature: self.module.intern(signature), args, hints };
        let call = self.ir.append(call, &results);
        self.ir.function().results(call).collect()
    }

    fn arguments(&mut self, signature: &ir::Signature, args: &[Operand]) -> List<ir::Value> {
        self.listed(args, |_, index| Some(signature.params.get(index)?.ty))
    }

    /// `None` if the arguments go as they are.
    fn plan_call(&mut self, signature: &Signature, args: &[Operand]) -> Option<Plan> {
        let target = self.function.engine.target();
        match args.get(signature.params().len()..) {
            Some(extra @ [_, ..]) if signature.0.variadic_after.is_some() => {
                signature.with_extra(extra.iter().map(|&arg| self.extra_param(arg))).plan(target)
            }
            _ => signature.plan(target),
        }
    }
}
