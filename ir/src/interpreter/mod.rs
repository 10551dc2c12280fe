//! The reference interpreter, which defines what the IR means.
//!
//! An [`Interpreter`] holds any number of modules, which must have passed the verifier, and a guest
//! memory of its own. Every access is checked, so what would be undefined on a real target is a
//! fault here. Guest calls use an explicit stack, and a stop of any kind leaves the interpreter usable.
//!
//! Each value and each byte of memory carries a mask of its unspecified bits. A run that depends on
//! such bits goes on, but [`Interpreter::unspecified_use`] then says that other targets may differ.

mod activation;
mod addresses;
mod calls;
mod cleanup;
mod datum;
mod float;
mod host;
mod int;
mod integer;
mod intrinsics;
mod link;
mod memory;
mod program;
mod stop;
mod variadic;

pub mod libc;

pub use cleanup::STACK_PARTS;
pub use datum::{Datum, Lane};
pub use host::{Host, Import, NoHost};
pub use int::Int;
pub use intrinsics::{IntrinsicOperand, Intrinsics};
pub use memory::Memory;
pub use program::LibcHost;
pub use stop::{Place, Reason, Stop, UnspecifiedUse, Usage};

use std::sync::Arc;

use crate::{DataLayout, Error, Module, Signature, VaList};
use addresses::Addresses;
use calls::Frame;
use link::Linker;

/// The machine that an interpreter stands for.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub layout: DataLayout,
    pub va_list: VaList,
    /// A call that needs more traps with a stack overflow. At most 256 MiB are used.
    pub stack_bytes: u64,
    /// The limit on global data and allocations together.
    pub heap_bytes: u64,
    /// Gives everything another address than usual, and also keeps each access to the stack inside one object.
    pub is_scattered: bool,
    /// Without this, an intrinsic is a fault.
    pub intrinsics: Option<Intrinsics>,
    /// Whether `fmuladd` rounds once.
    pub contracts: bool,
    pub interrupts: Option<Interrupts>,
}

/// How to find that the embedder wants a call to end. It ends at the start of a function, or in a loop.
#[derive(Clone, Copy, Debug)]
pub struct Interrupts {
    pub is_waiting: fn() -> bool,
    /// The same, and afterwards none is.
    pub take: fn() -> bool,
}

impl Config {
    pub const fn new(layout: DataLayout, va_list: VaList) -> Config {
        Config {
            layout,
            va_list,
            stack_bytes: 8 << 20,
            heap_bytes: 1 << 30,
            is_scattered: false,
            intrinsics: None,
            contracts: false,
            interrupts: None,
        }
    }
}

pub struct Interpreter {
    va_list: VaList,
    intrinsics: Option<Intrinsics>,
    contracts: bool,
    interrupts: Option<Interrupts>,
    memory: Memory,
    linker: Linker,
    frames: Vec<Frame>,
    /// The values of all frames, end to end. SSA writes each before reading it, so none is ever cleared.
    values: Vec<Datum>,
    /// How many calls from the embedder are under way.
    entries: u32,
    /// How many `setjmp` landings have been made, which numbers the next.
    landings: u32,
    log: Log,
}

/// How many instructions the interpreter remembers.
const RECENT: u64 = 16;

/// What the interpreter notes as it runs.
struct Log {
    executed: u64,
    /// The count at which the budget runs out.
    limit: u64,
    /// The offsets in their text of the last instructions, each at its count modulo the length.
    recent: [u32; RECENT as usize],
    unspecified_use: Option<UnspecifiedUse>,
}

impl Interpreter {
    pub fn new(config: Config) -> Interpreter {
        Interpreter {
            va_list: config.va_list,
            intrinsics: config.intrinsics,
            contracts: config.contracts,
            interrupts: config.interrupts,
            memory: Memory::new(&config),
            linker: Linker::new(Addresses::new(&config)),
            frames: Vec::new(),
            values: Vec::new(),
            entries: 0,
            landings: 0,
            log: Log { executed: 0, limit: u64::MAX, recent: [0; _], unspecified_use: None },
        }
    }

    /// Adds a verified module, without running its constructors.
    ///
    /// Symbols that are not local are linked by name, to modules loaded earlier or later, or else to the
    /// host. A second definition replaces the first, unless it is weak. A function then keeps its
    /// address, and calls under way finish in the old code. Data gets a new address, which code uses from
    /// then on. Using a symbol that is still undefined is a fault.
    pub fn load(&mut self, module: Arc<Module>, host: &mut dyn Host) -> Result<(), Error> {
        self.linker.load(module, false, host, &mut self.memory)
    }

    /// The same for a module whose functions are left out of backtraces.
    pub fn load_hidden(&mut self, module: Arc<Module>, host: &mut dyn Host) -> Result<(), Error> {
        self.linker.load(module, true, host, &mut self.memory)
    }

    /// Defines a name as the function that is now at an address, as if a module had.
    pub fn redirect(&mut self, name: &str, target: u64) {
        self.linker.redirect(name, target, &mut self.memory);
    }

    /// The address of a defined symbol. A local one is found only if no other has its name, and
    /// then it is the one loaded last.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.linker.address_of(name)
    }

    /// The signature of the function that a module defines at an address.
    pub fn signature_at(&self, address: u64) -> Option<&Signature> {
        self.linker.signature_at(address)
    }

    /// Calls the function that a module defines at an address. A host function may do so too.
    pub fn call(&mut self, address: u64, args: &[Datum], host: &mut dyn Host) -> Result<Vec<Datum>, Stop> {
        self.call_from_host(address, args, host)
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// How many instructions have run since the interpreter was made.
    pub fn executed_instructions(&self) -> u64 {
        self.log.executed
    }

    /// The offsets in their text of the last instructions that ran, oldest first. There may be fewer than `count`.
    pub fn recent_offsets(&self, count: u64) -> impl Iterator<Item = u32> {
        let numbers = self.log.executed.saturating_sub(count.min(RECENT))..self.log.executed;
        numbers.map(|number| self.log.recent[(number % RECENT) as usize])
    }

    /// Allows so many more instructions, or any number. Gives what was left of the budget before.
    pub fn set_budget(&mut self, instructions: Option<u64>) -> Option<u64> {
        let left = (self.log.limit != u64::MAX).then(|| self.log.limit.saturating_sub(self.log.executed));
        self.log.limit = instructions.map_or(u64::MAX, |more| self.log.executed.saturating_add(more));
        left
    }

    /// The first time that the course of a run depended on unspecified bits.
    pub fn unspecified_use(&self) -> Option<&UnspecifiedUse> {
        self.log.unspecified_use.as_ref()
    }

    pub fn forget_unspecified_use(&mut self) {
        self.log.unspecified_use = None;
    }

    /// Records that the running host function depends on unspecified bits.
    pub fn note_unspecified_output(&mut self) {
        if self.log.unspecified_use.is_none() {
            let place = self.frames.last().map(Frame::place);
            self.log.unspecified_use = Some(UnspecifiedUse { usage: Usage::Output, place });
        }
    }
}
