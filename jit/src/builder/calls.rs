//! Calls, intrinsics, and the addresses of functions.

use std::borrow::Cow;
use std::sync::Arc;

use sedge_ir::{self as ir, CallHints, InstData, IntrinsicName, Symbol};

use super::handles::List;
use super::{Builder, Operand, Operands, State, Value};
use crate::definition::Draft;
use crate::handle::Handle;
use crate::{Func, Signature, Target, Type};

/// Calls. Each gives the callee's results. The extra arguments of a variadic call cannot be literals.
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
            let (callee, (signature, args)) = (s.own(callee), s.arguments(signature, &args));
            let sig = s.module.intern(&signature);
            s.ir.tail_call(callee, sig, &args);
        });
    }

    /// A pointer to a function, which reaches each new definition of it. It works while this definition, or a
    /// handle to that function, lives.
    pub fn address<S>(&self, function: &Func<S>) -> Value {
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
            let (callee, (signature, args)) = (s.own(callee), s.arguments(signature, args));
            let results: List<_> = signature.results.iter().map(|result| result.ty).collect();
            let args = s.ir.function_mut().add_list(&args);
            let call = InstData::Call { callee, signature: s.module.intern(&signature), args, hints };
            let call = s.ir.append(call, &results);
            s.ir.function().results(call).map(|value| Value { builder: s.id, value }).collect()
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

    /// The arguments, and the signature of this one call, which lists any variadic ones too.
    fn arguments<'s>(
        &mut self,
        signature: &'s Signature,
        args: &[Operand],
    ) -> (Cow<'s, ir::Signature>, List<ir::Value>) {
        let named = &signature.0.params;
        let args = self.listed(args, |_, index| Some(named.get(index)?.ty));
        let mut at_call = Cow::Borrowed(&signature.0);
        if at_call.variadic_after.is_some() {
            let extra = args.iter().skip(named.len()).map(|&arg| ir::Param::new(self.ir.ty(arg)));
            at_call.to_mut().params.extend(extra);
        }
        (at_call, args)
    }
}
