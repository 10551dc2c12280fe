//! The DAG nodes that only x86-64 has.

use std::fmt;

use sedge_ir::Type;

use super::inst::Sse;
use crate::dag::{Node, NodeId, variant_name};
use crate::lower::{Lowerer, Val};
use crate::machine::TargetNode;

/// One SSE instruction. `imm` is ignored by those that take none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum X86Node {
    Unary { op: Sse, imm: u8, operand: NodeId },
    Binary { op: Sse, imm: u8, lhs: NodeId, rhs: NodeId },
    Shift { op: Sse, count: u8, operand: NodeId },
    Blend { op: Sse, if_clear: NodeId, if_set: NodeId, mask: NodeId },
}

impl X86Node {
    /// Adds the node to the graph, with a legal result type.
    pub fn add(self, lowerer: &mut Lowerer<'_>, ty: Type) -> Val {
        lowerer.add(Node::Target(TargetNode::X86(self)), ty)
    }

    pub fn visit_operands(&self, visit: &mut impl FnMut(NodeId)) {
        match *self {
            X86Node::Unary { operand, .. } | X86Node::Shift { operand, .. } => visit(operand),
            X86Node::Binary { lhs, rhs, .. } => [lhs, rhs].into_iter().for_each(visit),
            X86Node::Blend { if_clear, if_set, mask, .. } => {
                [if_clear, if_set, mask].into_iter().for_each(visit)
            }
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
