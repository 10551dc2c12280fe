//! The scan: visits blocks in order, tracks what each register holds, and writes the allocation.
//!
//! A value is in at most one register, and is *dirty* until its slot has it too. A block with one
//! predecessor starts as that block ended, so its edge needs no moves. A value that a call evicts
//! comes back only when it is used, or when [`joins`] wants it where paths meet.

mod choose;
mod insts;
mod joins;

use std::ops::Range;

use cranelift_entity::EntityRef;
use sedge_ir::graph::refill;

use super::Facts;
use super::classes::{Class, UNIT_COUNT};
use super::homes::Homes;
use super::liveness::{Point, Span};
use super::loops::Loops;
use super::moves::{Moves, Site, Source};
use super::spills::Spills;
use crate::mir::{Allocation, BlockId, Framing, Location, PReg, RegSet, VReg};

#[derive(Clone, Copy, Default)]
struct State {
    reg: Option<PReg>,
    is_dirty: bool,
    /// How many units it takes.
    width: u8,
    /// The end of its segment in the last block where it was live.
    end: Point,
    /// For a constant, the instruction that makes it.
    maker: u32,
}

/// A value in a register, at the start or end of a block.
#[derive(Clone, Copy)]
struct Held {
    vreg: VReg,
    reg: PReg,
    is_dirty: bool,
}

#[derive(Default)]
pub struct Memory {
    states: Vec<State>,
    /// The value in each occupied unit.
    holders: Vec<VReg>,
    held: Vec<Held>,
    /// For each block, the parts of `held` that say how it ends and, for a join, how it starts.
    exits: Vec<Range<usize>>,
    entries: Vec<(BlockId, Range<usize>)>,
    votes: Vec<joins::Vote>,
    moves: Moves,
    spills: Spills,
}

struct Scan<'a> {
    facts: Facts<'a>,
    homes: &'a mut Homes,
    loops: &'a Loops,
    memory: Memory,
    allocation: &'a mut Allocation,
    occupied: RegSet,
    block: BlockId,
    /// The instruction that edits go before, and its read point.
    inst: u32,
    point: Point,
    /// The loop whose loans are in force, with the units that it has lent and vacated.
    current_loop: Option<BlockId>,
    lent: RegSet,
    vacated: RegSet,
    /// The units that have had their turn, on a target that takes turns.
    recent: RegSet,
    /// The callee-saved units, in a block that should run without a frame.
    shunned: RegSet,
}

pub fn run(facts: Facts, homes: &mut Homes, loops: &Loops, memory: &mut Memory, allocation: &mut Allocation) {
    let body = facts.body;
    memory.states.clear();
    let widths = body.vregs.values().map(|data| facts.classes[data.class].width);
    memory.states.extend(widths.map(|width| State { width, ..State::default() }));
    refill(&mut memory.votes, body.vregs.len(), joins::Vote::default());
    memory.holders.resize(UNIT_COUNT, VReg::new(0));
    memory.held.clear();
    memory.exits.clear();
    memory.entries.clear();
    memory.spills.reset(facts);
    refill(&mut allocation.locations, body.operands.len(), Location::Register(PReg(0)));
    refill(&mut allocation.omitted, body.insts.len(), false);
    let mut scan = Scan {
        facts,
        homes,
        loops,
        memory: std::mem::take(memory),
        allocation,
        occupied: RegSet::EMPTY,
        block: 0,
        inst: 0,
        point: 0,
        current_loop: None,
        lent: RegSet::EMPTY,
        vacated: RegSet::EMPTY,
        recent: RegSet::EMPTY,
        shunned: RegSet::EMPTY,
    };
    for block in body.block_ids() {
        scan.visit_block(block);
    }
    scan.connect_joins();
    *memory = scan.memory;
    memory.spills.finish(facts, allocation);
}

impl<'a> Scan<'a> {
    fn visit_block(&mut self, block: BlockId) {
        let Facts { body, liveness, .. } = self.facts;
        let data = &body.blocks[block as usize];
        let Span { start, solid, .. } = liveness.span(block);
        if solid != block {
            return self.memory.exits.push(self.memory.exits[solid as usize].clone());
        }
        let previous = std::mem::replace(&mut self.block, block);
        self.point = start + 1;
        self.switch_loop(data.loop_header);
        self.shunned =
            if data.framing.avoids_frame() { self.facts.classes.callee_saved } else { RegSet::EMPTY };
        for &(vreg, end) in liveness.live_ins(block) {
            self.state_mut(vreg).end = end;
        }
        match *body.predecessors.targets(block) {
            [] => {}
            [from] if data.params.is_empty() && from == previous => self.release_ended(),
            [from] if data.params.is_empty() => self.resume(from, self.point),
            _ => self.enter_join(),
        }
        if data.framing == Framing::MakesFrame {
            self.inst = data.insts.start;
            self.send_all_home();
        }
        for inst in data.insts.clone() {
            self.inst = inst;
            self.visit_inst();
            self.point += 2;
        }
        let exit = self.snapshot();
        self.memory.exits.push(exit);
    }

    /// Moves values to the homes that they were kept from, once and not on each later path.
    fn send_all_home(&mut self) {
        for unit in self.occupied.iter() {
            let vreg = self.holder(unit);
            if let Some(home) =
                self.home(vreg).filter(|&home| !self.units(vreg, home).overlaps(self.occupied))
            {
                self.bring(vreg, home);
            }
        }
    }

    fn switch_loop(&mut self, header: Option<BlockId>) {
        if header == self.current_loop {
            return;
        }
        if let Some(old) = std::mem::replace(&mut self.current_loop, header) {
            self.loops.loans(old).iter().for_each(|loan| self.homes.set(loan.web, None));
        }
        (self.lent, self.vacated) = Default::default();
        if let Some(new) = header {
            self.loops.loans(new).iter().for_each(|loan| self.homes.set(loan.web, Some(loan.reg)));
            (self.lent, self.vacated) = (self.loops.get(new).lent, self.loops.get(new).vacated);
        }
    }

    fn snapshot(&mut self) -> Range<usize> {
        let start = self.memory.held.len();
        for unit in self.occupied.iter() {
            let vreg = self.holder(unit);
            let State { reg, is_dirty, .. } = self.state(vreg);
            if reg == Some(unit) {
                self.memory.held.push(Held { vreg, reg: unit, is_dirty });
            }
        }
        start..self.memory.held.len()
    }

    /// Puts back the registers as `block` left them, less the values that end before `point`.
    fn resume(&mut self, block: BlockId, point: Point) {
        self.release_all();
        for index in self.memory.exits[block as usize].clone() {
            let Held { vreg, reg, is_dirty } = self.memory.held[index];
            if self.state(vreg).end >= point {
                self.hold(vreg, reg, is_dirty);
            }
        }
    }

    fn release_ended(&mut self) {
        for unit in self.occupied.iter() {
            let vreg = self.holder(unit);
            if self.state(vreg).end < self.point {
                self.release(vreg);
            }
        }
    }

    fn state(&self, vreg: VReg) -> State {
        self.memory.states[vreg.index()]
    }

    fn state_mut(&mut self, vreg: VReg) -> &mut State {
        &mut self.memory.states[vreg.index()]
    }

    fn holder(&self, unit: PReg) -> VReg {
        self.memory.holders[unit.0 as usize]
    }

    fn class(&self, vreg: VReg) -> &'a Class {
        &self.facts.classes[self.facts.liveness[vreg].class]
    }

    fn units(&self, vreg: VReg, reg: PReg) -> RegSet {
        RegSet::run(reg, self.state(vreg).width)
    }

    fn home(&self, vreg: VReg) -> Option<PReg> {
        self.homes.get(self.facts.webs.leader(vreg)).filter(|&home| !self.shunned.contains(home))
    }

    #[inline]
    fn hold(&mut self, vreg: VReg, reg: PReg, is_dirty: bool) {
        let state = self.state_mut(vreg);
        (state.reg, state.is_dirty) = (Some(reg), is_dirty);
        let width = state.width;
        self.occupied |= RegSet::run(reg, width);
        self.memory.holders[reg.0 as usize] = vreg;
        self.memory.holders[(reg.0 + (width - 1)) as usize] = vreg;
    }

    /// Holds a value that has just come into being, before the instruction `next`.
    #[inline]
    fn hold_new(&mut self, vreg: VReg, reg: PReg, next: u32) {
        let value = &self.facts.liveness[vreg];
        self.memory.spills.define(vreg, reg, next);
        if value.is_untracked && !value.is_constant {
            self.memory.spills.save_at_definition(vreg);
        }
        self.hold(vreg, reg, !value.is_untracked && !value.is_constant);
    }

    /// Frees a value's register, if it has one, without saving it.
    #[inline]
    fn release(&mut self, vreg: VReg) {
        let state = self.state_mut(vreg);
        state.is_dirty = false;
        if let Some(reg) = state.reg.take() {
            self.occupied -= self.units(vreg, reg);
        }
    }

    fn release_all(&mut self) {
        for unit in std::mem::take(&mut self.occupied).iter() {
            let state = self.state_mut(self.holder(unit));
            (state.reg, state.is_dirty) = (None, false);
        }
    }

    /// Makes sure that a value would survive the loss of its register.
    fn save(&mut self, vreg: VReg) {
        if let State { reg: Some(reg), is_dirty: true, .. } = self.state(vreg) {
            let weight = self.facts.liveness.span(self.block).weight;
            self.memory.spills.save(self.facts, self.inst, vreg, reg, weight);
            self.state_mut(vreg).is_dirty = false;
        }
    }

    fn evict(&mut self, units: RegSet) {
        while let Some(unit) = (units & self.occupied).iter().next() {
            let vreg = self.holder(unit);
            self.save(vreg);
            self.release(vreg);
        }
    }

    fn source(&mut self, vreg: VReg) -> Source {
        let state = self.state(vreg);
        match state.reg {
            Some(reg) => Source::Register(reg),
            None if self.facts.liveness[vreg].is_constant => Source::Constant(state.maker),
            None => Source::Slot(self.memory.spills.slot(self.facts, vreg)),
        }
    }

    /// Moves, reloads or remakes a value into a free register.
    fn bring(&mut self, vreg: VReg, to: PReg) {
        let from = self.source(vreg);
        let mut site =
            Site { facts: self.facts, spills: &mut self.memory.spills, before: self.inst, point: self.point };
        site.fill(self.facts.liveness[vreg].class, to, from);
        self.rehouse(vreg, to);
    }

    fn rehouse(&mut self, vreg: VReg, to: PReg) {
        let is_dirty = self.state(vreg).is_dirty;
        self.release(vreg);
        self.hold(vreg, to, is_dirty);
    }

    /// Adds to the simultaneous moves that [`Self::emit_moves`] will make.
    fn add_move(&mut self, vreg: VReg, to: PReg) {
        let from = self.source(vreg);
        self.memory.moves.add_to_register(self.facts, self.facts.liveness[vreg].class, to, from);
    }

    fn emit_moves(&mut self, kept: RegSet) {
        let mut site =
            Site { facts: self.facts, spills: &mut self.memory.spills, before: self.inst, point: self.point };
        self.memory.moves.emit(&mut site, self.occupied, kept);
    }
}
