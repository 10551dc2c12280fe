//! Gives an instruction its values, or leaves them to the linker.

use super::{Argument, Code};
use crate::assembler::{Encoding, Half, Result, Site, Value, word};
use crate::object::{self, SymbolId};
use crate::spu::{Immediate, Opcode, Relocation, Unit};

pub fn code(code: &Code, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
    let (mut instruction, row) = (code.instruction, code.instruction.row());
    let mut field = |kind: Option<Immediate>, argument: Option<Argument>| {
        let (kind, argument) = kind.zip(argument)?;
        Some(Field { opcode: code.instruction.opcode, kind, argument }.resolve(site, encoding))
    };
    if let Some(distance) = field(row.hinted, code.hinted) {
        instruction.hinted = distance? as i16;
    }
    if let Some(value) = field(row.immediate, code.immediate) {
        instruction.immediate = value?;
    }
    encoding.bytes.extend(instruction.encode().expect("each operand was checked").to_be_bytes());
    Ok(())
}

struct Field {
    opcode: Opcode,
    kind: Immediate,
    argument: Argument,
}

impl Field {
    /// One that gets a relocation holds zero.
    fn resolve(&self, site: &Site<'_>, encoding: &mut Encoding) -> Result<i32> {
        let span = self.argument.value.span;
        match site.value(&self.argument.value)? {
            Value::Constant(constant) => self.with_value(constant),
            Value::Address { symbol, addend } if let Some(distance) = self.distance(symbol, site) => {
                self.with_value(addend.wrapping_add(distance))
            }
            Value::Address { symbol, addend } => {
                let (kind, addend) = (self.relocation()? as u32, word(addend, span)?.into());
                encoding.relocations.push(object::Relocation { offset: 0, kind, symbol, addend });
                Ok(0)
            }
            Value::Distance { .. } => {
                Err(span.error("an instruction cannot take a distance to another section"))
            }
        }
    }

    /// Calls and tail calls are left to the linker even if they are near: GNU's finds the call graph by them.
    fn distance(&self, symbol: SymbolId, site: &Site<'_>) -> Option<i64> {
        let is_call = self.opcode == Opcode::Brsl || self.opcode == Opcode::Br && site.is_function(symbol);
        let is_linked = is_call || site.is_global(symbol) || self.argument.half.is_some();
        site.distance(symbol).filter(|_| self.kind.is_relative() && !is_linked)
    }

    fn relocation(&self) -> Result<Relocation> {
        let span = self.argument.value.span;
        let holds_half = matches!(self.kind, Immediate::Signed16 | Immediate::Bits16 | Immediate::Unsigned18);
        match self.argument.half {
            None => {
                Relocation::filling(self.kind).ok_or_else(|| span.error("this operand must be a constant"))
            }
            Some(_) if !holds_half => Err(span.error("this operand cannot hold half of an address")),
            Some(Half::High) => Ok(Relocation::High16),
            Some(Half::Low) => Ok(Relocation::Low16),
        }
    }

    fn with_value(&self, value: i64) -> Result<i32> {
        let (span, row) = (self.argument.value.span, self.opcode.row());
        let mut value = match (self.argument.half, word(value, span)?) {
            (Some(Half::High), whole) => Half::High.of(whole).cast_signed().into(),
            (Some(Half::Low), whole) => Half::Low.of(whole).into(),
            (None, whole) => whole,
        };
        // A load or a store may name any byte of its quadword.
        if row.unit == Unit::Memory && row.hinted.is_none() && self.kind.range().contains(&value) {
            value &= -self.kind.step();
        }
        self.kind.check(value).map_err(|cause| span.error(cause.to_string()))?;
        Ok(value)
    }
}
