//! Handles to functions, and calls through them.

mod registers;
mod typed;

use std::fmt;
use std::marker::PhantomData;

use crate::callable::Callable;
use crate::cells;
use crate::handle::Handle;
use crate::{Builder, Error, Signature, Val};

/// A function of an [`Engine`](crate::Engine). `S` is its signature, such as `fn(u64) -> bool`, or [`Dyn`].
///
/// A handle keeps alive the code and all that the code refers to, and dropping the last one frees them.
/// Functions that only refer to each other are freed too.
pub struct Func<S = Dyn> {
    pub(crate) callable: Handle,
    /// Whether a typed call can load the registers itself.
    is_direct: bool,
    signature: PhantomData<fn(S) -> S>,
}

/// Marks a [`Func`] whose signature is known only at run time.
#[derive(Debug)]
pub enum Dyn {}

impl<S> Func<S> {
    /// The label that it was given.
    pub fn name(&self) -> &str {
        self.callable.name()
    }

    /// What it takes and gives.
    pub fn signature(&self) -> &Signature {
        &self.callable.signature
    }

    /// Starts a definition of a function that was [declared](crate::Engine::declare).
    ///
    /// A later definition replaces an earlier one for all callers, and calls under way finish in the old
    /// code. That code is freed once no thread is in it.
    pub fn builder(&self) -> Builder {
        Builder::new(self.callable.clone())
    }

    /// A handle to the same function that takes [`Val`]s.
    pub fn to_dyn(&self) -> Func {
        Func::of(self.callable.clone())
    }

    /// Its address as a C function of the host, which works while a handle lives and reaches each new definition.
    ///
    /// It is an error unless the code runs on the host. A trap in a call through it is
    /// [fatal](crate::set_fatal_handler). While such a call waits on a coroutine's stack, no function that it is
    /// in may be defined again.
    pub fn as_ptr(&self) -> Result<*const (), Error> {
        self.callable.address().map(std::ptr::with_exposed_provenance)
    }

    #[cold]
    fn refuse_pointers_on_host(&self) -> Result<(), Error> {
        if self.callable.engine.guest().is_some() {
            return Ok(());
        }
        Err(Error::invalid(format!("@{} takes a raw pointer, so it needs `call_unchecked`", self.name())))
    }
}

impl Func {
    pub(crate) fn dynamic(callable: Callable) -> Func {
        Func::of(Handle::new(callable))
    }

    pub(crate) fn of(callable: Handle) -> Func {
        Func { callable, is_direct: false, signature: PhantomData }
    }

    /// Calls the function. On the host, it is an error if that takes a pointer.
    ///
    /// # Panics
    /// If an imported closure does.
    pub fn call(&self, args: &[Val]) -> Result<Vec<Val>, Error> {
        if self.signature().takes_pointers() {
            self.refuse_pointers_on_host()?;
        }
        // SAFETY: no pointer reaches the host.
        unsafe { self.call_unchecked(args) }
    }

    /// The same, for a function that may take pointers.
    ///
    /// # Safety
    /// All that the function does with the pointers must be valid.
    pub unsafe fn call_unchecked(&self, args: &[Val]) -> Result<Vec<Val>, Error> {
        if let Some(plan) = self.signature().plan(self.callable.engine.target()) {
            // SAFETY: the caller promises it.
            return unsafe { self.callable.call_as_planned(&plan, args, &[]) };
        }
        let signature = &self.signature().0;
        let mut cells = cells::for_call(signature);
        Val::write_all(args, &signature.params, &mut cells)
            .map_err(|cause| self.callable.refuse_arguments(cause))?;
        // SAFETY: the caller promises it.
        unsafe { self.callable.call(&mut cells, &[])? };
        Ok(Val::read_all(&signature.results, &cells))
    }
}

impl<S> Clone for Func<S> {
    fn clone(&self) -> Func<S> {
        Func { callable: self.callable.clone(), ..*self }
    }
}

impl<S> fmt::Debug for Func<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}{}", self.name(), self.signature())
    }
}
