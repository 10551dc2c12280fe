//! The way from instructions over virtual registers, and the allocator's edits, to the stream.

use sedge_isa::hexagon::Opcode::{self, *};
use sedge_isa::hexagon::{Instruction, MAX_OPERANDS, SP};
use smallvec::SmallVec;

use super::encoding::HexagonEncoding;
use super::stream::{Item, Link, Memory, Step, Stream};
use crate::Environment;
use crate::emit::{BlockWriter, Buffer, Cause, Cursor, Label, Locals, Traps};
use crate::hexagon::frame::{Address, Frame};
use crate::hexagon::inst::{Inst, Op, Retry};
use crate::hexagon::registers::{PAIR, PREDICATE, SCRATCH, WORD, number};
use crate::mir::op::{Arg, Region};
use crate::mir::{Edit, MachineFunction, RegClass, SpillSlot, VReg};

pub struct Writer<'a> {
    pub function: &'a MachineFunction<Inst>,
    pub environment: Environment,
    pub frame: Frame,
    pub locals: &'a Locals,
    pub buffer: &'a mut Buffer<HexagonEncoding>,
    pub traps: &'a mut Traps,
    pub stream: &'a mut Stream,
    pub cursor: Cursor<'a>,
}

impl BlockWriter for Writer<'_> {
    fn make_frame(&mut self) {
        self.prologue();
    }

    fn bind(&mut self, label: Label, _is_aligned: bool) {
        self.stream.items.push(Item::Label(label));
    }

    fn alias(&mut self, label: Label, bound: Label) {
        self.stream.alias(label, bound);
    }

    fn edit(&mut self, edit: Edit, _before: u32) {
        let scratch = i32::from(SCRATCH);
        match edit {
            Edit::Move { class, to, from } => self.copy(class, number(to), number(from)),
            Edit::Spill { class: PREDICATE, to, from } => {
                self.put(C2_tfrpr, [scratch, number(from)]);
                self.store(WORD, self.spill_slot(to), scratch, Memory::Private);
            }
            Edit::Reload { class: PREDICATE, to, from } => {
                self.load(WORD, scratch, self.spill_slot(from), Memory::Private);
                self.put(C2_tfrrp, [number(to), scratch]);
            }
            Edit::Spill { class, to, from } => {
                self.store(class, self.spill_slot(to), number(from), Memory::Private)
            }
            Edit::Reload { class, to, from } => {
                self.load(class, number(to), self.spill_slot(from), Memory::Private)
            }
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
            Inst::Op(ref op) => self.op(op, Memory::Program),
            Inst::Ordered(ref op) => self.op(op, Memory::Ordered),
            Inst::PairConstant { dst, value } => self.pair_constant(self.reg(dst), value),
            Inst::PredicateConstant { dst, value } => {
                self.put(if value { C2_orn } else { C2_andn }, [self.reg(dst); 3])
            }
            Inst::Retry(ref retry) => self.retry(retry),
            Inst::Alloca { dst, bytes, spare, align } => {
                self.copy(WORD, self.reg(dst), self.reg(bytes));
                self.alloca(self.reg(dst), self.reg(spare), align);
            }
            Inst::Call(ref call) => self.call(call),
            Inst::TailCall(ref call) => self.tail_call(call),
            Inst::Return { .. } => self.ret(),
            Inst::JumpIndirect { target } => self.put(J2_jumpr, [self.reg(target)]),
            Inst::TrapIf { test, code, position } => {
                let stub = self.traps.label(code, position, || self.buffer.new_label());
                self.jump_on(test, true, stub);
            }
            Inst::Trap { code, position } => self.trap(code, position),
            Inst::Jump { .. } | Inst::Branch { .. } | Inst::EndLoop { .. } => {
                unreachable!("the walk joins the blocks")
            }
        }
    }

    fn jump(&mut self, target: Label) {
        self.push(Step::linked(Instruction::new(J2_jump, []), Link::Label(target, 0)));
    }

    fn branch(&mut self, inst: u32, when: bool, target: Label) {
        self.cursor.inst = inst;
        match self.function.insts[inst as usize] {
            Inst::Branch { test, .. } => self.jump_on(test, when, target),
            Inst::EndLoop { level, .. } => {
                // The loop's start has said where it goes to repeat, so only the way out can need a jump.
                self.stream.items.push(Item::EndLoop(level));
                if !when {
                    self.jump(target);
                }
            }
            _ => unreachable!("nothing else has a branch for its exit"),
        }
    }

    fn note_cause(&mut self, cause: Option<Cause>) {
        self.stream.causes.push(cause);
    }

    /// Counts packets, each of which can load two pairs.
    fn epilogue_length(&self) -> usize {
        self.frame.saved_pairs().count() / 2
    }
}

impl Writer<'_> {
    pub fn push(&mut self, step: Step) {
        self.stream.items.push(Item::Step(Step { cause: self.stream.causes.len() as u32, ..step }));
    }

    pub fn put<const COUNT: usize>(&mut self, opcode: Opcode, operands: [i32; COUNT]) {
        self.push(Step::new(Instruction::new(opcode, operands)));
    }

    pub fn access<const COUNT: usize>(&mut self, opcode: Opcode, operands: [i32; COUNT], memory: Memory) {
        self.push(Step { memory, ..Step::new(Instruction::new(opcode, operands)) });
    }

    pub fn load(&mut self, class: RegClass, to: i32, from: Address, memory: Memory) {
        self.access(
            if class == PAIR { L2_loadrd_io } else { L2_loadri_io },
            [to, from.base, from.offset],
            memory,
        );
    }

    pub fn store(&mut self, class: RegClass, to: Address, from: i32, memory: Memory) {
        self.access(
            if class == PAIR { S2_storerd_io } else { S2_storeri_io },
            [to.base, to.offset, from],
            memory,
        );
    }

    pub fn new_label_here(&mut self) -> Label {
        let label = self.buffer.new_label();
        self.bind(label, false);
        label
    }

    /// A register that holds an operand of the current instruction.
    pub fn reg(&self, vreg: VReg) -> i32 {
        number(self.cursor.reg(vreg))
    }

    fn spill_slot(&self, slot: SpillSlot) -> Address {
        self.frame.locals.plus(self.locals.spill(slot))
    }

    fn copy(&mut self, class: RegClass, to: i32, from: i32) {
        match class {
            _ if to == from => {}
            WORD => self.put(A2_tfr, [to, from]),
            PAIR => self.put(A2_combinew, [to, from + 1, from]),
            _ => self.put(C2_or, [to, from, from]),
        }
    }

    pub fn pair_constant(&mut self, dst: i32, value: u64) {
        let (high, low) = ((value >> u32::BITS) as i32, value as i32);
        let mut forms =
            [A2_combineii, A4_combineii].into_iter().map(|it| Instruction::new(it, [dst, high, low]));
        if let Some(instruction) = forms.find(|form| form.bad_operand().is_none()) {
            self.push(Step::new(instruction));
        } else {
            self.put(A2_tfrsi, [dst, low]);
            self.put(A2_tfrsi, [dst + 1, high]);
        }
    }

    fn op(&mut self, op: &Op, memory: Memory) {
        let (mut operands, mut link) = (SmallVec::<[i32; MAX_OPERANDS]>::new(), None);
        let mut linked = |own| {
            link = Some(own);
            0
        };
        for &arg in &op.args {
            let value = match arg {
                Arg::Def(vreg) | Arg::Use(vreg) | Arg::Low(vreg) => self.reg(vreg),
                Arg::High(vreg) => self.reg(vreg) + 1,
                Arg::Update { dst, src } => {
                    let src = number(self.cursor.tied_input(src));
                    self.copy(self.function.body.vregs[dst].class, self.reg(dst), src);
                    self.reg(dst)
                }
                Arg::Imm(value) => value,
                Arg::Symbol(callee, offset) => linked(Link::Symbol(callee, offset)),
                Arg::Block(block, offset) => linked(Link::Label(Label::of_block(block), offset)),
                Arg::Table(table) => linked(Link::Label(self.buffer.table_label(table), 0)),
                Arg::Frame(region, offset) => {
                    let address = self.region(region).plus(offset);
                    operands.push(address.base);
                    address.offset
                }
            };
            operands.push(value);
        }
        let mut instruction = Instruction::new(op.opcode, []);
        instruction.operands[..operands.len()].copy_from_slice(&operands);
        // Only the field of a loop's start can hold an address in the function without an extender.
        instruction.is_extended = matches!(link, Some(Link::Symbol(..))) || op.opcode == C4_addipc;
        match (op.opcode, &operands[..]) {
            (A2_tfr, &[to, from]) if to == from => {}
            (A2_combinew, &[to, high, low]) if [high, low] == [to + 1, to] => {}
            _ => self.push(Step { link, memory, ..Step::new(instruction) }),
        }
    }

    fn region(&self, region: Region) -> Address {
        match region {
            Region::Slot(slot) => self.frame.locals.plus(self.locals.slot(slot)),
            Region::Incoming => self.frame.incoming(),
            Region::Outgoing => Address::new(SP, 0),
        }
    }

    fn retry(&mut self, retry: &Retry) {
        let again = self.new_label_here();
        for op in &retry.ops {
            self.op(op, if op.opcode.row().access().is_some() { Memory::Ordered } else { Memory::Program });
        }
        self.jump_if(self.reg(retry.success), false, again);
    }
}
