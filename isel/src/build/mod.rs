//! The first pass: from IR to a DAG with the IR's own types.
//!
//! Pointers become integers, the traps of division become nodes of their own, and switches and
//! compound conditions become branches. The control-flow graph does not change after this pass.

mod branches;
mod edges;
mod indirect;
mod insts;
mod spaces;
mod switches;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use sedge_ir::graph::{DepthFirst, Graph, refill};
use sedge_ir::{BinaryOp, Block, Constant, ConvertOp, Definition, Function, IntCond, Module, Type, Value};
use smallvec::SmallVec;

use crate::Unsupported;
use crate::cfg::{BlockHints, Cfg};
use crate::dag::{Base, Dag, Node, NodeId, NodeList, low_mask};
use crate::mir::{BlockId, CodeAddress, FrameNeeds, FrameSlot, JumpTable};
use crate::target::{Shape, Target};
use edges::Edges;

/// What the first pass learns about a function, apart from its nodes.
#[derive(Default)]
pub struct Outline {
    pub cfg: Cfg,
    /// Each entry is an index into the successors of the block that jumps.
    pub jump_tables: PrimaryMap<JumpTable, Vec<u32>>,
    /// Sorted by block.
    pub block_addresses: Vec<(Block, CodeAddress)>,
    pub starts_va_list: bool,
    pub calls_returns_twice: bool,
}

/// Memory that is kept from one function to the next.
#[derive(Default)]
pub struct BuildContext {
    nodes: Vec<PackedOption<NodeId>>,
    graph: Graph,
    search: DepthFirst,
    edges: Edges,
    hints: Vec<BlockHints>,
}

struct Builder<'a> {
    module: &'a Module,
    definition: Definition<'a>,
    function: &'a Function,
    target: &'a dyn Target,
    shape: Shape,
    dag: &'a mut Dag,
    outline: &'a mut Outline,
    /// The node for each value that has been met.
    nodes: &'a mut [PackedOption<NodeId>],
    edges: &'a mut Edges,
    hints: &'a mut Vec<BlockHints>,
    indirect_jumps: indirect::IndirectJumps,
    /// Whether a call that may become a tail call should.
    frees_frame_early: bool,
}

impl BuildContext {
    pub fn build(
        &mut self,
        target: &dyn Target,
        module: &Module,
        definition: Definition<'_>,
        dag: &mut Dag,
        outline: &mut Outline,
    ) {
        let function = definition.body;
        let mut survey = self.survey(function, outline);
        survey.share_targets |= target.shape().is_text;
        dag.clear(function.block_count());
        refill(&mut self.nodes, function.values.len(), None.into());
        refill(&mut self.hints, function.block_count(), BlockHints::default());
        self.edges.clear(function.block_count());

        let mut builder = Builder {
            module,
            definition,
            function,
            target,
            shape: target.shape(),
            dag,
            frees_frame_early: !outline.calls_returns_twice && !outline.starts_va_list,
            outline,
            nodes: &mut self.nodes,
            edges: &mut self.edges,
            hints: &mut self.hints,
            indirect_jumps: survey,
        };
        for block in self.search.reverse_postorder() {
            builder.block(Block::from_u32(block));
        }
        let indirect_jumps = builder.indirect_jumps;

        self.edges.split(dag, &mut self.hints, &mut self.graph);
        outline.cfg.compute(&self.graph, &self.hints);
        dag.renumber_blocks(outline.cfg.old_ids(), outline.cfg.new_ids());
        dag.count_uses(&outline.cfg.predecessors);
        indirect_jumps.addresses(&outline.cfg, &mut outline.block_addresses);
    }

    /// Finds the reachable blocks, and what must be known of the whole function before any is built.
    fn survey(&mut self, function: &Function, outline: &mut Outline) -> indirect::IndirectJumps {
        use sedge_ir::InstData;

        outline.jump_tables.clear();
        outline.starts_va_list = false;
        outline.calls_returns_twice = false;
        self.graph.clear();
        let mut indirect_jumps = indirect::IndirectJumps::default();
        for block in function.blocks() {
            for &inst in function.insts(block) {
                match *function.inst(inst) {
                    InstData::VaStart { .. } => outline.starts_va_list = true,
                    InstData::Call { hints, .. } => outline.calls_returns_twice |= hints.returns_twice,
                    InstData::IndirectJump { table, .. } => {
                        indirect_jumps.note(&function.tables[table].edges)
                    }
                    _ => {}
                }
            }
            let terminator = function.terminator(block).expect("verified blocks have a terminator");
            self.graph.push(function.edges(terminator).map(|edge| edge.block.as_u32()));
        }
        self.search.compute(&self.graph);
        indirect_jumps
    }
}

/// Gives each slot of the IR the frame slot of the same number.
pub fn declare_slots(function: &Function, shape: Shape, frame: &mut FrameNeeds) -> Result<(), Unsupported> {
    for slot in function.slots.values() {
        let size = shape.layout.size_of(slot.element).checked_mul(slot.count);
        let size = size.ok_or_else(|| Unsupported::new("a stack slot exceeds 4 GiB"))?;
        frame.slots.push((size, slot.align.max(shape.slot_align)));
    }
    frame.declared_slots = frame.slots.len();
    Ok(())
}

impl Builder<'_> {
    fn block(&mut self, block: Block) {
        self.dag.enter(block.as_u32());
        for &param in self.function.params(block) {
            self.nodes[param.index()] = self.dag.add_param(self.ty(param)).into();
        }
        let insts = self.function.insts(block);
        let (&terminator, body) = insts.split_last().expect("verified blocks have a terminator");
        for (index, &inst) in body.iter().enumerate() {
            self.dag.origin = inst.into();
            if index + 1 == body.len() && self.try_tail_call(inst, terminator) {
                return;
            }
            self.inst(inst);
        }
        self.dag.origin = terminator.into();
        self.terminator(block, terminator);
    }

    fn ty(&self, value: Value) -> Type {
        self.shape.layout.resolve(self.function.ty(value))
    }

    #[inline]
    fn value(&mut self, value: Value) -> NodeId {
        self.nodes[value.index()].expand().unwrap_or_else(|| self.constant(value))
    }

    fn values(&mut self, values: impl IntoIterator<Item = Value>) -> NodeList {
        let nodes: SmallVec<[NodeId; 16]> = values.into_iter().map(|value| self.value(value)).collect();
        self.dag.add_list(&nodes)
    }

    fn constant(&mut self, value: Value) -> NodeId {
        let ty = self.ty(value);
        let address = |base, offset| Node::Address { base, offset };
        let node = match self.function.constant(value).expect("verified uses follow their definitions") {
            Constant::Bits(bits) => self.int(ty, bits),
            Constant::SizeOf(measured) => self.int(ty, self.shape.layout.size_of(measured).into()),
            // One fixed value, so that two uses cannot disagree about a check on it.
            Constant::Unspecified => self.int(ty, 0),
            Constant::Wide(wide) => {
                let words = &self.function.wide_ints[wide];
                let words: SmallVec<[NodeId; 4]> =
                    words.iter().map(|&word| self.int(Type::I64, word)).collect();
                let words = self.dag.add_list(&words);
                self.dag.add(Node::Words { words }, ty)
            }
            Constant::Vector(lanes) => {
                let lanes = self.values(self.function.list(lanes).iter().copied());
                self.dag.add(Node::BuildVector { lanes }, ty)
            }
            Constant::Symbol { symbol, offset } => {
                let base =
                    if self.module.symbols[symbol].is_import() { Base::Imported } else { Base::Defined };
                self.dag.add(address(base(symbol), offset), ty)
            }
            Constant::Slot(slot) => self.dag.add(address(Base::Slot(FrameSlot::new(slot.index())), 0), ty),
            Constant::BlockAddress(block) => self.dag.add(address(Base::Label(block), 0), ty),
        };
        if self.dag[node].is_leaf() {
            self.nodes[value.index()] = node.into();
        }
        node
    }

    /// A zero-extended constant, in every lane of a vector.
    fn int(&mut self, ty: Type, bits: u64) -> NodeId {
        let scalar = self.dag.add(Node::Constant(bits & low_mask(ty.element_bits())), ty.element());
        if ty.is_vector() { self.dag.add(Node::Splat { scalar }, ty) } else { scalar }
    }

    fn binary(&mut self, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> NodeId {
        self.dag.add(Node::Binary { op, lhs, rhs }, self.dag.ty(lhs))
    }

    fn binary_with(&mut self, op: BinaryOp, lhs: NodeId, rhs: u64) -> NodeId {
        let rhs = self.int(self.dag.ty(lhs), rhs);
        self.binary(op, lhs, rhs)
    }

    fn compare(&mut self, cond: IntCond, lhs: NodeId, rhs: NodeId) -> NodeId {
        self.dag.add(Node::IntCompare { cond, lhs, rhs }, self.dag.ty(lhs).with_element(Type::I1))
    }

    fn compare_with(&mut self, cond: IntCond, lhs: NodeId, rhs: u64) -> NodeId {
        let rhs = self.int(self.dag.ty(lhs), rhs);
        self.compare(cond, lhs, rhs)
    }

    /// Truncates an integer, or widens it by `extension`.
    fn resize(&mut self, operand: NodeId, element: Type, extension: ConvertOp) -> NodeId {
        let from = self.dag.ty(operand);
        let op = match from.element_bits().cmp(&element.element_bits()) {
            std::cmp::Ordering::Equal => return operand,
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Greater => ConvertOp::Truncate,
        };
        self.dag.add(Node::Convert { op, operand }, from.with_element(element))
    }

    fn resize_to_address(&mut self, operand: NodeId) -> NodeId {
        self.resize(operand, self.shape.layout.address_type(), ConvertOp::ZeroExtend)
    }

    fn new_block(&mut self) -> BlockId {
        self.edges.add_block(self.dag, self.hints)
    }

    fn hints(&mut self) -> &mut BlockHints {
        &mut self.hints[self.dag.current as usize]
    }
}
