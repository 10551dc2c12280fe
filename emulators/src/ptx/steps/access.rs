//! Steps that touch memory. A load or store tries all its lanes [at once](super::whole), and then one by one.

use sedge_isa::ptx::Type;

use super::simd::specialise;
use super::{Failure, Run, whole};
use crate::ptx::MemoryError;
use crate::ptx::instruction::{Address, Destination, Place, Source, header};
use crate::ptx::lanes::{Mask, Row, WORD_BYTES, each, read_lane, write_lane};
use crate::ptx::meanings::atomic::combine;
use crate::ptx::memory::address::{GLOBAL, LOCAL, SHARED, window_at};
use crate::ptx::memory::{Attempt, MAX_ACCESS_WORDS, Spaces, Strength};
use crate::ptx::operation::Atomic;

/// Calls a function with the number of words that an access has, as a constant.
macro_rules! by_size {
    ($function:ident($place:expr, $words:expr)) => {
        match $words.len() {
            1 if $place.bytes < WORD_BYTES => $function::<W, 1, true>($place, $words),
            1 => $function::<W, 1, false>($place, $words),
            2 => $function::<W, 2, false>($place, $words),
            4 => $function::<W, 4, false>($place, $words),
            _ => $function::<W, MAX_ACCESS_WORDS, false>($place, $words),
        }
    };
}

pub fn load<const W: usize>(place: Place, rows: &[u32]) -> Run<W> {
    by_size!(load_words(place, rows))
}

pub fn store<const W: usize>(place: Place, words: &[Source]) -> Run<W> {
    by_size!(store_words(place, words))
}

fn load_words<const W: usize, const N: usize, const IS_PART: bool>(place: Place, rows: &[u32]) -> Run<W> {
    let rows: [u32; N] = rows.try_into().expect("the size is a power of two");
    specialise(
        #[inline(always)]
        move |frame, mask, spaces| {
            if W > 1 {
                spaces.has_polled |= place.strength != Strength::Weak;
            }
            match whole::load::<W, N, IS_PART>(&place, &rows, frame, mask, spaces) {
                Some(()) => Ok(()),
                None => load_lanes(&place, &rows, frame, mask, spaces),
            }
        },
    )
}

fn store_words<const W: usize, const N: usize, const IS_PART: bool>(
    place: Place,
    words: &[Source],
) -> Run<W> {
    let words: [Source; N] = words.try_into().expect("the size is a power of two");
    specialise(
        #[inline(always)]
        move |frame, mask, spaces| match whole::store::<W, N, IS_PART>(&place, &words, frame, mask, spaces) {
            Some(()) => Ok(()),
            None => store_lanes(&place, &words, frame, mask, spaces),
        },
    )
}

#[inline(never)]
fn load_lanes<const W: usize>(
    place: &Place,
    rows: &[u32],
    frame: &mut [Row<W>],
    mask: Mask,
    spaces: &mut Spaces<'_, W>,
) -> Result<(), Failure> {
    in_each_lane(mask, |lane| {
        let words = spaces.load(attempt(place, frame, lane)?)?;
        rows.iter().zip(words).for_each(|(&row, word)| frame[row as usize][lane] = word);
        Ok(())
    })
}

#[inline(never)]
fn store_lanes<const W: usize>(
    place: &Place,
    sources: &[Source],
    frame: &[Row<W>],
    mask: Mask,
    spaces: &mut Spaces<'_, W>,
) -> Result<(), Failure> {
    in_each_lane(mask, |lane| {
        let mut words = [0; MAX_ACCESS_WORDS];
        words
            .iter_mut()
            .zip(sources)
            .for_each(|(word, &source)| *word = read_lane(frame, source, lane) as u32);
        spaces.store(attempt(place, frame, lane)?, words)
    })
}

pub fn atomic<const W: usize>(
    place: Place,
    operation: Atomic,
    ty: Type,
    result: Destination,
    sources: [Source; 2],
) -> Run<W> {
    Box::new(move |frame, mask, spaces| {
        in_each_lane(mask, |lane| {
            let (attempt, values) =
                (attempt(&place, frame, lane)?, sources.map(|source| read_lane(frame, source, lane)));
            let old = spaces
                .update(attempt, |old| combine(operation, ty, old, values, attempt.address >= GLOBAL))?;
            write_lane(frame, result, lane, old);
            Ok(())
        })
    })
}

pub fn copy<const W: usize>(to: Place, from: Address, length: Source, is_ignored: Source) -> Run<W> {
    let from = Place { address: from, ..to };
    Box::new(move |frame, mask, spaces| {
        in_each_lane(mask, |lane| {
            let length =
                if read_lane(frame, is_ignored, lane) & 1 == 0 { read_lane(frame, length, lane) } else { 0 };
            let words = match length.min(to.bytes.into()) as u32 {
                0 => [0; MAX_ACCESS_WORDS],
                length => spaces.load_prefix(attempt(&from, frame, lane)?, length)?,
            };
            spaces.store(attempt(&to, frame, lane)?, words)
        })
    })
}

#[inline]
pub fn attempt<const W: usize>(place: &Place, frame: &[Row<W>], lane: usize) -> Result<Attempt, MemoryError> {
    let Place { address: Address { source, window, is_global }, bytes, strength } = *place;
    let address = read_lane(frame, source, lane).wrapping_add(window);
    if is_global && matches!(window_at(address), LOCAL | SHARED) {
        return Err(MemoryError::NotGlobal { address });
    }
    Ok(Attempt { lane, address, bytes, strength, stack_top: frame[header::STACK_TOP as usize][lane] })
}

fn in_each_lane(mask: Mask, mut access: impl FnMut(usize) -> Result<(), MemoryError>) -> Result<(), Failure> {
    each(mask).try_for_each(|lane| access(lane).map_err(|error| Box::new((lane, error))))
}
