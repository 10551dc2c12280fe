//! Strength reduction: a pointer that steps, in place of an address that is worked out on each turn.
//!
//! Accesses at constant distances share one pointer. It points at the last of them and steps straight
//! after it, which is the shape of a post-increment.

use rustc_hash::FxHashMap;
use sedge_ir::BinaryOp;
use smallvec::SmallVec;

use super::affine::{Affine, Term, Terms};
use super::{Counter, Loop};
use crate::dag::{Node, NodeId};
use crate::lower::{Lowerer, Val, Vals};
use crate::mir::BlockId;
use crate::target::Stepping;

/// Each takes a register for the whole loop.
const MOST_POINTERS: usize = 6;

#[derive(Default)]
pub struct Pointers {
    /// By the header of their loop.
    loops: FxHashMap<BlockId, SmallVec<[Pointer; 2]>>,
    /// For a built load or store, the index of its pointer in its loop, and its offset from that.
    accesses: FxHashMap<NodeId, (usize, u64)>,
}

#[derive(Clone, Copy)]
struct Pointer {
    /// Its value at the point that lowering has reached.
    value: Val,
    step: Val,
    last_access: NodeId,
}

/// The accesses of a loop that have the same terms.
struct Group {
    terms: Terms,
    constant: u64,
    last_access: NodeId,
}

impl Pointers {
    pub fn clear(&mut self) {
        if !self.loops.is_empty() {
            *self = Pointers::default();
        }
    }
}

impl Lowerer<'_> {
    /// Adds the arguments for a loop's pointers to an edge into its header.
    #[inline]
    pub(in crate::lower) fn pass_pointers(&mut self, from: BlockId, to: BlockId, arguments: &mut Vals) {
        if self.shape.stepping == Stepping::Never {
            return;
        }
        let Some(cycle) = Loop::headed_by(to, &self.outline.cfg, self.built) else { return };
        if from == cycle.before && cycle.cfg.info(to).loop_calls == 0.0 && !cycle.has_stray_cycle() {
            let pointers = self.group_accesses(cycle).iter().map(|group| self.start_pointer(group)).collect();
            self.context.pointers.loops.insert(to, pointers);
        }
        arguments.extend(self.context.pointers.loops.get(&to).into_iter().flatten().map(|it| it.value));
    }

    #[inline]
    pub(in crate::lower) fn receive_pointers(&mut self, header: BlockId) {
        if self.shape.stepping != Stepping::Never
            && let Some(mut pointers) = self.context.pointers.loops.remove(&header)
        {
            pointers.iter_mut().for_each(|pointer| pointer.value = self.block_param(pointer.value.ty));
            self.context.pointers.loops.insert(header, pointers);
        }
    }

    /// Lowers a built load or store, if it goes through one of its loop's pointers.
    #[inline]
    pub(in crate::lower) fn access_by_pointer(&mut self, id: NodeId) -> Option<Val> {
        let &(index, offset) = self.context.pointers.accesses.get(&id)?;
        let header = self.outline.cfg.info(self.dag.current).loop_header?;
        let pointer = self.context.pointers.loops[&header][index];
        let address = self.binary_with(BinaryOp::Add, pointer.value, offset);
        let result = match self.built[id] {
            Node::Load { access, .. } => self.load(self.built.ty(id), address, access),
            Node::Store { value, access, .. } => {
                let value = self.image(value);
                self.store(address, value, access)
            }
            node => unreachable!("{node:?} is no access"),
        };
        if id == pointer.last_access {
            let next = self.binary(BinaryOp::Add, pointer.value, pointer.step);
            self.context.pointers.loops.get_mut(&header)?[index].value = next;
        }
        Some(result)
    }

    /// Finds the accesses that run on every turn and move with a counter.
    fn group_accesses(&mut self, cycle: Loop<'_>) -> SmallVec<[Group; 2]> {
        let mut groups = SmallVec::<[Group; 2]>::new();
        for &id in cycle.spine().flat_map(|block| cycle.built.scheduled(block).iter().rev()) {
            let (address, value) = match cycle.built[id] {
                _ if self.is_part_of_move(id) => continue,
                Node::Load { address, .. } => (address, id),
                Node::Store { address, value, .. } => (address, value),
                _ => continue,
            };
            let is_worth = |sum: &Affine| self.is_worth_a_pointer(&sum.terms, cycle.built.ty(value).bytes());
            let Some(sum) = cycle.affine(address).filter(is_worth) else { continue };
            let index = groups.iter().position(|group| group.terms == sum.terms).unwrap_or(groups.len());
            if index == MOST_POINTERS {
                continue;
            }
            if index == groups.len() {
                groups.push(Group { terms: sum.terms, constant: sum.constant, last_access: id });
            }
            self.context
                .pointers
                .accesses
                .insert(id, (index, sum.constant.wrapping_sub(groups[index].constant)));
        }
        groups
    }

    fn start_pointer(&mut self, group: &Group) -> Pointer {
        let ty = self.shape.layout.address_type();
        let (mut value, mut step) = (self.int(ty, 0), self.int(ty, 0));
        for &Term { counter, invariant, coefficient } in &group.terms {
            let mut factor = self.int(ty, coefficient);
            if let Some(invariant) = invariant {
                factor = self.times_built(factor, invariant);
            }
            if let Some(Counter { start, step: stride, .. }) = counter {
                let growth = self.binary_with(BinaryOp::Mul, factor, stride);
                step = self.binary(BinaryOp::Add, step, growth);
                factor = self.times_built(factor, start);
            }
            value = self.binary(BinaryOp::Add, value, factor);
        }
        let value = self.binary_with(BinaryOp::Add, value, group.constant);
        Pointer { value, step, last_access: group.last_access }
    }

    fn times_built(&mut self, factor: Val, built: NodeId) -> Val {
        let other = self.image(built);
        let other = self.resize(other, factor.ty);
        self.binary(BinaryOp::Mul, other, factor)
    }

    fn is_worth_a_pointer(&self, terms: &[Term], element_bytes: u32) -> bool {
        let mut moving = terms.iter().filter(|term| term.counter.is_some());
        match (moving.next(), moving.next()) {
            (None, _) => false,
            (Some(&Term { invariant: None, coefficient, .. }), None) => {
                let is_pointer_already = terms.len() == 1 && coefficient == 1;
                let is_index =
                    self.shape.stepping == Stepping::OverElements && coefficient == element_bytes.into();
                !is_pointer_already && !is_index
            }
            _ => true,
        }
    }
}
