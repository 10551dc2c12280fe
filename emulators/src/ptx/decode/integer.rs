//! Instructions on integers, bits and predicates.

use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::syntax::{Constant, Operand};

use super::{BITS, Decoder, Modifiers, Operands, Result, SIGNED, UNSIGNED};
use crate::ptx::instruction::{Destination, Source, header};
use crate::ptx::operation::{Bits, Integer, Operation, Permutation};

const NUMBERS: &[&[Type]] = &[UNSIGNED, SIGNED];
const WORDS: &[&[Type]] = &[&[U32, S32]];
const LONG_NUMBERS: &[&[Type]] = &[&[U32, S32, U64, S64]];
const LONG_BITS: &[&[Type]] = &[&[B32, B64]];
const CARRY: Destination = Destination::narrow(header::CARRY);

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Low,
    High,
    Wide,
}

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn integer(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let saturates = matches!(m.mnemonic, "add" | "sub") && m.take("sat");
        let (operation, allowed, sources) = match m.mnemonic {
            "addc" | "subc" => return self.carry_chain(m, operands),
            "add" | "sub" if m.has("cc") => return self.carry_chain(m, operands),
            "mul" | "mad" | "madc" | "mul24" | "mad24" => return self.multiply(m, operands),
            "dp4a" | "dp2a" => return self.dot_product(m, operands),
            "not" | "neg" | "cnot" => return self.negate(m, operands),
            "add" if saturates => (Integer::AddSaturating, &[&[S32][..]][..], 2),
            "sub" if saturates => (Integer::SubtractSaturating, &[&[S32][..]][..], 2),
            "add" => (Integer::Add, NUMBERS, 2),
            "sub" => (Integer::Subtract, NUMBERS, 2),
            "div" => (Integer::Divide, NUMBERS, 2),
            "rem" => (Integer::Remainder, NUMBERS, 2),
            "min" => (Integer::Minimum, NUMBERS, 2),
            "max" => (Integer::Maximum, NUMBERS, 2),
            "abs" => (Integer::Absolute, &[SIGNED][..], 1),
            "sad" => (Integer::AddDifference, NUMBERS, 3),
            _ => return self.bits(m, operands),
        };
        let ty = m.ty(allowed)?;
        self.simple(Operation::Integer(operation, ty), &[ty; 4][..=sources], operands)
    }

    fn bits(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        use Permutation::*;
        /// Stands for the instruction's type among those of its result and its sources.
        const OWN: Type = B128;
        const LOGIC: &[&[Type]] = &[BITS, &[Pred]];
        const WORD: &[&[Type]] = &[&[B32]];
        let wraps = |m: &mut Modifiers<'_>| m.require(&[("wrap", true), ("clamp", false)]);
        let (operation, allowed, types): (_, _, &[Type]) = match m.mnemonic {
            "and" => (Bits::And, LOGIC, &[OWN; 3]),
            "or" => (Bits::Or, LOGIC, &[OWN; 3]),
            "xor" => (Bits::Xor, LOGIC, &[OWN; 3]),
            "shl" => (Bits::ShiftLeft, &[BITS][..], &[OWN, OWN, U32]),
            "shr" => (Bits::ShiftRight, &[BITS, UNSIGNED, SIGNED][..], &[OWN, OWN, U32]),
            "shf" => {
                let is_left = m.require(&[("l", true), ("r", false)])?;
                (Bits::Funnel { is_left, wraps: wraps(m)? }, WORD, &[B32; 4])
            }
            "popc" => (Bits::Count, LONG_BITS, &[U32, OWN]),
            "clz" => (Bits::LeadingZeros, LONG_BITS, &[U32, OWN]),
            "brev" => (Bits::Reverse, LONG_BITS, &[OWN; 2]),
            "bfind" => (Bits::FindHighest { as_shift: m.take("shiftamt") }, LONG_NUMBERS, &[U32, OWN]),
            "fns" => (Bits::FindNth, WORD, &[B32; 4]),
            "bfe" => (Bits::ExtractField, LONG_NUMBERS, &[OWN, OWN, U32, U32]),
            "bfi" => (Bits::InsertField, LONG_BITS, &[OWN, OWN, OWN, U32, U32]),
            "bmsk" => (Bits::Mask { wraps: wraps(m)? }, WORD, &[B32; 3]),
            "szext" => (Bits::Extend { wraps: wraps(m)? }, WORDS, &[B32; 3]),
            "prmt" => {
                let mode = m.choose(&[
                    ("f4e", Forward),
                    ("b4e", Backward),
                    ("rc8", ReplicateByte),
                    ("ecl", ClampLeft),
                    ("ecr", ClampRight),
                    ("rc16", ReplicateHalf),
                ]);
                (Bits::Permute(mode.unwrap_or(General)), WORD, &[B32; 4])
            }
            "lop3" if let [operands @ .., Operand::Constant(Constant::Integer(table))] = operands => {
                return self.simple(
                    Operation::Bits(Bits::Table(*table as u8), m.ty(WORD)?),
                    &[B32; 4],
                    operands,
                );
            }
            _ => return Err(m.unknown()),
        };
        let ty = m.ty(allowed)?;
        let types: Vec<_> = types.iter().map(|&given| if given == OWN { ty } else { given }).collect();
        self.simple(Operation::Bits(operation, ty), &types, operands)
    }

    fn negate(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let ty = m.ty(match m.mnemonic {
            "neg" => &[SIGNED],
            "not" => &[BITS, &[Pred]],
            _ => &[BITS],
        })?;
        let [to, from] = self.exactly(operands)?;
        let (result, value) = (self.destination(to, ty)?, self.source(from, ty)?);
        let zero = Source::constant(0, value.is_wide);
        match m.mnemonic {
            "neg" => self.compute(Operation::Integer(Integer::Subtract, ty), result, &[zero, value]),
            "not" => self.compute(Operation::Bits(Bits::Xor, ty), result, &[value, zero.plus(u64::MAX)]),
            _ => {
                let is_zero = self.intermediate(super::float::equality(ty), Pred, &[value, zero]);
                self.compute(Operation::Select, result, &[zero.plus(1), zero, is_zero]);
            }
        }
        Ok(())
    }

    /// As in the hardware, a subtraction adds the complement, so the flag is set if nothing was borrowed.
    fn carry_chain(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let (ty, [to, a, b]) = (m.ty(LONG_NUMBERS)?, self.exactly(operands)?);
        let (result, a, mut b) = (self.destination(to, ty)?, self.source(a, ty)?, self.source(b, ty)?);
        if m.mnemonic.starts_with("sub") {
            b = self.intermediate(
                Operation::Bits(Bits::Xor, ty),
                ty,
                &[b, Source::constant(u64::MAX, b.is_wide)],
            );
        }
        let carry = match m.mnemonic {
            "add" => Source::ZERO,
            "sub" => Source::ZERO.negated(),
            _ => CARRY.source(),
        };
        self.add_carrying(result, [a, b, carry], ty, m.take("cc"));
        Ok(())
    }

    fn add_carrying(&mut self, result: Destination, sources: [Source; 3], ty: Type, sets_flag: bool) {
        let carry =
            sets_flag.then(|| self.intermediate(Operation::Integer(Integer::Carry, ty), Pred, &sources));
        self.compute(Operation::Integer(Integer::AddCarrying, ty), result, &sources);
        if let Some(carry) = carry {
            self.compute(Operation::Move, CARRY, &[carry]);
        }
    }

    fn multiply(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let part = m.require(&[("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)])?;
        let (is_short, adds) = (m.mnemonic.ends_with("24"), m.mnemonic.starts_with("mad"));
        if part == Part::Wide && matches!(m.mnemonic, "mul" | "mad") {
            let ty = m.ty(&[&[U16, S16, U32, S32]])?;
            let wide = if ty.bits() == 16 { B32 } else { B64 };
            let types = &[wide, ty, ty, wide][..3 + usize::from(adds)];
            return self.simple(Operation::Integer(Integer::MultiplyWide { adds }, ty), types, operands);
        }
        let has_carry = adds && (m.mnemonic == "madc" || m.has("cc"));
        let ty = m.ty(if is_short {
            WORDS
        } else if has_carry {
            LONG_NUMBERS
        } else {
            NUMBERS
        })?;
        let product = match part {
            Part::Wide => return Err(m.unsupported("it has no wide form")),
            _ if is_short => Integer::Multiply24 { is_high: part == Part::High },
            Part::High => Integer::MultiplyHigh,
            Part::Low => Integer::Multiply,
        };
        if !adds {
            return self.simple(Operation::Integer(product, ty), &[ty; 3], operands);
        }
        if product == Integer::Multiply && !has_carry {
            return self.simple(Operation::Integer(Integer::MultiplyAdd, ty), &[ty; 4], operands);
        }
        let [to, a, b, c] = self.exactly(operands)?;
        let (result, factors) = (self.destination(to, ty)?, [self.source(a, ty)?, self.source(b, ty)?]);
        let (product, addend) =
            (self.intermediate(Operation::Integer(product, ty), ty, &factors), self.source(c, ty)?);
        if ty == S32 && m.take("sat") {
            self.compute(Operation::Integer(Integer::AddSaturating, ty), result, &[product, addend]);
        } else {
            let carry = if m.mnemonic == "madc" { CARRY.source() } else { Source::ZERO };
            self.add_carrying(result, [product, addend, carry], ty, m.take("cc"));
        }
        Ok(())
    }

    fn dot_product(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let (terms, first_byte) =
            if m.mnemonic == "dp4a" { (4, 0) } else { (2, m.require(&[("lo", 0), ("hi", 2)])?) };
        let (ty, is_second_signed) = (m.ty(WORDS)?, m.ty(WORDS)?.is_signed());
        let operation = Integer::DotProduct { terms, first_byte, is_second_signed };
        self.simple(Operation::Integer(operation, ty), &[B32; 4], operands)
    }
}
