//! Prints a function. The names of other things are left out, and each has a relocation in its place.

use std::fmt::Write;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use sedge_ir::{Align, AssemblyPiece, Signature, TrapCode, assembly_pieces};

use super::inst::{CLASSES, Inst, Operand};
use super::params::declaration;
use crate::assembly::Lines;
use crate::emit::{Cause, Reason};
use crate::mir::{BlockId, FrameSlot, MachineFunction, VReg};
use crate::{Callee, Code, Environment, FrameShape, Relocation, RelocationKind};

/// Stands for the function's own name in its heading.
const OWN_NAME: &str = "\0";
pub const INDENT: &str = "    ";

const CALL_TRAP_HANDLER: &str = "{
    .param .b32 $$code;
    .param .b32 $$position;
    st.param.b32 [$$code], $1;
    st.param.b32 [$$position], $2;
    call $0, ($$code, $$position);
}";

/// A function's whole definition. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let (text, mut whole, mut copied) = (String::from_utf8_lossy(&code.bytes), String::new(), 0);
    for relocation in &code.relocations {
        whole += &text[copied..relocation.offset as usize];
        whole += &callee_name(relocation.target);
        copied = relocation.offset as usize;
    }
    let whole = (whole + &text[copied..]).replacen(OWN_NAME, name, 1);
    let ends = text.match_indices('\n').map(|(end, _)| end as u32 + 1);
    let text: Vec<_> = whole.split_terminator('\n').map(String::from).collect();
    Lines { offsets: (0..text.len()).zip([0].into_iter().chain(ends)).collect(), text }
}

pub fn slot_name(slot: FrameSlot) -> String {
    format!("${slot}")
}

pub fn print(function: &MachineFunction<Inst>, signature: &Signature, environment: Environment) -> Code {
    let (text, numbers) = (declaration(OWN_NAME, signature) + "\n{\n", SecondaryMap::new());
    let (relocations, causes) = Default::default();
    let mut printer =
        Printer { function, environment, text, relocations, causes, numbers, depth: 1, skips: 0 };
    printer.declare_registers();
    printer.declare_slots();
    function.body.block_ids().for_each(|block| printer.block(block));
    let Printer { text, relocations, causes, .. } = printer;
    let bytes = (text + "}\n").into_bytes();
    Code {
        text_size: bytes.len() as u32,
        bytes,
        align: Align::BYTE,
        frame: FrameShape::Unknown,
        relocations,
        block_addresses: function.block_addresses.iter().map(|&(block, it)| (block, it.offset)).collect(),
        jump_tables: Vec::new(),
        sites: Vec::new(),
        slots: Vec::new(),
        unwind_steps: Vec::new(),
        positions: Vec::new(),
        causes,
    }
}

struct Printer<'a> {
    function: &'a MachineFunction<Inst>,
    environment: Environment,
    text: String,
    relocations: Vec<Relocation>,
    causes: Vec<(Range<u32>, Cause)>,
    /// Each register's number in its class.
    numbers: SecondaryMap<VReg, u32>,
    depth: usize,
    /// How many labels have been made to jump over a trap.
    skips: u32,
}

fn label(block: BlockId) -> String {
    format!("$L{block}")
}

impl Printer<'_> {
    fn declare_registers(&mut self) {
        let mut counts = [0; CLASSES.len()];
        for (vreg, data) in &self.function.body.vregs {
            let count = &mut counts[usize::from(data.class.0)];
            self.numbers[vreg] = std::mem::replace(count, *count + 1);
        }
        for ((ty, prefix), count) in CLASSES.into_iter().zip(counts).filter(|&(_, count)| count > 0) {
            self.line(&format!(".reg .{ty} {prefix}<{count}>;"));
        }
    }

    fn declare_slots(&mut self) {
        for (slot, &(size, align)) in &self.function.frame.slots {
            self.line(&format!(".local .align {} .b8 {}[{}];", align.bytes(), slot_name(slot), size.max(1)));
        }
    }

    fn block(&mut self, block: BlockId) {
        let (function, next) = (self.function, block + 1);
        if block > 0 {
            self.text += &format!("{}:\n", label(block));
        }
        for index in function.body.blocks[block as usize].insts.clone() {
            let start = self.text.len() as u32;
            match function.insts[index as usize] {
                Inst::Text { ref text, ref operands } => self.fill(text, operands),
                Inst::OpenScope => self.open_scope(),
                Inst::CloseScope => self.close_scope(),
                Inst::Jump { target } => {
                    self.pass_arguments(block, target);
                    self.jump(target, next);
                }
                Inst::Branch { predicate, if_true, if_false } => {
                    let (sense, taken, other) =
                        if if_true == next { ("!", if_false, next) } else { ("", if_true, if_false) };
                    self.line(&format!("@{sense}{} bra {};", self.register(predicate), label(taken)));
                    self.jump(other, next);
                }
                Inst::JumpTable { table, index } => {
                    let targets: Vec<_> = function.jump_tables[table].iter().copied().map(label).collect();
                    self.line(&format!("${table}: .branchtargets {};", targets.join(", ")));
                    self.line(&format!("brx.idx {}, ${table};", self.register(index)));
                }
                Inst::Trap { predicate, code, position } => self.trap(predicate, code, position),
            }
            if function.body.is_traced {
                let cause = Cause { block, inst: index, reason: Reason::Instruction };
                self.causes.push((start..self.text.len() as u32, cause));
            }
        }
    }

    fn jump(&mut self, target: BlockId, next: BlockId) {
        if target != next {
            self.line(&format!("bra {};", label(target)));
        }
    }

    /// The copies happen at once, so an argument that is also a parameter is first put aside.
    fn pass_arguments(&mut self, from: BlockId, to: BlockId) {
        let body = &self.function.body;
        let copies = || body.params(to).iter().zip(body.args(from)).filter(|(param, arg)| param != arg);
        let overwritten: FxHashSet<_> = copies().map(|(param, _)| param).collect();
        let has_overlap = copies().any(|(_, arg)| overwritten.contains(arg));
        if has_overlap {
            self.open_scope();
        }
        let mut moves = Vec::new();
        for ((&param, arg), index) in copies().zip(0..) {
            let (ty, mut source) = (CLASSES[usize::from(body.vregs[param].class.0)].0, self.register(*arg));
            if overwritten.contains(arg) {
                self.line(&format!(".reg .{ty} %old{index};"));
                self.line(&format!("mov.{ty} %old{index}, {source};"));
                source = format!("%old{index}");
            }
            moves.push(format!("mov.{ty} {}, {source};", self.register(param)));
        }
        moves.iter().for_each(|line| self.line(line));
        if has_overlap {
            self.close_scope();
        }
    }

    /// A store to a parameter cannot be guarded, so the call is jumped over.
    fn trap(&mut self, predicate: Option<VReg>, code: TrapCode, position: u32) {
        let predicate = predicate.map(|predicate| self.register(predicate));
        if self.environment == Environment::Object {
            return self.line(&(predicate.map(|it| format!("@{it} ")).unwrap_or_default() + "trap;"));
        }
        let skip = format!("$skip{}", self.skips);
        if let Some(predicate) = &predicate {
            self.line(&format!("@!{predicate} bra {skip};"));
        }
        let [code, position] = [code.to_bits(), position].map(|number| Operand::Literal(number.to_string()));
        self.fill(CALL_TRAP_HANDLER, &[Operand::Symbol(Callee::TrapHandler), code, position]);
        self.line("trap;");
        if predicate.is_some() {
            self.text += &format!("{skip}:\n");
            self.skips += 1;
        }
    }

    fn open_scope(&mut self) {
        self.line("{");
        self.depth += 1;
    }

    fn close_scope(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn register(&self, vreg: VReg) -> String {
        let (_, prefix) = CLASSES[usize::from(self.function.body.vregs[vreg].class.0)];
        format!("{prefix}{}", self.numbers[vreg])
    }

    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{}{line}", INDENT.repeat(self.depth));
    }

    fn fill(&mut self, text: &str, operands: &[Operand]) {
        for line in text.lines() {
            self.text += &INDENT.repeat(self.depth);
            for piece in assembly_pieces(line) {
                match piece {
                    AssemblyPiece::Text(text) => self.text += text,
                    AssemblyPiece::Operand(index) => self.operand(&operands[index]),
                    AssemblyPiece::Stray => unreachable!("the text is verified"),
                }
            }
            self.text.push('\n');
        }
    }

    fn operand(&mut self, operand: &Operand) {
        match *operand {
            Operand::Register(vreg) => self.text += &self.register(vreg),
            Operand::Literal(ref text) => self.text += text,
            Operand::Symbol(target) => {
                let offset = self.text.len() as u32;
                self.relocations.push(Relocation { offset, kind: RelocationKind::Name, target, addend: 0 });
            }
        }
    }
}
