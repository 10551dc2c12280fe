//! Makes constants where they are used, or before the loop that uses them.

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::graph::refill;
use sedge_ir::{Align, Type};
use smallvec::SmallVec;

use super::{Select, Selector};
use crate::dag::NodeId;
use crate::mir::{Literal, MachineFunction, MachineInst, Role, VReg, VRegData};

/// More than this would only be made again inside the loop, for want of registers.
const MOST_HOISTED: usize = 8;
/// The same on a target with spare registers, where it also limits those that a block shares.
const MOST_KEPT: usize = 32;

#[derive(Default)]
pub struct Constants {
    /// For each block, one more than the index of its list in `hoisted`, or zero.
    lists: Vec<u32>,
    hoisted: Vec<SmallVec<[(NodeId, VReg); MOST_HOISTED]>>,
    /// What the block has asked for since its last call. Each request emits a definition, and the first stays.
    shared: Vec<(NodeId, VReg)>,
    has_repeats: bool,
    literals: FxHashMap<(u128, Align), Literal>,
}

impl Constants {
    pub fn clear(&mut self, block_count: usize) {
        refill(&mut self.lists, block_count, 0);
        self.hoisted.clear();
        self.literals.clear();
    }

    pub fn stop_sharing(&mut self) {
        self.shared.clear();
    }
}

impl<T: Select> Selector<'_, T> {
    /// Whether a costly constant that is asked for here is made before the loop.
    pub fn hoists_constants(&self) -> bool {
        self.source.outline.cfg.hoisting_point(self.block).is_some()
    }

    pub(super) fn leaf_reg(&mut self, leaf: NodeId) -> VReg {
        let point = self.source.outline.cfg.hoisting_point(self.block);
        let Some((before, _)) = point.filter(|_| T::is_costly(self.dag, leaf)) else {
            return self.constant_in_block(leaf);
        };
        let Constants { lists, hoisted, .. } = &mut self.context.constants;
        if lists[before as usize] == 0 {
            hoisted.push(SmallVec::new());
            lists[before as usize] = hoisted.len() as u32;
        }
        let list = lists[before as usize] as usize - 1;
        if let Some(&(_, vreg)) = hoisted[list].iter().find(|&&(known, _)| known == leaf) {
            return vreg;
        }
        if hoisted[list].len() == if T::HAS_SPARE_REGISTERS { MOST_KEPT } else { MOST_HOISTED } {
            return self.constant_in_block(leaf);
        }
        let vreg = self.constant_reg(self.dag.ty(leaf));
        self.context.constants.hoisted[list].push((leaf, vreg));
        vreg
    }

    fn constant_in_block(&mut self, leaf: NodeId) -> VReg {
        if !T::HAS_SPARE_REGISTERS && !self.dag.ty(leaf).is_vector() {
            return self.make_constant(leaf);
        }
        let shared = &mut self.context.constants.shared;
        if let Some(&(_, vreg)) = shared.iter().find(|&&(known, _)| known == leaf) {
            let inst = T::constant(self, leaf, vreg);
            self.emit(inst);
            self.context.constants.has_repeats = true;
            return vreg;
        }
        if shared.len() == MOST_KEPT {
            shared.clear();
        }
        let vreg = self.make_constant(leaf);
        self.context.constants.shared.push((leaf, vreg));
        vreg
    }

    /// The block's instructions start at `start`, and are still last to first.
    pub(super) fn drop_repeated_constants(&mut self, start: usize) {
        self.context.constants.stop_sharing();
        if !std::mem::take(&mut self.context.constants.has_repeats) {
            return;
        }
        let MachineFunction { insts, positions, body, .. } = self.out;
        let mut defined = FxHashSet::default();
        let mut is_first = |inst: &mut T::Inst| {
            let mut is_first = true;
            inst.visit_operands(&mut |&mut vreg, role, _| {
                is_first &= role != Role::Def || !body.vregs[vreg].is_constant || defined.insert(vreg);
            });
            is_first
        };
        let kept: Vec<_> = insts[start..].iter_mut().rev().map(&mut is_first).collect();
        keep_from(insts, start, &kept);
        if !positions.is_empty() {
            keep_from(positions, start, &kept);
        }
        if let Some(trace) = &mut self.context.trace {
            keep_from(&mut trace.makers, start, &kept);
        }
    }

    pub(super) fn make_hoisted_constants(&mut self) {
        let Some(list) = self.context.constants.lists[self.block as usize].checked_sub(1) else { return };
        for (leaf, vreg) in std::mem::take(&mut self.context.constants.hoisted[list as usize]) {
            let inst = T::constant(self, leaf, vreg);
            self.emit(inst);
        }
    }

    pub(super) fn make_constant(&mut self, leaf: NodeId) -> VReg {
        let vreg = self.constant_reg(self.dag.ty(leaf));
        let inst = T::constant(self, leaf, vreg);
        self.emit(inst);
        vreg
    }

    /// A register whose one instruction reads no other, and so can be run again anywhere.
    pub fn constant_reg(&mut self, ty: Type) -> VReg {
        self.out.body.vregs.push(VRegData { class: T::class(ty), is_constant: true })
    }

    /// A constant of `size` bytes in the function's pool.
    pub fn literal(&mut self, bits: u128, size: Align) -> Literal {
        *self
            .context
            .constants
            .literals
            .entry((bits, size))
            .or_insert_with(|| self.out.literals.push((bits, size)))
    }
}

/// `kept` says from the last item backwards which of those from `start` on stay.
fn keep_from<I>(items: &mut Vec<I>, start: usize, kept: &[bool]) {
    let mut kept = kept.iter().rev();
    items.extract_if(start.., |_| kept.next() == Some(&false)).for_each(drop);
}
