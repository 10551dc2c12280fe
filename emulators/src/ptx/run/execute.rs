//! A warp's turn: the loop over steps, and the instructions that change where lanes go.

use std::sync::atomic::{Ordering, fence};

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Warp};
use crate::ptx::instruction::Action;
use crate::ptx::lanes::{Mask, Row, each, take_alike, write_lane};
use crate::ptx::memory::Spaces;
use crate::ptx::program::Definition;
use crate::ptx::steps::{Failure, Guard, HasSteps, Step, Width, Work};
use crate::ptx::{Fault, Stop};

/// The most instructions that a warp runs before the others get a turn.
const TURN: u64 = 1 << 16;

/// Why the loop over steps ended.
enum Pause {
    /// The fuel ran out, or the path has caught up with another.
    Arrived,
    /// The scheduler must carry out the path's instruction for these lanes. It is paid for.
    Control(Mask),
    Failed(Failure),
}

/// By itself, this loop keeps all its state in the host's registers.
#[inline(never)]
fn run_steps<const W: usize>(
    function: &Definition,
    frame: &mut [Row<W>],
    spaces: &mut Spaces<'_, W>,
    path: &mut Path,
    horizon: u32,
    fuel: &mut u64,
    translated: &mut u64,
) -> Pause
where
    Width<W>: HasSteps<W>,
{
    let steps = Width::steps(function);
    let (active, mut index, mut left) = (if W == 1 { 1 } else { path.lanes }, path.index as usize, *fuel);
    let pause = 'steps: loop {
        // Most steps are of this kind, and are spared the choice among the others.
        while let Step { work: Work::Run(run), rank } = &steps[index]
            && left > 0
            && (W == 1 || *rank < horizon)
        {
            left -= 1;
            if let Err(failure) = (**run)(frame, active, spaces) {
                break 'steps Pause::Failed(failure);
            }
            index += 1;
        }
        let step = &steps[index];
        if left == 0 || W > 1 && step.rank >= horizon {
            break Pause::Arrived;
        }
        left -= 1;
        let passing =
            |guard: &Option<Guard>| guard.as_ref().map_or(active, |guard| active & guard.passing(frame));
        let outcome = match &step.work {
            Work::Run(_) => unreachable!("it would have been run"),
            Work::Stretch(stretch)
                if let others = stretch.instructions.len() as u64 - 1
                    && others <= left
                    && (W == 1 || steps[stretch.instructions.end - 1].rank < horizon) =>
            {
                let lanes = stretch.run(function, frame, active, spaces);
                *translated += if lanes == active { 0 } else { others + 1 };
                let interpreted = if lanes == 0 { &[] } else { &steps[stretch.instructions.clone()] };
                let perform = |(done, step): (u64, &Step<W>)| {
                    Some((done, step.work.perform(frame, lanes, spaces).err()?))
                };
                let failure = (0..).zip(interpreted).find_map(perform);
                let done = failure.as_ref().map_or(others, |&(done, _)| done);
                (index, left) = (index + done as usize, left - done);
                failure.map_or(Ok(()), |(_, failure)| Err(failure))
            }
            work @ (Work::Guarded(..) | Work::Stretch(_)) => work.perform(frame, active, spaces),
            Work::Jump(target, guard) => match passing(guard) {
                0 => Ok(()),
                lanes if W == 1 || lanes == active && !spaces.has_polled => {
                    index = *target as usize;
                    continue;
                }
                lanes => break Pause::Control(lanes),
            },
            Work::Control(guard) => match passing(guard) {
                0 => Ok(()),
                lanes => break Pause::Control(lanes),
            },
        };
        match outcome {
            Ok(()) => index += 1,
            Err(failure) => break Pause::Failed(failure),
        }
    };
    (path.index, *fuel) = (index as u32, left);
    pause
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn run_turn(&mut self, warp: &mut Warp<W>) -> Ran {
        let mut fuel = self.allowance().min(TURN);
        if fuel == 0 || (self.grid.is_interrupted)() {
            return warp.take().map_or(Ok(()), |(path, _)| Err(halt(path, Stop::Budget)));
        }
        self.spaces.has_polled = false;
        while let Some((path, horizon)) = warp.take() {
            let is_spinning = match self.spaces.log {
                Some(_) => self.advance_observed(warp, path, horizon, &mut fuel)?,
                None => self.advance(warp, path, horizon, &mut fuel)?,
            };
            if is_spinning || fuel == 0 {
                warp.spin();
                break;
            }
        }
        Ok(())
    }

    /// Runs a path until the scheduler has a choice to make. Returns whether it may be waiting for another thread.
    pub(super) fn advance(
        &mut self,
        warp: &mut Warp<W>,
        mut path: Path,
        horizon: u32,
        fuel: &mut u64,
    ) -> Ran<bool> {
        let (function, before) = (self.functions[path.function as usize].clone(), *fuel);
        let (frame, spaces) = (warp.frame(path), &mut self.spaces);
        let pause = run_steps(&function, frame, spaces, &mut path, horizon, fuel, &mut self.translated);
        self.counts.warp_instructions += before - *fuel;
        self.counts.thread_instructions +=
            (before - *fuel) * u64::from(if W == 1 { 1 } else { path.lanes.count_ones() });
        match pause {
            Pause::Arrived => self.resume(warp, path),
            Pause::Failed(failure) => return Err(halt(path.with(1 << failure.0), failure.1)),
            Pause::Control(lanes) => {
                if lanes != path.lanes {
                    self.resume(warp, path.with(path.lanes & !lanes).next());
                }
                return self.control(
                    warp,
                    path.with(lanes),
                    &function.body.instructions[path.index as usize].action,
                );
            }
        }
        Ok(false)
    }

    /// Makes a path ready to run.
    #[inline]
    pub(super) fn resume(&self, warp: &mut Warp<W>, path: Path) {
        let rank = if W == 1 {
            0
        } else {
            Width::steps(&self.functions[path.function as usize])[path.index as usize].rank
        };
        warp.add(Path { rank, ..path });
    }

    fn control(&mut self, warp: &mut Warp<W>, path: Path, action: &Action) -> Ran<bool> {
        match *action {
            Action::Jump(target) => return Ok(self.jump(warp, path, target)),
            Action::JumpTable { index, ref targets } => {
                let (mut lanes, mut is_spinning) = (path.lanes, false);
                while let Some((alike, index)) = take_alike(&mut lanes, warp.frame(path), index) {
                    let Some(&target) = targets.get(index as usize) else {
                        let reason = format!("the index is {index}, but there are {} targets", targets.len());
                        return Err(halt(path.with(alike), Fault::Operand(reason)));
                    };
                    is_spinning |= self.jump(warp, path.with(alike), target);
                }
                return Ok(is_spinning);
            }
            Action::Call { callee, ref arguments, ref results } => {
                self.call(warp, path, callee, arguments, results)?
            }
            Action::Return => self.leave(warp, path)?,
            Action::Exit => self.exit(warp, path)?,
            Action::Barrier(ref barrier) => self.reach_barrier(warp, path, barrier)?,
            Action::Collective { members, .. } => self.reach_collective(warp, path, members)?,
            Action::Trap => return Err(halt(path, Fault::Trap)),
            Action::Unsupported(ref problem) => return Err(halt(path, Fault::Unsupported(problem.clone()))),
            _ => {
                self.act_in_place(warp, path, action)?;
                self.resume(warp, path.next());
            }
        }
        Ok(false)
    }

    fn act_in_place(&mut self, warp: &mut Warp<W>, path: Path, action: &Action) -> Ran {
        match *action {
            Action::Alloca { result, bytes, align } => self.alloca(warp, path, result, bytes, align)?,
            Action::RestoreStack(top) => self.restore_stack(warp, path, top)?,
            Action::Sleep => self.spaces.has_polled = true,
            // Time is the count of instructions, so that a run can be repeated.
            Action::Clock(result) => {
                each(path.lanes).for_each(|lane| {
                    write_lane(warp.frame(path), result, lane, self.counts.warp_instructions)
                });
            }
            Action::Fence => {
                fence(Ordering::SeqCst);
                if let Some(checker) = &mut self.checker {
                    checker.order.publish(each(path.lanes).map(|lane| thread_number(warp, lane)));
                }
            }
            _ => unreachable!("{action:?} is a step"),
        }
        Ok(())
    }

    fn jump(&mut self, warp: &mut Warp<W>, path: Path, target: u32) -> bool {
        self.resume(warp, Path { index: target, ..path });
        let rank = |index: u32| Width::steps(&self.functions[path.function as usize])[index as usize].rank;
        W > 1 && self.spaces.has_polled && rank(target) <= rank(path.index)
    }

    /// Nobody waits for lanes that have exited.
    pub(super) fn exit(&mut self, warp: &mut Warp<W>, path: Path) -> Ran {
        warp.live &= !path.lanes;
        if warp.waiting.is_empty() {
            return Ok(());
        }
        self.complete_collectives(warp)?;
        self.gather_at_barrier(warp)
    }
}
