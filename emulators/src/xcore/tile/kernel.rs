//! Entering and leaving a thread's kernel, and the processor's own registers.

use sedge_isa::xcore::HALFWORD_BYTES;

use super::{Outcome, Thread, Tile};
use crate::Memory;
use crate::memory::Access;
use crate::processor::Exception;
use crate::xcore::RAM_BASE;
use crate::xcore::exceptions::Kind;
use crate::xcore::registers::{self, ED, ET, KEP, ORIGIN, PC, SED, SPC, SR, SSR, sr};

/// How far past the handler of exceptions that of `kcall` is.
const KCALL_OFFSET: u32 = 64;

/// The ids of the processor's state registers.
mod ps {
    pub const RAM_BASE: u32 = 0x00b;
    pub const VECTOR_BASE: u32 = 0x10b;
    pub const BOOT_CONFIGURATION: u32 = 0x30b;
    pub const BOOT_STATUS: u32 = 0x40b;
}

impl Thread {
    /// Saves what `kret` restores.
    pub fn enter_kernel(&mut self, return_address: u32) {
        let registers = &mut self.registers;
        (registers[SPC], registers[SSR], registers[SED]) = (return_address, registers[SR], registers[ED]);
        registers[SR] = registers[SR] & !(sr::EVENTS_ENABLED | sr::INTERRUPTS_ENABLED) | sr::IN_KERNEL;
    }
}

impl Tile {
    /// For an exception in the interpreter, which leaves the program counter where it happened.
    pub fn raise(&mut self, memory: &Memory, exception: Exception) -> Result<(), Exception> {
        let [pc, origin] = [PC, ORIGIN].map(|index| self.registers()[index]);
        let before = pc.wrapping_sub(HALFWORD_BYTES as u32);
        let is_bad_branch = matches!(Kind::of(exception), Some((Kind::IllegalPc, _)))
            && memory.probe(Access::Fetch, before, HALFWORD_BYTES).is_err();
        self.handle(memory, exception, if is_bad_branch { origin } else { pc })
    }

    /// Enters the current thread's handler. Without one, it changes nothing and gives the exception back.
    pub(super) fn handle(
        &mut self,
        memory: &Memory,
        exception: Exception,
        saved_pc: u32,
    ) -> Result<(), Exception> {
        let (kind, data) = Kind::of(exception).ok_or(exception)?;
        let thread = &mut self.threads[self.current];
        let handler = thread.registers[KEP] + if kind == Kind::Kcall { KCALL_OFFSET } else { 0 };
        if thread.registers[KEP] == 0 || memory.read(handler, &mut [0; HALFWORD_BYTES]).is_err() {
            return Err(exception);
        }
        thread.enter_kernel(saved_pc);
        (thread.registers[ET], thread.registers[ED]) = (kind as u32, data);
        thread.jump(handler);
        Ok(())
    }

    pub(super) fn leave_kernel(&mut self) {
        let registers = self.registers();
        let status = registers[SSR] & registers::writable_bits(SR) & !sr::WAITING;
        (registers[PC], registers[SR], registers[ED]) = (registers[SPC], status, registers[SED]);
    }

    pub(super) fn state_register(&self, id: u32) -> Outcome<u32> {
        match id {
            ps::RAM_BASE => Ok(RAM_BASE),
            ps::VECTOR_BASE => Ok(self.vector_base),
            // No boot pins are high, and this is tile 0.
            ps::BOOT_CONFIGURATION => Ok(0),
            ps::BOOT_STATUS => Ok(self.boot_status),
            _ => Err(Kind::IllegalPs.because("no state register has the id", id).into()),
        }
    }

    pub(super) fn set_state_register(&mut self, id: u32, value: u32) -> Outcome {
        match id {
            ps::RAM_BASE if value == RAM_BASE => {}
            ps::RAM_BASE => return Err(Exception::Unsupported("moving the memory").into()),
            ps::VECTOR_BASE => self.vector_base = value,
            ps::BOOT_STATUS => self.boot_status = value,
            _ => return Err(Kind::IllegalPs.because("no writable state register has the id", id).into()),
        }
        Ok(())
    }
}
