//! Builds a region's IR from its plan.
//!
//! A packet with one predecessor goes on with all that is known there. Where paths join, only the fuel and the
//! registers that a loop carries are handed on.

use std::iter;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_emulators::processor::Counts;
use sedge_ir::{BinaryOp, Block, Edge, IntCond, Type, Value};
use smallvec::SmallVec;

use super::linkage::{self, Links};
use super::path::{Frame, InstructionSet, Jump, Path, Purpose, State};
use super::plan::Plan;
use crate::translate::draft::Draft;

pub fn region<S: InstructionSet>(
    set: &S,
    plan: &Plan<S::Packet>,
    links: &Links,
    unshared_checks: &FxHashSet<u32>,
) -> Draft {
    let (draft, frame, start) = Frame::new(S::REGISTERS);
    let (joins, waiting, chain) = Default::default();
    let mut emitter = Emitter {
        set,
        plan,
        links,
        unshared_checks,
        draft,
        frame,
        start: start.clone(),
        joins,
        waiting,
        chain,
    };
    let is_for_another = emitter.draft.compare_with(IntCond::Ne, emitter.frame.pc, plan.entry);
    emitter.leave_if(is_for_another, start.fuel, emitter.frame.pc);
    emitter.go_to(plan.entry, start);
    while let Some((address, block, state)) = emitter.waiting.pop() {
        emitter.draft.enter(block);
        emitter.packet(address, state);
    }
    emitter.finish_chain();
    emitter.draft
}

struct Emitter<'a, S: InstructionSet> {
    set: &'a S,
    plan: &'a Plan<S::Packet>,
    links: &'a Links,
    unshared_checks: &'a FxHashSet<u32>,
    draft: Draft,
    frame: Frame,
    /// A state in which nothing is held.
    start: State,
    /// The block of each packet where paths join, with the registers that it takes after the fuel.
    joins: FxHashMap<u32, (Block, Vec<u8>)>,
    /// Packets that have been reached, each with the block that it goes on in.
    waiting: Vec<(u32, Block, State)>,
    /// It takes the fuel and an address, and goes on in the region there.
    chain: Option<Block>,
}

impl<S: InstructionSet> Emitter<'_, S> {
    fn packet(&mut self, address: u32, mut state: State) {
        let planned = &self.plan.packets[&address];
        let shares_checks = !self.unshared_checks.contains(&address);
        let mut path =
            Path { draft: &mut self.draft, frame: &self.frame, state: &mut state, address, shares_checks };
        if planned.checks_fuel {
            let instructions = path.state.unpaid.instructions + planned.reach;
            let needed = linkage::fuel(Counts { instructions, packets: 0 });
            let is_short = path.draft.compare_with(IntCond::ULt, path.state.fuel, needed);
            path.stop_if(is_short);
        }
        let jumps = self.set.emit(path, &planned.packet).expect("the plan has emitted it before");
        state.unpaid += Counts { instructions: planned.instructions.into(), packets: 1 };
        for (jump, &expected) in iter::zip(jumps, &planned.targets) {
            state.checks.seal();
            let Some(guard) = jump.guard else { return self.take(&jump, expected, planned.next, state) };
            state.registers.save(&mut self.draft);
            let likely = self.likelihood(address, &jump, expected);
            let edge = match expected {
                Some(target) if jump.purpose == Purpose::Branch => self.edge_to(target, &mut state),
                _ => {
                    let (here, taken) = (self.draft.current_block(), self.draft.add_block());
                    self.draft.enter(taken);
                    self.take(&jump, expected, planned.next, state.clone());
                    self.draft.enter(here);
                    taken.into()
                }
            };
            self.draft.branch_off(guard, edge, likely);
        }
        self.go_to(planned.next, state);
    }

    fn likelihood(&self, address: u32, jump: &Jump, expected: Option<u32>) -> Option<bool> {
        let target = expected.filter(|_| jump.purpose != Purpose::Call)?;
        let is_planned = |address| self.plan.packets.contains_key(&address);
        match (is_planned(target), is_planned(self.plan.packets[&address].next)) {
            (false, true) => Some(false),
            (true, false) => Some(true),
            _ => None,
        }
    }

    fn take(&mut self, jump: &Jump, expected: Option<u32>, next: u32, mut state: State) {
        match (jump.purpose, expected) {
            (Purpose::Call, _) => self.call(jump.target, next, state),
            (Purpose::Return, _) => {
                let edge = self.leaving_edge(jump.target, &mut state);
                self.draft.jump(edge);
            }
            (_, Some(expected)) => {
                if self.draft.known(jump.target) != Some(expected.into()) {
                    let is_elsewhere = self.draft.compare_with(IntCond::Ne, jump.target, expected);
                    let edge = self.chaining_edge(jump.target, &mut state);
                    self.draft.branch_off(is_elsewhere, edge, Some(false));
                }
                self.go_to(expected, state);
            }
            (_, None) => {
                let edge = self.chaining_edge(jump.target, &mut state);
                self.draft.jump(edge);
            }
        }
    }

    fn call(&mut self, target: Value, next: u32, mut state: State) {
        let (fuel, Frame { core, memory, depth, .. }) = (self.settle(&mut state), self.frame);
        let callee = self.find_region(fuel, target);
        let is_too_deep = self.draft.compare_with(IntCond::Eq, depth, 0);
        self.leave_if(is_too_deep, fuel, target);
        let depth = self.draft.binary_with(BinaryOp::Sub, depth, 1);
        let outcome = self.draft.call_address(callee, &[core, memory, fuel, target, depth], &[Type::I64; 2]);
        let has_not_returned = self.draft.compare_with(IntCond::Ne, outcome[1], next);
        self.leave_if(has_not_returned, outcome[0], outcome[1]);
        self.go_to(next, State { fuel: outcome[0], ..self.start.clone() });
    }

    /// Ends the current block, or leaves it to be continued.
    fn go_to(&mut self, address: u32, mut state: State) {
        if self.plan.packets.get(&address).is_some_and(|planned| planned.predecessors == 1) {
            return self.waiting.push((address, self.draft.current_block(), state));
        }
        let edge = self.edge_to(address, &mut state);
        self.draft.jump(edge);
    }

    fn edge_to(&mut self, address: u32, state: &mut State) -> Edge {
        match self.plan.packets.get(&address).map(|planned| planned.predecessors) {
            None => {
                let target = self.draft.bits(Type::I32, address.into());
                self.chaining_edge(target, state)
            }
            Some(1) => {
                let block = self.draft.add_block();
                self.waiting.push((address, block, state.clone()));
                block.into()
            }
            Some(_) => {
                if !self.joins.contains_key(&address) {
                    self.add_join(address);
                }
                let (fuel, (block, carried)) = (self.settle(state), &self.joins[&address]);
                let values = carried.iter().map(|&register| state.registers.peek(&mut self.draft, register));
                let args: SmallVec<[_; 16]> = iter::once(fuel).chain(values).collect();
                self.draft.edge(*block, &args)
            }
        }
    }

    fn add_join(&mut self, address: u32) {
        let (block, carried) =
            (self.draft.add_block(), self.plan.carried_at(address, S::REGISTERS.most_carried));
        let mut state = State { fuel: self.draft.add_param(block, Type::I64), ..self.start.clone() };
        for &register in &carried {
            let value = self.draft.add_param(block, S::REGISTERS.ty);
            state.registers.assume(&mut self.draft, register, value);
        }
        self.waiting.push((address, block, state));
        self.joins.insert(address, (block, carried));
    }

    /// Brings the core up to date, and gives the fuel that is left.
    fn settle(&mut self, state: &mut State) -> Value {
        state.registers.save(&mut self.draft);
        let unpaid = linkage::fuel(std::mem::take(&mut state.unpaid));
        if unpaid > 0 {
            state.fuel = self.draft.binary_with(BinaryOp::Sub, state.fuel, unpaid);
        }
        state.fuel
    }

    fn leaving_edge(&mut self, target: Value, state: &mut State) -> Edge {
        let (fuel, exit) = (self.settle(state), self.draft.resize(target, Type::I64, false));
        self.draft.edge(self.frame.leave, &[fuel, exit])
    }

    fn leave_if(&mut self, condition: Value, fuel: Value, exit: Value) {
        let exit = self.draft.resize(exit, Type::I64, false);
        let edge = self.draft.edge(self.frame.leave, &[fuel, exit]);
        self.draft.branch_off(condition, edge, Some(false));
    }

    fn chaining_edge(&mut self, target: Value, state: &mut State) -> Edge {
        let (fuel, chain) = (self.settle(state), *self.chain.get_or_insert_with(|| self.draft.add_block()));
        self.draft.edge(chain, &[fuel, target])
    }

    fn finish_chain(&mut self) {
        let Some(chain) = self.chain else { return };
        let [fuel, target] = [Type::I64, Type::I32].map(|ty| self.draft.add_param(chain, ty));
        self.draft.enter(chain);
        let (region, Frame { core, memory, depth, .. }) = (self.find_region(fuel, target), self.frame);
        self.draft.tail_call_address(region, &[core, memory, fuel, target, depth]);
    }

    /// Leaves if there is none.
    fn find_region(&mut self, fuel: Value, target: Value) -> Value {
        let region = self.links.load(&mut self.draft, target);
        let is_missing = self.draft.compare_with(IntCond::Eq, region, 0);
        self.leave_if(is_missing, fuel, target);
        region
    }
}
