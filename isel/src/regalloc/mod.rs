//! Register allocation: a plan for the whole function, then one scan that carries it out.
//!
//! The plan says where values would best be, and weighs every choice by block frequency:
//!
//! 1. [`liveness`] finds the segment of each block in which a value is live.
//! 2. [`webs`] joins values that are copied to each other and never live together. A web has one
//!    register and one spill slot, so those copies vanish.
//! 3. [`homes`] gives webs their home registers, the heaviest first. A home may be one that a call
//!    destroys, if saving it round that call costs less than living in memory.
//! 4. [`loops`] lends each loop's spare registers to the homeless webs that it uses.
//!
//! Then [`scan`] visits the instructions in order, knowing what each register holds. It finds
//! registers for the short-lived values that the plan leaves out, meets constraints, and evicts and
//! reloads where it must. [`moves`] orders the copies on edges and before calls. Last, [`spills`]
//! decides where each value is best stored, and packs the slots.
//!
//! The scan takes homes as advice, so a poor plan gives slow code but never wrong code. Correctness
//! rests on two invariants, and [`check`] proves the result without relying on either:
//!
//! - A live value that is in no register is in its web's slot, or is a constant.
//! - At most one value of a web is live at any point.
//!
//! Each search that could grow with the function has a fixed limit, so time and memory are linear.

mod check;
mod classes;
mod homes;
mod liveness;
mod loops;
mod moves;
mod occupancy;
mod scan;
mod spills;
#[cfg(test)]
mod tests;
mod webs;

use crate::mir::{Allocation, Body, RegisterFile};

pub use check::check;

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Allocator {
    classes: classes::Classes,
    liveness: liveness::Liveness,
    webs: webs::Webs,
    homes: homes::Homes,
    loops: loops::Loops,
    scan: scan::Memory,
    allocation: Allocation,
}

/// What is known of a function before any register is chosen.
#[derive(Clone, Copy)]
struct Facts<'a> {
    body: &'a Body,
    classes: &'a classes::Classes,
    liveness: &'a liveness::Liveness,
    webs: &'a webs::Webs,
}

impl Allocator {
    /// Panics if one instruction needs more registers than `registers` has.
    pub fn allocate(&mut self, body: &Body, registers: &'static RegisterFile) -> &Allocation {
        self.classes.compute(registers);
        self.liveness.compute(body, registers);
        self.webs.compute(body, &self.liveness);
        let facts = Facts { body, classes: &self.classes, liveness: &self.liveness, webs: &self.webs };
        self.homes.compute(facts);
        self.loops.compute(facts, &self.homes);
        scan::run(facts, &mut self.homes, &self.loops, &mut self.scan, &mut self.allocation);
        &self.allocation
    }
}
