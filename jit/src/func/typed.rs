//! Calls with Rust's own types, by the shortest way that the signature and the arguments allow.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use sedge_runtime::Arguments;

use super::Func;
use super::registers::{Register, Registers};
use crate::abi::Plan;
use crate::callable::{self, Callable};
use crate::cells::{self, Cell};
use crate::handle::Handle;
use crate::storage::{self, Storage};
use crate::typed::sealed::{FnType as _, Kind, Results as _};
use crate::typed::{for_each_arity, signature_of};
use crate::{Argument, Error, FnType, ParamType, Results, Val};

impl<S: FnType> Func<S> {
    /// The callable must have the types of `S`, and if it is declared, that very signature.
    pub(crate) fn typed(callable: impl Into<Arc<Callable>>) -> Func<S> {
        let callable = Handle::new(callable);
        let is_direct = const { Registers::of::<S>().is_some() }
            && callable.engine.compilers().is_ok()
            && match callable.kind {
                callable::Kind::Declared => true,
                callable::Kind::Fixed(_) => callable.accepts(&signature_of::<S>().0),
                callable::Kind::Closure(_) => false,
            };
        Func { callable, is_direct, signature: PhantomData }
    }

    /// The same for any callable that has the types of `S`, however it passes them.
    pub(crate) fn with_types(callable: Arc<Callable>) -> Func<S> {
        let func = Func::<S>::typed(callable);
        Func { is_direct: func.is_direct && func.callable.accepts(&signature_of::<S>().0), ..func }
    }

    /// # Safety
    /// `args` must be values for the parameters of `S`, and the function sound for any `Ptr` among them.
    #[inline(always)]
    unsafe fn call_typed<const N: usize>(&self, args: [Cell; N]) -> Result<S::Results, Error> {
        let (Some(registers), true) = (const { Registers::of::<S>() }, self.is_direct) else {
            // SAFETY: the caller promises it.
            return unsafe { self.call_through_cells(args, S::KINDS) };
        };
        let mut arguments = Arguments::new(&[]);
        for (index, &arg) in args.iter().enumerate() {
            match registers.params[index] {
                Register::Integer(number) => arguments.integers[number].write(arg as u64),
                Register::Float(number) => arguments.floats[number].write(arg as u64),
            };
        }
        // SAFETY: the registers are as the function expects. Each definition was either checked, or
        // vouched for with any numbers and references as arguments, and the caller vouches for the rest.
        let results = match unsafe { self.callable.slot.call(&arguments) } {
            Ok(results) => results,
            Err(stopped) => return Err(Error::from_stopped(stopped)),
        };
        let result = if let Register::Float(_) = registers.result { results.float } else { results.integer };
        Ok(S::Results::read(&[result.into()]))
    }

    /// # Safety
    /// As for [`Func::call_typed`].
    #[cold]
    unsafe fn call_through_cells<const N: usize>(
        &self,
        args: [Cell; N],
        kinds: &[Kind],
    ) -> Result<S::Results, Error> {
        let mut cells = cells::for_call(&self.signature().0);
        cells[..N].copy_from_slice(&args);
        // SAFETY: the caller promises it.
        unsafe { self.callable.call(&mut cells, kinds)? };
        Ok(S::Results::read(&cells))
    }

    /// # Safety
    /// As for [`Func::call_typed`], for the arguments that are not buffers.
    unsafe fn call_with_buffers<const N: usize>(
        &self,
        args: [Cell; N],
        buffers: [Option<Arc<Storage>>; N],
    ) -> Result<S::Results, Error> {
        let kinds = storage::fit(&self.callable, &buffers, S::KINDS)?;
        // SAFETY: a buffer that stands for a reference is long enough, and the caller promises the rest.
        let results = unsafe { self.call_through_cells(args, &kinds) };
        check_guards(&buffers).and(results)
    }

    /// Whether a pointer that nothing vouches for comes with a [`ByValue`](crate::ByValue).
    fn hides_pointers(&self) -> bool {
        // `S` is not asked for its structs again, since a safe `CValue` may give another answer.
        let mut structs =
            self.signature().stated_params().zip(S::KINDS).filter(|&(_, &kind)| kind == Kind::Struct);
        structs.any(|(param, _)| param.has_pointers()) || self.signature().assumes_pointers()
    }

    /// # Safety
    /// As for [`Func::call_with_buffers`].
    unsafe fn call_with_structs(
        &self,
        args: &[Cell],
        structs: &mut [Option<Val>],
        buffers: &[Option<Arc<Storage>>],
    ) -> Result<S::Results, Error> {
        let (callable, target) = (&self.callable, self.callable.engine.target());
        let kinds = storage::fit(callable, buffers, S::KINDS)?;
        let value = |index: usize| {
            structs[index].take().unwrap_or_else(|| Val::read(S::PARAMS[index].0.ty, &args[index..]))
        };
        let args: Vec<_> = (0..args.len()).map(value).collect();
        // A `ByValue` of a scalar leaves the signature plain.
        let plan = self.signature().plan(target).unwrap_or_else(|| Plan::direct(&self.signature().0));
        // SAFETY: a buffer that stands for a reference is long enough, and the caller promises the rest.
        let results = unsafe { callable.call_as_planned(&plan, &args, &kinds) };
        S::Results::from_vals(&check_guards(buffers).and(results)?).ok_or_else(|| {
            Error::invalid(format!("the result of @{} is not a value of its Rust type", self.name()))
        })
    }
}

fn check_guards(buffers: &[Option<Arc<Storage>>]) -> Result<(), Error> {
    buffers.iter().flatten().map(|buffer| buffer.check_guards()).fold(Ok(()), Result::and)
}

macro_rules! typed_calls {
    ($($type:ident $name:ident $_index:tt)*) => {
        #[allow(clippy::too_many_arguments)]
        impl<$($type: ParamType,)* R: Results> Func<fn($($type),*) -> R> {
            /// Calls the function. On the host, it is an error if that takes a [`Ptr`](crate::Ptr).
            ///
            /// # Panics
            /// If an imported closure does.
            #[inline(always)]
            pub fn call(&self, $($name: impl Argument<$type>),*) -> Result<R, Error> {
                let has_structs = <fn($($type),*) -> R>::HAS_STRUCTS;
                if $(matches!($type::KIND, Kind::Address) ||)* has_structs && self.hides_pointers() {
                    self.refuse_pointers_on_host()?;
                }
                // SAFETY: no bare pointer reaches the host.
                unsafe { self.call_unchecked($($name),*) }
            }

            /// The same, for a function that may take a [`Ptr`](crate::Ptr).
            ///
            /// # Safety
            /// All that the function does with those pointers must be valid.
            #[inline(always)]
            pub unsafe fn call_unchecked(&self, $($name: impl Argument<$type>),*) -> Result<R, Error> {
                let buffers = [$($name.storage()),*];
                // SAFETY: the arguments have the right types, and the caller promises the rest.
                unsafe {
                    if <fn($($type),*) -> R>::HAS_STRUCTS {
                        let mut structs = [$($name.structure()),*];
                        self.call_with_structs(&[$($name.into_cell()),*], &mut structs, &buffers)
                    } else if buffers.iter().all(Option::is_none) {
                        // There is nothing to drop, and the compiler would leave a call to find that out.
                        let _ = ManuallyDrop::new(buffers);
                        self.call_typed([$($name.into_cell()),*])
                    } else {
                        self.call_with_buffers([$($name.into_cell()),*], buffers)
                    }
                }
            }
        }
    };
}

for_each_arity!(typed_calls);
