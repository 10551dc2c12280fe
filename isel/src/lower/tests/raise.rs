//! Turns a lowered DAG back into IR, node for node, so that the interpreter can run it.

use rustc_hash::FxHashMap;
use sedge_ir::builder::Builder;
use sedge_ir::{BinaryOp, ConvertOp, Function, IntCond, Signature, Type, Value};

use super::target::MOST_PARTS;
use crate::dag::{Dag, Node, NodeId};
use crate::lower::integers_like;
use crate::mir::PReg;

/// What a promoted parameter has above its own bits. Both the lowest bit and the highest are set.
const JUNK: i128 = i128::from_ne_bytes([0xa5; _]);

struct Raiser<'d> {
    dag: &'d Dag,
    b: Builder,
    images: FxHashMap<NodeId, Value>,
}

/// The function has one block and one result.
pub fn raise(dag: &Dag, signature: &Signature) -> Function {
    let (mut raiser, mut parts) =
        (Raiser { dag, b: Builder::new(signature), images: FxHashMap::default() }, Vec::new());
    for &id in dag.scheduled(0) {
        match dag[id] {
            Node::Entry | Node::Return => {}
            Node::CopyToReg { value, .. } => parts.push(raiser.value(value)),
            Node::TrapIf { cond, code } => {
                let cond = raiser.condition(cond);
                raiser.b.trap_if(cond, code);
            }
            _ => _ = raiser.value(id),
        }
    }
    let result = raiser.join(&parts, signature.results[0].ty);
    raiser.b.ret(&[result]);
    raiser.b.finish().unwrap()
}

impl Raiser<'_> {
    fn value(&mut self, id: NodeId) -> Value {
        if !self.images.contains_key(&id) {
            let node = self.dag[id].map(|operand| self.value(operand));
            let image = self.operation(id, node, self.dag.ty(id));
            self.images.insert(id, image);
        }
        self.images[&id]
    }

    fn operation(&mut self, id: NodeId, node: Node<Value>, ty: Type) -> Value {
        let b = &mut self.b;
        let narrow = match node {
            Node::Constant(bits) => return b.bits(ty, bits),
            Node::Literal(literal) => b.int(Type::I128, self.dag.literals[literal] as i128),
            Node::CopyFromReg { reg } => return self.part(reg, ty),
            Node::Unary { op, operand } => return b.unary(op, operand),
            Node::Binary { op, lhs, rhs } => return b.binary(op, lhs, rhs),
            Node::Ternary { op, operands } => return b.ternary(op, operands),
            Node::Overflows { op, lhs, rhs, .. } => b.overflow(op, lhs, rhs).1,
            Node::IntCompare { cond, lhs, rhs } => b.int_compare(cond, lhs, rhs),
            Node::FloatCompare { cond, lhs, rhs } => b.float_compare(cond, lhs, rhs),
            Node::Select { if_true, if_false, .. } if let Node::Select { cond, .. } = self.dag[id] => {
                let cond = self.condition(cond);
                return self.b.select(cond, if_true, if_false);
            }
            Node::Convert { op, operand } => return b.convert(op, operand, ty),
            Node::SignExtendFrom { bits, operand } => {
                let low = b.convert(ConvertOp::Truncate, operand, Type::int(bits.into()));
                return b.convert(ConvertOp::SignExtend, low, ty);
            }
            Node::Splat { scalar } => return b.splat(scalar, ty.lanes()),
            Node::ExtractLane { vector, index } => return b.extract_lane(vector, index),
            Node::InsertLane { vector, index, scalar } => return b.insert_lane(vector, index, scalar),
            Node::BuildVector { lanes } => return self.vector(self.dag.list(lanes), ty),
            _ => panic!("{node:?} cannot be raised"),
        };
        let op = match node {
            Node::Literal(_) => ConvertOp::Bitcast,
            _ if ty.is_vector() => ConvertOp::SignExtend,
            _ => ConvertOp::ZeroExtend,
        };
        self.b.convert(op, narrow, ty)
    }

    /// A target may look at any of the bits.
    fn condition(&mut self, id: NodeId) -> Value {
        let (value, zero) = (self.value(id), self.b.bits(self.dag.ty(id), 0));
        self.b.int_compare(IntCond::Ne, value, zero)
    }

    fn vector(&mut self, lanes: &[NodeId], ty: Type) -> Value {
        let empty = self.b.unspecified(ty);
        lanes.iter().zip(0..).fold(empty, |vector, (&lane, index)| {
            let (scalar, index) = (self.value(lane), self.b.int(Type::I32, index));
            self.b.insert_lane(vector, index, scalar)
        })
    }

    fn part(&mut self, PReg(register): PReg, ty: Type) -> Value {
        let whole = self.b.param((register / MOST_PARTS).into());
        let (bits, start) = (self.b.ty(whole).bits(), u32::from(register % MOST_PARTS) * ty.bits());
        if self.b.ty(whole) == ty {
            return whole;
        }
        let wide = Type::int(bits.max(start + ty.bits()) + 1);
        let (extended, junk) =
            (self.b.convert(ConvertOp::ZeroExtend, whole, wide), self.b.int(wide, JUNK.unbounded_shl(bits)));
        let (soiled, start) = (self.b.binary(BinaryOp::Or, extended, junk), self.b.int(wide, start.into()));
        let shifted = self.b.binary(BinaryOp::LShr, soiled, start);
        self.b.convert(ConvertOp::Truncate, shifted, ty)
    }

    fn join(&mut self, parts: &[Value], ty: Type) -> Value {
        let part_type = self.b.ty(parts[0]);
        if part_type == ty {
            return parts[0];
        }
        let wide = Type::int(parts.len() as u32 * part_type.bits() + 1);
        let (zero, step) = (self.b.int(wide, 0), self.b.int(wide, part_type.bits().into()));
        let whole = parts.iter().rev().fold(zero, |high, &part| {
            let (high, low) =
                (self.b.binary(BinaryOp::Shl, high, step), self.b.convert(ConvertOp::ZeroExtend, part, wide));
            self.b.binary(BinaryOp::Or, high, low)
        });
        self.b.convert(ConvertOp::Truncate, whole, integers_like(ty))
    }
}
