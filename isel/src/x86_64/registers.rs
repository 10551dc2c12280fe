//! The x86-64 register file as the allocator sees it, and the roles that System V gives its registers.
//!
//! Units 0 to 15 are the general registers by their numbers, and 16 to 31 are xmm0 to xmm15.

use sedge_ir::Align;
use sedge_isa::x86_64::Reg;

use crate::mir::{ClassInfo, FrameNeeds, PReg, RegClass, RegSet, RegisterFile};

pub const RAX: PReg = PReg(Reg::RAX.0);
pub const RCX: PReg = PReg(Reg::RCX.0);
pub const RDX: PReg = PReg(Reg::RDX.0);
pub const RBX: PReg = PReg(Reg::RBX.0);
pub const RBP: PReg = PReg(Reg::RBP.0);
pub const RSI: PReg = PReg(Reg::RSI.0);
pub const RDI: PReg = PReg(Reg::RDI.0);
pub const R8: PReg = PReg(Reg::R8.0);
pub const R9: PReg = PReg(Reg::R9.0);
pub const R10: PReg = PReg(Reg::R10.0);
pub const R11: PReg = PReg(Reg::R11.0);
pub const R12: PReg = PReg(Reg::R12.0);
pub const R13: PReg = PReg(Reg::R13.0);
pub const R14: PReg = PReg(Reg::R14.0);
pub const R15: PReg = PReg(Reg::R15.0);

const PER_KIND: u8 = 16;

#[rustfmt::skip]
pub const NAMES: [&str; 2 * PER_KIND as usize] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
];

pub const fn xmm(number: u8) -> PReg {
    PReg(PER_KIND + number)
}

pub const fn is_xmm(reg: PReg) -> bool {
    reg.0 >= PER_KIND
}

/// The register as the encoder names it.
pub const fn encoding(reg: PReg) -> Reg {
    Reg(reg.0 % PER_KIND)
}

pub const GENERAL: RegClass = RegClass(0);
/// A scalar in the low 8 bytes of an xmm register. Its other bytes are unspecified.
pub const FLOAT: RegClass = RegClass(1);
pub const VECTOR: RegClass = RegClass(2);

pub const GENERAL_ARGUMENTS: [PReg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const XMM_ARGUMENTS: [PReg; 8] = PReg::sequence(xmm(0).0, 1);
pub const GENERAL_RESULTS: [PReg; 3] = [RAX, RDX, RCX];
pub const XMM_RESULTS: [PReg; 4] = PReg::sequence(xmm(0).0, 1);

/// Where the context is pinned, no function allocates, saves or restores this register.
pub const CONTEXT: PReg = R15;

pub const CALLEE_SAVED: RegSet = RegSet::of(&[RBX, RBP, R12, R13, R14, R15]);
const CALLER_SAVED: RegSet =
    RegSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11]).union(RegSet::of(&XMMS));

/// The alignment of the stack pointer at a call.
pub const STACK_ALIGN: Align = Align::dividing(16);

const XMMS: [PReg; PER_KIND as usize] = PReg::sequence(xmm(0).0, 1);

/// Registers that need no save come first, and among equals those with shorter encodings.
const fn classes(general: &'static [PReg]) -> [ClassInfo; 3] {
    [
        ClassInfo { order: general, units: 1, spill_size: Align::dividing(8) },
        ClassInfo { order: &XMMS, units: 1, spill_size: Align::dividing(8) },
        ClassInfo { order: &XMMS, units: 1, spill_size: Align::dividing(16) },
    ]
}

macro_rules! register_file {
    ($($callee_saved:ident),*) => {
        &const {
            RegisterFile {
                classes: &const { classes(&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, $($callee_saved),*]) },
                callee_saved: CALLEE_SAVED,
                clobber_sets: &[RegSet::EMPTY, CALLER_SAVED],
                takes_turns: false,
            }
        }
    };
}

/// Whether `rbp` must point at the frame: for the program, or because the distance from `rsp` is unknown.
pub fn needs_frame_pointer(frame: &FrameNeeds) -> bool {
    frame.shows_frame || frame.is_dynamic || frame.is_realigned(STACK_ALIGN)
}

/// Whether `rbx` must point at the locals, because their distance from both `rsp` and `rbp` is unknown.
pub fn needs_base_pointer(frame: &FrameNeeds) -> bool {
    frame.is_dynamic && frame.is_realigned(STACK_ALIGN)
}

pub fn register_file(frame: &FrameNeeds, pins_context: bool) -> &'static RegisterFile {
    match (needs_frame_pointer(frame), needs_base_pointer(frame), pins_context) {
        (false, _, false) => register_file![RBX, RBP, R14, R15, R12, R13],
        (false, _, true) => register_file![RBX, RBP, R14, R12, R13],
        (true, false, false) => register_file![RBX, R14, R15, R12, R13],
        (true, false, true) => register_file![RBX, R14, R12, R13],
        (true, true, false) => register_file![R14, R15, R12, R13],
        (true, true, true) => register_file![R14, R12, R13],
    }
}
