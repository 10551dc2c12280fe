//! Short ways to emit an operation on any type, and to look at a lowered value.

use cranelift_entity::EntityRef;
use sedge_ir::{Align, BinaryOp, ConvertOp, FloatCond, IntCond, OverflowOp, Type, UnaryOp};

use super::{Form, Lowerer, Val};
use crate::dag::{Base, KnownBits, Node, NodeId, NodeList, low_mask};

impl Lowerer<'_> {
    /// A constant with these bits, zero-extended or truncated, in every lane of a vector.
    #[track_caller]
    pub fn int(&mut self, ty: Type, bits: u64) -> Val {
        self.wide_constant(ty, bits.into())
    }

    /// The same, sign-extended.
    #[track_caller]
    pub fn signed(&mut self, ty: Type, value: i64) -> Val {
        self.wide_constant(ty, value.into())
    }

    #[track_caller]
    fn wide_constant(&mut self, ty: Type, value: i128) -> Val {
        if ty.is_vector() {
            let scalar = self.wide_constant(ty.element(), value);
            return self.emit(Node::Splat { scalar }, ty);
        }
        let register = self.register_type(ty);
        let Form::Expanded(half) = self.form(register) else {
            return self.add(Node::Constant(value as u64 & low_mask(ty.bits())), register).retyped(ty);
        };
        let low = self.wide_constant(half, value);
        let high = self.wide_constant(half, value >> half.bits().min(i128::BITS - 1));
        self.pair(low, high).retyped(ty)
    }

    #[track_caller]
    pub fn float(&mut self, ty: Type, value: f64) -> Val {
        self.int(
            ty,
            if ty.element() == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() },
        )
    }

    /// The most negative integer, which has only its top bit set.
    pub fn sign_bit(&mut self, ty: Type) -> Val {
        let one = self.int(ty.element(), 1);
        let scalar = self.binary_with(BinaryOp::Shl, one, (ty.element_bits() - 1).into());
        if ty.is_vector() { self.emit(Node::Splat { scalar }, ty) } else { scalar }
    }

    #[track_caller]
    pub fn address(&mut self, base: Base, offset: i32) -> Val {
        self.add(Node::Address { base, offset }, self.shape.layout.address_type())
    }

    /// The address of a new stack slot.
    pub fn temporary(&mut self, size: u32, align: Align) -> Val {
        let slot = self.frame.slots.push((size, align.max(self.shape.slot_align)));
        self.target.address(self, Base::Slot(slot))
    }

    #[track_caller]
    pub fn unary(&mut self, op: UnaryOp, operand: Val) -> Val {
        self.emit(Node::Unary { op, operand }, operand.ty)
    }

    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        debug_assert_eq!(lhs.ty, rhs.ty, "{op}");
        self.emit(Node::Binary { op, lhs, rhs }, lhs.ty)
    }

    #[track_caller]
    pub fn binary_with(&mut self, op: BinaryOp, lhs: Val, rhs: u64) -> Val {
        let rhs = self.int(lhs.ty, rhs);
        self.binary(op, lhs, rhs)
    }

    #[track_caller]
    pub fn not(&mut self, operand: Val) -> Val {
        let ones = self.signed(operand.ty, -1);
        self.binary(BinaryOp::Xor, operand, ones)
    }

    #[track_caller]
    pub fn negate(&mut self, operand: Val) -> Val {
        let zero = self.int(operand.ty, 0);
        self.binary(BinaryOp::Sub, zero, operand)
    }

    /// All ones if the operand is negative, and otherwise zero.
    #[track_caller]
    pub fn sign_mask(&mut self, operand: Val) -> Val {
        self.binary_with(BinaryOp::AShr, operand, (operand.ty.element_bits() - 1).into())
    }

    #[track_caller]
    pub fn compare(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Val {
        debug_assert_eq!(lhs.ty, rhs.ty, "{cond}");
        self.emit(Node::IntCompare { cond, lhs, rhs }, lhs.ty.with_element(Type::I1))
    }

    #[track_caller]
    pub fn compare_with(&mut self, cond: IntCond, lhs: Val, rhs: u64) -> Val {
        let rhs = self.int(lhs.ty, rhs);
        self.compare(cond, lhs, rhs)
    }

    #[track_caller]
    pub fn compare_floats(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Val {
        self.emit(Node::FloatCompare { cond, lhs, rhs }, lhs.ty.with_element(Type::I1))
    }

    /// The wrapped result, and whether it wrapped.
    #[track_caller]
    pub fn checked(&mut self, op: OverflowOp, lhs: Val, rhs: Val) -> (Val, Val) {
        let wrapped = self.binary(op.wrapping(), lhs, rhs);
        (wrapped, self.emit(Node::Overflows { op, lhs, rhs, wrapped }, lhs.ty.with_element(Type::I1)))
    }

    #[track_caller]
    pub fn select(&mut self, cond: Val, if_true: Val, if_false: Val) -> Val {
        debug_assert_eq!(if_true.ty, if_false.ty);
        self.emit(Node::Select { cond, if_true, if_false }, if_true.ty)
    }

    /// Does nothing if the operand has the type already.
    #[track_caller]
    pub fn convert(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Val {
        if operand.ty == ty { operand } else { self.emit(Node::Convert { op, operand }, ty) }
    }

    #[track_caller]
    pub fn bitcast(&mut self, operand: Val, ty: Type) -> Val {
        self.convert(ConvertOp::Bitcast, operand, ty)
    }

    /// Truncates or zero-extends.
    #[track_caller]
    pub fn resize(&mut self, operand: Val, ty: Type) -> Val {
        let narrows = ty.element_bits() < operand.ty.element_bits();
        self.convert(if narrows { ConvertOp::Truncate } else { ConvertOp::ZeroExtend }, operand, ty)
    }

    /// Truncates or sign-extends.
    #[track_caller]
    pub fn resize_signed(&mut self, operand: Val, ty: Type) -> Val {
        let narrows = ty.element_bits() < operand.ty.element_bits();
        self.convert(if narrows { ConvertOp::Truncate } else { ConvertOp::SignExtend }, operand, ty)
    }

    pub fn add_list(&mut self, values: &[Val]) -> NodeList {
        NodeList::from_iter(values.iter().map(|value| value.node), &mut self.dag.lists)
    }

    /// A node under its own type.
    pub fn val(&self, node: NodeId) -> Val {
        Val { node, ty: self.dag.ty(node) }
    }

    /// How a value is made.
    #[inline(always)]
    pub fn view(&self, value: Val) -> Node<Val> {
        self.dag[value.node].map(|operand| self.val(operand))
    }

    /// The bits of a scalar constant that fits a register.
    pub fn constant(&self, value: Val) -> Option<u64> {
        self.dag.constant(value.node).map(|bits| bits & low_mask(value.ty.element_bits()))
    }

    /// The operands of `value`, if it is this operation with a constant on the right.
    pub fn with_constant(&self, value: Val, wanted: BinaryOp) -> Option<(Val, u64)> {
        match self.dag[value.node] {
            Node::Binary { op, lhs, rhs } if op == wanted => Some((self.val(lhs), self.dag.constant(rhs)?)),
            _ => None,
        }
    }

    /// What is known of the whole register that holds a scalar.
    pub fn known(&self, value: Val) -> KnownBits {
        self.context.known[value.node.index()]
    }
}
