//! Calls, and the addresses of functions.

use std::borrow::Cow;
use std::sync::Arc;

use sedge_ir::{self as ir, CallHints, InstData, Symbol};

use super::handles::List;
use super::{Builder, Operand, Operands, State, Value, declare};
use crate::callable::Callable;
use crate::{Func, Signature};

/// Calls. Each gives the callee's results. The extra arguments of a variadic call cannot be literals.
impl Builder {
    /// Calls a function of the same engine, which may be defined later.
    pub fn call<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        self.call_indirect(callee.signature(), self.address(callee), args)
    }

    /// The same for a call that is rarely made, so that the code around it need not make way for it.
    pub fn call_cold<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        let hints = CallHints { cold: true, ..CallHints::default() };
        self.hinted_call(callee.signature(), self.address(callee), &args.into_list(), hints)
    }

    /// The same for a function that may return again later, as `setjmp` does.
    pub fn call_returning_twice<S>(&self, callee: &Func<S>, args: impl Operands) -> Vec<Value> {
        let hints = CallHints { returns_twice: true, ..CallHints::default() };
        self.hinted_call(callee.signature(), self.address(callee), &args.into_list(), hints)
    }

    /// Calls the function at an address.
    pub fn call_indirect(&self, signature: &Signature, callee: Value, args: impl Operands) -> Vec<Value> {
        self.hinted_call(signature, callee, &args.into_list(), CallHints::default())
    }

    /// Ends the block: frees this function's frame, and has the callee return in its place.
    pub fn tail_call<S>(&self, callee: &Func<S>, args: impl Operands) {
        self.tail_call_indirect(callee.signature(), self.address(callee), args);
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

    /// A pointer to a function. It works while this definition, or a handle to that function, lives.
    pub fn address<S>(&self, function: &Func<S>) -> Value {
        self.value(|s| {
            let symbol = s.symbol(&function.callable);
            s.ir.symbol(symbol, 0)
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
    pub(super) const OWN_SYMBOL: u32 = 0;

    fn symbol(&mut self, function: &Arc<Callable>) -> Symbol {
        if Arc::ptr_eq(function, &self.function) {
            return Symbol::from_u32(State::OWN_SYMBOL);
        }
        if !function.engine.is(&self.function.engine) {
            self.ir.fail(format!("@{} belongs to another engine", function.name()));
        }
        *self.symbols_by_address.entry(Arc::as_ptr(function).addr()).or_insert_with(|| {
            self.callees.push(Arc::clone(function));
            declare(&mut self.module, function)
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
