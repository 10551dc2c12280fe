//! What a run time is told about places in the code, kept until their offsets are known.

use std::ops::Range;

use sedge_ir::Inst;

use super::buffer::Place;
use super::{Buffer, Cause, Encoding};
use crate::unwind::Step;
use crate::{Code, Site};

#[derive(Default)]
pub struct Notes {
    calls: Vec<(Place, Site)>,
    unwind_steps: Vec<(Place, Step)>,
    positions: Vec<(Place, u32)>,
    causes: Vec<(Range<Place>, Cause)>,
    /// The cause of what is being written, and where that began.
    open_cause: Option<(Place, Cause)>,
}

impl Notes {
    pub fn clear(&mut self) {
        self.calls.clear();
        self.unwind_steps.clear();
        self.positions.clear();
        self.causes.clear();
    }

    pub fn call(&mut self, returns_to: Place, inst: Option<Inst>, position: u32) {
        self.calls.push((returns_to, Site { return_offset: 0, inst, position, popped_bytes: 0 }));
    }

    /// The same for an emulator, which needs no more than this.
    pub fn emulated_call(&mut self, returns_to: Place, position: u32, popped_bytes: u32) {
        self.calls.push((returns_to, Site { return_offset: 0, inst: None, position, popped_bytes }));
    }

    pub fn unwind_step(&mut self, from: Place, step: Step) {
        self.unwind_steps.push((from, step));
    }

    /// Code with no position goes with the code before it.
    pub fn position(&mut self, from: Place, position: u32) {
        self.positions.pop_if(|&mut (last, _)| position != 0 && last == from);
        if position != 0 && self.positions.last().is_none_or(|&(_, last)| last != position) {
            self.positions.push((from, position));
        }
    }

    /// Ends the last cause, and begins the next.
    #[cold]
    pub fn cause(&mut self, from: Place, cause: Option<Cause>) {
        let last = std::mem::replace(&mut self.open_cause, cause.map(|cause| (from, cause)));
        self.causes.extend(last.map(|(start, cause)| (start..from, cause)));
    }

    /// Says that some bytes, which may have other causes, have this one too.
    #[cold]
    pub fn share(&mut self, bytes: Range<Place>, cause: Cause) {
        self.causes.push((bytes, cause));
    }

    pub fn current_cause(&self) -> Option<Cause> {
        self.open_cause.map(|(_, cause)| cause)
    }

    /// Adds the notes to the code that `buffer` has finished.
    pub fn attach<E: Encoding>(&self, buffer: &Buffer<E>, code: &mut Code) {
        let site = |&(place, site)| Site { return_offset: buffer.offset(place), ..site };
        code.sites = self.calls.iter().map(site).collect();
        code.unwind_steps =
            self.unwind_steps.iter().map(|(place, step)| (buffer.offset(*place), *step)).collect();
        code.positions =
            self.positions.iter().map(|&(place, position)| (buffer.offset(place), position)).collect();
        let offsets = |bytes: &Range<Place>| buffer.offset(bytes.start)..buffer.offset(bytes.end);
        code.causes = self.causes.iter().map(|(bytes, cause)| (offsets(bytes), *cause)).collect();
    }
}
