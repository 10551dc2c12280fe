//! Modules that have been read and verified, and what their imports stand for.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, iter};

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::text::symbol_name;
use sedge_ir::{self as ir, Address, Constant, DataItem, Linkage, Symbol, SymbolData, SymbolKind};
use sedge_runtime::symbols::{self, MathFunction};

use crate::callable::Callable;
use crate::diagnostic::{Text, explain};
use crate::native::Linked;
use crate::{Engine, Error, Func, Module, Signature, compile, guest};

/// The forms of text that a module can be read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// Sedge IR, as in a `.sir` file.
    Sir,
    /// LLVM IR, as in a `.ll` file.
    Llvm,
}

/// A module that has been read and verified. Say what its imports stand for and [define](Source::define) it,
/// or write it out.
#[derive(Clone)]
pub struct Source {
    pub(crate) engine: Engine,
    pub(crate) module: Arc<ir::Module>,
    pub(crate) text: Option<Arc<Text>>,
    named: FxHashMap<Box<str>, Import>,
    has_math: bool,
    has_process: bool,
}

/// What an import stands for.
#[derive(Clone)]
pub(crate) enum Import {
    Func(Arc<Callable>),
    /// Something that is safe: a function of libm, the interpreter's library, or null for what is never used.
    Checked(usize),
    /// Something of which we know only the address.
    Unchecked(usize),
}

pub(crate) type Imports = FxHashMap<Symbol, Import>;

impl Engine {
    /// Reads, verifies and [defines](Source::define) a `.sir` or `.ll` file that imports nothing.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        self.read(path)?.define()
    }

    /// Reads and verifies a `.sir` or `.ll` file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Source, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let language = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("sir") => Language::Sir,
            Some(extension) if extension.eq_ignore_ascii_case("ll") => Language::Llvm,
            _ => return Err(Error::invalid(format!("{name} is neither a .sir file nor a .ll file"))),
        };
        let bytes = fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        match String::from_utf8(bytes) {
            Ok(contents) => self.parse(language, &name, contents),
            Err(error) => {
                let fault =
                    ir::Error::at(error.utf8_error().valid_up_to() as u32, "the file is not UTF-8 text");
                let contents = String::from_utf8_lossy(error.as_bytes()).into_owned();
                Err(explain(fault, Some(&Text { name, contents })))
            }
        }
    }

    /// Reads and verifies a module from text. Errors give `name` as its file.
    pub fn parse(&self, language: Language, name: &str, text: impl Into<String>) -> Result<Source, Error> {
        let text = Text { name: name.to_owned(), contents: text.into() };
        let parsed = match language {
            Language::Sir => ir::text::parse(&text.contents, self.target().layout()),
            Language::Llvm => ir::llvm::import(&text.contents, self.target().layout()),
        };
        let verified = parsed.and_then(|module| compile::verify(self, &module).map(|()| module));
        let module = verified.map_err(|fault| explain(fault, Some(&text)))?;
        Ok(Source::from_verified(self, Arc::new(module), Some(text)))
    }
}

impl Source {
    pub(crate) fn from_verified(engine: &Engine, module: Arc<ir::Module>, text: Option<Text>) -> Source {
        let (named, has_math, has_process) = Default::default();
        Source { engine: engine.clone(), module, text: text.map(Arc::new), named, has_math, has_process }
    }

    /// Has the import that bears a function's name stand for that function.
    pub fn import<S>(&mut self, func: &Func<S>) -> &mut Source {
        self.named.insert(func.name().into(), Import::Func(Arc::clone(&func.callable)));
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
    /// A module that uses one needs [`Source::define_unchecked`]. The interpreter has a small libc of its own.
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

    /// Finds what each import stands for.
    pub(crate) fn resolve(&self) -> Result<Imports, Error> {
        let mut used = None;
        let mut imports = Imports::default();
        for (symbol, declared) in self.module.symbols.iter().filter(|(_, declared)| declared.is_import()) {
            let import = match self.find(declared)? {
                Some(import) => import,
                None if declared.linkage == Linkage::Weak => Import::Checked(0),
                None if !used.get_or_insert_with(|| used_symbols(&self.module)).contains(&symbol) => {
                    Import::Checked(0)
                }
                None => {
                    let cause = format!("unknown symbol {}", symbol_name(&declared.name));
                    return Err(self.explain(ir::Error::at(declared.text_offset, cause)));
                }
            };
            imports.insert(symbol, import);
        }
        Ok(imports)
    }

    /// Compiles the module, and links it into the host's memory.
    pub(crate) fn link(&self, imports: &Imports) -> Result<Linked, Error> {
        Linked::new(&self.engine, &self.module, self.text.as_deref(), |symbol| match &imports[&symbol] {
            Import::Func(callable) => callable.address(),
            Import::Checked(address) | Import::Unchecked(address) => Ok(*address),
        })
    }

    /// Loads the module into an interpreter.
    pub(crate) fn load(&self, guest: &guest::Guest, id: Option<u64>, imports: &Imports) -> Result<(), Error> {
        let import = |symbol| imports.get(&symbol).and_then(Import::callable);
        guest.load(&self.engine, (*self.module).clone(), id, import).map_err(|fault| self.explain(fault))
    }

    fn find(&self, declared: &SymbolData) -> Result<Option<Import>, Error> {
        let name = &*declared.name;
        let signature = match declared.kind {
            SymbolKind::Function { signature, .. } => Some(self.module.signature(signature)),
            _ => None,
        };
        let is_guest = self.engine.guest().is_some();
        let mismatch =
            |real: &Signature| self.refuse(declared, format_args!("is not declared as it was given: {real}"));
        Ok(match self.named.get(name) {
            Some(Import::Func(callable)) if !callable.engine.is(&self.engine) => {
                return Err(self.refuse(declared, "was given a function of another engine"));
            }
            Some(Import::Func(callable)) if !signature.is_some_and(|it| callable.accepts(it)) => {
                return Err(mismatch(&callable.signature));
            }
            Some(Import::Unchecked(_)) if is_guest => {
                return Err(self.refuse(
                    declared,
                    "was given an address of the host, which the interpreter cannot reach",
                ));
            }
            Some(import) => Some(import.clone()),
            None if let Some(function) = symbols::math(name).filter(|_| self.has_math) => {
                let real = math_signature(function);
                if signature != Some(&real.0) {
                    return Err(mismatch(&real));
                }
                (!is_guest || guest::library_has(name)).then_some(Import::Checked(function.address))
            }
            None if !self.has_process => None,
            None if is_guest => guest::library_has(name).then_some(Import::Checked(0)),
            None => symbols::process(name).map(Import::Unchecked),
        })
    }
}

impl Import {
    pub(crate) fn callable(&self) -> Option<&Arc<Callable>> {
        match self {
            Import::Func(callable) => Some(callable),
            Import::Checked(_) | Import::Unchecked(_) => None,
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
fn used_symbols(module: &ir::Module) -> FxHashSet<Symbol> {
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
