//! Reads a line as the row that its mnemonic names.

use super::{Assembly, Code, operands};
use crate::assembler::{Parser, Result};
use crate::spu::{Immediate, Instruction, Interrupts, Opcode, Operand};

/// Branches on a comparison's truth.
const ALIASES: [(&str, Opcode); 4] =
    [("bit", Opcode::Binz), ("bif", Opcode::Biz), ("biht", Opcode::Bihnz), ("bihf", Opcode::Bihz)];

pub fn read(parser: &mut Parser<'_, Assembly>) -> Result<Code> {
    let mnemonic = parser.cursor.peek_name().to_ascii_lowercase();
    let Some((instruction, operands)) = named(&mnemonic) else {
        return Err(parser.cursor.expected("an instruction"));
    };
    parser.cursor.take(mnemonic.len());
    let start = parser.cursor;
    read_as(parser, instruction, operands).or_else(|error| {
        let Some(operands) = short_form(instruction.opcode) else { return Err(error) };
        parser.cursor = start;
        // The form that got further is the one that was meant.
        read_as(parser, instruction, operands)
            .map_err(|other| if other.span.start > error.span.start { other } else { error })
    })
}

/// The instruction, and the operands that may be written. Any others are zero.
fn named(mnemonic: &str) -> Option<(Instruction, &'static [Operand])> {
    match mnemonic {
        "lr" => return Some((Instruction::new(Opcode::Ori), &[Operand::Out, Operand::Ra])),
        "nop" => return Some((Instruction::new(Opcode::Nop), &[Operand::Ignored])),
        _ => {}
    }
    [Interrupts::Unchanged, Interrupts::Disable, Interrupts::Enable].into_iter().find_map(|interrupts| {
        let stem = mnemonic.strip_suffix(interrupts.suffix())?;
        let alias = || ALIASES.iter().find(|&&(alias, _)| alias == stem).map(|&(_, opcode)| opcode);
        let opcode = Opcode::from_mnemonic(stem).or_else(alias)?;
        let is_allowed = interrupts == Interrupts::Unchanged || opcode.row().sets_interrupts;
        is_allowed.then_some((Instruction { interrupts, ..Instruction::new(opcode) }, opcode.row().operands))
    })
}

fn short_form(opcode: Opcode) -> Option<&'static [Operand]> {
    match (opcode, opcode.row().operands) {
        (Opcode::Nop | Opcode::Stop | Opcode::Iret, _) => Some(&[]),
        (_, [Operand::Ignored, others @ ..]) => Some(others),
        _ => None,
    }
}

fn read_as(parser: &mut Parser<'_, Assembly>, instruction: Instruction, form: &[Operand]) -> Result<Code> {
    let mut code = Code { instruction, hinted: None, immediate: None };
    for (index, &operand) in form.iter().enumerate() {
        if index > 0 {
            parser.cursor.expect(",")?;
        }
        read_operand(parser, operand, &mut code)?;
    }
    parser.end_statement()?;
    Ok(code)
}

fn read_operand(parser: &mut Parser<'_, Assembly>, operand: Operand, code: &mut Code) -> Result<()> {
    let instruction = &mut code.instruction;
    match operand {
        Operand::Out | Operand::In | Operand::InOut | Operand::Ignored => {
            instruction.rt = operands::register(parser)?;
        }
        Operand::Ra => instruction.ra = operands::register(parser)?,
        Operand::Rb => instruction.rb = operands::register(parser)?,
        Operand::Rc => instruction.rc = operands::register(parser)?,
        Operand::Value(Immediate::ChannelNumber) => instruction.immediate = operands::channel(parser)?.into(),
        Operand::Value(Immediate::SpecialRegister) => {
            instruction.immediate = operands::special_register(parser)?.into();
        }
        Operand::Value(kind) if kind.is_hinted() => code.hinted = Some(operands::argument(parser)?),
        Operand::Value(_) => code.immediate = Some(operands::argument(parser)?),
        Operand::Indexed(_) => {
            code.immediate = Some(operands::argument(parser)?);
            parser.cursor.expect("(")?;
            instruction.ra = operands::register(parser)?;
            parser.cursor.expect(")")?;
        }
    }
    Ok(())
}
