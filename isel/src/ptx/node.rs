//! The DAG nodes that only PTX has. One with several results is followed by a [`Node::Result`] for each.

use std::fmt;

use sedge_ir::{Align, LoadHint, Type};

use super::params::Buffer;
use crate::dag::{Dag, Effect, KnownBits, Node, NodeId, NodeList, low_mask, variant_name};
use crate::lower::{Lowerer, Val, Vals};
use crate::target_node::{OwnNode, TargetNode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PtxNode {
    pub operation: Operation,
    pub operands: NodeList,
}

/// `bytes` is the size of one lane in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The address of a variable or a slot, in its own space.
    Wrapper,
    /// Between 0 or 1 and a value of type `i1`, which only an intrinsic or assembly takes or gives.
    ToPredicate,
    FromPredicate,
    /// Takes the address.
    LoadVector {
        bytes: u8,
        is_volatile: bool,
        hint: LoadHint,
    },
    /// Takes the address and the lanes.
    StoreVector {
        bytes: u8,
        is_volatile: bool,
    },
    /// Takes the buffer's number and its size. One with no alignment is a scalar.
    DeclareParam {
        buffer: Buffer,
        align: Option<Align>,
    },
    /// Takes the buffer's number and an offset.
    LoadParam {
        buffer: Buffer,
        bytes: u8,
    },
    /// Takes the buffer's number, an offset and the lanes.
    StoreParam {
        buffer: Buffer,
        bytes: u8,
    },
    /// Takes the callee. It passes all that has been declared since the [`Node::CallStart`].
    Call {
        is_direct: bool,
    },
}

#[track_caller]
pub fn add(lowerer: &mut Lowerer<'_>, operation: Operation, operands: &[Val], ty: Type) -> Val {
    let node = PtxNode { operation, operands: lowerer.add_list(operands) };
    lowerer.add(Node::Target(TargetNode::Ptx(node)), ty)
}

/// The results of the load that has just been added. A byte arrives zero-extended in a 16-bit register.
pub fn loaded_lanes(lowerer: &mut Lowerer<'_>, element: Type, count: usize) -> Vals {
    let lane = |_| {
        let lane = lowerer.add(Node::Result, lowerer.register_type(element));
        if element.is_int() {
            lowerer.assume(lane, KnownBits::within(low_mask(element.bits())));
        }
        lane.retyped(element)
    };
    (0..count).map(lane).collect()
}

/// The operation and the operands of a node of this target.
pub fn view(dag: &Dag, id: NodeId) -> Option<(Operation, &[NodeId])> {
    let Node::Target(TargetNode::Ptx(node)) = dag[id] else { return None };
    Some((node.operation, dag.list(node.operands)))
}

impl OwnNode for PtxNode {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        dag.list(self.operands).iter().copied().for_each(visit);
    }

    fn is_twin_of(&self, other: &Self, dag: &Dag) -> bool {
        self.operation == other.operation && dag.list(self.operands) == dag.list(other.operands)
    }

    fn effect(&self) -> Effect {
        match self.operation {
            Operation::Wrapper | Operation::ToPredicate | Operation::FromPredicate => Effect::None,
            _ => Effect::Write,
        }
    }
}

impl fmt::Display for PtxNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&variant_name(&self.operation))?;
        match self.operation {
            Operation::DeclareParam { buffer, .. }
            | Operation::LoadParam { buffer, .. }
            | Operation::StoreParam { buffer, .. } => write!(f, " {}", variant_name(&buffer)),
            _ => Ok(()),
        }
    }
}
