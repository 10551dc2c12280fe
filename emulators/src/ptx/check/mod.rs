//! Finds races in a block's shared memory, and reads of memory that was never written.
//!
//! Two accesses race if they are by different threads, touch the same byte, at least one writes, they are not both
//! strong, and nothing [orders](order) them. Two writes of the same value are let pass, since compilers emit those.
//! A read is uninitialised only if none of its bytes was written, since structs are copied with their padding.

mod order;
mod uses;

use rustc_hash::FxHashMap;
use sedge_isa::ptx::Space;

use self::order::Order;
pub use self::uses::Uses;
use super::memory::address::space_at;
use super::memory::{Allocation, Logged, Owner, Strength};
use crate::memory::Access;

/// A thread of the block, at an instruction.
#[derive(Clone, Copy)]
pub struct Site {
    pub thread: u32,
    pub function: u32,
    pub index: u32,
}

pub enum Finding {
    Uninitialised,
    Race { address: u64, other_access: Access, other: Site },
}

#[derive(Clone, Copy)]
struct Touch {
    site: Site,
    time: u32,
    is_strong: bool,
}

/// What last happened to a byte. Of two readers that are not ordered, any writer differs from at least one.
#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Touch>,
    reads: [Option<Touch>; 2],
}

pub struct Checker {
    pub order: Order,
    /// By the start of each variable.
    shared: FxHashMap<u64, Vec<History>>,
    /// For each thread, which bytes of its stack have been written.
    stacks: Vec<Vec<bool>>,
}

impl Checker {
    pub fn new(threads: usize) -> Checker {
        Checker {
            order: Order::new(threads),
            shared: FxHashMap::default(),
            stacks: vec![Vec::new(); threads],
        }
    }

    /// Roughly how much of the host's memory it takes.
    pub fn bytes(&self) -> usize {
        self.shared
            .values()
            .map(|histories| size_of_val(&histories[..]))
            .chain(self.stacks.iter().map(Vec::len))
            .sum()
    }

    pub fn cut_stack(&mut self, thread: usize, top: u32) {
        self.stacks[thread].truncate(top as usize);
    }

    /// Takes the allocation that was accessed and the offset in it, unless the access was local.
    pub fn inspect(
        &mut self,
        site: Site,
        logged: &Logged,
        place: Option<(&Allocation, u32)>,
    ) -> Result<(), Finding> {
        let (thread, transfer) = (site.thread as usize, &logged.transfer);
        let (is_store, length) = (transfer.access == Access::Store, transfer.bytes.len() as u32);
        match logged.strength {
            Strength::Releasing if is_store => self.order.publish([thread].into_iter()),
            Strength::Strong | Strength::Releasing if !is_store => self.order.acquire(thread),
            _ => {}
        }
        let is_written = match (space_at(transfer.address), place) {
            (Space::Local, _) => self.touch_stack(thread, transfer.address as u32, length, is_store),
            (Space::Shared, Some((allocation, offset))) => {
                self.touch_shared(site, logged, allocation, offset)?
            }
            (_, Some((allocation, offset))) if is_store => {
                allocation.mark_written(offset, length);
                true
            }
            (_, Some((allocation, offset))) => {
                (offset..offset + length).any(|offset| allocation.is_written(offset))
            }
            (_, None) => true,
        };
        if is_written { Ok(()) } else { Err(Finding::Uninitialised) }
    }

    /// Returns whether any of the bytes has been written.
    fn touch_stack(&mut self, thread: usize, offset: u32, length: u32, is_store: bool) -> bool {
        let (stack, range) = (&mut self.stacks[thread], offset as usize..(offset + length) as usize);
        stack.resize(stack.len().max(range.end), false);
        if is_store {
            stack[range.clone()].fill(true);
        }
        stack[range].contains(&true)
    }

    /// Returns whether any of the bytes has been written.
    fn touch_shared(
        &mut self,
        site: Site,
        logged: &Logged,
        variable: &Allocation,
        offset: u32,
    ) -> Result<bool, Finding> {
        let (order, transfer) = (&self.order, &logged.transfer);
        let touch = Touch { site, time: order.now, is_strong: logged.strength != Strength::Weak };
        let is_seen =
            |other: &Touch| order.has_seen(site.thread as usize, other.site.thread as usize, other.time);
        let conflicts = |other: &Touch| !(is_seen(other) || other.is_strong && touch.is_strong);
        let histories = self
            .shared
            .entry(variable.start)
            .or_insert_with(|| vec![History::default(); variable.size() as usize]);
        let histories = &mut histories[offset as usize..][..transfer.bytes.len()];

        for (address, history) in (transfer.address..).zip(&mut *histories) {
            let is_idle = logged.is_idle && history.write.is_some();
            let race =
                |other: Touch, other_access| Finding::Race { address, other_access, other: other.site };
            if let Some(other) = history.write.filter(|other| !is_idle && conflicts(other)) {
                return Err(race(other, Access::Store));
            }
            if transfer.access == Access::Load {
                let slot = history.reads.iter().position(|read| read.as_ref().is_none_or(is_seen));
                history.reads[slot.unwrap_or(1)] = Some(touch);
            } else if let Some(&other) =
                history.reads.iter().flatten().find(|other| !is_idle && conflicts(other))
            {
                return Err(race(other, Access::Load));
            } else if !is_idle || touch.is_strong {
                history.write = Some(touch);
            } else if history.write.as_ref().is_some_and(|other| !is_seen(other)) {
                // Each of the threads that wrote one value may read it back.
                history.write = Some(Touch { time: 0, ..touch });
            }
        }
        // CUDA's libraries clear their bits of the reserved memory with atomics.
        Ok(variable.owner == Owner::ReservedShared || histories.iter().any(|history| history.write.is_some()))
    }
}
