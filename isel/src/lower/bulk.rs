//! Copies and fills of whole ranges: a few accesses if the size is small and known, and otherwise a call.

use sedge_ir::{Access, Align, BinaryOp, BulkOp, Type};
use smallvec::SmallVec;

use super::{Lowerer, Val, Vals};
use crate::Routine;
use crate::dag::Node;

/// A copy or a fill that takes more accesses than this calls the library.
const MOST_INLINE_PIECES: usize = 8;

impl Lowerer<'_> {
    pub fn copy_bytes(&mut self, destination: Val, source: Val, size: u32, align: Align) {
        let size = self.int(destination.ty, size.into());
        self.bulk(BulkOp::Copy, [destination, source, size], align, false);
    }

    pub(super) fn bulk(
        &mut self,
        op: BulkOp,
        [destination, source, size]: [Val; 3],
        align: Align,
        volatile: bool,
    ) -> Val {
        let access = Access { volatile, ..Access::plain(align) };
        let is_constant_fill = op == BulkOp::Fill && self.constant(source).is_some();
        let may_use_vectors = op != BulkOp::Fill || is_constant_fill;
        let Some(pieces) =
            self.small_constant(size).and_then(|size| self.pieces(size, access, may_use_vectors))
        else {
            let (routine, source) = match op {
                BulkOp::Copy => (Routine::Memcpy, source),
                BulkOp::Move => (Routine::Memmove, source),
                BulkOp::Fill => (Routine::Memset, self.resize(source, Type::I32)),
            };
            let size = self.resize(size, destination.ty);
            return self.call_routine(routine, &[destination, source, size], destination.ty);
        };
        // All loads come before all stores, since the ranges may overlap.
        let piece = |&(ty, offset): &(Type, u32)| match op {
            BulkOp::Fill => self.repeat_byte(source, ty),
            _ => self.load_at(ty, source, offset, access),
        };
        let values: Vals = pieces.iter().map(piece).collect();
        for (value, (_, offset)) in values.into_iter().zip(pieces) {
            self.store_at(destination, offset, value, access);
        }
        destination
    }

    /// The types and offsets of the accesses that cover a range, if they are few.
    fn pieces(
        &self,
        size: u64,
        access: Access,
        may_use_vectors: bool,
    ) -> Option<SmallVec<[(Type, u32); MOST_INLINE_PIECES]>> {
        let size = u32::try_from(size).ok()?;
        let word = self.widest_int().bytes();
        let register = if may_use_vectors { word.max(self.shape.vector_bits / 8) } else { word };
        let widest = if self.shape.fast_unaligned { register } else { register.min(access.align.bytes()) };
        let may_overlap = self.shape.fast_unaligned && access.is_plain();
        let mut pieces = SmallVec::new();
        let mut done = 0;
        while done < size {
            let left = size - done;
            let overlaps = may_overlap && done > 0;
            let bytes =
                widest.min(if overlaps { left.min(widest).next_power_of_two() } else { 1 << left.ilog2() });
            let ty = if bytes > word { Type::I8.by(bytes) } else { Type::int(bytes * 8) };
            pieces.push((ty, done.min(size - bytes)));
            done += bytes;
            if pieces.len() > MOST_INLINE_PIECES {
                return None;
            }
        }
        Some(pieces)
    }

    fn widest_int(&self) -> Type {
        Type::int(1 << self.shape.int_widths.ilog2())
    }

    fn repeat_byte(&mut self, byte: Val, ty: Type) -> Val {
        const ONE_IN_EACH_BYTE: u64 = u64::MAX / 0xff;
        if ty.is_vector() {
            return self.emit(Node::Splat { scalar: byte }, ty);
        }
        let address_type = self.shape.layout.address_type();
        let byte = self.resize(byte, if ty.bits() > address_type.bits() { ty } else { address_type });
        let word = self.binary_with(BinaryOp::Mul, byte, ONE_IN_EACH_BYTE);
        self.resize(word, ty)
    }
}
