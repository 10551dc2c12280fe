//! The selection DAG: one for a whole function, in an arena.
//!
//! A node comes after its operands, so the arena's order within a block is a schedule. Effects are
//! also linked by chains. A read follows the last write. A write follows the reads since the last
//! write, through a token factor if there are several. A chain link that touches a register copy is
//! glue: nothing may come between its ends.

mod known_bits;
mod node;
mod print;
mod uses;

use std::ops::Index;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{ListPool, PrimaryMap};
use sedge_ir::{Inst, Type};

pub use known_bits::*;
pub use node::*;
pub use print::*;

use crate::mir::{BlockId, Literal};

#[derive(Clone, Copy, Debug)]
struct Entry {
    node: Node,
    ty: Type,
    block: BlockId,
    chain: PackedOption<NodeId>,
    /// The instruction that the node was made for.
    origin: PackedOption<Inst>,
}

// Every pass streams through the arena, so its size decides how well large functions scale.
const _: () = assert!(size_of::<Entry>() <= 32);

#[derive(Clone, Copy, Debug, Default)]
pub struct DagBlock {
    pub params: NodeList,
    /// The values for the parameters of the only successor.
    pub args: NodeList,
    /// The block's last write or its exit.
    pub last_write: PackedOption<NodeId>,
}

#[derive(Default)]
pub struct Dag {
    entries: PrimaryMap<NodeId, Entry>,
    /// Filled in by [`Dag::count_uses`].
    uses: Vec<u32>,
    pub blocks: Vec<DagBlock>,
    pub lists: ListPool<NodeId>,
    pub lane_orders: PrimaryMap<LaneOrder, Box<[Option<u16>]>>,
    pub literals: PrimaryMap<Literal, u128>,
    /// The block that new nodes go in.
    pub current: BlockId,
    pub origin: PackedOption<Inst>,
    /// The reads since the current block's last write.
    reads: Vec<NodeId>,
    /// The nodes of each block, filled in by [`Dag::schedule`].
    schedule: Vec<NodeId>,
    schedule_ends: Vec<u32>,
    is_scheduled: Vec<bool>,
}

impl Dag {
    pub fn clear(&mut self, block_count: usize) {
        self.entries.clear();
        self.lists.clear();
        self.lane_orders.clear();
        self.literals.clear();
        sedge_ir::graph::refill(&mut self.blocks, block_count, DagBlock::default());
        self.origin = None.into();
        self.enter(0);
    }

    pub fn enter(&mut self, block: BlockId) {
        self.current = block;
        self.reads.clear();
    }

    /// Adds a node with no effect to a block.
    #[inline]
    pub fn add_in(&mut self, block: BlockId, node: Node, ty: Type) -> NodeId {
        self.entries.push(Entry { node, ty, block, chain: None.into(), origin: self.origin })
    }

    /// Adds a node to the current block, and chains it if it has an effect.
    #[inline]
    pub fn add(&mut self, node: Node, ty: Type) -> NodeId {
        match node.effect() {
            Effect::None => self.add_in(self.current, node, ty),
            Effect::Read => {
                let read = self.add_after(self.blocks[self.current as usize].last_write, node, ty);
                self.reads.push(read);
                read
            }
            Effect::Write | Effect::Exit => {
                let chain = self.join_reads();
                let write = self.add_after(chain, node, ty);
                self.blocks[self.current as usize].last_write = write.into();
                write
            }
        }
    }

    fn add_after(&mut self, chain: PackedOption<NodeId>, node: Node, ty: Type) -> NodeId {
        self.entries.push(Entry { node, ty, block: self.current, chain, origin: self.origin })
    }

    fn join_reads(&mut self) -> PackedOption<NodeId> {
        let last_write = self.blocks[self.current as usize].last_write;
        let chain = match self.reads[..] {
            [] => last_write,
            [read] => read.into(),
            _ => {
                let reads = NodeList::from_slice(&self.reads, &mut self.lists);
                self.add_after(last_write, Node::TokenFactor { reads }, Type::UNIT).into()
            }
        };
        self.reads.clear();
        chain
    }

    pub fn add_param(&mut self, ty: Type) -> NodeId {
        let index = self.blocks[self.current as usize].params.len(&self.lists);
        let param = self.add_in(self.current, Node::Param(index as u32), ty);
        self.blocks[self.current as usize].params.push(param, &mut self.lists);
        param
    }

    pub fn add_list(&mut self, nodes: &[NodeId]) -> NodeList {
        NodeList::from_slice(nodes, &mut self.lists)
    }

    pub fn list(&self, list: NodeList) -> &[NodeId] {
        list.as_slice(&self.lists)
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    pub fn ty(&self, id: NodeId) -> Type {
        self.entries[id].ty
    }

    pub fn block(&self, id: NodeId) -> BlockId {
        self.entries[id].block
    }

    pub fn origin(&self, id: NodeId) -> Option<Inst> {
        self.entries[id].origin.expand()
    }

    /// The effect that this one follows in its block.
    pub fn chain(&self, id: NodeId) -> Option<NodeId> {
        self.entries[id].chain.expand()
    }

    /// Whether the link from a node to its chain is glue.
    pub fn is_glued(&self, id: NodeId) -> bool {
        matches!(self[id], Node::CopyFromReg { .. })
            || self.chain(id).is_some_and(|before| matches!(self[before], Node::CopyToReg { .. }))
    }

    /// The last write before an effect in its block.
    pub fn write_before(&self, id: NodeId) -> Option<NodeId> {
        let before = self.chain(id)?;
        if self[before].effect() == Effect::Write { Some(before) } else { self.chain(before) }
    }

    /// The [`Node::Result`]s that follow a node.
    pub fn results(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let following = (id.as_u32() + 1..self.node_count() as u32).map(NodeId::from_u32);
        following.take_while(|&next| self[next] == Node::Result)
    }

    /// The node that leaves a block, unless it just goes on to its successor.
    pub fn exit(&self, block: BlockId) -> Option<NodeId> {
        self.blocks[block as usize].last_write.expand().filter(|&id| self[id].effect() == Effect::Exit)
    }

    /// Has a block leave in another way, to the same successors.
    pub fn replace_exit(&mut self, block: BlockId, node: Node) {
        let exit = self.exit(block).expect("the block has an exit");
        self.entries[exit].node = node;
    }

    pub fn constant(&self, id: NodeId) -> Option<u64> {
        match self[id] {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant, sign-extended from its type.
    pub fn signed_constant(&self, id: NodeId) -> Option<i64> {
        self.constant(id).map(|bits| sign_extend(bits, self.ty(id).bits()))
    }

    /// The bits of a constant vector.
    pub fn literal(&self, id: NodeId) -> Option<u128> {
        match self[id] {
            Node::Literal(literal) => Some(self.literals[literal]),
            _ => None,
        }
    }

    #[inline]
    pub fn visit_operands(&self, id: NodeId, visit: impl FnMut(NodeId)) {
        self.visit_operands_of(&self[id], visit);
    }

    #[inline]
    pub fn visit_operands_of(&self, node: &Node, mut visit: impl FnMut(NodeId)) {
        match *node {
            Node::Target(node) => node.visit_operands(self, &mut visit),
            node if let Some(list) = node.list() => self.list(list).iter().copied().for_each(visit),
            node => _ = node.map(visit),
        }
    }

    /// Gives each block the number that `new_ids` has for it. `old_ids` lists the blocks that stay.
    pub fn renumber_blocks(&mut self, old_ids: &[BlockId], new_ids: &[BlockId]) {
        let old_count = self.blocks.len();
        for &old in old_ids {
            self.blocks.push(self.blocks[old as usize]);
        }
        self.blocks.drain(..old_count);
        for entry in self.entries.values_mut() {
            entry.block = new_ids[entry.block as usize];
        }
    }
}

impl Index<NodeId> for Dag {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.entries[id].node
    }
}
