//! Builds the ways out of a block.

use sedge_ir::{
    BinaryOp, Block, Constant, Convention, Inst, InstData, IntCond, Passing, Sig, Type, Value, ValueDef,
    ValueList,
};

use super::Builder;
use super::edges::Edge;
use crate::dag::{Node, NodeId, NodeList};
use crate::target::Calls;

/// The weight of an edge that the front end calls likely, against 1 for the other.
const EXPECTED: f32 = 1000.0;
/// The same for an edge that experience favours, such as that for "not null".
const USUAL: f32 = 1.6;
/// How deep in a tree of `and` and `or` we look for conditions to branch on one by one.
const MOST_LEVELS: u32 = 3;

impl Builder<'_> {
    pub(super) fn terminator(&mut self, block: Block, inst: Inst) {
        match *self.function.inst(inst) {
            InstData::Jump { edge } => {
                let edge = self.edge(edge);
                self.jump(edge);
            }
            InstData::Branch { cond, if_true, if_false, likely } => {
                let weight = |side| if likely == Some(side) { EXPECTED } else { 1.0 };
                let if_true = self.edge(if_true).weighing(weight(true));
                let if_false = self.edge(if_false).weighing(weight(false));
                self.branch_on(block, cond, [if_true, if_false], MOST_LEVELS);
            }
            InstData::Switch { value, table } => self.switch(value, &self.function.tables[table]),
            InstData::IndirectJump { address, table } => {
                self.indirect_jump(address, &self.function.tables[table].edges);
            }
            InstData::Return { values } => {
                let values = self.values(self.function.list(values).iter().copied());
                self.exit(Node::Yield { values }, &[]);
            }
            InstData::TailCall { callee, signature, args } => self.tail_call(callee, signature, args),
            InstData::EhReturn { offset, handler } => {
                let (offset, handler) = (self.value(offset), self.value(handler));
                self.exit(Node::EhReturn { offset, handler }, &[]);
            }
            InstData::Trap { code } => {
                self.hints().cold = true;
                self.exit(Node::Trap { code }, &[]);
            }
            data => unreachable!("{data:?} is no terminator"),
        }
    }

    pub(super) fn edge(&mut self, edge: sedge_ir::Edge) -> Edge {
        let args = self.values(self.function.list(edge.args).iter().copied());
        Edge { args, ..Edge::to(edge.block.as_u32()) }
    }

    pub(super) fn jump(&mut self, edge: Edge) {
        self.edges.leave(self.dag.current, &[edge]);
    }

    pub(super) fn exit(&mut self, node: Node, edges: &[Edge]) {
        self.dag.add(node, Type::UNIT);
        self.edges.leave(self.dag.current, edges);
    }

    pub(super) fn branch(&mut self, cond: NodeId, if_true: Edge, if_false: Edge) {
        self.exit(Node::Branch { cond }, &[if_true, if_false]);
    }

    /// Two branches are cheaper than two flags, their `and`, and one branch.
    fn branch_on(&mut self, block: Block, cond: Value, [if_true, if_false]: [Edge; 2], levels: u32) {
        let Some((op, first, second)) = self.compound(block, cond).filter(|_| levels > 0) else {
            let guess = if if_true.weight == if_false.weight { self.guess(cond) } else { 1.0 };
            let cond = self.value(cond);
            return self.branch(cond, if_true.weighing(if_true.weight * guess), if_false);
        };
        // The edge that both tests can take has half of its weight at each.
        let rest = self.new_block();
        let halved = |edge: Edge| edge.weighing(edge.weight / 2.0);
        let onward = |shared: Edge, other: Edge| Edge::to(rest).weighing(shared.weight / 2.0 + other.weight);
        let (first_edges, second_edges) = match op {
            BinaryOp::And => ([onward(if_false, if_true), halved(if_false)], [if_true, halved(if_false)]),
            _ => ([halved(if_true), onward(if_true, if_false)], [halved(if_true), if_false]),
        };
        self.branch_on(block, first, first_edges, levels - 1);
        self.dag.enter(rest);
        self.branch_on(block, second, second_edges, levels - 1);
    }

    /// Takes apart a condition that this block makes from two others.
    fn compound(&self, block: Block, cond: Value) -> Option<(BinaryOp, Value, Value)> {
        let ValueDef::Result(inst) = self.function.values[cond].def else { return None };
        let is = |value, bits| self.function.constant(value) == Some(Constant::Bits(bits));
        let parts = match *self.function.inst(inst) {
            InstData::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs } => (op, lhs, rhs),
            InstData::Select { cond, if_true, if_false } if is(if_false, 0) => (BinaryOp::And, cond, if_true),
            InstData::Select { cond, if_true, if_false } if is(if_true, 1) => (BinaryOp::Or, cond, if_false),
            _ => return None,
        };
        let made_here = self.dag.block(self.nodes[cond.as_u32() as usize].expand()?) == block.as_u32();
        made_here.then_some(parts)
    }

    /// The odds that a condition holds. Values are seldom equal, and seldom negative.
    fn guess(&self, cond: Value) -> f32 {
        let ValueDef::Result(inst) = self.function.values[cond].def else { return 1.0 };
        let InstData::IntCompare { cond, lhs, rhs } = *self.function.inst(inst) else { return 1.0 };
        let is_zero = self.function.constant(rhs) == Some(Constant::Bits(0));
        let is_telling = is_zero || self.function.ty(lhs).is_pointer();
        match cond {
            IntCond::Eq if is_telling => 1.0 / USUAL,
            IntCond::Ne if is_telling => USUAL,
            IntCond::SLt if is_zero => 1.0 / USUAL,
            IntCond::SGt if is_zero => USUAL,
            _ => 1.0,
        }
    }

    pub(super) fn call_operands(&mut self, callee: Value, args: ValueList) -> NodeList {
        self.values(std::iter::once(callee).chain(self.function.list(args).iter().copied()))
    }

    fn tail_call(&mut self, callee: Value, signature: Sig, args: ValueList) {
        let operands = self.call_operands(callee, args);
        self.exit(Node::TailInvoke { operands, signature }, &[]);
    }

    /// Ends the block with a jump to the callee, if `inst` is a call whose results are just returned.
    pub(super) fn try_tail_call(&mut self, inst: Inst, terminator: Inst) -> bool {
        let InstData::Call { callee, signature, args, hints } = *self.function.inst(inst) else {
            return false;
        };
        let (ours, theirs) = (self.definition.signature, self.module.signature(signature));
        let possible = hints.may_tail
            && self.frees_frame_early
            && self.returns_results(inst, terminator)
            && (ours.results.is_empty() || ours.results == theirs.results)
            && [ours, theirs].iter().all(|signature| signature.convention == Convention::C)
            && ours.params.iter().all(|param| param.passing != Passing::StructReturn)
            && matches!(self.target.calls(), Calls::Placed(placing) if placing.passes_in_registers(theirs));
        if possible {
            self.hints().cold |= hints.cold;
            self.tail_call(callee, signature, args);
        }
        possible
    }

    /// Whether the terminator returns nothing or the call's results, itself or through a block that only returns.
    fn returns_results(&self, call: Inst, terminator: Inst) -> bool {
        let function = self.function;
        let are_results = |values: &[Value]| values.iter().copied().eq(function.results(call));
        match *function.inst(terminator) {
            InstData::Return { values } => values.is_empty() || are_results(function.list(values)),
            InstData::Jump { edge } if let &[only] = function.insts(edge.block) => match *function.inst(only)
            {
                InstData::Return { values } if values.is_empty() => true,
                InstData::Return { values } => {
                    function.list(values) == function.params(edge.block)
                        && are_results(function.list(edge.args))
                }
                _ => false,
            },
            _ => false,
        }
    }
}
