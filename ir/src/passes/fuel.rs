//! Makes a function pay for the instructions that it executes.
//!
//! Most instructions only add to a debt, which is known while compiling. Where paths with different debts
//! meet, it becomes a block parameter. It is paid from the counter only where someone could look, which is
//! before a call, a return or a trap, and before a jump to the head of a loop, so that no cycle is free.
//!
//! The counter is tested only on entry and once round each loop. Straight code, such as a clean-up block, runs
//! to its end even when the fuel is gone.

use cranelift_entity::EntityRef;

use super::copier::{Copier, finish};
use super::effects::is_risky_division;
use super::flow::Flow;
use crate::builder::{Builder, Variable};
use crate::{Access, Align, BinaryOp, Block, Function, Inst, InstData, IntCond, TrapCode, Type, Value};

/// Volatile, since not every target can load and store 64 bits atomically without a lock.
const COUNTER_ACCESS: Access = Access { volatile: true, ..Access::plain(Align::dividing(8)) };

/// Makes a function subtract 1 from the `i64` at `counter` for each of its instructions that it starts, and
/// trap with [`TrapCode::OutOfFuel`] if that is negative on entry or in a loop. The address is a multiple of 8.
///
/// Blocks and slots keep their numbers.
pub fn charge_fuel(function: &mut Function, counter: u64) {
    let source = &*function;
    let flow = Flow::of(source);
    let (copier, mut builder) = Copier::mirroring(source, &flow);
    let (counter, carried) = (builder.bits(Type::PTR, counter), builder.declare(Type::I64));
    let entries = source.blocks().map(|block| Entry::of(&flow, block)).collect();
    let mut meter =
        Meter { source, flow: &flow, copier, builder, counter, carried, entries, debt: Debt::default() };
    meter.test_on_entry();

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
        source.insts(block).iter().for_each(|&inst| meter.copy(block, inst));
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
    flow: &'s Flow,
    copier: Copier<'s>,
    builder: Builder,
    counter: Value,
    /// Brings the debt to a join.
    carried: Variable,
    entries: Vec<Entry>,
    debt: Debt,
}

impl Meter<'_> {
    fn test_on_entry(&mut self) {
        self.builder.enter(Function::ENTRY);
        self.builder.set_origin(self.source.origin(self.source.insts(Function::ENTRY)[0]));
        let left = self.builder.load(Type::I64, self.counter, COUNTER_ACCESS);
        self.trap_if_negative(left);
    }

    fn copy(&mut self, block: Block, inst: Inst) {
        use InstData::*;
        self.debt.known += 1;
        self.builder.set_origin(self.source.origin(inst));
        match *self.source.inst(inst) {
            TrapIf { cond, code } => return self.trap_if(cond, code),
            Call { .. } | TailCall { .. } | Return { .. } | EhReturn { .. } | Trap { .. } => _ = self.pay(),
            Jump { .. } | Branch { .. } | Switch { .. } | IndirectJump { .. } => {
                self.leave_block(block, inst)
            }
            ref data if is_risky_division(self.source, data) => _ = self.pay(),
            _ => {}
        }
        self.copier.inst(&mut self.builder, inst);
    }

    fn leave_block(&mut self, block: Block, terminator: Inst) {
        let (source, flow) = (self.source, self.flow);
        let targets = || source.edges(terminator).map(|edge| edge.block);
        let leads_to = |entry| targets().any(|target| self.entries[target.index()] == entry);
        let (starts_loop, joins) = (leads_to(Entry::LoopHead), leads_to(Entry::Join));
        if starts_loop {
            let left = self.pay();
            if targets().any(|target| flow.leads_back(block, target)) {
                self.trap_if_negative(left);
            }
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
        let debt = self.debt;
        self.pay();
        self.builder.trap(code);
        self.debt = debt;
        self.builder.enter(next);
    }

    fn trap_if_negative(&mut self, left: Value) {
        let zero = self.builder.bits(Type::I64, 0);
        let is_overdrawn = self.builder.int_compare(IntCond::SLt, left, zero);
        self.builder.trap_if(is_overdrawn, TrapCode::OutOfFuel);
    }

    /// Gives what is left in the counter.
    fn pay(&mut self) -> Value {
        let debt = self.debt_value();
        let before = self.builder.load(Type::I64, self.counter, COUNTER_ACCESS);
        let left = self.builder.binary(BinaryOp::Sub, before, debt);
        self.builder.store(left, self.counter, COUNTER_ACCESS);
        self.debt = Debt::default();
        left
    }

    fn debt_value(&mut self) -> Value {
        let known = self.builder.bits(Type::I64, self.debt.known);
        self.debt.computed.map_or(known, |computed| self.builder.binary(BinaryOp::Add, computed, known))
    }
}
