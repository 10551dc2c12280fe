//! Finds where the allocator put the operands of the instruction that is being written.

use crate::mir::{Allocation, Body, Location, Operand, PReg, VReg};

pub struct Cursor<'a> {
    body: &'a Body,
    allocation: &'a Allocation,
    pub inst: u32,
    /// Where the result goes, if this is a constant that is being remade.
    pub remade_in: Option<PReg>,
}

impl<'a> Cursor<'a> {
    pub fn new(body: &'a Body, allocation: &'a Allocation) -> Cursor<'a> {
        Cursor { body, allocation, inst: 0, remade_in: None }
    }

    /// A register that holds a value. One that is also a tied input may be in two.
    pub fn reg(&self, vreg: VReg) -> PReg {
        self.remade_in.unwrap_or_else(|| {
            let untied = self.find(|operand| operand.vreg == vreg && !operand.is_tied_use());
            untied.unwrap_or_else(|| self.tied_input(vreg))
        })
    }

    pub fn tied_input(&self, vreg: VReg) -> PReg {
        self.find(|operand| operand.vreg == vreg && operand.is_tied_use()).expect("the operand was visited")
    }

    fn find(&self, is_wanted: impl Fn(&Operand) -> bool) -> Option<PReg> {
        let index = self.body.operands(self.inst).iter().position(is_wanted)?;
        match self.allocation.locations[self.body.insts[self.inst as usize].operands.start as usize + index] {
            Location::Register(reg) => Some(reg),
            Location::Slot(_) => unreachable!("every operand needs a register"),
        }
    }
}
