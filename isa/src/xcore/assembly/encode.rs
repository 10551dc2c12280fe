//! Gives instructions their values, and lays out jump tables.

use super::{Code, LONG_BYTES};
use crate::assembler::{Encoding, Expression, Result, Site, Span, Value, word};
use crate::object;
use crate::xcore::{HALFWORD_BYTES, Instruction, Kind, Opcode, Relocation};

const BRANCH: Instruction = Instruction::new(Opcode::Bu, []);

pub fn code(code: &Code, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
    match code {
        Code::Instruction(instruction, None) => encoding.bytes.extend(instruction.encode().bytes()),
        Code::Instruction(instruction, Some(value)) => {
            // A prefix fills spare room better than a `nop`, which would have to be executed.
            let is_prefixed = site.room >= LONG_BYTES as u64;
            append(Instruction { is_prefixed, ..*instruction }, value, site, encoding)?;
        }
        Code::ShortTable(targets) => short_table(targets, site, encoding)?,
        Code::LongTable(targets) => {
            targets.iter().try_for_each(|target| append(BRANCH.prefixed(), target, site, encoding))?;
        }
    }
    Ok(())
}

/// An entry that does not reach its target goes to a long branch after the table.
fn short_table(targets: &[Expression], site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
    let mut distant = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let (mut entry, _) = resolve(BRANCH, target, site, encoding.bytes.len())?;
        if entry.needs_prefix() {
            let stub = targets.len() + distant.len() * LONG_BYTES / HALFWORD_BYTES;
            entry = Instruction::new(Opcode::Bu, [(stub - (index + 1)) as i32]);
            distant.push(target);
        }
        encoding.bytes.extend(entry.encode().bytes());
    }
    distant.into_iter().try_for_each(|target| append(BRANCH.prefixed(), target, site, encoding))
}

fn append(
    instruction: Instruction,
    value: &Expression,
    site: &Site<'_>,
    encoding: &mut Encoding,
) -> Result<()> {
    let (instruction, relocation) = resolve(instruction, value, site, encoding.bytes.len())?;
    encoding.bytes.extend(instruction.encode().bytes());
    encoding.relocations.extend(relocation);
    Ok(())
}

/// Completes an instruction that lies `offset` bytes after the site.
fn resolve(
    instruction: Instruction,
    value: &Expression,
    site: &Site<'_>,
    offset: usize,
) -> Result<(Instruction, Option<object::Relocation>)> {
    let span = value.span;
    match site.value(value)? {
        Value::Constant(constant) => Ok((with_value(instruction, constant, span)?, None)),
        Value::Address { symbol, addend }
            if instruction.row().is_relative()
                && let Some(distance) = site.distance(symbol) =>
        {
            let bytes = addend.wrapping_add(distance).wrapping_sub(offset as i64);
            Ok((with_target(instruction, bytes, span)?, None))
        }
        // The linker may put a symbol anywhere, so it gets the widest field.
        Value::Address { symbol, addend } if let Some(kind) = Relocation::of(&instruction.prefixed()) => {
            let addend = word(addend, span)?.into();
            let relocation = object::Relocation { offset: offset as u64, kind: kind as u32, symbol, addend };
            Ok((instruction.prefixed(), Some(relocation)))
        }
        Value::Address { .. } => Err(span.error("this operand must be a constant")),
        Value::Distance { .. } => Err(span.error("an instruction cannot take a distance to another section")),
    }
}

/// `bytes` count from the start of the instruction, but its field counts from the end.
fn with_target(instruction: Instruction, bytes: i64, span: Span) -> Result<Instruction> {
    const HALFWORD: i64 = HALFWORD_BYTES as i64;
    if bytes % HALFWORD != 0 {
        return Err(
            span.error(format!("the target is {bytes} bytes away, which is not a multiple of {HALFWORD}"))
        );
    }
    match with_value(instruction, bytes / HALFWORD - 1, span) {
        Ok(short) if !short.needs_prefix() => Ok(short),
        _ => with_value(instruction.prefixed(), bytes / HALFWORD - 2, span),
    }
}

fn with_value(mut instruction: Instruction, value: i64, span: Span) -> Result<Instruction> {
    let (row, mut field) = (instruction.row(), value.clamp((-i32::MAX).into(), i32::MAX.into()) as i32);
    let has_sign = row.is_relative() || instruction.opcode == Opcode::LdawImm;
    if instruction.opcode == Opcode::LdawImm && field < 0 {
        (instruction.opcode, field) = (Opcode::LdawBackImm, -field);
    }
    let last = row.operands().len() - 1;
    instruction.operands[last] = field;
    if instruction.bad_operand().is_none() {
        return Ok(instruction);
    }
    let greatest = row.greatest_value();
    let least = if has_sign { -greatest } else { 0 };
    Err(span.error(match row.operands()[last].kind {
        Kind::BitPosition => format!("the operand must be from 1 to 8, 16, 24 or 32, not {value}"),
        Kind::Distance => format!("the distance must be from {least} to {greatest} halfwords, not {value}"),
        _ => format!("the operand must be from {least} to {greatest}, not {value}"),
    }))
}
