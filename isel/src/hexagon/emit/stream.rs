//! A function as real instructions in program order, before they are grouped.

use sedge_ir::graph::refill;
use sedge_isa::hexagon::{Instruction, Opcode};

use crate::Callee;
use crate::emit::{Cause, Label};
use crate::mir::MachineFunction;

#[derive(Clone, Copy, Debug)]
pub enum Item {
    Label(Label),
    Step(Step),
    /// The packet before this ends the hardware loop of a level.
    EndLoop(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub instruction: Instruction,
    /// What its extendable operand stands for.
    pub link: Option<Link>,
    pub memory: Memory,
    /// It is a jump, and nothing else reads its predicate.
    pub is_sole_use: bool,
    /// It is a call whose site is to be noted, with this position.
    pub site: Option<u32>,
    /// How many of [`Stream::causes`] came before it. The last of those is its own.
    pub cause: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Symbol(Callee, i32),
    Label(Label, i32),
}

/// Which other accesses an access may meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// What the program can address.
    Program,
    /// Spills and saved registers.
    Private,
    /// It keeps its place among all others, whatever they touch.
    Ordered,
}

impl Step {
    pub fn new(instruction: Instruction) -> Step {
        Step { instruction, link: None, memory: Memory::Program, is_sole_use: false, site: None, cause: 0 }
    }

    pub fn linked(instruction: Instruction, link: Link) -> Step {
        Step { link: Some(link), ..Step::new(instruction) }
    }

    pub fn label(&self) -> Option<Label> {
        if let Some(Link::Label(label, _)) = self.link { Some(label) } else { None }
    }

    /// The target of a jump in this function that has no condition.
    pub fn plain_jump(&self) -> Option<Label> {
        self.label().filter(|_| self.instruction.opcode == Opcode::J2_jump)
    }
}

#[derive(Default)]
pub struct Stream {
    pub items: Vec<Item>,
    /// For each label, how many instructions and tables lead to it.
    pub references: Vec<u32>,
    /// Empty unless the function is traced.
    pub causes: Vec<Option<Cause>>,
    /// For each block that was left out, the label that stands for it.
    stand_ins: Vec<Option<Label>>,
}

impl Stream {
    pub fn clear(&mut self, block_count: usize) {
        self.items.clear();
        self.causes.clear();
        refill(&mut self.stand_ins, block_count, None);
    }

    pub fn alias(&mut self, label: Label, bound: Label) {
        self.stand_ins[label.index()] = Some(bound);
    }

    pub fn aliases(&self) -> impl Iterator<Item = (Label, Label)> {
        (0..).zip(&self.stand_ins).filter_map(|(block, &bound)| Some((Label::of_block(block), bound?)))
    }

    /// Also has each link name a label that is in the stream.
    pub fn count_references<I>(&mut self, function: &MachineFunction<I>, label_count: usize) {
        refill(&mut self.references, label_count, 0);
        let mut refer = |label: Label| {
            let bound = self.stand_ins.get(label.index()).copied().flatten().unwrap_or(label);
            self.references[bound.index()] += 1;
            bound
        };
        let addressed = function.block_addresses.iter().map(|(_, address)| address.block);
        for block in function.jump_tables.values().flatten().copied().chain(addressed) {
            refer(Label::of_block(block));
        }
        for item in &mut self.items {
            if let Item::Step(Step { link: Some(Link::Label(label, _)), .. }) = item {
                *label = refer(*label);
            }
        }
    }

    /// Whether an item is a label that nothing leads to, and so ends no run.
    pub fn is_idle(&self, item: &Item) -> bool {
        matches!(item, Item::Label(label) if self.references[label.index()] == 0)
    }
}
