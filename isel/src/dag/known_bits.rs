//! What is known of the bits of a scalar integer that fits a register.
//!
//! It is worked out once for each node, from what is known of its operands, so a query never walks
//! the graph. It must hold even where a result is unspecified, since bounds checks rest on it.

pub use sedge_ir::fold::{low_mask, sign_extend};
use sedge_ir::{BinaryOp, ConvertOp, Type, UnaryOp};

use super::{Base, Dag, Node, NodeId};
use crate::mir::FrameNeeds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that may be set, and so also the largest unsigned value.
    pub possible: u64,
    /// The value is the sign extension of this many of its low bits.
    pub signed_width: u32,
}

impl KnownBits {
    const NOTHING: KnownBits = KnownBits { possible: u64::MAX, signed_width: u64::BITS };

    /// The value is the zero extension of this many of its low bits.
    pub fn unsigned_width(self) -> u32 {
        u64::BITS - self.possible.leading_zeros()
    }

    pub fn is_boolean(self) -> bool {
        self.possible <= 1
    }

    pub fn within(possible: u64) -> KnownBits {
        KnownBits { possible, ..KnownBits::NOTHING }.fitted(u64::BITS)
    }

    fn fitted(mut self, width: u32) -> KnownBits {
        self.possible &= low_mask(width);
        self.signed_width = self.signed_width.min(self.unsigned_width() + 1).min(width);
        self
    }

    /// What holds for a value of which both are true.
    pub fn both(self, other: KnownBits) -> KnownBits {
        KnownBits {
            possible: self.possible & other.possible,
            signed_width: self.signed_width.min(other.signed_width),
        }
    }

    /// What holds for a value that is one of two.
    fn either(self, other: KnownBits) -> KnownBits {
        KnownBits {
            possible: self.possible | other.possible,
            signed_width: self.signed_width.max(other.signed_width),
        }
    }

    /// Works out a new node's bits. `known` has those of the nodes before it.
    #[inline]
    pub fn of(
        dag: &Dag,
        node: &Node,
        ty: Type,
        frame: &FrameNeeds,
        known: impl Fn(NodeId) -> KnownBits,
    ) -> KnownBits {
        if !ty.is_int() || ty.is_vector() {
            return KnownBits::NOTHING;
        }
        let width = ty.bits();
        let bits = match *node {
            Node::Constant(bits) => {
                let signed = sign_extend(bits, width);
                KnownBits {
                    possible: bits,
                    signed_width: u64::BITS + 1 - (signed ^ signed >> 63).leading_zeros(),
                }
            }
            Node::Address { base: Base::Slot(slot), offset } => {
                let align = frame.slots[slot].1.at_offset(offset as u64);
                KnownBits::within(u64::from(align.bytes()).wrapping_neg())
            }
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => {
                KnownBits::within(1)
            }
            Node::Load { narrow: Some(bytes), .. } => KnownBits::within(low_mask(u32::from(bytes) * 8)),
            Node::ExtractLane { vector, .. } => KnownBits::within(low_mask(dag.ty(vector).element_bits())),
            Node::Unary {
                op: UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes, ..
            } => KnownBits::within(low_mask(width.ilog2() + 1)),
            Node::Binary { op, lhs, rhs } => binary(op, known(lhs), known(rhs), dag.constant(rhs), width),
            Node::Select { if_true, if_false, .. } => known(if_true).either(known(if_false)),
            Node::Convert { op: ConvertOp::Truncate, operand } => known(operand),
            Node::Convert { op: ConvertOp::ZeroExtend, operand } => {
                KnownBits::within(known(operand).possible)
            }
            Node::Convert { op: ConvertOp::SignExtend, operand } => {
                sign_extended(known(operand), dag.ty(operand).bits())
            }
            Node::SignExtendFrom { bits, operand } => sign_extended(known(operand), bits.into()),
            _ => KnownBits::NOTHING,
        };
        bits.fitted(width)
    }
}

fn sign_extended(operand: KnownBits, from: u32) -> KnownBits {
    KnownBits {
        possible: sign_extend(operand.possible, from) as u64,
        signed_width: operand.signed_width.min(from),
    }
}

fn binary(op: BinaryOp, lhs: KnownBits, rhs: KnownBits, constant: Option<u64>, width: u32) -> KnownBits {
    use BinaryOp::*;
    let either = lhs.either(rhs);
    let count = constant.filter(|&count| count < width.into()).map(|count| count as u32);
    let between = |low: u32, high: u32| low_mask(high) & !low_mask(low);
    match (op, count) {
        (And, _) => KnownBits { possible: lhs.possible & rhs.possible, ..either },
        (Or | Xor | SMin | SMax | UMin | UMax, _) => either,
        (Add, _) => KnownBits {
            possible: between(either.possible.trailing_zeros(), either.unsigned_width() + 1),
            signed_width: either.signed_width + 1,
        },
        (Sub, _) => KnownBits { possible: u64::MAX, signed_width: either.signed_width + 1 },
        (Mul, _) => KnownBits {
            possible: between(
                lhs.possible.trailing_zeros() + rhs.possible.trailing_zeros(),
                lhs.unsigned_width() + rhs.unsigned_width(),
            ),
            signed_width: lhs.signed_width + rhs.signed_width,
        },
        (Shl | ShlUnchecked, Some(count)) => {
            KnownBits { possible: lhs.possible << count, signed_width: lhs.signed_width + count }
        }
        (LShr | LShrUnchecked, Some(count)) => KnownBits::within(lhs.possible >> count),
        (AShr | AShrUnchecked, Some(count)) => KnownBits {
            possible: (sign_extend(lhs.possible, width) >> count) as u64,
            signed_width: lhs.signed_width.saturating_sub(count).max(1),
        },
        (LShr | UDiv, _) => KnownBits::within(low_mask(lhs.unsigned_width())),
        (URem, _) => KnownBits::within(low_mask(lhs.unsigned_width().min(rhs.unsigned_width()))),
        _ => KnownBits::NOTHING,
    }
}
