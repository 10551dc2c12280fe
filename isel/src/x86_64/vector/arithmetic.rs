//! Integer arithmetic for which there is no single instruction.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{Type, UnaryOp};

use super::instructions::{self, picking};
use super::{BYTES, DWORDS, QWORDS, VectorLowerer, WORDS};
use crate::dag::Node;
use crate::lower::Val;
use crate::target_node::TargetNode;
use crate::vector::order::Order;
use crate::x86_64::X86Node;
use crate::x86_64::inst::Sse::{self, *};

impl VectorLowerer<'_, '_> {
    pub(super) fn lower_unary(&mut self, op: UnaryOp, operand: Val) -> Option<Val> {
        let ty = operand.ty;
        Some(match (op, ty) {
            (UnaryOp::Abs, BYTES | WORDS) => {
                let negated = self.negate(operand);
                self.binary(if ty == BYTES { UMin } else { SMax }, operand, negated)
            }
            (UnaryOp::SwapBytes, WORDS | DWORDS | QWORDS) if self.features.ssse3 => {
                let last = ty.element().bytes() as u8 - 1;
                self.permute(operand, Order::from_fn(|byte| Some(byte ^ last)), ty)
            }
            (UnaryOp::CountOnes, BYTES) if self.features.ssse3 => self.count_ones_in_bytes(operand),
            (UnaryOp::CountOnes, WORDS | DWORDS | QWORDS) => {
                let bytes = self.bitcast(operand, BYTES);
                let counts = self.unary(op, bytes);
                self.sum_bytes(counts, ty)
            }
            _ => return None,
        })
    }

    pub(super) fn lower_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        Some(match (op, lhs.ty) {
            (Shl | LShr | AShr | ShlUnchecked | LShrUnchecked | AShrUnchecked, _) => {
                return self.lower_shift(op, lhs, rhs);
            }
            (Mul, BYTES) => self.multiply_bytes(lhs, rhs),
            (Mul, DWORDS) => self.multiply_dwords(Pmuludq, lhs, rhs, 0),
            (Mul, QWORDS) => self.multiply_qwords(lhs, rhs),
            (SMulHigh | UMulHigh, BYTES) => self.multiply_bytes_high(op == SMulHigh, lhs, rhs),
            (UMulHigh, DWORDS) => self.multiply_dwords(Pmuludq, lhs, rhs, 1),
            (SMulHigh, DWORDS) if self.features.sse41 => self.multiply_dwords(Pmuldq, lhs, rhs, 1),
            (SMulHigh, DWORDS) => self.signed_multiply_high(lhs, rhs),
            // min(a, b) = a - (a -sat b), and max(a, b) = b + (a -sat b)
            (UMin | UMax, WORDS) => {
                let excess = self.binary(USubSat, lhs, rhs);
                if op == UMin { self.binary(Sub, lhs, excess) } else { self.binary(Add, rhs, excess) }
            }
            // a -sat b = max(a, b) - b
            (USubSat, _) if self.has(UMax, lhs.ty) => {
                let larger = self.binary(UMax, lhs, rhs);
                self.binary(Sub, larger, rhs)
            }
            // a +sat b = min(a, !b) + b
            (UAddSat, _) if self.has(UMin, lhs.ty) => {
                let room = self.not(rhs);
                let fitting = self.binary(UMin, lhs, room);
                self.binary(Add, fitting, rhs)
            }
            _ => return None,
        })
    }

    pub(super) fn has(&self, op: BinaryOp, ty: Type) -> bool {
        instructions::binary(self.features, op, ty).is_some()
    }

    /// Looks up each half of each byte in a table.
    fn count_ones_in_bytes(&mut self, bytes: Val) -> Val {
        let counts = std::array::from_fn(|nibble| nibble.count_ones() as u8);
        let table = self.literal(BYTES, u128::from_le_bytes(counts));
        let nibbles = [self.binary_with(And, bytes, 0xf), self.binary_with(LShr, bytes, 4)];
        let [low, high] = nibbles.map(|nibble| self.sse(Pshufb, table, nibble, BYTES));
        self.binary(Add, low, high)
    }

    /// Adds up the bytes within each lane of `ty`.
    pub(super) fn sum_bytes(&mut self, bytes: Val, ty: Type) -> Val {
        match ty {
            WORDS => {
                let words = self.bitcast(bytes, WORDS);
                let (low, high) = (self.binary_with(And, words, 0xff), self.binary_with(LShr, words, 8));
                self.binary(Add, low, high)
            }
            DWORDS => {
                let (words, ones) = (self.sum_bytes(bytes, WORDS), self.int(WORDS, 1));
                self.sse(Pmaddwd, words, ones, ty)
            }
            _ => {
                let zeros = self.int(BYTES, 0);
                self.sse(Psadbw, bytes, zeros, ty)
            }
        }
    }

    /// The even and the odd bytes each take one multiplication of words.
    fn multiply_bytes(&mut self, lhs: Val, rhs: Val) -> Val {
        let (lhs, rhs) = (self.bitcast(lhs, WORDS), self.bitcast(rhs, WORDS));
        let even = self.binary(Mul, lhs, rhs);
        let even = self.binary_with(And, even, 0xff);
        let (lowered, raised) = (self.binary_with(LShr, lhs, 8), self.binary_with(And, rhs, 0xff00));
        let odd = self.binary(Mul, lowered, raised);
        self.sse(Por, even, odd, BYTES)
    }

    fn multiply_bytes_high(&mut self, is_signed: bool, lhs: Val, rhs: Val) -> Val {
        let wide = BYTES.with_element(Type::I16);
        let [lhs, rhs] = [lhs, rhs].map(|factor| {
            if is_signed { self.resize_signed(factor, wide) } else { self.resize(factor, wide) }
        });
        let product = self.binary(Mul, lhs, rhs);
        let high = self.binary_with(LShr, product, 8);
        let (first, last) = self.halves(high);
        self.sse(Packuswb, first, last, BYTES)
    }

    /// One half, 0 or 1, of each product. `op` gives the whole products of the even lanes.
    fn multiply_dwords(&mut self, op: Sse, lhs: Val, rhs: Val, half: u8) -> Val {
        let [odd_lhs, odd_rhs] = [lhs, rhs].map(|factor| match self.splat_scalar(factor) {
            Some(_) => factor,
            None => self.sse_unary(Pshufd, picking([1, 1, 3, 3]), factor, DWORDS),
        });
        let (even, odd) = (self.sse(op, lhs, rhs, DWORDS), self.sse(op, odd_lhs, odd_rhs, DWORDS));
        self.shuffle(even, odd, &[0, 4, 2, 6].map(|lane| Some(u16::from(lane + half))))
    }

    /// Schoolbook multiplication with digits of 32 bits, without those that are known to be zero.
    fn multiply_qwords(&mut self, lhs: Val, rhs: Val) -> Val {
        let low = self.sse(Pmuludq, lhs, rhs, QWORDS);
        let mut middle = None;
        for (factor, other) in [(lhs, rhs), (rhs, lhs)] {
            if !self.fits_dwords(factor) {
                let high = self.binary_with(LShr, factor, u32::BITS.into());
                let product = self.sse(Pmuludq, high, other, QWORDS);
                middle = Some(middle.map_or(product, |sum| self.binary(Add, sum, product)));
            }
        }
        let Some(middle) = middle else { return low };
        let middle = self.binary_with(Shl, middle, u32::BITS.into());
        self.binary(Add, low, middle)
    }

    /// Whether the high half of each 64-bit lane is plainly zero.
    fn fits_dwords(&self, vector: Val) -> bool {
        const HIGH_HALVES: u128 = 0xffff_ffff_0000_0000_ffff_ffff_0000_0000;
        let fits = |id| self.dag.literal(id).is_some_and(|bits| bits & HIGH_HALVES == 0);
        match self.dag[self.source(vector)] {
            Node::Binary { op: And, rhs, .. } => fits(rhs),
            Node::Target(TargetNode::X86(node)) => match node {
                X86Node::Unary { op, .. } => matches!(op, Pmovzxbq | Pmovzxwq | Pmovzxdq),
                X86Node::Binary { op: Punpckldq | Punpckhdq, rhs, .. } => self.dag.literal(rhs) == Some(0),
                X86Node::Shift { op: PsrlqImm, count, .. } => u32::from(count) >= u32::BITS,
                _ => false,
            },
            _ => fits(vector.node),
        }
    }
}
