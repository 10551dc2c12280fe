//! The ways to take something out of a function.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::builder::Builder;
use crate::passes::copier::{Copier, finish};
use crate::passes::flow::Flow;
use crate::{Block, Function, Inst, InstData, Signature, Type, Value};

pub enum Cut {
    /// By their numbers. Terminators stay.
    Instructions(Range<usize>, StandIn),
    /// The block takes its edge with this index, and no other.
    Jump(Block, usize),
    /// The block returns zeros.
    Return(Block),
    Parameter(usize),
    Result(usize),
}

/// What takes the place of a result.
#[derive(Clone, Copy)]
pub enum StandIn {
    Zero,
    One,
    /// The one with this index among the operands, and then the function's parameters, that have its type.
    Alike(usize),
}

impl StandIn {
    pub const ALL: &[StandIn] =
        &[StandIn::Zero, StandIn::Alike(0), StandIn::Alike(1), StandIn::Alike(2), StandIn::One];
}

impl Cut {
    /// `None` if there is nothing to take out.
    pub fn apply(&self, source: &Function, signature: &Signature) -> Option<(Function, Signature)> {
        let (mut signature, flow, params) =
            (signature.clone(), Flow::of(source), source.params(Function::ENTRY));
        let dropped = if let &Cut::Parameter(index) = self { Some(params[index]) } else { None };
        let (mut copier, mut builder) = Copier::with_parameters(source, |param| Some(param) != dropped);
        copier.add_all_blocks(&mut builder, &flow, |_| true);
        let mut has_cut = true;
        match *self {
            Cut::Parameter(index) => {
                copier.define(params[index], builder.bits(signature.params.remove(index).ty, 0));
            }
            Cut::Result(index) => _ = signature.results.remove(index),
            _ => has_cut = false,
        }
        for &block in &flow.order {
            builder.enter(copier.block(block));
            for &inst in source.insts(block) {
                let mut place = Place { source, block, inst, copier: &mut copier, builder: &mut builder };
                match place.cut(self, &signature) {
                    Some(()) => has_cut = true,
                    None => _ = copier.inst(&mut builder, inst),
                }
            }
        }
        has_cut.then(|| (finish(builder), signature))
    }
}

/// An instruction that is about to be copied.
struct Place<'p, 's> {
    source: &'s Function,
    block: Block,
    inst: Inst,
    copier: &'p mut Copier<'s>,
    builder: &'p mut Builder,
}

impl Place<'_, '_> {
    /// Writes what takes its place, if the cut concerns it.
    fn cut(&mut self, cut: &Cut, signature: &Signature) -> Option<()> {
        let (source, inst) = (self.source, self.inst);
        let (data, edges) = (source.inst(inst), source.edges(inst).count());
        match (cut, data) {
            (Cut::Instructions(range, stand_in), _)
                if range.contains(&inst.index()) && !data.is_terminator() =>
            {
                let images = source.results(inst).map(|result| self.stand_in(*stand_in, source.ty(result)));
                let images: Vec<_> = images.collect::<Option<_>>()?;
                source
                    .results(inst)
                    .zip(images)
                    .for_each(|(result, image)| self.copier.define(result, image));
            }
            (&Cut::Jump(block, index), _) if block == self.block && edges > 0 => {
                let edge =
                    source.edges(inst).nth(index).filter(|_| !matches!(data, InstData::Jump { .. }))?;
                let edge = self.copier.edge(self.builder, edge);
                self.builder.jump(edge);
            }
            (Cut::Return(_), InstData::Return { .. }) => return None,
            (&Cut::Return(block), _) if block == self.block && data.is_terminator() => {
                let zeros: Vec<_> = signature.results.iter().map(|it| self.builder.bits(it.ty, 0)).collect();
                self.builder.ret(&zeros);
            }
            (&Cut::Result(index), &InstData::Return { values }) => {
                let mut values = self.copier.values(self.builder, source.list(values));
                values.remove(index);
                self.builder.ret(&values);
            }
            _ => return None,
        }
        Some(())
    }

    fn stand_in(&mut self, stand_in: StandIn, ty: Type) -> Option<Value> {
        match stand_in {
            StandIn::Zero => Some(self.builder.bits(ty, 0)),
            StandIn::One => Some(self.builder.bits(ty, 1)),
            StandIn::Alike(index) => {
                let mut candidates = Vec::new();
                self.source.visit_operands(self.inst, |operand| candidates.push(operand));
                candidates.extend(self.source.params(Function::ENTRY));
                let alike = candidates.into_iter().filter(|&it| self.source.ty(it) == ty).nth(index)?;
                Some(self.copier.value(self.builder, alike))
            }
        }
    }
}
