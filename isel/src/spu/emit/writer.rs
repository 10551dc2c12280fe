//! Sends each instruction and edit of the walk to the code that writes it.

use sedge_isa::spu::Opcode::{self, *};
use sedge_isa::spu::{Instruction, Operand, Relocation};

use super::encoding::{Field, SpuEncoding, encode};
use crate::emit::{BlockWriter, Buffer, Cause, Cursor, Label, Locals, Notes, Traps};
use crate::mir::op::Arg;
use crate::mir::{Edit, MachineFunction, VReg};
use crate::spu::frame::Frame;
use crate::spu::inst::{Inst, Op, Test};
use crate::{Callee, Environment};

pub struct Writer<'a> {
    pub function: &'a MachineFunction<Inst>,
    pub environment: Environment,
    pub frame: &'a Frame,
    pub locals: &'a Locals,
    pub buffer: &'a mut Buffer<SpuEncoding>,
    pub traps: &'a mut Traps,
    pub notes: &'a mut Notes,
    pub cursor: Cursor<'a>,
}

impl BlockWriter for Writer<'_> {
    fn make_frame(&mut self) {
        self.prologue();
    }

    fn bind(&mut self, label: Label, _is_aligned: bool) {
        self.buffer.bind(label);
    }

    fn alias(&mut self, label: Label, bound: Label) {
        self.buffer.alias(label, bound);
    }

    fn edit(&mut self, edit: Edit, _before: u32) {
        match edit {
            Edit::Move { to, from, .. } => self.copy(to.0, from.0),
            Edit::Spill { to, from, .. } => self.access(Stqd, from.0, self.local(self.locals.spill(to))),
            Edit::Reload { to, from, .. } => self.access(Lqd, to.0, self.local(self.locals.spill(from))),
            Edit::Remake { to, inst } => {
                self.cursor.remade_in = Some(to);
                self.inst(inst);
                self.cursor.remade_in = None;
            }
        }
    }

    fn inst(&mut self, inst: u32) {
        self.cursor.inst = inst;
        match self.function.insts[inst as usize] {
            Inst::Entry { .. } => {}
            Inst::Op(ref op) => self.op(op),
            Inst::Make { dst, value } => self.make(self.reg(dst), value),
            Inst::Alloca { dst, bytes, align } => self.alloca(self.reg(dst), self.reg(bytes), align),
            Inst::StackRestore { saved } => self.restore_stack(self.reg(saved)),
            Inst::Call(ref call) => self.call(call),
            Inst::CallAt(ref call) => self.call_at(call),
            Inst::TailCall(ref call) => self.tail_call(call),
            Inst::Return { .. } => self.ret(),
            Inst::JumpTable { table, index } => self.jump_table(table, self.reg(index)),
            Inst::JumpIndirect { target } => self.jump_to(self.reg(target)),
            Inst::TrapIf { test, code, position } => self.trap_if(self.test(test), code, position),
            Inst::Trap { code, position } => self.trap(code, position),
            Inst::Jump { .. } | Inst::Branch { .. } => unreachable!("the walk joins the blocks"),
        }
    }

    fn jump(&mut self, target: Label) {
        self.put_to(Br, 0, target);
    }

    fn branch(&mut self, inst: u32, when: bool, target: Label) {
        self.cursor.inst = inst;
        let Inst::Branch { test, .. } = self.function.insts[inst as usize] else {
            unreachable!("only a branch has a branch for its exit")
        };
        self.jump_if(Test { sense: test.sense == when, ..self.test(test) }, target);
    }

    fn note_cause(&mut self, cause: Option<Cause>) {
        self.notes.cause(self.buffer.here(), cause);
    }

    fn epilogue_length(&self) -> usize {
        self.frame.saved().count()
            + usize::from(self.frame.size > 0)
            + usize::from(self.function.frame.makes_calls)
    }
}

impl Writer<'_> {
    pub fn write(&mut self, instruction: Instruction) {
        self.buffer.bytes.extend(encode(instruction));
    }

    pub fn put(&mut self, opcode: Opcode, [rt, ra, rb]: [u8; 3]) {
        self.write(Instruction { rt, ra, rb, ..Instruction::new(opcode) });
    }

    pub fn put_with(&mut self, opcode: Opcode, [rt, ra]: [u8; 2], immediate: i32) {
        self.write(Instruction { rt, ra, immediate, ..Instruction::new(opcode) });
    }

    /// Writes an instruction whose immediate is the distance to a label.
    pub fn put_to(&mut self, opcode: Opcode, rt: u8, label: Label) {
        self.buffer.refer(self.buffer.bytes.len(), Field::Distance, label, 0);
        self.put_with(opcode, [rt, 0], 0);
    }

    /// Writes an instruction whose immediate stands for a symbol, or for one half of it.
    pub fn put_linked(&mut self, opcode: Opcode, rt: u8, target: Callee, addend: i32) {
        let kind = match opcode {
            Ilhu => Relocation::High16,
            Iohl => Relocation::Low16,
            _ => Relocation::of(opcode).expect("the instruction can name a symbol"),
        };
        self.buffer.relocate_next(kind as u32, target, addend);
        self.put_with(opcode, [rt, 0], 0);
    }

    pub fn reg(&self, vreg: VReg) -> u8 {
        self.cursor.reg(vreg).0
    }

    fn test(&self, Test { reg, is_halfword, sense }: Test) -> Test<u8> {
        Test { reg: self.reg(reg), is_halfword, sense }
    }

    pub fn copy(&mut self, to: u8, from: u8) {
        if to != from {
            self.put_with(Ori, [to, from], 0);
        }
    }

    fn op(&mut self, op: &Op) {
        match op.args[..] {
            [Arg::Def(vreg) | Arg::Use(vreg), Arg::Frame(region, offset)] => {
                let place = self.in_frame(region, offset);
                self.access(op.opcode, self.reg(vreg), place);
            }
            [Arg::Def(vreg) | Arg::Use(vreg), Arg::Symbol(callee, offset)] => {
                self.put_linked(op.opcode, self.reg(vreg), callee, offset);
            }
            _ => {
                if let Some(&Arg::Update { dst, src }) = op.args.first() {
                    self.copy(self.reg(dst), self.cursor.tied_input(src).0);
                }
                self.write(self.instruction(op));
            }
        }
    }

    fn instruction(&self, op: &Op) -> Instruction {
        let mut values = op.args.iter().map(|&arg| match arg {
            Arg::Def(vreg) | Arg::Use(vreg) | Arg::Update { dst: vreg, .. } => self.reg(vreg).into(),
            Arg::Imm(value) => value,
            _ => unreachable!("{arg:?} is no operand of this instruction"),
        });
        let mut next = || values.next().expect("an argument for each operand");
        let mut instruction = Instruction::new(op.opcode);
        for operand in op.opcode.row().operands {
            match operand {
                Operand::Ignored => {}
                Operand::Out | Operand::In | Operand::InOut => instruction.rt = next() as u8,
                Operand::Ra => instruction.ra = next() as u8,
                Operand::Rb => instruction.rb = next() as u8,
                Operand::Rc => instruction.rc = next() as u8,
                Operand::Value(_) => instruction.immediate = next(),
                Operand::Indexed(_) => (instruction.immediate, instruction.ra) = (next(), next() as u8),
            }
        }
        instruction
    }
}
