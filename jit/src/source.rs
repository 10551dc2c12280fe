//! Modules that have been read and verified, and what their imports stand for.

use std::borrow::Cow;
use std::sync::Arc;
use std::{fmt, iter};

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::text::symbol_name;
use sedge_ir::{self as ir, Address, Constant, DataItem, Linkage, Symbol, SymbolData, SymbolKind, space};
use sedge_runtime::symbols::{self, MathFunction};

use crate::callable::Callable;
use crate::diagnostic::{Text, explain};
use crate::emulated::{self, Image};
use crate::guest::Unit;
use crate::handle::Handle;
use crate::native::{Linked, Part};
use crate::{Engine, Error, Func, Signature, Target, interpreted, simulated};

/// A module that has been read and verified, or machine code for an emulated target. Say what its imports stand
/// for and [define](Source::define) it, or write it out.
#[derive(Clone)]
pub struct Source {
    pub(crate) engine: Engine,
    pub(crate) module: Arc<ir::Module>,
    pub(crate) text: Option<Arc<Text>>,
    /// If it is machine code, then the module is empty.
    pub(crate) image: Option<Arc<Image>>,
    /// Whether the text is PTX. Then too the module is empty.
    pub(crate) is_ptx: bool,
    named: FxHashMap<Box<str>, Import>,
    has_math: bool,
    has_process: bool,
}

/// What an import stands for.
#[derive(Clone)]
pub(crate) enum Import {
    /// A function of the engine, or what stands for its data.
    Func(Handle),
    /// Something that is safe: a function of the host's libm, or null for what is never used.
    Checked(usize),
    /// The routine, or the part of the C library, that a guest has by this name, or a launch's shared memory.
    BuiltIn,
    /// Something of which we know only the address.
    Unchecked(usize),
}

pub(crate) type Imports = FxHashMap<Symbol, Import>;

impl Source {
    pub(crate) fn from_verified(engine: &Engine, module: Arc<ir::Module>, text: Option<Text>) -> Source {
        let (image, is_ptx, named, has_math, has_process) = Default::default();
        Source {
            engine: engine.clone(),
            module,
            text: text.map(Arc::new),
            image,
            is_ptx,
            named,
            has_math,
            has_process,
        }
    }

    /// Whether it was read from IR, and not from assembly, PTX or an ELF file.
    pub fn is_ir(&self) -> bool {
        self.image.is_none() && !self.is_ptx
    }

    /// Has the import that bears a function's name stand for that function.
    pub fn import<S>(&mut self, func: &Func<S>) -> &mut Source {
        self.named.insert(func.name().into(), Import::Func(func.callable.clone()));
        self
    }

    /// Has an import stand for the host's function or data at an address.
    /// A module that uses it needs [`Source::define_unchecked`].
    pub fn import_address(&mut self, name: &str, address: *const ()) -> &mut Source {
        self.named.insert(name.into(), Import::Unchecked(address.expose_provenance()));
        self
    }

    /// Has other imports, such as `sin` and `powf`, stand for the functions of libm that take only floats.
    pub fn import_math(&mut self) -> &mut Source {
        self.has_math = true;
        self
    }

    /// Has other imports stand for the symbols of the process, those of libc and libm among them.
    /// On the host, a module that uses one needs [`Source::define_unchecked`]. The interpreter and the emulators
    /// have a small C library of their own.
    pub fn import_process(&mut self) -> &mut Source {
        self.has_process = true;
        self
    }

    pub(crate) fn explain(&self, fault: ir::Error) -> Error {
        explain(fault, self.text.as_deref())
    }

    /// An error at a symbol's declaration.
    pub(crate) fn refuse(&self, symbol: &SymbolData, cause: impl fmt::Display) -> Error {
        self.explain(ir::Error::at(symbol.text_offset, format!("{} {cause}", symbol_name(&symbol.name))))
    }

    /// The error for an import that nothing defines, at its declaration or its first mention.
    pub(crate) fn unknown(&self, name: &str) -> Error {
        let cause = format!("unknown symbol {}", symbol_name(name));
        let declared = self.module.symbols.values().find(|declared| *declared.name == *name);
        let place = declared.map(|it| it.text_offset).or_else(|| self.text.as_ref()?.find_word(name));
        match (place, &self.image) {
            (Some(offset), _) => self.explain(ir::Error::at(offset, cause)),
            (None, Some(image)) => image.refuse(cause),
            (None, None) => Error::invalid(cause),
        }
    }

    /// Finds what each import stands for.
    pub(crate) fn resolve(&self) -> Result<Imports, Error> {
        self.resolve_by(|declared| self.find(declared))
    }

    pub(crate) fn resolve_by(
        &self,
        mut find: impl FnMut(&SymbolData) -> Result<Option<Import>, Error>,
    ) -> Result<Imports, Error> {
        let mut used = None;
        let mut imports = Imports::default();
        for (symbol, declared) in self.module.symbols.iter().filter(|(_, declared)| declared.is_import()) {
            let import = match find(declared)? {
                Some(import) => import,
                None if declared.space == space::SHARED && self.engine.target() == Target::Ptx => {
                    Import::BuiltIn
                }
                None if declared.linkage == Linkage::Weak => Import::Checked(0),
                None if !used.get_or_insert_with(|| used_symbols(&self.module)).contains(&symbol) => {
                    Import::Checked(0)
                }
                None => return Err(self.unknown(&declared.name)),
            };
            imports.insert(symbol, import);
        }
        Ok(imports)
    }

    /// Compiles the module, and links it into the host's memory.
    pub(crate) fn link(&self, imports: &Imports) -> Result<Linked, Error> {
        let part = Part { text: self.text.as_deref(), ..Part::new(&self.module) };
        Linked::new(&self.engine, part, |symbol| match &imports[&symbol] {
            Import::Func(callable) => callable.address(),
            Import::Checked(address) | Import::Unchecked(address) => Ok(*address),
            Import::BuiltIn => unreachable!("the host has its own library"),
        })
    }

    /// Gives `load` the module as a guest takes it.
    pub(crate) fn as_unit<T>(&self, id: u64, imports: &Imports, load: impl FnOnce(Unit<'_>) -> T) -> T {
        let (module, import) = (Cow::Borrowed(&*self.module), |symbol| imports[&symbol].clone());
        load(Unit {
            engine: &self.engine,
            module,
            text: self.text.as_deref(),
            id,
            is_hidden: false,
            import: &import,
        })
    }

    pub(crate) fn find(&self, declared: &SymbolData) -> Result<Option<Import>, Error> {
        let import = self.find_named(&declared.name).map_err(|cause| self.refuse(declared, cause))?;
        let signature = match declared.kind {
            SymbolKind::Function { signature, .. } => Some(self.module.signature(signature)),
            _ => None,
        };
        let real = match &import {
            Some(Import::Func(callable)) if !signature.is_some_and(|it| callable.accepts(it)) => {
                Signature::clone(&callable.signature)
            }
            Some(Import::Checked(_) | Import::BuiltIn)
                if let Some(real) = self.math(&declared.name).map(math_signature)
                    && signature != Some(&real.0) =>
            {
                real
            }
            _ => return Ok(import),
        };
        Err(self.refuse(declared, format_args!("is not declared as it was given: {real}")))
    }

    /// Goes by the name alone. An error goes on from that name.
    pub(crate) fn find_named(&self, name: &str) -> Result<Option<Import>, &'static str> {
        let is_guest = self.engine.guest().is_some();
        Ok(match self.named.get(name) {
            Some(Import::Func(callable)) if !callable.engine.is(&self.engine) => {
                return Err("was given a function of another engine");
            }
            Some(Import::Unchecked(_)) if is_guest => {
                return Err("was given an address of the host, which the target cannot reach");
            }
            Some(import) => Some(import.clone()),
            None if is_guest => self.is_built_in(name).then_some(Import::BuiltIn),
            None if let Some(function) = self.math(name) => Some(Import::Checked(function.address)),
            None => symbols::process(name).filter(|_| self.has_process).map(Import::Unchecked),
        })
    }

    fn math(&self, name: &str) -> Option<MathFunction> {
        symbols::math(name).filter(|_| self.has_math)
    }

    /// Machine code always has the routines, since its compiler called them without being asked.
    fn is_built_in(&self, name: &str) -> bool {
        let target = self.engine.target();
        let has_library = self.has_process || self.math(name).is_some();
        let has_routines = target.is_emulated() && (has_library || !self.is_ir());
        target == Target::Ptx && simulated::is_from_driver(name)
            || has_library && interpreted::library_has(name, target)
            || has_routines && emulated::has_routine(target, name)
    }
}

impl Import {
    pub(crate) fn callable(&self) -> Option<&Arc<Callable>> {
        match self {
            Import::Func(callable) => Some(callable),
            Import::Checked(_) | Import::Unchecked(_) | Import::BuiltIn => None,
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("name", &self.text.as_ref().map(|text| &text.name))
            .finish_non_exhaustive()
    }
}

fn math_signature(function: MathFunction) -> Signature {
    let ty = if function.is_single { crate::types::F32 } else { crate::types::F64 };
    Signature::new(iter::repeat_n(ty, function.arity), [ty])
}

/// The symbols that something refers to. As with any linker, an import that is not among them may be missing.
pub(crate) fn used_symbols(module: &ir::Module) -> FxHashSet<Symbol> {
    let mut used: FxHashSet<_> = module.constructors.iter().chain(&module.destructors).copied().collect();
    for declared in module.symbols.values() {
        match &declared.kind {
            SymbolKind::Function { body: Some(body), .. } => {
                used.extend(body.values.keys().filter_map(|value| match body.constant(value)? {
                    Constant::Symbol { symbol, .. } => Some(symbol),
                    _ => None,
                }));
            }
            SymbolKind::Data(Some(data)) => used.extend(data.items.iter().filter_map(|item| match item {
                DataItem::Pointer(Address::Symbol { symbol, .. }) => Some(*symbol),
                _ => None,
            })),
            _ => {}
        }
    }
    used
}
