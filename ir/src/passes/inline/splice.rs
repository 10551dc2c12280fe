//! Puts a callee's body in the place of a call.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Callee, struct_copy};
use crate::builder::Builder;
use crate::passes::copier::{Copier, finish};
use crate::passes::flow::Flow;
use crate::{
    Access, Align, Block, BulkOp, CallHints, Edge, Function, Inst, InstData, Origin, Param, Type, Value,
};

/// Copies a function, with each chosen call's callee in its place.
pub(super) fn splice(source: &Function, chosen: &FxHashMap<Inst, &Callee>) -> Function {
    let flow = Flow::of(source);
    let (mut copier, mut builder) = Copier::mirroring(source, &flow);
    for &block in &flow.order {
        builder.enter(block);
        for &inst in source.insts(block) {
            let Some(&callee) = chosen.get(&inst) else {
                copier.inst(&mut builder, inst);
                continue;
            };
            let data = source.inst(inst);
            let args = copier.values(&mut builder, source.list(data.operand_list().unwrap_or_default()));
            let after = (!data.is_terminator()).then(|| {
                let after = builder.add_block();
                source
                    .results(inst)
                    .for_each(|result| copier.define(result, builder.add_param(after, source.ty(result))));
                after
            });
            let copier = Copier::new(&callee.body);
            Site { callee, copier, builder: &mut builder, origin: source.origin(inst), after }.expand(&args);
        }
    }
    finish(builder)
}

struct Site<'s> {
    callee: &'s Callee,
    copier: Copier<'s>,
    builder: &'s mut Builder,
    origin: Origin,
    /// Where the results go, unless this is a tail call.
    after: Option<Block>,
}

impl Site<'_> {
    fn expand(&mut self, args: &[Value]) {
        let Callee { body, flow, params, .. } = self.callee;
        self.builder.set_origin(self.origin);
        for ((&value, &param), &arg) in body.params(Function::ENTRY).iter().zip(params).zip(args) {
            let received = self.receive(param, arg);
            self.copier.define(value, received);
        }
        for &block in &flow.order[1..] {
            self.copier.add_block(self.builder, block, |_| true);
        }
        for &block in &flow.order {
            if block != Function::ENTRY {
                self.builder.enter(self.copier.block(block));
            }
            body.insts(block).iter().for_each(|&inst| self.copy(inst));
        }
        if let Some(after) = self.after {
            self.builder.enter(after);
        }
    }

    fn receive(&mut self, param: Param, arg: Value) -> Value {
        let Some(slot) = struct_copy(param) else { return arg };
        let (copy, size) = (self.builder.slot(slot), self.builder.bits(Type::I32, slot.count.into()));
        self.builder.bulk(BulkOp::Copy, copy, arg, size, Access::plain(Align::BYTE));
        copy
    }

    fn copy(&mut self, inst: Inst) {
        let origin = self.callee.body.origin(inst);
        let text_offset = if self.callee.is_foreign { self.origin.text_offset } else { origin.text_offset };
        self.builder.set_origin(Origin { text_offset, ..origin });
        let mut data = self.copier.data(self.builder, inst);
        match (&mut data, self.after) {
            // The arguments may now point into the frame that makes the call.
            (InstData::Call { hints, .. }, Some(_)) => hints.may_tail = false,
            (&mut InstData::Return { values }, Some(after)) => {
                return self.builder.jump(Edge { block: after, args: values });
            }
            (&mut InstData::TailCall { callee, signature, args }, Some(after)) => {
                return self.call_and_jump(
                    InstData::Call { callee, signature, args, hints: CallHints::default() },
                    after,
                );
            }
            _ => {}
        }
        self.copier.append(self.builder, inst, data);
    }

    fn call_and_jump(&mut self, call: InstData, after: Block) {
        let params = self.builder.function().params(after);
        let types: SmallVec<[Type; 4]> = params.iter().map(|&param| self.builder.ty(param)).collect();
        let call = self.builder.append(call, &types);
        let results: SmallVec<[Value; 4]> = self.builder.function().results(call).collect();
        let edge = self.builder.edge(after, &results);
        self.builder.jump(edge);
    }
}
