//! Copies a function into a builder, one instruction at a time, so that a pass can add and leave out others.
//!
//! A value must be given its image before it is used, which the order of a [`Flow`] ensures. Constants,
//! slots and tables are copied when they are first needed, so what nothing uses stays behind.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::flow::Flow;
use crate::builder::Builder;
use crate::{Block, Constant, Edge, EdgeTableData, Function, Inst, InstData, Signature, Slot, TrapCode};
use crate::{Value, ValueList};

pub(super) struct Copier<'s> {
    source: &'s Function,
    values: Vec<Option<Value>>,
    blocks: Vec<Option<Block>>,
    slots: Vec<Option<Slot>>,
}

impl<'s> Copier<'s> {
    pub fn new(source: &'s Function) -> Copier<'s> {
        Copier {
            source,
            values: vec![None; source.values.len()],
            blocks: vec![None; source.block_count()],
            slots: vec![None; source.slots.len()],
        }
    }

    /// Starts a replacement for a function, with only its entry block and parameters.
    pub fn replacing(source: &'s Function) -> (Copier<'s>, Builder) {
        Copier::with_parameters(source, |_| true)
    }

    pub fn with_parameters(source: &'s Function, keeps: impl Fn(Value) -> bool) -> (Copier<'s>, Builder) {
        let (mut copier, mut builder) = (Copier::new(source), Builder::new(&Signature::default()));
        builder.function_mut().align = source.align;
        builder.function_mut().reserve_like(source);
        for &param in source.params(Function::ENTRY).iter().filter(|&&param| keeps(param)) {
            copier.define(param, builder.add_param(Function::ENTRY, source.ty(param)));
        }
        copier.blocks[Function::ENTRY.index()] = Some(Function::ENTRY);
        (copier, builder)
    }

    /// Starts a replacement whose blocks and slots keep their numbers, since data may hold a block's address.
    pub fn mirroring(source: &'s Function, flow: &Flow) -> (Copier<'s>, Builder) {
        let (mut copier, mut builder) = Copier::replacing(source);
        copier.add_all_blocks(&mut builder, flow, |_| true);
        for slot in source.slots.keys() {
            copier.slot(&mut builder, slot);
        }
        (copier, builder)
    }

    /// Adds every block but the entry. Those that cannot be reached get a trap for a body.
    pub fn add_all_blocks(&mut self, builder: &mut Builder, flow: &Flow, keeps: impl Fn(Value) -> bool) {
        for block in self.source.blocks().skip(1) {
            let image = self.add_block(builder, block, &keeps);
            if !flow.is_reachable(block) {
                builder.enter(image);
                builder.trap(TrapCode::Unreachable);
            }
        }
    }

    /// Adds a block with some of its parameters. Edges to it then pass only those.
    pub fn add_block(&mut self, builder: &mut Builder, block: Block, keeps: impl Fn(Value) -> bool) -> Block {
        let image = builder.add_block();
        self.blocks[block.index()] = Some(image);
        for &param in self.source.params(block).iter().filter(|&&param| keeps(param)) {
            self.define(param, builder.add_param(image, self.source.ty(param)));
        }
        image
    }

    /// Sends the edges that lead to `block` on to `target`. They must pass no arguments.
    pub fn bypass(&mut self, block: Block, target: Block) {
        self.blocks[block.index()] = Some(self.block(target));
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks[block.index()].expect("a block is added before it is used")
    }

    /// Makes `image` stand for `value` from now on.
    pub fn define(&mut self, value: Value, image: Value) {
        self.values[value.index()] = Some(image);
    }

    #[inline]
    pub fn value(&mut self, builder: &mut Builder, value: Value) -> Value {
        self.values[value.index()].unwrap_or_else(|| self.constant(builder, value))
    }

    pub fn values(&mut self, builder: &mut Builder, values: &[Value]) -> SmallVec<[Value; 8]> {
        values.iter().map(|&value| self.value(builder, value)).collect()
    }

    /// Copies an instruction as it is. Later instructions get its origin too.
    pub fn inst(&mut self, builder: &mut Builder, inst: Inst) -> Inst {
        builder.set_origin(self.source.origin(inst));
        let data = self.data(builder, inst);
        self.append(builder, inst, data)
    }

    /// Adds `data` in the place of an instruction with the same result types.
    pub fn append(&mut self, builder: &mut Builder, inst: Inst, data: InstData) -> Inst {
        let results = self.source.results(inst);
        let image = match results.len() {
            0 => return builder.append(data, &[]),
            1 => builder.append(data, &[self.source.ty(self.source.result(inst))]),
            _ => builder.append(data, &results.map(|result| self.source.ty(result)).collect::<Vec<_>>()),
        };
        let first = builder.function().result(image).index();
        for (index, result) in self.source.results(inst).enumerate() {
            self.define(result, Value::new(first + index));
        }
        image
    }

    /// What an instruction would be in the copy.
    pub fn data(&mut self, builder: &mut Builder, inst: Inst) -> InstData {
        let source = self.source;
        let mut data = *source.inst(inst);
        data.visit_inline_operands(|operand| *operand = self.value(builder, *operand));
        match &mut data {
            InstData::Call { args, .. }
            | InstData::TailCall { args, .. }
            | InstData::Return { values: args } => {
                *args = self.list(builder, *args);
            }
            InstData::Intrinsic { name, args } => {
                *name = builder.function_mut().intrinsics.push(source.intrinsics[*name].clone());
                *args = self.list(builder, *args);
            }
            InstData::Assembly { text, args } => {
                *text = builder.function_mut().assembly_texts.push(source.assembly_texts[*text].clone());
                *args = self.list(builder, *args);
            }
            InstData::Shuffle { mask, .. } => {
                *mask = builder.function_mut().masks.push(source.masks[*mask].clone())
            }
            InstData::Jump { edge } => *edge = self.edge(builder, *edge),
            InstData::Branch { if_true, if_false, .. } => {
                (*if_true, *if_false) = (self.edge(builder, *if_true), self.edge(builder, *if_false));
            }
            InstData::Switch { table, .. } | InstData::IndirectJump { table, .. } => {
                let EdgeTableData { edges, keys } = &source.tables[*table];
                let edges = edges.iter().map(|&edge| self.edge(builder, edge)).collect();
                let keys = self.values(builder, keys).into_vec();
                *table = builder.function_mut().tables.push(EdgeTableData { edges, keys });
            }
            _ => {}
        }
        data
    }

    pub fn edge(&mut self, builder: &mut Builder, edge: Edge) -> Edge {
        let mut args = SmallVec::<[Value; 8]>::new();
        for (param, &arg) in self.source.params(edge.block).iter().zip(self.source.list(edge.args)) {
            if self.values[param.index()].is_some() {
                args.push(self.value(builder, arg));
            }
        }
        builder.edge(self.block(edge.block), &args)
    }

    fn list(&mut self, builder: &mut Builder, list: ValueList) -> ValueList {
        let values = self.values(builder, self.source.list(list));
        builder.function_mut().add_list(&values)
    }

    fn constant(&mut self, builder: &mut Builder, value: Value) -> Value {
        let constant = match self.source.constant(value).expect("a value is defined before it is used") {
            Constant::Wide(wide) => {
                Constant::Wide(builder.function_mut().wide_ints.push(self.source.wide_ints[wide].clone()))
            }
            Constant::Vector(lanes) => Constant::Vector(self.list(builder, lanes)),
            Constant::Slot(slot) => Constant::Slot(self.slot(builder, slot)),
            Constant::BlockAddress(block) => Constant::BlockAddress(self.block(block)),
            other => other,
        };
        let image = builder.constant(self.source.ty(value), constant);
        self.define(value, image);
        image
    }

    fn slot(&mut self, builder: &mut Builder, slot: Slot) -> Slot {
        *self.slots[slot.index()]
            .get_or_insert_with(|| builder.function_mut().slots.push(self.source.slots[slot]))
    }
}

pub(super) fn finish(builder: Builder) -> Function {
    builder.finish().expect("a pass uses its builder rightly")
}
