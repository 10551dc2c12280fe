//! Statements, branches and switches, and control flow with no structure.

use std::collections::BTreeSet;

use sedge_ir::builder::Variable;
use sedge_ir::{Access, Address, Align, BinaryOp, Block, Constant, DataItem, Edge, InstData, IntCond};
use sedge_ir::{TrapCode, Type, Value};

use super::add_data;
use super::function::Writer;

#[derive(Clone, Copy)]
pub enum Statement {
    Observe,
    Assign,
    Swap,
    Store,
    Copy,
    Update,
    Bulk,
    Atomic,
    Alloca,
    Trap,
    Return,
    If,
    Switch,
    Loop,
    Break,
    Tangle,
    Filler,
}

/// With their weights.
pub const STATEMENTS: &[(u32, Statement)] = &[
    (20, Statement::Observe),
    (24, Statement::Assign),
    (3, Statement::Swap),
    (10, Statement::Store),
    (3, Statement::Copy),
    (6, Statement::Update),
    (3, Statement::Bulk),
    (3, Statement::Atomic),
    (2, Statement::Alloca),
    (2, Statement::Trap),
    (2, Statement::Return),
    (12, Statement::If),
    (4, Statement::Switch),
    (12, Statement::Loop),
    (4, Statement::Break),
    (4, Statement::Tangle),
    (1, Statement::Filler),
];

const MOST_NESTING: u32 = 3;
/// How often a tangle may go back to an earlier block.
const TURNS: i128 = 4;

impl Writer<'_> {
    /// What `write` defines does not dominate what follows it.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let (known, objects, counters) = (self.known.len(), self.objects.len(), self.counters.len());
        self.nesting += 1;
        write(self);
        self.nesting -= 1;
        self.known.truncate(known);
        self.objects.truncate(objects);
        self.counters.truncate(counters);
    }

    pub fn statements(&mut self) {
        for _ in 0..self.dice.between(1..=3) {
            self.statement();
            if self.budget == 0 {
                break;
            }
        }
    }

    pub fn statement(&mut self) {
        let can_nest = self.nesting < MOST_NESTING && self.budget > 0;
        self.budget = self.budget.saturating_sub(1);
        match self.dice.weigh(&self.style.statements) {
            _ if !self.callees.is_empty() && self.dice.one_in(4) => self.call(),
            Statement::Assign => self.assign(),
            Statement::Swap => self.swap(),
            Statement::Store => {
                let ty = self.some_type();
                let value = self.value_or_constant(ty);
                self.store(value);
            }
            Statement::Copy => {
                let ty = self.some_type();
                let value = self.load(ty);
                self.store(value);
            }
            Statement::Update => self.update(),
            Statement::Bulk => self.bulk(),
            Statement::Atomic => self.atomic(),
            Statement::Alloca if can_nest => self.with_alloca(),
            Statement::Trap => self.trap(),
            Statement::Return => self.leave_by(Self::finish),
            Statement::If if can_nest => self.choice(),
            Statement::Switch if can_nest => self.switch(),
            Statement::Loop if can_nest => self.some_loop(),
            Statement::Break if !self.ways_out.is_empty() => {
                let block = self.dice.pick(&self.ways_out);
                self.leave_by(|w| w.b.jump(block));
            }
            Statement::Tangle if can_nest => self.tangle(),
            Statement::Filler => {
                let cond = self.condition();
                self.when(cond, Self::fill);
            }
            _ => self.observe_something(),
        }
    }

    pub fn observe_something(&mut self) {
        let ty = self.some_type();
        let value = self.value(ty);
        self.observe(value);
    }

    /// The old value mostly still counts, or the work that made it would be dead.
    fn assign(&mut self) {
        let (variable, ty) = self.dice.pick(&self.variables);
        let mut value = self.value_or_constant(ty);
        if !self.dice.one_in(3) {
            let ops = if ty.is_float() {
                [BinaryOp::FAdd, BinaryOp::FMinNum]
            } else {
                [BinaryOp::Add, BinaryOp::Xor]
            };
            let old = self.b.get(variable);
            value = self.b.binary(self.dice.pick(&ops), old, value);
        }
        self.b.set(variable, value);
    }

    /// Makes cycles among the moves on an edge.
    fn swap(&mut self) {
        let (_, ty) = self.dice.pick(&self.variables);
        let alike: Vec<_> = self.variables.iter().filter(|it| it.1 == ty).map(|it| it.0).collect();
        let mut values: Vec<_> = alike.iter().map(|&variable| self.b.get(variable)).collect();
        values.rotate_left(1);
        alike.into_iter().zip(values).for_each(|(variable, value)| self.b.set(variable, value));
    }

    fn trap(&mut self) {
        let codes =
            [TrapCode::Unreachable, TrapCode::IntegerOverflow, TrapCode::User(1), TrapCode::User(u16::MAX)];
        let code = self.dice.pick(&codes);
        if self.dice.one_in(2) {
            return self.leave_by(|w| w.b.trap(code));
        }
        let cond = self.rare_condition();
        self.b.trap_if(cond, code);
    }

    fn rare_condition(&mut self) -> Value {
        let (first, second) = (self.condition(), self.condition());
        if self.dice.one_in(3) { first } else { self.b.binary(BinaryOp::And, first, second) }
    }

    /// `leave` ends a block of its own, which is entered now and then.
    fn leave_by(&mut self, leave: impl FnOnce(&mut Self)) {
        let (cond, [away, onward]) = (self.rare_condition(), self.blocks());
        self.branch(cond, away, onward);
        self.b.enter(away);
        self.scoped(leave);
        self.b.enter(onward);
    }

    pub fn blocks<const N: usize>(&mut self) -> [Block; N] {
        [(); N].map(|()| self.b.add_block())
    }

    pub fn branch(&mut self, cond: Value, if_true: Block, if_false: Block) {
        let likely = self.dice.pick(&[None, None, None, Some(true), Some(false)]);
        self.b.append(
            InstData::Branch { cond, if_true: Edge::to(if_true), if_false: Edge::to(if_false), likely },
            &[],
        );
    }

    pub fn when(&mut self, cond: Value, write: impl FnOnce(&mut Self)) {
        let [arm, join] = self.blocks();
        self.branch(cond, arm, join);
        self.arm(arm, join, write);
        self.b.enter(join);
    }

    fn arm(&mut self, arm: Block, next: Block, write: impl FnOnce(&mut Self)) {
        self.b.enter(arm);
        self.scoped(write);
        self.b.jump(next);
    }

    fn choice(&mut self) {
        let cond = self.condition();
        if self.dice.one_in(2) {
            return self.when(cond, Self::statements);
        }
        let [first, second, join] = self.blocks();
        self.branch(cond, first, second);
        self.arm(first, join, Self::statements);
        self.arm(second, join, Self::statements);
        self.b.enter(join);
    }

    /// Enough code for the branches round it to outgrow their short forms.
    fn fill(&mut self) {
        let count = self.dice.weigh(&[(800, 20), (300, 70), (60, 300), (4, 3_000), (1, 12_000), (1, 40_000)]);
        let (value, address) = (self.leaf(Type::I32), self.memory().start);
        for _ in 0..self.dice.between(count / 2..=count) {
            self.b.store(value, address, Access { volatile: true, ..Access::plain(Align::dividing(4)) });
        }
    }

    fn switch(&mut self) {
        let arms: Vec<_> = (0..self.dice.between(2..=5)).map(|_| self.b.add_block()).collect();
        let join = self.b.add_block();
        self.switch_to(&[&arms[..], &[join]].concat());
        for (index, &arm) in arms.iter().enumerate() {
            let next = arms.get(index + 1).filter(|_| self.dice.one_in(4));
            self.arm(arm, next.copied().unwrap_or(join), Self::statement);
        }
        self.b.enter(join);
    }

    /// The keys are a run with gaps, which the value mostly falls near, and a few strays.
    fn switch_to(&mut self, targets: &[Block]) {
        let ty = Some(self.some_integer_type()).filter(|ty| ty.bits() <= u128::BITS).unwrap_or(Type::I64);
        let (span, spare_bits) = (self.dice.pick(&[2, 4, 8, 8, 16, 64]), u128::BITS - ty.bits());
        let base = if self.dice.one_in(2) { 0 } else { self.integer_near_edge(ty.bits()) };
        let (stride, gaps) = (self.dice.pick(&[1, 1, 1, 2, 8]), self.dice.pick(&[2, 8]));
        let run = (1..span - 1).filter(|_| !self.dice.one_in(gaps));
        let mut keys: Vec<_> = run.map(|it| base.wrapping_add((it * stride).into())).collect();
        keys.extend((0..self.dice.below(4)).map(|_| self.integer_near_edge(ty.bits())));
        let keys: BTreeSet<_> = keys.into_iter().map(|key| key << spare_bits >> spare_bits).collect();

        let value = if self.dice.one_in(4) {
            self.value(ty)
        } else {
            let (near, base) = (self.value_below(ty, span * stride), self.b.int(ty, base));
            self.b.binary(BinaryOp::Add, near, base)
        };
        let cases: Vec<_> =
            keys.into_iter().map(|key| (self.b.int(ty, key), self.dice.pick(targets))).collect();
        self.b.switch(value, self.dice.pick(targets), cases);
    }

    /// Blocks that lead to each other at random, and so make loops with several entries. Going back takes a turn.
    fn tangle(&mut self) {
        let turns = self.b.int(Type::I32, TURNS);
        let turns = self.b.declare_with(turns);
        let blocks: Vec<_> = (0..self.dice.between(3..=7)).map(|_| self.b.add_block()).collect();
        let (cond, inner) = (self.condition(), self.dice.pick(&blocks));
        self.branch(cond, inner, blocks[0]);
        for passed in 1..blocks.len() {
            self.b.enter(blocks[passed - 1]);
            self.scoped(|w| {
                if !w.dice.one_in(4) {
                    w.statement();
                }
                w.end_in_tangle(&blocks[..passed], &blocks[passed..], turns);
            });
        }
        self.b.enter(blocks[blocks.len() - 1]);
    }

    fn end_in_tangle(&mut self, earlier: &[Block], later: &[Block], turns: Variable) {
        let (cond, target) = match self.dice.below(8) {
            0 => return self.b.jump(self.dice.pick(later)),
            1 => return self.switch_to(later),
            2 | 3 => (self.condition(), self.dice.pick(later)),
            _ => (self.takes_turn(turns), self.dice.pick(earlier)),
        };
        match self.dice.one_in(5) && target != later[0] {
            true => self.jump_indirectly(cond, target, later[0]),
            false => self.branch(cond, target, later[0]),
        }
    }

    pub fn takes_turn(&mut self, turns: Variable) -> Value {
        let (before, one) = (self.b.get(turns), self.b.int(Type::I32, 1));
        let left = self.b.binary(BinaryOp::Sub, before, one);
        self.b.set(turns, left);
        let has_turns = self.b.int_compare(IntCond::SGe, left, one);
        let wants = if self.dice.one_in(2) { self.condition() } else { has_turns };
        self.b.binary(BinaryOp::And, has_turns, wants)
    }

    fn jump_indirectly(&mut self, cond: Value, if_true: Block, if_false: Block) {
        let targets = [if_true, if_false];
        let [first, second] = targets.map(|block| match self.dice.one_in(2) {
            true => self.b.constant(Type::PTR, Constant::BlockAddress(block)),
            false => self.through_data(Address::Block { function: self.symbol, block }),
        });
        let address = self.b.select(cond, first, second);
        self.b.indirect_jump(address, targets);
    }

    /// Has the linker, and not the code, work out an address.
    pub fn through_data(&mut self, address: Address) -> Value {
        let holder = add_data(self.module, "pointer", vec![DataItem::Pointer(address)], false);
        let holder = self.b.symbol(holder, 0);
        self.b.load(Type::PTR, holder, Access::plain(Align::dividing(size_of::<u64>() as u64)))
    }
}
