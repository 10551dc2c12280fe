//! Finds the row for a shape, and gives the arguments to its operands.

use super::shape::{Argument, Shape};
use crate::assembler::{Cursor, Half, Result};
use crate::hexagon::table::Spelling;
use crate::hexagon::{Kind, Opcode, Source};

/// An instruction whose operands may not be known yet.
pub struct Statement {
    pub opcode: Opcode,
    /// One for each operand.
    pub arguments: Vec<Argument>,
}

impl Statement {
    /// `cursor` serves only to quote the text.
    pub fn select(mut shape: Shape, cursor: &Cursor<'_>) -> Result<Statement> {
        while Spelling::of_shape(&shape.text).is_empty() {
            let unknown = || shape.span.error(format!("{} is not an instruction", cursor.quote(shape.span)));
            shape = shape.rewritten().ok_or_else(unknown)?;
        }
        // Where rows share a shape, one that needs no extender is best, and one that can hold the values will do.
        let candidates =
            Spelling::of_shape(&shape.text).iter().map(|spelling| Statement::bind(spelling, &shape));
        let best = candidates.min_by_key(|candidate| candidate.as_ref().map_or(usize::MAX, Statement::cost));
        best.expect("the shape has a row")
    }

    fn bind(spelling: &Spelling, shape: &Shape) -> Result<Statement> {
        let mut arguments: Vec<Argument> = Vec::new();
        for (&source, &argument) in spelling.arguments().iter().zip(&shape.arguments) {
            let (value, span) = (argument.value.constant(), argument.value.span);
            match source {
                Source::Constant(wanted) if value == Some(wanted.into()) && !argument.is_extended => {}
                Source::Constant(_) => {
                    let syntax = without_operands(spelling.opcode.row().syntax());
                    return Err(span.error(format!("this operand is fixed, as in `{syntax}`")));
                }
                Source::Operand(index) => match arguments.get(usize::from(index)) {
                    None => arguments.push(argument),
                    Some(earlier) if earlier.value.constant() == value => {}
                    Some(_) => {
                        return Err(span.error("this must be the register that the instruction writes"));
                    }
                },
            }
        }
        let statement = Statement { opcode: spelling.opcode, arguments };
        statement.check_marks()?;
        Ok(statement)
    }

    /// Checks that `##`, `HI()` and `LO()` are where they can be.
    fn check_marks(&self) -> Result<()> {
        for (kind, argument) in self.operands() {
            let span = argument.value.span;
            if argument.is_extended && !kind.is_extendable() {
                return Err(span.error("this operand cannot have an extender"));
            }
            if argument.half.is_some() && Half::written_by(self.opcode).is_none() {
                return Err(span.error("`HI()` and `LO()` are only for moves to half of a register"));
            }
        }
        Ok(())
    }

    pub fn operands(&self) -> impl Iterator<Item = (Kind, &Argument)> {
        self.opcode.row().operands().iter().map(|operand| operand.kind).zip(&self.arguments)
    }

    fn cost(&self) -> usize {
        const EXTENDER: usize = 1;
        const IMPOSSIBLE: usize = 10;
        let cost = |(kind, argument): (Kind, &Argument)| match (kind, argument.value.constant()) {
            (_, Some(value)) if kind.fits(value as i32) => 0,
            _ if kind.is_extendable() => EXTENDER,
            _ => IMPOSSIBLE,
        };
        self.operands().map(cost).sum()
    }
}

impl Half {
    pub fn written_by(opcode: Opcode) -> Option<Half> {
        match opcode {
            Opcode::A2_tfrih => Some(Half::High),
            Opcode::A2_tfril => Some(Half::Low),
            _ => None,
        }
    }
}

/// A row's syntax, with an ellipsis for each operand.
fn without_operands(syntax: &str) -> String {
    let mut pieces = syntax.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| text + "..." + &piece[1..])
}
