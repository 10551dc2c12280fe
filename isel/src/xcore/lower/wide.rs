//! 64-bit arithmetic, through the instructions that work on two words.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::Type;
use sedge_isa::xcore::Opcode::{self, Ladd, Lmul, Lsub, Maccs, Maccu};

use crate::Routine;
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target_node::TargetNode;
use crate::xcore::XCoreNode;
use crate::xcore::node::{instruction, with_two_results};

/// The low word and the high word.
type Halves = (Val, Val);

pub fn covers(op: BinaryOp) -> bool {
    matches!(op, Add | Sub | Mul | SDiv | UDiv | SRem | URem | ShlUnchecked | LShrUnchecked)
}

/// `None` where the usual expansion is better.
pub fn binary(lowerer: &mut Lowerer<'_>, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
    let (a, b) = (lowerer.halves(lhs), lowerer.halves(rhs));
    let (low, high) = match (op, lowerer.small_constant(lhs), lowerer.small_constant(rhs)) {
        (Add, Some(a), Some(b)) => return Some(lowerer.int(Type::I64, a.wrapping_add(b))),
        (Sub, Some(a), Some(b)) => return Some(lowerer.int(Type::I64, a.wrapping_sub(b))),
        (Add | Sub, _, Some(0)) => return Some(lhs),
        (Add, ..) if let Some(sum) = accumulate(lowerer, a, b).or_else(|| accumulate(lowerer, b, a)) => sum,
        (Add, ..) => carry_chain(lowerer, Ladd, a, b),
        (Sub, ..) => carry_chain(lowerer, Lsub, a, b),
        (Mul, _, Some(factor)) if factor.is_power_of_two() => {
            return Some(lowerer.binary_with(Shl, lhs, factor.ilog2().into()));
        }
        (Mul, ..) => multiply(lowerer, a, b),
        (ShlUnchecked, _, None) => shift(lowerer, [Opcode::Shl, Opcode::Shr], a, b.0),
        (LShrUnchecked, _, None) => {
            let (high, low) = shift(lowerer, [Opcode::Shr, Opcode::Shl], (a.1, a.0), b.0);
            (low, high)
        }
        (ShlUnchecked | LShrUnchecked, ..) => return None,
        (_, _, Some(divisor)) if divisor.is_power_of_two() => return None,
        (SDiv, ..) => return Some(lowerer.call_routine(Routine::SDiv64, &[lhs, rhs], Type::I64)),
        (UDiv, ..) => return Some(lowerer.call_routine(Routine::UDiv64, &[lhs, rhs], Type::I64)),
        (SRem, ..) => return Some(lowerer.call_routine(Routine::SRem64, &[lhs, rhs], Type::I64)),
        _ => return Some(lowerer.call_routine(Routine::URem64, &[lhs, rhs], Type::I64)),
    };
    Some(lowerer.pair(low, high))
}

fn carry_chain(lowerer: &mut Lowerer<'_>, opcode: Opcode, a: Halves, b: Halves) -> Halves {
    let zero = lowerer.int(Type::I32, 0);
    let (carry, low) = with_two_results(lowerer, opcode, &[a.0, b.0, zero]);
    (low, with_two_results(lowerer, opcode, &[a.1, b.1, carry]).1)
}

/// The whole product of two words, plus an accumulator if there is one.
pub fn product(
    lowerer: &mut Lowerer<'_>,
    is_signed: bool,
    [a, b]: [Val; 2],
    accumulator: Option<Halves>,
) -> Halves {
    let zero = lowerer.int(Type::I32, 0);
    let (low, high) = accumulator.unwrap_or((zero, zero));
    let (high, low) = match is_signed {
        true => with_two_results(lowerer, Maccs, &[high, low, a, b]),
        false if high == zero => with_two_results(lowerer, Lmul, &[a, b, low, zero]),
        false => with_two_results(lowerer, Maccu, &[high, low, a, b]),
    };
    (low, high)
}

/// The sum as one instruction, if `addend` is a product of two words and nothing more.
fn accumulate(lowerer: &mut Lowerer<'_>, accumulator: Halves, addend: Halves) -> Option<Halves> {
    let Node::Target(TargetNode::XCore(XCoreNode::First { opcode, operands })) = lowerer.dag[addend.1.node]
    else {
        return None;
    };
    let (factors, others) = match (opcode, lowerer.dag.list(operands)) {
        (Lmul, &[a, b, c, d]) | (Maccs, &[c, d, a, b]) => ([a, b], [c, d]),
        _ => return None,
    };
    let second = Node::Target(TargetNode::XCore(XCoreNode::Second { first: addend.1.node }));
    let is_product =
        lowerer.dag[addend.0.node] == second && others.iter().all(|&it| lowerer.dag.constant(it) == Some(0));
    let factors = factors.map(|factor| lowerer.val(factor));
    is_product.then(|| product(lowerer, opcode == Maccs, factors, Some(accumulator)))
}

fn multiply(lowerer: &mut Lowerer<'_>, a: Halves, b: Halves) -> Halves {
    let is_unsigned = [a, b].iter().all(|&(_, high)| lowerer.constant(high) == Some(0));
    let is_signed = !is_unsigned && [a, b].iter().all(|&(low, high)| lowerer.sign_mask(low) == high);
    let (low, mut high) = product(lowerer, is_signed, [a.0, b.0], None);
    if !is_signed {
        for (one, other) in [(a.0, b.1), (b.0, a.1)] {
            let cross = lowerer.binary(Mul, one, other);
            high = lowerer.binary(Add, high, cross);
        }
    }
    (low, high)
}

/// Shifts bits from the first word to the second. The instructions give 0 for a count that is above 31 or
/// negative, so of the two ways for bits to cross, the one that does not apply adds nothing.
fn shift(lowerer: &mut Lowerer<'_>, [along, against]: [Opcode; 2], (from, to): Halves, count: Val) -> Halves {
    let beyond = lowerer.binary_with(Sub, count, u32::BITS.into());
    let short_of = lowerer.negate(beyond);
    let kept = instruction(lowerer, along, &[to, count]);
    let (near, far) =
        (instruction(lowerer, against, &[from, short_of]), instruction(lowerer, along, &[from, beyond]));
    let crossed = lowerer.binary(Or, near, far);
    (instruction(lowerer, along, &[from, count]), lowerer.binary(Or, kept, crossed))
}
