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
    pub kind: ExportKind,
    /// `None` in the interpreter, which goes by the name and the id.
    pub address: Option<usize>,
    pub id: u64,
    pub text_offset: Option<u32>,
}

pub(crate) enum ExportKind {
    Function(Signature),
    /// A function of machine code, which has whatever signature its caller says.
    Untyped,
    Data {
        size: u64,
    },
}

/// A module of IR in its target's memory, of which nothing has run.
pub(crate) struct Placed {
    instance: Instance,
    id: u64,
    /// Of each symbol. The interpreter gives none.
    addresses: Vec<usize>,
}

/// The constructors or the destructors, by name.
pub(crate) type Hooks<'n> = Vec<(&'n str, Export)>;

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
        if let Some(image) = &self.image {
            return image.define(self);
        }
        let placed = self.place(imports)?;
        let named = |symbol| (&*self.module.symbols[symbol].name, self.export(symbol, &placed));
        let symbols = self.module.symbols.iter();
        let exported = symbols.filter(|(_, it)| it.linkage != Linkage::Local && !it.is_import());
        let exports = exported.map(|(symbol, _)| named(symbol)).map(|(name, it)| (name.into(), it)).collect();
        let hooks = [&self.module.constructors, &self.module.destructors]
            .map(|list| list.iter().copied().map(named).collect());
        Module::start(self, placed.instance, exports, hooks)
    }

    pub(crate) fn place(&self, imports: &Imports) -> Result<Placed, Error> {
        let (id, mut instance) = (self.engine.new_id(), Instance::default());
        instance.callees = imports.values().filter_map(Import::callable).cloned().collect();
        let addresses = match self.engine.guest() {
            Some(guest) => {
                let loaded = self.as_unit(id, imports, |unit| guest.load(unit))?;
                instance._hold = loaded.hold;
                loaded.addresses.into_iter().map(|address| address as usize).collect()
            }
            None => {
                let linked = self.link(imports)?;
                let addresses = self.module.symbols.keys().map(|symbol| linked.address(symbol)).collect();
                instance._image = Some(linked.image);
                addresses
            }
        };
        Ok(Placed { instance, id, addresses })
    }

    pub(crate) fn export(&self, symbol: Symbol, placed: &Placed) -> Export {
        let declared = &self.module.symbols[symbol];
        let (place, offset) = match declared.kind {
            SymbolKind::Alias { target, offset } => (&self.module.symbols[target], offset),
            _ => (declared, 0),
        };
        let kind = match place.kind {
            SymbolKind::Function { signature, .. } if offset == 0 => {
                ExportKind::Function(Signature(self.module.signature(signature).clone()))
            }
            SymbolKind::Data(Some(ref data)) if let Ok(skipped) = u64::try_from(offset) => {
                ExportKind::Data { size: data.size(self.engine.target().layout()).saturating_sub(skipped) }
            }
            _ => ExportKind::Data { size: 0 },
        };
        let address = placed.addresses.get(symbol.as_u32() as usize).copied();
        Export { kind, address, id: placed.id, text_offset: Some(declared.text_offset) }
    }
}

impl Export {
    /// `assumed` serves if it has no signature of its own. The result does not keep the module alive.
    pub fn callable(
        &self,
        engine: &Engine,
        name: &str,
        assumed: Option<&Signature>,
    ) -> Result<Callable, &'static str> {
        let signature = match &self.kind {
            ExportKind::Function(signature) => signature,
            ExportKind::Untyped => assumed.ok_or("is machine code, which states no signature: use `func`")?,
            ExportKind::Data { .. } => return Err("is not a function"),
        };
        let mut callable = Callable::new(engine, name, signature.clone(), Kind::Fixed(self.address));
        callable.id = self.id;
        Ok(callable)
    }
}

impl Module {
    /// Runs the constructors, and has the destructors run when the instance is dropped.
    pub(crate) fn start(
        source: &Source,
        mut instance: Instance,
        exports: FxHashMap<Box<str>, Export>,
        [constructors, destructors]: [Hooks<'_>; 2],
    ) -> Result<Module, Error> {
        let hook = |(name, export): (&str, Export)| {
            let callable = export.callable(&source.engine, name, Some(&signature_of::<fn()>()));
            Func::<fn()>::typed(callable.expect("it is a function"))
        };
        constructors.into_iter().try_for_each(|constructor| hook(constructor).call())?;
        instance.destructors = destructors.into_iter().map(hook).collect();
        let (engine, text) = (source.engine.clone(), source.text.clone());
        Ok(Module { engine, instance: Arc::new(instance), exports: Arc::new(exports), text })
    }

    /// An exported function, if it has the types of `S`.
    ///
    /// The text does not say what a pointer points to, so a `ptr` must be a [`Ptr`](crate::Ptr).
    /// Machine code states no signature, and is called as `S` says, by the target's C convention.
    pub fn func<S: FnType>(&self, name: &str) -> Result<Func<S>, Error> {
        let wanted = signature_of::<S>();
        let callable = self.callable(name, Some(&wanted))?;
        if !callable.signature.has_types_of(&wanted) {
            return Err(
                self.refuse(name, format_args!("has the signature {}, not {wanted}", callable.signature))
            );
        }
        let is_typed = self.export(name).is_some_and(|export| matches!(export.kind, ExportKind::Function(_)));
        if is_typed && S::KINDS.iter().any(|kind| matches!(kind, sealed::Kind::Reference { .. })) {
            return Err(self.refuse(name, "takes a bare pointer, which is a `Ptr` and not a reference"));
        }
        Ok(Func::typed(callable))
    }

    /// An exported function of any signature.
    pub fn func_dyn(&self, name: &str) -> Result<Func, Error> {
        self.callable(name, None).map(Func::dynamic)
    }

    pub(crate) fn export(&self, name: &str) -> Option<&Export> {
        self.exports.get(name)
    }

    fn callable(&self, name: &str, assumed: Option<&Signature>) -> Result<Callable, Error> {
        let export = self.export(name).ok_or_else(|| self.refuse(name, "is not exported by the module"))?;
        let mut callable =
            export.callable(&self.engine, name, assumed).map_err(|cause| self.refuse(name, cause))?;
        callable.bodies.get_mut().push(Arc::clone(&self.instance));
        Ok(callable)
    }

    fn refuse(&self, name: &str, cause: impl fmt::Display) -> Error {
        let cause = format!("{} {cause}", symbol_name(name));
        match self.export(name).and_then(|export| export.text_offset) {
            Some(offset) => diagnostic::explain(ir::Error::at(offset, cause), self.text.as_deref()),
            None => Error::invalid(cause),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("exports", &self.exports.keys()).finish_non_exhaustive()
    }
}
