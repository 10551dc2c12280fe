//! Writes loads and stores, at any offset, and joins neighbours into pairs.
//!
//! Pairing comes this late so that it also finds spills, reloads and saved registers. An access replaces the
//! one straight before it by a pair, if nothing can jump between them.

use sedge_isa::aarch64::Opcode::*;
use sedge_isa::aarch64::{INSTRUCTION_BYTES, Instruction, Relocation, Size};

use super::constants::LOW_12;
use super::encoding::append;
use super::writer::Writer;
use crate::aarch64::inst::{Access, Mode, Transfer, is_scaled_offset, is_unscaled_offset};
use crate::aarch64::registers::{SCRATCH, is_vector};
use crate::emit::Place;
use crate::mir::PReg;
use crate::mir::op::Arg;

/// An access at an offset from a register.
#[derive(Clone, Copy)]
pub struct Written {
    transfer: Transfer,
    size: Size,
    value: i32,
    base: i32,
    offset: i32,
    end: Place,
}

impl Transfer {
    /// The load or the store of a whole register.
    pub fn of(reg: PReg, is_load: bool) -> Transfer {
        match (is_vector(reg), is_load) {
            (false, false) => Transfer::Store,
            (false, true) => Transfer::Load,
            (true, false) => Transfer::StoreFloat,
            (true, true) => Transfer::LoadFloat,
        }
    }
}

impl Written {
    /// One instruction that does this access and then the next.
    fn paired_with(self, next: Written) -> Option<Instruction> {
        let are_neighbours = (self.end, self.transfer, self.size, self.base)
            == (next.end, next.transfer, next.size, next.base)
            && self.offset.abs_diff(next.offset) == self.size.bytes();
        let opcode = match self.transfer {
            _ if !are_neighbours => return None,
            Transfer::Store => Stp,
            Transfer::StoreFloat => FStp,
            Transfer::Load if self.value != next.value && self.value != self.base => Ldp,
            Transfer::LoadFloat if self.value != next.value => FLdp,
            _ => return None,
        };
        let (low, high) = if self.offset < next.offset { (self, next) } else { (next, self) };
        Some(Instruction::new(opcode, self.size, [low.value, high.value, self.base, low.offset]))
            .filter(Instruction::is_valid)
    }
}

impl Writer<'_> {
    pub fn selected_access(&mut self, Access { transfer, size, mode, is_plain }: Access, args: &[Arg]) {
        let (value, place) = match *args {
            [value, Arg::Symbol(callee, offset)] => {
                let [value, ..] = self.operands(&[value]);
                self.page(SCRATCH, Relocation::Page, callee, offset);
                self.relocate(Relocation::access_offset(size), callee, offset);
                return self.put(transfer.opcode(mode), size, [value, SCRATCH]);
            }
            [value, Arg::Frame(region, offset)] => {
                (self.operands(&[value])[0], self.in_frame(region, offset))
            }
            _ => {
                let operands @ [value, base, offset, _] = self.operands(args);
                if mode != Mode::Offset {
                    return self.put(transfer.opcode(mode), size, operands);
                }
                (value, (base, offset))
            }
        };
        if is_plain {
            self.access(transfer, size, value, place);
        } else {
            self.lone_access(transfer, size, value, place);
        }
    }

    pub fn access(&mut self, transfer: Transfer, size: Size, value: i32, (base, offset): (i32, i32)) {
        let next = Written { transfer, size, value, base, offset, end: self.buffer.here() };
        if let Some(pair) = self.last_access.take().and_then(|last| last.paired_with(next)) {
            self.buffer.bytes.truncate(self.buffer.bytes.len() - INSTRUCTION_BYTES as usize);
            let start = self.buffer.here();
            append(&mut self.buffer.bytes, pair);
            if let Some(cause) = self.notes.current_cause() {
                self.notes.share(start..self.buffer.here(), cause);
            }
        } else if self.lone_access(transfer, size, value, (base, offset)) {
            self.last_access = Some(Written { end: self.buffer.here(), ..next });
        }
    }

    /// Says whether it took one instruction. A far access takes the scratch registers too.
    fn lone_access(
        &mut self,
        transfer: Transfer,
        size: Size,
        value: i32,
        (base, offset): (i32, i32),
    ) -> bool {
        let scaled = transfer.opcode(Mode::Offset);
        if is_scaled_offset(offset, size) {
            self.put(scaled, size, [value, base, offset]);
        } else if is_unscaled_offset(offset) {
            self.put(transfer.unscaled(), size, [value, base, offset]);
        } else {
            let near = Some(offset & LOW_12).filter(|&near| is_scaled_offset(near, size)).unwrap_or(0);
            self.add_constant(SCRATCH, base, offset - near);
            self.put(scaled, size, [value, SCRATCH, near]);
            return false;
        }
        true
    }
}
