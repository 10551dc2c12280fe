//! Modules that are ready to run, and lookups in them.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_ir::text::symbol_name;
use sedge_ir::verify::verify_safe;
use sedge_ir::{self as ir, Linkage, Symbol, SymbolKind};

use crate::callable::{Callable, Kind};
use crate::diagnostic::Text;
use crate::instance::Instance;
use crate::native::Linked;
use crate::source::{Import, Imports};
use crate::typed::{sealed, signature_of};
use crate::{Engine, Error, FnType, Func, Signature, Source, diagnostic};

/// A defined [`Source`]. Its code and data last as long as it does, or as any function from it.
/// Then its destructors run.
#[derive(Clone)]
pub struct Module {
    engine: Engine,
    instance: Arc<Instance>,
    exports: Arc<FxHashMap<Box<str>, Export>>,
    text: Option<Arc<Text>>,
}

/// A symbol that a module defines.
pub(crate) struct Export {
    /// `None` for data.
    signature: Option<Signature>,
    /// `None` in the interpreter, which goes by the name and the id.
    pub address: Option<usize>,
    id: u64,
    text_offset: u32,
}

impl Source {
    /// Compiles and links the module, and runs its constructors.
    ///
    /// On the host it refuses what it cannot show to be safe: any access to memory, a call that passes a
    /// pointer or goes through one, and an import of which only the address is known.
    pub fn define(&self) -> Result<Module, Error> {
        let imports = self.resolve()?;
        if self.engine.guest().is_none() {
            self.require_safety(&imports)?;
        }
        self.instantiate(&imports)
    }

    /// The same without those refusals.
    ///
    /// # Safety
    /// The constructors, the destructors and each exported function that takes no pointer must be sound to
    /// call in any order, from any threads, with any arguments. Each import must be what it is declared to be.
    pub unsafe fn define_unchecked(&self) -> Result<Module, Error> {
        self.instantiate(&self.resolve()?)
    }

    fn require_safety(&self, imports: &Imports) -> Result<(), Error> {
        for (symbol, declared) in &self.module.symbols {
            if let Some(Import::Unchecked(_)) = imports.get(&symbol) {
                return Err(self.refuse(declared, "is unsafe: only its address is known"));
            }
        }
        let mut definitions = self.module.definitions();
        definitions.try_for_each(|it| verify_safe(&self.module, it)).map_err(|fault| self.explain(fault))
    }

    fn instantiate(&self, imports: &Imports) -> Result<Module, Error> {
        let id = self.engine.new_id();
        let linked = match self.engine.guest() {
            Some(guest) => self.load(guest, Some(id), imports).map(|()| None)?,
            None => Some(self.link(imports)?),
        };
        let export = |symbol| self.export(symbol, id, linked.as_ref());
        let routine = |&symbol: &Symbol| {
            let callable = export(symbol).callable(&self.engine, &self.module.symbols[symbol].name);
            Func::<fn()>::typed(callable.expect("the verifier has seen that it is a function"))
        };
        self.module.constructors.iter().try_for_each(|constructor| routine(constructor).call())?;

        let symbols = self.module.symbols.iter();
        let exported =
            symbols.filter(|(_, declared)| declared.linkage != Linkage::Local && !declared.is_import());
        let exports = exported.map(|(symbol, declared)| (declared.name.clone(), export(symbol))).collect();
        let instance = Instance {
            destructors: self.module.destructors.iter().map(routine).collect(),
            callees: imports.values().filter_map(Import::callable).cloned().collect(),
            _image: linked.map(|linked| linked.image),
            _globals: Vec::new(),
        };
        let (engine, text) = (self.engine.clone(), self.text.clone());
        Ok(Module { engine, instance: Arc::new(instance), exports: Arc::new(exports), text })
    }

    fn export(&self, symbol: Symbol, id: u64, linked: Option<&Linked>) -> Export {
        let declared = &self.module.symbols[symbol];
        let kind = match declared.kind {
            SymbolKind::Alias { target, offset: 0 } => &self.module.symbols[target].kind,
            _ => &declared.kind,
        };
        let signature = match *kind {
            SymbolKind::Function { signature, .. } => {
                Some(Signature(self.module.signature(signature).clone()))
            }
            _ => None,
        };
        let address = linked.map(|linked| linked.address(symbol));
        Export { signature, address, id, text_offset: declared.text_offset }
    }
}

impl Export {
    /// `None` for data. The result does not keep the module alive.
    fn callable(&self, engine: &Engine, name: &str) -> Option<Callable> {
        let mut callable = Callable::new(engine, name, self.signature.clone()?, Kind::Fixed(self.address));
        callable.id = self.id;
        Some(callable)
    }
}

impl Module {
    /// An exported function, if it has the types of `S`.
    ///
    /// The text does not say what a pointer points to, so a `ptr` must be a [`Ptr`](crate::Ptr).
    pub fn func<S: FnType>(&self, name: &str) -> Result<Func<S>, Error> {
        let (callable, wanted) = (self.callable(name)?, signature_of::<S>());
        if !callable.signature.has_types_of(&wanted) {
            return Err(
                self.refuse(name, format_args!("has the signature {}, not {wanted}", callable.signature))
            );
        }
        if S::KINDS.iter().any(|kind| matches!(kind, sealed::Kind::Reference { .. })) {
            return Err(self.refuse(name, "takes a bare pointer, which is a `Ptr` and not a reference"));
        }
        Ok(Func::typed(callable))
    }

    /// An exported function of any signature.
    pub fn func_dyn(&self, name: &str) -> Result<Func, Error> {
        self.callable(name).map(Func::dynamic)
    }

    pub(crate) fn export(&self, name: &str) -> Option<&Export> {
        self.exports.get(name)
    }

    fn callable(&self, name: &str) -> Result<Callable, Error> {
        let export = self.export(name).ok_or_else(|| self.refuse(name, "is not exported by the module"))?;
        let mut callable =
            export.callable(&self.engine, name).ok_or_else(|| self.refuse(name, "is not a function"))?;
        callable.bodies.get_mut().push(Arc::clone(&self.instance));
        Ok(callable)
    }

    fn refuse(&self, name: &str, cause: impl fmt::Display) -> Error {
        let cause = format!("{} {cause}", symbol_name(name));
        match self.export(name) {
            Some(export) => {
                diagnostic::explain(ir::Error::at(export.text_offset, cause), self.text.as_deref())
            }
            None => Error::invalid(cause),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("exports", &self.exports.keys()).finish_non_exhaustive()
    }
}
