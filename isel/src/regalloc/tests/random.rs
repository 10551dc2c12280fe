//! Random bodies: any control flow, irreducible or not, and every kind of operand.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_ir::graph::{DepthFirst, Dominators, Graph};

use super::build::*;
use crate::mir::*;

/// Even the smallest class can hold this many operands at once.
const MAX_USES: usize = 2;
const MAX_DEFS: usize = 2;

struct Generator<'a> {
    rng: TestRng,
    file: &'a RegisterFile,
    builder: Builder,
    /// The values that may be used here.
    visible: Vec<VReg>,
}

pub fn random_body(file: &RegisterFile, seed: u64) -> Body {
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut generator = Generator { rng, file, builder: Builder::default(), visible: Vec::new() };
    let successors = generator.control_flow();
    generator.fill(&successors);
    generator.builder.body.calls_returns_twice = generator.one_in(10);
    generator.builder.finish()
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// A graph in reverse postorder, with a block on each edge out of a branch.
    fn control_flow(&mut self) -> Graph {
        let count = 2 + self.below(12);
        let mut lists = vec![Vec::new(); count];
        for node in 0..count {
            let mut targets: Vec<_> = (0..self.below(3)).map(|_| 1 + self.below(count - 1) as u32).collect();
            targets.extend((node + 1 < count).then_some(node as u32 + 1));
            if targets.len() > 1 {
                for target in &mut targets {
                    lists.push(vec![*target]);
                    *target = lists.len() as u32 - 1;
                }
            }
            lists[node] = targets;
        }
        let (mut graph, mut search) = (Graph::default(), DepthFirst::default());
        lists.iter().for_each(|list| graph.push(list.iter().copied()));
        search.compute(&graph);
        let order: Vec<_> = search.reverse_postorder().collect();
        let number = |node: &u32| order.iter().position(|other| other == node).unwrap() as u32;
        graph.clear();
        order.iter().for_each(|&node| graph.push(lists[node as usize].iter().map(number)));
        graph
    }

    fn fill(&mut self, successors: &Graph) {
        let (mut predecessors, mut dominators) = (Graph::default(), Dominators::default());
        predecessors.reverse_of(successors);
        dominators.compute(successors, &predecessors);
        let blocks = 0..successors.node_count() as BlockId;
        let (most_params, most_insts) = (1 + self.below(12), 1 + self.below(16));
        let mut params = Vec::new();
        for block in blocks.clone() {
            let from = predecessors.targets(block);
            let may_have = !from.is_empty() && from.iter().all(|&from| successors.targets(from).len() == 1);
            let count = if may_have { self.below(most_params) } else { 0 };
            params.push((0..count).map(|_| self.new_value()).collect::<Vec<_>>());
        }
        let mut visible_after: Vec<Vec<VReg>> = Vec::new();
        for block in blocks {
            let frequency = [0.01, 0.5, 1.0, 8.0, 64.0][self.below(5)];
            self.builder.block(frequency, &params[block as usize]);
            self.visible = visible_after.get(dominators.parent(block) as usize).cloned().unwrap_or_default();
            self.visible.extend(&params[block as usize]);
            if block == 0 {
                self.entry();
            }
            (0..self.below(most_insts)).for_each(|_| self.inst());
            match *successors.targets(block) {
                [target] => {
                    let classes: Vec<_> =
                        params[target as usize].iter().map(|&param| self.class_of(param)).collect();
                    let args: Vec<_> = classes.into_iter().map(|class| self.old_value(class)).collect();
                    self.builder.jump(target, &args);
                }
                ref targets => {
                    let (operands, clobbers) = self.operands();
                    self.builder.branch(&operands, targets);
                    self.builder.body.insts.last_mut().unwrap().clobbers = clobbers;
                }
            }
            visible_after.push(self.visible.clone());
        }
    }

    fn entry(&mut self) {
        let mut taken = RegSet::EMPTY;
        let mut operands = Vec::new();
        for _ in 0..self.below(6) {
            let vreg = self.new_value();
            operands.extend(self.fix(def(vreg), &mut taken, RegSet::EMPTY));
        }
        self.visible.extend(operands.iter().map(|operand| operand.vreg));
        self.builder.inst(&operands);
    }

    fn inst(&mut self) {
        if self.one_in(6) {
            let class = self.any_class();
            self.visible.push(self.builder.constant(class));
            return;
        }
        let (operands, clobbers) = self.operands();
        self.builder.clobbering(&operands, clobbers);
        self.visible.extend(operands.iter().filter(|operand| operand.role == Role::Def).map(|def| def.vreg));
    }

    fn operands(&mut self) -> (Vec<Operand>, ClobberSet) {
        let clobbers = if self.one_in(5) { ClobberSet(1 + self.below(2) as u8) } else { ClobberSet::NONE };
        let clobbered = self.file.clobber_sets[clobbers.0 as usize];
        let (mut fixed_defs, mut fixed_uses, mut fixed_late) = (RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY);
        let mut operands = Vec::new();
        // A call leaves few registers, so it has one operand at most that is free to choose.
        let is_call = clobbers == CALL;
        for _ in 0..self.below(if is_call { 4 } else { MAX_USES + 1 }) {
            let class = self.any_class();
            let vreg = self.old_value(class);
            let is_late = self.one_in(3) && (!is_call || operands.is_empty() && class == WORD);
            let operand = if is_late { late(vreg) } else { read(vreg) };
            if (is_call && !operands.is_empty()) || self.one_in(6) {
                let before = fixed_uses;
                let barred = if is_late { clobbered } else { RegSet::EMPTY };
                operands.extend(self.fix(operand, &mut fixed_uses, barred));
                fixed_late |= if is_late { fixed_uses - before } else { RegSet::EMPTY };
            } else {
                let constraint =
                    [Constraint::Register, Constraint::Tied, Constraint::RegisterOrSlot][self.below(3)];
                operands.push(Operand { constraint, ..operand });
            }
        }
        let is_crowded = is_call && operands.first().is_some_and(|first| first.role == Role::LateUse);
        if is_crowded {
            operands.truncate(2);
            return (operands, clobbers);
        }
        for _ in 0..self.below(if clobbers == ClobberSet::NONE { MAX_DEFS + 1 } else { MAX_DEFS }) {
            let operand = def(self.new_value());
            if is_call || self.one_in(6) {
                operands.extend(self.fix(operand, &mut fixed_defs, fixed_late));
            } else {
                operands.push(if self.one_in(2) { tied(operand) } else { operand });
            }
        }
        let shift = self.below(operands.len() + 1);
        operands.rotate_left(shift);
        (operands, clobbers)
    }

    /// Fixes an operand to a register outside `taken` and `barred`, if the first try finds one.
    fn fix(&mut self, operand: Operand, taken: &mut RegSet, barred: RegSet) -> Option<Operand> {
        let info = &self.file.classes[self.class_of(operand.vreg).0 as usize];
        // The register after the first six is outside the order of a class that small.
        let reg = info.order[0].0 + info.units * self.below(6) as u8;
        let units = RegSet::of(&[PReg(reg), PReg(reg + info.units - 1)]);
        if units.overlaps(*taken | barred) {
            return None;
        }
        *taken |= units;
        Some(fixed(operand, reg))
    }

    fn any_class(&mut self) -> RegClass {
        if self.one_in(2) { WORD } else { RegClass(self.below(self.file.classes.len()) as u8) }
    }

    fn class_of(&self, vreg: VReg) -> RegClass {
        self.builder.body.vregs[vreg].class
    }

    fn new_value(&mut self) -> VReg {
        let class = self.any_class();
        self.builder.vreg(class)
    }

    /// A visible value, often a recent one, or else a new constant.
    fn old_value(&mut self, class: RegClass) -> VReg {
        let choices: Vec<_> =
            self.visible.iter().copied().filter(|&vreg| self.class_of(vreg) == class).collect();
        if choices.is_empty() {
            return self.builder.constant(class);
        }
        let reach = if self.one_in(2) { choices.len().min(3) } else { choices.len() };
        choices[choices.len() - 1 - self.below(reach)]
    }
}
