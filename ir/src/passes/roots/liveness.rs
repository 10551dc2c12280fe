//! Finds the calls that a value is live across, by walking back from its uses to its definition.
//!
//! The reachable code is numbered in order with points: one for each block's parameters, and one for each
//! instruction.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::passes::flow::Flow;
use crate::{Block, Error, Function, Inst, InstData, Value};

/// How many uses, edges and calls the lives of a function's references may have together.
const MAX_STEPS: usize = 1 << 24;

pub(super) struct Life {
    pub value: Value,
    /// The first and the last point at which it is live.
    pub start: u32,
    pub end: u32,
    /// The calls that it crosses, numbered in order.
    pub calls: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Point {
    block: Block,
    calls_before: u32,
}

#[derive(Clone, Default)]
struct Mentions {
    definition: u32,
    uses: SmallVec<[u32; 4]>,
}

pub(super) struct Liveness<'f> {
    function: &'f Function,
    flow: &'f Flow,
    points: Vec<Point>,
    points_in: Vec<Range<u32>>,
    calls: Vec<Inst>,
    tracked: Vec<Value>,
    mentions: Vec<Mentions>,
    /// For each block, the last point that needs the value that is being traced.
    last_needs: Vec<Option<u32>>,
    steps: usize,
}

impl<'f> Liveness<'f> {
    pub fn new(function: &'f Function, flow: &'f Flow, tracks: impl Fn(Value) -> bool) -> Liveness<'f> {
        let mut liveness = Liveness {
            function,
            flow,
            points: Vec::new(),
            points_in: vec![0..0; function.block_count()],
            calls: Vec::new(),
            tracked: Vec::new(),
            mentions: vec![Mentions::default(); function.values.len()],
            last_needs: vec![None; function.block_count()],
            steps: 0,
        };
        for &block in &flow.order {
            let params = function.params(block).iter().copied();
            let start = liveness.add_point(block, params.filter(|&param| tracks(param)));
            for &inst in function.insts(block) {
                let point =
                    liveness.add_point(block, function.results(inst).filter(|&result| tracks(result)));
                function.visit_operands(inst, |operand| {
                    if tracks(operand) {
                        liveness.mentions[operand.index()].uses.push(point);
                    }
                });
                if let InstData::Call { .. } = function.inst(inst) {
                    liveness.calls.push(inst);
                }
            }
            liveness.points_in[block.index()] = start..liveness.points.len() as u32;
        }
        liveness
    }

    fn add_point(&mut self, block: Block, defined: impl Iterator<Item = Value>) -> u32 {
        let point = self.points.len() as u32;
        self.points.push(Point { block, calls_before: self.calls.len() as u32 });
        for value in defined {
            self.tracked.push(value);
            self.mentions[value.index()].definition = point;
        }
        point
    }

    /// The tracked values, in the order of their definitions.
    pub fn tracked(&self) -> Vec<Value> {
        self.tracked.clone()
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    pub fn call(&self, number: u32) -> Inst {
        self.calls[number as usize]
    }

    pub fn error_at(&self, call: u32, cause: String) -> Error {
        Error::at_origin(self.function.origin(self.call(call)), cause)
    }

    /// Makes `base` live wherever `derived` is.
    pub fn extend(&mut self, base: Value, derived: Value) {
        let uses = std::mem::take(&mut self.mentions[derived.index()].uses);
        self.mentions[base.index()].uses.extend(uses);
    }

    /// A value's life, if it crosses a call.
    pub fn across_calls(&mut self, value: Value) -> Result<Option<Life>, Error> {
        if self.calls.is_empty() {
            return Ok(None);
        }
        let start = self.mentions[value.index()].definition;
        let mut life = Life { value, start, end: start, calls: Vec::new() };
        for block in self.mark_needs(value) {
            let last = self.last_needs[block.index()].take().expect("the block is marked");
            let first = self.points_in[block.index()].start.max(start);
            life.calls.extend(
                self.points[first as usize + 1].calls_before..self.points[last as usize].calls_before,
            );
            life.end = life.end.max(last);
        }
        self.steps += life.calls.len();
        if self.steps > MAX_STEPS {
            let cause = format!("references are live across more than {MAX_STEPS} calls and edges in all");
            return Err(self.error_at(life.calls.first().copied().unwrap_or(0), cause));
        }
        Ok((!life.calls.is_empty()).then_some(life))
    }

    /// Gives the blocks in which a value is live, and sets their `last_needs`.
    fn mark_needs(&mut self, value: Value) -> SmallVec<[Block; 4]> {
        let Mentions { definition, uses: mut pending } = self.mentions[value.index()].clone();
        let home = self.points[definition as usize].block;
        let mut blocks = SmallVec::new();
        while let Some(point) = pending.pop() {
            self.steps += 1;
            let block = self.points[point as usize].block;
            let last_need = &mut self.last_needs[block.index()];
            if last_need.is_none() {
                blocks.push(block);
                if block != home {
                    pending.extend(
                        self.flow.predecessors(block).map(|source| self.points_in[source.index()].end - 1),
                    );
                }
            }
            *last_need = Some(point).max(*last_need);
        }
        blocks
    }
}
