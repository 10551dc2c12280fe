//! Vectors from scalars, and scalars from constant lanes.

use sedge_isa::spu::Opcode::*;
use smallvec::SmallVec;

use super::Selector;
use crate::dag::{Dag, NodeId, low_mask};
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

/// Each scalar among the lanes, with the pattern that inserts it wherever it belongs.
fn places_of_scalars(dag: &Dag, lanes: &[NodeId], bytes: u32) -> SmallVec<[(NodeId, Pattern); 4]> {
    let mut scalars = SmallVec::<[(NodeId, Pattern); 4]>::new();
    for (&lane, offset) in lanes.iter().zip((0..).step_by(bytes as usize)) {
        match scalars.iter_mut().find(|(known, _)| *known == lane) {
            _ if dag.constant(lane).is_some() => {}
            Some((_, pattern)) => *pattern = pattern.moving(slot_of(bytes), offset, bytes),
            None => scalars.push((lane, Pattern::insertion(bytes, offset))),
        }
    }
    scalars
}

/// The other lanes repeat the first constant, since a splat is the cheapest to make.
fn constant_lanes(dag: &Dag, lanes: &[NodeId], bytes: u32) -> Option<u128> {
    let filler = lanes.iter().find_map(|&lane| dag.constant(lane))?;
    // A byte lies in a wider register, where it may have anything above it.
    let bits = |lane| dag.constant(lane).unwrap_or(filler) & low_mask(bytes * u8::BITS);
    Some(lanes.iter().fold(0, |before, &lane| before << (bytes * u8::BITS) | u128::from(bits(lane))))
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
        let scalars = places_of_scalars(self.dag, lanes, bytes);
        let (first, first_places) = scalars[0];
        let is_first_placed = first_places == Pattern::insertion(bytes, slot_of(bytes));
        let (mut vector, unplaced) = match constant_lanes(self.dag, lanes, bytes) {
            // A scalar is a lane already, and has only to lose the junk beside it.
            Some(0) if is_first_placed && scalars.len() == 1 => {
                let slot = Quad::scalar(self.dag.ty(id).element(), 0).bits_that_matter();
                let inputs = [Use(self.reg(first)), self.quad_reg(Quad::whole(slot))];
                return self.define(id, And, inputs);
            }
            Some(bits) => (self.quad_reg(Quad::whole(bits)), &scalars[..]),
            None => (Use(self.reg(first)), &scalars[usize::from(is_first_placed)..]),
        };
        let (&(last, last_places), earlier) = unplaced.split_last().expect("one scalar alone is a splat");
        for &(scalar, places) in earlier {
            let inputs = [Use(self.reg(scalar)), vector, self.quad_reg(Quad::whole(places.bits()))];
            vector = Use(self.step(Shufb, inputs));
        }
        let inputs = [Use(self.reg(last)), vector, self.quad_reg(Quad::whole(last_places.bits()))];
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
