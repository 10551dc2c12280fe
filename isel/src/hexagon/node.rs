//! The DAG node that only Hexagon has.

use std::fmt;

use sedge_isa::hexagon::Opcode;

use crate::dag::{Dag, NodeId, NodeList};
use crate::target_node::OwnNode;

/// One instruction, with a node for each operand that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HexagonNode {
    pub opcode: Opcode,
    /// The index of the operand that is this node's value.
    pub result: u8,
    pub operands: NodeList,
}

impl OwnNode for HexagonNode {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        dag.list(self.operands).iter().copied().for_each(visit);
    }
}

impl fmt::Display for HexagonNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.opcode)
    }
}
