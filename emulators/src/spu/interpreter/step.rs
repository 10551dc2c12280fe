//! Has the effect of one instruction.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use sedge_isa::spu::{LOCAL_STORE_BYTES, QUADWORD_BYTES, SP};

use super::code::Placed;
use super::host::Host;
use super::{Core, Pause};
use crate::memory::Memory;
use crate::spu::float::Routine;
use crate::spu::meanings::Unit;
use crate::spu::{following, quadword_address};

type Words<S> = crate::spu::meanings::Words<Host<S>>;

pub struct Step<'a, S> {
    pub host: Host<S>,
    pub core: &'a mut Core,
    pub memory: &'a mut Memory,
    pub placed: &'a Placed,
    pub leaving: &'a mut Leaving,
}

/// What runs after an instruction. It holds nothing more, which lets each arm of the switch go straight there.
pub enum Next {
    Following,
    Target,
    /// The instruction itself has not run.
    Paused,
}

/// What goes with a [`Next`].
pub struct Leaving {
    pub target: u32,
    pub pause: Pause,
}

impl<S: Simd> Step<'_, S> {
    #[inline(always)]
    fn set_rt(&mut self, value: u8x16<S>) -> Next {
        value.store_array(&mut self.core.registers[usize::from(self.placed.instruction.rt)]);
        Next::Following
    }

    #[inline(always)]
    fn pause(&mut self, pause: Pause) -> Next {
        self.leaving.pause = pause;
        Next::Paused
    }

    /// Whether the stack is above the data, and would not be if it reached an address.
    #[inline(always)]
    fn overflows_at(&self, address: u32) -> bool {
        if address.cast_signed() > self.core.stack_floor {
            return false;
        }
        let (floor, pointer) = (self.core.stack_floor.cast_unsigned(), self.read(SP).number());
        floor < pointer
            && pointer < LOCAL_STORE_BYTES
            && (pointer | address).is_multiple_of(QUADWORD_BYTES as u32)
    }
}

impl<S: Simd> Unit<Host<S>> for Step<'_, S> {
    type Outcome = Next;

    #[inline(always)]
    fn vectors(&self) -> Host<S> {
        self.host
    }

    #[inline(always)]
    fn address(&self) -> u32 {
        self.placed.address
    }

    #[inline(always)]
    fn read(&self, register: u8) -> Words<S> {
        let quadword = u8x16::load_array_ref(self.host.0, &self.core.registers[usize::from(register)]);
        Words { vectors: self.host, quadword }
    }

    #[inline(always)]
    fn nothing(&mut self) -> Next {
        Next::Following
    }

    #[inline(always)]
    fn write(&mut self, value: Words<S>) -> Next {
        self.set_rt(value.quadword)
    }

    #[inline(always)]
    fn move_stack(&mut self, value: Words<S>) -> Next {
        if self.overflows_at(value.number()) { self.pause(Pause::StackOverflow) } else { self.write(value) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float(&mut self, routine: Routine, [a, b, c]: [Words<S>; 3]) -> Next {
        let result = self.core.status.apply(routine, [a.quadword, b.quadword, c.quadword]);
        self.set_rt(result)
    }

    #[inline(always)]
    fn load(&mut self, address: Words<S>) -> Next {
        let address = quadword_address(address.number());
        match self.memory.load_quickly(address) {
            Some(bytes) => self.set_rt(self.host.reorder(bytes.simd_into(self.host.0))),
            None => self.pause(Pause::Load(address)),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: Words<S>) -> Next {
        // A prologue may fill a frame before it moves the stack pointer.
        if self.placed.instruction.ra == SP && self.overflows_at(address.number()) {
            return self.pause(Pause::StackOverflow);
        }
        let address = quadword_address(address.number());
        let bytes = self.host.reorder(self.read(self.placed.instruction.rt).quadword).to_array();
        if self.memory.store_quickly(address, bytes) {
            Next::Following
        } else {
            self.pause(Pause::Store(address))
        }
    }

    #[inline(always)]
    fn jump(&mut self, target: Words<S>) -> Next {
        self.leaving.target = target.number();
        Next::Target
    }

    #[inline(always)]
    fn jump_if(&mut self, guard: Words<S>, target: Words<S>) -> Next {
        if guard.number() == 0 { Next::Following } else { self.jump(target) }
    }

    #[inline(always)]
    fn call(&mut self, target: Words<S>) -> Next {
        self.set_rt(self.host.scalar(following(self.address())));
        self.jump(target)
    }

    #[inline(always)]
    fn halt_if(&mut self, guard: Words<S>) -> Next {
        if guard.number() == 0 { Next::Following } else { self.pause(Pause::Halt) }
    }

    #[inline(always)]
    fn system(&mut self) -> Next {
        self.pause(Pause::System)
    }
}
