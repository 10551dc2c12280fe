//! Modules that are ready to run, and lookups in them.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_ir::text::symbol_name;
use sedge_ir::{self as ir, Convention};

use crate::callable::{Callable, Kind};
use crate::diagnostic::Text;
use crate::instance::{Body, Instance};
use crate::storage::{Shape, Storage};
use crate::typed::{sealed, signature_of};
use crate::{Buffer, Diagnostic, Engine, Error, FnType, Func, Plain, Signature, Source, diagnostic};

/// A defined [`Source`]. Its code and data last as long as it does, or as any function from it.
/// Then its destructors run.
#[derive(Clone)]
pub struct Module {
    pub(crate) engine: Engine,
    instance: Arc<Instance>,
    exports: Arc<FxHashMap<Box<str>, Export>>,
    text: Option<Arc<Text>>,
    warnings: Arc<[ir::Error]>,
}

pub(crate) const IS_KERNEL: &str = "is a kernel, which is launched and never called";

/// A symbol that a module defines.
pub(crate) struct Export {
    pub kind: ExportKind,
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
        is_constant: bool,
    },
    /// Shared memory, which exists only while a block of threads runs.
    PerLaunch,
}

/// The constructors or the destructors, by name.
pub(crate) type Hooks<'n> = Vec<(&'n str, Export)>;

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
            ExportKind::Data { .. } | ExportKind::PerLaunch => return Err("is not a function"),
        };
        let mut callable = Callable::new(engine, name, signature.clone(), Kind::Fixed(self.address));
        callable.id = self.id;
        Ok(callable)
    }

    /// It must be a constructor or a destructor.
    pub fn hook(&self, engine: &Engine, name: &str) -> Func<fn()> {
        Func::typed(self.callable(engine, name, Some(&signature_of::<fn()>())).expect("it is a function"))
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
        let hook = |(name, export): (&str, Export)| export.hook(&source.engine, name);
        constructors.into_iter().try_for_each(|constructor| hook(constructor).call())?;
        instance.destructors = destructors.into_iter().map(hook).collect();
        let (engine, text) = (source.engine.clone(), source.text.clone());
        Ok(Module {
            engine,
            instance: Arc::new(instance),
            exports: Arc::new(exports),
            text,
            warnings: Arc::default(),
        })
    }

    pub(crate) fn with_warnings(self, warnings: Arc<[ir::Error]>) -> Module {
        Module { warnings, ..self }
    }

    /// What in PTX text is unknown or unsupported. Only a kernel that may reach such a place cannot be launched.
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = Diagnostic> {
        self.warnings.iter().map(|warning| {
            let text = self.text.as_ref().expect("only text has warnings");
            Diagnostic::warning(warning.cause.clone(), text.locate(warning.text_offset))
        })
    }

    /// An exported function, if it has the types of `S`.
    ///
    /// The text does not say what a pointer points to, so a `ptr` must be a [`Ptr`](crate::Ptr).
    /// Machine code states no signature, and is called as `S` says, by the target's C convention.
    pub fn func<S: FnType>(&self, name: &str) -> Result<Func<S>, Error> {
        let wanted = signature_of::<S>().lowered(self.engine.target());
        let mut callable = self.function(name, Some(&wanted))?;
        let fits = if wanted.is_plain() {
            callable.signature.has_types_of(&wanted)
        } else {
            callable.accepts(&wanted.0)
        };
        if !fits {
            return Err(
                self.refuse(name, format_args!("has the signature {}, not {wanted}", callable.signature))
            );
        }
        let is_typed = self.export(name).is_some_and(|export| matches!(export.kind, ExportKind::Function(_)));
        if is_typed && S::KINDS.iter().any(|kind| matches!(kind, sealed::Kind::Reference { .. })) {
            return Err(self.refuse(name, "takes a bare pointer, which is a `Ptr` and not a reference"));
        }
        if !wanted.is_plain() {
            callable.signature = self.engine.intern(wanted.assumed());
        }
        Ok(Func::typed(callable))
    }

    /// An exported function of any signature.
    pub fn func_dyn(&self, name: &str) -> Result<Func, Error> {
        self.function(name, None).map(Func::dynamic)
    }

    /// Exported data, as a buffer of as many elements as it holds. Outside an emulated target, it is an error
    /// to write a constant.
    pub fn data<T: Plain>(&self, name: &str) -> Result<Buffer<T>, Error> {
        let export = self.exported(name)?;
        let (size, is_constant, address) = match (&export.kind, export.address) {
            (&ExportKind::Data { size, is_constant }, Some(at)) => (size as usize, is_constant, at as u64),
            (ExportKind::PerLaunch, _) => return Err(self.refuse(name, "is shared, so only a block has it")),
            _ => return Err(self.refuse(name, "is not data")),
        };
        let element = size_of::<T>();
        let len = size.checked_div(element).filter(|&len| len > 0 && len * element == size);
        let len = len.ok_or_else(|| {
            self.refuse(name, format_args!("has {size} bytes, which are not elements of {element}"))
        })?;
        let mut storage =
            Storage::of_module(&self.engine, Shape::of::<T>(len), address, Arc::clone(&self.instance))?;
        // A GPU's constants are there for the host to write.
        storage.is_read_only = is_constant && !self.engine.target().is_emulated();
        Ok(Buffer::new(storage, len))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.exports.keys().map(|name| &**name)
    }

    pub(crate) fn export(&self, name: &str) -> Option<&Export> {
        self.exports.get(name)
    }

    fn exported(&self, name: &str) -> Result<&Export, Error> {
        self.export(name).ok_or_else(|| self.refuse(name, "is not exported by the module"))
    }

    /// What can be called, and so is not a kernel. PTX states enough of a signature to check what is assumed.
    fn function(&self, name: &str, assumed: Option<&Signature>) -> Result<Callable, Error> {
        let (export, callable) = (self.exported(name)?, self.callable(name, assumed)?);
        if callable.signature.0.convention == Convention::Kernel {
            return Err(self.refuse(name, IS_KERNEL));
        }
        if let (Ok(simulated), ExportKind::Untyped, Some(address)) =
            (self.engine.simulated(), &export.kind, export.address)
        {
            simulated
                .check_call(address as u64, &callable.signature)
                .map_err(|cause| self.refuse(name, cause))?;
        }
        Ok(callable)
    }

    pub(crate) fn callable(&self, name: &str, assumed: Option<&Signature>) -> Result<Callable, Error> {
        let export = self.exported(name)?;
        let mut callable =
            export.callable(&self.engine, name, assumed).map_err(|cause| self.refuse(name, cause))?;
        *callable.body.get_mut() = Body::Shared(Arc::clone(&self.instance), 0);
        Ok(callable)
    }

    pub(crate) fn refuse(&self, name: &str, cause: impl fmt::Display) -> Error {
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
