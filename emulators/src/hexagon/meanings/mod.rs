//! What each packet means, in terms of [`Operations`].
//!
//! The table sorts loads, stores and branches into families, whose fields say all that they do. Most other
//! rows are written as a formula, such as `Rx += asl(Rs,#u5)`, and the formula is their meaning once each
//! function in it has one. The few that are left are known by name.

mod call;
mod flow;
mod formula;
mod functions;
mod memory;
mod state;
mod system;

use sedge_isa::hexagon::{Family, Instruction, MAX_INSTRUCTIONS, Opcode, Packet, Registers};

use self::formula::Formula;
use self::state::{Running, State};
use crate::operations::Operations;

/// Gives the meaning of the packet at `address`, which `next` follows.
pub fn packet(operations: &dyn Operations, packet: &Packet, address: u32, next: u32) {
    let state = State::new(operations, address, next);
    let mut parts = Vec::with_capacity(MAX_INSTRUCTIONS);
    for &instruction in packet.instructions() {
        match instruction.row().family {
            Family::Compound(patterns) => parts.extend(patterns.map(|part| part.fill(&instruction.operands))),
            _ => parts.push(instruction),
        }
    }
    // A new predicate may be read by an earlier word. The order of the words decides all else.
    if parts.iter().any(|part| part.row().guard.is_some_and(|guard| guard.is_new)) {
        parts.sort_by_key(|part| !makes_new_predicate(part));
    }
    parts.iter().for_each(|&part| instruction(&Running::new(&state, part)));
    flow::end_loops(&state, packet.marks());
    state.finish();
}

pub fn has_formula(opcode: Opcode) -> bool {
    Formula::of(opcode).is_some()
}

fn makes_new_predicate(instruction: &Instruction) -> bool {
    instruction.writes().overlaps(Registers::PREDICATES) && !instruction.row().traits.late_predicate
}

fn instruction(running: &Running) {
    let opcode = running.instruction.opcode;
    match (opcode.row().family, Formula::of(opcode)) {
        (Family::Memory(access), _) => memory::access(running, access),
        (Family::Branch(branch), _) => flow::branch(running, branch),
        (_, Some(formula)) => formula.assign(running),
        _ => system::instruction(running),
    }
}
