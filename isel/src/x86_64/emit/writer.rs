//! The state of one function's emission, and the way from virtual operands to real ones.
//!
//! Locations come in the order in which `visit_operands` met the operands, so each form must ask for
//! all of its operands in that order. Debug builds check that it does.

use sedge_isa::x86_64::{self as isa, Instruction, Memory, Reg, Rm};

use super::encoding::X86Encoding;
use crate::emit::{Buffer, CheckStub, Label, Locals, Notes, Traps};
use crate::mir::{Allocation, Location, MachineFunction, PReg, SpillSlot, VReg};
use crate::x86_64::features::Features;
use crate::x86_64::frame::Frame;
use crate::x86_64::inst::{Address, Base, Flags, Inst, RegImm, RegMem, Source};
use crate::x86_64::registers::{CONTEXT, encoding};
use crate::{Callee, Environment, Relocation, RelocationKind};

/// How far to look for a reader of the flags before assuming that there is one.
const FLAGS_LOOKAHEAD: usize = 12;

pub struct Writer<'a> {
    pub function: &'a MachineFunction<Inst>,
    pub allocation: &'a Allocation,
    pub features: Features,
    pub environment: Environment,
    pub frame: &'a Frame,
    pub locals: &'a Locals,
    pub buffer: &'a mut Buffer<X86Encoding>,
    pub traps: &'a mut Traps,
    pub checks: &'a mut Vec<CheckStub<Reg>>,
    pub notes: &'a mut Notes,
    pub cursor: Cursor,
    /// Whether the prologue has run, on the way to the instruction that is being written.
    pub has_frame: bool,
}

/// Where the writer is in the instruction that it is writing.
#[derive(Default)]
pub struct Cursor {
    /// The index of the next operand.
    pub operand: usize,
    /// The instruction that will run next.
    pub following: u32,
    /// Where the result goes, if this is a constant that is being remade.
    pub remade_in: Option<PReg>,
    /// What the latest address from `rip` leads to, and how many bytes past it.
    pub rip_target: Option<(RipTarget, i32)>,
}

#[derive(Clone, Copy)]
pub enum RipTarget {
    Label(Label),
    Outside(RelocationKind, Callee),
}

/// A source operand with its location filled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Rm(Rm),
    Imm(i32),
}

impl Writer<'_> {
    #[inline]
    pub fn put(&mut self, instruction: Instruction) {
        if let Some(field) = instruction.encode(&mut self.buffer.bytes) {
            let (target, offset) = self.cursor.rip_target.expect("an address from rip has a target");
            self.link(field, target, offset);
        }
    }

    /// Points a 32-bit field of the last instruction, which counts from that instruction's end.
    pub fn link(&mut self, field: usize, target: RipTarget, offset: i32) {
        let addend = offset.wrapping_sub((self.buffer.bytes.len() - field) as i32);
        match target {
            RipTarget::Label(label) => self.buffer.refer(field, (), label, addend),
            RipTarget::Outside(kind, target) => {
                self.buffer.relocate(Relocation { offset: field as u32, kind, target, addend });
            }
        }
    }

    pub fn note_position(&mut self, position: u32) {
        if self.environment.jit_options().describes_positions {
            self.notes.position(self.buffer.here(), position);
        }
    }

    /// Whether anything may read the flags as they are after this instruction.
    pub fn flags_are_live(&self) -> bool {
        let following = self.function.insts[self.cursor.following as usize..].iter().take(FLAGS_LOOKAHEAD);
        following.map(Inst::flags).find(|&flags| flags != Flags::Keeps) != Some(Flags::Destroys)
    }

    #[inline]
    fn location(&mut self, vreg: VReg) -> Location {
        let operand = self.cursor.operand;
        debug_assert_eq!(self.function.body.operands[operand].vreg, vreg, "operands are read out of order");
        self.cursor.operand += 1;
        self.allocation.locations[operand]
    }

    #[inline]
    pub fn preg(&mut self, vreg: VReg) -> PReg {
        match self.location(vreg) {
            Location::Register(reg) => reg,
            Location::Slot(_) => unreachable!("an operand that needs a register is in a slot"),
        }
    }

    #[inline]
    pub fn reg(&mut self, vreg: VReg) -> Reg {
        encoding(self.preg(vreg))
    }

    /// The register for the result of a form that may be a constant.
    #[inline]
    pub fn def(&mut self, vreg: VReg) -> Reg {
        match self.cursor.remade_in {
            Some(reg) => encoding(reg),
            None => self.reg(vreg),
        }
    }

    #[inline]
    pub fn reg_or_slot(&mut self, vreg: VReg) -> Rm {
        match self.location(vreg) {
            Location::Register(reg) => encoding(reg).into(),
            Location::Slot(slot) => self.spill_slot(slot).into(),
        }
    }

    pub fn spill_slot(&self, slot: SpillSlot) -> Memory {
        self.frame.locals.plus(self.locals.spill(slot))
    }

    #[inline]
    pub fn reg_mem(&mut self, operand: &RegMem) -> Rm {
        match operand {
            RegMem::Reg(vreg) => self.reg_or_slot(*vreg),
            RegMem::Mem(address) => self.memory(address).into(),
        }
    }

    #[inline]
    pub fn source(&mut self, operand: &Source) -> Value {
        match operand {
            Source::Reg(vreg) => Value::Rm(self.reg_or_slot(*vreg)),
            Source::Mem(address) => Value::Rm(self.memory(address).into()),
            Source::Imm(value) => Value::Imm(*value),
        }
    }

    /// Completes one of two instructions whose other operand is `rm`.
    #[inline]
    pub fn with_reg_imm(&mut self, operand: RegImm, by_reg: Instruction, by_imm: Instruction) -> Instruction {
        match operand {
            RegImm::Reg(vreg) => by_reg.reg(self.reg(vreg)),
            RegImm::Imm(value) => by_imm.imm(value),
        }
    }

    pub fn memory(&mut self, address: &Address) -> Memory {
        debug_assert!(self.has_frame || !address.base.is_in_frame(), "a frameless block uses the frame");
        let offset = address.displacement;
        let base = match address.base {
            Base::Reg(base) => Memory::at(self.reg(base), offset),
            Base::Context => Memory::at(encoding(CONTEXT), offset),
            Base::None => Memory::new(isa::Base::None, offset),
            Base::Slot(slot) => self.frame.locals.plus(self.locals.slot(slot)).plus(offset),
            Base::Incoming => self.frame.incoming().plus(offset),
            Base::Outgoing => Memory::at(Reg::RSP, offset),
            Base::Symbol(symbol) => self
                .rip_relative(RipTarget::Outside(RelocationKind::Relative32, Callee::Symbol(symbol)), offset),
            Base::SymbolWord(symbol) => self
                .rip_relative(RipTarget::Outside(RelocationKind::Indirect32, Callee::Symbol(symbol)), offset),
            Base::Literal(literal) => {
                self.rip_relative(RipTarget::Label(self.buffer.literal_label(literal)), offset)
            }
            Base::Block(block) => self.rip_relative(RipTarget::Label(Label::of_block(block)), offset),
        };
        let Some(index) = address.index.expand() else { return base };
        assert!(address.base.takes_index(), "an address from rip has an index");
        Memory { index: Some((self.reg(index), address.scale)), ..base }
    }

    pub fn rip_relative(&mut self, target: RipTarget, offset: i32) -> Memory {
        self.cursor.rip_target = Some((target, offset));
        Memory::new(isa::Base::Rip, 0)
    }
}
