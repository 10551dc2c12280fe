//! Accesses of a whole warp, when all its lanes are aligned and inside one allocation.
//!
//! One pass of vector instructions proves that, and the words then move with no more checks than Rust's own.
//! Otherwise these functions do nothing, and return `None`.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::stack::Reach;
use crate::ptx::instruction::{Place, Source, header};
use crate::ptx::lanes::{
    Mask, Row, WORD_BYTES, blend, each, first_lanes, from_fn, lowest, read, read_lane, rows_of,
};
use crate::ptx::memory::address::{self, GLOBAL};
use crate::ptx::memory::{Allocation, MAX_ACCESS_WORDS, Spaces};
use crate::ptx::vectors::Vectors;

/// Calls a function with the number of words that each lane moves, as a constant.
macro_rules! with_stride {
    ($words:expr, $function:ident $arguments:tt) => {
        match $words {
            1 => $function::<W, 1> $arguments,
            2 => $function::<W, 2> $arguments,
            4 => $function::<W, 4> $arguments,
            _ => $function::<W, MAX_ACCESS_WORDS> $arguments,
        }
    };
}

/// The addresses of the active lanes, as the first lane's and the others' distances from it.
pub struct Addresses<'f, const W: usize> {
    pub first: u64,
    pub bytes: u32,
    pub mask: Mask,
    pub vectors: Vectors,
    /// It is the same in all lanes, whatever the registers hold.
    is_fixed: bool,
    low: &'f Row<W>,
    high: &'f Row<W>,
    first_low: u32,
    first_high: u32,
}

impl<'f, const W: usize> Addresses<'f, W> {
    /// There are none if the access must be logged, or is sure to fault.
    #[inline(always)]
    pub fn of(
        place: &Place,
        frame: &'f [Row<W>],
        mask: Mask,
        spaces: &Spaces<'_, W>,
        vectors: Vectors,
    ) -> Option<Self> {
        let (source, lane) = (place.address.source, lowest(mask) % W);
        let first = read_lane(frame, source, lane).wrapping_add(place.address.window);
        let is_aligned = first as u32 & (place.bytes - 1) == 0;
        if !is_aligned || spaces.log.is_some() || place.address.is_global && first < GLOBAL {
            return None;
        }
        let [low, high] = rows_of(frame, source, source.is_wide);
        let high = if W == 1 || source.is_wide { high } else { &const { [0; W] } };
        Some(Addresses {
            first,
            bytes: place.bytes,
            mask,
            vectors,
            is_fixed: W == 1 || source.row == header::ZERO,
            low,
            high,
            first_low: low[lane],
            first_high: high[lane],
        })
    }

    /// Lanes whose registers have the same high word are as far apart as their low words.
    #[inline(always)]
    pub fn distance(&self, lane: usize) -> u32 {
        self.low[lane].wrapping_sub(self.first_low)
    }

    /// Whether all active lanes have the same high word, and no flaw.
    #[inline(always)]
    pub fn are_free_of(&self, flaw: impl Fn(usize) -> u32) -> bool {
        let flaws = from_fn(|lane| flaw(lane) | (self.high[lane] ^ self.first_high));
        self.vectors.nonzero::<W>(&flaws) & self.mask == 0
    }

    /// The distance to the last lane says which regular pattern is worth a test.
    #[inline(always)]
    pub fn pattern(&self) -> Pattern {
        if self.is_fixed {
            return Pattern::Same;
        }
        let span = self.distance(self.mask.checked_ilog2().unwrap_or(0) as usize % W);
        if span == (W as u32 - 1) * self.bytes
            && self.mask == first_lanes(W)
            && self.are_free_of(|lane| self.distance(lane) ^ (lane as u32) << self.bytes.trailing_zeros())
        {
            Pattern::Consecutive
        } else if span == 0 && self.are_free_of(|lane| self.distance(lane)) {
            Pattern::Same
        } else {
            Pattern::Scattered
        }
    }

    /// Where each active lane's bytes are in an allocation.
    #[inline(always)]
    fn offsets_in(&self, allocation: &Allocation) -> Option<Row<W>> {
        let first = allocation.offset_of(self.first, self.bytes.into())?;
        let last = allocation.size().checked_sub(self.bytes)?;
        let offsets = from_fn(|lane| first.wrapping_add(self.distance(lane)));
        // An offset changes on being clamped or aligned only if it is bad.
        self.are_free_of(|lane| offsets[lane] ^ offsets[lane].min(last) & self.bytes.wrapping_neg())
            .then_some(offsets)
    }

    /// The words that consecutive lanes cover, if they start on one.
    #[inline(always)]
    fn span_in<'a>(&self, allocation: &'a Allocation) -> Option<&'a [AtomicU32]> {
        let bytes = self.bytes * W as u32;
        let offset = allocation.offset_of(self.first, bytes.into())?;
        let words = allocation.words.get(word_index(offset)..)?.get(..word_index(bytes))?;
        offset.is_multiple_of(WORD_BYTES).then_some(words)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Same,
    /// All the lanes are active, and each one's bytes follow the last one's.
    Consecutive,
    Scattered,
}

#[inline(always)]
pub fn word_index(offset: u32) -> usize {
    (offset / WORD_BYTES) as usize
}

/// The bits of its word that an access of less than a word covers, and the lowest of them.
#[inline(always)]
pub fn field_at(offset: u32, bytes: u32) -> (u32, u32) {
    let shift = offset % WORD_BYTES * 8;
    (!u32::MAX.unbounded_shl(bytes * 8) << shift, shift)
}

#[inline(always)]
pub fn field_of(word: u32, offset: u32, bytes: u32) -> u32 {
    let (field, shift) = field_at(offset, bytes);
    (word & field) >> shift
}

/// The loop is unrolled if all the lanes are active.
#[inline(always)]
fn in_active_lanes<const W: usize>(mask: Mask, mut action: impl FnMut(usize)) {
    if mask == first_lanes(W) {
        for lane in 0..W {
            action(lane);
        }
    } else {
        for lane in each(mask) {
            action(lane % W);
        }
    }
}

/// The allocation that all the lanes reach, and where.
pub fn offsets<'s, const W: usize>(
    place: &Place,
    frame: &[Row<W>],
    mask: Mask,
    spaces: &'s Spaces<'_, W>,
) -> Option<(&'s Allocation, Row<W>)> {
    let vectors = Vectors::of_host();
    vectors.run(
        #[inline(always)]
        || {
            let addresses = Addresses::of(place, frame, mask, spaces, vectors)?;
            let allocation = spaces.cached(addresses.first)?;
            Some((allocation, addresses.offsets_in(allocation)?))
        },
    )
}

#[inline(always)]
pub fn load<const W: usize>(
    place: &Place,
    rows: &[u32],
    frame: &mut [Row<W>],
    mask: Mask,
    spaces: &Spaces<'_, W>,
    vectors: Vectors,
) -> Option<()> {
    let (addresses, bytes) = (Addresses::of(place, frame, mask, spaces, vectors)?, place.bytes);
    if address::window_at(addresses.first) == address::LOCAL {
        let reach = Reach::of(&addresses, frame)?;
        reach.load(rows, frame, &spaces.local);
        return Some(());
    }
    let allocation = spaces.cached(addresses.first)?;
    match (addresses.pattern(), bytes) {
        (Pattern::Same, _) => {
            let offset = allocation.offset_of(addresses.first, bytes.into())?;
            for (&row, word) in rows.iter().zip(&allocation.words[word_index(offset)..]) {
                blend(&mut frame[row as usize], mask, &[field_of(word.load(Relaxed), offset, bytes); W]);
            }
        }
        (Pattern::Consecutive, WORD_BYTES..) => {
            let words = addresses.span_in(allocation)?;
            for (nth, &row) in rows.iter().enumerate() {
                with_stride!(rows.len(), deal(&words[nth..], &mut frame[row as usize]));
            }
        }
        _ => {
            let offsets = addresses.offsets_in(allocation)?;
            let indices = from_fn(|lane| offsets[lane] / WORD_BYTES);
            for (nth, &row) in rows.iter().enumerate() {
                gather(&allocation.words[nth..], &indices, &mut frame[row as usize], mask);
            }
            if bytes < WORD_BYTES {
                let row = &mut frame[rows[0] as usize];
                blend(row, mask, &from_fn(|lane| field_of(row[lane], offsets[lane], bytes)));
            }
        }
    }
    Some(())
}

// The words are atomics, which move one at a time. Inlined, these loops would be made into vectors at a loss.
#[inline(never)]
fn deal<const W: usize, const STRIDE: usize>(words: &[AtomicU32], row: &mut Row<W>) {
    let words = &words[..(W - 1) * STRIDE + 1];
    for (lane, word) in row.iter_mut().enumerate() {
        *word = words[lane * STRIDE].load(Relaxed);
    }
}

#[inline(never)]
fn gather<const W: usize>(words: &[AtomicU32], indices: &Row<W>, row: &mut Row<W>, mask: Mask) {
    in_active_lanes::<W>(mask, |lane| row[lane] = words[indices[lane] as usize].load(Relaxed));
}

#[inline(always)]
pub fn store<const W: usize>(
    place: &Place,
    sources: &[Source],
    frame: &[Row<W>],
    mask: Mask,
    spaces: &mut Spaces<'_, W>,
    vectors: Vectors,
) -> Option<()> {
    let (addresses, bytes) = (Addresses::of(place, frame, mask, spaces, vectors)?, place.bytes);
    if address::window_at(addresses.first) == address::LOCAL {
        let reach = Reach::of(&addresses, frame)?;
        reach.store(sources, frame, &mut spaces.local);
        return Some(());
    }
    let allocation = spaces.cached(addresses.first).filter(|_| address::is_writable(addresses.first))?;
    if addresses.pattern() == Pattern::Consecutive
        && let Some(words) = addresses.span_in(allocation)
    {
        match bytes {
            1 | 2 => pack(words, &read(frame, sources[0]), bytes),
            _ => {
                for (nth, &source) in sources.iter().enumerate() {
                    with_stride!(sources.len(), collect(&words[nth..], &read(frame, source)));
                }
            }
        }
        return Some(());
    }
    let offsets = addresses.offsets_in(allocation)?;
    if bytes < WORD_BYTES {
        let (values, is_private) = (read(frame, sources[0]), spaces.is_private(addresses.first));
        for lane in each(if W == 1 { 1 } else { mask }) {
            let (field, shift) = field_at(offsets[lane], bytes);
            allocation.update(offsets[lane], is_private, |old| old & !field | values[lane] << shift & field);
        }
        return Some(());
    }
    let indices = from_fn(|lane| offsets[lane] / WORD_BYTES);
    for (nth, &source) in sources.iter().enumerate() {
        scatter(&allocation.words[nth..], &indices, &read(frame, source), mask);
    }
    Some(())
}

#[inline(never)]
fn collect<const W: usize, const STRIDE: usize>(words: &[AtomicU32], values: &Row<W>) {
    let words = &words[..(W - 1) * STRIDE + 1];
    for (lane, &value) in values.iter().enumerate() {
        words[lane * STRIDE].store(value, Relaxed);
    }
}

/// Whole words are stored, so no other thread of the host has a part in them.
#[inline(never)]
fn pack<const W: usize>(words: &[AtomicU32], values: &Row<W>, bytes: u32) {
    if bytes == 1 {
        for (word, four) in words.iter().zip(values.as_chunks::<4>().0) {
            word.store(u32::from_le_bytes(four.map(|value| value as u8)), Relaxed);
        }
    } else {
        for (word, [low, high]) in words.iter().zip(values.as_chunks().0) {
            word.store(low & 0xffff | high << 16, Relaxed);
        }
    }
}

#[inline(never)]
fn scatter<const W: usize>(words: &[AtomicU32], indices: &Row<W>, values: &Row<W>, mask: Mask) {
    in_active_lanes::<W>(mask, |lane| words[indices[lane] as usize].store(values[lane], Relaxed));
}
