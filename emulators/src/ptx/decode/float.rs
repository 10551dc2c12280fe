//! Floating-point arithmetic, comparisons and selections.

use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::syntax::Constant;

use super::{BITS, Decoder, FLOATS, HALVES, Modifiers, Operands, Result, SIGNED, UNSIGNED};
use crate::ptx::instruction::{Destination, Source};
use crate::ptx::operation::{Bits, Category, Float, Function, Operation, Relations, Style};
use crate::ptx::program::constant_bits;

const ALL: &[&[Type]] = &[FLOATS, HALVES];

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn float(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let (operation, allowed, sources) = match m.mnemonic {
            "add" => (Float::Add, ALL, 2),
            "sub" => (Float::Subtract, ALL, 2),
            "mul" => (Float::Multiply, ALL, 2),
            "fma" | "mad" => (Float::MultiplyAdd, ALL, 3),
            "div" => (Float::Divide, &[FLOATS][..], 2),
            "rcp" => (Float::Reciprocal, &[FLOATS][..], 1),
            "sqrt" => (Float::SquareRoot, &[FLOATS][..], 1),
            "neg" => (Float::Negate, ALL, 1),
            "abs" => (Float::Absolute, ALL, 1),
            "copysign" => return self.exact(Float::CopySign, m, operands),
            "testp" => return self.exact(Float::Test(category(m)?), m, operands),
            "min" | "max" => {
                let (keeps_nan, xors_signs) = (m.take("NaN"), m.take("xorsign") && m.take("abs"));
                (Float::Extremum { is_maximum: m.mnemonic == "max", keeps_nan, xors_signs }, ALL, 2)
            }
            "rsqrt" => (Float::Approximate(Function::ReciprocalRoot), &[FLOATS][..], 1),
            "sin" => (Float::Approximate(Function::Sine), &[&[F32][..]][..], 1),
            "cos" => (Float::Approximate(Function::Cosine), &[&[F32][..]][..], 1),
            "lg2" => (Float::Approximate(Function::Log2), &[&[F32][..]][..], 1),
            "ex2" => (Float::Approximate(Function::Exp2), &[&[F32], HALVES][..], 1),
            "tanh" => (Float::Approximate(Function::Tanh), &[&[F32], HALVES][..], 1),
            _ => return Err(m.unknown()),
        };
        m.take_any(&["approx", "full"]);
        let ty = m.ty(allowed)?;
        let style = match ty {
            F64 => {
                m.take("ftz");
                Style { rounding: m.rounding().unwrap_or_default(), ..Style::default() }
            }
            _ => m.style(),
        };
        m.finish()?;
        self.simple(Operation::Float(operation, ty, style), &[ty; 4][..=sources], operands)
    }

    /// An operation that has no style.
    fn exact(&mut self, operation: Float, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let ty = m.ty(&[FLOATS])?;
        let types: &[Type] = if operation == Float::CopySign { &[ty; 3] } else { &[Pred, ty] };
        self.simple(Operation::Float(operation, ty, Style::default()), types, operands)
    }

    /// `setp` and `set`. A pair is two comparisons, and otherwise a second predicate is the opposite of the first.
    pub(super) fn compare(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let (relations, is_unsigned) =
            m.find(relations).ok_or_else(|| m.unsupported("it lacks a comparison"))?;
        let logic = m.choose(&[("and", Bits::And), ("or", Bits::Or), ("xor", Bits::Xor)]);
        let to = if m.mnemonic == "set" { m.ty(&[&[U16, S16, U32, S32, F32], HALVES])? } else { Pred };
        let ty = m.ty(&[BITS, UNSIGNED, if is_unsigned { &[] } else { SIGNED }, FLOATS, HALVES])?;
        if !ty.is_float() && (relations.unordered || relations.less && relations.equal && relations.greater) {
            return Err(m.unsupported("that comparison is only for floats"));
        }
        let operation = Operation::Compare { relations, ty: ty.half().unwrap_or(ty), flushes: m.take("ftz") };
        self.check_count(operands, 3 + usize::from(logic.is_some()))?;
        let (first, second) = self.destinations(&operands[0], to)?;
        let sources = [self.source(&operands[1], ty)?, self.source(&operands[2], ty)?];
        if to == Pred && logic.is_none() && second.is_none() {
            self.compute(operation, first, &sources);
            return Ok(());
        }

        let low = self.intermediate(operation, Pred, &sources);
        let mut truths = [low, low.negated()];
        if ty.half().is_some() {
            let highs = sources
                .map(|pair| self.intermediate(Operation::Extract { shift: 16, ty: B16 }, B32, &[pair]));
            truths[1] = self.intermediate(operation, Pred, &highs);
        }
        if let Some(logic) = logic {
            let other = self.source(&operands[3], Pred)?;
            truths =
                truths.map(|truth| self.intermediate(Operation::Bits(logic, Pred), Pred, &[truth, other]));
        }
        if to == Pred {
            self.compute(Operation::Move, first, &truths[..1]);
            self.compute(Operation::Move, second.unwrap_or(Destination::SINK), &truths[1..]);
        } else {
            self.set(first, to, truths, ty.half().is_some());
        }
        Ok(())
    }

    /// Truth is 1.0 in a float, and all ones in an integer.
    fn set(&mut self, result: Destination, to: Type, truths: [Source; 2], is_pair: bool) {
        let one = if to.is_float() {
            constant_bits(Constant::Double(1.0), to.half().unwrap_or(to))
        } else {
            u64::MAX
        };
        let choices = |truth| [Source::constant(one, false), Source::ZERO, truth];
        if is_pair {
            let halves = truths.map(|truth| self.intermediate(Operation::Select, B32, &choices(truth)));
            self.compute(Operation::Insert { shift: 16, ty: B16 }, result, &halves);
        } else {
            self.compute(Operation::Select, result, &choices(truths[0]));
        }
    }

    pub(super) fn select(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let ty = m.ty(&[BITS, UNSIGNED, SIGNED, FLOATS])?;
        if m.mnemonic == "selp" {
            return self.simple(Operation::Select, &[ty, ty, ty, Pred], operands);
        }
        let (tested, [to, a, b, c]) = (m.ty(&[&[S32, F32]])?, self.exactly(operands)?);
        let relations = Relations { less: false, equal: true, greater: true, unordered: false };
        let (operation, c) =
            (Operation::Compare { relations, ty: tested, flushes: m.take("ftz") }, self.source(c, tested)?);
        let sources = [self.source(a, ty)?, self.source(b, ty)?, self.intermediate(operation, Pred, &[c])];
        let result = self.destination(to, ty)?;
        self.compute(Operation::Select, result, &sources);
        Ok(())
    }
}

pub fn equality(ty: Type) -> Operation {
    let relations = Relations { less: false, equal: true, greater: false, unordered: false };
    Operation::Compare { relations, ty, flushes: false }
}

/// Also says whether the comparison is only for unsigned integers.
pub fn relations(name: &str) -> Option<(Relations, bool)> {
    let (ordered, unordered) =
        name.strip_suffix('u').map_or((name, name == "nan"), |ordered| (ordered, true));
    let (less, equal, greater) = match ordered {
        "eq" => (false, true, false),
        "ne" => (true, false, true),
        "lt" | "lo" => (true, false, false),
        "le" | "ls" => (true, true, false),
        "gt" | "hi" => (false, false, true),
        "ge" | "hs" => (false, true, true),
        "num" => (true, true, true),
        "nan" => (false, false, false),
        _ => return None,
    };
    Some((Relations { less, equal, greater, unordered }, matches!(ordered, "lo" | "ls" | "hi" | "hs")))
}

fn category(m: &mut Modifiers<'_>) -> Result<Category> {
    use Category::*;
    m.require(&[
        ("finite", Finite),
        ("infinite", Infinite),
        ("number", Number),
        ("notanumber", NotANumber),
        ("normal", Normal),
        ("subnormal", Subnormal),
    ])
}
