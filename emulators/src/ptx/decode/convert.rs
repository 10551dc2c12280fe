//! `cvt`, whose result may go to a register that is wider than its type.

use sedge_isa::ptx::Type::{self, *};

use super::{Decoder, FLOATS, HALVES, Modifiers, Operands, Result, SIGNED, UNSIGNED};
use crate::ptx::instruction::Source;
use crate::ptx::operation::{Bits, Clamp, Float, Operation, Rounding, Style};

const SMALL: &[Type] = &[U8, S8];
const SMALL_PAIRS: &[Type] = &[E4m3x2, E5m2x2];

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn convert(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        use Rounding::*;
        if m.take("pack") {
            return self.convert_and_pack(m, operands);
        }
        let to_whole = m.choose(&[("rni", NearestEven), ("rzi", Zero), ("rmi", Down), ("rpi", Up)]);
        let mut style = m.style();
        style.rounding = to_whole.unwrap_or(style.rounding);
        let to = m.ty(&[SMALL, UNSIGNED, SIGNED, FLOATS, HALVES, SMALL_PAIRS, &[Tf32]])?;
        let from = m.ty(&[SMALL, UNSIGNED, SIGNED, FLOATS, HALVES, SMALL_PAIRS])?;
        m.finish()?;
        match (to.half(), from.half()) {
            (Some(half), _) => return self.convert_pair([to, half, from], style, operands),
            (None, Some(_)) => return Err(m.unsupported("a pair can only become a pair")),
            (None, None) => {}
        }

        let [result, source] = self.exactly(operands)?;
        let result = if to.is_float() {
            self.destination(result, to)?
        } else {
            self.scalar(result).and_then(|result| self.written(result, to))?
        };
        let operation = match to_whole {
            Some(_) if to.is_float() && to == from => Operation::Float(Float::Integral, to, style),
            Some(_) if to.is_float() => {
                return Err(m.unsupported("only a float of the same type can be made whole"));
            }
            None if !to.is_float() && from.is_float() => {
                return Err(m.unsupported("it needs .rni, .rzi, .rmi or .rpi"));
            }
            _ => resizing(to, from, style, result.is_wide).unwrap_or(Operation::Convert { to, from, style }),
        };
        let source = self.source(source, from)?;
        self.compute(operation, result, &[source]);
        Ok(())
    }

    /// The sources are a pair, or two numbers of which the first becomes the upper half.
    fn convert_pair(
        &mut self,
        [to, half, from]: [Type; 3],
        style: Style,
        operands: Operands<'a>,
    ) -> Result<()> {
        let sources = if let Some(ty) = from.half() {
            let [_, pair] = self.exactly(operands)?;
            let pair = self.source(pair, from)?;
            [pair, self.intermediate(Operation::Extract { shift: ty.bits(), ty }, B32, &[pair])]
        } else {
            let [_, high, low] = self.exactly(operands)?;
            [self.source(low, from)?, self.source(high, from)?]
        };
        let conversion = Operation::Convert { to: half, from: from.half().unwrap_or(from), style };
        let halves = sources.map(|source| self.intermediate(conversion, B32, &[source]));
        let result = self.destination(&operands[0], to)?;
        self.compute(Operation::Insert { shift: half.bits(), ty: half }, result, &halves);
        Ok(())
    }

    /// The third source supplies the bits above the two that are saturated.
    fn convert_and_pack(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let style = Style { clamp: m.require(&[("sat", Clamp::Saturate)])?, ..Style::default() };
        let (to, from) = (m.ty(&[SMALL, &[U16, S16]])?, m.ty(&[&[S32]])?);
        let has_rest = m.take("b32");
        self.check_count(operands, 3 + usize::from(has_rest))?;
        let rest = if has_rest { self.source(&operands[3], B32)? } else { Source::ZERO };
        let mut packed = self.intermediate(
            Operation::Bits(Bits::ShiftLeft, B32),
            B32,
            &[rest, Source::constant(16, false)],
        );
        for (shift, operand) in [(to.bits(), &operands[1]), (0, &operands[2])] {
            let source = self.source(operand, from)?;
            let field = self.intermediate(Operation::Convert { to, from, style }, B32, &[source]);
            packed = self.intermediate(Operation::Insert { shift, ty: to }, B32, &[packed, field]);
        }
        let result = self.destination(&operands[0], B32)?;
        self.compute(Operation::Move, result, &[packed]);
        Ok(())
    }
}

/// Most conversions between integers only copy bits, or extend them once.
fn resizing(to: Type, from: Type, style: Style, is_result_wide: bool) -> Option<Operation> {
    if to.is_float() || from.is_float() || style.clamp != Clamp::None {
        return None;
    }
    let register_bits = if is_result_wide { 64 } else { 32 };
    let extends_twice = from.is_signed() && !to.is_signed() && to.bits() < register_bits;
    match to.bits() <= from.bits() {
        true if to.bits() == register_bits => Some(Operation::Move),
        true => Some(Operation::Extract { shift: 0, ty: to }),
        false => (!extends_twice).then_some(Operation::Extract { shift: 0, ty: from }),
    }
}
