//! IEEE arithmetic, from instructions that are not quite IEEE.
//!
//! Singles truncate, so they are worked out as doubles. That rounds twice, which is harmless for a sum or a
//! product. Doubles are exact but for a denormal operand, which counts as zero, so operands are first scaled
//! out of that range. Nothing branches.

use sedge_ir::{BinaryOp, Type};
use sedge_isa::spu::Opcode::{self, *};

use super::SpuLowerer;
use crate::lower::Val;
use crate::spu::WORD_BYTES;

/// Scaled up by 2 to this power, every denormal double is normal.
const SCALE: i32 = f64::MANTISSA_DIGITS as i32 + 1;
/// A double with any of these exponent bits is so large that adding a denormal does not change it.
const NOT_SMALL: u64 = 0x7800_0000_0000_0000;

#[derive(Clone, Copy)]
pub struct Format {
    pub bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub fn of(ty: Type) -> Format {
        let digits = if ty.element() == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        Format { bits: ty.element_bits(), fraction_bits: digits - 1 }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub fn exponent(self) -> u64 {
        self.sign() - self.least_normal()
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }
}

/// A float at the start of each doubleword, as the difference of two that are not denormal.
struct Lifted {
    value: Val,
    excess: Val,
    sign: Val,
    is_tiny: Val,
}

impl SpuLowerer<'_, '_> {
    pub(super) fn exact_arithmetic(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        let opcode = match op {
            BinaryOp::FAdd => Dfa,
            BinaryOp::FSub => Dfs,
            _ => Dfm,
        };
        match lhs.ty.element() {
            Type::F32 => self.through_doubles([lhs, rhs], |l, singles| {
                let doubles = singles.map(|single| l.widen_singles(single));
                l.run(opcode, doubles)
            }),
            _ if opcode == Dfm => self.multiply_doubles(lhs, rhs),
            _ => self.add_doubles(opcode, lhs, rhs),
        }
    }

    /// Rounds to singles the doubles that `compute` makes of the even words, and for a vector, of the odd ones.
    pub(super) fn through_doubles<const COUNT: usize>(
        &mut self,
        operands: [Val; COUNT],
        compute: impl Fn(&mut Self, [Val; COUNT]) -> Val,
    ) -> Val {
        let even = compute(self, operands);
        let even = self.run(Frds, [even]);
        if !operands[0].ty.is_vector() {
            return even;
        }
        let odd = operands.map(|operand| self.rotate_bytes(operand, WORD_BYTES));
        let odd = compute(self, odd);
        let odd = self.run(Frds, [odd]);
        let odd = self.words_moved_down(odd);
        self.run(Or, [even, odd])
    }

    pub(super) fn widen_singles(&mut self, singles: Val) -> Val {
        if let Some(bits) = self.constant(singles) {
            return self.float(Type::F64, f32::from_bits(bits as u32).into());
        }
        let Lifted { value, excess, sign, .. } = self.lift(Format::of(Type::F32), singles);
        let doubles = [value, excess].map(|part| self.run(Fesd, [part]));
        let difference = self.run(Dfs, doubles);
        self.run(Or, [difference, sign])
    }

    fn add_doubles(&mut self, opcode: Opcode, lhs: Val, rhs: Val) -> Val {
        let is_large =
            |value| self.constant(value).or(self.splat_constant(value)).is_some_and(|it| it & NOT_SMALL != 0);
        if is_large(lhs) || is_large(rhs) {
            return self.run(opcode, [lhs, rhs]);
        }
        let either = self.run(Or, [lhs, rhs]);
        let are_small = self.lacks_all(either, NOT_SMALL);
        let one = self.power_of_two(0);
        let [up, down] = [SCALE, -SCALE].map(|power| self.power_if(are_small, power, one));
        let scaled = [lhs, rhs].map(|operand| {
            let lifted = self.lift(Format::of(Type::F64), operand);
            self.scale(lifted, up)
        });
        let sum = self.run(opcode, scaled);
        self.run(Dfm, [sum, down])
    }

    /// A denormal factor is scaled up, and the other down. If that one then underflows, so does the product.
    fn multiply_doubles(&mut self, lhs: Val, rhs: Val) -> Val {
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.lift(Format::of(Type::F64), operand));
        let (lhs_is_tiny, rhs_is_tiny, one) = (lhs.is_tiny, rhs.is_tiny, self.power_of_two(0));
        let scaled = [(lhs, SCALE), (rhs, -SCALE)].map(|(factor, power)| {
            let otherwise = self.power_if(rhs_is_tiny, -power, one);
            let scale = self.power_if(lhs_is_tiny, power, otherwise);
            self.scale(factor, scale)
        });
        self.run(Dfm, scaled)
    }

    /// Gives a denormal or a zero the leading one of the least normal number.
    fn lift(&mut self, format: Format, floats: Val) -> Lifted {
        let at_start = |bits: u64| bits << (u64::BITS - format.bits);
        let [sign_bit, leading_one] =
            [format.sign(), format.least_normal()].map(|bits| self.in_every_lane(u64::BITS, at_start(bits)));
        let is_tiny = self.lacks_all(floats, at_start(format.exponent()));
        let (sign, lift) = (self.run(And, [floats, sign_bit]), self.run(And, [is_tiny, leading_one]));
        Lifted { value: self.run(Or, [floats, lift]), excess: self.run(Or, [sign, lift]), sign, is_tiny }
    }

    /// The sign is put back for the sake of a negative zero.
    fn scale(&mut self, Lifted { value, excess, sign, .. }: Lifted, factor: Val) -> Val {
        let excess = self.run(Dfm, [excess, factor]);
        let product = self.run(Dfms, [value, factor, excess]);
        self.run(Or, [product, sign])
    }

    /// A mask in the high word of each doubleword, where all of these bits are. Every use of it has zeros in the low word.
    fn lacks_all(&mut self, register: Val, bits: u64) -> Val {
        let tested = self.run_with(And, register, (bits >> u32::BITS) as i32);
        self.run_with(Ceq, tested, 0)
    }

    fn power_if(&mut self, mask: Val, power: i32, otherwise: Val) -> Val {
        let chosen = self.power_of_two(power);
        self.run(Selb, [otherwise, chosen, mask])
    }

    fn power_of_two(&mut self, power: i32) -> Val {
        self.in_every_lane(u64::BITS, 2_f64.powi(power).to_bits())
    }
}
