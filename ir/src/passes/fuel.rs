//! Makes a function pay for the instructions that it executes.
//!
//! Most instructions only add to a debt, which is known while compiling. Where paths with different debts
//! meet, it becomes a block parameter. It is paid from the counter only where someone could look, which is
//! before a call, a return or a trap, and before a jump to the head of a loop, so that no cycle is free.

use cranelift_entity::EntityRef;

use super::copier::{Copier, finish};
use super::effects::is_risky_division;
use super::flow::Flow;
use crate::builder::{Builder, Variable};
use crate::{Access, Align, BinaryOp, Block, Function, Inst, InstData, IntCond, TrapCode, Type, Value};

/// Volatile, since not every target can load and store 64 bits atomically without a lock.
const COUNTER_ACCESS: Access = Access { volatile: true, ..Access::plain(Align::dividing(8)) };

/// Makes a function subtract 1 from the `i64` at `counter` for each of its instructions that it starts, and
/// trap with [`TrapCode::OutOfFuel`] when a payment leaves that negative. The address is a multiple of 8.
///
/// Blocks and slots keep their numbers.
pub fn charge_fuel(function: &mut Function, counter: u64) {
    let source = &*function;
    let flow = Flow::of(source);
    let (copier, mut builder) = Copier::mirroring(source, &flow);
    let (counter, carried) = (builder.bits(Type::PTR, counter), builder.declare(Type::I64));
    let entries = source.blocks().map(|block| Entry::of(&flow, block)).collect();
    let mut meter = Meter { source, copier, builder, counter, carried, entries, debt: Debt::default() };

    let mut debts = vec![Debt::default(); source.block_count()];
    for &block in &flow.order {
        meter.builder.enter(block);
        meter.debt = match flow.agreed(block, |source| debts[source.index()]) {
            Some(debt) => debt,
            None if meter.entries[block.index()] == Entry::Join => {
                Debt { computed: Some(meter.builder.get(carried)), known: 0 }
            }
            None => Debt::default(),
        };
        source.insts(block).iter().for_each(|&inst| meter.copy(inst));
        debts[block.index()] = meter.debt;
    }
    *function = finish(meter.builder);
}

/// The instructions that have not been paid for, as the sum of two counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Debt {
    computed: Option<Value>,
    known: u64,
}

/// How a block is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    Single,
    Join,
    LoopHead,
}

impl Entry {
    fn of(flow: &Flow, block: Block) -> Entry {
        match flow.predecessors(block).nth(1) {
            None => Entry::Single,
            Some(_) if flow.is_loop_head(block) => Entry::LoopHead,
            Some(_) => Entry::Join,
        }
    }
}

struct Meter<'s> {
    source: &'s Function,
    copier: Copier<'s>,
    builder: Builder,
    counter: Value,
    /// Brings the debt to a join.
    carried: Variable,
    entries: Vec<Entry>,
    debt: Debt,
}

impl Meter<'_> {
    fn copy(&mut self, inst: Inst) {
        use InstData::*;
        self.debt.known += 1;
        self.builder.set_origin(self.source.origin(inst));
        match *self.source.inst(inst) {
            TrapIf { cond, code } => return self.trap_if(cond, code),
            Trap { .. } => _ = self.subtract_debt(),
            Call { .. } | TailCall { .. } | Return { .. } | EhReturn { .. } => self.pay(),
            Jump { .. } | Branch { .. } | Switch { .. } | IndirectJump { .. } => self.leave_block(inst),
            ref data if is_risky_division(self.source, data) => self.pay(),
            _ => {}
        }
        self.copier.inst(&mut self.builder, inst);
    }

    fn leave_block(&mut self, terminator: Inst) {
        let leads_to =
            |entry| self.source.edges(terminator).any(|edge| self.entries[edge.block.index()] == entry);
        let (starts_cycle, joins) = (leads_to(Entry::LoopHead), leads_to(Entry::Join));
        if starts_cycle {
            self.pay();
        }
        if joins {
            let debt = self.debt_value();
            self.builder.set(self.carried, debt);
        }
    }

    /// Pays only on the way to the trap, so that a check which passes costs no more than before.
    fn trap_if(&mut self, cond: Value, code: TrapCode) {
        let cond = self.copier.value(&mut self.builder, cond);
        let (trapping, next) = (self.builder.add_block(), self.builder.add_block());
        let branch =
            InstData::Branch { cond, if_true: trapping.into(), if_false: next.into(), likely: Some(false) };
        self.builder.append(branch, &[]);
        self.builder.enter(trapping);
        self.subtract_debt();
        self.builder.trap(code);
        self.builder.enter(next);
    }

    fn pay(&mut self) {
        let left = self.subtract_debt();
        let zero = self.builder.bits(Type::I64, 0);
        let is_overdrawn = self.builder.int_compare(IntCond::SLt, left, zero);
        self.builder.trap_if(is_overdrawn, TrapCode::OutOfFuel);
        self.debt = Debt::default();
    }

    /// Gives what is left in the counter.
    fn subtract_debt(&mut self) -> Value {
        let debt = self.debt_value();
        let before = self.builder.load(Type::I64, self.counter, COUNTER_ACCESS);
        let left = self.builder.binary(BinaryOp::Sub, before, debt);
        self.builder.store(left, self.counter, COUNTER_ACCESS);
        left
    }

    fn debt_value(&mut self) -> Value {
        let known = self.builder.bits(Type::I64, self.debt.known);
        self.debt.computed.map_or(known, |computed| self.builder.binary(BinaryOp::Add, computed, known))
    }
}
