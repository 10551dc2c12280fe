//! Selection rules for PTX.

mod arithmetic;
mod atomics;
mod conditions;
mod control;
mod memory;

use sedge_ir::{ConvertOp, Type, space};

use super::Ptx;
use super::inst::{self, Inst, Operand};
use super::node::{self, Operation};
use crate::dag::{Dag, Node, NodeId, sign_extend};
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::Select;

type Selector<'a> = crate::select::Selector<'a, Ptx>;

impl Select for Ptx {
    type Inst = Inst;

    fn class(ty: Type) -> RegClass {
        inst::class(ty)
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        match s.dag[id] {
            _ if let Some((operation, operands)) = node::view(s.dag, id) => {
                s.own_node(id, operation, operands)
            }
            Node::Load { address, narrow, access } => s.load(&[id], address, narrow, access),
            Node::Store { address, value, narrow, access } => s.store(&[value], address, narrow, access),
            Node::AtomicUpdate { .. } | Node::CompareExchange { .. } | Node::Fence { .. } => s.atomic(id),
            Node::CastSpace { space, to_generic, operand } => s.cast_space(id, space, to_generic, operand),
            Node::Binary { op, lhs, rhs } => s.binary(id, op, lhs, rhs),
            Node::Unary { op, operand } => s.unary(id, op, operand),
            Node::Ternary { op, operands } => s.ternary(id, op, operands),
            Node::Convert { op, operand } => s.convert(id, op, operand),
            Node::SignExtendFrom { bits, operand } => {
                let operand = s.register(operand);
                s.define(id, &format!("cvt.{}.s{bits}", typed('s', s.dag.ty(id))), [operand]);
            }
            Node::IntCompare { .. } | Node::FloatCompare { .. } => s.truth_value(id, id),
            Node::Select { cond, if_true, if_false } => s.select(id, cond, if_true, if_false),
            Node::Alloca { size, align } => {
                let size = s.register(size);
                s.define(id, "alloca.u64", [size, literal(align.bytes())]);
            }
            Node::StackSave => s.define(id, "stacksave.u64", []),
            Node::StackRestore { saved } => {
                let saved = s.register(saved);
                s.put("stackrestore.u64", [saved]);
            }
            Node::Entry | Node::Result => {}
            _ => s.control(id),
        }
    }

    fn constant(s: &mut Selector<'_>, leaf: NodeId, dst: VReg) -> Inst {
        let (dst, ty) = (Operand::Register(dst), typed('b', s.dag.ty(leaf)));
        match s.dag[leaf] {
            Node::Address { base, offset } => {
                let function = Operand::Symbol(base.callee().expect("only a function has no wrapper"));
                let more = if offset == 0 { String::new() } else { format!("\nadd.s64 $0, $0, {offset};") };
                Inst::Text { text: format!("mov.u64 $0, $1;{more}"), operands: vec![dst, function] }
            }
            _ => statement(&format!("mov.{ty}"), [dst, s.operand(leaf)]),
        }
    }

    fn is_costly(_: &Dag, _: NodeId) -> bool {
        false
    }

    fn alias(dag: &Dag, id: NodeId) -> Option<NodeId> {
        match dag[id] {
            Node::Convert { op: ConvertOp::Bitcast, operand } => Some(operand),
            Node::CastSpace { space: space::GENERIC, operand, .. } => Some(operand),
            _ => None,
        }
    }

    fn jump(target: BlockId) -> Inst {
        Inst::Jump { target }
    }
}

/// A type as an instruction's suffix. `kind` is `b`, `s` or `u`, and is ignored for a float.
fn typed(kind: char, ty: Type) -> String {
    format!("{}{}", if ty.is_float() { 'f' } else { kind }, ty.bits())
}

fn sign_of(is_signed: bool) -> char {
    if is_signed { 's' } else { 'u' }
}

fn literal(value: impl ToString) -> Operand {
    Operand::Literal(value.to_string())
}

/// `$first, $first + 1` and so on, for so many operands.
fn holes(first: usize, count: usize) -> String {
    (first..first + count).map(|index| format!("${index}")).collect::<Vec<_>>().join(", ")
}

fn statement(mnemonic: &str, operands: impl IntoIterator<Item = Operand>) -> Inst {
    let operands: Vec<_> = operands.into_iter().collect();
    Inst::Text {
        text: format!("{mnemonic} {}", holes(0, operands.len())).trim_end().to_owned() + ";",
        operands,
    }
}

impl Selector<'_> {
    fn own_node(&mut self, id: NodeId, operation: Operation, operands: &[NodeId]) {
        match operation {
            Operation::Wrapper => {
                let name = self.variable(operands[0]);
                self.define(id, "mov.u64", [name]);
            }
            Operation::ToPredicate => {
                let predicate = Operand::Register(self.predicate(operands[0]));
                self.define(id, "mov.pred", [predicate]);
            }
            Operation::FromPredicate => self.truth_value(id, id),
            Operation::LoadVector { .. } | Operation::StoreVector { .. } => {
                self.vector_access(id, operation, operands)
            }
            _ => self.part_of_call(id, operation, operands),
        }
    }

    #[track_caller]
    fn put(&mut self, mnemonic: &str, operands: impl IntoIterator<Item = Operand>) {
        self.emit(statement(mnemonic, operands));
    }

    #[track_caller]
    fn put_text(&mut self, text: String, operands: impl IntoIterator<Item = Operand>) {
        self.emit(Inst::Text { text, operands: operands.into_iter().collect() });
    }

    /// Has an instruction give a node's value as its first operand.
    #[track_caller]
    fn define(&mut self, id: NodeId, mnemonic: &str, inputs: impl IntoIterator<Item = Operand>) {
        let dst = self.result(id);
        self.put(mnemonic, [dst].into_iter().chain(inputs));
    }

    /// An instruction whose result is a step on the way to a node's value.
    #[track_caller]
    fn step(&mut self, ty: Type, mnemonic: &str, inputs: impl IntoIterator<Item = Operand>) -> VReg {
        let dst = self.temp(ty);
        self.put(mnemonic, [Operand::Register(dst)].into_iter().chain(inputs));
        dst
    }

    fn result(&mut self, id: NodeId) -> Operand {
        Operand::Register(self.def(id))
    }

    fn register(&mut self, id: NodeId) -> Operand {
        Operand::Register(self.reg(id))
    }

    /// A register, or a constant as it is written for its type.
    fn operand(&mut self, id: NodeId) -> Operand {
        match (self.dag.constant(id), self.dag.ty(id)) {
            (Some(bits), Type::F32) => literal(format!("0f{bits:08X}")),
            (Some(bits), Type::F64) => literal(format!("0d{bits:016X}")),
            (Some(bits), ty) => literal(sign_extend(bits, ty.bits())),
            (None, _) => self.register(id),
        }
    }

    /// The nodes for the results of one that has several.
    fn results(&self, id: NodeId) -> Vec<NodeId> {
        self.dag.results(id).collect()
    }
}
