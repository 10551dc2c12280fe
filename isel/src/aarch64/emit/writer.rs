//! The state of one function's emission, and the way from each instruction to the code that writes it.
//!
//! Locations come in the order in which `visit_operands` met the operands, so each form must ask for
//! all of its operands in that order. Debug builds check that it does.

use sedge_isa::aarch64::Opcode::{self, *};
use sedge_isa::aarch64::{Instruction, Relocation, SP, Size, accesses_memory};

use super::encoding::{A64, append};
use super::memory::Written;
use crate::aarch64::frame::Frame;
use crate::aarch64::inst::{Inst, Transfer};
use crate::aarch64::registers::{FLOAT, GENERAL, VECTOR, is_vector, number};
use crate::emit::{BlockWriter, Buffer, Cause, CheckStub, Label, Locals, Notes, Place, Traps};
use crate::mir::op::{Arg, Region};
use crate::mir::{Allocation, Edit, Location, MachineFunction, PReg, RegClass, SpillSlot, VReg};
use crate::{Callee, Environment};

pub struct Writer<'a> {
    pub function: &'a MachineFunction<Inst>,
    pub allocation: &'a Allocation,
    pub environment: Environment,
    pub frame: &'a Frame,
    pub locals: &'a Locals,
    pub buffer: &'a mut Buffer<A64>,
    pub traps: &'a mut Traps,
    pub checks: &'a mut Vec<CheckStub<i32>>,
    pub notes: &'a mut Notes,
    /// The index of the next operand.
    pub operand: usize,
    /// Where the result goes, if this is a constant that is being remade.
    pub remade_in: Option<PReg>,
    /// Whether the prologue, which may be empty, has run on the way to the instruction that is being written.
    pub has_frame: bool,
    /// An access that the next one may pair with.
    pub last_access: Option<Written>,
    /// The end of the last load of a literal, whose bytes are not written yet.
    pub literal_end: Option<Place>,
}

impl BlockWriter for Writer<'_> {
    /// Loops are not aligned on this target.
    fn bind(&mut self, label: Label, _is_aligned: bool) {
        self.last_access = None;
        self.buffer.bind(label);
    }

    fn alias(&mut self, label: Label, bound: Label) {
        self.buffer.alias(label, bound);
    }

    fn edit(&mut self, edit: Edit, _before: u32) {
        match edit {
            Edit::Move { class, to, from } => self.copy(class, to, from),
            Edit::Spill { class, to, from } => self.use_spill_slot(class, from, to, false),
            Edit::Reload { class, to, from } => self.use_spill_slot(class, to, from, true),
            Edit::Remake { to, inst } => {
                self.remade_in = Some(to);
                self.write(&self.function.insts[inst as usize]);
                self.remade_in = None;
            }
        }
    }

    fn inst(&mut self, inst: u32) {
        self.start(inst);
        self.write(&self.function.insts[inst as usize]);
    }

    fn jump(&mut self, target: Label) {
        self.buffer.jump(Instruction::new(B, Size::D, []), target);
    }

    fn branch(&mut self, inst: u32, when: bool, target: Label) {
        let Inst::Branch { test, .. } = self.function.insts[inst as usize] else {
            unreachable!("only a branch has a branch for its exit")
        };
        self.start(inst);
        self.jump_if(if when { test } else { test.inverse() }, target);
    }

    fn note_cause(&mut self, cause: Option<Cause>) {
        self.notes.cause(self.buffer.here(), cause);
    }

    fn epilogue_length(&self) -> usize {
        if self.has_frame { self.frame.pairs.len() + usize::from(self.frame.extent > 0) } else { 0 }
    }

    fn make_frame(&mut self) {
        self.prologue();
    }

    fn has_frame(&self) -> bool {
        self.has_frame
    }

    fn assume_frame(&mut self, has_frame: bool) {
        self.has_frame = has_frame;
        self.note_frame();
    }
}

impl Writer<'_> {
    #[inline]
    pub fn put<const COUNT: usize>(&mut self, opcode: Opcode, size: Size, operands: [i32; COUNT]) {
        append(&mut self.buffer.bytes, Instruction::new(opcode, size, operands));
    }

    /// Has the linker fill in the next instruction.
    pub fn relocate(&mut self, kind: Relocation, target: Callee, addend: i32) {
        self.buffer.relocate_next(kind as u32, target, addend);
    }

    /// Binds a new label here.
    pub fn label(&mut self) -> Label {
        let label = self.buffer.new_label();
        self.bind(label, false);
        label
    }

    pub fn note_position(&mut self, position: u32) {
        if self.environment.jit_options().describes_positions {
            self.notes.position(self.buffer.here(), position);
        }
    }

    fn start(&mut self, inst: u32) {
        self.operand = self.function.body.insts[inst as usize].operands.start as usize;
        if let Some(&position) = self.function.positions.get(inst as usize) {
            self.note_position(position);
        }
    }

    #[inline]
    fn preg(&mut self, vreg: VReg) -> PReg {
        if let Some(reg) = self.remade_in {
            return reg;
        }
        debug_assert_eq!(
            self.function.body.operands[self.operand].vreg, vreg,
            "operands are read out of order"
        );
        self.operand += 1;
        match self.allocation.locations[self.operand - 1] {
            Location::Register(reg) => reg,
            Location::Slot(_) => unreachable!("every operand needs a register"),
        }
    }

    #[inline]
    pub fn reg(&mut self, vreg: VReg) -> i32 {
        number(self.preg(vreg))
    }

    /// The operands of a row, with zeros for the shifts and offsets that selection has left out.
    #[inline]
    pub fn operands(&mut self, args: &[Arg]) -> [i32; 4] {
        let mut operands = [0; 4];
        for (operand, arg) in operands.iter_mut().zip(args) {
            *operand = match *arg {
                Arg::Def(vreg) | Arg::Use(vreg) => self.reg(vreg),
                Arg::Imm(value) => value,
                Arg::Update { dst, src } => {
                    let (to, from) = (self.preg(dst), self.preg(src));
                    self.copy(if is_vector(to) { VECTOR } else { GENERAL }, to, from);
                    number(to)
                }
                _ => unreachable!("{arg:?} is no operand of a row"),
            };
        }
        operands
    }

    /// The register that reaches a place in the frame, and the offset from it.
    pub fn in_frame(&self, region: Region, offset: i32) -> (i32, i32) {
        match region {
            Region::Slot(slot) => self.frame.local(self.locals.slot(slot) + offset),
            Region::Incoming => self.frame.incoming(offset),
            Region::Outgoing => (SP, offset),
        }
    }

    fn copy(&mut self, class: RegClass, to: PReg, from: PReg) {
        let (to, from) = (number(to), number(from));
        match class {
            _ if to == from => {}
            GENERAL => self.put(Mov, Size::D, [to, from]),
            _ => self.put(VOrr, Size::B, [to, from, from]),
        }
    }

    fn use_spill_slot(&mut self, class: RegClass, reg: PReg, slot: SpillSlot, is_load: bool) {
        let size = if matches!(class, GENERAL | FLOAT) { Size::D } else { Size::Q };
        self.access(Transfer::of(reg, is_load), size, number(reg), self.frame.local(self.locals.spill(slot)));
    }

    /// By its erratum 835769, a Cortex-A53 may get a 64-bit multiply-add wrong straight after an access.
    fn avoid_erratum(&mut self, opcode: Opcode, size: Size) {
        let is_affected =
            matches!((opcode, size), (Madd | Msub, Size::D) | (Smaddl | Smsubl | Umaddl | Umsubl, _));
        let follows_access = || {
            self.literal_end == Some(self.buffer.here())
                || self
                    .buffer
                    .bytes
                    .last_chunk()
                    .is_some_and(|&word| accesses_memory(u32::from_le_bytes(word)))
        };
        if is_affected && follows_access() {
            self.put(Nop, Size::D, []);
        }
    }

    fn write(&mut self, inst: &Inst) {
        match *inst {
            Inst::Entry { save_area, .. } => {
                save_area.into_iter().for_each(|slot| self.save_argument_registers(slot))
            }
            Inst::Op(ref op) => {
                let ((opcode, size), operands) = (op.opcode, self.operands(&op.args));
                self.avoid_erratum(opcode, size);
                self.put(opcode, size, operands);
            }
            Inst::Access(ref op) => self.selected_access(op.opcode, &op.args),
            Inst::Constant { dst, value } => {
                let dst = self.reg(dst);
                self.constant(dst, value);
            }
            Inst::Literal { dst, size, literal } => {
                let load = Instruction::new(FLdrLiteral, size, [self.reg(dst)]);
                self.buffer.jump(load, self.buffer.literal_label(literal));
                self.literal_end = Some(self.buffer.here());
            }
            Inst::Address { dst, place } => self.address(dst, place),
            Inst::Import { dst, callee } => self.import(dst, callee),
            Inst::AtomicUpdate { op, size, order, old, value, pointer } => {
                self.atomic_update(op, size, order, [old, value, pointer]);
            }
            Inst::CompareExchange { size, order, old, expected, new, pointer } => {
                self.compare_exchange(size, order, [old, expected, new, pointer]);
            }
            Inst::Alloca { dst, bytes, align, position } => self.alloca(dst, bytes, align, position),
            Inst::Call(ref call) => self.call(call),
            Inst::Poll { position } => self.check_stack(SP, position),
            Inst::TrapIf { test, code, position } => self.trap_if(test, code, position),
            Inst::TailCall(ref call) => self.leaving(|writer| writer.tail_call(call)),
            Inst::Return { .. } => self.leaving(Self::ret),
            Inst::JumpTable { table, index } => self.jump_table(table, index),
            Inst::JumpIndirect { target } => {
                let target = self.reg(target);
                self.put(Br, Size::D, [target]);
            }
            Inst::Trap { code, position } => self.trap(code, position),
            Inst::Jump { .. } | Inst::Branch { .. } => unreachable!("the walk joins the blocks"),
        }
    }
}
