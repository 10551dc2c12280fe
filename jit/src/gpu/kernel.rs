//! Handles to kernels.

use std::fmt;
use std::marker::PhantomData;

use sedge_ir::Convention;

use super::{Extent, Launch};
use crate::callable::{Callable, Kind};
use crate::handle::Handle;
use crate::simulated::check_parameters;
use crate::typed::signature_of;
use crate::{Builder, Dyn, Engine, Error, FnType, Module, Signature};

/// A function that many threads run at once. `S` is its signature, such as `fn(Ptr<f32>, u32)`, or [`Dyn`].
///
/// A handle keeps alive the code and all that the code refers to.
pub struct Kernel<S = Dyn> {
    pub(super) callable: Handle,
    signature: PhantomData<fn(S) -> S>,
}

impl Engine {
    /// A kernel with the signature `S`, to be defined with its [builder](Kernel::builder).
    pub fn declare_kernel<S: FnType>(&self, name: &str) -> Kernel<S> {
        Kernel::declared(self, name, signature_of::<S>())
    }

    /// The same for a signature that is known only at run time.
    pub fn declare_kernel_dyn(&self, name: &str, signature: Signature) -> Kernel {
        Kernel::declared(self, name, signature)
    }
}

impl Module {
    /// A kernel, if its parameters have the sizes of those of `S`, and are floats only where those are.
    pub fn kernel<S: FnType>(&self, name: &str) -> Result<Kernel<S>, Error> {
        let (wanted, callable) =
            (signature_of::<S>().lowered(self.engine.target()), self.kernel_callable(name)?);
        if wanted.results().len() > 0 {
            return Err(self.refuse(name, "is a kernel, so it has no results"));
        }
        let kernel = callable.engine.simulated()?.definition(&callable)?.function;
        check_parameters(&kernel, &wanted).map_err(|cause| self.refuse(name, cause))?;
        Ok(Kernel::new(callable))
    }

    /// A kernel with any parameters.
    pub fn kernel_dyn(&self, name: &str) -> Result<Kernel, Error> {
        self.kernel_callable(name).map(Kernel::new)
    }

    fn kernel_callable(&self, name: &str) -> Result<Callable, Error> {
        let simulated = self.engine.simulated()?;
        let is_kernel = |name: &&str| {
            let address = self.export(name).and_then(|export| export.address);
            address.and_then(|it| simulated.function_at(it as u64)).is_some_and(|it| it.function.is_kernel())
        };
        if !is_kernel(&name) {
            return Err(
                self.refuse(name, format_args!("is not a kernel: {}", offer(self.names().filter(is_kernel))))
            );
        }
        self.callable(name, Some(&Signature::new([], [])))
    }
}

fn offer<'n>(kernels: impl Iterator<Item = &'n str>) -> String {
    const MOST_NAMED: usize = 8;
    let mut names: Vec<_> = kernels.map(|name| sedge_ir::text::symbol_name(name).to_string()).collect();
    names.sort();
    match names.len() {
        0 => "the module has none".into(),
        1..=MOST_NAMED => format!("the module has {}", names.join(", ")),
        count => format!("the module has {} and {} more", names[..MOST_NAMED].join(", "), count - MOST_NAMED),
    }
}

impl<S> Kernel<S> {
    fn new(callable: Callable) -> Kernel<S> {
        Kernel { callable: Handle::new(callable), signature: PhantomData }
    }

    fn declared(engine: &Engine, name: &str, mut signature: Signature) -> Kernel<S> {
        signature.0.convention = Convention::Kernel;
        Kernel::new(Callable::new(engine, name, signature, Kind::Declared))
    }

    /// The label that it was given.
    pub fn name(&self) -> &str {
        self.callable.name()
    }

    /// Starts a definition of a kernel that was [declared](Engine::declare_kernel). A later definition replaces
    /// an earlier one.
    pub fn builder(&self) -> Builder {
        Builder::new(self.callable.clone())
    }

    /// Starts a launch of so many blocks, which have one thread each until [`Launch::block`] says otherwise.
    pub fn grid(&self, blocks: impl Into<Extent>) -> Launch<'_, S> {
        Launch::new(self, blocks.into())
    }
}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Kernel<S> {
        Kernel { callable: self.callable.clone(), signature: PhantomData }
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel @{}", self.name())
    }
}
