//! `<stdio.h>`: output to `stdout`, to `stderr` and to strings.

use std::io::Write;

use super::CType::{Int, More, Word};
use super::format::format;
use super::{Guest, INT_BITS, Outcome, Reason, Returned, Row, STDERR, STDOUT, Streams, Writer};
use crate::interpreter::stop::fault;

pub(super) fn named(name: &str) -> Option<Row<Writer>> {
    Some(match name {
        "putchar" => (Int, &[Int], |guest, streams| streams.put_byte(guest.next_int(INT_BITS)?, STDOUT)),
        "putc" | "fputc" => (Int, &[Int, Word], fputc),
        "puts" => (Int, &[Word], puts),
        "fputs" => {
            (Int, &[Word, Word], |guest, streams| streams.put(&guest.next_string()?, guest.next_word()?))
        }
        // Clang for XCore calls the names with an `i` where nothing that is printed is a float.
        "printf" | "iprintf" => (Int, &[Word, More], |guest, streams| streams.put(&format(guest)?, STDOUT)),
        "fprintf" | "fiprintf" => (Int, &[Word, Word, More], fprintf),
        "fwrite" => (Word, &[Word, Word, Word, Word], fwrite),
        "fflush" => (Int, &[Word], fflush),
        "sprintf" | "siprintf" => (Int, &[Word, Word, More], |guest, _| {
            let destination = guest.next_word()?;
            format_into(guest, destination, u64::MAX)
        }),
        "snprintf" => (Int, &[Word, Word, Word, More], |guest, _| {
            let (destination, capacity) = (guest.next_word()?, guest.next_word()?);
            format_into(guest, destination, capacity)
        }),
        _ => return None,
    })
}

impl Streams<'_> {
    fn stream(&mut self, file: u64) -> Result<&mut dyn Write, Reason> {
        match file {
            STDOUT => Ok(self.stdout),
            STDERR => Ok(self.stderr),
            _ => fault!("{file:#x} is neither stdout nor stderr"),
        }
    }

    /// Gives the number of bytes. A stream that fails stops the guest.
    fn put(&mut self, bytes: &[u8], file: u64) -> Outcome {
        self.stream(file)?.write_all(bytes).map_err(|error| Reason::Host(error.into()))?;
        Ok(Returned::Int(bytes.len() as u64))
    }

    fn put_byte(&mut self, character: u64, file: u64) -> Outcome {
        let byte = character as u8;
        self.put(&[byte], file)?;
        Ok(Returned::Int(byte.into()))
    }

    pub fn flush(&mut self) -> Result<(), Reason> {
        self.stdout.flush().and_then(|()| self.stderr.flush()).map_err(|error| Reason::Host(error.into()))
    }
}

fn fputc(guest: &mut dyn Guest, streams: &mut Streams<'_>) -> Outcome {
    streams.put_byte(guest.next_int(INT_BITS)?, guest.next_word()?)
}

fn puts(guest: &mut dyn Guest, streams: &mut Streams<'_>) -> Outcome {
    streams.put(&[guest.next_string()?, vec![b'\n']].concat(), STDOUT)
}

fn fprintf(guest: &mut dyn Guest, streams: &mut Streams<'_>) -> Outcome {
    let file = guest.next_word()?;
    streams.put(&format(guest)?, file)
}

fn fwrite(guest: &mut dyn Guest, streams: &mut Streams<'_>) -> Outcome {
    let (address, size, count) = (guest.next_word()?, guest.next_word()?, guest.next_word()?);
    let file = guest.next_word()?;
    streams.put(guest.read(address, size.saturating_mul(count))?, file)?;
    Ok(Returned::Int(if size == 0 { 0 } else { count }))
}

/// Flushes both streams, which a program cannot tell from flushing one.
fn fflush(_: &mut dyn Guest, streams: &mut Streams<'_>) -> Outcome {
    streams.flush()?;
    Ok(Returned::Int(0))
}

fn format_into(guest: &mut dyn Guest, destination: u64, capacity: u64) -> Outcome {
    let text = format(guest)?;
    let length = text.len() as u64;
    if let Some(room) = capacity.checked_sub(1) {
        guest.write_string(destination, &text[..length.min(room) as usize])?;
    }
    Ok(Returned::Int(length))
}
