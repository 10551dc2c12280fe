//! What the back end is asked for, and what it gives back.

use sedge_ir::{Align, Block, ErrorKind, Inst, Origin, Symbol};

use crate::emit::Cause;
use crate::{Routine, unwind};

/// Where the code will run, which decides how it traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    /// In this process. A trap calls [`Callee::TrapHandler`], and a failed check of the stack pointer calls
    /// [`Callee::PollHandler`].
    Jit(JitOptions),
    /// In an emulator. A trap calls [`Callee::TrapHandler`] with its first two arguments, and then with what the
    /// register for the return address held. The stack is not checked, so at least 1 MiB below it must be unmapped.
    Emulated,
    /// In an object file. A trap is the target's trap instruction, and the stack is not checked.
    Object,
}

impl Environment {
    /// Elsewhere than in this process, all of these are off.
    pub fn jit_options(self) -> JitOptions {
        if let Environment::Jit(options) = self { options } else { JitOptions::default() }
    }

    /// Whether to fill in [`Code::unwind_steps`].
    pub(crate) fn describes_frames(self) -> bool {
        self == Environment::Object || self.jit_options().describes_frames
    }
}

/// What a run time asks of the code that it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JitOptions {
    /// A check fails if the stack pointer is below the word at this offset from the thread pointer.
    pub stack_limit_offset: i32,
    /// Whether every cycle and every tail call passes a check, so that raising the limit interrupts any code.
    /// An interpreter's loop is spared it while it only steps forwards through its bytecode.
    pub polls: bool,
    /// Whether one callee-saved register is left to the intrinsics `context.get` and `context.set`.
    pub pins_context: bool,
    /// Whether to fill in [`Code::unwind_steps`].
    pub describes_frames: bool,
    /// Whether to fill in [`Code::positions`].
    pub describes_positions: bool,
}

/// A function's machine code, followed by its constants and jump tables. It refers to itself only by distances.
/// For PTX it is text, which only [`listing`](crate::listing) reads, and blocks have numbers in place of offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where the instructions end and the constants begin.
    pub text_size: u32,
    pub align: Align,
    pub frame: FrameShape,
    pub relocations: Vec<Relocation>,
    /// For each block that an indirect jump can reach, its address as an offset in `bytes`.
    /// The address of any other block is that of the function.
    pub block_addresses: Vec<(Block, u32)>,
    /// Where the jump tables are in `bytes`. One in the text is made of jumps. In one after it, each
    /// entry is a 32-bit distance from the table's start.
    pub jump_tables: Vec<std::ops::Range<u32>>,
    /// In [`Environment::Jit`] and [`Environment::Emulated`], each call of a function or a routine, in rising order.
    pub sites: Vec<Site>,
    /// Where each of the IR's stack slots is during those calls, by its number. Empty if there are none.
    pub slots: Vec<SlotPlace>,
    /// How the way to the caller changes at each offset, starting from [`Machine::unwind_entry`](crate::Machine::unwind_entry).
    /// Empty unless the code is for an object file, or [`JitOptions::describes_frames`] is set.
    pub unwind_steps: Vec<(u32, unwind::Step)>,
    /// Rising offsets, each with the position of the code from there on. No position is zero.
    pub positions: Vec<(u32, u32)>,
    /// Why each range of `bytes` is there, if the function is being explained. Those of a packet or a pair overlap.
    pub causes: Vec<(std::ops::Range<u32>, Cause)>,
}

impl Code {
    /// Whether a walk of the stack can meet this function, because it calls another or a handler.
    pub fn has_calls(&self) -> bool {
        let is_handler = |callee| matches!(callee, Callee::TrapHandler | Callee::PollHandler);
        !self.sites.is_empty() || self.relocations.iter().any(|relocation| is_handler(relocation.target))
    }
}

/// A call instruction. Several may come from one instruction of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub return_offset: u32,
    pub inst: Option<Inst>,
    pub position: u32,
    /// If the frame is found from the stack pointer, how much higher that is when the callee has returned.
    pub popped_bytes: u32,
}

/// An address in a frame, in terms of the registers that a walk by [`FrameShape`] recovers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotPlace {
    StackPointer(i32),
    FramePointer(i32),
    /// Go so far `below` the frame pointer, round down to `align`, and add `offset`.
    Realigned {
        below: u32,
        align: Align,
        offset: i32,
    },
}

/// How to find a function's caller from any of its calls or traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameShape {
    /// The frame pointer points to the caller's, and the return address is the word above that.
    Linked,
    /// Nothing but the code itself says.
    Unknown,
    /// The return address is so far above the stack pointer, and so is the caller's frame pointer if it was saved.
    Fixed { return_address: u32, frame_pointer: Option<u32> },
    /// The return address comes in a register, as on every emulated processor.
    Anchored(Anchor),
}

/// An address in a whole frame, from which the rest is at fixed distances. The default is for no frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Anchor {
    /// Or else it is on the stack pointer.
    pub is_on_frame_pointer: bool,
    /// If it is not that register's value, it is the word at this offset from there.
    pub link: Option<u32>,
    /// Where these two are saved, if they leave their registers.
    pub return_address: Option<u32>,
    pub frame_pointer: Option<u32>,
    /// How far the stack pointer was above it on entry, and how much more a return adds to that.
    /// Both are zero if no frame is found from the stack pointer, and the second if each leads to the next.
    pub size: u32,
    pub popped_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Callee,
    pub addend: i32,
}

/// In ELF's terms: S is the target's address, A the addend and P the field's own address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// S + A - P in 32 bits. Used only for symbols that the module defines.
    Relative32,
    /// The same in a call or a jump, where a stub may stand in for a distant target.
    Call32,
    /// The same, with S the address of a word that holds the target's address.
    Indirect32,
    /// The ELF type with this number. Such code holds absolute addresses.
    Elf(u32),
    /// In code that is text, the place where the name goes.
    Name,
}

/// Something outside a function that its code refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Symbol(Symbol),
    /// The system's own version of a routine, which goes by its [`Routine::c_name`].
    Library(Routine),
    /// A routine that Sedge supplies as IR, to be compiled and linked with the module.
    Routine(Routine),
    /// `extern "C" fn(code: u32, position: u32, stack_pointer: usize) -> !`, with the code from
    /// `TrapCode::to_bits`, and the stack pointer that the function's [`FrameShape`] goes by.
    TrapHandler,
    /// Follows a failed check of the stack pointer. If it returns, the code goes on as if the check had passed.
    /// It keeps every register but the flags, and pops two words: a position, and above that the pointer that was
    /// tested, which is the one that the function's [`FrameShape`] goes by. On x86-64 the stack may be misaligned,
    /// and on AArch64 x16, x17 and x30 are lost too.
    PollHandler,
}

/// Valid IR that a target cannot compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    /// The instruction at fault, if it is one instruction.
    pub origin: Option<Origin>,
    pub kind: ErrorKind,
    pub cause: String,
}

impl Unsupported {
    /// For a fault of the whole function.
    pub(crate) fn new(cause: impl Into<String>) -> Unsupported {
        Unsupported { origin: None, kind: ErrorKind::Invalid, cause: cause.into() }
    }
}
