//! Address spaces, on a target that has them. In the DAG every access has a generic address.

use sedge_ir::{InstData, Value, space};

use super::Builder;
use crate::dag::{Node, NodeId};

impl Builder<'_> {
    /// Casts a pointer between its own space, or the one given if it is generic, and the other.
    pub(super) fn cast_space(&mut self, pointer: Value, to: Option<u8>) -> NodeId {
        match (self.function.ty(pointer).address_space(), to) {
            (Some(space::GENERIC), Some(space)) => self.cast(pointer, space, false),
            _ => self.generic(pointer),
        }
    }

    /// A value as a generic pointer, if it is a pointer at all.
    pub(super) fn generic(&mut self, value: Value) -> NodeId {
        match self.function.ty(value).address_space() {
            None | Some(space::GENERIC) => self.value(value),
            Some(space) => self.cast(value, space, true),
        }
    }

    /// A pointer as an integer. Arithmetic on that may lead to any space, so the cast hides where it came from.
    pub(super) fn forget_space(&mut self, value: Value) -> NodeId {
        match self.function.ty(value).address_space() {
            Some(space::GENERIC) => self.cast(value, space::GENERIC, true),
            _ => self.value(value),
        }
    }

    pub(super) fn make_addresses_generic(&mut self, data: InstData, node: &mut Node) {
        match (data, node) {
            (InstData::Load { address: pointer, .. }, Node::Load { address, .. })
            | (InstData::Store { address: pointer, .. }, Node::Store { address, .. })
            | (InstData::AtomicUpdate { address: pointer, .. }, Node::AtomicUpdate { address, .. }) => {
                *address = self.generic(pointer);
            }
            (
                InstData::Bulk { destination: to, source: from, .. },
                Node::Bulk { destination, source, .. },
            ) => {
                (*destination, *source) = (self.generic(to), self.generic(from));
            }
            _ => {}
        }
    }

    fn cast(&mut self, pointer: Value, space: u8, to_generic: bool) -> NodeId {
        let operand = self.value(pointer);
        if !self.shape.has_spaces {
            return operand;
        }
        self.dag.add(Node::CastSpace { space, to_generic, operand }, self.dag.ty(operand))
    }
}
