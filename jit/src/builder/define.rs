//! Turns what a builder holds into a function's code.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sedge_ir::text::symbol_name;
use sedge_ir::verify::unsafe_reason;
use sedge_ir::{self as ir, Symbol, SymbolKind};

use super::{Builder, State};
use crate::callable::Kind;
use crate::diagnostic::explain;
use crate::guest::Unit;
use crate::instance::Instance;
use crate::native::Linked;
use crate::source::Import;
use crate::{Error, compile};

impl Builder {
    /// Verifies and compiles the function, or reports the first mistake and changes nothing.
    ///
    /// On the host it refuses what it cannot show to be safe: any access to memory but a [`Global`](crate::Global)'s,
    /// and a call that passes a pointer or goes through one.
    pub fn define(self) -> Result<(), Error> {
        let state = self.state.into_inner();
        let is_trusted = state.function.engine.guest().is_some();
        state.define(is_trusted)
    }

    /// The same without those refusals.
    ///
    /// # Safety
    /// The function must be sound on any thread, for all numbers and references that its signature allows,
    /// whatever the functions and globals that it uses may give. Each caller vouches for the bare pointers
    /// that it passes.
    pub unsafe fn define_unchecked(self) -> Result<(), Error> {
        self.state.into_inner().define(true)
    }
}

impl State {
    fn define(self, is_trusted: bool) -> Result<(), Error> {
        let State { ir: builder, function, mut module, callees, globals, global_accesses, .. } = self;
        let (engine, name) = (&function.engine, symbol_name(function.name()));
        if !matches!(function.kind, Kind::Declared) {
            return Err(Error::invalid(format!("{name} was not made by `declare`, so it cannot be defined")));
        }
        let own = Symbol::from_u32(State::OWN_SYMBOL);
        let in_function =
            |fault: ir::Error| ir::Error { cause: format!("in {name}, {}", fault.cause), ..fault };
        let body = Some(Box::new(builder.finish().map_err(|fault| explain(in_function(fault), None))?));
        module.symbols[own].kind =
            SymbolKind::Function { signature: module.intern(&function.signature.0), body };
        compile::verify(engine, &module).map_err(|fault| explain(fault, None))?;
        if !is_trusted {
            require_safety(&module, &global_accesses)?;
        }

        let mut instance = Instance::default();
        match engine.guest() {
            Some(guest) => {
                // The one import that is no callee is a launch's shared memory.
                let import = |symbol| callees.get(&symbol).cloned().map_or(Import::BuiltIn, Import::Func);
                let module = Cow::Owned(module);
                let loaded =
                    guest.load(Unit { engine, module, text: None, id: function.id, import: &import })?;
                guest.redirect(&function, &loaded)?;
                instance._hold = loaded.hold;
            }
            None => {
                let linked = Linked::new(engine, &module, None, |import| callees[&import].address())?;
                function.slot.set(linked.address(own));
                instance._image = Some(linked.image);
            }
        }
        (instance.callees, instance._globals) = (callees.into_values().collect(), globals);
        function.bodies.lock().push(Arc::new(instance));
        Ok(())
    }
}

fn require_safety(module: &ir::Module, global_accesses: &FxHashSet<ir::Inst>) -> Result<(), Error> {
    for ir::Definition { name, body, .. } in module.definitions() {
        let insts =
            body.blocks().flat_map(|block| body.insts(block)).filter(|inst| !global_accesses.contains(inst));
        for &inst in insts {
            if let Some(reason) = unsafe_reason(module, body, inst) {
                let (name, mnemonic) = (symbol_name(name), body.inst(inst).mnemonic());
                let cause = format!("in {name}, `{mnemonic}` needs `define_unchecked`: it {reason}");
                return Err(explain(
                    ir::Error { position: body.origin(inst).position, ..ir::Error::at(0, cause) },
                    None,
                ));
            }
        }
    }
    Ok(())
}
