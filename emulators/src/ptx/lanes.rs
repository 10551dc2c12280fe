//! Registers, laid out for the host's vectors.
//!
//! A *row* is one 32-bit word for each of the `W` lanes that run together: 32 for a warp, or 1 for a lone thread.
//! A register is a row, or two if it is wide, with the low words in the first. The bits above a narrow value are
//! junk, as they are on a GPU. Each loop here runs over all the lanes, so that the compiler makes vectors of it.

use std::ops::{Deref, DerefMut};

use super::instruction::{Destination, Source};

pub type Row<const W: usize> = [u32; W];

/// Bit `n` stands for lane `n`.
pub type Mask = u32;

pub const WORD_BYTES: u32 = 4;
const CACHE_LINE_BYTES: usize = 64;

/// The lowest `count` lanes, where that is from 1 to 32.
pub const fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (Mask::BITS as usize - count)
}

pub fn lowest(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

pub fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| lowest(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// What one lane of a register can hold.
pub trait Value: Copy + Default {
    const IS_WIDE: bool = size_of::<Self>() == 8;

    fn from_register(bits: u64) -> Self;

    /// Extends a signed integer by its sign.
    fn to_register(self) -> u64;
}

macro_rules! values {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Value for $ty {
            #[inline(always)]
            fn from_register(bits: u64) -> $ty {
                $from(bits)
            }

            #[inline(always)]
            fn to_register(self) -> u64 {
                $to(self)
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

#[inline(always)]
pub fn value_in<T: Value, const W: usize>([low, high]: [&Row<W>; 2], source: Source, lane: usize) -> T {
    T::from_register(if T::IS_WIDE {
        (u64::from(low[lane]) | u64::from(high[lane]) << 32).wrapping_add(source.constant)
    } else {
        low[lane].wrapping_add(source.constant as u32).into()
    })
}

#[inline(always)]
pub fn read<T: Value, const W: usize>(frame: &[Row<W>], source: Source) -> [T; W] {
    let rows = rows_of(frame, source, T::IS_WIDE);
    from_fn(|lane| value_in(rows, source, lane))
}

/// Sets the active lanes of the register that starts at a row.
#[inline(always)]
pub fn write<T: Value, const W: usize>(frame: &mut [Row<W>], row: u32, mask: Mask, values: &[T; W]) {
    let row = row as usize;
    let rows = &mut frame[row..row + 1 + usize::from(T::IS_WIDE)];
    blend(&mut rows[0], mask, &from_fn(|lane| values[lane].to_register() as u32));
    if T::IS_WIDE {
        blend(&mut rows[1], mask, &from_fn(|lane| (values[lane].to_register() >> 32) as u32));
    }
}

/// The mask is not empty.
#[inline(always)]
pub fn blend<const W: usize>(row: &mut Row<W>, mask: Mask, words: &Row<W>) {
    if W == 1 || mask == first_lanes(W) {
        *row = *words;
    } else {
        *row = from_fn(|lane| {
            let chosen = 0_u32.wrapping_sub(mask >> lane & 1);
            words[lane] & chosen | row[lane] & !chosen
        });
    }
}

#[inline]
pub fn read_lane<const W: usize>(frame: &[Row<W>], source: Source, lane: usize) -> u64 {
    let rows = rows_of(frame, source, source.is_wide);
    if source.is_wide { value_in(rows, source, lane) } else { value_in::<u32, W>(rows, source, lane).into() }
}

#[inline]
pub fn write_lane<const W: usize>(frame: &mut [Row<W>], destination: Destination, lane: usize, value: u64) {
    frame[destination.row as usize][lane] = value as u32;
    if destination.is_wide {
        frame[destination.row as usize + 1][lane] = (value >> 32) as u32;
    }
}

/// Splits the lanes into those that agree with the lowest on some key, and gives that key.
#[inline]
pub fn take_alike<K: PartialEq, const W: usize>(
    lanes: &mut Mask,
    key: impl Fn(usize) -> K,
) -> Option<(Mask, K)> {
    let first = (*lanes != 0).then(|| key(lowest(*lanes) % W))?;
    let alike = if W == 1 { 1 } else { *lanes & mask_of::<W>(|lane| key(lane) == first) };
    *lanes &= !alike;
    Some((alike, first))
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
