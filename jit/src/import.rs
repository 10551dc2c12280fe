//! Host functions that compiled code can call.

use sedge_runtime::symbols;

use crate::callable::{Callable, Closure, Kind};
use crate::cells::Cell;
use crate::error::HostError;
use crate::typed::sealed::{FnType as _, Owned, Results as _};
use crate::typed::{for_each_arity, signature_of};
use crate::{Engine, Error, FnType, Func, Results, Signature, Val};

mod sealed {
    use super::*;

    pub(crate) trait HostFn<Args> {
        fn run(&self, cells: &mut [Cell]) -> Result<(), HostError>;
        /// The same if it has structs.
        fn run_with_vals(&self, args: &[Val]) -> Result<Vec<Val>, HostError>;
    }

    pub(crate) trait HostResult<R> {
        fn into_result(self) -> Result<R, HostError>;
    }
}

/// A closure that can be [imported](Engine::import): it takes [`Scalar`](crate::Scalar)s and
/// [`ByValue`](crate::ByValue)s, and gives a [`HostResult`].
pub trait HostFn<Args>: sealed::HostFn<Args> + Send + Sync + 'static {
    /// Its signature as compiled code sees it.
    type Signature: FnType;
}

/// What an imported closure can give: [`Results`], or a `Result` of them.
pub trait HostResult: sealed::HostResult<Self::Results> {
    /// What compiled code gets if there is no error.
    type Results: Results;
}

impl<R: Results> HostResult for R {
    type Results = R;
}

impl<R: Results> sealed::HostResult<R> for R {
    fn into_result(self) -> Result<R, HostError> {
        Ok(self)
    }
}

impl<R: Results, E: Into<HostError>> HostResult for Result<R, E> {
    type Results = R;
}

impl<R: Results, E: Into<HostError>> sealed::HostResult<R> for Result<R, E> {
    fn into_result(self) -> Result<R, HostError> {
        self.map_err(Into::into)
    }
}

macro_rules! host_fn {
    ($($type:ident $_name:ident $index:tt)*) => {
        impl<T, $($type: Owned,)* R: HostResult> HostFn<($($type,)*)> for T
        where
            T: Fn($($type),*) -> R + Send + Sync + 'static,
        {
            type Signature = fn($($type),*) -> R::Results;
        }

        impl<T: Fn($($type),*) -> R, $($type: Owned,)* R: HostResult> sealed::HostFn<($($type,)*)> for T {
            fn run(&self, cells: &mut [Cell]) -> Result<(), HostError> {
                self($($type::from_plain(cells[$index])),*).into_result()?.write(cells);
                Ok(())
            }

            fn run_with_vals(&self, _args: &[Val]) -> Result<Vec<Val>, HostError> {
                let results = self($($type::from_val(&_args[$index]).ok_or_else(|| unfit(&_args[$index]))?),*);
                Ok(results.into_result()?.into_vals())
            }
        }
    };
}

for_each_arity!(host_fn);

fn unfit(arg: &Val) -> Error {
    Error::invalid(format!("the argument {arg} is not a value of its Rust type"))
}

/// An error of our own, from a call that the closure made, comes out as it was.
fn unwrap_own(error: HostError) -> Error {
    error.downcast().map_or_else(Error::Host, |own| *own)
}

impl Engine {
    /// Makes a closure callable from compiled code. If it fails or panics, the compiled frames are
    /// abandoned, and the error or the panic comes out of the `call` that entered them.
    pub fn import<Args, F: HostFn<Args>>(&self, name: &str, closure: F) -> Func<F::Signature> {
        if F::Signature::HAS_STRUCTS {
            let import = self
                .import_dyn(name, signature_of::<F::Signature>(), move |args| closure.run_with_vals(args));
            return Func::typed(import.callable.shared());
        }
        let closure = Closure::new(move |cells| closure.run(cells).map_err(unwrap_own));
        Func::typed(Callable::new(self, name, signature_of::<F::Signature>(), Kind::Closure(closure)))
    }

    /// The same for a signature that is known only at run time.
    pub fn import_dyn<F>(&self, name: &str, signature: Signature, closure: F) -> Func
    where
        F: Fn(&[Val]) -> Result<Vec<Val>, Box<dyn std::error::Error + Send + Sync>> + Send + Sync + 'static,
    {
        if !signature.is_plain() {
            return self.import_with_structs(name, signature, move |args| closure(args).map_err(unwrap_own));
        }
        let (label, types) = (name.to_owned(), signature.0.clone());
        let closure = Closure::new(move |cells| {
            let results = closure(&Val::read_all(&types.params, cells)).map_err(unwrap_own)?;
            Val::write_all(&results, &types.results, cells)
                .map_err(|cause| Error::invalid(format!("in the results of @{label}, {cause}")))
        });
        Func::dynamic(Callable::new(self, name, signature, Kind::Closure(closure)))
    }

    /// Imports the C function at an address. It is an error unless the code runs on the host.
    ///
    /// # Safety
    /// The function must have this signature, stay there, and never unwind. It must be sound to call from
    /// any thread with any numbers as arguments. Pointers are vouched for where they are passed.
    pub unsafe fn import_address(
        &self,
        name: &str,
        signature: Signature,
        address: *const (),
    ) -> Result<Func, Error> {
        self.compilers()?;
        Ok(Func::dynamic(Callable::new(
            self,
            name,
            signature,
            Kind::Fixed(Some(address.expose_provenance())),
        )))
    }

    /// Imports a C function by its name, from the libraries that the process has loaded or from libm.
    ///
    /// # Safety
    /// As for [`Engine::import_address`].
    pub unsafe fn import_symbol(&self, name: &str, signature: Signature) -> Result<Func, Error> {
        let address =
            symbols::process(name).ok_or_else(|| Error::invalid(format!("unknown symbol @{name}")))?;
        // SAFETY: the caller promises it.
        unsafe { self.import_address(name, signature, std::ptr::with_exposed_provenance(address)) }
    }
}
