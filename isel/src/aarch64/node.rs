//! The DAG node that only AArch64 has.

use std::fmt;

use sedge_isa::aarch64::{Opcode, Size};

use crate::dag::{Dag, NodeId, NodeList, variant_name};
use crate::target_node::OwnNode;

/// One vector instruction. `immediate` is ignored by those that take none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AArch64Node {
    pub opcode: Opcode,
    pub size: Size,
    pub immediate: u8,
    pub operands: NodeList,
}

impl OwnNode for AArch64Node {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        dag.list(self.operands).iter().copied().for_each(visit);
    }

    fn is_twin_of(&self, other: &Self, dag: &Dag) -> bool {
        (self.opcode, self.size, self.immediate) == (other.opcode, other.size, other.immediate)
            && dag.list(self.operands) == dag.list(other.operands)
    }
}

impl fmt::Display for AArch64Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", variant_name(&self.opcode), variant_name(&self.size))?;
        if self.immediate == 0 { Ok(()) } else { write!(f, " {}", self.immediate) }
    }
}
