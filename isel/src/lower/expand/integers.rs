//! Expansions of integer arithmetic.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{IntCond, OverflowOp, TernaryOp, Type};

use crate::lower::{Lowerer, Val};

impl Lowerer<'_> {
    pub(super) fn expand_integer_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        Some(match op {
            Shl => self.shift_modulo(ShlUnchecked, lhs, rhs),
            LShr => self.shift_modulo(LShrUnchecked, lhs, rhs),
            AShr => self.shift_modulo(AShrUnchecked, lhs, rhs),
            RotateLeft => self.funnel_by_shifts(TernaryOp::FunnelShl, lhs, lhs, rhs),
            RotateRight => self.funnel_by_shifts(TernaryOp::FunnelShr, lhs, lhs, rhs),
            SMin => self.choose(IntCond::SLt, lhs, rhs),
            SMax => self.choose(IntCond::SGt, lhs, rhs),
            UMin => self.choose(IntCond::ULt, lhs, rhs),
            UMax => self.choose(IntCond::UGt, lhs, rhs),
            SAddSat => self.saturate(OverflowOp::SAdd, lhs, rhs),
            UAddSat => self.saturate(OverflowOp::UAdd, lhs, rhs),
            SSubSat => self.saturate(OverflowOp::SSub, lhs, rhs),
            USubSat => self.saturate(OverflowOp::USub, lhs, rhs),
            _ if lhs.ty.is_vector() => return None,
            UMulHigh => self.multiply_high_by_halves(lhs, rhs),
            SMulHigh => self.signed_multiply_high(lhs, rhs),
            SDiv => self.divide_magnitudes(lhs, rhs),
            SRem | URem => {
                let quotient = self.binary(if op == SRem { SDiv } else { UDiv }, lhs, rhs);
                self.remainder(lhs, rhs, quotient)
            }
            _ => return None,
        })
    }

    fn shift_modulo(&mut self, unchecked: BinaryOp, value: Val, count: Val) -> Val {
        let count = self.modulo_width(count);
        self.binary(unchecked, value, count)
    }

    pub(super) fn modulo_width(&mut self, count: Val) -> Val {
        let width = u64::from(count.ty.element_bits());
        match self.small_constant(count) {
            Some(constant) => self.int(count.ty, constant % width),
            None if width.is_power_of_two() => self.binary_with(And, count, width - 1),
            None => self.binary_with(URem, count, width),
        }
    }

    fn choose(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Val {
        let holds = self.compare(cond, lhs, rhs);
        self.select(holds, lhs, rhs)
    }

    fn saturate(&mut self, op: OverflowOp, lhs: Val, rhs: Val) -> Val {
        let (wrapped, overflows) = self.checked(op, lhs, rhs);
        let limit = match op {
            OverflowOp::UAdd => self.signed(lhs.ty, -1),
            OverflowOp::USub => self.int(lhs.ty, 0),
            // A result that wrapped has the wrong sign.
            _ => {
                let (sign, lowest) = (self.sign_mask(wrapped), self.sign_bit(lhs.ty));
                self.binary(Xor, sign, lowest)
            }
        };
        self.select(overflows, limit, wrapped)
    }

    pub(super) fn expand_overflow(&mut self, op: OverflowOp, lhs: Val, rhs: Val, wrapped: Val) -> Val {
        match op {
            OverflowOp::UAdd => self.compare(IntCond::ULt, wrapped, lhs),
            OverflowOp::USub => self.compare(IntCond::ULt, lhs, rhs),
            OverflowOp::SAdd => self.sign_differs_from_both(wrapped, lhs, rhs),
            OverflowOp::SSub => self.sign_differs_from_both(lhs, rhs, wrapped),
            OverflowOp::UMul => {
                let high = self.binary(UMulHigh, lhs, rhs);
                self.compare_with(IntCond::Ne, high, 0)
            }
            OverflowOp::SMul => {
                let (high, sign) = (self.binary(SMulHigh, lhs, rhs), self.sign_mask(wrapped));
                self.compare(IntCond::Ne, high, sign)
            }
        }
    }

    fn sign_differs_from_both(&mut self, value: Val, a: Val, b: Val) -> Val {
        let (from_a, from_b) = (self.binary(Xor, value, a), self.binary(Xor, value, b));
        let from_both = self.binary(And, from_a, from_b);
        self.compare_with(IntCond::SLt, from_both, 0)
    }

    /// Schoolbook multiplication with two digits. No partial sum exceeds the type.
    fn multiply_high_by_halves(&mut self, lhs: Val, rhs: Val) -> Val {
        let ((a_low, a_high), (b_low, b_high)) = (self.digits(lhs), self.digits(rhs));
        let low = self.binary(Mul, a_low, b_low);
        let carry = self.digits(low).1;
        let first = self.multiply_add(a_high, b_low, carry);
        let (first_low, first_high) = self.digits(first);
        let second = self.multiply_add(a_low, b_high, first_low);
        let second_high = self.digits(second).1;
        let high = self.multiply_add(a_high, b_high, first_high);
        self.binary(Add, high, second_high)
    }

    /// The low and high halves of a value, each zero-extended to its type.
    fn digits(&mut self, value: Val) -> (Val, Val) {
        let half = value.ty.bits() / 2;
        let low = self.resize(value, Type::int(half));
        (self.resize(low, value.ty), self.binary_with(LShr, value, half.into()))
    }

    fn multiply_add(&mut self, a: Val, b: Val, addend: Val) -> Val {
        let product = self.binary(Mul, a, b);
        self.binary(Add, product, addend)
    }

    /// Read as unsigned, a negative factor is 2^width too large, which adds the other to the high half.
    pub fn signed_multiply_high(&mut self, lhs: Val, rhs: Val) -> Val {
        let mut high = self.binary(UMulHigh, lhs, rhs);
        for (factor, other) in [(lhs, rhs), (rhs, lhs)] {
            let sign = self.sign_mask(factor);
            let excess = self.binary(And, sign, other);
            high = self.binary(Sub, high, excess);
        }
        high
    }

    fn divide_magnitudes(&mut self, lhs: Val, rhs: Val) -> Val {
        let (lhs_sign, rhs_sign) = (self.sign_mask(lhs), self.sign_mask(rhs));
        let (lhs, rhs) = (self.negate_if(lhs_sign, lhs), self.negate_if(rhs_sign, rhs));
        let (quotient, sign) = (self.binary(UDiv, lhs, rhs), self.binary(Xor, lhs_sign, rhs_sign));
        self.negate_if(sign, quotient)
    }

    /// `sign` is 0 or -1.
    pub(super) fn negate_if(&mut self, sign: Val, value: Val) -> Val {
        let flipped = self.binary(Xor, value, sign);
        self.binary(Sub, flipped, sign)
    }
}
