//! Gives each piece its size and offset.
//!
//! Code starts short, and grows when an operand does not fit, which may push other operands out of range in turn.
//! Sizes never shrink, so that ends, but a chain of branches can make it take a round for each. After a fixed number
//! of rounds all code that depends on a label gets room for the longest encoding, and so the time stays linear.

use super::expression::Term;
use super::parser::Program;
use super::sections::{Content, Piece, Section};
use super::values::{Place, Site, Values, order_equates};
use super::{Dialect, Encoding, MAX_STORED_BYTES, MAX_ZEROED_BYTES, Result, Span};
use crate::object::SectionKind;

const MAX_ROUNDS: usize = 12;

pub(super) fn settle<D: Dialect>(program: &mut Program<'_, D>) -> Result<Values> {
    for term in &program.terms {
        if let Term::Symbol(symbol) = *term {
            program.symbols.check_defined(symbol)?;
        }
    }
    let equates = order_equates(&program.symbols, &program.terms)?;
    for _ in 0..MAX_ROUNDS {
        place_pieces(&mut program.sections.all)?;
        let values = Values::new(program, &equates);
        if !grow_code(program, &values) {
            return Ok(values);
        }
    }
    for piece in program.sections.all.iter_mut().flat_map(|section| &mut section.pieces) {
        if let Content::Code(code) = &piece.content {
            piece.size = D::max_bytes(code);
        }
    }
    place_pieces(&mut program.sections.all)?;
    Ok(Values::new(program, &equates))
}

fn place_pieces<Code>(sections: &mut [Section<Code>]) -> Result<()> {
    let (mut stored, mut zeroed) = (0, 0);
    for section in sections {
        let (total, limit) = match section.kind {
            Some(SectionKind::Zeroed) => (&mut zeroed, MAX_ZEROED_BYTES),
            _ => (&mut stored, MAX_STORED_BYTES),
        };
        let mut take = |size: u64, span: Span| {
            *total += size;
            if *total > limit {
                Err(span.error(format!("this takes the sections past {limit} bytes")))
            } else {
                Ok(())
            }
        };
        take(section.bytes.len() as u64, section.last_bytes)?;
        let mut earlier_pieces = 0;
        for piece in &mut section.pieces {
            piece.offset = piece.bytes_before as u64 + earlier_pieces;
            if let Content::Align { align, most, .. } = piece.content {
                let padding = piece.offset.next_multiple_of(align) - piece.offset;
                piece.size = if padding <= most { padding } else { 0 };
            }
            earlier_pieces += piece.size;
            take(piece.size, piece.span)?;
        }
    }
    Ok(())
}

/// Says whether any grew. Code that cannot be encoded may yet be when labels have moved, so it is left for emission
/// to report.
fn grow_code<D: Dialect>(program: &mut Program<'_, D>, values: &Values) -> bool {
    let (mut encoding, mut has_grown) = (Encoding::default(), false);
    for (index, section) in program.sections.all.iter_mut().enumerate() {
        for Piece { content, offset, size, .. } in &mut section.pieces {
            let Content::Code(code) = content else { continue };
            let place = Place { section: index, offset: *offset };
            let site = Site { values, terms: &program.terms, place, room: *size };
            encoding.clear();
            if D::encode(code, &site, &mut encoding).is_ok() && encoding.bytes.len() as u64 > *size {
                (*size, has_grown) = (encoding.bytes.len() as u64, true);
            }
        }
    }
    has_grown
}
