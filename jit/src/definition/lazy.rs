//! Definitions that are made and compiled when their function is first called.
//!
//! On the host the slot stays empty until then. A guest gets a stand-in, which asks the host and calls again.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{iter, slice};

use parking_lot::ReentrantMutex;
use sedge_ir::Convention;
use sedge_ir::text::symbol_name;
use sedge_runtime::{Slot, Stop, fork};

use super::install::{self, Manner};
use super::{Definition, Kept, turn};
use crate::callable::Callable;
use crate::handle::Handle;
use crate::instance::{Body, Instance};
use crate::{Builder, Error, Func, Target};

type Generator = Box<dyn FnMut(Builder) -> Result<Definition, Error> + Send>;

pub struct Lazy {
    ticket: u64,
    /// Threads that call meanwhile wait here.
    origin: ReentrantMutex<RefCell<Origin>>,
}

enum Origin {
    Finished(Kept),
    Generator(Generator),
}

impl Definition {
    /// Defines the function as [`define`](Definition::define) does, but compiles it when it is first called.
    /// What the target cannot compile is an error of that call.
    pub fn define_lazily(self) -> Result<(), Error> {
        self.defer(self.function.new_ticket())
    }

    pub(super) fn defer(&self, ticket: u64) -> Result<(), Error> {
        defer(&self.function, ticket, Origin::Finished(self.keep()), self.shared_callees().collect())
    }
}

impl<S> Func<S> {
    /// Has `build` make the function's definition when it is first called. Any earlier one is replaced now.
    ///
    /// If `build` fails, so does that call, and the next tries again. It runs on the caller's stack, of which
    /// little may be left. The handles that it captures are held until it has succeeded.
    pub fn define_on_demand(
        &self,
        build: impl FnMut(Builder) -> Result<Definition, Error> + Send + 'static,
    ) -> Result<(), Error> {
        self.callable.require_declared()?;
        defer(&self.callable, self.callable.new_ticket(), Origin::Generator(Box::new(build)), Vec::new())
    }
}

fn defer(
    function: &Handle,
    ticket: u64,
    mut origin: Origin,
    callees: Vec<Arc<Callable>>,
) -> Result<(), Error> {
    let signature = &function.signature.0;
    let is_guest = function.engine.guest().is_some();
    // No stand-in can pass on extra arguments, and a GPU's threads must not wait for each other in the host.
    if is_guest && signature.variadic_after.is_some() || function.engine.target() == Target::Ptx {
        return install::define(slice::from_ref(&origin.definition(function)?), ticket);
    }
    let lazy = Box::new(Lazy { ticket, origin: ReentrantMutex::new(origin.into()) });
    if is_guest {
        let manner = Manner { ticket: Some(ticket), lazy: Some((lazy, callees)) };
        return install::define_as(slice::from_ref(&stand_in(function)?), manner);
    }
    function.engine.compilers()?;
    let mut instance = Instance::default();
    (instance.lazy, instance.callees) = (Some(lazy), callees);
    let empty = |_| {
        install::switch_to(function, None, Body::Shared(Arc::new(instance), 0), Some(ticket));
        Ok(())
    };
    turn::take(iter::once(&**function), || false, empty)
}

/// Leaves a function on the host undefined, if it still waits for the definition with this ticket.
pub fn withdraw(function: &Callable, ticket: u64) {
    let lazy_ticket = function.body.lock().instance().and_then(|it| Some(it.lazy.as_ref()?.ticket));
    if lazy_ticket == Some(ticket) {
        install::switch_to(function, None, Body::None, Some(ticket));
    }
}

fn stand_in(function: &Handle) -> Result<Definition, Error> {
    let weak = Arc::downgrade(function);
    let compile = function.engine.import(function.name(), move || weak.upgrade().map_or(Ok(()), compile));
    let (b, signature) = (Builder::new(function.clone()), &function.signature);
    b.call(&compile, ());
    let (own, args) =
        (b.func_address(&Func::of(function.clone())), (0..signature.params().len()).map(|it| b.param(it)));
    match signature.0.convention {
        Convention::Tail => b.tail_call_indirect(signature, own, args.collect::<Vec<_>>()),
        _ => b.ret(b.call_indirect(signature, own, args.collect::<Vec<_>>())),
    }
    b.finish()
}

/// Gives an empty slot its function's code.
pub fn fill(slot: &Slot) -> Result<(), Stop> {
    // SAFETY: only a declared function's slot can be empty, and its caller keeps it alive.
    let function = unsafe { Callable::of_slot(slot) };
    panic::catch_unwind(AssertUnwindSafe(|| compile(function))).map_err(Stop::Host)?.map_err(Error::into_stop)
}

/// Succeeds too if the function has been given another body meanwhile.
fn compile(function: Arc<Callable>) -> Result<(), Error> {
    let function = Handle::new(function);
    let undefined = || Error::Undefined(function.name().to_owned());
    let instance = match &*function.body.lock() {
        Body::None => return Err(undefined()),
        body => body.instance().cloned(),
    };
    let Some(Lazy { ticket, origin }) = instance.as_ref().and_then(|it| it.lazy.as_deref()) else {
        return Ok(());
    };
    let (_fork, origin) = (fork::postpone(), origin.lock());
    if function.body.lock().instance().map(Arc::as_ptr) != instance.as_ref().map(Arc::as_ptr) {
        return Ok(());
    }
    // It is borrowed if the generator has called its own function.
    let definition = origin.try_borrow_mut().map_err(|_| undefined())?.definition(&function)?;
    install::define(slice::from_ref(&definition), *ticket)
}

impl Origin {
    fn definition(&mut self, function: &Handle) -> Result<Definition, Error> {
        let definition = match self {
            Origin::Finished(kept) => kept.revive(),
            Origin::Generator(build) => build(Builder::new(function.clone()))?,
        };
        if Arc::ptr_eq(&definition.function, function) {
            return Ok(definition);
        }
        let [wanted, given] = [function, &definition.function].map(|it| symbol_name(it.name()));
        Err(Error::invalid(format!("{wanted} was given a definition of another function, {given}")))
    }
}
