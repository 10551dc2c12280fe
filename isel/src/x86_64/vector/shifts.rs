//! Shifts. The machine shifts all lanes by one count, has no shift of bytes, and none that keeps
//! the sign of 64-bit lanes.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{ConvertOp, IntCond, Type};

use super::instructions::{by_lane, picking};
use super::{BYTES, DWORDS, QWORDS, VectorLowerer, WORDS};
use crate::lower::{Val, Vals};
use crate::x86_64::inst::Sse::{self, *};

/// The forms with a count in an immediate and in a register. Bytes are shifted as words.
fn instructions(op: BinaryOp, ty: Type) -> Option<(Sse, Sse)> {
    let [words, dwords, qwords] = match op {
        ShlUnchecked => [(PsllwImm, Psllw), (PslldImm, Pslld), (PsllqImm, Psllq)].map(Some),
        LShrUnchecked => [(PsrlwImm, Psrlw), (PsrldImm, Psrld), (PsrlqImm, Psrlq)].map(Some),
        _ => return by_lane(ty, [None, Some((PsrawImm, Psraw)), Some((PsradImm, Psrad)), None]),
    };
    by_lane(ty, [words, words, dwords, qwords])
}

impl VectorLowerer<'_, '_> {
    pub(super) fn lower_shift(&mut self, op: BinaryOp, value: Val, counts: Val) -> Option<Val> {
        let last = u64::from(value.ty.element_bits() - 1);
        let unchecked = match op {
            Shl => ShlUnchecked,
            LShr => LShrUnchecked,
            AShr => AShrUnchecked,
            _ => op,
        };
        let Some(mut count) = self.splat_scalar(counts) else {
            return (op == unchecked).then(|| self.shift_each(op, value, counts));
        };
        if op != unchecked || self.constant(count).is_some() {
            count = self.binary_with(And, count, last);
        }
        Some(match (unchecked, self.constant(count)) {
            (ShlUnchecked, Some(1)) => self.binary(Add, value, value),
            (AShrUnchecked, Some(count)) if count == last && matches!(value.ty, BYTES | QWORDS) => {
                self.negative_lanes(value)
            }
            _ => self.shift_all(unchecked, value, count),
        })
    }

    /// Lanes of -1 where a lane is negative, and of 0 elsewhere.
    pub(super) fn negative_lanes(&mut self, value: Val) -> Val {
        if value.ty == QWORDS && !self.features.sse42 {
            let signs = self.sse_shift(PsradImm, value, u32::BITS - 1, DWORDS);
            return self.sse_unary(Pshufd, picking([1, 1, 3, 3]), signs, QWORDS);
        }
        let zeros = self.int(value.ty, 0);
        self.compare_lanes(IntCond::SGt, zeros, value)
    }

    /// Shifts every lane by one scalar.
    fn shift_all(&mut self, op: BinaryOp, value: Val, count: Val) -> Val {
        let ty = value.ty;
        let Some((by_immediate, by_register)) = instructions(op, ty) else {
            let counts = self.splat(count, ty);
            return self.shift_keeping_sign(value, counts);
        };
        let shifted = match self.constant(count) {
            Some(count) => self.sse_shift(by_immediate, value, count as u32, ty),
            None => {
                let (count, zero) = (self.resize(count, Type::I32), self.int(Type::I32, 0));
                let count = self.build_vector(&[count, zero, zero, zero]);
                self.sse(by_register, value, count, ty)
            }
        };
        if ty != BYTES {
            return shifted;
        }
        let ones = self.signed(Type::I8, -1);
        let own_bits = self.binary(op, ones, count);
        let own_bits = self.splat(own_bits, ty);
        self.binary(And, shifted, own_bits)
    }

    /// With `s` the place where the sign lands, `x >>signed n` is `((x >> n) ^ s) - s`.
    fn shift_keeping_sign(&mut self, value: Val, counts: Val) -> Val {
        let sign = self.sign_bit(value.ty);
        let [shifted, sign] = [value, sign].map(|lanes| self.binary(LShrUnchecked, lanes, counts));
        let flipped = self.binary(Xor, shifted, sign);
        self.binary(Sub, flipped, sign)
    }

    /// Shifts each lane by its own count.
    fn shift_each(&mut self, op: BinaryOp, value: Val, counts: Val) -> Val {
        let is_constant = self.dag.literal(counts.node).is_some();
        match (op, value.ty) {
            (ShlUnchecked, BYTES | WORDS | DWORDS) if is_constant => {
                let ones = self.int(value.ty, 1);
                let powers = self.binary(op, ones, counts);
                self.binary(Mul, value, powers)
            }
            (ShlUnchecked, DWORDS) => {
                let powers = self.powers_of_two(counts);
                self.binary(Mul, value, powers)
            }
            (_, BYTES | WORDS) => self.shift_by_steps(op, value, counts),
            _ => match instructions(op, value.ty) {
                Some((_, by_register)) => self.shift_lane_by_lane(by_register, value, counts),
                None => self.shift_keeping_sign(value, counts),
            },
        }
    }

    /// Makes each count the exponent of a float. 2^31 is out of range, which gives just that pattern.
    fn powers_of_two(&mut self, counts: Val) -> Val {
        let exponents = self.binary_with(Shl, counts, (f32::MANTISSA_DIGITS - 1).into());
        let powers = self.binary_with(Add, exponents, 1.0_f32.to_bits().into());
        self.sse_unary(Cvttps2Dq, 0, powers, DWORDS)
    }

    /// One step for each bit of the counts, taken in the lanes where it is set.
    fn shift_by_steps(&mut self, op: BinaryOp, mut value: Val, counts: Val) -> Val {
        for step in (0..value.ty.element_bits().ilog2()).map(|bit| 1 << bit) {
            let bit = self.binary_with(And, counts, step);
            let (is_set, shifted) =
                (self.compare_with(IntCond::Eq, bit, step), self.binary_with(op, value, step));
            value = self.select(is_set, shifted, value);
        }
        value
    }

    /// Shifts the whole register by each count in turn, and keeps one lane of each result.
    fn shift_lane_by_lane(&mut self, op: Sse, value: Val, counts: Val) -> Val {
        let ty = value.ty;
        let wide_counts = self.convert(ConvertOp::ZeroExtend, counts, ty.with_element(Type::I64));
        let shift = |lane| {
            let count = self.shuffle(wide_counts, wide_counts, &[Some(lane as u16), None]);
            self.sse(op, value, count, ty)
        };
        let shifted: Vals = (0..ty.lanes()).map(shift).collect();
        if let [first, last] = shifted[..] {
            return self.shuffle(first, last, &[Some(0), Some(3)]);
        }
        let first = self.sse_with(Shufps, picking([0, 0, 1, 1]), shifted[0], shifted[1], ty);
        let last = self.sse_with(Shufps, picking([2, 2, 3, 3]), shifted[2], shifted[3], ty);
        self.sse_with(Shufps, picking([0, 2, 0, 2]), first, last, ty)
    }
}
