//! `<string.h>`.

use super::CType::{Int, Word};
use super::{Guest, INT_BITS, Outcome, Plain, Returned, Row};

const NO_LIMIT: u64 = u64::MAX;

pub(super) fn named(name: &str) -> Option<Row<Plain>> {
    Some(match name {
        "memcpy" | "memmove" => (Word, &[Word, Word, Word], memmove),
        "memset" => (Word, &[Word, Int, Word], memset),
        "memchr" => (Word, &[Word, Int, Word], memchr),
        "memcmp" | "bcmp" => (Int, &[Word, Word, Word], |guest| compare(guest, Extent::Size)),
        "strcmp" => (Int, &[Word, Word], |guest| compare(guest, Extent::String)),
        "strncmp" => (Int, &[Word, Word, Word], |guest| compare(guest, Extent::StringWithinSize)),
        "strlen" => (Word, &[Word], |guest| Ok(Returned::Int(guest.next_string()?.len() as u64))),
        "strcpy" => (Word, &[Word, Word], strcpy),
        "strncpy" => (Word, &[Word, Word, Word], strncpy),
        "strcat" => (Word, &[Word, Word], strcat),
        "strchr" => (Word, &[Word, Int], |guest| find_byte(guest, memchr::memchr)),
        "strrchr" => (Word, &[Word, Int], |guest| find_byte(guest, memchr::memrchr)),
        "strstr" => (Word, &[Word, Word], strstr),
        _ => return None,
    })
}

fn memmove(guest: &mut dyn Guest) -> Outcome {
    let (destination, source, size) = (guest.next_word()?, guest.next_word()?, guest.next_word()?);
    guest.copy(destination, source, size)?;
    Ok(Returned::Int(destination))
}

fn memset(guest: &mut dyn Guest) -> Outcome {
    let (address, byte, size) = (guest.next_word()?, guest.next_int(INT_BITS)?, guest.next_word()?);
    guest.fill(address, byte as u8, size)?;
    Ok(Returned::Int(address))
}

/// Reads nothing past the first match, as C requires.
fn memchr(guest: &mut dyn Guest) -> Outcome {
    let (address, byte, size) = (guest.next_word()?, guest.next_int(INT_BITS)?, guest.next_word()?);
    for offset in 0..size {
        if guest.byte(address, offset)? == byte as u8 {
            return Ok(Returned::Int(address + offset));
        }
    }
    Ok(Returned::Int(0))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Size,
    String,
    StringWithinSize,
}

fn compare(guest: &mut dyn Guest, extent: Extent) -> Outcome {
    let (left, right) = (guest.next_word()?, guest.next_word()?);
    let size = if extent == Extent::String { NO_LIMIT } else { guest.next_word()? };
    for offset in 0..size {
        let (a, b) = (guest.byte(left, offset)?, guest.byte(right, offset)?);
        if a != b || a == 0 && extent != Extent::Size {
            return Ok(Returned::Int(u64::from(a).wrapping_sub(b.into())));
        }
    }
    Ok(Returned::Int(0))
}

fn strcpy(guest: &mut dyn Guest) -> Outcome {
    let (destination, text) = (guest.next_word()?, guest.next_string()?);
    guest.write_string(destination, &text)?;
    Ok(Returned::Int(destination))
}

fn strncpy(guest: &mut dyn Guest) -> Outcome {
    let (destination, source, size) = (guest.next_word()?, guest.next_word()?, guest.next_word()?);
    let text = guest.string(source, size)?;
    guest.fill(destination, 0, size)?;
    guest.write(destination, &text)?;
    Ok(Returned::Int(destination))
}

fn strcat(guest: &mut dyn Guest) -> Outcome {
    let (destination, text) = (guest.next_word()?, guest.next_string()?);
    let end = destination + guest.string(destination, NO_LIMIT)?.len() as u64;
    guest.write_string(end, &text)?;
    Ok(Returned::Int(destination))
}

/// The final zero is part of the string here.
fn find_byte(guest: &mut dyn Guest, search: fn(u8, &[u8]) -> Option<usize>) -> Outcome {
    let (address, byte) = (guest.next_word()?, guest.next_int(INT_BITS)?);
    let mut text = guest.string(address, NO_LIMIT)?;
    text.push(0);
    Ok(pointer_or_null(address, search(byte as u8, &text)))
}

fn strstr(guest: &mut dyn Guest) -> Outcome {
    let (address, needle) = (guest.next_word()?, guest.next_string()?);
    Ok(pointer_or_null(address, memchr::memmem::find(&guest.string(address, NO_LIMIT)?, &needle)))
}

fn pointer_or_null(start: u64, offset: Option<usize>) -> Returned {
    Returned::Int(offset.map_or(0, |offset| start + offset as u64))
}
