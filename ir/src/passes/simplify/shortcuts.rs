//! Lets an edge skip a block that would only branch on the constant which the edge passes.
//!
//! Such blocks come from `a && b`, and from inlining a test that returns true on one path and false on another.

use cranelift_entity::EntityRef;

use super::fold;
use crate::passes::constants::literal;
use crate::passes::flow::Flow;
use crate::{Block, DataLayout, Edge, Function, InstData, IntCond};

/// Each edge that takes a shortcut gets its own copy of these.
const MAX_ARGUMENTS: usize = 16;

/// A block with one parameter, which it compares with a literal and uses for nothing else.
#[derive(Clone, Copy)]
struct Test {
    cond: IntCond,
    width: u32,
    against: u64,
    if_true: Edge,
    if_false: Edge,
}

pub(super) struct Shortcuts {
    tests: Vec<Option<Test>>,
}

impl Shortcuts {
    pub fn find(function: &Function, flow: &Flow, layout: DataLayout) -> Shortcuts {
        let mut tests = vec![None; function.block_count()];
        for &block in &flow.order[1..] {
            tests[block.index()] = Test::of(function, block, layout).filter(|_| !flow.is_loop_head(block));
        }
        if tests.iter().any(Option::is_some) {
            let mut uses = vec![0_u32; function.values.len()];
            flow.insts(function)
                .for_each(|inst| function.visit_operands(inst, |value| uses[value.index()] += 1));
            for block in function.blocks() {
                let results = function.insts(block).iter().flat_map(|&inst| function.results(inst));
                let mut defined = function.params(block).iter().copied().chain(results);
                tests[block.index()].take_if(|_| defined.any(|value| uses[value.index()] > 1));
            }
        }
        Shortcuts { tests }
    }

    /// The edge that is sure to follow this one.
    pub fn past(&self, function: &Function, edge: Edge) -> Option<Edge> {
        let Test { cond, width, against, if_true, if_false } = self.tests[edge.block.index()]?;
        let passed = literal(function, function.list(edge.args)[0])?;
        Some(if fold::compare(cond, width, passed, against) { if_true } else { if_false })
    }
}

impl Test {
    fn of(function: &Function, block: Block, layout: DataLayout) -> Option<Test> {
        let (&[param], (&last, before)) = (function.params(block), function.insts(block).split_last()?)
        else {
            return None;
        };
        let InstData::Branch { cond: flag, if_true, if_false, .. } = *function.inst(last) else {
            return None;
        };
        if function.list(if_true.args).len() + function.list(if_false.args).len() > MAX_ARGUMENTS {
            return None;
        }
        let (cond, against) = match *before {
            [] if flag == param => (IntCond::Ne, 0),
            [compare]
                if let InstData::IntCompare { cond, lhs, rhs } = *function.inst(compare)
                    && (lhs, flag) == (param, function.result(compare)) =>
            {
                (cond, literal(function, rhs)?)
            }
            _ => return None,
        };
        Some(Test { cond, width: layout.resolve(function.ty(param)).bits(), against, if_true, if_false })
    }
}
