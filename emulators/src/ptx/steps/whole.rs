//! Loads and stores of a whole warp, when all its lanes are aligned and inside one allocation or their stacks.
//!
//! One pass of vector instructions proves that, and the words then move with no more checks than Rust's own.
//! Otherwise these functions do nothing, and return `None`.

use std::sync::atomic::Ordering::Relaxed;

use crate::ptx::instruction::{Place, Source, header};
use crate::ptx::lanes::{Mask, Row, WORD_BYTES, blend, each, first_lanes, from_fn, lowest, read, rows_of};
use crate::ptx::memory::address::{CONSTANT, GLOBAL, LOCAL, PARAMETERS, window_at};
use crate::ptx::memory::{Allocation, Spaces, Strength};

/// Where each lane's bytes are. An idle lane has the first active lane's offset.
struct Target<'s, const W: usize> {
    /// There is none for the lanes' stacks.
    allocation: Option<&'s Allocation>,
    offsets: Row<W>,
    is_uniform: bool,
}

/// Without a branch, so that it becomes a vector instruction.
#[inline(always)]
fn if_active(mask: Mask, lane: usize, value: u32) -> u32 {
    value & 0_u32.wrapping_sub(mask >> lane & 1)
}

#[inline(always)]
fn any_bits<const W: usize>(bits: impl Fn(usize) -> u32) -> u32 {
    let mut all = 0;
    for lane in 0..W {
        all |= bits(lane);
    }
    all
}

#[inline(always)]
fn locate<'s, const W: usize>(
    place: &Place,
    bytes: u32,
    frame: &[Row<W>],
    mask: Mask,
    spaces: &'s Spaces<'_, W>,
) -> Option<Target<'s, W>> {
    let (source, first) = (place.address.source, if W == 1 { 0 } else { lowest(mask) % W });
    let [low, high] = rows_of(frame, source, source.is_wide);
    let (base, low_base) = (u64::from(low[first]) | u64::from(high[first]) << 32, low[first]);
    let address =
        base.wrapping_add(source.constant) & if source.is_wide { u64::MAX } else { u32::MAX.into() };
    let address = address.wrapping_add(place.address.window);
    let is_ordered = place.strength != Strength::Weak && !spaces.is_private(address);
    if spaces.log.is_some() || is_ordered || place.address.is_global && address < GLOBAL {
        return None;
    }

    let allocation = if window_at(address) == LOCAL { None } else { Some(spaces.cached(address)?) };
    let (offset, size) = match allocation {
        Some(allocation) => (allocation.offset_of(address, bytes.into())?, allocation.size()),
        None => (address as u32, 0),
    };
    // Lanes whose registers have the same high word are as far apart as their low words.
    let mask = if W == 1 { 1 } else { mask };
    let distances: Row<W> = from_fn(|lane| if_active(mask, lane, low[lane].wrapping_sub(low_base)));
    let offsets: Row<W> = from_fn(|lane| offset.wrapping_add(distances[lane]));
    let strays = if source.is_wide {
        any_bits::<W>(|lane| if_active(mask, lane, high[lane] ^ high[first]))
    } else {
        0
    };
    let spread = any_bits::<W>(|lane| distances[lane]);
    let outside = if allocation.is_some() {
        any_bits::<W>(|lane| (offsets[lane] > size.wrapping_sub(bytes)).into())
    } else {
        let tops = &frame[header::STACK_TOP as usize];
        any_bits::<W>(|lane| {
            if_active(
                mask,
                lane,
                ((tops[lane] < bytes) | (offsets[lane] > tops[lane].wrapping_sub(bytes))).into(),
            )
        })
    };
    let misalignment = (spread | offset) & (bytes - 1);
    (strays | outside | misalignment == 0).then_some(Target { allocation, offsets, is_uniform: spread == 0 })
}

#[inline(always)]
fn bytes_of<const N: usize, const IS_PART: bool>(place: &Place) -> u32 {
    if IS_PART { place.bytes } else { N as u32 * WORD_BYTES }
}

#[inline(always)]
fn field_mask<const IS_PART: bool>(place: &Place) -> u32 {
    if IS_PART { !(u32::MAX << (place.bytes * 8)) } else { u32::MAX }
}

#[inline(always)]
fn shift_at<const IS_PART: bool>(offset: u32) -> u32 {
    if IS_PART { offset % WORD_BYTES * 8 } else { 0 }
}

#[inline(always)]
pub fn load<const W: usize, const N: usize, const IS_PART: bool>(
    place: &Place,
    rows: &[u32; N],
    frame: &mut [Row<W>],
    mask: Mask,
    spaces: &Spaces<'_, W>,
) -> Option<()> {
    let Target { allocation, offsets, is_uniform } =
        locate(place, bytes_of::<N, IS_PART>(place), frame, mask, spaces)?;
    for (word, &row) in rows.iter().enumerate() {
        let index = |lane: usize| (offsets[lane] / WORD_BYTES) as usize + word;
        let words: Row<W> = match allocation.map(|allocation| &allocation.words[..]) {
            Some(words) if is_uniform => [words[index(0)].load(Relaxed); W],
            Some(words) => from_fn(|lane| words[index(lane)].load(Relaxed)),
            None if is_uniform => spaces.local[index(0)],
            None => from_fn(|lane| spaces.local[index(lane)][lane]),
        };
        let fields =
            from_fn(|lane| words[lane] >> shift_at::<IS_PART>(offsets[lane]) & field_mask::<IS_PART>(place));
        blend(&mut frame[row as usize], mask, &fields);
    }
    Some(())
}

#[inline(always)]
pub fn store<const W: usize, const N: usize, const IS_PART: bool>(
    place: &Place,
    sources: &[Source; N],
    frame: &[Row<W>],
    mask: Mask,
    spaces: &mut Spaces<'_, W>,
) -> Option<()> {
    let Target { allocation, offsets, is_uniform } =
        locate(place, bytes_of::<N, IS_PART>(place), frame, mask, spaces)?;
    let (field, is_full) = (field_mask::<IS_PART>(place), W == 1 || mask == first_lanes(W));
    let Some(allocation) = allocation else {
        for (word, &source) in sources.iter().enumerate() {
            let (values, local) = (read::<u32, W>(frame, source), &mut spaces.local[..]);
            let index = |lane: usize| (offsets[lane] / WORD_BYTES) as usize + word;
            let merged = |old: u32, lane: usize| {
                let shift = shift_at::<IS_PART>(offsets[lane]);
                old & !(field << shift) | (values[lane] & field) << shift
            };
            if is_uniform {
                let row = &mut local[index(0)];
                blend(row, mask, &from_fn(|lane| merged(row[lane], lane)));
            } else {
                each(mask).for_each(|lane| local[index(lane)][lane] = merged(local[index(lane)][lane], lane));
            }
        }
        return Some(());
    };

    if matches!(window_at(allocation.start), CONSTANT | PARAMETERS) {
        return None;
    }
    let (is_private, words) = (spaces.is_private(allocation.start), &allocation.words[..]);
    for (word, &source) in sources.iter().enumerate() {
        let values = read::<u32, W>(frame, source);
        let store = |lane: usize| {
            let (offset, shift) = (offsets[lane], shift_at::<IS_PART>(offsets[lane]));
            if IS_PART {
                allocation.store_bits(offset, values[lane] << shift, field << shift, is_private);
            } else {
                words[(offset / WORD_BYTES) as usize + word].store(values[lane], Relaxed);
            }
        };
        if is_full { (0..W).for_each(store) } else { each(mask).for_each(store) }
    }
    Some(())
}
