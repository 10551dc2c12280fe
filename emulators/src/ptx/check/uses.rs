//! Which of a function's registers hold values that matter.
//!
//! Without optimisation, compilers copy padding and empty structs about the stack, and set a bit field by reading
//! the word around it. Those reads are not the programmer's, and what marks them is that their values are only
//! masked, passed on and stored back. The analysis ignores the order of instructions, since a compiler's registers
//! mostly have one definition each.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ptx::instruction::{Action, Computation, Instruction, Source};
use crate::ptx::memory::address::SHARED;
use crate::ptx::operation::{Bits, Operation};
use crate::ptx::program::Body;

#[derive(Default)]
pub struct Uses {
    /// The rows on which a result, an address or a branch depends.
    needed: FxHashSet<u32>,
    /// For each row, those whose bits are copied into it.
    origins: FxHashMap<u32, Vec<u32>>,
}

impl Uses {
    pub fn of(Body { instructions, layout }: &Body) -> Uses {
        let mut uses = Uses::default();
        for Instruction { guard, action, .. } in instructions {
            uses.need(*guard);
            uses.add(action);
        }
        // The rows of one call's argument may be those of another's result, which owes nothing to it.
        let registers: FxHashSet<_> = layout.registers.iter().map(|register| register.row).collect();
        for instruction in instructions {
            let Action::Call { results, .. } = &instruction.action else { continue };
            for result in results.iter().filter(|result| !registers.contains(&result.first.row)) {
                (0..result.words()).for_each(|word| _ = uses.origins.remove(&(result.first.row + word)));
            }
        }
        let mut waiting: Vec<_> = uses.needed.iter().copied().collect();
        while let Some(row) = waiting.pop() {
            let origins = uses.origins.remove(&row).into_iter().flatten();
            waiting.extend(origins.filter(|&origin| uses.needed.insert(origin)));
        }
        uses
    }

    /// Whether anything that matters depends on what an instruction writes.
    pub fn depend_on(&self, action: &Action) -> bool {
        // The rows that a load unpacks from are shared with other instructions, so they say nothing of this one.
        let is_unpacked = |row: &u32| match action {
            Action::Load { then, .. } => then.iter().any(|each| each.sources[0].row == *row),
            _ => false,
        };
        action.results().iter().any(|row| self.needed.contains(row) && !is_unpacked(row))
    }

    fn need(&mut self, sources: impl IntoIterator<Item = Source>) {
        self.needed.extend(sources.into_iter().flat_map(Source::rows));
    }

    fn add(&mut self, action: &Action) {
        match action {
            Action::Compute(computations) => computations.iter().for_each(|each| self.add_computation(each)),
            Action::Load { place, .. } => self.need([place.address.source]),
            Action::Store { place, first, words } => {
                self.need([place.address.source]);
                if place.address.is_global || place.address.window == SHARED {
                    self.need(first.iter().flat_map(|each| each.sources).chain(words.iter().copied()));
                }
            }
            Action::Atomic(updates) => {
                self.need(
                    updates
                        .iter()
                        .flat_map(|each| each.sources.into_iter().chain([each.place.address.source])),
                );
            }
            Action::Collective { words, .. } => self.need(words.iter().copied()),
            Action::JumpTable { index: source, .. } | Action::Call { callee: source, .. } => {
                self.need([*source])
            }
            _ => {}
        }
    }

    fn add_computation(&mut self, &Computation { operation, result, sources }: &Computation) {
        use Operation::{Bits as Logic, Extract, Insert, Move};
        if matches!(
            operation,
            Move | Extract { .. } | Insert { .. } | Logic(Bits::And | Bits::Or | Bits::InsertField, _)
        ) {
            for row in result.source().rows() {
                self.origins.entry(row).or_default().extend(sources.into_iter().flat_map(Source::rows));
            }
        } else {
            self.need(sources);
        }
    }
}
