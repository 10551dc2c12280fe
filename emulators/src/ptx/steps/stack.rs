//! Accesses of a whole warp to its stacks, in which a row has the same word of each lane's.

use super::whole::{Addresses, Pattern, field_at, field_of, word_index};
use crate::ptx::instruction::{Source, header};
use crate::ptx::lanes::{Mask, Row, blend, each, from_fn, read};

/// Offsets that are aligned, and below the top of each active lane's stack.
pub struct Reach<const W: usize> {
    offsets: Row<W>,
    /// Lanes mostly reach the same variable, and so the same rows.
    common: Option<u32>,
    bytes: u32,
    mask: Mask,
}

impl<const W: usize> Reach<W> {
    #[inline(always)]
    pub fn of(addresses: &Addresses<'_, W>, frame: &[Row<W>]) -> Option<Self> {
        let (&Addresses { bytes, mask, .. }, first) = (addresses, addresses.first as u32);
        let (tops, offsets) = (
            &frame[header::STACK_TOP as usize],
            from_fn(|lane| first.wrapping_add(addresses.distance(lane))),
        );
        let is_inside = addresses.are_free_of(|lane| {
            let last = tops[lane].saturating_sub(bytes);
            offsets[lane] ^ offsets[lane].min(last) & bytes.wrapping_neg() | u32::from(tops[lane] < bytes)
        });
        let common = (addresses.pattern() == Pattern::Same).then_some(first);
        is_inside.then_some(Reach { offsets, common, bytes, mask })
    }

    #[inline(always)]
    pub fn load(&self, rows: &[u32], frame: &mut [Row<W>], stacks: &[Row<W>]) {
        for (nth, &row) in rows.iter().enumerate() {
            let row = &mut frame[row as usize];
            if let Some(offset) = self.common {
                let words = &stacks[word_index(offset) + nth];
                blend(row, self.mask, &from_fn(|lane| field_of(words[lane], offset, self.bytes)));
                continue;
            }
            for lane in each(self.mask) {
                let offset = self.offsets[lane];
                row[lane] = field_of(stacks[word_index(offset) + nth][lane], offset, self.bytes);
            }
        }
    }

    #[inline(always)]
    pub fn store(&self, sources: &[Source], frame: &[Row<W>], stacks: &mut [Row<W>]) {
        for (nth, &source) in sources.iter().enumerate() {
            let values = read(frame, source);
            let merged = |old: u32, offset: u32, lane: usize| {
                let (field, shift) = field_at(offset, self.bytes);
                old & !field | values[lane] << shift & field
            };
            if let Some(offset) = self.common {
                let words = &mut stacks[word_index(offset) + nth];
                blend(words, self.mask, &from_fn(|lane| merged(words[lane], offset, lane)));
                continue;
            }
            for lane in each(self.mask) {
                let word = &mut stacks[word_index(self.offsets[lane]) + nth][lane];
                *word = merged(*word, self.offsets[lane], lane);
            }
        }
    }
}
