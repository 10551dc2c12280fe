//! Where each value is live, as one segment for each block, and how much its uses weigh.
//!
//! Points number the function in block order. A block starts at an odd point, where its parameters
//! are defined. Each instruction then has an even point, where it reads, and an odd one, where it
//! writes. A value that is live out of a block reaches the first point of the next.
//!
//! One pass over the instructions finds definitions and uses. From each use outside the defining
//! block we then walk up the predecessors to the definition. That takes values times blocks steps at
//! worst, so the walks share a budget. A value that exceeds it is *untracked*: it is stored once, to
//! a slot of its own, and so it does not matter where it is live.
//!
//! A third of all blocks are *hollow*: they only split an edge. Values that meet there have met at the end of
//! the predecessor, so one that just passes through a hollow block gets no segment in it.

use std::ops::{Index, Range};

use cranelift_entity::EntityRef;
use sedge_ir::graph::refill;

use crate::mir::{
    BlockId, Body, Constraint, Framing, Operand, PReg, RegClass, RegSet, RegisterFile, Role, VReg,
};

pub type Point = u32;

/// Ends a list that is linked by indices.
const END: u32 = u32::MAX;

/// The budget of segments. Real programs need fewer than ten for each instruction.
const SEGMENTS_PER_INST: usize = 16;
/// What a value may still take for each block that uses it, once the budget is spent.
const SEGMENTS_PER_USE: usize = 8;

/// Added to each block's frequency, since even code that never runs takes space.
const SIZE_WEIGHT: f32 = 0.02;
/// Keeps sums finite in deep loop nests.
const MAX_WEIGHT: f32 = 1e20;
/// What passing a value along an edge weighs. It is nearly always free, but counts as a mention.
const EDGE_COST: f32 = 0.001;
/// What it costs to make a constant again, and to read an operand straight from its slot.
const REMAKE_COST: f32 = 0.5;
const SLOT_OPERAND_COST: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub block: BlockId,
    pub start: Point,
    pub end: Point,
    /// What it would cost for the value to be in memory here. Zero if the block never mentions it.
    pub weight: f32,
}

/// The register that would save a move.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    None,
    Register(PReg),
    /// Whichever this other value gets.
    Follow(VReg),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub class: RegClass,
    pub is_constant: bool,
    /// Whether it outlives its block or a clobber, or is copied on an edge. Only such values join webs.
    pub is_planned: bool,
    pub is_untracked: bool,
    pub hint: Hint,
    /// The segment in the defining block.
    pub first: Segment,
    /// The sum of its segments' weights, if it is planned.
    pub weight: f32,
    segments: Range<u32>,
    last_remote_use: u32,
    last_fixed: u32,
}

impl Value {
    pub fn is_unused(&self) -> bool {
        self.first.end == self.first.start + 1 && self.last_remote_use == END
    }
}

/// The uses of a value in one block other than the defining one.
struct RemoteUse {
    segment: Segment,
    previous: u32,
}

struct FixedOperand {
    reg: PReg,
    weight: f32,
    previous: u32,
}

/// Two values that need a move between them, unless they share a location.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub from: VReg,
    pub to: VReg,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: Point,
    pub end: Point,
    /// What one more instruction in the block costs.
    pub weight: f32,
    /// The block itself, or if that is hollow, its predecessor.
    pub solid: BlockId,
    /// The end of its last hollow successor, or else its own.
    pub reach: Point,
}

#[derive(Default)]
pub struct Liveness {
    pub values: Vec<Value>,
    pub spans: Vec<Span>,
    pub affinities: Vec<Affinity>,
    /// The units that an instruction clobbers or has an operand fixed to, with its block and write point.
    pub claims: Vec<(BlockId, Point, RegSet)>,
    /// The planned values.
    pub planned: Vec<VReg>,
    segments: Vec<Segment>,
    remote_uses: Vec<RemoteUse>,
    fixed: Vec<FixedOperand>,
    /// Each block's live-in values, with the end of their segments, and where its part of the list ends.
    live_ins: Vec<(VReg, Point)>,
    live_in_ends: Vec<u32>,
    /// For each block, the last value found live there, and the index of that segment.
    visits: Vec<(u32, u32)>,
    last_clobber: Point,
    /// How many more segments the walks may find. A walk that gives up is charged too.
    budget: usize,
}

impl Index<VReg> for Liveness {
    type Output = Value;

    fn index(&self, vreg: VReg) -> &Value {
        &self.values[vreg.index()]
    }
}

impl Liveness {
    pub fn compute(&mut self, body: &Body, file: &RegisterFile) {
        self.reset(body);
        let mut start = 1;
        for block in body.block_ids() {
            start = self.visit_block(body, file, block, start);
        }
        self.budget = SEGMENTS_PER_INST * body.insts.len();
        for vreg in body.vregs.keys() {
            if self[vreg].is_planned {
                self.find_segments(body, vreg);
                self.planned.push(vreg);
            }
        }
        self.list_live_ins();
    }

    /// The segments of a planned value. The first is in the defining block.
    pub fn segments(&self, vreg: VReg) -> &[Segment] {
        let range = &self[vreg].segments;
        &self.segments[range.start as usize..range.end as usize]
    }

    /// Those of them whose blocks define or use it, which come first.
    pub fn mentions(&self, vreg: VReg) -> impl Iterator<Item = &Segment> {
        self.segments(vreg).iter().take_while(|segment| segment.weight > 0.0)
    }

    /// The values other than parameters that are live on entry, each with the end of its segment.
    pub fn live_ins(&self, block: BlockId) -> &[(VReg, Point)] {
        let start = block.checked_sub(1).map_or(0, |before| self.live_in_ends[before as usize]);
        &self.live_ins[start as usize..self.live_in_ends[block as usize] as usize]
    }

    /// The register and weight of each operand that fixes the value.
    pub fn fixed_operands(&self, vreg: VReg) -> impl Iterator<Item = (PReg, f32)> {
        let last = self.fixed.get(self[vreg].last_fixed as usize);
        std::iter::successors(last, |fixed| self.fixed.get(fixed.previous as usize))
            .map(|fixed| (fixed.reg, fixed.weight))
    }

    pub fn span(&self, block: BlockId) -> Span {
        self.spans[block as usize]
    }

    fn reset(&mut self, body: &Body) {
        self.values.clear();
        self.values.extend(body.vregs.values().map(|data| Value {
            class: data.class,
            is_constant: data.is_constant,
            is_planned: false,
            is_untracked: false,
            hint: Hint::None,
            first: Segment { block: 0, start: 0, end: 0, weight: 0.0 },
            weight: 0.0,
            segments: 0..0,
            last_remote_use: END,
            last_fixed: END,
        }));
        self.spans.clear();
        self.affinities.clear();
        self.claims.clear();
        self.planned.clear();
        self.segments.clear();
        self.remote_uses.clear();
        self.fixed.clear();
        refill(&mut self.visits, body.blocks.len(), (END, 0));
        self.last_clobber = 0;
    }

    /// Records the block's definitions and uses, and returns its end.
    fn visit_block(&mut self, body: &Body, file: &RegisterFile, block: BlockId, start: Point) -> Point {
        let data = &body.blocks[block as usize];
        let end = start + 2 * (data.insts.len() as u32 + 1);
        let weight = data.frequency.min(MAX_WEIGHT) + SIZE_WEIGHT;
        let solid = solid_block(body, block);
        self.spans.push(Span { start, end, weight, solid, reach: end });
        self.spans[solid as usize].reach = end;
        for &param in body.params(block) {
            let value = &mut self.values[param.index()];
            value.first = Segment { block, start, end: start + 1, weight: weight * EDGE_COST };
            value.is_planned = true;
        }
        let mut write = start;
        for inst in data.insts.clone() {
            write += 2;
            let clobbers = file.clobber_sets[body.insts[inst as usize].clobbers.0 as usize];
            let claimed = clobbers | self.visit_operands(body.operands(inst), file, block, write, weight);
            if !claimed.is_empty() {
                self.claims.push((block, write, claimed));
            }
            if !clobbers.is_empty() {
                self.last_clobber = write;
            }
        }
        if let &[successor] = body.successors.targets(block) {
            for (&from, &to) in body.args(block).iter().zip(body.params(successor)) {
                self.record_use(from, Segment { block, start, end, weight: weight * EDGE_COST });
                let value = &mut self.values[from.index()];
                value.is_planned |= !value.is_constant;
                self.record_affinity(from, to, weight);
            }
        }
        end
    }

    /// Returns the units that operands are fixed to.
    fn visit_operands(
        &mut self,
        operands: &[Operand],
        file: &RegisterFile,
        block: BlockId,
        write: Point,
        weight: f32,
    ) -> RegSet {
        let start = self.span(block).start;
        let mut fixed_units = RegSet::EMPTY;
        for operand in operands {
            let &Operand { vreg, role, constraint } = operand;
            let cost = weight * memory_cost(operand, self[vreg].is_constant);
            match role {
                Role::Use => self.record_use(vreg, Segment { block, start, end: write, weight: cost }),
                Role::LateUse => {
                    self.record_use(vreg, Segment { block, start, end: write + 1, weight: cost })
                }
                Role::Def => {
                    self.values[vreg.index()].first =
                        Segment { block, start: write, end: write + 1, weight: cost }
                }
            }
            match constraint {
                Constraint::Fixed(reg) => {
                    let value = &mut self.values[vreg.index()];
                    let previous = std::mem::replace(&mut value.last_fixed, self.fixed.len() as u32);
                    self.fixed.push(FixedOperand { reg, weight, previous });
                    if role != Role::Def && matches!(value.hint, Hint::None) {
                        value.hint = Hint::Register(reg);
                    }
                    let last = PReg(reg.0 + (file.classes[value.class.0 as usize].units - 1));
                    fixed_units |= RegSet::of(&[reg, last]);
                }
                Constraint::Tied if role == Role::Def => {
                    for tied in operands.iter().filter(|other| other.is_tied_use()) {
                        self.record_affinity(tied.vreg, vreg, weight);
                    }
                }
                _ => {}
            }
        }
        fixed_units
    }

    fn record_affinity(&mut self, from: VReg, to: VReg, weight: f32) {
        self.values[from.index()].hint = Hint::Follow(to);
        self.affinities.push(Affinity { from, to, weight });
    }

    #[inline]
    fn record_use(&mut self, vreg: VReg, used: Segment) {
        let value = &mut self.values[vreg.index()];
        value.is_planned |= value.first.block != used.block || value.first.start < self.last_clobber;
        let segment = if value.first.block == used.block {
            &mut value.first
        } else if let Some(last) = self.remote_uses.get_mut(value.last_remote_use as usize)
            && last.segment.block == used.block
        {
            &mut last.segment
        } else {
            let previous = std::mem::replace(&mut value.last_remote_use, self.remote_uses.len() as u32);
            self.remote_uses.push(RemoteUse { segment: used, previous });
            return;
        };
        segment.end = segment.end.max(used.end);
        segment.weight += used.weight;
    }

    fn find_segments(&mut self, body: &Body, vreg: VReg) {
        let first = self.segments.len();
        self.push_segment(vreg, self[vreg].first);
        let mut next_use = self[vreg].last_remote_use;
        while let Some(&RemoteUse { segment, previous }) = self.remote_uses.get(next_use as usize) {
            self.push_segment(vreg, segment);
            next_use = previous;
        }
        let mentioned = self.segments.len();
        let limit = mentioned + self.budget.max(SEGMENTS_PER_USE * (mentioned - first));
        let is_tracked = self.walk_to_definition(body, vreg, first + 1, limit);
        self.budget = self.budget.saturating_sub(self.segments.len() - mentioned);
        if !is_tracked {
            self.segments.truncate(mentioned);
        }
        let value = &mut self.values[vreg.index()];
        value.is_untracked = !is_tracked;
        value.first = self.segments[first];
        value.weight = self.segments[first..mentioned].iter().map(|segment| segment.weight).sum();
        value.segments = first as u32..self.segments.len() as u32;
    }

    /// Makes the value live out of each predecessor of the segments from `next` on, which serve as
    /// the work list. Gives up on passing `limit` segments.
    fn walk_to_definition(&mut self, body: &Body, vreg: VReg, mut next: usize, limit: usize) -> bool {
        while let Some(segment) = self.segments.get(next) {
            for &block in body.predecessors.targets(segment.block) {
                let block = self.span(block).solid;
                let Span { start, end, .. } = self.span(block);
                let (visitor, index) = self.visits[block as usize];
                if visitor == vreg.as_u32() {
                    self.segments[index as usize].end = end;
                } else if self.segments.len() < limit {
                    self.push_segment(vreg, Segment { block, start, end, weight: 0.0 });
                } else {
                    return false;
                }
            }
            next += 1;
        }
        true
    }

    fn push_segment(&mut self, vreg: VReg, segment: Segment) {
        self.visits[segment.block as usize] = (vreg.as_u32(), self.segments.len() as u32);
        self.segments.push(segment);
    }

    /// Sorts the segments by block, by counting.
    fn list_live_ins(&mut self) {
        let mut ends = std::mem::take(&mut self.live_in_ends);
        let mut live_ins = std::mem::take(&mut self.live_ins);
        refill(&mut ends, self.spans.len(), 0);
        for &vreg in &self.planned {
            for segment in &self.segments(vreg)[1..] {
                ends[segment.block as usize] += 1;
            }
        }
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        refill(&mut live_ins, total as usize, (VReg::new(0), 0));
        for &vreg in &self.planned {
            for segment in &self.segments(vreg)[1..] {
                let end = &mut ends[segment.block as usize];
                live_ins[*end as usize] = (vreg, segment.end);
                *end += 1;
            }
        }
        (self.live_in_ends, self.live_ins) = (ends, live_ins);
    }
}

fn solid_block(body: &Body, block: BlockId) -> BlockId {
    let data = &body.blocks[block as usize];
    match *body.predecessors.targets(block) {
        [from]
            if data.insts.len() == 1
                && body.operands(data.insts.start).is_empty()
                && data.framing != Framing::MakesFrame
                && body.successors.targets(block).len() == 1
                && body.successors.targets(from).len() > 1 =>
        {
            from
        }
        _ => block,
    }
}

/// How much dearer an operand is when its value lives in memory, where a load or a store costs 1.
fn memory_cost(operand: &Operand, is_constant: bool) -> f32 {
    match (operand.role, operand.constraint) {
        (Role::Def, _) | (_, Constraint::Fixed(_)) if is_constant => EDGE_COST,
        _ if is_constant => REMAKE_COST,
        (Role::Def, _) => 1.0,
        (_, Constraint::RegisterOrSlot) => SLOT_OPERAND_COST,
        _ => 1.0,
    }
}
