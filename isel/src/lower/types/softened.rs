//! Floats on a target that has no instructions for them. Each is held as its bits, and arithmetic is a call.

use sedge_ir::{ConvertOp, FloatCond, IntCond, Type};

use crate::Routine::{self, *};
use crate::dag::Node;
use crate::lower::library::{by_width, routine_for};
use crate::lower::{Lowerer, Val};

fn is_scalar_float(ty: Type) -> bool {
    ty.is_float() && !ty.is_vector()
}

impl Lowerer<'_> {
    /// Carries out an operation, if it is on a scalar float.
    pub(super) fn soften(&mut self, node: Node<Val>, subject: Type, ty: Type) -> Option<Val> {
        let from_float = matches!(node, Node::Convert { operand, .. } if is_scalar_float(operand.ty));
        if !from_float && !is_scalar_float(subject) {
            return None;
        }
        Some(match node {
            _ if let Some(routine) = routine_for(&node, ty) => self.call_routine_for(routine, node, ty),
            Node::Convert { op: ConvertOp::Bitcast, operand } if from_float => {
                self.bitcast(self.whole(operand), ty)
            }
            Node::Convert { op: ConvertOp::Bitcast, operand } => {
                self.bitcast(operand, self.register_type(ty))
            }
            Node::Convert { op, operand } => self.convert_illegal(op, operand, ty),
            Node::FloatCompare { cond, lhs, rhs }
                if let Some(value) = self.compare_softly(cond, lhs, rhs) =>
            {
                value
            }
            Node::Unary { .. } | Node::Binary { .. } | Node::Ternary { .. } | Node::FloatCompare { .. } => {
                self.expand_operation(node, ty)
            }
            // The others only move bits.
            _ => {
                let node =
                    node.map(|operand| if operand.ty == subject { self.whole(operand) } else { operand });
                self.emit(node, self.register_type(ty))
            }
        })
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
        let order = self.call_routine(by_width(lhs.ty, routines)?, &[lhs, rhs], Type::I32);
        Some(self.compare_with(against_zero, order, 0))
    }
}
