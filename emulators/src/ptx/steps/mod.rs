//! Turns instructions into steps, which are closures specialised for their operation and the number of lanes.

mod access;
mod compute;
mod order;
mod simd;
mod whole;

use sedge_isa::ptx::WARP_SIZE;

pub use self::access::attempt;
use super::MemoryError;
use super::instruction::{Action, Source};
use super::lanes::{Mask, Row};
use super::memory::Spaces;
use super::program::Definition;

/// A lane, and what went wrong in it.
pub type Failure = Box<(usize, MemoryError)>;

/// It is given a frame, and at least one lane.
pub type Run<const W: usize> =
    Box<dyn Fn(&mut [Row<W>], Mask, &mut Spaces<'_, W>) -> Result<(), Failure> + Send + Sync>;

pub struct Step<const W: usize> {
    pub work: Work<W>,
    pub guard: Option<Source>,
    /// Of lanes that have diverged, those at the lowest rank run first.
    pub rank: u32,
}

pub enum Work<const W: usize> {
    Run(Run<W>),
    Jump(u32),
    /// It concerns more than a frame and memory, so the scheduler reads the instruction itself.
    Control,
}

/// The numbers of lanes for which there are steps.
pub struct Width<const W: usize>;

pub trait HasSteps<const W: usize> {
    fn steps(function: &Definition) -> &[Step<W>];
}

impl HasSteps<WARP_SIZE> for Width<WARP_SIZE> {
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
    let ranked = function.body.instructions.iter().zip(ranks);
    ranked
        .map(|(instruction, rank)| Step { work: work(&instruction.action), guard: instruction.guard, rank })
        .collect()
}

fn work<const W: usize>(action: &Action) -> Work<W> {
    let runs = match *action {
        Action::Compute(ref computations) => computations.iter().map(compute::run).collect(),
        Action::Load { place, ref rows, ref then } => {
            [access::load(place, rows)].into_iter().chain(then.iter().map(compute::run)).collect()
        }
        Action::Store { place, ref first, ref words } => {
            first.iter().map(compute::run).chain([access::store(place, words)]).collect()
        }
        Action::Atomic { place, operation, ty, result, sources } => {
            vec![access::atomic(place, operation, ty, result, sources)]
        }
        Action::Copy { to, from, length, is_ignored } => vec![access::copy(to, from, length, is_ignored)],
        Action::Jump(target) => return Work::Jump(target),
        _ => return Work::Control,
    };
    Work::Run(match <[Run<W>; 1]>::try_from(runs) {
        Ok([only]) => only,
        Err(runs) => {
            Box::new(move |frame, mask, spaces| runs.iter().try_for_each(|run| run(frame, mask, spaces)))
        }
    })
}
