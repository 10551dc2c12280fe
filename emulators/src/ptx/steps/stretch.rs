//! Finds a function's [stretches](crate::ptx::translation), and runs them as translated code once they are hot.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::Work;
use crate::ptx::instruction::{Action, Instruction, header};
use crate::ptx::lanes::{Mask, Row};
use crate::ptx::memory::{Spaces, address};
use crate::ptx::program::{Body, Definition};
use crate::ptx::translation::{Answer, Request, Translated, Translator, Unfinished};

const MOST_INSTRUCTIONS: usize = 128;
/// A stretch is abandoned once it has left lanes to the interpreter so many times in a row.
const MOST_FAILURES: u32 = 1000;

/// Those of one function, for one width.
pub struct Stretches {
    pub all: Vec<Range<usize>>,
    /// By row, whether it is ever read but after a write in the same stretch. Most registers are not.
    is_shared: OnceLock<Box<[bool]>>,
}

pub struct Stretch<const W: usize> {
    /// That of its first instruction, whose place it takes.
    pub first: Work<W>,
    pub instructions: Range<usize>,
    siblings: Arc<Stretches>,
    heat: AtomicU32,
    translated: OnceLock<Box<dyn Translated>>,
    failures: AtomicU32,
    /// It is not worth trying again.
    is_abandoned: AtomicBool,
}

impl<const W: usize> Stretch<W> {
    pub fn new(first: Work<W>, instructions: Range<usize>, siblings: Arc<Stretches>) -> Self {
        let (heat, translated, failures, is_abandoned) = Default::default();
        Stretch { first, instructions, siblings, heat, translated, failures, is_abandoned }
    }

    /// Gives the lanes that are left for the interpreter to take through all of it.
    #[inline]
    pub fn run(
        &self,
        function: &Definition,
        frame: &mut [Row<W>],
        mut lanes: Mask,
        spaces: &mut Spaces<'_, W>,
    ) -> Mask {
        if self.is_abandoned.load(Relaxed) || spaces.log.is_some() {
            return lanes;
        }
        let Some(translated) = self.translated.get() else {
            self.warm(function);
            return lanes;
        };
        loop {
            let Unfinished { lanes: left, miss } =
                translated.run(frame.as_flattened_mut(), lanes, spaces.views());
            lanes = left;
            match miss {
                // The stacks are rows, which the interpreter moves whole.
                Some((_, address)) if address::window_at(address) == address::LOCAL => {
                    self.is_abandoned.store(true, Relaxed);
                }
                Some((view, address)) if spaces.move_view(view, address) => continue,
                _ => self.keep_score(lanes == 0),
            }
            return lanes;
        }
    }

    /// It writes nothing while all goes well, since the host's threads share the stretch.
    #[inline]
    fn keep_score(&self, has_finished: bool) {
        match self.failures.load(Relaxed) {
            0 if has_finished => {}
            _ if has_finished => self.failures.store(0, Relaxed),
            MOST_FAILURES.. => self.is_abandoned.store(true, Relaxed),
            failures => self.failures.store(failures + 1, Relaxed),
        }
    }

    /// Threads may miss each other's counts, which only delays a translation.
    fn warm(&self, function: &Definition) {
        let translator = function.translator.as_deref().expect("it has found the stretch");
        let heat = self.heat.load(Relaxed) + 1;
        self.heat.store(heat % translator.patience(), Relaxed);
        if heat < translator.patience() {
            return;
        }
        let request = Request {
            instructions: &function.body.instructions[self.instructions.clone()],
            width: W,
            is_read_elsewhere: self
                .siblings
                .is_shared
                .get_or_init(|| shared_rows(&function.body, &self.siblings.all)),
            first_view: self.instructions.start,
        };
        match translator.translate(&request) {
            Answer::Translated(translated) => _ = self.translated.set(translated),
            Answer::NotYet => {}
            Answer::Never => self.is_abandoned.store(true, Relaxed),
        }
    }
}

impl Stretches {
    /// Where a run of instructions is not worth translating with its loads, the parts between those may be.
    pub fn find(instructions: &[Instruction], translator: &dyn Translator, width: usize) -> Stretches {
        let is_target = jump_targets(instructions);
        let is_worthwhile = |run: &Range<usize>| translator.is_worthwhile(&instructions[run.clone()], width);
        let computes = |index: usize| matches!(instructions[index].action, Action::Compute(_));
        let mut all = Vec::new();
        for run in
            runs((0..instructions.len()).filter(|&index| translator.takes(&instructions[index])), &is_target)
        {
            match is_worthwhile(&run) {
                true => all.push(run),
                false => all.extend(
                    runs(run.filter(|&index| computes(index)), &is_target).into_iter().filter(is_worthwhile),
                ),
            }
        }
        Stretches { all, is_shared: OnceLock::new() }
    }
}

/// Joins rising indices that are consecutive, but for the targets of jumps.
fn runs(indices: impl Iterator<Item = usize>, is_target: &[bool]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in indices {
        match runs.last_mut() {
            Some(last) if last.end == index && !is_target[index] && last.len() < MOST_INSTRUCTIONS => {
                last.end += 1
            }
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

fn jump_targets(instructions: &[Instruction]) -> Vec<bool> {
    let (mut is_target, mut tables) = (vec![false; instructions.len()], FxHashSet::default());
    for instruction in instructions {
        match &instruction.action {
            Action::Jump(target) => is_target[*target as usize] = true,
            Action::JumpTable { targets, .. } if tables.insert(targets.as_ptr()) => {
                targets.iter().for_each(|&target| is_target[target as usize] = true);
            }
            _ => {}
        }
    }
    is_target
}

fn shared_rows(Body { instructions, layout }: &Body, stretches: &[Range<usize>]) -> Box<[bool]> {
    let mut is_shared = vec![false; layout.rows as usize];
    let formals = layout.parameters.iter().chain(&layout.results).flat_map(|formal| formal.rows.rows());
    (0..header::SINK).chain(formals).for_each(|row| is_shared[row as usize] = true);

    // Each instruction is numbered by the start of its stretch, and each row by the stretch that wrote it last.
    let mut starts: Vec<_> = (0..instructions.len()).collect();
    stretches.iter().for_each(|stretch| starts[stretch.clone()].fill(stretch.start));
    let mut writers = vec![None; is_shared.len()];
    for (Instruction { guard, action, .. }, start) in instructions.iter().zip(starts) {
        let guard_row = guard.iter().map(|guard| (guard.row, false));
        for (row, is_write) in guard_row.chain(action.row_accesses()) {
            match is_write && guard.is_none() {
                true => writers[row as usize] = Some(start),
                // A guarded write may keep what the row held.
                false => is_shared[row as usize] |= writers[row as usize] != Some(start),
            }
        }
    }
    is_shared.into()
}
