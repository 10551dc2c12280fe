//! One bounds-checked piece of memory, which the host's threads share.
//!
//! Its words are atomics, so that a kernel's data race is not ours. A relaxed access is a plain move.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::MemoryError;
use super::address::space_at;
use crate::ptx::lanes::WORD_BYTES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Host,
    /// The device's `malloc`.
    Heap,
    Variable(String),
    DynamicShared,
    ReservedShared,
    Parameters,
}

pub struct Allocation {
    pub start: u64,
    pub owner: Owner,
    pub words: Box<[AtomicU32]>,
    /// Zero once it is freed, since a running launch may still hold it.
    size: AtomicU32,
    /// A bit for each byte that has been written. It counts only while `is_tracked`.
    written: Box<[AtomicU32]>,
    is_tracked: AtomicBool,
}

impl Allocation {
    /// The system supplies zeroed pages when they are first touched.
    pub fn new(start: u64, size: u32, owner: Owner, is_initialised: bool) -> Result<Allocation, MemoryError> {
        let zeroed = |words: u32| {
            bytemuck::try_zeroed_slice_box(words as usize)
                .map_err(|()| MemoryError::Exhausted { bytes: size.into() })
        };
        let words = zeroed(size.div_ceil(WORD_BYTES))?;
        let written = zeroed(if is_initialised { 0 } else { size.div_ceil(u32::BITS) })?;
        Ok(Allocation {
            start,
            owner,
            words,
            size: size.into(),
            written,
            is_tracked: (!is_initialised).into(),
        })
    }

    #[inline]
    pub fn size(&self) -> u32 {
        self.size.load(Relaxed)
    }

    /// Returns the size that it had.
    pub fn revoke(&self) -> u32 {
        self.size.swap(0, Relaxed)
    }

    /// Where these bytes start, if they are all inside.
    #[inline]
    pub fn offset_of(&self, address: u64, bytes: u64) -> Option<u32> {
        let offset = address.wrapping_sub(self.start);
        (offset.checked_add(bytes)? <= self.size().into()).then_some(offset as u32)
    }

    pub fn locate(&self, address: u64, bytes: u64) -> Result<u32, MemoryError> {
        self.offset_of(address, bytes).ok_or_else(|| MemoryError::OutOfBounds {
            address,
            bytes,
            offset: address.wrapping_sub(self.start) as i64,
            size: self.size().into(),
            object: match &self.owner {
                Owner::Host => "a buffer".to_owned(),
                Owner::Heap => "a block from malloc".to_owned(),
                Owner::Variable(name) => format!("the {} variable `{name}`", space_at(self.start)),
                Owner::DynamicShared => "the dynamic shared memory".to_owned(),
                Owner::ReservedShared => "the reserved shared memory".to_owned(),
                Owner::Parameters => "the kernel's parameters".to_owned(),
            },
        })
    }

    #[inline]
    fn word_at(&self, offset: u32) -> &AtomicU32 {
        &self.words[(offset / WORD_BYTES) as usize]
    }

    #[inline]
    pub fn words_at<const N: usize>(&self, offset: u32) -> [u32; N] {
        let words = &self.words[(offset / WORD_BYTES) as usize..][..N];
        std::array::from_fn(|nth| words[nth].load(Relaxed))
    }

    /// Changes a word atomically, which takes no effort if it is private to this thread of the host.
    /// Returns what it was, and what it became.
    #[inline(always)]
    pub fn update(&self, offset: u32, is_private: bool, change: impl Fn(u32) -> u32) -> (u32, u32) {
        let word = self.word_at(offset);
        let mut old = word.load(Relaxed);
        loop {
            let new = change(old);
            if is_private {
                word.store(new, Relaxed);
            } else if let Err(found) = word.compare_exchange_weak(old, new, SeqCst, Relaxed) {
                old = found;
                continue;
            }
            return (old, new);
        }
    }

    pub fn read(&self, offset: u32, into: &mut [u8]) {
        let byte_at =
            |offset: u32| self.word_at(offset).load(Relaxed).to_le_bytes()[(offset % WORD_BYTES) as usize];
        let (head, rest) = into.split_at_mut(head_length(offset, into.len()));
        let (middle, (words, tail)) = (offset + head.len() as u32, rest.as_chunks_mut());
        for (bytes, word) in words.iter_mut().zip(self.words_from(middle)) {
            *bytes = word.load(Relaxed).to_le_bytes();
        }
        let end = middle + words.len() as u32 * WORD_BYTES;
        for (byte, offset) in head.iter_mut().zip(offset..).chain(tail.iter_mut().zip(end..)) {
            *byte = byte_at(offset);
        }
    }

    pub fn write(&self, offset: u32, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(head_length(offset, bytes.len()));
        let (middle, (words, tail)) = (offset + head.len() as u32, rest.as_chunks());
        for (&bytes, word) in words.iter().zip(self.words_from(middle)) {
            word.store(u32::from_le_bytes(bytes), Relaxed);
        }
        let end = middle + words.len() as u32 * WORD_BYTES;
        for (&byte, offset) in head.iter().zip(offset..).chain(tail.iter().zip(end..)) {
            let shift = offset % WORD_BYTES * 8;
            self.update(offset, false, |word| word & !(0xff << shift) | u32::from(byte) << shift);
        }
        self.mark_written(offset, bytes.len() as u32);
    }

    fn words_from(&self, offset: u32) -> &[AtomicU32] {
        &self.words[offset.div_ceil(WORD_BYTES) as usize..]
    }

    pub fn clear(&self) {
        self.words.iter().for_each(|word| word.store(0, Relaxed));
    }

    pub fn mark_written(&self, mut offset: u32, bytes: u32) {
        let end = offset + bytes;
        while offset < end && self.is_tracked.load(Relaxed) {
            let count = (u32::BITS - offset % u32::BITS).min(end - offset);
            let bits = u32::MAX >> (u32::BITS - count) << (offset % u32::BITS);
            self.written[(offset / u32::BITS) as usize].fetch_or(bits, Relaxed);
            offset += count;
        }
    }

    pub fn is_written(&self, offset: u32) -> bool {
        !self.is_tracked.load(Relaxed)
            || self.written[(offset / u32::BITS) as usize].load(Relaxed) >> (offset % u32::BITS) & 1 != 0
    }

    /// A launch that does not check keeps no record of its stores, so all bytes then count as written.
    pub fn stop_tracking(&self) {
        if self.is_tracked.load(Relaxed) {
            self.is_tracked.store(false, Relaxed);
        }
    }
}

/// How many of some bytes come before the first whole word.
fn head_length(offset: u32, bytes: usize) -> usize {
    bytes.min((offset.wrapping_neg() % WORD_BYTES) as usize)
}
