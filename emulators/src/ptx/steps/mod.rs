//! Turns instructions into steps, which are closures specialised for their operation and the number of lanes.

mod access;
mod compute;
mod order;
mod stack;
mod stretch;
mod whole;

use std::mem;
use std::sync::Arc;

use sedge_isa::ptx::WARP_SIZE;

pub use self::access::attempt;
use self::stretch::{Stretch, Stretches};
pub use self::whole::offsets;
use super::MemoryError;
use super::instruction::{Action, Instruction, Place, Source};
use super::lanes::{Mask, Row, from_fn};
use super::memory::Spaces;
use super::program::Definition;
use super::vectors::Vectors;

/// A lane, and what went wrong in it.
pub type Failure = Box<(usize, MemoryError)>;

/// It is given a frame, and at least one lane.
pub type Run<const W: usize> =
    Box<dyn Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Send + Sync>;

pub struct Step<const W: usize> {
    pub work: Work<W>,
    /// Of lanes that have diverged, those at the lowest rank run first.
    pub rank: u32,
}

#[repr(u8)]
pub enum Work<const W: usize> {
    Run(Run<W>),
    Guarded(Run<W>, Guard),
    Stretch(Box<Stretch<W>>),
    Jump(u32, Option<Guard>),
    /// It concerns more than a frame and memory, so the scheduler reads the instruction itself.
    Control(Option<Guard>),
}

impl<const W: usize> Work<W> {
    /// Interprets one instruction, which neither jumps nor needs the scheduler.
    #[inline(always)]
    pub fn perform(
        &self,
        frame: &mut [Row<W>],
        lanes: Mask,
        spaces: &mut Spaces<'_, W>,
    ) -> Result<(), Failure> {
        match if let Work::Stretch(stretch) = self { &stretch.first } else { self } {
            Work::Run(run) => (**run)(frame, lanes, spaces),
            Work::Guarded(run, guard) => match lanes & guard.passing(frame) {
                0 => Ok(()),
                lanes => (**run)(frame, lanes, spaces),
            },
            _ => unreachable!("it is not part of a stretch"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Guard {
    row: u32,
    is_negated: bool,
    vectors: Vectors,
}

impl Guard {
    fn new(predicate: Source) -> Guard {
        Guard { row: predicate.row, is_negated: predicate.constant & 1 != 0, vectors: Vectors::of_host() }
    }

    /// The lanes in which it holds. The bits beyond the last lane are junk.
    #[inline(always)]
    pub fn passing<const W: usize>(&self, frame: &[Row<W>]) -> Mask {
        let (row, vectors) = (&frame[self.row as usize], self.vectors);
        let set = match W {
            1 => row[0],
            _ => vectors.run(
                #[inline(always)]
                move || vectors.nonzero::<W>(&from_fn(|lane| row[lane] & 1)),
            ),
        };
        if self.is_negated { !set } else { set }
    }
}

/// The numbers of lanes for which there are steps.
pub struct Width<const W: usize>;

pub trait HasSteps<const W: usize> {
    fn steps(function: &Definition) -> &[Step<W>];
}

impl HasSteps<WARP_SIZE> for Width<WARP_SIZE> {
    #[inline]
    fn steps(function: &Definition) -> &[Step<WARP_SIZE>] {
        function.warp_steps.get_or_init(|| steps(function, order::ranks(&function.body.instructions)))
    }
}

impl HasSteps<1> for Width<1> {
    #[inline]
    fn steps(function: &Definition) -> &[Step<1>] {
        function.lone_steps.get_or_init(|| steps(function, 0..))
    }
}

fn steps<const W: usize>(function: &Definition, ranks: impl IntoIterator<Item = u32>) -> Box<[Step<W>]> {
    let instructions = &function.body.instructions;
    let ranked = instructions.iter().zip(ranks);
    let mut steps: Box<[_]> =
        ranked.map(|(instruction, rank)| Step { work: work(instruction), rank }).collect();
    if let Some(translator) = &function.translator {
        let stretches = Arc::new(Stretches::find(instructions, &**translator, W));
        for range in &stretches.all {
            let first = mem::replace(&mut steps[range.start].work, Work::Control(None));
            steps[range.start].work =
                Work::Stretch(Stretch::new(first, range.clone(), stretches.clone()).into());
        }
    }
    steps
}

fn work<const W: usize>(Instruction { guard, action, .. }: &Instruction) -> Work<W> {
    let guard = guard.map(Guard::new);
    let runs = match *action {
        Action::Compute(ref computations) => computations.iter().map(compute::run).collect(),
        Action::Load { place, ref rows, ref then } => {
            [access::load(place, rows)].into_iter().chain(then.iter().map(compute::run)).collect()
        }
        Action::Store { place, ref first, ref words } => {
            first.iter().map(compute::run).chain([access::store(place, words)]).collect()
        }
        Action::Atomic(ref updates) => updates.iter().copied().map(access::atomic).collect(),
        Action::Copy { to, from, length, is_ignored, ref rows } => {
            let words: Vec<_> = rows.iter().map(|&row| Source::register(row, false)).collect();
            let from = Place { address: from, ..to };
            vec![access::load_prefix(from, length, is_ignored, rows), access::store(to, &words)]
        }
        Action::Jump(target) => return Work::Jump(target, guard),
        _ => return Work::Control(guard),
    };
    let run: Run<W> = match <[Run<W>; 1]>::try_from(runs) {
        Ok([only]) => only,
        Err(runs) => {
            Box::new(move |frame, mask, spaces| runs.iter().try_for_each(|run| run(frame, mask, spaces)))
        }
    };
    match guard {
        None => Work::Run(run),
        Some(guard) => Work::Guarded(run, guard),
    }
}
