//! Turns a misaligned load that only feeds a misaligned store into one `memmove`.
//!
//! This must see both while they are still accesses, so it reads the built DAG. The move takes the
//! store's place, and so nothing may write between the two.

use cranelift_entity::EntityRef;
use sedge_ir::Access;

use super::Lowerer;
use crate::Routine;
use crate::dag::{Node, NodeId};

/// How many nodes after a load are searched for its store.
const WINDOW: usize = 16;

impl Lowerer<'_> {
    /// Whether a built node is a load or a store that will not be lowered as one.
    pub(super) fn is_part_of_move(&self, id: NodeId) -> bool {
        match self.built[id] {
            _ if !self.shape.moves_misaligned => false,
            Node::Load { .. } => self.is_left_to_its_store(id),
            _ => self.moved_by(id).is_some(),
        }
    }

    pub(super) fn is_left_to_its_store(&self, load: NodeId) -> bool {
        let following = load.index() + 1..self.built.node_count().min(load.index() + 1 + WINDOW);
        following.map(NodeId::new).any(|store| self.moved_by(store).is_some_and(|(moved, _)| moved == load))
    }

    /// Lowers a store as a move, if its load was left to it.
    pub(super) fn move_in_place_of(&mut self, store: NodeId) -> bool {
        let Some((load, addresses)) = self.moved_by(store) else { return false };
        let [destination, source] = addresses.map(|address| self.image(address));
        let size = self.int(destination.ty, self.built.ty(load).bytes().into());
        self.call_routine(Routine::Memmove, &[destination, source, size], destination.ty);
        true
    }

    /// The load whose bytes a store moves, with the addresses to and from.
    fn moved_by(&self, store: NodeId) -> Option<(NodeId, [NodeId; 2])> {
        let (built, word) = (self.built, self.shape.layout.address_type());
        let Node::Store { address: destination, value: load, access: writing, .. } = built[store] else {
            return None;
        };
        let Node::Load { address: source, access: reading, .. } = built[load] else { return None };
        let is_misaligned = |access: Access| access.is_plain() && access.align.bytes() < word.bytes();
        let is_move = is_misaligned(reading)
            && is_misaligned(writing)
            && built.ty(load).bits().is_multiple_of(word.bits())
            && built.uses(load) == 1
            && store.index() - load.index() <= WINDOW
            && built.block(load) == built.block(store)
            && built.write_before(store) == built.chain(load);
        is_move.then_some((load, [destination, source]))
    }
}
