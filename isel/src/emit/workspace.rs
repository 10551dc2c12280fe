//! What every target's emitter keeps from one function to the next.

use super::{Buffer, Encoding, HasExit, Layout, Locals, Notes, Traps};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, FrameShape, SlotPlace};

pub struct Workspace<E: Encoding> {
    pub buffer: Buffer<E>,
    pub layout: Layout,
    pub locals: Locals,
    pub traps: Traps,
    pub notes: Notes,
}

impl<E: Encoding> Default for Workspace<E> {
    fn default() -> Self {
        let (buffer, layout, locals, traps, notes) = Default::default();
        Workspace { buffer, layout, locals, traps, notes }
    }
}

impl<E: Encoding> Workspace<E> {
    /// Orders a function's blocks, and forgets all that was written before.
    pub fn start<I: HasExit>(&mut self, function: &MachineFunction<I>, allocation: &Allocation) {
        self.layout.compute(function, allocation);
        self.buffer.start(function);
        self.traps.clear();
        self.notes.clear();
    }

    pub fn finish<I>(&mut self, function: &MachineFunction<I>, frame: FrameShape) -> Code {
        let mut code = self.buffer.finish(function, frame);
        self.notes.attach(&self.buffer, &mut code);
        code
    }

    /// Says where the IR's own slots are, if a walk of the stack can meet the code.
    /// `place_of` is given an offset among the locals.
    pub fn place_slots<I>(
        &self,
        function: &MachineFunction<I>,
        code: &mut Code,
        place_of: impl Fn(i32) -> SlotPlace,
    ) {
        if !code.sites.is_empty() {
            let declared = function.frame.slots.keys().take(function.frame.declared_slots);
            code.slots = declared.map(|slot| place_of(self.locals.slot(slot))).collect();
        }
    }
}
