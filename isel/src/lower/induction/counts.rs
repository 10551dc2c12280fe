//! Counted loops: a test of a counter becomes a count that the processor keeps.
//!
//! The count is how often the test runs, the last time included. It must fit a register, so a loop
//! that could go through every value of its counter keeps its test. A call may use the processor's
//! counts itself, so this waits until lowering has made all of its calls.

use sedge_ir::{BinaryOp, IntCond, Type, fold};

use super::{Counter, Loop};
use crate::dag::{Node, NodeId, low_mask, sign_extend};
use crate::lower::{Lowerer, Val};
use crate::mir::BlockId;

/// How many dominators are searched for the check that skips an empty loop.
const FURTHEST_GUARD: usize = 8;

/// The loop goes on from `block` to `repeat` while `counter + offset` and `limit` satisfy `cond`.
#[derive(Clone, Copy)]
struct Test {
    block: BlockId,
    repeat: BlockId,
    cond: IntCond,
    counter: Counter,
    offset: u64,
    limit: NodeId,
}

impl Lowerer<'_> {
    /// Takes inner loops first, which get the lowest level.
    pub(in crate::lower) fn count_loops(&mut self) {
        if self.shape.loop_levels == 0 {
            return;
        }
        let (cfg, built) = (&self.outline.cfg, self.built);
        // For each level, the earliest header so far that uses it.
        let mut users = vec![None; self.shape.loop_levels.into()];
        for cycle in cfg.blocks().rev().filter_map(|header| Loop::headed_by(header, cfg, built)) {
            let taken =
                users.iter().rposition(|user: &Option<BlockId>| user.is_some_and(|it| cycle.contains(it)));
            let level = taken.map_or(0, |taken| taken + 1);
            if level < users.len() && !self.calls_in(cycle) && self.count_loop(cycle, level as u8) {
                users[level] = Some(cycle.header);
            }
        }
    }

    fn calls_in(&self, cycle: Loop<'_>) -> bool {
        let callers = &self.context.callers;
        let first = callers.partition_point(|&block| block < cycle.header);
        callers.get(first).is_some_and(|&block| cycle.contains(block))
    }

    fn count_loop(&mut self, cycle: Loop<'_>, level: u8) -> bool {
        if cycle.has_stray_cycle() {
            return false;
        }
        self.dag.enter(cycle.before);
        let mut tests = cycle.spine().filter_map(|block| cycle.test(block));
        let Some((test, count)) = tests.find_map(|test| Some((test, self.count(cycle, test)?))) else {
            return false;
        };
        self.add(Node::LoopStart { level, count, repeat: test.repeat }, Type::UNIT);
        self.dag.replace_exit(test.block, Node::LoopBranch { level, repeat: test.repeat });
        true
    }

    fn count(&mut self, cycle: Loop<'_>, test: Test) -> Option<Val> {
        let ty = self.shape.layout.address_type();
        if self.built.ty(test.limit) != ty {
            return None;
        }
        let step = sign_extend(test.counter.step, ty.bits());
        let (start, limit) = (self.image(test.counter.start), self.image(test.limit));
        let first = self.binary_with(BinaryOp::Add, start, test.offset);
        let end = match (test.cond, step.signum()) {
            (IntCond::Ne, 1 | -1) => limit,
            (IntCond::SLt, 1) => self.binary(BinaryOp::SMax, limit, first),
            (IntCond::ULt, 1) => self.binary(BinaryOp::UMax, limit, first),
            (IntCond::SGt, -1) => self.binary(BinaryOp::SMin, limit, first),
            (IntCond::UGt, -1) => self.binary(BinaryOp::UMin, limit, first),
            _ => return None,
        };
        let (lower, upper) = if step > 0 { (first, end) } else { (end, first) };
        let (distance, stride) = (self.binary(BinaryOp::Sub, upper, lower), step.unsigned_abs());
        let turns = match self.constant(distance) {
            Some(distance) => {
                let turns = distance.div_ceil(stride);
                // A counter that jumps past its limit must fail the test there, and not wrap round.
                let last = self.binary_with(BinaryOp::Add, first, turns.wrapping_mul(step as u64));
                let goes_on = self.compare(test.cond, last, limit);
                let ends = self.constant(goes_on) == Some(0) && turns < low_mask(ty.bits());
                ends.then(|| self.int(ty, turns))?
            }
            None if stride == 1 => {
                self.skips_a_value(cycle, test, [first, limit, distance]).then_some(distance)?
            }
            None if stride.is_power_of_two() && self.known(distance).possible.is_multiple_of(stride) => {
                self.binary_with(BinaryOp::LShr, distance, stride.ilog2().into())
            }
            None => return None,
        };
        Some(self.binary_with(BinaryOp::Add, turns, 1))
    }

    /// Whether a counter that steps by one surely stops before it has had every value.
    fn skips_a_value(&self, cycle: Loop<'_>, test: Test, [first, limit, distance]: [Val; 3]) -> bool {
        let ones = low_mask(first.ty.bits());
        let lowest = if test.cond.is_signed() { ones / 2 + 1 } else { 0 };
        let rises = test.counter.step & ones == 1;
        let (from, to) = if rises { (lowest, ones ^ lowest) } else { (ones ^ lowest, lowest) };
        let differs = |value, extreme| self.constant(value).is_some_and(|value| value != extreme);
        let tests_next_value = (test.offset ^ test.counter.step) & ones == 0;
        self.known(distance).possible != ones
            || test.cond != IntCond::Ne && (differs(first, from) || differs(limit, to))
            || tests_next_value && cycle.guards().any(|guard| cycle.keeps_apart(guard, test))
    }
}

/// A comparison that is known to hold.
type Guard = (IntCond, NodeId, NodeId);

impl Loop<'_> {
    /// The comparison that holds on the edge from a block to one of its successors.
    fn on_edge(self, from: BlockId, to: BlockId) -> Option<Guard> {
        let Node::Branch { cond } = self.built[self.built.exit(from)?] else { return None };
        let Node::IntCompare { cond, lhs, rhs } = self.built[cond] else { return None };
        Some((if self.cfg.successors.targets(from)[0] == to { cond } else { cond.inverse() }, lhs, rhs))
    }

    fn test(self, block: BlockId) -> Option<Test> {
        let repeat = match *self.cfg.successors.targets(block) {
            [inside, outside] | [outside, inside] if self.contains(inside) && !self.contains(outside) => {
                inside
            }
            _ => return None,
        };
        let (cond, lhs, rhs) = self.on_edge(block, repeat)?;
        [(cond, lhs, rhs), (cond.swapped(), rhs, lhs)].into_iter().find_map(|(cond, moving, limit)| {
            let (counter, offset) = self.counter_plus(moving)?;
            self.is_invariant(limit).then_some(Test { block, repeat, cond, counter, offset, limit })
        })
    }

    fn guards(self) -> impl Iterator<Item = Guard> {
        let above = move |&block: &BlockId| (block != 0).then(|| self.cfg.info(block).dominator);
        std::iter::successors(Some(self.before), above).take(FURTHEST_GUARD).filter_map(move |block| {
            let &[from] = self.cfg.predecessors.targets(block) else { return None };
            self.on_edge(from, block)
        })
    }

    /// Whether a guard would fail if the counter started at its limit.
    fn keeps_apart(self, (cond, lhs, rhs): Guard, test: Test) -> bool {
        let ends = [test.counter.start, test.limit];
        let shared = ends.iter().find_map(|&end| self.built.constant(end));
        let value = |id| if ends.contains(&id) { shared } else { self.built.constant(id) };
        let bits = self.built.ty(lhs).bits();
        match (value(lhs), value(rhs)) {
            _ if ends.contains(&lhs) && ends.contains(&rhs) => !fold::compare(cond, 0, 0, bits),
            (Some(lhs), Some(rhs)) => !fold::compare(cond, lhs, rhs, bits),
            _ => false,
        }
    }
}
