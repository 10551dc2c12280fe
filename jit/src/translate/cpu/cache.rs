//! Holds the regions that have been compiled, and enters them.

use std::{mem, ptr};

use rustc_hash::FxHashMap;
use sedge_emulators::memory::{Flat, Span};
use sedge_emulators::processor::Counts;
use sedge_emulators::translation::Core;

use super::linkage::{self, Exit, Links, MOST_BUDGET, MOST_DEPTH, Reason};
use super::pc_of;
use crate::translate::MOST_CODE_BYTES;
use crate::translate::draft::Function;

pub struct Cache {
    /// By their entries.
    regions: FxHashMap<u32, Region>,
    /// Made for the first region. Each entry is zero or leads to one of `regions`.
    links: Option<Links>,
    bytes: usize,
    most_bytes: usize,
}

impl Default for Cache {
    fn default() -> Cache {
        Cache { regions: FxHashMap::default(), links: None, bytes: 0, most_bytes: MOST_CODE_BYTES }
    }
}

struct Region {
    function: Function,
    /// It covers the guest's code that the region depends on.
    code: Span,
}

impl Cache {
    pub fn has(&self, entry: u32) -> bool {
        self.regions.contains_key(&entry)
    }

    pub fn links(&mut self) -> &mut Links {
        self.links.get_or_insert_with(Links::new)
    }

    /// A cache that is full starts again.
    pub fn add(&mut self, entry: u32, code: Span, function: Function) {
        if self.bytes + function.bytes() > self.most_bytes {
            self.forget(&(0..u64::MAX));
        }
        self.bytes += function.bytes();
        self.links().set(entry, function.address());
        self.regions.insert(entry, Region { function, code });
    }

    pub fn forget(&mut self, changed: &Span) {
        let Some(links) = &mut self.links else { return };
        let is_stale = |_: &u32, it: &mut Region| it.code.start < changed.end && changed.start < it.code.end;
        for (entry, region) in self.regions.extract_if(is_stale) {
            links.set(entry, 0);
            self.bytes -= region.function.bytes();
        }
    }

    /// Goes from region to region, from where the core stands. Gives what has run, and why no more has.
    pub fn run(&mut self, core: &mut Core<'_>, memory: &mut Flat, budget: u64) -> (Counts, Reason) {
        let registers = match core {
            Core::Words { registers, .. } => registers.as_mut_ptr().cast(),
            Core::Spu(core) => ptr::from_mut(*core).cast(),
        };
        let budget = budget.min(MOST_BUDGET);
        let given = linkage::fuel(Counts { instructions: budget, packets: budget });
        let (mut fuel, mut exit) = (given, Exit { pc: pc_of(core), unpaid: 0, reason: Reason::Jump });
        while exit.reason == Reason::Jump
            && let Some(region) = self.regions.get(&exit.pc)
        {
            let address = region.function.address();
            // Another region may have taken the link.
            self.links().set(exit.pc, address);
            // SAFETY: the function was compiled with this signature, and for this core, since a translator serves one
            // processor. It and the regions that the links lead to stay in the cache meanwhile. They touch only the
            // core, the memory's tables, and the bytes that those show.
            let outcome = unsafe {
                let region =
                    mem::transmute::<*const u8, linkage::Region>(ptr::with_exposed_provenance(address));
                region(registers, memory.as_mut_ptr(), fuel, exit.pc, MOST_DEPTH)
            };
            exit = Exit::from_bits(outcome.exit);
            fuel = outcome.fuel - exit.unpaid;
        }
        match core {
            Core::Words { pc, registers, .. } => {
                **pc = exit.pc;
                // Translated code writes only the low half of each.
                registers.iter_mut().for_each(|register| *register = (*register as i32).into());
            }
            Core::Spu(core) => core.pc = exit.pc,
        }
        (linkage::counts(given - fuel), exit.reason)
    }
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use sedge_emulators::memory::span;
    use sedge_ir::Signature;

    use super::*;
    use crate::translate::draft::Draft;

    fn function() -> Function {
        let mut draft = Draft::new(Signature::default());
        draft.ret(&[]);
        draft.compile().unwrap()
    }

    #[test]
    fn a_full_cache_starts_again() {
        let mut cache = Cache { most_bytes: 3 * function().bytes(), ..Cache::default() };
        let entries = [0, 4, 8, 12];
        entries[..3].iter().for_each(|&entry| cache.add(entry, span(entry, 4), function()));
        assert_eq!(entries.map(|entry| cache.has(entry)), [true, true, true, false]);
        cache.add(12, span(12, 4), function());
        assert_eq!(entries.map(|entry| cache.has(entry)), [false, false, false, true]);
    }
}
