//! Sends each instruction and edit of the walk to the code that writes it.

use sedge_isa::xcore::Opcode::{self, *};
use sedge_isa::xcore::{Instruction, R11, Relocation};
use smallvec::SmallVec;

use super::encoding::{Jump, XCoreEncoding};
use super::values::Pool;
use crate::emit::{BlockWriter, Buffer, Cause, Cursor, Label, Locals, Notes, Traps};
use crate::mir::op::Arg;
use crate::mir::{Edit, MachineFunction, VReg};
use crate::xcore::frame::{Frame, words};
use crate::xcore::inst::{Inst, Op, Test};
use crate::{Callee, Environment};

pub const SCRATCH: i32 = R11 as i32;

pub struct Writer<'a> {
    pub function: &'a MachineFunction<Inst>,
    pub environment: Environment,
    pub frame: &'a Frame,
    pub locals: &'a Locals,
    pub buffer: &'a mut Buffer<XCoreEncoding>,
    pub traps: &'a mut Traps,
    pub notes: &'a mut Notes,
    pub cursor: Cursor<'a>,
    pub pool: Pool,
    pub has_short_tables: bool,
    /// Whether an offset in the frame was too large for its instruction.
    pub is_out_of_reach: bool,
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
            Edit::Move { to, from, .. } => self.copy(to.0.into(), from.0.into()),
            Edit::Spill { to, from, .. } => self.store_word(from.0.into(), self.local(self.locals.spill(to))),
            Edit::Reload { to, from, .. } => self.load_word(to.0.into(), self.local(self.locals.spill(from))),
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
            Inst::Entry { .. } | Inst::SaveAllRegisters => {}
            Inst::CallStart { .. } | Inst::CallEnd { .. } if !self.function.frame.is_dynamic => {}
            Inst::CallStart { bytes } => self.extend_stack(words(bytes)),
            Inst::CallEnd { bytes } => self.release_stack(words(bytes)),
            Inst::Op(ref op) => self.op(op),
            Inst::Make { dst, value } => self.make(self.reg(dst), value),
            Inst::LoadFrame { dst, region, offset } => {
                self.load_word(self.reg(dst), self.in_frame(region, offset))
            }
            Inst::StoreFrame { src, region, offset } => {
                self.store_word(self.reg(src), self.in_frame(region, offset))
            }
            Inst::Select { dst, test, if_true, if_false } => self.select(dst, test, [if_true, if_false]),
            Inst::Alloca { dst, bytes, align } => {
                self.copy(self.reg(dst), self.reg(bytes));
                self.alloca(self.reg(dst), align);
            }
            Inst::Call(ref call) => self.call(call),
            Inst::TailCall(ref call) => self.tail_call(call),
            Inst::Return { .. } => self.ret(),
            Inst::EhReturn { .. } => self.eh_return(),
            Inst::JumpTable { table, index } => self.jump_table(table, self.reg(index)),
            Inst::JumpIndirect { target } => self.put(Bau, [self.reg(target)]),
            Inst::TrapIf { test, code, position } => self.trap_if(test, code, position),
            Inst::Trap { code, position } => self.trap(code, position),
            Inst::Jump { .. } | Inst::Branch { .. } => unreachable!("the walk joins the blocks"),
        }
    }

    fn jump(&mut self, target: Label) {
        self.buffer.jump(Jump::Always, target);
    }

    fn branch(&mut self, inst: u32, when: bool, target: Label) {
        self.cursor.inst = inst;
        let Inst::Branch { test, .. } = self.function.insts[inst as usize] else {
            unreachable!("only a branch has a branch for its exit")
        };
        self.buffer.jump(Jump::If(self.reg(test.reg), test.sense == when), target);
    }

    fn note_cause(&mut self, cause: Option<Cause>) {
        self.notes.cause(self.buffer.here(), cause);
    }

    fn epilogue_length(&self) -> usize {
        self.frame.saved().count()
    }
}

impl Writer<'_> {
    pub fn put<const COUNT: usize>(&mut self, opcode: Opcode, operands: [i32; COUNT]) {
        self.write(Instruction::new(opcode, operands));
    }

    pub fn write(&mut self, instruction: Instruction) {
        match instruction.bad_operand() {
            None => self.buffer.bytes.extend(instruction.encode().bytes()),
            Some(_) if instruction.row().format.short_bits().is_some() => self.is_out_of_reach = true,
            Some(_) => unreachable!("{instruction:?} cannot be encoded"),
        }
    }

    /// Writes an instruction whose immediate stands for a symbol.
    pub fn write_linked(&mut self, instruction: Instruction, target: Callee, addend: i32) {
        let instruction = instruction.prefixed();
        self.relocate(
            Relocation::of(&instruction).expect("the instruction can name a symbol"),
            target,
            addend,
        );
        self.write(instruction);
    }

    /// Has the next bytes take a symbol's address.
    pub fn relocate(&mut self, kind: Relocation, target: Callee, addend: i32) {
        self.buffer.relocate_next(kind as u32, target, addend);
    }

    pub fn reg(&self, vreg: VReg) -> i32 {
        self.cursor.reg(vreg).0.into()
    }

    pub fn copy(&mut self, to: i32, from: i32) {
        if to != from {
            self.put(AddImm, [to, from, 0]);
        }
    }

    fn op(&mut self, op: &Op) {
        let (mut instruction, mut link) = (Instruction::new(op.opcode, []), None);
        let mut copies = SmallVec::<[(i32, i32); 2]>::new();
        for (operand, &arg) in instruction.operands.iter_mut().zip(&op.args) {
            match arg {
                Arg::Def(vreg) | Arg::Use(vreg) => *operand = self.reg(vreg),
                Arg::Update { dst, src } => {
                    *operand = self.reg(dst);
                    copies.push((*operand, self.cursor.tied_input(src).0.into()));
                }
                Arg::Imm(value) => *operand = value,
                Arg::Symbol(callee, offset) => link = Some((callee, offset)),
                _ => unreachable!("{arg:?} is no operand of this target"),
            }
        }
        // Of two accumulators, the first copy may land on the source of the second.
        if let [(first, _), (_, second)] = &mut copies[..]
            && first == second
        {
            self.copy(SCRATCH, std::mem::replace(second, SCRATCH));
        }
        copies.into_iter().for_each(|(to, from)| self.copy(to, from));
        match link {
            Some((callee, offset)) => self.write_linked(instruction, callee, offset),
            None => self.write(instruction),
        }
    }

    /// Starts with one choice, and branches over the move of the other.
    fn select(&mut self, dst: VReg, test: Test, choices: [VReg; 2]) {
        let (dst, [if_true, if_false]) =
            (self.reg(dst), choices.map(|it| i32::from(self.cursor.tied_input(it).0)));
        let (first, other, keeps_when) =
            if dst == if_true { (if_true, if_false, true) } else { (if_false, if_true, false) };
        let done = self.buffer.new_label();
        self.copy(dst, first);
        self.buffer.jump(Jump::If(self.reg(test.reg), test.sense == keeps_when), done);
        self.copy(dst, other);
        self.buffer.bind(done);
    }
}
