//! An address as a sum of terms, such as `table + 400 * row + 4 * column + 8`.
//!
//! All arithmetic is modulo the width of an address, so wrapping changes nothing, and neither does
//! truncating a wider integer.

use sedge_ir::{BinaryOp, ConvertOp};
use smallvec::{SmallVec, smallvec};

use super::{Counter, Loop};
use crate::dag::{Node, NodeId};

/// How many nodes are looked at for one address.
const MOST_NODES: u32 = 32;

/// A product, of which any factor that is left out is 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub(super) counter: Option<Counter>,
    /// A value that does not change in the loop.
    pub invariant: Option<NodeId>,
    pub coefficient: u64,
}

pub type Terms = SmallVec<[Term; 4]>;

pub struct Affine {
    pub terms: Terms,
    pub constant: u64,
}

impl Affine {
    fn constant(constant: u64) -> Affine {
        Affine { terms: Terms::new(), constant }
    }

    fn plus(mut self, other: Affine) -> Affine {
        self.terms.extend(other.terms);
        Affine { constant: self.constant.wrapping_add(other.constant), ..self }
    }

    fn scaled(mut self, factor: u64) -> Affine {
        self.terms.iter_mut().for_each(|term| term.coefficient = term.coefficient.wrapping_mul(factor));
        Affine { constant: self.constant.wrapping_mul(factor), ..self }
    }

    /// The product with a constant, or with one invariant if this sum has none.
    fn times(&self, other: &Affine) -> Option<Affine> {
        let mut terms = self.terms.clone();
        match other.terms[..] {
            [] => Some(Affine { terms, constant: self.constant }.scaled(other.constant)),
            [Term { counter: None, invariant, coefficient }] if other.constant == 0 => {
                if self.constant != 0 {
                    terms.push(Term { counter: None, invariant: None, coefficient: self.constant });
                }
                for term in &mut terms {
                    if std::mem::replace(&mut term.invariant, invariant).is_some() {
                        return None;
                    }
                }
                Some(Affine { terms, constant: 0 }.scaled(coefficient))
            }
            _ => None,
        }
    }
}

impl Loop<'_> {
    /// The terms are sorted, so that two addresses at a constant distance have equal ones.
    pub(super) fn affine(self, address: NodeId) -> Option<Affine> {
        let mut sum = self.sum(address, &mut { MOST_NODES })?;
        sum.terms.sort_unstable();
        Some(sum)
    }

    fn sum(self, id: NodeId, fuel: &mut u32) -> Option<Affine> {
        *fuel = fuel.checked_sub(1)?;
        let one_term = |counter, invariant, constant| {
            Some(Affine { terms: smallvec![Term { counter, invariant, coefficient: 1 }], constant })
        };
        match self.built[id] {
            _ if self.built.ty(id).bits() > u64::BITS => None,
            Node::Constant(bits) => Some(Affine::constant(bits)),
            _ if self.is_invariant(id) => one_term(None, Some(id), 0),
            Node::Param(_) => one_term(Some(self.counter_plus(id)?.0), None, 0),
            Node::Convert { op: ConvertOp::Truncate, operand } => self.sum(operand, fuel),
            Node::Binary { op, lhs, rhs } => {
                let (count, bits) = (self.built.constant(rhs), self.built.ty(id).bits().into());
                let (lhs, rhs) = (self.sum(lhs, fuel)?, self.sum(rhs, fuel)?);
                match op {
                    BinaryOp::Add => Some(lhs.plus(rhs)),
                    BinaryOp::Or if self.has_clear(&lhs, count?) => Some(lhs.plus(rhs)),
                    BinaryOp::Sub => Some(lhs.plus(rhs.scaled(u64::MAX))),
                    BinaryOp::Mul => lhs.times(&rhs).or_else(|| rhs.times(&lhs)),
                    BinaryOp::Shl | BinaryOp::ShlUnchecked if count? < bits => Some(lhs.scaled(1 << count?)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether the bits of a mask are always clear in a sum, so that setting them adds the mask.
    fn has_clear(self, sum: &Affine, mask: u64) -> bool {
        let zeros = |term: &Term| {
            let values = |counter: Counter| self.built.constant(counter.start).unwrap_or(1) | counter.step;
            term.coefficient.trailing_zeros() + term.counter.map_or(1, values).trailing_zeros()
        };
        sum.constant & mask == 0
            && sum.terms.iter().all(|term| zeros(term) + mask.leading_zeros() >= u64::BITS)
    }
}
