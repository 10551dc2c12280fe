//! Steps that touch memory. A load or store tries all its lanes [at once](super::whole), and then one by one.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use smallvec::SmallVec;

use super::{Failure, Run, whole};
use crate::memory::Access;
use crate::ptx::MemoryError;
use crate::ptx::instruction::{Address, Place, Source, Update, header};
use crate::ptx::lanes::{Mask, Row, WORD_BYTES, blend, each, mask_of, read, read_lane, write_lane};
use crate::ptx::meanings::atomic::combine;
use crate::ptx::memory::address::{self, GLOBAL, LOCAL, SHARED, window_at};
use crate::ptx::memory::{Attempt, MAX_ACCESS_WORDS, Spaces, Strength};
use crate::ptx::operation::Atomic;
use crate::ptx::vectors::Vectors;

/// One item for each word of an access.
type PerWord<T> = SmallVec<[T; 4]>;

/// Makes the step for an access, given how to do it at once and how lane by lane.
/// Most accesses are of one word, so those get code of their own.
macro_rules! access {
    ($place:ident, $words:ident, $at_once:path, $in_turn:ident) => {{
        let (vectors, word, all) = (Vectors::of_host(), [$words[0]], PerWord::from_slice($words));
        match $place.bytes {
            WORD_BYTES => step(
                #[inline(always)]
                move |frame, mask, spaces| {
                    $at_once(&Place { bytes: WORD_BYTES, ..$place }, &word, frame, mask, spaces, vectors)
                        .map_or_else(|| $in_turn(&$place, &word, frame, mask, spaces), Ok)
                },
            ),
            bytes => {
                let is_divisible = $place.strength == Strength::Weak || bytes < WORD_BYTES;
                step(
                    #[inline(always)]
                    move |frame, mask, spaces| {
                        if (is_divisible || spaces.is_alone)
                            && $at_once(&$place, &all, frame, mask, spaces, vectors).is_some()
                        {
                            return Ok(());
                        }
                        $in_turn(&$place, &all, frame, mask, spaces)
                    },
                )
            }
        }
    }};
}

pub fn load<const W: usize>(place: Place, rows: &[u32]) -> Run<W> {
    let run = access!(place, rows, whole::load, load_lanes);
    if place.strength == Strength::Weak { run } else { ordered(run, Access::Load) }
}

pub fn store<const W: usize>(place: Place, words: &[Source]) -> Run<W> {
    let run = access!(place, words, whole::store, store_lanes);
    if place.strength == Strength::Weak { run } else { ordered(run, Access::Store) }
}

fn step<const W: usize>(
    run: impl Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Clone + Send + Sync + 'static,
) -> Run<W> {
    Vectors::of_host().step(run.clone()).unwrap_or_else(|| Box::new(run))
}

/// Keeps a strong access in its place among the others, as the host's other threads see them.
fn ordered<const W: usize>(run: Run<W>, access: Access) -> Run<W> {
    Box::new(move |frame, mask, spaces| {
        spaces.has_polled |= access == Access::Load;
        if spaces.is_alone {
            return run(frame, mask, spaces);
        }
        fence(SeqCst);
        let result = run(frame, mask, spaces);
        fence(SeqCst);
        result
    })
}

/// Each lane loads as many bytes as `length` says, or none if it is ignored. The rest of its rows become zero.
pub fn load_prefix<const W: usize>(place: Place, length: Source, is_ignored: Source, rows: &[u32]) -> Run<W> {
    let (load_whole, rows) = (load(place, rows), PerWord::from_slice(rows));
    Box::new(move |frame, mask, spaces| {
        let (lengths, ignored) = (read(frame, length), read(frame, is_ignored));
        let reading = mask & mask_of::<W>(|lane| (ignored[lane] & 1 == 0) & (lengths[lane] > 0));
        let whole = reading & mask_of::<W>(|lane| lengths[lane] >= place.bytes);
        if whole != mask {
            rows.iter().for_each(|&row| blend(&mut frame[row as usize], mask, &[0; W]));
        }
        if whole != 0 {
            load_whole(frame, whole, spaces)?;
        }
        in_each_lane(reading & !whole, |lane| {
            let words = spaces.load_prefix(attempt(&place, frame, lane)?, lengths[lane])?;
            rows.iter().zip(words).for_each(|(&row, word)| frame[row as usize][lane] = word);
            Ok(())
        })
    })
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

pub fn atomic<const W: usize>(Update { place, operation, ty, result, sources }: Update) -> Run<W> {
    Box::new(move |frame, mask, spaces| {
        if place.bytes == WORD_BYTES
            && let Some((allocation, offsets)) = whole::offsets(&place, frame, mask, spaces)
            && address::is_writable(allocation.start)
        {
            let (is_private, is_global) = (spaces.is_private(allocation.start), allocation.start >= GLOBAL);
            let ([b, c], mut is_idle) = (sources.map(|source| read(frame, source)), false);
            for lane in each(mask) {
                let values = [b[lane].into(), c[lane].into()];
                let change = |old: u32| combine(operation, ty, old.into(), values, is_global) as u32;
                let (old, new) = allocation.update(offsets[lane], is_private, change);
                write_lane(frame, result, lane, old.into());
                is_idle |= old == new;
            }
            spaces.has_polled |= is_idle;
            return Ok(());
        }
        in_each_lane(mask, |lane| {
            let (mut attempt, values) =
                (attempt(&place, frame, lane)?, sources.map(|source| read_lane(frame, source, lane)));
            if operation == Atomic::CompareAndSwap {
                attempt.bytes = spaces.bytes_present(attempt)?;
            }
            let is_global = attempt.address >= GLOBAL;
            let old = spaces.update(attempt, |old| combine(operation, ty, old, values, is_global))?;
            write_lane(frame, result, lane, old);
            Ok(())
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
