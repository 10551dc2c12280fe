//! Addresses at which the guest calls the host.
//!
//! Nothing there may be run, so a jump to one stops the emulator with a fault, and no instruction set needs a
//! special instruction for it.

use std::ops::Range;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use sedge_ir::CleanupStep;

use crate::Error;
use crate::callable::Callable;
use crate::library_function::LibraryFunction;

/// As much as any target aligns its instructions to.
const SPACING: u32 = 4;

#[derive(Clone)]
pub enum Gate {
    /// The return address of a call from the host.
    Return,
    /// Compiled code passes a trap's code and position.
    Trap,
    /// Where the function with this name is until it is defined.
    Undefined(Arc<str>),
    Closure(Weak<Callable>),
    Library(Arc<LibraryFunction>),
    SetJump,
    LongJump,
    Cleanup(CleanupStep),
}

#[derive(Clone)]
pub struct Gates {
    area: Range<u32>,
    open: FxHashMap<u32, Gate>,
    /// Where the search for a free address starts, so that a closed gate stays closed for long.
    next: u32,
}

impl Gates {
    pub fn new(area: Range<u32>) -> Gates {
        let mut gates = Gates { next: area.start, area, open: FxHashMap::default() };
        gates.open.extend([(gates.return_gate(), Gate::Return), (gates.trap_gate(), Gate::Trap)]);
        gates
    }

    pub fn return_gate(&self) -> u32 {
        self.area.start
    }

    pub fn trap_gate(&self) -> u32 {
        self.area.start + SPACING
    }

    pub fn open(&mut self, gate: Gate) -> Result<u32, Error> {
        let mut candidates = (self.next..self.area.end)
            .step_by(SPACING as usize)
            .chain(self.area.clone().step_by(SPACING as usize));
        let address = candidates.find(|address| !self.open.contains_key(address)).ok_or_else(|| {
            Error::invalid(format!("the guest can refer to no more than {} functions", self.open.len()))
        })?;
        self.open.insert(address, gate);
        self.next = address + SPACING;
        Ok(address)
    }

    pub fn close(&mut self, address: u32) {
        self.open.remove(&address);
    }

    pub fn at(&self, address: u32) -> Option<&Gate> {
        self.open.get(&address)
    }
}
