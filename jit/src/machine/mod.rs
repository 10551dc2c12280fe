//! Emulated processors, under the user's control.
//!
//! Start from [`Machine`]. `docs/emulators.md` is the guide.

mod console;
mod debug;
mod hooks;
mod image;
mod memory;
mod run;
mod spu;
mod stop;
mod view;

use std::fmt;

use sedge_emulators::{Emulator, emulator};

pub use self::hooks::{Hook, Transfer};
pub use self::image::Image;
pub use self::memory::{Device, Permissions};
pub(crate) use self::run::Host;
pub use self::spu::{Signal, Spu};
pub use self::stop::{Fault, FaultKind, Stop};
pub use self::view::{Counts, Disassembly, View};
use crate::{Error, Options, Target, Translation, translate};

/// An emulated processor with its memory. The guest reaches nothing of the host but what it is given.
pub struct Machine {
    pub(crate) emulator: Emulator,
    context: Context,
}

/// What a machine knows of its program, beyond what the emulator does.
#[derive(Default)]
struct Context {
    host: Option<Box<dyn Host>>,
    /// The last image to be loaded that can start as a process.
    entry: Option<image::Entry>,
    /// The stack pointer from before the call in progress.
    caller_stack: Option<u32>,
}

/// A machine's registers, memory, symbols and counts at one time.
///
/// Breakpoints, hooks, the state of devices, the console and open files are not part of it.
pub struct Snapshot {
    emulator: emulator::Snapshot,
    context: Context,
}

impl Machine {
    /// A machine that has a stack and nothing else. It is an error if the target has no emulator.
    pub fn new(target: Target) -> Result<Machine, Error> {
        Machine::with_options(target, &Options::default())
    }

    pub(crate) fn with_options(target: Target, options: &Options) -> Result<Machine, Error> {
        let mut emulator = Emulator::new(image::platform_of(target)?);
        emulator.set_memory_size(options.memory.unwrap_or(emulator.memory_size()));
        translate::cpu::attach(&mut emulator, options.translation);
        emulator.add_stack().expect("a new machine has room for its stack");
        Ok(Machine { emulator, context: Context::default() })
    }

    pub(crate) fn with_host(emulator: Emulator, host: Box<dyn Host>) -> Machine {
        Machine { emulator, context: Context { host: Some(host), ..Context::default() } }
    }

    /// The target that it emulates.
    pub fn target(&self) -> Target {
        Target::of_platform(self.emulator.platform)
    }

    /// The address of the instruction or packet that runs next.
    pub fn pc(&self) -> u32 {
        self.view().pc()
    }

    /// Has the next run start from an address, even if the program has ended.
    pub fn set_pc(&mut self, address: u32) {
        self.emulator.jump(address);
    }

    /// The hardware thread that runs next, whose registers are the ones that are read and set.
    pub fn thread(&self) -> usize {
        self.view().thread()
    }

    /// The names of the registers.
    pub fn registers(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.emulator.description().registers.iter().map(|register| register.name)
    }

    /// The value of the register with a name, such as `r0` or `sp`.
    pub fn register(&self, name: &str) -> Result<u128, Error> {
        self.view().register(name)
    }

    /// Sets a register. Bits that it does not have are dropped.
    pub fn set_register(&mut self, name: &str, value: u128) -> Result<(), Error> {
        match self.view().register_index(name)? {
            index if index == self.emulator.description().program_counter => self.set_pc(value as u32),
            index => self.emulator.processor.set_register(index, value),
        }
        Ok(())
    }

    /// The address of a symbol. A local one is found only if no other has its name.
    pub fn symbol(&self, name: &str) -> Result<u32, Error> {
        let symbol = self.emulator.symbol(name);
        symbol.map(|symbol| symbol.address).ok_or_else(|| Error::invalid(format!("unknown symbol `{name}`")))
    }

    /// The instruction or packet at an address.
    pub fn disassemble(&self, address: u32) -> Result<Disassembly, Error> {
        self.view().disassemble(address)
    }

    /// Where it stands, for a person to read: the address and symbol, the disassembly, and a line for each caller.
    pub fn describe_place(&self) -> String {
        self.emulator.place()
    }

    /// What it has executed so far.
    pub fn counts(&self) -> Counts {
        self.view().counts()
    }

    /// Chooses which code is compiled for the host, and drops what has been. The default is [`Translation::Hot`].
    pub fn set_translation(&mut self, translation: Translation) {
        translate::cpu::attach(&mut self.emulator, translation);
    }

    /// How many instructions it has ever executed as translated code. A snapshot does not hold this.
    pub fn translated_instructions(&self) -> u64 {
        self.emulator.processor.turns().translated()
    }

    /// Copies only the memory that has changed since the last snapshot.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot { emulator: self.emulator.snapshot(), context: self.context.clone() }
    }

    /// Goes back to a snapshot of this machine, or of another for the same target.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.check_target("snapshot", Target::of_platform(snapshot.emulator.platform))?;
        self.emulator.restore(&snapshot.emulator);
        self.context = snapshot.context.clone();
        Ok(())
    }

    fn view(&self) -> View<'_> {
        View(&self.emulator)
    }

    fn check_target(&self, noun: &str, target: Target) -> Result<(), Error> {
        match self.target() {
            own if own == target => Ok(()),
            own => Err(Error::invalid(format!("the {noun} is for {target}, and the machine for {own}"))),
        }
    }
}

impl Clone for Context {
    fn clone(&self) -> Context {
        Context { host: self.host.as_ref().map(|host| host.duplicate()), ..*self }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("target", &self.target())
            .field("pc", &self.pc())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/emulators.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/targets/spu.md")]
struct SpuGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/targets/xcore.md")]
struct XCoreGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/translation.md")]
struct TranslationGuide;
