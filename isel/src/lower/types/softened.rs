//! Floats on a target that has no instructions for them. Each is held as its bits, and arithmetic is a call.

use sedge_ir::{BinaryOp, ConvertOp, FloatCond, IntCond, Type, UnaryOp};

use crate::Routine::{self, *};
use crate::dag::Node;
use crate::lower::{Lowerer, Val};

fn is_scalar_float(ty: Type) -> bool {
    ty.is_float() && !ty.is_vector()
}

fn by_width(ty: Type, [single, double]: [Routine; 2]) -> Routine {
    if ty == Type::F32 { single } else { double }
}

impl Lowerer<'_> {
    /// Carries out an operation, if it is on a scalar float.
    pub(super) fn soften(&mut self, node: Node<Val>, subject: Type, ty: Type) -> Option<Val> {
        let routines = match node {
            Node::Convert { op, operand } if is_scalar_float(operand.ty) || is_scalar_float(ty) => {
                return Some(self.convert_softly(op, operand, ty));
            }
            _ if !is_scalar_float(subject) => return None,
            Node::FloatCompare { cond, lhs, rhs }
                if let Some(value) = self.compare_softly(cond, lhs, rhs) =>
            {
                return Some(value);
            }
            Node::Binary { op: BinaryOp::FAdd, .. } => [FAddF, FAdd],
            Node::Binary { op: BinaryOp::FSub, .. } => [FSubF, FSub],
            Node::Binary { op: BinaryOp::FMul, .. } => [FMulF, FMul],
            Node::Binary { op: BinaryOp::FDiv, .. } => [FDivF, FDiv],
            Node::Unary { op: UnaryOp::Sqrt, .. } => [SqrtF, Sqrt],
            Node::Unary { op: UnaryOp::Floor, .. } => [FloorF, Floor],
            Node::Unary { op: UnaryOp::Ceil, .. } => [CeilF, Ceil],
            Node::Unary { op: UnaryOp::RoundToZero, .. } => [TruncF, Trunc],
            Node::Unary { op: UnaryOp::RoundToEven, .. } => [RintF, Rint],
            Node::Ternary { .. } => [FmaF, Fma],
            Node::Unary { .. } | Node::Binary { .. } | Node::FloatCompare { .. } => {
                return Some(self.expand_operation(node, ty));
            }
            // The others only move bits.
            _ => {
                let node =
                    node.map(|operand| if operand.ty == subject { self.whole(operand) } else { operand });
                return Some(self.emit(node, self.register_type(ty)));
            }
        };
        Some(self.call_routine_for(by_width(subject, routines), node, ty))
    }

    /// `None` for the conditions that take two comparisons.
    fn compare_softly(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Option<Val> {
        use FloatCond::*;
        // With a NaN the order is 1.
        let (ordering, unordered) = ([CompareF, Compare], [UnorderedF, Routine::Unordered]);
        let (routines, against_zero) = match cond {
            OEq => (ordering, IntCond::Eq),
            UNe => (ordering, IntCond::Ne),
            OLt => (ordering, IntCond::SLt),
            OLe => (ordering, IntCond::SLe),
            UGt => (ordering, IntCond::SGt),
            UGe => (ordering, IntCond::SGe),
            Ordered => (unordered, IntCond::Eq),
            FloatCond::Unordered => (unordered, IntCond::Ne),
            OGt | OGe | ULt | ULe => return self.compare_softly(cond.swapped(), rhs, lhs),
            ONe | UEq => return None,
        };
        let order = self.call_routine(by_width(lhs.ty, routines), &[lhs, rhs], Type::I32);
        Some(self.compare_with(against_zero, order, 0))
    }

    fn convert_softly(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Val {
        use ConvertOp::*;
        let (int, float) = if operand.ty.is_float() { (ty, operand.ty) } else { (operand.ty, ty) };
        let routines = match (op, int) {
            (Bitcast, _) if is_scalar_float(operand.ty) => return self.bitcast(self.whole(operand), ty),
            (Bitcast, _) => return self.bitcast(operand, self.register_type(ty)),
            (ConvertOp::FloatExtend, _) => [Routine::FloatExtend; 2],
            (ConvertOp::FloatTruncate, _) => [Routine::FloatTruncate; 2],
            (SignedToFloat, Type::I32) => [FromI32F, FromI32],
            (SignedToFloat, Type::I64) => [FromI64F, FromI64],
            (UnsignedToFloat, Type::I32) => [FromU32F, FromU32],
            (UnsignedToFloat, Type::I64) => [FromU64F, FromU64],
            (FloatToSigned | FloatToSignedUnchecked, Type::I32) => [ToI32F, ToI32],
            (FloatToSigned | FloatToSignedUnchecked, Type::I64) => [ToI64F, ToI64],
            (FloatToUnsigned | FloatToUnsignedUnchecked, Type::I32) => [ToU32F, ToU32],
            (FloatToUnsigned | FloatToUnsignedUnchecked, Type::I64) => [ToU64F, ToU64],
            _ => return self.convert_illegal(op, operand, ty),
        };
        self.call_routine(by_width(float, routines), &[operand], ty)
    }
}
