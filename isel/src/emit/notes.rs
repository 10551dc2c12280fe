//! What a run time is told about places in the code, kept until their offsets are known.

use sedge_ir::Inst;

use super::buffer::Place;
use super::{Buffer, Encoding};
use crate::{Code, Site};

#[derive(Default)]
pub struct Notes {
    calls: Vec<(Place, Option<Inst>, u32)>,
}

impl Notes {
    pub fn clear(&mut self) {
        self.calls.clear();
    }

    pub fn call(&mut self, returns_to: Place, inst: Option<Inst>, position: u32) {
        self.calls.push((returns_to, inst, position));
    }

    /// Adds the notes to the code that `buffer` has finished.
    pub fn attach<E: Encoding>(&self, buffer: &Buffer<E>, code: &mut Code) {
        let site = |&(place, inst, position)| Site { return_offset: buffer.offset(place), inst, position };
        code.sites = self.calls.iter().map(site).collect();
    }
}
