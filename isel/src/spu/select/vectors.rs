//! Vectors from scalars, and scalars from constant lanes.

use sedge_isa::spu::Opcode::*;
use smallvec::SmallVec;

use super::Selector;
use crate::dag::{Dag, NodeId};
use crate::mir::op::Arg::{Imm, Use};
use crate::spu::constants::Quad;
use crate::spu::pattern::Pattern;
use crate::spu::{QUAD_BYTES, slot_of};

/// The size of a vector's lanes, and the offset of one.
fn lane_at(dag: &Dag, vector: NodeId, index: NodeId) -> (u32, u32) {
    let bytes = dag.ty(vector).element().bytes();
    (bytes, bytes * dag.constant(index).expect("other lanes are lowered") as u32)
}

/// Whether a lane is a scalar already. A byte never is, since it must be extended.
pub fn is_in_slot(dag: &Dag, vector: NodeId, index: NodeId) -> bool {
    let (bytes, offset) = lane_at(dag, vector, index);
    bytes > 1 && offset == slot_of(bytes)
}

impl Selector<'_> {
    pub(super) fn splat(&mut self, id: NodeId, scalar: NodeId) {
        let bytes = self.dag.ty(id).element().bytes();
        let pattern = Pattern::from_fn(|byte| Some((slot_of(bytes) + byte % bytes) as u8));
        let inputs = [Use(self.reg(scalar)), self.quad_reg(Quad::whole(pattern.bits()))];
        self.define(id, Shufb, [inputs[0], inputs[0], inputs[1]]);
    }

    /// Starts from the constant lanes, or else from the first scalar, and shuffles each scalar into all of its lanes.
    pub(super) fn build_vector(&mut self, id: NodeId, lanes: &[NodeId]) {
        let bytes = self.dag.ty(id).element().bytes();
        let (mut constants, mut scalars) = (None, SmallVec::<[(NodeId, Pattern); 4]>::new());
        for (&lane, offset) in lanes.iter().zip((0..).step_by(bytes as usize)) {
            if let Some(bits) = self.dag.constant(lane) {
                let at_start = u128::from(bits) << (u128::BITS - bytes * u8::BITS);
                *constants.get_or_insert(0) |= at_start >> (offset * u8::BITS);
            } else if let Some((_, pattern)) = scalars.iter_mut().find(|(known, _)| *known == lane) {
                *pattern = pattern.moving(slot_of(bytes), offset, bytes);
            } else {
                scalars.push((lane, Pattern::insertion(bytes, offset)));
            }
        }
        let mut vector = match constants {
            Some(bits) => self.quad_reg(Quad::whole(bits)),
            None => Use(self.reg(scalars[0].0)),
        };
        let is_placed = constants.is_none() && scalars[0].1 == Pattern::insertion(bytes, slot_of(bytes));
        let (&last, earlier) =
            scalars[usize::from(is_placed)..].split_last().expect("some lane is not constant");
        for &(scalar, pattern) in earlier {
            let inputs = [Use(self.reg(scalar)), vector, self.quad_reg(Quad::whole(pattern.bits()))];
            vector = Use(self.step(Shufb, inputs));
        }
        let inputs = [Use(self.reg(last.0)), vector, self.quad_reg(Quad::whole(last.1.bits()))];
        self.define(id, Shufb, inputs);
    }

    pub(super) fn extract_lane(&mut self, id: NodeId, vector: NodeId, index: NodeId) {
        let (bytes, offset) = lane_at(self.dag, vector, index);
        let count = (offset.wrapping_sub(slot_of(bytes)) % QUAD_BYTES) as i32;
        if bytes > 1 {
            return self.with(id, Rotqbyi, vector, count);
        }
        let vector = Use(self.reg(vector));
        let rotated = self.step(Rotqbyi, [vector, Imm(count)]);
        self.define(id, Andi, [Use(rotated), Imm(u8::MAX.into())]);
    }

    pub(super) fn insert_lane(&mut self, id: NodeId, vector: NodeId, index: NodeId, scalar: NodeId) {
        let (bytes, offset) = lane_at(self.dag, vector, index);
        let mask = self.quad_reg(Quad::whole(Pattern::insertion(bytes, offset).bits()));
        let inputs = [Use(self.reg(scalar)), Use(self.reg(vector)), mask];
        self.define(id, Shufb, inputs);
    }
}
