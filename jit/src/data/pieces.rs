//! Copies to and from memory of the host that compiled code may be using meanwhile.
//!
//! Each piece is as large as its alignment allows, so that code never sees half of a number or of a pointer.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{self, AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::{iter, ptr};

const LARGEST: usize = size_of::<u64>();

/// # Safety
/// The memory must be readable, and no other Rust code may be writing it.
pub unsafe fn load(address: usize, bytes: &mut [u8]) {
    for piece in pieces(address, bytes.len()) {
        let (from, to) = (ptr::with_exposed_provenance::<u8>(address + piece.start), &mut bytes[piece]);
        // SAFETY: the piece is aligned to its size, and a relaxed load suits even a read-only page.
        unsafe {
            match to.len() {
                1 => to[0] = (*from.cast::<AtomicU8>()).load(Relaxed),
                2 => to.copy_from_slice(&(*from.cast::<AtomicU16>()).load(Relaxed).to_ne_bytes()),
                4 => to.copy_from_slice(&(*from.cast::<AtomicU32>()).load(Relaxed).to_ne_bytes()),
                _ => to.copy_from_slice(&(*from.cast::<AtomicU64>()).load(Relaxed).to_ne_bytes()),
            }
        }
    }
    atomic::fence(Acquire);
}

/// # Safety
/// The memory must be writable, and no other Rust code may be using it.
pub unsafe fn store(address: usize, bytes: &[u8]) {
    for piece in pieces(address, bytes.len()) {
        let to = ptr::with_exposed_provenance::<u8>(address + piece.start);
        // SAFETY: the piece is aligned to its size.
        unsafe {
            match bytes[piece] {
                [a] => (*to.cast::<AtomicU8>()).store(a, Release),
                [a, b] => (*to.cast::<AtomicU16>()).store(u16::from_ne_bytes([a, b]), Release),
                [a, b, c, d] => (*to.cast::<AtomicU32>()).store(u32::from_ne_bytes([a, b, c, d]), Release),
                ref word => {
                    let word = word.try_into().expect("no piece is larger");
                    (*to.cast::<AtomicU64>()).store(u64::from_ne_bytes(word), Release);
                }
            }
        }
    }
}

/// As offsets from the address.
fn pieces(address: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    let piece_at = move |start: usize| {
        let size_log2 = ((address + start) | LARGEST).trailing_zeros().min((length - start).checked_ilog2()?);
        Some(start..start + (1 << size_log2))
    };
    iter::successors(piece_at(0), move |last| piece_at(last.end))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_piece_is_the_largest_that_is_aligned_and_fits() {
        let pieces: Vec<_> = super::pieces(0x1001, 26).collect();
        assert_eq!(pieces, [0..1, 1..3, 3..7, 7..15, 15..23, 23..25, 25..26]);
    }
}
