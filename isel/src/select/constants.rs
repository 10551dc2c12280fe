//! Makes constants where they are used, or before the loop that uses them.

use rustc_hash::FxHashMap;
use sedge_ir::graph::refill;
use sedge_ir::{Align, Type};
use smallvec::SmallVec;

use super::{Select, Selector};
use crate::dag::NodeId;
use crate::mir::{Literal, VReg, VRegData};

/// More than this would only be made again inside the loop, for want of registers.
const MOST_HOISTED: usize = 8;

#[derive(Default)]
pub struct Constants {
    /// For each block, one more than the index of its list in `hoisted`, or zero.
    lists: Vec<u32>,
    hoisted: Vec<SmallVec<[(NodeId, VReg); MOST_HOISTED]>>,
    literals: FxHashMap<(u128, Align), Literal>,
}

impl Constants {
    pub fn clear(&mut self, block_count: usize) {
        refill(&mut self.lists, block_count, 0);
        self.hoisted.clear();
        self.literals.clear();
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
            return self.make_constant(leaf);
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
        if hoisted[list].len() == MOST_HOISTED {
            return self.make_constant(leaf);
        }
        let vreg = self.constant_reg(self.dag.ty(leaf));
        self.context.constants.hoisted[list].push((leaf, vreg));
        vreg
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
