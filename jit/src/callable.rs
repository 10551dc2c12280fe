//! What a function handle points to, whatever its Rust type.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sedge_ir::text::symbol_name;
use sedge_ir::{Module, Param, Passing, Symbol, SymbolData, SymbolKind};
use sedge_runtime::{Slot, Stop, Stub};
use smallvec::SmallVec;

use crate::cells::{self, Cell};
use crate::definition::Dependent;
use crate::instance::{Body, Instance};
use crate::locks::Mutex;
use crate::native::{Adapter, Thunk};
use crate::typed::sealed;
use crate::{Engine, Error, Signature, storage};

/// Its size is most of what a small function costs. The slot comes first, so that it leads back here.
#[repr(C)]
pub struct Callable {
    pub slot: Slot,
    pub engine: Engine,
    pub signature: Arc<Signature>,
    pub kind: Kind,
    /// Tells it from others of its name.
    pub id: u64,
    name: SmallVec<[u8; 16]>,
    pub body: Mutex<Body>,
    /// How many [`Handle`](crate::handle::Handle)s it has.
    pub handles: AtomicU32,
    rare: OnceLock<Box<Rare>>,
}

/// What a function that is only defined and called from Rust never needs.
#[derive(Default)]
pub struct Rare {
    stub: OnceLock<Stub>,
    adapter: OnceLock<Adapter>,
    site: OnceLock<Box<dyn Any + Send + Sync>>,
    /// The ticket of its present definition.
    ticket: AtomicU64,
    pub dependents: Mutex<Vec<Dependent>>,
    /// If it stands for data, what each pointer in that keeps alive, by its offset.
    pub pointees: Mutex<FxHashMap<u64, Arc<Callable>>>,
}

/// Leaves the pointees to an instance, which frees a chain of any length and reports what may be in a cycle.
impl Drop for Rare {
    fn drop(&mut self) {
        Instance::default().callees.extend(self.pointees.get_mut().drain().map(|(_, pointee)| pointee));
    }
}

pub enum Kind {
    /// Defined by a builder, and reached through its slot.
    Declared,
    /// Code that never changes: a module's function, or the host's. Or else it stands for data.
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
        outcome.map_err(Error::into_stop)
    }
}

impl Callable {
    pub fn new(engine: &Engine, name: &str, signature: Signature, kind: Kind) -> Callable {
        Callable {
            slot: if let Kind::Fixed(Some(address)) = kind { Slot::fixed(address) } else { Slot::empty() },
            engine: engine.clone(),
            signature: engine.intern(signature),
            kind,
            id: engine.new_id(),
            name: name.as_bytes().into(),
            body: Mutex::default(),
            handles: AtomicU32::new(0),
            rare: OnceLock::new(),
        }
    }

    /// # Safety
    /// The slot must be that of a function in an `Arc`, whose address was exposed whole.
    pub unsafe fn of_slot(slot: &Slot) -> Arc<Callable> {
        let function = ptr::with_exposed_provenance::<Callable>(ptr::from_ref(slot).addr());
        // SAFETY: the caller promises it.
        unsafe {
            Arc::increment_strong_count(function);
            Arc::from_raw(function)
        }
    }

    pub fn name(&self) -> &str {
        str::from_utf8(&self.name).expect("it was text")
    }

    pub fn is_held(&self) -> bool {
        self.handles.load(Ordering::SeqCst) > 0
    }

    pub fn rare(&self) -> &Rare {
        self.rare.get_or_init(Box::default)
    }

    pub fn rare_if_any(&self) -> Option<&Rare> {
        self.rare.get().map(|rare| &**rare)
    }

    pub fn pointees(&self) -> Vec<Arc<Callable>> {
        self.rare_if_any().map_or_else(Vec::new, |rare| rare.pointees.lock().values().cloned().collect())
    }

    pub fn take_pointees(&self) -> Vec<Arc<Callable>> {
        self.rare_if_any().map_or_else(Vec::new, |rare| rare.pointees.lock().drain().map(|it| it.1).collect())
    }

    /// One for a definition that may be overtaken. From then on the function remembers its tickets.
    pub fn new_ticket(&self) -> u64 {
        self.rare();
        self.engine.new_id()
    }

    /// Whether a definition that was asked for later has gone in.
    pub fn has_passed(&self, ticket: Option<u64>) -> bool {
        ticket
            .zip(self.rare_if_any())
            .is_some_and(|(ticket, rare)| rare.ticket.load(Ordering::SeqCst) > ticket)
    }

    /// Takes a definition's ticket, unless it has been passed.
    pub fn accept(&self, ticket: Option<u64>) -> bool {
        let present =
            |(ticket, rare): (u64, &Rare)| rare.ticket.fetch_max(ticket, Ordering::SeqCst) <= ticket;
        ticket.zip(self.rare_if_any()).is_none_or(present)
    }

    pub fn require_declared(&self) -> Result<(), Error> {
        let Kind::Declared = self.kind else {
            let name = symbol_name(self.name());
            return Err(Error::invalid(format!("{name} was not made by `declare`, so it cannot be defined")));
        };
        Ok(())
    }

    /// Adds it to a module, as an import.
    pub fn declare_in(&self, module: &mut Module) -> Symbol {
        let kind = SymbolKind::Function { signature: module.intern(&self.signature.0), body: None };
        module.symbols.push(SymbolData::global(self.name(), kind))
    }

    pub fn refuse_arguments(&self, cause: String) -> Error {
        Error::invalid(format!("in the arguments for @{}, {cause}", self.name()))
    }

    /// What its engine's guest keeps about it.
    pub fn site<T: Any + Default + Send + Sync>(&self) -> &T {
        self.rare().site.get_or_init(|| Box::<T>::default()).downcast_ref().expect("an engine has one guest")
    }

    /// Where the host's code calls it. The address works for as long as the `Arc` lives.
    pub fn address(self: &Arc<Callable>) -> Result<usize, Error> {
        self.engine.compilers()?;
        match &self.kind {
            Kind::Declared => {
                let make = || crate::native::stub(&self.engine, &self.slot, self.name());
                Ok(get_or_try_init(&self.rare().stub, make)?.address())
            }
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
            return self.engine.lifetimes().during_guest_call(|| guest.call(self, cells));
        }
        let make = || Adapter::new(&self.engine, self.name(), &self.signature.0, self.address()?);
        let adapter = get_or_try_init(&self.rare().adapter, make)?;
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
