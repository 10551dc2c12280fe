//! Adds the stores and loads that a plan needs.
//!
//! An era is a stretch of code with no call in it. A copy of a reference serves the blocks that it dominates
//! for as long as its era lasts.

use cranelift_entity::EntityRef;

use super::{Home, Plan};
use crate::builder::Builder;
use crate::passes::copier::{Copier, finish};
use crate::passes::flow::Flow;
use crate::{
    Access, BinaryOp, Block, Constant, ConvertOp, DataLayout, Function, Inst, InstData, Slot, SlotData,
};
use crate::{Type, Value, ValueDef};

/// Gives the new function, its slot and its calls.
pub(super) fn rewrite(
    source: &Function,
    flow: &Flow,
    plan: &Plan,
    layout: DataLayout,
) -> (Function, Slot, Vec<Inst>) {
    let (copier, mut builder) = Copier::mirroring(source, flow);
    let align = layout.natural_align(Type::REFERENCE);
    let data = SlotData { element: Type::REFERENCE, count: plan.word_count, align };
    let slot = builder.function_mut().slots.push(data);
    let mut rewriter = Rewriter {
        source,
        flow,
        plan,
        copier,
        slot: builder.constant(Type::PTR, Constant::Slot(slot)),
        word_size: layout.size_of(Type::REFERENCE),
        // Nothing else shows that a callee reads and writes the slot.
        access: Access { volatile: true, ..Access::plain(align) },
        builder,
        copies: vec![None; source.values.len()],
        offsets: vec![None; source.values.len()],
        era: Era::From(Function::ENTRY),
        calls: Vec::new(),
    };
    rewriter.start_with_nulls();
    let mut last_eras = vec![rewriter.era; source.block_count()];
    for &block in &flow.order {
        rewriter.era = flow.agreed(block, |source| last_eras[source.index()]).unwrap_or(Era::From(block));
        rewriter.copy_block(block);
        last_eras[block.index()] = rewriter.era;
    }
    (finish(rewriter.builder), slot, rewriter.calls)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Era {
    From(Block),
    After(Inst),
}

/// How far a derived pointer is from its base, in values of the new function.
#[derive(Clone, Copy)]
struct Offset {
    index: Value,
    scale: u32,
}

struct Rewriter<'s> {
    source: &'s Function,
    flow: &'s Flow,
    plan: &'s Plan,
    copier: Copier<'s>,
    builder: Builder,
    slot: Value,
    word_size: u32,
    access: Access,
    /// When and where each value's image was made.
    copies: Vec<Option<(Era, Block)>>,
    offsets: Vec<Option<Offset>>,
    era: Era,
    calls: Vec<Inst>,
}

impl Rewriter<'_> {
    /// Puts null wherever a collector could otherwise find stray bits.
    fn start_with_nulls(&mut self) {
        self.builder.enter(Function::ENTRY);
        let null = self.builder.bits(Type::REFERENCE, 0);
        for (value, data) in &self.source.values {
            if data.ty == Type::REFERENCE && data.def == ValueDef::Constant(Constant::Unspecified) {
                self.copier.define(value, null);
            }
        }
        for word in 0..self.plan.lasting {
            let address = self.address(word);
            self.builder.store(null, address, self.access);
        }
    }

    fn copy_block(&mut self, block: Block) {
        let source = self.source;
        self.builder.enter(block);
        self.builder.set_origin(source.origin(source.insts(block)[0]));
        source.params(block).iter().for_each(|&param| self.save(param));
        for &inst in source.insts(block) {
            self.builder.set_origin(source.origin(inst));
            source.visit_operands(inst, |operand| self.refresh(operand));
            let copy = self.copier.inst(&mut self.builder, inst);
            if let InstData::Call { .. } = source.inst(inst) {
                self.calls.push(copy);
                self.era = Era::After(inst);
            }
            source.results(inst).for_each(|result| self.save(result));
        }
    }

    /// Puts a value that has just been defined in its home.
    fn save(&mut self, value: Value) {
        match self.plan.homes[value.index()] {
            Home::Anywhere => return,
            Home::Word(word) => {
                let (image, address) = (self.copier.value(&mut self.builder, value), self.address(word));
                self.builder.store(image, address, self.access);
            }
            Home::OffsetFrom(base) => self.offsets[value.index()] = Some(self.offset(value, base)),
        }
        self.copies[value.index()] = Some((self.era, self.builder.current_block()));
    }

    fn offset(&mut self, value: Value, base: Value) -> Offset {
        if let ValueDef::Result(inst) = self.source.values[value].def
            && let InstData::PointerAdd { base: from, index, scale } = *self.source.inst(inst)
            && from == base
        {
            return Offset { index: self.copier.value(&mut self.builder, index), scale };
        }
        self.refresh(base);
        let [to, from] = [value, base].map(|pointer| {
            let image = self.copier.value(&mut self.builder, pointer);
            self.builder.convert(ConvertOp::PointerToInt, image, Type::I64)
        });
        Offset { index: self.builder.binary(BinaryOp::Sub, to, from), scale: 1 }
    }

    /// Makes sure that no call has come between a value's image and here.
    fn refresh(&mut self, value: Value) {
        let here = self.builder.current_block();
        let is_fresh = |(era, block)| era == self.era && self.flow.dominates(block, here);
        let image = match self.plan.homes[value.index()] {
            Home::Anywhere => return,
            _ if self.copies[value.index()].is_some_and(is_fresh) => return,
            Home::Word(word) => {
                let address = self.address(word);
                self.builder.load(Type::REFERENCE, address, self.access)
            }
            Home::OffsetFrom(base) => self.derive(value, base),
        };
        self.copier.define(value, image);
        self.copies[value.index()] = Some((self.era, here));
    }

    fn derive(&mut self, value: Value, base: Value) -> Value {
        self.refresh(base);
        let Offset { index, scale } = self.offsets[value.index()].expect("a definition precedes its uses");
        let base = self.copier.value(&mut self.builder, base);
        let mut pointer = self.builder.pointer_add(base, index, scale);
        let wanted = self.source.ty(value);
        for ty in [Type::PTR, wanted] {
            if self.builder.ty(pointer) != wanted {
                pointer = self.builder.convert(ConvertOp::CastSpace, pointer, ty);
            }
        }
        pointer
    }

    fn address(&mut self, word: u32) -> Value {
        self.builder.pointer_offset(self.slot, (word * self.word_size) as i32)
    }
}
