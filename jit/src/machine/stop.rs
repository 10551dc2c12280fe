//! The reasons for which a run ends.

use std::fmt;

use sedge_emulators::processor::Exception;
use sedge_emulators::spu::DMA_ERROR;
use sedge_emulators::{self as emulators, Emulator, memory};

/// Why a run ended. [`Machine::pc`](super::Machine::pc) is then exact, and another run goes on from there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The budget is spent, or the step is done.
    Budget,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// A hook asked to stop.
    Hook,
    /// The function that was [entered](super::Machine::enter) has returned. This is the first word of its result.
    Returned(u32),
    /// The program has exited with this status.
    Exited(i32),
    /// The program was ended by this Linux signal, as it is by `abort`.
    Signalled(u32),
    /// The next instruction waits for the SPU channel with this name, such as `SPU_RdInMbox`, and has changed
    /// nothing. [`Machine::spu`](super::Machine::spu) reaches the channel's other end.
    Blocked(&'static str),
    /// An SPU has executed `stop` with this code, which is one of those from 1 to 0x1fff that are left to programs.
    Paused(u16),
    /// The next instruction cannot run, and has changed nothing.
    Fault(Fault),
}

/// Something that the processor refuses.
///
/// It displays as the cause, the address and disassembly of the instruction or packet, and its callers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    kind: FaultKind,
    address: u32,
    message: String,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A load, a store or a jump led to an address that is not mapped.
    Unmapped,
    /// The memory's permissions forbid the access.
    Protected,
    /// The address is not aligned as the access needs.
    Misaligned,
    /// The bytes are not an instruction, or not a packet that the processor would run.
    Illegal,
    /// A trap instruction that is not a system call. On an SPU, that is a halt, a `stop` or a stack overflow.
    Trap,
    /// A division by zero, or one whose quotient does not fit.
    Arithmetic,
    /// An exception that only this processor has, or that the program's handler has passed on, by its number.
    Exception(u8),
    /// The instruction needs hardware that is not emulated, such as a port.
    Unsupported,
    /// Every thread waits, and nothing can wake one.
    Deadlock,
    /// An SPU's DMA has a bad command, size or alignment, or reaches outside main memory.
    Dma,
}

impl Stop {
    pub(super) fn new(stop: emulators::Stop, guest: &Emulator) -> Stop {
        match stop {
            emulators::Stop::Budget => Stop::Budget,
            emulators::Stop::Breakpoint => Stop::Breakpoint,
            emulators::Stop::Hook => Stop::Hook,
            emulators::Stop::Exited(status) => Stop::Exited(status),
            emulators::Stop::Signalled(signal) => Stop::Signalled(signal),
            emulators::Stop::Paused(code) => Stop::Paused(code),
            emulators::Stop::Exception(Exception::Blocked(channel)) => Stop::Blocked(channel),
            emulators::Stop::Exception(exception) => Stop::Fault(Fault::new(exception, guest)),
        }
    }
}

impl Fault {
    fn new(exception: Exception, guest: &Emulator) -> Fault {
        let (kind, address) = match exception {
            Exception::Memory(fault) => match fault.kind {
                memory::FaultKind::Unmapped => (FaultKind::Unmapped, fault.address),
                memory::FaultKind::Protected => (FaultKind::Protected, fault.address),
                memory::FaultKind::Misaligned => (FaultKind::Misaligned, fault.address),
            },
            Exception::Illegal(_) => (FaultKind::Illegal, guest.pc()),
            Exception::Trap(_) | Exception::Halt | Exception::StackOverflow => (FaultKind::Trap, guest.pc()),
            Exception::Arithmetic => (FaultKind::Arithmetic, guest.pc()),
            Exception::Other { number: DMA_ERROR, .. } if guest.platform.has_local_store() => {
                (FaultKind::Dma, guest.pc())
            }
            Exception::Other { number, .. } => (FaultKind::Exception(number), guest.pc()),
            Exception::Unsupported(_) => (FaultKind::Unsupported, guest.pc()),
            Exception::Deadlock | Exception::Blocked(_) => (FaultKind::Deadlock, guest.pc()),
        };
        let note = if guest.is_stack_overflow(exception) { " (a stack overflow)" } else { "" };
        let cause = guest.processor.explain(exception);
        Fault { kind, address, message: format!("{cause}{note} {}", guest.place()) }
    }

    /// What happened.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The address that was refused, or else that of the instruction.
    pub fn address(&self) -> u32 {
        self.address
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}
