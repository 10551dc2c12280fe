//! `<stdlib.h>`: the heap, and the ways to end a program.

use super::CType::{Int, LongLong, Void, Word};
use super::{Guest, INT_BITS, Outcome, Plain, Reason, Returned, Row};
use crate::Align;

const MALLOC_ALIGN: Align = Align::dividing(16);
const NULL: u64 = 0;

pub(super) fn named(name: &str) -> Option<Row<Plain>> {
    Some(match name {
        "malloc" => (Word, &[Word], malloc),
        "calloc" => (Word, &[Word, Word], calloc),
        "realloc" => (Word, &[Word, Word], realloc),
        "aligned_alloc" => (Word, &[Word, Word], aligned_alloc),
        "free" => (Void, &[Word], free),
        "exit" => (Void, &[Int], |guest| Err(Reason::Exit(guest.next_signed(INT_BITS)? as i32))),
        "abort" => (Void, &[], |_| Err(Reason::Abort)),
        "abs" => (Int, &[Int], |guest| Ok(abs(guest.next_signed(INT_BITS)?))),
        "labs" => (Word, &[Word], |guest| Ok(abs(guest.next_signed(guest.pointer_bits())?))),
        "llabs" => (LongLong, &[LongLong], |guest| Ok(abs(guest.next_signed(u64::BITS)?))),
        _ => return None,
    })
}

fn abs(number: i64) -> Returned {
    Returned::Int(number.unsigned_abs())
}

fn malloc(guest: &mut dyn Guest) -> Outcome {
    let size = guest.next_word()?;
    Ok(Returned::Int(guest.allocate(size, MALLOC_ALIGN).unwrap_or(NULL)))
}

fn aligned_alloc(guest: &mut dyn Guest) -> Outcome {
    let (align, size) = (guest.next_word()?, guest.next_word()?);
    Ok(Returned::Int(Align::new(align).and_then(|align| guest.allocate(size, align)).unwrap_or(NULL)))
}

fn calloc(guest: &mut dyn Guest) -> Outcome {
    let size = guest.next_word()?.saturating_mul(guest.next_word()?);
    let Some(address) = guest.allocate(size, MALLOC_ALIGN) else { return Ok(Returned::Int(NULL)) };
    guest.fill(address, 0, size)?;
    Ok(Returned::Int(address))
}

fn realloc(guest: &mut dyn Guest) -> Outcome {
    let (old, size) = (guest.next_word()?, guest.next_word()?);
    let kept = if old == NULL { None } else { Some(guest.allocation_size(old)?.min(size)) };
    let Some(new) = guest.allocate(size, MALLOC_ALIGN) else { return Ok(Returned::Int(NULL)) };
    if let Some(kept) = kept {
        guest.copy(new, old, kept)?;
        guest.free(old)?;
    }
    Ok(Returned::Int(new))
}

fn free(guest: &mut dyn Guest) -> Outcome {
    match guest.next_word()? {
        NULL => {}
        address => guest.free(address)?,
    }
    Ok(Returned::Nothing)
}
