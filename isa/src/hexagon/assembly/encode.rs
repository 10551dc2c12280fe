//! Gives a written packet the values of its operands, fuses what it can, and encodes it.

use super::Bundle;
use super::select::Statement;
use super::shape::Argument;
use crate::assembler::{Encoding, Half, Result, Site, Span, Value, word};
use crate::hexagon::{Illegal, Instruction, Kind, Marks, Opcode, Packet, Relocation};
use crate::object::{self, SymbolId};

#[derive(Clone, Copy)]
struct Resolved {
    instruction: Instruction,
    link: Option<Link>,
}

/// An operand that is left to the linker.
#[derive(Clone, Copy)]
struct Link {
    symbol: SymbolId,
    addend: i64,
    half: Option<Half>,
    span: Span,
}

pub fn bundle(bundle: &Bundle, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
    let resolved = bundle.statements.iter().map(|statement| resolve(statement, site));
    let mut resolved = resolved.collect::<Result<Vec<_>>>()?;
    let packet =
        arrange(&mut resolved, bundle.marks).map_err(|illegal| bundle.span.error(illegal.to_string()))?;
    let encoded = packet.encode();
    encoding.bytes.extend(encoded.bytes());
    for (index, Resolved { link, .. }) in resolved.into_iter().enumerate() {
        let Some(Link { symbol, addend, half, span }) = link else { continue };
        if encoded.fixups(index).next().is_none() {
            return Err(span.error("this operand cannot hold an address"));
        }
        encoding.relocations.extend(encoded.fixups(index).map(|fixup| {
            let kind = match half {
                Some(Half::High) => Relocation::UpperHalf,
                Some(Half::Low) => Relocation::LowerHalf,
                None => fixup.kind,
            };
            let addend = addend + i64::from(fixup.addend);
            object::Relocation { offset: fixup.offset.into(), kind: kind as u32, symbol, addend }
        }));
    }
    Ok(())
}

fn resolve(statement: &Statement, site: &Site<'_>) -> Result<Resolved> {
    let mut resolved = Resolved { instruction: Instruction::new(statement.opcode, []), link: None };
    let takes_distance = statement.opcode == Opcode::C4_addipc;
    for (index, (kind, argument)) in statement.operands().enumerate() {
        let span = argument.value.span;
        resolved.instruction.is_extended |= argument.is_extended;
        let (symbol, addend) = match site.value(&argument.value)? {
            Value::Constant(value) => (None, value),
            Value::Address { symbol, addend }
                if is_target(kind)
                    && let Some(distance) = site.distance(symbol) =>
            {
                (None, addend.wrapping_add(distance))
            }
            Value::Address { symbol, addend } if !takes_distance => (Some(symbol), addend),
            Value::Distance { symbol, addend } if takes_distance => (Some(symbol), addend),
            Value::Address { .. } => {
                return Err(span.error("what is added to pc must be written `symbol@PCREL`"));
            }
            Value::Distance { .. } => {
                return Err(span.error("only `add(pc,...)` takes a distance to another section"));
            }
        };
        let Some(symbol) = symbol else {
            resolved.instruction.operands[index] = operand_value(kind, argument, addend)?;
            continue;
        };
        if resolved.link.is_some() || !can_hold_address(statement.opcode, kind) {
            return Err(span.error("this operand must be a constant"));
        }
        resolved.link = Some(Link { symbol, addend: word(addend, span)?.into(), half: argument.half, span });
        resolved.instruction.is_extended |= kind.is_extendable() && !is_target(kind);
    }
    Ok(resolved)
}

fn is_target(kind: Kind) -> bool {
    matches!(kind, Kind::Immediate(immediate) if immediate.is_pc_relative)
}

fn can_hold_address(opcode: Opcode, kind: Kind) -> bool {
    let has_own_relocation = Relocation::of_field(opcode, false).is_some_and(|kind| !kind.is_pc_relative());
    kind.is_extendable() || is_target(kind) || has_own_relocation
}

fn operand_value(kind: Kind, argument: &Argument, value: i64) -> Result<i32> {
    let span = argument.value.span;
    let value = match (argument.half, word(value, span)?) {
        (Some(half), whole) => half.of(whole).into(),
        (None, whole) => whole,
    };
    let Kind::Immediate(immediate) = kind else {
        return if kind.fits(value) { Ok(value) } else { Err(span.error("there is no such register")) };
    };
    let (step, (least, greatest)) = (1 << immediate.scale, immediate.range());
    if immediate.is_pc_relative && value % step != 0 && !argument.is_extended {
        return Err(
            span.error(format!("the target is {value} bytes away, which is not a multiple of {step}"))
        );
    }
    if kind.fits(value) || kind.is_extendable() {
        return Ok(value);
    }
    let what = if immediate.is_pc_relative { "the distance" } else { "the operand" };
    let multiple = if step > 1 { format!("a multiple of {step} ") } else { String::new() };
    Err(span.error(format!("{what} must be {multiple}from {least} to {greatest}, not {value}")))
}

/// Makes a packet of the instructions, and changes them to what it holds.
fn arrange(resolved: &mut Vec<Resolved>, marks: Marks) -> std::result::Result<Packet, Illegal> {
    let packet = |resolved: &[Resolved]| {
        Packet::new(&resolved.iter().map(|resolved| resolved.instruction).collect::<Vec<_>>(), marks)
    };
    // A packet may be legal only with a compound, or only without: jumps with one have a shorter reach.
    let mut candidates = fusions(resolved);
    candidates.extend(candidates.clone().iter().flat_map(|once| fusions(once)));
    let legal =
        candidates.into_iter().filter_map(|fused| Some((packet(&fused).ok()?.encode().size(), fused)));
    if let Some((size, fused)) = legal.min_by_key(|&(size, _)| size)
        && packet(resolved).ok().is_none_or(|plain| size < plain.encode().size())
    {
        *resolved = fused;
    }
    // The linker may put a target anywhere, so a short branch to it gets an extender if there is room.
    for index in 0..resolved.len() {
        let Resolved { instruction, link } = resolved[index];
        if link.is_some() && has_short_reach(&instruction) {
            resolved[index].instruction = instruction.extended();
            if packet(resolved).is_err() {
                resolved[index].instruction = instruction;
            }
        }
    }
    packet(resolved)
}

fn has_short_reach(instruction: &Instruction) -> bool {
    instruction.row().extendable().is_some_and(|(_, immediate)| immediate.is_pc_relative)
        && Relocation::of_field(instruction.opcode, false) != Some(Relocation::Branch22)
}

/// Each way to make one compound of two of the instructions. It stands where its jump did.
fn fusions(resolved: &[Resolved]) -> Vec<Vec<Resolved>> {
    let jumps = resolved.iter().enumerate().filter(|(_, jump)| jump.instruction.row().branches());
    let pairs = jumps.flat_map(|jump| resolved.iter().enumerate().map(move |first| (first, jump)));
    let fuse = |((first_index, first), (jump_index, jump)): ((usize, &Resolved), (usize, &Resolved))| {
        let mut instruction = Instruction::compound(&first.instruction, &jump.instruction)?;
        instruction.is_extended |= jump.link.is_some();
        let mut fused = resolved.to_vec();
        fused[jump_index].instruction = instruction;
        fused.remove(first_index);
        Some(fused)
    };
    pairs.filter_map(fuse).collect()
}
