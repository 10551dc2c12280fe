//! What a rule can ask of the selector: registers for nodes, and what may be folded.

use cranelift_entity::EntityRef;
use sedge_ir::{Function, Module, Type};
use smallvec::SmallVec;

use super::{Select, Selector};
use crate::dag::{KnownBits, Node, NodeId};
use crate::mir::{BlockId, FrameNeeds, JumpTable, PReg, VReg, VRegData};

impl<T: Select> Selector<'_, T> {
    #[track_caller]
    pub fn emit(&mut self, inst: T::Inst) {
        self.out.insts.push(inst);
        if let Some(trace) = &mut self.context.trace {
            trace.add_instruction();
        }
    }

    /// Asks for a node's value in a register.
    #[inline]
    pub fn reg(&mut self, id: NodeId) -> VReg {
        if self.dag[id].is_leaf() { self.leaf_reg(id) } else { self.local_reg(id) }
    }

    /// The same, but a constant is made here even in a loop, since its register is about to be given away.
    pub fn local_reg(&mut self, mut id: NodeId) -> VReg {
        while let Some(alias) = T::alias(self.dag, id) {
            id = alias;
        }
        if self.dag[id].is_leaf() { self.make_constant(id) } else { self.def(id) }
    }

    /// The register that a node's rule must define.
    pub fn def(&mut self, id: NodeId) -> VReg {
        self.context.vregs[id.index()].expand().unwrap_or_else(|| {
            let vreg = self.temp(self.dag.ty(id));
            self.context.vregs[id.index()] = vreg.into();
            vreg
        })
    }

    /// The register for a value that an instruction gives on the side. If `id` is in this block and
    /// has that value, the users after this point take it from here, and only earlier ones from `id`.
    pub fn side_result(&mut self, id: Option<NodeId>, ty: Type) -> VReg {
        let twin = id.filter(|&id| self.is_local(id) && matches!(self.dag[id], Node::Binary { .. }));
        twin.and_then(|id| self.context.vregs[id.index()].take()).unwrap_or_else(|| self.temp(ty))
    }

    /// The node of this shape shortly before `id`, if there is one.
    pub fn twin(&self, id: NodeId, shape: Node) -> Option<NodeId> {
        self.shortly_before(id).find(|&before| self.dag[before] == shape)
    }

    /// A few nodes before `id`, of any block and the nearest first.
    pub fn shortly_before(&self, id: NodeId) -> impl Iterator<Item = NodeId> + use<T> {
        const WINDOW: usize = 16;
        (id.index().saturating_sub(WINDOW)..id.index()).rev().map(NodeId::new)
    }

    /// Whether a node was made just before the one being selected, and only comparisons have read it since.
    pub fn is_only_compared(&self, id: NodeId) -> bool {
        const WINDOW: usize = 8;
        let reads = |user: NodeId| {
            let mut is_read = false;
            self.dag.visit_operands(user, |operand| is_read |= operand == id);
            is_read && self.dag.is_live(user) && !matches!(self.dag[user], Node::IntCompare { .. })
        };
        let between = id.index() + 1..self.current.index();
        self.is_local(id) && between.len() <= WINDOW && !between.map(NodeId::new).any(reads)
    }

    /// Leaves a node to the rule for `maker`, which is earlier in this block and gives it on the side.
    pub fn delegate(&mut self, id: NodeId, maker: NodeId) {
        self.def(maker);
        self.context.delegated.entry(maker).or_default().push(id);
        if let Some(trace) = &mut self.context.trace {
            trace.delegated.push((id, maker));
        }
    }

    pub fn delegated(&self, maker: NodeId) -> &[NodeId] {
        self.context.delegated.get(&maker).map_or(&[], |nodes| nodes)
    }

    pub fn take_delegated(&mut self, maker: NodeId) -> SmallVec<[NodeId; 2]> {
        self.context.delegated.remove(&maker).unwrap_or_default()
    }

    pub fn temp(&mut self, ty: Type) -> VReg {
        self.out.body.vregs.push(VRegData { class: T::class(ty), is_constant: false })
    }

    /// Whether a later user has asked for this node's register.
    pub fn is_needed(&self, id: NodeId) -> bool {
        self.context.vregs[id.index()].is_some()
    }

    pub fn is_local(&self, id: NodeId) -> bool {
        self.dag.block(id) == self.block
    }

    /// Whether making a node here runs it no more often than making it in its own block.
    pub fn is_movable(&self, id: NodeId) -> bool {
        let cfg = &self.source.outline.cfg;
        self.is_local(id) || cfg.info(self.dag.block(id)).loop_header == cfg.info(self.block).loop_header
    }

    /// Whether a user here may make a node itself: it is in this block, or else movable and has no other user.
    #[inline]
    pub fn is_within_reach(&self, id: NodeId) -> bool {
        self.is_local(id) || (self.dag.uses(id) == 1 && self.is_movable(id))
    }

    /// A node that can be folded into its only user for nothing.
    pub fn sole_use(&self, id: NodeId) -> Option<Node> {
        (self.dag.uses(id) == 1 && self.is_local(id)).then(|| self.dag[id])
    }

    /// The address and the size in bytes of a load that its only user can make itself.
    pub fn foldable_load(&self, id: NodeId) -> Option<(NodeId, u32)> {
        let Node::Load { address, narrow, access } = self.dag[id] else { return None };
        let is_foldable =
            access.is_plain() && self.sole_use(id).is_some() && self.dag.chain(id) == self.memory;
        is_foldable.then(|| (address, narrow.map_or(self.dag.ty(id).bytes(), u32::from)))
    }

    /// The writes in this block before the node that is being selected, the latest first.
    pub fn earlier_writes(&self) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.memory, |&write| self.dag.write_before(write))
    }

    pub fn known(&self, id: NodeId) -> KnownBits {
        self.source.known[id.index()]
    }

    /// The embedder's position for a node.
    pub fn position(&self, id: NodeId) -> u32 {
        self.dag.origin(id).map_or(0, |inst| self.source.function.origin(inst).position)
    }

    pub fn function(&self) -> &Function {
        self.source.function
    }

    pub fn module(&self) -> &Module {
        self.source.module
    }

    pub fn frame(&self) -> &FrameNeeds {
        &self.out.frame
    }

    pub fn successors(&self) -> &[BlockId] {
        self.source.outline.cfg.successors.targets(self.block)
    }

    /// A table of the DAG as one of the machine function.
    pub fn jump_table(&mut self, table: JumpTable) -> JumpTable {
        let entries = &self.source.outline.jump_tables[table];
        let targets = entries.iter().map(|&successor| self.successors()[successor as usize]).collect();
        self.out.jump_tables.push(targets)
    }

    /// The values that are glued in front of a call or a return, with their registers.
    pub fn glued_inputs<C: Default + Extend<(VReg, PReg)>>(&mut self) -> C {
        let mut inputs = C::default();
        while let Some(copy) = self.memory
            && let Node::CopyToReg { reg, value } = self.dag[copy]
        {
            inputs.extend([(self.local_reg(value), reg)]);
            self.memory = self.dag.write_before(copy);
        }
        inputs
    }

    /// The values that are glued behind a call or the entry, if they are used.
    pub fn glued_outputs<C: FromIterator<(VReg, PReg)>>(&self, id: NodeId) -> C {
        let following = (id.index() + 1..self.dag.node_count()).map(NodeId::new);
        let copies = following.map_while(|copy| match self.dag[copy] {
            Node::CopyFromReg { reg } => Some((copy, reg)),
            _ => None,
        });
        copies.filter_map(|(copy, reg)| Some((self.context.vregs[copy.index()].expand()?, reg))).collect()
    }
}
