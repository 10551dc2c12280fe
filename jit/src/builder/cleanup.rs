//! Calls that name a clean-up block.
//!
//! Such a call lies between two calls of the run time. The first returns a second time if a trap passes, as
//! `setjmp` does, so no back end needs to know of it.

use std::mem;

use rustc_hash::FxHashSet;
use sedge_ir::CleanupStep;
use sedge_ir::{self as ir, Align, CallHints, Constant, InstData, SlotData, SymbolData, SymbolKind};
use sedge_runtime::{Cleanup, Handlers};

use super::{Builder, Edge, Operands, State, Value};
use crate::definition::Draft;
use crate::guest::CLEANUP_STEPS;
use crate::{Func, Signature, Target, TrapKind};

/// Clean-ups.
impl Builder {
    /// A [call](Builder::call) that takes an edge if a trap, an interrupt, or a closure's error or panic passes
    /// through it. Variables there have the values that they had at the call.
    ///
    /// The clean-up ends with [`resume`](Builder::resume). If it traps itself, that trap replaces the first.
    /// If it returns, the first is caught. `longjmp` must not leave the call.
    /// A call that has used up its [budget](crate::Options::budget) runs no clean-ups, and PTX has none.
    pub fn call_with_cleanup<S>(
        &self,
        callee: &Func<S>,
        args: impl Operands,
        cleanup: impl Into<Edge>,
    ) -> Vec<Value> {
        self.with_cleanup(cleanup.into(), || self.call(callee, args))
    }

    /// The same for the function at an address.
    pub fn call_indirect_with_cleanup(
        &self,
        signature: &Signature,
        callee: Value,
        args: impl Operands,
        cleanup: impl Into<Edge>,
    ) -> Vec<Value> {
        self.with_cleanup(cleanup.into(), || self.call_indirect(signature, callee, args))
    }

    /// Ends the block, and lets what began this clean-up go on to the caller. Outside one it traps as unreachable.
    pub fn resume(&self) {
        self.with(|s| s.cleanup_step(CleanupStep::Resume));
        self.trap(TrapKind::Unreachable);
    }

    fn with_cleanup(&self, cleanup: Edge, call: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        let has_stopped = self.value(|s| {
            let enter = s.cleanup_step(CleanupStep::Enter);
            s.ir.function().result(enter)
        });
        let usual = self.block();
        let landing = cleanup.block;
        self.branch_likely(self.ne(has_stopped, 0), false, cleanup, usual);
        self.enter(usual);
        let results = call();
        self.with(|s| {
            s.cleanup_step(CleanupStep::Leave);
            s.cleanup_blocks.push(landing.block);
        });
        // The embedder must never get hold of a block that leaves a clean-up without entering it.
        let next = self.block();
        self.jump(next);
        self.enter(next);
        results
    }
}

impl State {
    fn cleanup_step(&mut self, step: CleanupStep) -> ir::Inst {
        let is_enter = step == CleanupStep::Enter;
        let results = is_enter.then_some(ir::Type::I32);
        let signature = self.module.intern(&ir::Signature::new([ir::Type::PTR], results));
        let (callee, record) = (self.cleanup_function(step, signature), self.cleanup_record());
        let args = self.ir.function_mut().add_list(&[record]);
        let hints = CallHints { returns_twice: is_enter, ..CallHints::default() };
        let call = self.ir.append(InstData::Call { callee, signature, args, hints }, results.as_slice());
        self.trusted.insert(call);
        call
    }

    fn cleanup_function(&mut self, step: CleanupStep, signature: ir::Sig) -> ir::Value {
        let engine = &self.function.engine;
        if engine.guest().is_some() && engine.target() != Target::Ptx {
            return self.import_cleanup_step(step, signature);
        }
        if engine.compilers().is_err() {
            return self.mistake(format!("the target {} has no clean-ups", engine.target()));
        }
        let address = match step {
            CleanupStep::Enter => Handlers::enter_cleanup(),
            CleanupStep::Leave => Handlers::leave_cleanup(),
            CleanupStep::Resume => Handlers::resume(),
        };
        self.ir.bits(ir::Type::PTR, address as u64)
    }

    fn import_cleanup_step(&mut self, step: CleanupStep, signature: ir::Sig) -> ir::Value {
        let (name, _) = CLEANUP_STEPS.into_iter().find(|&(_, known)| known == step).expect("each has a name");
        let symbol = *self.symbols_by_address.entry(name.as_ptr().addr()).or_insert_with(|| {
            self.module.symbols.push(SymbolData::global(name, SymbolKind::Function { signature, body: None }))
        });
        self.ir.symbol(symbol, 0)
    }

    /// One serves the whole function, since only one of its calls is under way at a time.
    fn cleanup_record(&mut self) -> ir::Value {
        *self.cleanup_record.get_or_insert_with(|| {
            let align = Align::dividing(align_of::<Cleanup>() as u64);
            self.ir.slot(SlotData { element: ir::Type::I8, count: size_of::<Cleanup>() as u32, align })
        })
    }
}

/// Has the host's run time forget what a clean-up has caught, wherever the function may return after one.
/// A guest does that by itself.
pub(super) fn forget_what_is_caught(module: &mut ir::Module, record: ir::Value, mut waiting: Vec<ir::Block>) {
    let signature = module.intern(&ir::Signature::new([ir::Type::PTR], []));
    let body = module.body_mut(Draft::own_symbol()).expect("the function is finished");
    let callee = body.add_constant(ir::Type::PTR, Constant::Bits(Handlers::forget_stop() as u64));
    let mut seen = FxHashSet::default();
    while let Some(block) = waiting.pop() {
        let Some(last) = body.terminator(block).filter(|_| seen.insert(block)) else { continue };
        waiting.extend(body.edges(last).map(|edge| edge.block));
        if matches!(body.inst(last), InstData::Return { .. } | InstData::TailCall { .. }) {
            let (args, hints) = (body.add_list(&[record]), CallHints::default());
            let exit = mem::replace(body.inst_mut(last), InstData::Call { callee, signature, args, hints });
            body.append(block, exit, &[], body.origin(last));
        }
    }
}
