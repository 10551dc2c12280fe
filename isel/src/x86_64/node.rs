//! The DAG nodes that only x86-64 has.

use std::fmt;

use sedge_ir::Type;

use super::inst::Sse;
use crate::dag::{Dag, Node, NodeId, NodeList, variant_name};
use crate::lower::{Lowerer, Val};
use crate::target_node::{OwnNode, TargetNode};

/// Most are one SSE instruction. `imm` is ignored by those that take none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum X86Node {
    Unary {
        op: Sse,
        imm: u8,
        operand: NodeId,
    },
    Binary {
        op: Sse,
        imm: u8,
        lhs: NodeId,
        rhs: NodeId,
    },
    Shift {
        op: Sse,
        count: u8,
        operand: NodeId,
    },
    /// The operands are the lanes for a clear mask, those for a set one, and the mask.
    Blend {
        op: Sse,
        operands: NodeList,
    },
}

impl X86Node {
    /// Adds the node to the graph, with a legal result type.
    #[track_caller]
    pub fn add(self, lowerer: &mut Lowerer<'_>, ty: Type) -> Val {
        lowerer.add(Node::Target(TargetNode::X86(self)), ty)
    }
}

impl OwnNode for X86Node {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        match *self {
            X86Node::Unary { operand, .. } | X86Node::Shift { operand, .. } => visit(operand),
            X86Node::Binary { lhs, rhs, .. } => [lhs, rhs].into_iter().for_each(visit),
            X86Node::Blend { operands, .. } => dag.list(operands).iter().copied().for_each(visit),
        }
    }
}

impl fmt::Display for X86Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (op, imm) = match *self {
            X86Node::Unary { op, imm, .. } | X86Node::Binary { op, imm, .. } => (op, imm),
            X86Node::Shift { op, count, .. } => (op, count),
            X86Node::Blend { op, .. } => (op, 0),
        };
        f.write_str(&variant_name(&op))?;
        if imm == 0 { Ok(()) } else { write!(f, " {imm:#x}") }
    }
}
