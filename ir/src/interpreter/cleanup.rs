//! What a stop does on its way out: it notes the frames that it passes, and runs their clean-ups.

use super::calls::{Frame, Position, Values, c_int};
use super::{Interpreter, Place, Reason, Stop};
use crate::{CleanupStep, TrapCode};

/// How many frames a backtrace keeps. They are the innermost.
const MOST_FRAMES: usize = 256;

/// One part in so many of the stack is kept for clean-ups, or those for an overflow could call nothing.
pub const STACK_PARTS: u32 = 8;

/// A frame's part in the steps of a clean-up.
#[derive(Default)]
pub(super) struct Cleanup {
    /// The call of `Enter`, and the stack pointer there.
    landing: Option<(Position, u64)>,
    waiting: Option<Box<Stop>>,
}

impl Interpreter {
    /// The functions that are running, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = Place> {
        places(&self.frames)
    }

    pub(super) fn step_cleanup(&mut self, step: CleanupStep) -> Result<Values, Stop> {
        match step {
            CleanupStep::Enter => {
                self.top().cleanup.landing = Some((self.top().position, self.memory.stack_pointer()));
                if self.is_stack_nearly_full() && !self.is_cleaning_up_overflow() {
                    return Err(Reason::Trap(TrapCode::StackOverflow).into());
                }
                return Ok(Values::from_iter([c_int(0)]));
            }
            CleanupStep::Leave => self.top().cleanup.landing = None,
            CleanupStep::Resume => self.top().cleanup.waiting.take().map_or(Ok(()), |stop| Err(*stop))?,
        }
        Ok(Values::new())
    }

    fn is_stack_nearly_full(&self) -> bool {
        self.memory.stack_room(self.memory.stack_pointer()) < self.stack_reserve()
    }

    /// Whether a clean-up is under way near the end of the stack.
    fn is_cleaning_up_overflow(&self) -> bool {
        let is_near =
            |frame: &&Frame| self.memory.stack_room(frame.fixed_stack_end) < 2 * self.stack_reserve();
        self.frames.iter().rev().take_while(is_near).any(|frame| frame.cleanup.waiting.is_some())
    }

    fn stack_reserve(&self) -> u64 {
        self.memory.stack_size() / u64::from(STACK_PARTS)
    }

    /// Goes on in the innermost clean-up above `depth`, or gives the stop back.
    pub(super) fn unwind(&mut self, mut stop: Stop, depth: usize) -> Result<(), Stop> {
        if stop.traced_entry.replace(self.entries) != Some(self.entries) {
            stop.place = stop.place.or_else(|| self.frames.last().map(Frame::place));
            stop.backtrace.extend(places(&self.frames[depth..]));
            stop.backtrace.truncate(MOST_FRAMES);
        }
        if matches!(stop.reason, Reason::OutOfBudget | Reason::Exit(_)) {
            return Err(stop);
        }
        let mut frames = self.frames.iter_mut().enumerate().skip(depth).rev();
        let Some((index, landing)) = frames.find_map(|(index, it)| Some((index, it.cleanup.landing.take()?)))
        else {
            return Err(stop);
        };
        self.frames.truncate(index + 1);
        self.top().cleanup.waiting = Some(Box::new(stop));
        self.top().position = landing.0;
        self.memory.set_stack_pointer(landing.1);
        self.resume(Values::from_iter([c_int(1)]));
        Ok(())
    }
}

fn places(frames: &[Frame]) -> impl Iterator<Item = Place> {
    frames.iter().rev().filter(|frame| !frame.is_hidden()).map(Frame::place).take(MOST_FRAMES)
}
