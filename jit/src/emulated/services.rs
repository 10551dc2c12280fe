//! What the host does when the guest comes to a gate.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_emulators::{Emulator, Platform, Stop};
use sedge_ir::CleanupStep;

use super::blocks::Blocks;
use super::frames::Frames;
use super::gates::{Gate, Gates};
use super::transfer::Carrier;
use super::{library, traps};
use crate::callable::{Callable, Kind};
use crate::cells::{self, Cells};
use crate::guest::GATE_COST;
use crate::{Error, Frame};

/// Bounds what the host keeps for `setjmp`.
const MOST_LANDINGS: usize = 1 << 18;

#[derive(Clone)]
pub struct Services {
    pub blocks: Blocks,
    pub gates: Gates,
    pub frames: Frames,
    /// How many calls from the host are under way.
    pub depth: u32,
    /// By the address of its `jmp_buf`, the depth and the registers at each call of `setjmp`.
    landings: FxHashMap<u32, (u32, Arc<[u128]>)>,
}

/// What is left for whoever runs the guest to deal with.
pub enum Event {
    Returned,
    /// The guest has called `exit`.
    Exited(i32),
    Closure(ClosureCall),
    Cleanup(CleanupStep),
}

pub struct ClosureCall {
    callable: Arc<Callable>,
    carrier: Carrier,
    cells: Cells,
}

impl Services {
    pub fn new(platform: &Platform) -> Services {
        let (blocks, frames, depth, landings) = Default::default();
        Services { blocks, gates: Gates::new(platform.areas.gates.clone()), frames, depth, landings }
    }

    pub fn is_asked(&self, emulator: &Emulator, stop: Stop) -> bool {
        matches!(stop, Stop::Exception(_)) && emulator.is_at_gate() && self.gates.at(emulator.pc()).is_some()
    }

    /// Of the innermost call from the host, for an error where the guest stands.
    pub fn backtrace(&self, emulator: &Emulator) -> Vec<Frame> {
        match emulator.pc() == self.gates.trap_gate() {
            true => self.frames.trace_trap(emulator),
            false => self.frames.trace(emulator),
        }
    }

    /// With no event, the guest is ready to go on.
    pub fn answer(&mut self, emulator: &mut Emulator, budget: &mut u64) -> Result<Option<Event>, Error> {
        *budget = budget.saturating_sub(GATE_COST);
        let dropped = |emulator: &Emulator| {
            let cause = format_args!("there is no function at {:#010x}, or it is gone", emulator.pc());
            traps::in_host_function(emulator, "a call", cause)
        };
        match self.gates.at(emulator.pc()).ok_or_else(|| dropped(emulator))? {
            Gate::Return => return Ok(Some(Event::Returned)),
            Gate::Trap => return Err(traps::raised(emulator)),
            Gate::Undefined(name) => return Err(Error::Undefined(name.to_string())),
            Gate::Closure(callable) => {
                let callable = callable.upgrade().ok_or_else(|| dropped(emulator))?;
                return ClosureCall::new(emulator, callable).map(|call| Some(Event::Closure(call)));
            }
            Gate::Library(function) => {
                if let Some(status) = library::call(function, emulator, &mut self.blocks, budget)? {
                    return Ok(Some(Event::Exited(status)));
                }
            }
            &Gate::Cleanup(step) => return Ok(Some(Event::Cleanup(step))),
            Gate::SetJump => self.set_jump(emulator)?,
            Gate::LongJump => self.long_jump(emulator)?,
        }
        emulator.jump(emulator.return_address());
        Ok(None)
    }

    fn set_jump(&mut self, emulator: &mut Emulator) -> Result<(), Error> {
        if self.landings.len() == MOST_LANDINGS {
            return Err(traps::in_host_function(emulator, "setjmp", "too many buffers have been used"));
        }
        self.landings.insert(emulator.argument(0), (self.depth, emulator.registers().into()));
        emulator.set_argument(0, 0);
        Ok(())
    }

    fn long_jump(&mut self, emulator: &mut Emulator) -> Result<(), Error> {
        let (landing, status) = (self.landings.get(&emulator.argument(0)), emulator.argument(1));
        let Some((_, registers)) = landing.filter(|&&(depth, _)| depth == self.depth) else {
            let cause = "the buffer was never set, or was set across a host function";
            return Err(traps::in_host_function(emulator, "longjmp", cause));
        };
        emulator.return_to(registers);
        emulator.set_argument(0, status.max(1));
        Ok(())
    }
}

impl ClosureCall {
    fn new(emulator: &Emulator, callable: Arc<Callable>) -> Result<ClosureCall, Error> {
        let signature = &callable.signature.0;
        let (carrier, mut cells) = (Carrier::at_gate(emulator, signature), cells::for_call(signature));
        carrier.read(emulator, &signature.params, &mut cells)?;
        Ok(ClosureCall { callable, carrier, cells })
    }

    pub fn run(&mut self) -> Result<(), Error> {
        let Kind::Closure(closure) = &self.callable.kind else {
            unreachable!("only a closure has such a gate")
        };
        (closure.run)(&mut self.cells)
    }

    /// Returns the results to the guest.
    pub fn finish(&self, emulator: &mut Emulator) -> Result<(), Error> {
        self.carrier.write(emulator, &self.callable.signature.0.results, &self.cells)?;
        emulator.jump(emulator.return_address());
        Ok(())
    }
}
