//! The second pass: combines and legalises the built DAG into one that a target can select.
//!
//! Everything goes through [`Lowerer::emit`], which takes an operation on values that are already
//! lowered, and returns its lowered value. Rewrites are written in terms of `emit` too, on any type,
//! so what they produce is combined and legalised in turn, and one pass is enough.
//!
//! This ends because each step goes down one of these orders: to a narrower or a legal type, to an
//! operation that is more basic, or to operands nearer the leaves. None depends on the size of the
//! function, so neither does the depth of the recursion.

mod builders;
mod bulk;
mod calls;
mod combine;
mod convention;
mod entry;
mod expand;
mod host_intrinsics;
mod induction;
mod library;
mod memory;
mod moves;
mod saved_registers;
mod sharing;
mod structs;
#[cfg(test)]
mod tests;
pub mod trace;
mod types;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use sedge_ir::graph::refill;
use sedge_ir::{BinaryOp, ConvertOp, Definition, ErrorKind, Module, Type};
use smallvec::SmallVec;

use crate::Unsupported;
use crate::build::Outline;
use crate::dag::{Base, Dag, KnownBits, Node, NodeId, NodeList};
use crate::mir::{BlockId, CodeAddress, FrameNeeds, Literal};
use crate::target::{Action, Placement, Shape, Target};
pub use convention::Prototype;
pub use library::routine_for;
pub use saved_registers::SavedRegisters;
use sharing::NodeTable;
use trace::{Operation, Trace, Treatment};
pub use types::Form;

/// A lowered value, and the type that it has for the program.
///
/// If that type is illegal, the node is the value's [`Form`]: a wider register, or a node that
/// lists its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Val {
    pub node: NodeId,
    pub ty: Type,
}

impl Val {
    /// The same node under another type of the same form, such as `i8` for `i32`.
    pub fn retyped(self, ty: Type) -> Val {
        Val { node: self.node, ty }
    }
}

/// Taking wide operations apart may multiply a function's nodes by so much, and add so many more.
const MOST_GROWTH: usize = 100;
const FREE_NODES: usize = 500_000;

pub type Vals = SmallVec<[Val; 16]>;

/// Memory that is kept from one function to the next.
#[derive(Default)]
pub struct LowerContext {
    /// For each built node, the lowered one.
    pub images: Vec<PackedOption<NodeId>>,
    /// For each lowered node.
    pub known: Vec<KnownBits>,
    table: NodeTable,
    literals: FxHashMap<u128, Literal>,
    pointers: induction::Pointers,
    /// The blocks that make a call, in order.
    callers: Vec<BlockId>,
    /// `None` unless the function is being explained.
    pub trace: Option<Box<Trace>>,
}

pub struct Lowerer<'a> {
    pub dag: &'a mut Dag,
    pub frame: &'a mut FrameNeeds,
    pub shape: Shape,
    /// Where this function's arguments are.
    pub incoming: Placement,
    target: &'a dyn Target,
    pub module: &'a Module,
    pub definition: Definition<'a>,
    outline: &'a Outline,
    built: &'a Dag,
    context: &'a mut LowerContext,
    results: entry::Results,
    error: Option<Unsupported>,
}

/// A function as the first pass left it.
pub struct Source<'a> {
    pub module: &'a Module,
    pub definition: Definition<'a>,
    pub outline: &'a Outline,
    pub built: &'a Dag,
}

impl LowerContext {
    pub fn lower(
        &mut self,
        target: &dyn Target,
        Source { module, definition, outline, built }: Source<'_>,
        dag: &mut Dag,
        frame: &mut FrameNeeds,
    ) -> Result<(), Unsupported> {
        dag.clear(built.blocks.len());
        refill(&mut self.images, built.node_count(), None.into());
        self.known.clear();
        self.table.clear(built.node_count());
        self.literals.clear();
        self.pointers.clear();
        self.callers.clear();
        let mut lowerer = Lowerer {
            dag,
            frame,
            shape: target.shape(),
            incoming: Placement::default(),
            target,
            module,
            definition,
            outline,
            built,
            context: self,
            results: entry::Results::default(),
            error: None,
        };
        outline.cfg.blocks().try_for_each(|block| lowerer.block(block))?;
        lowerer.count_loops();
        lowerer.frame.measure_slots();
        lowerer.error.map_or(Ok(()), Err)?;
        dag.count_uses(&outline.cfg.predecessors);
        Ok(())
    }
}

impl Lowerer<'_> {
    fn block(&mut self, block: BlockId) -> Result<(), Unsupported> {
        let built = self.built;
        self.dag.enter(block);
        if block == 0 {
            self.enter_function();
        } else {
            for &param in built.list(built.blocks[block as usize].params) {
                if built.is_live(param) {
                    let value = self.assemble(built.ty(param), &mut Lowerer::block_param);
                    self.bind(param, value);
                }
            }
            self.receive_pointers(block);
        }
        for &id in built.scheduled(block) {
            self.dag.origin = built.origin(id).into();
            self.trace_built(Some(id));
            self.node(id);
            self.limit_growth()?;
        }
        self.trace_built(None);
        if let &[successor] = self.outline.cfg.successors.targets(block) {
            self.pass_arguments(block, successor);
        }
        self.limit_growth()
    }

    fn limit_growth(&mut self) -> Result<(), Unsupported> {
        let most = FREE_NODES + MOST_GROWTH * self.built.node_count();
        if self.dag.node_count() <= most {
            return Ok(());
        }
        let cause = format!("its wide values, vectors and copies come to more than {most} operations");
        let outgrown = Unsupported { kind: ErrorKind::Outgrown, ..self.refusal(cause) };
        Err(self.error.take().unwrap_or(outgrown))
    }

    /// An `i1` crosses an edge as exactly 0 or 1, which is how it was most likely made.
    fn block_param(&mut self, part: Type) -> Val {
        let node = self.dag.add_param(self.register_type(part));
        self.note_known_bits(node);
        if part == Type::I1 {
            self.context.known[node.index()] = KnownBits::within(1);
        }
        Val { node, ty: part }
    }

    fn pass_arguments(&mut self, block: BlockId, successor: BlockId) {
        let built = self.built;
        let params = built.list(built.blocks[successor as usize].params);
        let mut parts = Vals::new();
        for (&arg, &param) in built.list(built.blocks[block as usize].args).iter().zip(params) {
            if built.is_live(param) {
                let arg = self.image(arg);
                self.take_apart(arg, &mut parts);
            }
        }
        for part in parts.iter_mut().filter(|part| part.ty == Type::I1) {
            *part = self.zero_extended(*part);
        }
        self.pass_pointers(block, successor, &mut parts);
        self.dag.blocks[block as usize].args = self.add_list(&parts);
    }

    fn node(&mut self, id: NodeId) {
        let ty = self.built.ty(id);
        let value = match self.built[id] {
            Node::Invoke { operands, signature, .. } => return self.invoke(id, operands, signature),
            Node::TailInvoke { operands, signature } => return self.tail_invoke(operands, signature),
            Node::Intrinsic { name, operands } => return self.intrinsic(id, name, operands),
            Node::Assembly { text, operands } => return self.assembly(id, text, operands),
            Node::Yield { values } => {
                let values = self.images(values);
                return self.leave_function(&values);
            }
            node @ (Node::EntryStack | Node::FrameAddress | Node::ReturnAddress)
                if self.shape.links_frames =>
            {
                self.address_from_frame_record(node)
            }
            node if !self.shape.exposes_frames
                && let Some(name) = node.frame_operation() =>
            {
                self.refuse(format!("this target has no `{name}`"));
                self.int(self.shape.layout.address_type(), 0)
            }
            Node::Load { .. } if self.shape.moves_misaligned && self.is_left_to_its_store(id) => return,
            Node::Store { .. } if self.shape.moves_misaligned && self.move_in_place_of(id) => return,
            Node::Result => return,
            Node::Words { words } => {
                let words = self.images(words);
                self.join_words(ty, &words)
            }
            Node::BuildVector { lanes } => {
                let lanes = self.images(lanes);
                self.build_vector(&lanes)
            }
            Node::Shuffle { lhs, rhs, order } => {
                let (lhs, rhs) = (self.image(lhs), self.image(rhs));
                self.shuffle(lhs, rhs, &self.built.lane_orders[order])
            }
            Node::Load { .. } | Node::Store { .. } if let Some(value) = self.access_by_pointer(id) => value,
            node => {
                let node = node.map(|operand| self.image(operand));
                match node {
                    Node::TrapIf { cond, .. } if self.is_ruled_out(cond) => return,
                    Node::AtomicUpdate { .. } if ty.is_float() => self.exchange_float(node, ty),
                    _ => self.emit(node, ty),
                }
            }
        };
        self.bind(id, value);
    }

    /// Whether a condition is false, or has just been checked.
    fn is_ruled_out(&self, cond: Val) -> bool {
        const MOST_WRITES: usize = 4;
        let last = self.dag.blocks[self.dag.current as usize].last_write.expand();
        let mut writes = std::iter::successors(last, |&write| self.dag.write_before(write)).take(MOST_WRITES);
        self.constant(cond) == Some(0)
            || writes
                .any(|id| matches!(self.dag[id], Node::TrapIf { cond: checked, .. } if checked == cond.node))
    }

    fn bind(&mut self, built: NodeId, value: Val) {
        self.context.images[built.index()] = value.node.into();
    }

    #[inline]
    fn image(&mut self, built: NodeId) -> Val {
        match self.context.images[built.index()].expand() {
            Some(node) => Val { node, ty: self.built.ty(built) },
            None => self.leaf(built),
        }
    }

    fn images(&mut self, list: NodeList) -> Vals {
        self.built.list(list).iter().map(|&id| self.image(id)).collect()
    }

    fn leaf(&mut self, built: NodeId) -> Val {
        let value = match self.built[built] {
            Node::Constant(bits) => self.int(self.built.ty(built), bits),
            Node::Address { base: Base::Label(label), .. } => {
                let addresses = &self.outline.block_addresses;
                let found = addresses.binary_search_by_key(&label, |&(block, _)| block);
                let address = found.map_or(CodeAddress { block: 0, offset: 0 }, |index| addresses[index].1);
                self.address_past(Base::Code(address.block), address.offset as i32)
            }
            Node::Address { base, offset } => self.address_past(base, offset),
            node => unreachable!("{node:?} is used before it is lowered"),
        };
        // What takes an instruction belongs to a block, which need not dominate the leaf's other users.
        if self.dag[value.node].is_leaf() {
            self.bind(built, value);
        }
        value
    }

    fn address_past(&mut self, base: Base, offset: i32) -> Val {
        let start = self.target.address(self, base);
        let offset = self.signed(start.ty, offset.into());
        self.binary(BinaryOp::Add, start, offset)
    }

    /// Combines and legalises one operation, whose result has type `ty`.
    #[track_caller]
    pub fn emit(&mut self, node: Node<Val>, ty: Type) -> Val {
        self.begin_step(|| Operation::Node(node.map(|operand| operand.node), subject_type(&node, ty)));
        let (treatment, value) = self.treat(node, ty);
        self.end_step(treatment, Some(value));
        value.retyped(ty)
    }

    #[inline(always)]
    fn treat(&mut self, mut node: Node<Val>, ty: Type) -> (Treatment, Val) {
        let subject = subject_type(&node, ty);
        if !self.has_legal_types(&node, subject) {
            return (Treatment::Types, self.legalize_types(node, subject, ty));
        }
        if let Some(combined) = self.combine(&mut node, ty) {
            return (Treatment::Combine, combined);
        }
        match self.target.action(&node, subject) {
            Action::Legal => (Treatment::Legal, self.legal(node, ty)),
            Action::Promote(wide) => (Treatment::Promote, self.promote_to(node, wide, ty)),
            Action::Custom if let Some(value) = self.target.lower(self, node, ty) => {
                (Treatment::Custom, self.inherit_known_bits(value, node, ty))
            }
            Action::Custom | Action::Expand => (Treatment::Expand, self.expand_operation(node, ty)),
            Action::LibCall(routine) => (Treatment::LibCall, self.call_routine_for(routine, node, ty)),
        }
    }

    fn has_legal_types(&self, node: &Node<Val>, subject: Type) -> bool {
        self.is_legal(subject)
            && match *node {
                Node::Convert { operand, .. } => self.is_legal(operand.ty),
                Node::ExtractLane { index, .. } | Node::InsertLane { index, .. } => {
                    index.ty == Type::I32
                        && self.constant(index).is_some_and(|lane| lane < subject.lanes().into())
                }
                Node::Bulk { .. } => false,
                Node::Alloca { size, .. } => size.ty == self.shape.layout.address_type(),
                _ => true,
            }
    }

    /// Adds a node that selection has a rule for.
    #[track_caller]
    pub fn legal(&mut self, mut node: Node<Val>, ty: Type) -> Val {
        match &mut node {
            Node::Select { cond, if_true, .. } if cond.ty.is_vector() => {
                *cond = self.wide_mask(*cond, integers_like(if_true.ty));
            }
            Node::Select { cond, .. } | Node::Branch { cond } | Node::TrapIf { cond, .. } => {
                *cond = self.zero_extended(*cond);
            }
            &mut (Node::IntCompare { lhs, .. } | Node::FloatCompare { lhs, .. }) if ty.is_vector() => {
                let wide = self.add(node, integers_like(lhs.ty));
                return self.mask(wide);
            }
            Node::Alloca { .. } | Node::StackSave | Node::StackRestore { .. } => self.frame.is_dynamic = true,
            _ => {}
        }
        self.add(node, self.register_type(ty)).retyped(ty)
    }

    /// Carries out a legal type's operation in a wider type.
    fn promote_to(&mut self, node: Node<Val>, wide: Type, ty: Type) -> Val {
        match node {
            Node::Convert { op: ConvertOp::UnsignedToFloat, operand } => {
                let operand = self.convert(ConvertOp::ZeroExtend, operand, wide);
                self.convert(ConvertOp::SignedToFloat, operand, ty)
            }
            Node::Convert { op: ConvertOp::FloatToUnsignedUnchecked, operand } => {
                let signed = self.convert(ConvertOp::FloatToSignedUnchecked, operand, wide);
                self.convert(ConvertOp::Truncate, signed, ty)
            }
            _ => self.promote_operation(node, wide, ty),
        }
    }

    /// Refuses the function. Lowering goes on, but its result is dropped.
    pub fn refuse(&mut self, cause: impl Into<String>) {
        if self.error.is_none() {
            self.error = Some(self.refusal(cause.into()));
        }
    }

    fn refusal(&self, cause: String) -> Unsupported {
        let origin = self.dag.origin.map(|inst| self.definition.body.origin(inst));
        Unsupported { origin, ..Unsupported::new(cause) }
    }
}

/// The type that decides how an operation is carried out.
fn subject_type(node: &Node<Val>, result: Type) -> Type {
    match *node {
        Node::IntCompare { lhs, .. } | Node::FloatCompare { lhs, .. } | Node::Overflows { lhs, .. } => lhs.ty,
        Node::ExtractLane { vector, .. } | Node::Reduce { vector, .. } => vector.ty,
        Node::Store { value, .. } => value.ty,
        _ => result,
    }
}

/// The integers, or the vector of them, of the same size as a type.
pub fn integers_like(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits()))
}
