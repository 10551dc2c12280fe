//! Turns what a builder holds into a definition.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sedge_ir::text::symbol_name;
use sedge_ir::verify::unsafe_reason;
use sedge_ir::{self as ir, SymbolKind};

use super::{Builder, State, cleanup};
use crate::definition::Draft;
use crate::diagnostic::explain;
use crate::{Definition, Error, compile};

impl Builder {
    /// [Finishes](Builder::finish) the function and [defines](Definition::define) it.
    pub fn define(self) -> Result<(), Error> {
        self.finish()?.define()
    }

    /// The same with [`finish_unchecked`](Builder::finish_unchecked).
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn define_unchecked(self) -> Result<(), Error> {
        // SAFETY: the caller promises it.
        unsafe { self.finish_unchecked() }?.define()
    }

    /// Verifies the function, or reports the first mistake.
    ///
    /// On the host it refuses what it cannot show to be safe: any access to memory but a [`Global`](crate::Global)'s,
    /// and a call that passes a pointer or goes through one.
    pub fn finish(self) -> Result<Definition, Error> {
        let state = self.state.into_inner();
        let is_trusted = state.function.engine.guest().is_some();
        state.finish(is_trusted)
    }

    /// The same without those refusals.
    ///
    /// # Safety
    /// The function must be sound on any thread, for all numbers and references that its signature allows,
    /// whatever the functions and globals that it uses may give. Each caller vouches for the bare pointers
    /// that it passes.
    pub unsafe fn finish_unchecked(self) -> Result<Definition, Error> {
        self.state.into_inner().finish(true)
    }

    /// Has functions that are defined later take in this definition, in place of a call. Its IR is kept for that.
    /// When it is replaced, they are compiled again to call the new one.
    pub fn mark_inline(&self) {
        self.with(|s| s.is_marked_inline = true);
    }
}

impl State {
    fn finish(self: Box<State>, is_trusted: bool) -> Result<Definition, Error> {
        let State {
            ir: builder,
            function,
            mut module,
            callees,
            globals,
            trusted,
            is_marked_inline,
            source_file,
            cleanup_record,
            cleanup_blocks,
            ..
        } = *self;
        function.require_declared()?;
        let in_function = |fault: ir::Error| {
            let cause = format!("in {}, {}", symbol_name(function.name()), fault.cause);
            explain(ir::Error { cause, ..fault }, None)
        };
        let body = Some(Box::new(builder.finish().map_err(in_function)?));
        let signature = module.intern(&function.signature.0);
        module.symbols[Draft::own_symbol()].kind = SymbolKind::Function { signature, body };
        compile::verify(&function.engine, &module).map_err(|fault| explain(fault, None))?;
        if !is_trusted {
            require_safety(&module, &trusted).map_err(in_function)?;
        }
        if let Some(record) = cleanup_record.filter(|_| function.engine.guest().is_none()) {
            cleanup::forget_what_is_caught(&mut module, record, cleanup_blocks);
        }
        function.engine.optimize(&mut module);
        let draft = Arc::new(Draft { module, globals, is_marked_inline, source_file });
        Ok(Definition { function, draft, callees })
    }
}

fn require_safety(module: &ir::Module, trusted: &FxHashSet<ir::Inst>) -> Result<(), ir::Error> {
    for ir::Definition { body, .. } in module.definitions() {
        for &inst in body.blocks().flat_map(|block| body.insts(block)).filter(|inst| !trusted.contains(inst))
        {
            if let Some(reason) = unsafe_reason(module, body, inst) {
                let cause = format!("`{}` needs `define_unchecked`: it {reason}", body.inst(inst).mnemonic());
                return Err(ir::Error { position: body.origin(inst).position, ..ir::Error::at(0, cause) });
            }
        }
    }
    Ok(())
}
