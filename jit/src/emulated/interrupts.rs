//! Runs a guest in slices, and looks for an interrupt between them.
//!
//! As on the host, one ends a call only at the start of a function or in a loop, so that straight code, such as
//! that between a call and its clean-up, is never cut short. While one waits, the guest is stepped to such a place.

use std::io::Write;

use rustc_hash::FxHashSet;
use sedge_emulators::{Emulator, Stop};
use sedge_runtime::{has_interrupt, take_interrupt};

use super::frames::Frames;
use crate::{Error, TrapKind};

/// In instructions.
const SLICE: u64 = 1 << 20;
/// After so many, any place will do.
const MOST_STEPS: u32 = 100_000;

/// A count of instructions that is to be traced, and the trace's output. It starts between two slices.
pub type LateTrace = (u64, Box<dyn Write + Send>);

/// How the guest has run since an interrupt came.
#[derive(Default)]
pub struct Interrupts {
    steps: u32,
    /// The target of each jump backwards, with the stack pointer. One that comes again is in a loop.
    targets: FxHashSet<(u32, u32)>,
}

impl Interrupts {
    pub fn run(
        &mut self,
        emulator: &mut Emulator,
        frames: &Frames,
        budget: &mut u64,
        late_trace: &mut Option<LateTrace>,
    ) -> Result<Stop, Error> {
        let mut previous = None;
        loop {
            let is_waiting = has_interrupt();
            if !is_waiting {
                *self = Interrupts::default();
            } else if self.may_end(emulator, frames, previous) && take_interrupt() {
                return Err(TrapKind::Interrupted.into());
            }
            previous = is_waiting.then(|| emulator.pc());
            // One slice early, since the count may lie at the very start of a slice.
            let horizon = emulator.counts.instructions + 2 * SLICE;
            if let Some((_, output)) = late_trace.take_if(|&mut (count, _)| count < horizon) {
                emulator.set_trace(Some(output));
            }
            match emulator.run_slice(budget, if is_waiting { 1 } else { SLICE }) {
                Stop::Budget if *budget > 0 => {}
                stop => return Ok(stop),
            }
        }
    }

    fn may_end(&mut self, emulator: &Emulator, frames: &Frames, previous: Option<u32>) -> bool {
        let pc = emulator.pc();
        let has_gone_back = |end| previous.is_some_and(|previous| (pc..end).contains(&previous));
        let mut is_in_loop = |end| has_gone_back(end) && !self.targets.insert((pc, emulator.stack_pointer()));
        let is_fit = match frames.function_at(pc) {
            Some(function) => {
                function.name.is_some() && (pc == function.code.start || is_in_loop(function.code.end))
            }
            None => is_in_loop(u32::MAX),
        };
        self.steps += 1;
        (is_fit || self.steps > MOST_STEPS) && !emulator.is_at_gate()
    }
}
