//! Where QEMU 10.0 cannot be the judge. The other tests cover these cases with values worked out by hand.

use sedge_isa::hexagon::Opcode::{self, *};
use sedge_isa::hexagon::{Family, Instruction, LR, Packet, Registers};

pub const UNCHECKED_ROWS: [(Opcode, &str); 11] = [
    (J2_trap0, "it ends the run"),
    (J2_trap1, "it needs a hypervisor"),
    (Y2_break, "it needs a hardware debugger"),
    (L6_memcpy, "neither QEMU nor this emulator has it"),
    (Y4_trace, "QEMU lacks it, and it changes nothing"),
    (Y6_diag, "QEMU lacks it, and it changes nothing"),
    (Y6_diag0, "QEMU lacks it, and it changes nothing"),
    (Y6_diag1, "QEMU lacks it, and it changes nothing"),
    (dep_A2_addsat, "QEMU lacks this older encoding"),
    (dep_A2_subsat, "QEMU lacks this older encoding"),
    (dep_S2_packhl, "QEMU lacks this older encoding"),
];

pub fn qemu_misreads(packet: &Packet) -> bool {
    let all = packet.instructions();
    all.iter().any(|instruction| calls_old_link(instruction) || tests_mixed_predicate(instruction, all))
}

/// QEMU writes r31 before it reads the target.
fn calls_old_link(instruction: &Instruction) -> bool {
    instruction.row().calls() && instruction.reads().overlaps(Registers::general(LR))
}

/// Some of QEMU's jumps test a whole new predicate, and not its bit 0. A scalar compare makes those the same.
fn tests_mixed_predicate(instruction: &Instruction, all: &[Instruction]) -> bool {
    let row = instruction.row();
    let is_mixed = |writer: &Instruction| {
        let is_compare = writer.row().branches() || writer.row().syntax().contains(" cmp.");
        writer.writes().overlaps(Registers::PREDICATES) && !is_compare
    };
    let is_new = row.guard.is_some_and(|guard| guard.is_new) || matches!(row.family, Family::Compound(_));
    row.branches() && is_new && all.iter().any(is_mixed)
}
