//! Runs a kernel over a grid of threads.

use std::fmt;
use std::sync::Arc;

use sedge_ir::DataLayout;

use super::Kernel;
use crate::cells::Cell;
use crate::simulated::Shape;
use crate::storage::{self, Storage};
use crate::typed::for_each_arity;
use crate::{Argument, Dyn, Error, FnType, Param, ParamType, Target, Type, Val, abi};

/// How many blocks a grid has, or threads a block, in up to three dimensions. It is made from a number or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent([u32; 3]);

impl From<u32> for Extent {
    fn from(x: u32) -> Extent {
        Extent([x, 1, 1])
    }
}

impl From<[u32; 2]> for Extent {
    fn from([x, y]: [u32; 2]) -> Extent {
        Extent([x, y, 1])
    }
}

impl From<[u32; 3]> for Extent {
    fn from(sizes: [u32; 3]) -> Extent {
        Extent(sizes)
    }
}

/// A kernel with the shape of a launch, from [`Kernel::grid`].
///
/// `launch` returns when every thread has ended, or with the first [`Trap`](crate::Trap). A shape past the limits,
/// a wrong argument, or an unsupported instruction that the kernel may reach, is refused before anything runs.
#[must_use = "nothing runs until `launch`"]
pub struct Launch<'k, S = Dyn> {
    kernel: &'k Kernel<S>,
    shape: Shape,
}

impl<'k, S> Launch<'k, S> {
    pub(super) fn new(kernel: &'k Kernel<S>, Extent(grid): Extent) -> Launch<'k, S> {
        Launch { kernel, shape: Shape { grid, ..Shape::ONE_THREAD } }
    }

    /// Gives each block so many threads, which may be up to 1024 in all.
    pub fn block(mut self, threads: impl Into<Extent>) -> Launch<'k, S> {
        self.shape.block = threads.into().0;
        self
    }

    /// Gives each block so many bytes of shared memory, beyond what the kernel declares.
    pub fn shared(mut self, bytes: u32) -> Launch<'k, S> {
        self.shape.shared_bytes = bytes;
        self
    }

    fn run(&self, arguments: &[&[u8]]) -> Result<(), Error> {
        let (callable, engine) = (&self.kernel.callable, &self.kernel.callable.engine);
        let simulated = engine.simulated()?;
        let launch = || simulated.launch(engine, &simulated.definition(callable)?, self.shape, arguments);
        engine.lifetimes().during_guest_call(launch)
    }
}

impl Launch<'_> {
    /// Runs the kernel with the bytes of each argument, low one first. A buffer's are its
    /// [address](crate::Ptr::address).
    ///
    /// # Panics
    /// If an imported closure or a hook does.
    pub fn launch(&self, arguments: &[&[u8]]) -> Result<(), Error> {
        self.run(arguments)
    }
}

impl<S: FnType> Launch<'_, S> {
    /// # Safety
    /// `cells` must be values for the parameters of `S`.
    unsafe fn run_typed(
        &self,
        cells: &mut [Cell],
        structs: &[Option<Val>],
        buffers: &[Option<Arc<Storage>>],
    ) -> Result<(), Error> {
        let callable = &self.kernel.callable;
        callable.engine.simulated()?;
        let kinds = storage::fit(callable, buffers, S::KINDS)?;
        // SAFETY: the caller promises that the references are valid.
        let _loans = unsafe { storage::lend(&callable.engine, cells, &kinds)? };
        let bytes_of = |(index, param): (usize, Param)| match &structs[index] {
            Some(value) => {
                abi::encode(Target::Ptx, &param.1.unwrap_or_else(|| Type(param.0.ty).into()), value)
            }
            None => {
                Ok(cells[index].to_le_bytes()[..DataLayout::LITTLE_64.size_of(param.0.ty) as usize].to_vec())
            }
        };
        let arguments: Result<Vec<_>, _> = S::params().enumerate().map(bytes_of).collect();
        let arguments = arguments.map_err(|cause| callable.refuse_arguments(cause))?;
        self.run(&arguments.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }
}

macro_rules! typed_launches {
    ($($type:ident $name:ident $_index:tt)*) => {
        #[allow(clippy::too_many_arguments)]
        impl<$($type: ParamType),*> Launch<'_, fn($($type),*)> {
            /// Runs the kernel.
            ///
            /// # Panics
            /// If an imported closure or a hook does.
            pub fn launch(&self, $($name: impl Argument<$type>),*) -> Result<(), Error> {
                let (buffers, structs) = ([$($name.storage()),*], [$($name.structure()),*]);
                // SAFETY: the arguments have the right types.
                unsafe { self.run_typed(&mut [$($name.into_cell()),*], &structs, &buffers) }
            }
        }
    };
}

for_each_arity!(typed_launches);

impl<S> fmt::Debug for Launch<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launch").field(self.kernel).field(&self.shape).finish()
    }
}
