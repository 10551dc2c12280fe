//! Registers, laid out for the host's vectors.
//!
//! A *row* is one 32-bit word for each of the `W` lanes that run together: 32 for a warp, or 1 for a lone thread.
//! A register is a row, or two if it is wide, with the low words in the first. The bits above a narrow value are
//! junk, as they are on a GPU. Each loop here runs over all the lanes, so that the compiler makes vectors of it.

use std::ops::{Deref, DerefMut};

use super::instruction::{Destination, Source, header};
use super::vectors::Vectors;

pub type Row<const W: usize> = [u32; W];

/// Bit `n` stands for lane `n`.
pub type Mask = u32;

pub const WORD_BYTES: u32 = 4;
const CACHE_LINE_BYTES: usize = 64;

/// The lowest `count` lanes, where that is from 1 to 32.
#[inline(always)]
pub const fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (Mask::BITS as usize - count)
}

#[inline(always)]
pub fn lowest(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

#[inline(always)]
pub fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| lowest(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A wide value as its two words. Vectors of those need no shuffling, unlike vectors of `u64`.
#[derive(Clone, Copy, Default)]
pub struct Halves {
    pub low: u32,
    pub high: u32,
}

/// What one lane of a register can hold.
pub trait Value: Copy + Default {
    const IS_WIDE: bool = size_of::<Self>() == 8;
    const IS_CANONICAL: bool = false;

    fn from_halves(halves: Halves) -> Self;

    /// Extends a signed integer by its sign.
    fn to_halves(self) -> Halves;
}

impl Value for Halves {
    #[inline(always)]
    fn from_halves(halves: Halves) -> Halves {
        halves
    }

    #[inline(always)]
    fn to_halves(self) -> Halves {
        self
    }
}

/// A result in which any NaN is to become the one that GPUs give. A warp can test for that all at once.
#[derive(Clone, Copy, Default)]
pub struct Canonical(pub f32);

impl Value for Canonical {
    const IS_CANONICAL: bool = true;

    #[inline(always)]
    fn from_halves(halves: Halves) -> Canonical {
        Canonical(f32::from_halves(halves))
    }

    #[inline(always)]
    fn to_halves(self) -> Halves {
        self.0.to_halves()
    }
}

macro_rules! values {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Value for $ty {
            #[inline(always)]
            fn from_halves(Halves { low, high }: Halves) -> $ty {
                $from(u64::from(low) | u64::from(high) << 32)
            }

            #[inline(always)]
            fn to_halves(self) -> Halves {
                let bits: u64 = $to(self);
                Halves { low: bits as u32, high: (bits >> 32) as u32 }
            }
        }
    )*};
}

values! {
    bool: |bits| bits & 1 != 0, u64::from;
    u16: |bits| bits as u16, u64::from;
    u32: |bits| bits as u32, u64::from;
    u64: |bits| bits, |value| value;
    i16: |bits| bits as i16, |value| value as u64;
    i32: |bits| bits as i32, |value| value as u64;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64: f64::from_bits, f64::to_bits;
}

/// Like `array::from_fn`, but certain to be inlined, and so compiled for its caller's instruction set.
#[inline(always)]
pub fn from_fn<T: Copy + Default, const W: usize>(value: impl Fn(usize) -> T) -> [T; W] {
    let mut values = [T::default(); W];
    for (lane, place) in values.iter_mut().enumerate() {
        *place = value(lane);
    }
    values
}

/// The lanes for which something holds.
#[inline(always)]
pub fn mask_of<const W: usize>(holds: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..W {
        mask |= Mask::from(holds(lane)) << lane;
    }
    mask
}

/// The rows that hold a source. A narrow one is given twice.
#[inline(always)]
pub fn rows_of<const W: usize>(frame: &[Row<W>], source: Source, is_wide: bool) -> [&Row<W>; 2] {
    let low = source.row as usize;
    let rows = &frame[low..low + 1 + usize::from(is_wide)];
    [&rows[0], &rows[usize::from(is_wide)]]
}

/// The constant is added to each word by itself, so it must not [carry](Source::may_carry).
#[inline(always)]
pub fn value_in<T: Value, const W: usize>([low, high]: [&Row<W>; 2], source: Source, lane: usize) -> T {
    let constant = source.constant.to_halves();
    T::from_halves(Halves {
        low: low[lane].wrapping_add(constant.low),
        high: if T::IS_WIDE { high[lane].wrapping_add(constant.high) } else { 0 },
    })
}

/// The low word of a source.
#[inline(always)]
pub fn read<const W: usize>(frame: &[Row<W>], source: Source) -> Row<W> {
    let row = &frame[source.row as usize];
    from_fn(|lane| row[lane].wrapping_add(source.constant as u32))
}

/// The mask is not empty.
#[inline(always)]
pub fn blend<const W: usize>(row: &mut Row<W>, mask: Mask, words: &Row<W>) {
    if W == 1 || mask == first_lanes(W) {
        #[expect(clippy::manual_memcpy, reason = "a whole array would be copied by way of the host's stack")]
        for lane in 0..W {
            row[lane] = words[lane];
        }
    } else {
        let active = spread::<W>(mask);
        for lane in 0..W {
            row[lane] = words[lane] & active[lane] | row[lane] & !active[lane];
        }
    }
}

/// All ones in each lane of a mask. The compiler makes better vectors of a table than of shifts.
#[inline(always)]
pub fn spread<const W: usize>(mask: Mask) -> Row<W> {
    static OF_BYTES: [[u32; 8]; 256] = {
        let (mut table, mut place) = ([[0; 8]; 256], 0);
        while place < 256 * 8 {
            table[place / 8][place % 8] = ((place / 8) as u32 >> (place % 8) & 1).wrapping_neg();
            place += 1;
        }
        table
    };
    let bytes = mask.to_le_bytes();
    from_fn(|lane| OF_BYTES[usize::from(bytes[lane / 8])][lane % 8])
}

/// Chooses by the lowest bit of a word, without a branch.
#[inline(always)]
pub fn choose(predicate: u32, if_set: u32, if_clear: u32) -> u32 {
    let chosen = (predicate & 1).wrapping_neg();
    if_set & chosen | if_clear & !chosen
}

#[inline(always)]
pub fn read_lane<const W: usize>(frame: &[Row<W>], source: Source, lane: usize) -> u64 {
    let [low, high] = rows_of(frame, source, source.is_wide);
    let sum = u64::from_halves(Halves { low: low[lane], high: high[lane] }).wrapping_add(source.constant);
    if source.is_wide { sum } else { u64::from(sum as u32) }
}

#[inline]
pub fn write_lane<const W: usize>(frame: &mut [Row<W>], destination: Destination, lane: usize, value: u64) {
    frame[destination.row as usize][lane] = value as u32;
    if destination.is_wide {
        frame[destination.row as usize + 1][lane] = (value >> 32) as u32;
    }
}

/// Takes out the lanes that agree with the lowest on the value of a source, and gives that value.
#[inline(always)]
pub fn take_alike<const W: usize>(lanes: &mut Mask, frame: &[Row<W>], source: Source) -> Option<(Mask, u64)> {
    let first = (*lanes != 0).then(|| lowest(*lanes) % W)?;
    let mut alike = *lanes;
    if W > 1 && source.row != header::ZERO {
        let [low, high] = rows_of(frame, source, source.is_wide);
        let (first_low, first_high, vectors) = (low[first], high[first], Vectors::of_host());
        alike &= !vectors.run(
            #[inline(always)]
            || vectors.nonzero::<W>(&from_fn(|lane| low[lane] ^ first_low | high[lane] ^ first_high)),
        );
    }
    *lanes &= !alike;
    Some((alike, read_lane(frame, source, first)))
}

/// A stack of rows that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub struct Rows<const W: usize> {
    words: Vec<u32>,
    padding: usize,
}

impl<const W: usize> Rows<W> {
    /// Makes room for at least so many rows.
    #[inline]
    pub fn reserve(&mut self, rows: usize) {
        if rows > self.len() {
            self.grow(rows.max(self.len() * 2));
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    #[cold]
    fn grow(&mut self, rows: usize) {
        let line_words = CACHE_LINE_BYTES / WORD_BYTES as usize;
        let words = vec![0; rows * W + line_words];
        let mut larger = Rows { padding: words.as_ptr().align_offset(CACHE_LINE_BYTES) % line_words, words };
        larger[..self.len()].copy_from_slice(self);
        *self = larger;
    }
}

impl<const W: usize> Deref for Rows<W> {
    type Target = [Row<W>];

    #[inline]
    fn deref(&self) -> &[Row<W>] {
        self.words[self.padding..].as_chunks().0
    }
}

impl<const W: usize> DerefMut for Rows<W> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Row<W>] {
        self.words[self.padding..].as_chunks_mut().0
    }
}
