//! What an instruction set supplies: registers, and a loop that runs the code in a [`Memory`].
//!
//! Breakpoints, hooks, traces, system calls and calls to the host are all built on this from outside.
//! A processor knows nothing of them, so they cost it nothing.

use std::any::Any;
use std::fmt;
use std::num::NonZeroU32;
use std::ops::AddAssign;

use crate::memory::{Fault, Memory};
use crate::translation::Turns;

/// A new processor must be cheap to make: its registers are zero, and it has decoded nothing.
/// One with several hardware threads shows the registers of the thread that runs next.
pub trait Processor: Any + Send {
    fn description(&self) -> &'static Description;

    /// Runs whole packets until it has executed `budget` instructions or more, or something ends the run.
    /// So a budget of 1 is one step, which must be quick too. What was executed is added to `counts`.
    ///
    /// Code that it has decoded is stale once [`Memory::take_changed_code`] says so, which it asks
    /// on entry and after each packet that changes code. A packet that cannot be fetched or decoded ends the run
    /// only when it is reached. The guest calls the host by such a fault, so that must be quick as well.
    fn run(&mut self, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit;

    /// How it shares its runs with a translator.
    fn turns(&self) -> &Turns;

    fn turns_mut(&mut self) -> &mut Turns;

    fn pc(&self) -> u32;

    fn set_pc(&mut self, pc: u32);

    /// The register at this index of [`Description::registers`].
    fn register(&self, index: usize) -> u128;

    /// Bits that the register does not have are dropped.
    fn set_register(&mut self, index: usize, value: u128);

    /// The part of a register that holds a 32-bit value or an address.
    fn word(&self, index: usize) -> u32 {
        self.register(index) as u32
    }

    fn set_word(&mut self, index: usize, value: u32) {
        self.set_register(index, value.into());
    }

    /// The number of the hardware thread that runs next.
    fn thread(&self) -> usize {
        0
    }

    /// A register of any thread, such as the one that has just run.
    fn register_of(&self, _thread: usize, index: usize) -> u128 {
        self.register(index)
    }

    /// Sets how many instructions a hardware thread runs before it lets the next have a turn.
    fn set_quantum(&mut self, _instructions: NonZeroU32) {}

    /// Puts the exception that has just ended a run into words, with all that the processor knows of it.
    fn explain(&self, exception: Exception) -> String {
        exception.to_string()
    }

    /// The packet that starts `bytes`, on one line, and its size. Bytes that are no packet are shown as data.
    /// There are [`Description::longest_packet`] bytes, or fewer where memory ends, but at least one.
    fn disassemble(&self, bytes: &[u8], address: u32) -> (String, u32);

    /// Everything that a guest can observe, which leaves out decoded code.
    fn save(&self) -> Box<State>;

    /// Goes back to what `save` returned, on this processor or another of its kind.
    fn restore(&mut self, state: &State);
}

pub type State = dyn Any + Send + Sync;

/// The facts of an instruction set that loaders, debuggers and callers need.
#[derive(Debug)]
pub struct Description {
    /// In bytes.
    pub longest_packet: u32,
    /// The fields below are indices into this.
    pub registers: &'static [Register],
    pub program_counter: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
    pub return_address: usize,
    /// Where a function or a system call finds its first few words. The first also holds the result.
    pub arguments: &'static [usize],
    /// Where a Linux system call finds its number, if the processor runs Linux programs.
    pub system_call_number: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub name: &'static str,
    /// Another name for it, such as `sp`.
    pub alias: Option<&'static str>,
    pub bits: u32,
}

/// What has been executed. Where there are no packets, each instruction counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    pub packets: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.instructions += other.instructions;
        self.packets += other.packets;
    }
}

/// Why [`Processor::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Budget,
    /// The program counter is past the packet that asked, which has been counted.
    SystemCall,
    /// The same for an instruction that has done the work of so many more, which the budget must pay for.
    Worked(u64),
    /// The program counter is at the packet at fault, which has changed nothing and has not been counted.
    Exception(Exception),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    Memory(Fault),
    /// The bytes are no instruction, or no packet that the processor would run. The text says why.
    Illegal(&'static str),
    /// A trap instruction that is no system call, with its operand.
    Trap(u32),
    /// A division by zero, or one whose quotient does not fit.
    Arithmetic,
    /// One that only this processor has, by its number there. The cause reads on into the data.
    Other {
        number: u8,
        cause: &'static str,
        data: u32,
    },
    /// The instruction needs this part of the hardware, which is not emulated.
    Unsupported(&'static str),
    /// No thread can ever run again.
    Deadlock,
    /// The condition of a halt instruction holds.
    Halt,
    /// The stack would run into code or data that nothing else protects.
    StackOverflow,
    /// The instruction waits on the channel with this name. It is tried again by the next run.
    Blocked(&'static str),
}

impl From<Fault> for Exception {
    fn from(fault: Fault) -> Exception {
        Exception::Memory(fault)
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exception::Memory(fault) => fault.fmt(f),
            Exception::Illegal(why) => write!(f, "illegal instruction: {why}"),
            Exception::Trap(operand) => write!(f, "trap instruction {operand:#x}"),
            Exception::Arithmetic => write!(f, "division by zero, or a quotient that does not fit"),
            Exception::Other { cause, data, .. } => write!(f, "{cause} {data:#x}"),
            Exception::Unsupported(part) => write!(f, "the emulator does not support {part}"),
            Exception::Deadlock => write!(f, "deadlock"),
            Exception::Halt => write!(f, "halt instruction"),
            Exception::StackOverflow => write!(f, "the stack would run into the code and data"),
            Exception::Blocked(channel) => write!(f, "blocked on channel {channel}"),
        }
    }
}
