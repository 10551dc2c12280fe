//! The cheapest way to put a constant in a register, or in an instruction's immediate.

use sedge_ir::Type;
use sedge_isa::spu::Opcode::{self, *};

use super::pattern::Pattern;
use super::{QUAD_BYTES, WORD_BYTES, slot_of};
use crate::dag::{Dag, Node, NodeId, low_mask, sign_extend};

/// The instruction that makes the insertion mask for a scalar of each size.
pub const INSERTIONS: [(u32, Opcode); 4] = [(1, Cbd), (2, Chd), (4, Cwd), (8, Cdd)];

/// An instruction and its immediate. Any register that it reads is its result's, or `$sp` for an insertion mask.
pub type Step = (Opcode, i32);

/// A register's bits, of which only some may matter.
#[derive(Clone, Copy, Debug)]
pub struct Quad {
    pub bits: u128,
    /// They are next to each other.
    matter: u128,
}

/// The low `lane_bits` bits of a value, in every lane.
pub fn repeated(value: u64, lane_bits: u32) -> u128 {
    u128::from(value & low_mask(lane_bits)) * (u128::MAX / u128::from(low_mask(lane_bits)))
}

impl Quad {
    pub fn whole(bits: u128) -> Quad {
        Quad { bits, matter: u128::MAX }
    }

    pub fn scalar(ty: Type, bits: u64) -> Quad {
        let after = (QUAD_BYTES - slot_of(ty.bytes()) - ty.bytes()) * u8::BITS;
        Quad { bits: repeated(bits, ty.bits()), matter: u128::from(low_mask(ty.bits())) << after }
    }

    pub fn of(dag: &Dag, id: NodeId) -> Option<Quad> {
        match dag[id] {
            Node::Constant(bits) => Some(Quad::scalar(dag.ty(id), bits)),
            _ => dag.literal(id).map(Quad::whole),
        }
    }

    pub fn bits_that_matter(self) -> u128 {
        self.matter
    }

    pub fn matches(self, bits: u128) -> bool {
        (self.bits ^ bits) & self.matter == 0
    }

    /// The number that every lane of this width could hold.
    pub fn in_every_lane(self, lane_bits: u32) -> Option<i64> {
        let last = (self.bits >> self.matter.trailing_zeros()) as u64;
        let value = sign_extend(last, lane_bits.min(self.matter.count_ones()));
        self.matches(repeated(value as u64, lane_bits)).then_some(value)
    }

    /// One or two instructions that make it, if any do.
    pub fn steps(self) -> Option<(Step, Option<Step>)> {
        if let Some(only) = self.one_step() {
            return Some((only, None));
        }
        if let Some(word) = self.in_every_lane(u32::BITS) {
            let [high, low] = [word >> u16::BITS, word].map(|half| i32::from(half as u16));
            return Some(((Ilhu, high), Some((Iohl, low))));
        }
        let double = self.in_every_lane(u64::BITS)?;
        let high_alone = u128::from(double as u64) << u64::BITS;
        let (word, second) = match i32::try_from(double) {
            Ok(_) => (double, (Xswd, 0)),
            _ if double as u32 == 0 && self.matches(high_alone) => {
                (double >> u32::BITS, (Shlqbyi, (QUAD_BYTES - WORD_BYTES) as i32))
            }
            _ => return None,
        };
        Some((Quad::whole(repeated(word as u64, u32::BITS)).one_step()?, Some(second)))
    }

    fn one_step(self) -> Option<Step> {
        if let Some(word) = self.in_every_lane(u32::BITS).map(|word| word as i32) {
            let holds = |opcode: &Opcode| opcode.row().immediate.is_some_and(|kind| kind.holds(word));
            if let Some(opcode) = [Il, Ila].into_iter().find(holds) {
                return Some((opcode, word));
            }
            if word as u16 == 0 {
                return Some((Ilhu, (word as u32 >> u16::BITS) as i32));
            }
        }
        if let Some(halfword) = self.in_every_lane(u16::BITS) {
            return Some((Ilh, i32::from(halfword as u16)));
        }
        let bytes = (self.bits & self.matter).to_be_bytes();
        if bytes.iter().all(|&byte| byte == 0 || byte == u8::MAX) {
            return Some((Fsmbi, bytes.iter().fold(0, |mask, &byte| mask << 1 | i32::from(byte & 1))));
        }
        self.insertion()
    }

    /// The stack pointer is aligned, so an offset from it makes any insertion mask.
    pub fn insertion(self) -> Option<Step> {
        let kept = Pattern::second().bits();
        let offset = (self.bits ^ kept).leading_zeros() / u8::BITS;
        let fits = |&&(bytes, _): &&(u32, Opcode)| {
            offset < QUAD_BYTES
                && offset.is_multiple_of(bytes)
                && self.matches(Pattern::insertion(bytes, offset).bits())
        };
        INSERTIONS.iter().find(fits).map(|&(_, opcode)| (opcode, offset as i32))
    }
}
