//! Translates for the emulated processors: finds what is hot, and runs what has been translated.
//!
//! The interpreter gives up a turn every few hundred instructions, which samples where it spends its time. After
//! translated code has run it does so at every jump for a while, to find the way back in.

mod accesses;
mod cache;
mod emit;
mod linkage;
mod path;
mod plan;
mod registers;
mod spu;
mod words;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_emulators::Emulator;
use sedge_emulators::memory::{Memory, Span, span};
use sedge_emulators::processor::Counts;
use sedge_emulators::translation::{self, Core, Turn};
use sedge_isel::Machine;

use self::cache::Cache;
use self::linkage::Reason;
use self::path::InstructionSet;
use self::plan::Plan;
use super::allowance::Allowance;
use crate::Translation;

/// Samples are taken at varying distances, or they might always meet a loop at the same place.
const SAMPLING_DISTANCES: std::ops::Range<u64> = 500..800;
/// For how many jumps the way back in is sought, after translated code has done enough to be worth it.
const SEARCH_JUMPS: u32 = 48;
const WORTHWHILE_INSTRUCTIONS: u64 = 16;

/// A sample adds as much heat as there were instructions since the last, and each jump in a search this much.
const HEAT_PER_JUMP: u64 = 16;
const HOT: u64 = 4000;
/// Beyond this many addresses, all heat is forgotten.
const MOST_WARM: usize = 1 << 16;

pub fn attach(emulator: &mut Emulator, translation: Translation) {
    let is_wanted = translation != Translation::Off && Machine::host().is_some();
    let link = emulator.description().return_address as u8;
    let translator = || Box::new(Translator::new(link, translation == Translation::Eager)) as _;
    emulator.processor.turns_mut().set_translator(is_wanted.then(translator));
}

#[derive(Default)]
struct Translator {
    /// The register that holds a return address.
    link: u8,
    is_eager: bool,
    /// The host has refused something, so nothing more is translated.
    has_given_up: bool,
    cache: Cache,
    heat: FxHashMap<u32, u64>,
    /// For each packet whose shared check has failed, how many windows had been opened by the last time.
    failed_checks: FxHashMap<u32, u64>,
    /// The packets whose checks are only their own.
    unshared_checks: FxHashSet<u32>,
    allowance: Allowance,
    /// The size of the last region that could not be afforded. Nothing is planned until it can.
    awaited_size: usize,
    search_jumps_left: u32,
    samples: u64,
}

impl translation::Translator for Translator {
    fn take_turn(&mut self, mut core: Core<'_>, memory: &mut Memory, interpreted: u64, budget: u64) -> Turn {
        let mut executed = Counts::default();
        let mut heat = if self.search_jumps_left > 0 { HEAT_PER_JUMP } else { interpreted };
        self.allowance.earn(interpreted, 0);
        while self.cache.has(pc_of(&core)) || self.warm(&core, memory, heat) {
            let Some(flat) = memory.flat() else { break };
            let (counts, reason) = self.cache.run(&mut core, flat, budget - executed.instructions);
            executed += counts;
            match reason {
                Reason::Jump => heat = HEAT_PER_JUMP,
                Reason::Stop => break,
                Reason::SharedCheck => {
                    self.note_failed_check(pc_of(&core), flat.opened());
                    break;
                }
            }
        }
        self.allowance.earn(0, executed.instructions);
        Turn { executed, patience: self.patience(executed) }
    }

    fn forget(&mut self, code: &Span) {
        self.cache.forget(code);
        self.failed_checks.retain(|&address, _| !code.contains(&address.into()));
        self.unshared_checks.retain(|&address| !code.contains(&address.into()));
    }
}

impl Translator {
    fn new(link: u8, is_eager: bool) -> Translator {
        Translator { link, is_eager, ..Translator::default() }
    }

    /// A shared check fails for good if its accesses are to different windows. That shows when it fails twice, and the
    /// interpreter has opened no window in between.
    fn note_failed_check(&mut self, address: u32, windows_opened: u64) {
        if self.failed_checks.insert(address, windows_opened) == Some(windows_opened) {
            self.unshared_checks.insert(address);
            self.cache.forget(&span(address, 1));
        }
    }

    fn patience(&mut self, executed: Counts) -> u64 {
        self.search_jumps_left = match executed.instructions {
            WORTHWHILE_INSTRUCTIONS.. => SEARCH_JUMPS,
            _ => self.search_jumps_left.saturating_sub(1),
        };
        if self.search_jumps_left > 0 || self.is_eager {
            return 1;
        }
        self.samples += 1;
        match self.samples {
            1 => Allowance::FIRST_CHANCE,
            count => {
                SAMPLING_DISTANCES.start + count * count % (SAMPLING_DISTANCES.end - SAMPLING_DISTANCES.start)
            }
        }
    }

    /// Adds heat where the core stands, and returns whether that has led to a translation.
    fn warm(&mut self, core: &Core<'_>, memory: &mut Memory, more: u64) -> bool {
        if self.has_given_up || !self.is_eager && !self.becomes_hot(pc_of(core), more) {
            return false;
        }
        match core {
            Core::Words { pc, registers, describe } => self.translate(
                &words::Words { registers, describe: *describe, link: self.link },
                memory,
                **pc,
            ),
            Core::Spu(core) => self.translate(&spu::Spu, memory, core.pc),
        }
    }

    fn becomes_hot(&mut self, address: u32, more: u64) -> bool {
        if more == 0 {
            return false;
        }
        if self.heat.len() >= MOST_WARM {
            self.heat.clear();
        }
        let heat = self.heat.entry(address).or_default();
        *heat += more.min(SAMPLING_DISTANCES.end);
        let is_hot = *heat >= HOT && self.allowance.covers(self.awaited_size);
        if is_hot {
            *heat = 0;
        }
        is_hot
    }

    fn translate(&mut self, set: &impl InstructionSet, memory: &mut Memory, entry: u32) -> bool {
        // Eager regions start everywhere, so they must not overlap much.
        let is_boundary = |address| self.is_eager && self.cache.has(address);
        let Some(plan) = Plan::new(set, memory, entry, is_boundary) else { return false };
        if !self.is_eager && !self.allowance.covers(plan.size) {
            self.awaited_size = plan.size;
            return false;
        }
        self.allowance.spend(plan.size);
        self.awaited_size = 0;
        let compile = |_| emit::region(set, &plan, self.cache.links(), &self.unshared_checks).compile();
        let function = memory.flat().and_then(compile);
        self.has_given_up = function.is_none();
        function.map(|function| self.cache.add(entry, plan.code, function)).is_some()
    }
}

fn pc_of(core: &Core<'_>) -> u32 {
    match core {
        Core::Words { pc, .. } => **pc,
        Core::Spu(core) => core.pc,
    }
}
