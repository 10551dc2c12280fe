//! Calls of the guest's functions from outside: their arguments, their stack, and the gates that they return by.

use std::ops::Range;

use super::{Emulator, stack_size};
use crate::memory::{Access, Permissions};
use crate::processor::State;

/// What a call must put back when it ends.
pub struct Caller(Saved);

enum Saved {
    Processor(Box<State>),
    /// What an SPU does to its channels outlasts the call.
    Registers(Vec<u128>),
}

impl Emulator {
    /// Stands at the start of a function, which returns to the first gate.
    pub fn enter(&mut self, function: u32) {
        self.reserve_gates();
        self.processor.set_word(self.description().return_address, self.platform.areas.gates.start);
        self.point_to_windows_of(function);
        self.jump(function);
    }

    /// From now on, a jump to a gate is a fault. Until then, all of a local store may hold code.
    pub fn reserve_gates(&mut self) {
        let gates = &self.platform.areas.gates;
        if self.platform.has_local_store() && self.can_run(gates.start) {
            let protected = self.memory.protect(gates.start, gates.len() as u32, Permissions::READ_WRITE);
            protected.expect("the whole store is mapped");
        }
    }

    pub fn is_at_gate(&self) -> bool {
        self.platform.areas.gates.contains(&self.pc()) && !self.can_run(self.pc())
    }

    pub(super) fn can_run(&self, address: u32) -> bool {
        self.memory.check(Access::Fetch, address, 1).is_ok()
    }

    pub fn argument(&self, index: usize) -> u32 {
        self.processor.word(self.description().arguments[index])
    }

    /// The first also takes a result.
    pub fn set_argument(&mut self, index: usize, value: u32) {
        self.processor.set_word(self.description().arguments[index], value);
    }

    pub fn return_address(&self) -> u32 {
        self.processor.word(self.description().return_address)
    }

    pub fn stack_pointer(&self) -> u32 {
        self.processor.word(self.description().stack_pointer)
    }

    pub fn set_stack_pointer(&mut self, address: u32) {
        if self.platform.has_local_store() {
            self.set_counted_stack_pointer(address);
        } else {
            self.processor.set_word(self.description().stack_pointer, address);
        }
    }

    /// The addresses that the stack of a call from outside may have.
    pub fn stack_area(&self) -> Range<u32> {
        let top = self.platform.areas.stack.end;
        match self.platform.has_local_store() {
            true => self.store.stack_limit()..top,
            false => top - stack_size(self.memory_size)..top,
        }
    }

    /// Drops the frames below an address, from which an earlier call was made.
    pub fn unwind_stack(&mut self, address: u32) {
        if self.platform.has_local_store() {
            self.notice_own_heap();
        }
        self.set_stack_pointer(address);
    }

    /// Makes ready for a call that changes nothing from an address up.
    pub fn set_stack_top(&mut self, address: u32) {
        let caller = self.stack_pointer();
        self.set_stack_pointer(address.wrapping_sub(self.platform.callee_stack));
        if self.platform.has_local_store() {
            self.chain_frame(caller);
        }
    }

    /// Whether the stack may grow by so many bytes, and then be called from. If memory is unmapped below the
    /// stack, that says so instead.
    pub fn stack_has_room(&self, size: u32) -> bool {
        let needed = size.saturating_add(self.platform.callee_stack);
        !self.platform.has_local_store()
            || needed <= self.stack_pointer().saturating_sub(self.store.stack_limit())
    }

    pub fn save_caller(&mut self) -> Caller {
        self.unwind_stack(self.stack_pointer());
        Caller(match self.platform.has_local_store() {
            true => Saved::Registers(self.registers()),
            false => Saved::Processor(self.processor.save()),
        })
    }

    pub fn restore_caller(&mut self, caller: &Caller) {
        match &caller.0 {
            Saved::Processor(state) => self.processor.restore(&**state),
            Saved::Registers(registers) => self.return_to(registers),
        }
        self.jump(self.pc());
    }

    /// Sets every register to what it was in a frame that is still live. The heap may have grown since.
    pub fn return_to(&mut self, registers: &[u128]) {
        self.unwind_stack(self.stack_pointer());
        self.set_registers(registers);
        self.set_stack_pointer(self.stack_pointer());
    }
}
