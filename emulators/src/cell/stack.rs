//! Keeps the stack and the heap apart.
//!
//! Word 0 of `$sp` is the stack pointer, and word 1 counts the bytes left below it. Code changes both at once,
//! and traps if the count goes negative. Each frame starts with a copy of its caller's `$sp`, the *back chain*,
//! which a return may load. So when the heap grows, the count is lowered in the register and in each of those.
//!
//! Other people's code seldom looks at the count, so the processor also stops a stack that reaches the data.

use super::QUADWORD_SIZE;
use crate::Emulator;

/// The limit rises by this much at a time, since that takes a walk over every frame.
const LIMIT_GRAIN: u32 = 256;

/// What `$sp` says.
#[derive(Clone, Copy)]
struct Stack {
    pointer: u32,
    limit: u32,
}

impl Stack {
    fn from_bits(bits: u128) -> Stack {
        let [pointer, room] = [3, 2].map(|words_after| (bits >> (words_after * u32::BITS)) as u32);
        Stack { pointer, limit: pointer.wrapping_sub(room) }
    }

    fn to_bits(self) -> u128 {
        let room = self.pointer.wrapping_sub(self.limit);
        [self.pointer, room, room, room]
            .into_iter()
            .fold(0, |bits, word| bits << u32::BITS | u128::from(word))
    }
}

impl Emulator {
    fn stack(&self) -> Stack {
        Stack::from_bits(self.processor.register(self.description().stack_pointer))
    }

    fn write_stack(&mut self, pointer: u32) {
        let stack = Stack { pointer, limit: self.store.stack_limit };
        self.processor.set_register(self.description().stack_pointer, stack.to_bits());
    }

    fn least_stack_limit(&self) -> u32 {
        self.store.end().max(self.platform.areas.data.start).next_multiple_of(LIMIT_GRAIN)
    }

    /// Tells an SPU where its stack must stop.
    pub(crate) fn guard_data(&mut self) {
        let end = self.store.end();
        if let Some(spu) = self.spu() {
            spu.set_stack_floor(end);
        }
    }

    /// A stack with no frames takes back what has been freed.
    pub(crate) fn set_counted_stack_pointer(&mut self, address: u32) {
        if address >= self.platform.areas.stack.end - self.platform.callee_stack {
            self.store.stack_limit = self.least_stack_limit();
        }
        self.write_stack(address);
    }

    /// Starts a frame of the host's at the stack pointer, below the one at `caller`.
    pub(crate) fn chain_frame(&mut self, caller: u32) {
        let (frame, limit) = (self.stack_pointer(), self.store.stack_limit);
        let has_caller = frame < caller && caller < self.platform.areas.stack.end;
        let chain = if has_caller { Stack { pointer: caller, limit }.to_bits() } else { 0 };
        if frame >= limit {
            // A guest may have left its stack pointer outside the store.
            let _ = self.memory.write(frame, &chain.to_be_bytes());
        }
    }

    /// Keeps the stack off all that is in use.
    pub(super) fn raise_stack_limit(&mut self) {
        let (old, new) = (self.store.stack_limit, self.least_stack_limit());
        if new <= old {
            return;
        }
        self.store.stack_limit = new;
        let mut frame = self.stack_pointer();
        if frame < old {
            // The program has made a stack in its own data.
            return;
        }
        self.write_stack(frame);
        // Assembly need not keep a chain, so only what looks like one is changed.
        while let Some(caller) = self.back_chain(frame).filter(|it| it.pointer > frame && it.limit == old) {
            let chain = Stack { limit: new, ..caller }.to_bits();
            self.memory.write(frame, &chain.to_be_bytes()).expect("it has just been read");
            frame = caller.pointer;
        }
    }

    fn back_chain(&self, frame: u32) -> Option<Stack> {
        let mut bytes = [0; QUADWORD_SIZE as usize];
        self.memory.read(frame, &mut bytes).ok().map(|()| Stack::from_bits(u128::from_be_bytes(bytes)))
    }

    /// An executable grows its own heap, and tells no one but by the count. That memory stays its own.
    pub(crate) fn notice_own_heap(&mut self) {
        let (known, stack) = (self.store.stack_limit, self.stack());
        if self.store.segment_count > 0 && known < stack.limit && stack.limit <= self.platform.areas.data.end
        {
            self.store.take(known..stack.limit);
            self.store.own_heap.push(known..stack.limit);
            self.store.stack_limit = stack.limit;
        }
    }
}
