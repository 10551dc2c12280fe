//! Learns in one walk which values equal earlier ones, and which way branches go.
//!
//! It only changes operands and terminators. What that leaves unused, or cuts off, is for the sweep to remove.
//! Nothing is assumed of what comes round a loop, so each block is visited once, after all its other predecessors.

mod fold;
mod loads;
mod shortcuts;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constants::literal;
use super::flow::{Flow, terminator};
use crate::{Block, Constant, DataLayout, Edge, Function, Inst, InstData, Module, Type, Value};
use fold::{Folded, fold};
use loads::{Contents, Memory};
use shortcuts::Shortcuts;

/// `module` says which symbols are distinct. It need not hold the function.
pub(super) fn simplify(function: &mut Function, flow: &Flow, module: &Module, layout: DataLayout) {
    let mut simplifier = Simplifier {
        layout,
        equals: SecondaryMap::with_capacity(function.values.len()),
        literals: FxHashMap::default(),
        arguments: vec![Arguments::None; function.values.len()],
        arrivals: vec![None; function.block_count()],
        memory: Memory::new(module, layout),
        shortcuts: Shortcuts::find(function, flow, layout),
        function,
    };
    simplifier.share_literals();
    simplifier.distrust_loops(flow);
    simplifier.arrivals[Function::ENTRY.index()] = Some(Contents::default());
    for &block in &flow.order {
        let contents = simplifier.arrivals[block.index()].take();
        let is_entered_from_behind = || flow.latches(block).any(|latch| !flow.dominates(block, latch));
        if contents.is_some() || is_entered_from_behind() {
            simplifier.memory.enter(contents.filter(|_| !flow.is_loop_head(block)));
            simplifier.visit_block(block);
        }
    }
}

/// What the edges that can be taken pass for a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arguments {
    None,
    Always(Value),
    Several,
}

struct Simplifier<'s> {
    function: &'s mut Function,
    layout: DataLayout,
    /// The earlier value that takes a value's place.
    equals: SecondaryMap<Value, Option<Value>>,
    literals: FxHashMap<(Type, u64), Value>,
    arguments: Vec<Arguments>,
    /// For each block that an edge has reached so far, what memory holds on all such edges.
    arrivals: Vec<Option<Contents>>,
    memory: Memory<'s>,
    shortcuts: Shortcuts,
}

impl Simplifier<'_> {
    /// Makes equal literals one value.
    fn share_literals(&mut self) {
        for value in self.function.values.keys() {
            if let Some(bits) = literal(self.function, value) {
                self.equals[value] =
                    Some(*self.literals.entry((self.function.ty(value), bits)).or_insert(value));
            }
        }
    }

    fn distrust_loops(&mut self, flow: &Flow) {
        let function = &*self.function;
        for &block in &flow.order {
            for edge in
                function.edges(terminator(function, block)).filter(|edge| flow.leads_back(block, edge.block))
            {
                for (&param, &arg) in function.params(edge.block).iter().zip(function.list(edge.args)) {
                    if arg != param {
                        self.arguments[param.index()] = Arguments::Several;
                    }
                }
            }
        }
    }

    fn visit_block(&mut self, block: Block) {
        for &param in self.function.params(block) {
            if let Arguments::Always(value) = self.arguments[param.index()] {
                self.equals[param] = Some(value);
            }
        }
        for index in 0..self.function.insts(block).len() {
            let inst = self.function.insts(block)[index];
            self.function.replace_operands_of(inst, |operand| self.equals[operand].unwrap_or(operand));
            match self.function.inst(inst).is_terminator() {
                true => self.leave(inst),
                false => self.visit_inst(inst),
            }
        }
    }

    fn visit_inst(&mut self, inst: Inst) {
        let equal = match fold(self.function, inst, self.layout) {
            Some(Folded::Value(value)) => value,
            Some(Folded::Bits(bits)) => self.literal(self.function.ty(self.function.result(inst)), bits),
            Some(Folded::Flagged(bits, flag)) => {
                let second = self.function.results(inst).next_back().expect("there is a flag");
                self.equals[second] = Some(self.literal(Type::I1, flag));
                self.literal(self.function.ty(self.function.result(inst)), bits)
            }
            None if let Some(value) = self.memory.visit(self.function, inst) => value,
            None => return,
        };
        self.equals[self.function.result(inst)] = Some(equal);
    }

    fn literal(&mut self, ty: Type, bits: u64) -> Value {
        *self
            .literals
            .entry((ty, bits))
            .or_insert_with(|| self.function.add_constant(ty, Constant::Bits(bits)))
    }

    fn leave(&mut self, terminator: Inst) {
        let mut data = *self.function.inst(terminator);
        if let Some(edge) = fold::only_edge(self.function, &data) {
            data = InstData::Jump { edge };
        }
        match &mut data {
            InstData::Jump { edge } => self.shorten(edge),
            InstData::Branch { if_true, if_false, .. } => {
                [if_true, if_false].into_iter().for_each(|edge| self.shorten(edge))
            }
            _ => {}
        }
        *self.function.inst_mut(terminator) = data;

        for edge in self.function.edges(terminator) {
            self.memory.pass_on(&mut self.arrivals[edge.block.index()]);
            for (&param, &arg) in self.function.params(edge.block).iter().zip(self.function.list(edge.args)) {
                let seen = &mut self.arguments[param.index()];
                *seen = match *seen {
                    Arguments::None => Arguments::Always(arg),
                    same if same == Arguments::Always(arg) => same,
                    _ => Arguments::Several,
                };
            }
        }
    }

    fn shorten(&mut self, edge: &mut Edge) {
        if let Some(onward) = self.shortcuts.past(self.function, *edge) {
            let args = self.function.list(onward.args).iter().map(|&arg| self.equals[arg].unwrap_or(arg));
            let args: SmallVec<[Value; 4]> = args.collect();
            *edge = Edge { args: self.function.add_list(&args), ..onward };
        }
    }
}
