//! What a function handle points to, whatever its Rust type.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use sedge_ir::{Param, Passing};
use sedge_runtime::{Slot, Stop};

use crate::cells::{self, Cell};
use crate::error::Failure;
use crate::instance::Instance;
use crate::native::{Adapter, Thunk};
use crate::typed::sealed;
use crate::{Engine, Error, Signature, storage};

pub struct Callable {
    pub slot: Slot,
    pub engine: Engine,
    pub signature: Signature,
    pub kind: Kind,
    /// Tells it from others of its name.
    pub id: u64,
    /// Every definition that it has had, since a call may still be running in an old one.
    pub bodies: Mutex<Vec<Arc<Instance>>>,
    adapter: OnceLock<Box<Adapter>>,
    site: OnceLock<Box<dyn Any + Send + Sync>>,
}

pub enum Kind {
    /// Defined by a builder, and reached through its slot.
    Declared,
    /// Code that never changes: a module's function, or the host's. In the interpreter it has no address.
    Fixed(Option<usize>),
    Closure(Box<Closure>),
}

/// Host code that finds its arguments in cells, and leaves its results there.
pub struct Closure {
    pub run: Box<ClosureBody>,
    thunk: OnceLock<Thunk>,
}

type ClosureBody = dyn Fn(&mut [Cell]) -> Result<(), Error> + Send + Sync;

impl Closure {
    pub fn new(run: impl Fn(&mut [Cell]) -> Result<(), Error> + Send + Sync + 'static) -> Box<Closure> {
        Box::new(Closure { run: Box::new(run), thunk: OnceLock::new() })
    }

    /// Runs it for a caller that no panic may unwind through.
    pub fn run_caught(&self, cells: &mut [Cell]) -> Result<(), Stop> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| (self.run)(cells))).map_err(Stop::Host)?;
        outcome.map_err(|error| Stop::Host(Box::new(Failure(error))))
    }
}

impl Callable {
    pub fn new(engine: &Engine, name: &str, signature: Signature, kind: Kind) -> Callable {
        let slot = Slot::new(name);
        if let Kind::Fixed(Some(address)) = kind {
            slot.set(address);
        }
        let (bodies, adapter, site) = Default::default();
        Callable { slot, engine: engine.clone(), signature, kind, id: engine.new_id(), bodies, adapter, site }
    }

    pub fn name(&self) -> &str {
        self.slot.name()
    }

    pub fn refuse_arguments(&self, cause: String) -> Error {
        Error::invalid(format!("in the arguments for @{}, {cause}", self.name()))
    }

    /// What its engine's guest keeps about it.
    pub fn site<T: Any + Default + Send + Sync>(&self) -> &T {
        self.site.get_or_init(|| Box::<T>::default()).downcast_ref().expect("an engine has one guest")
    }

    /// Where the host's code calls it. The address works for as long as the `Arc` lives.
    pub fn address(self: &Arc<Callable>) -> Result<usize, Error> {
        self.engine.compilers()?;
        match &self.kind {
            Kind::Declared => self.slot.stub().map_err(Error::from_link),
            Kind::Fixed(address) => Ok(address.expect("the code is the host's")),
            Kind::Closure(closure) => {
                let make = || Thunk::new(&self.engine, self.name(), &self.signature.0, closure);
                Ok(get_or_try_init(&closure.thunk, make)?.address)
            }
        }
    }

    /// Whether a caller that goes by `signature` gives all that this expects, and expects no more than it gives.
    pub fn accepts(&self, caller: &sedge_ir::Signature) -> bool {
        let own = &self.signature.0;
        let is_extension = |passing| matches!(passing, Passing::SignExtended | Passing::ZeroExtended);
        let all_suit = |senders: &[Param], receivers: &[Param], ignores_extension: bool| {
            let suits = |(sender, receiver): (&Param, &Param)| {
                let ignores =
                    receiver.passing == Passing::Plain || ignores_extension && is_extension(receiver.passing);
                let is_as_is = sender.passing == Passing::Plain || is_extension(sender.passing);
                sender == receiver || sender.ty == receiver.ty && ignores && is_as_is
            };
            senders.len() == receivers.len() && senders.iter().zip(receivers).all(suits)
        };
        (caller.convention, caller.variadic_after) == (own.convention, own.variadic_after)
            && all_suit(&caller.params, &own.params, matches!(self.kind, Kind::Closure(_)))
            && all_suit(&own.results, &caller.results, false)
    }

    /// Calls it with the arguments in `cells`, and leaves the results there. `kinds` describes the
    /// parameters, or is empty if none is a reference.
    ///
    /// # Safety
    /// The references must be valid. On the host, the function must be sound for any other pointers.
    pub unsafe fn call(
        self: &Arc<Callable>,
        cells: &mut [Cell],
        kinds: &[sealed::Kind],
    ) -> Result<(), Error> {
        assert!(cells.len() >= cells::count(&self.signature.0));
        if let Kind::Closure(closure) = &self.kind {
            return (closure.run)(cells);
        }
        if let Some(guest) = self.engine.guest() {
            // SAFETY: the caller promises it.
            let _loans = unsafe { storage::lend(&self.engine, cells, kinds)? };
            return guest.call(self, cells);
        }
        let make =
            || Adapter::new(&self.engine, self.name(), &self.signature.0, self.address()?).map(Box::new);
        let adapter = get_or_try_init(&self.adapter, make)?;
        // SAFETY: the cells are enough. Each definition was either checked, or vouched for with any
        // numbers as arguments, and the caller vouches for the pointers.
        unsafe { adapter.call(cells) }
    }
}

pub fn get_or_try_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
