//! Copies a function without what is dead: instructions, parameters, blocks and slots.
//!
//! A value is live if an instruction with an effect depends on it, so a loop's unused sum dies too. A block
//! that only one jump leads to joins that jump's block, and one that only jumps on is bypassed.

use cranelift_entity::EntityRef;

use super::copier::{Copier, finish};
use super::effects::has_effect;
use super::flow::{Flow, terminator};
use super::numbering::Numbering;
use crate::builder::Builder;
use crate::graph::Graph;
use crate::{Block, Edge, Function, Inst, InstData, Value, ValueDef};

pub(super) fn sweep(function: &mut Function, numbering: Numbering) {
    let source = &*function;
    let flow = Flow::of(source);
    let live = Live::find(source, &flow);
    let (copier, builder) = Copier::replacing(source);
    let fates = vec![Fate::Kept; source.block_count()];
    let mut sweeper = Sweeper { source, flow: &flow, live, copier, builder, fates };
    match numbering {
        Numbering::Keep => {
            sweeper.copier.add_all_blocks(&mut sweeper.builder, &flow, |param| sweeper.live.has(param))
        }
        Numbering::Compact => sweeper.add_needed_blocks(),
    }
    for &block in &flow.order {
        if sweeper.fates[block.index()] == Fate::Kept {
            sweeper.copy_chain(block);
        }
    }
    *function = finish(sweeper.builder);
}

struct Live {
    values: Vec<bool>,
    insts: Vec<bool>,
    pending: Vec<Value>,
}

impl Live {
    fn find(function: &Function, flow: &Flow) -> Live {
        let mut arguments = Vec::new();
        flow.visit_arguments(function, |param, arg| arguments.push((param.as_u32(), arg.as_u32())));
        let arguments = Graph::from_edges(function.values.len(), &arguments);

        let (values, insts) = (vec![false; function.values.len()], vec![false; function.inst_count()]);
        let mut live = Live { values, insts, pending: Vec::new() };
        for inst in flow.insts(function).filter(|&inst| has_effect(function, function.inst(inst))) {
            live.need_inst(function, inst);
        }
        while let Some(value) = live.pending.pop() {
            match function.values[value].def {
                ValueDef::Result(inst) => live.need_inst(function, inst),
                _ => {
                    arguments.targets(value.as_u32()).iter().for_each(|&arg| live.need(Value::from_u32(arg)))
                }
            }
        }
        live
    }

    fn has(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    fn need(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value.index()], true) {
            self.pending.push(value);
        }
    }

    /// The arguments on edges are left to their parameters.
    fn need_inst(&mut self, function: &Function, inst: Inst) {
        if !std::mem::replace(&mut self.insts[inst.index()], true) {
            let mut data = *function.inst(inst);
            data.visit_inline_operands(|operand| self.need(*operand));
            function
                .list(data.operand_list().unwrap_or_default())
                .iter()
                .for_each(|&operand| self.need(operand));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    /// It goes on from its one predecessor.
    Joined,
    BypassedFor(Block),
}

struct Sweeper<'s> {
    source: &'s Function,
    flow: &'s Flow,
    live: Live,
    copier: Copier<'s>,
    builder: Builder,
    fates: Vec<Fate>,
}

impl Sweeper<'_> {
    fn add_needed_blocks(&mut self) {
        let blocks = &self.flow.order[1..];
        for &block in blocks {
            self.fates[block.index()] = self.fate(block);
            if self.fates[block.index()] == Fate::Kept {
                self.copier.add_block(&mut self.builder, block, |param| self.live.has(param));
            }
        }
        // A target comes later in the order, or is the head of a loop and so is kept.
        for &block in blocks.iter().rev() {
            if let Fate::BypassedFor(target) = self.fates[block.index()] {
                self.copier.bypass(block, target);
            }
        }
    }

    fn fate(&self, block: Block) -> Fate {
        match self.jump_from(block) {
            _ if self.is_joined(block) => Fate::Joined,
            Some(Edge { block: target, .. }) if self.only_leads_to(block, target) => {
                Fate::BypassedFor(target)
            }
            _ => Fate::Kept,
        }
    }

    fn is_joined(&self, block: Block) -> bool {
        let mut sources = self.flow.predecessors(block);
        sources.next().is_some_and(|source| self.jump_from(source).is_some()) && sources.next().is_none()
    }

    fn only_leads_to(&self, block: Block, target: Block) -> bool {
        let is_bare = |block| !self.source.params(block).iter().any(|&param| self.live.has(param));
        let is_empty =
            self.source.insts(block).iter().rev().skip(1).all(|inst| !self.live.insts[inst.index()]);
        is_empty
            && is_bare(block)
            && is_bare(target)
            && !self.is_joined(target)
            && !self.flow.is_loop_head(block)
    }

    fn jump_from(&self, block: Block) -> Option<Edge> {
        match *self.source.inst(terminator(self.source, block)) {
            InstData::Jump { edge } => Some(edge),
            _ => None,
        }
    }

    /// Copies a block and all that join it.
    fn copy_chain(&mut self, mut block: Block) {
        self.builder.enter(self.copier.block(block));
        loop {
            let next = self.jump_from(block).filter(|edge| self.fates[edge.block.index()] == Fate::Joined);
            let insts = self.source.insts(block);
            for &inst in &insts[..insts.len() - usize::from(next.is_some())] {
                if self.live.insts[inst.index()] {
                    self.copier.inst(&mut self.builder, inst);
                }
            }
            let Some(edge) = next else { return };
            for (&param, &arg) in self.source.params(edge.block).iter().zip(self.source.list(edge.args)) {
                if self.live.has(param) {
                    let image = self.copier.value(&mut self.builder, arg);
                    self.copier.define(param, image);
                }
            }
            block = edge.block;
        }
    }
}
