//! Says how each stage of a function came from the one before, and by which rules.
//!
//! Lowering, selection and emission each keep a trace if they are asked to. This module turns the traces into five
//! lists of [`Item`]s, in which each item names those of the list before that it came from.

mod code;
mod graph;
mod ir;
mod lowering;
mod notation;
mod selection;
mod sites;

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use sedge_ir::{Block, Definition};

use crate::Code;
use crate::dag::{Dag, DagPrinter, NodeId};
use crate::mir::{BlockId, MachineFunction, MachineInst};
use crate::{lower, select};
pub use sites::{Quotation, Site};

pub struct Explanation {
    /// Each block's heading and instructions.
    pub ir: Vec<Item<IrLine>>,
    pub built: Vec<Item<DagNode>>,
    pub lowered: Vec<Item<DagNode>>,
    pub selected: Vec<Item<Selected>>,
    /// [`Explanation::code_items`] parts it into lines.
    pub code: Code,
    /// For each block of the DAG, the block of the IR that it is part of.
    owners: Vec<Block>,
}

pub struct Item<Detail> {
    pub text: String,
    /// The stubs and constants after a function are in no block.
    pub block: Option<Block>,
    /// Indices into the stage before.
    pub from: Vec<usize>,
    /// The rules that led to it, the outermost first.
    pub rules: Vec<Rule>,
    pub detail: Detail,
}

pub struct IrLine {
    /// Where an instruction is in the text that it was read from. A heading is nowhere.
    pub text_offset: Option<u32>,
}

pub struct DagNode {
    /// Its name, and its type if it has a value. The way on to a block's only successor has neither.
    pub name: String,
    pub kind: NodeKind,
    /// One block of the IR may have become several.
    pub dag_block: BlockId,
    /// Indices into the same stage. Leaves are not nodes here, but part of their users' text.
    pub inputs: Vec<(usize, Link)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Value,
    Effect,
    /// Only this target has it.
    Target,
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Operand,
    Chain,
    Glue,
}

pub struct Selected {
    pub dag_block: BlockId,
}

pub struct CodeLine {
    /// A range of [`Code::bytes`].
    pub bytes: Range<u32>,
    /// What it is, if it is not a selected instruction.
    pub remark: Option<&'static str>,
}

/// One use of a rule.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    /// The kind of rule, such as `combine` or `select`.
    pub action: &'static str,
    /// What it was applied to.
    pub subject: String,
    /// Where it asked for a node or an instruction. A rule that asked for none has left no such mark.
    pub site: Option<Site>,
}

/// What the passes have left of one function.
pub(crate) struct Passed<'a> {
    pub printer: DagPrinter<'a>,
    pub definition: Definition<'a>,
    pub built: &'a Dag,
    pub lowered: &'a Dag,
    /// For each built node, the lowered one that has its value.
    pub images: &'a [PackedOption<NodeId>],
    pub lowering: &'a lower::trace::Trace,
    pub selection: &'a select::trace::Trace,
    /// The target's [`Select::alias`](select::Select::alias).
    pub alias: fn(&Dag, NodeId) -> Option<NodeId>,
}

impl Passed<'_> {
    pub fn explain<I: MachineInst>(&self, function: &MachineFunction<I>, code: Code) -> Explanation {
        let owners = self.owners();
        let ir = self.ir();
        let (mut built, mut lowered) = (self.graph(self.built, &owners), self.graph(self.lowered, &owners));
        self.link_to_ir(&mut built, &ir, &owners);
        self.link_to_built(&mut lowered, &mut built);
        let selected = self.selected(function, &lowered, &owners);
        Explanation { ir: ir.items, built: built.items, lowered: lowered.items, selected, code, owners }
    }

    /// A block that building has added goes with its first predecessor, which comes before it.
    fn owners(&self) -> Vec<Block> {
        let (cfg, mut owners) = (self.printer.cfg, Vec::new());
        for block in cfg.blocks() {
            let number = cfg.old_ids()[block as usize];
            owners.push(match cfg.predecessors.targets(block).iter().min() {
                Some(&before) if number as usize >= self.definition.body.block_count() => {
                    owners[before as usize]
                }
                _ => Block::from_u32(number),
            });
        }
        owners
    }
}

impl<Detail> Item<Detail> {
    fn new(text: String, block: Block, detail: Detail) -> Item<Detail> {
        Item { text, block: Some(block), from: Vec::new(), rules: Vec::new(), detail }
    }
}
