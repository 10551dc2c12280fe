//! What each integer operation does to one lane.
//!
//! Operations that only move or mask bits track unspecified bits one by one. For the others, one
//! unspecified bit in an operand makes the whole result unspecified.

use super::{Int, Lane};
use crate::{AtomicOp, BinaryOp, IntCond, OverflowOp, TrapCode, UnaryOp};

pub(super) fn unary(op: UnaryOp, operand: &Lane) -> Lane {
    let (a, width) = (&operand.bits, operand.width());
    let bits = match op {
        UnaryOp::SwapBytes => return operand.rearrange(|bits| reverse_groups(bits, u8::BITS)),
        UnaryOp::ReverseBits => return operand.rearrange(|bits| reverse_groups(bits, 1)),
        UnaryOp::Abs => a.magnitude(),
        UnaryOp::LeadingZeros => Int::new(width, (width - a.significant_bits()).into()),
        UnaryOp::TrailingZeros => Int::new(width, a.trailing_zeros().into()),
        UnaryOp::CountOnes => Int::new(width, a.count_ones().into()),
        _ => unreachable!("`{op}` is a float operation"),
    };
    Lane::exact(bits).only_if(operand.is_exact())
}

fn reverse_groups(bits: &Int, group: u32) -> Int {
    let width = bits.width();
    (0..width / group).fold(Int::zero(width), |reversed, index| {
        &reversed.shl(group) | &bits.lshr(index * group).resize(group).resize(width)
    })
}

/// For a division, [`division_trap`] must have found nothing.
pub(super) fn binary(op: BinaryOp, lhs: &Lane, rhs: &Lane) -> Lane {
    use BinaryOp::*;
    let (a, b) = (&lhs.bits, &rhs.bits);
    let either_unspecified = || &lhs.unspecified | &rhs.unspecified;
    match op {
        And => Lane {
            bits: a & b,
            unspecified: &either_unspecified() & &(&lhs.possible_ones() & &rhs.possible_ones()),
        },
        Or => Lane {
            bits: a | b,
            unspecified: &either_unspecified() & &!&(&lhs.known_ones() | &rhs.known_ones()),
        },
        Xor => Lane { bits: a ^ b, unspecified: either_unspecified() },
        Shl => shift(lhs, rhs, Int::shl),
        LShr => shift(lhs, rhs, Int::lshr),
        AShr => shift(lhs, rhs, Int::ashr),
        ShlUnchecked => shift(lhs, rhs, Int::shl).only_if(is_below_width(b)),
        LShrUnchecked => shift(lhs, rhs, Int::lshr).only_if(is_below_width(b)),
        AShrUnchecked => shift(lhs, rhs, Int::ashr).only_if(is_below_width(b)),
        RotateLeft => funnel_left(lhs, lhs, rhs),
        RotateRight => funnel_right(lhs, lhs, rhs),
        _ => Lane::exact(arithmetic(op, a, b)).only_if(lhs.is_exact() && rhs.is_exact()),
    }
}

fn arithmetic(op: BinaryOp, a: &Int, b: &Int) -> Int {
    use BinaryOp::*;
    let width = a.width();
    let high_half = |product: Int| product.lshr(width).resize(width);
    let pick = |take_a: bool| if take_a { a.clone() } else { b.clone() };
    match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        SMulHigh => high_half(unwrapped(OverflowOp::SMul, a, b)),
        UMulHigh => high_half(unwrapped(OverflowOp::UMul, a, b)),
        SDiv => (&a.magnitude() / &b.magnitude()).negate_if(a.is_negative() != b.is_negative()),
        SRem => (&a.magnitude() % &b.magnitude()).negate_if(a.is_negative()),
        UDiv => a / b,
        URem => a % b,
        SMin => pick(a.cmp_signed(b).is_le()),
        SMax => pick(a.cmp_signed(b).is_ge()),
        UMin => pick(a.cmp_unsigned(b).is_le()),
        UMax => pick(a.cmp_unsigned(b).is_ge()),
        SAddSat => saturate(OverflowOp::SAdd, a, b),
        UAddSat => saturate(OverflowOp::UAdd, a, b),
        SSubSat => saturate(OverflowOp::SSub, a, b),
        USubSat => saturate(OverflowOp::USub, a, b),
        _ => unreachable!("`{op}` is not integer arithmetic"),
    }
}

pub(super) fn division_trap(op: BinaryOp, a: &Int, b: &Int) -> Option<TrapCode> {
    if b.is_zero() {
        Some(TrapCode::DivisionByZero)
    } else if op == BinaryOp::SDiv && *b == Int::ones(b.width()) && *a == Int::signed_min(a.width()) {
        Some(TrapCode::IntegerOverflow)
    } else {
        None
    }
}

/// Whether every target agrees on whether this division traps.
pub(super) fn division_is_decided(op: BinaryOp, lhs: &Lane, rhs: &Lane) -> bool {
    let dividend_matters = op == BinaryOp::SDiv && rhs.bits == Int::ones(rhs.width());
    rhs.is_exact() && (lhs.is_exact() || !dividend_matters)
}

fn is_below_width(count: &Int) -> bool {
    count.saturating_u64() < count.width().into()
}

fn modulo_width(count: &Int) -> u32 {
    let width = count.width();
    (count % &Int::new(width, width.into())).low_u64() as u32
}

fn shift(value: &Lane, count: &Lane, operation: fn(&Int, u32) -> Int) -> Lane {
    let places = modulo_width(&count.bits);
    value.rearrange(|bits| operation(bits, places)).only_if(count.is_exact())
}

pub(super) fn funnel_left(high: &Lane, low: &Lane, count: &Lane) -> Lane {
    let width = high.width();
    high.concat(low).field(width - modulo_width(&count.bits), width).only_if(count.is_exact())
}

pub(super) fn funnel_right(high: &Lane, low: &Lane, count: &Lane) -> Lane {
    high.concat(low).field(modulo_width(&count.bits), high.width()).only_if(count.is_exact())
}

fn extend_for(op: OverflowOp, value: &Int, width: u32) -> Int {
    if op.is_signed() { value.resize_signed(width) } else { value.resize(width) }
}

/// The result at twice the width, where it cannot wrap.
fn unwrapped(op: OverflowOp, a: &Int, b: &Int) -> Int {
    let width = 2 * a.width();
    arithmetic(op.wrapping(), &extend_for(op, a, width), &extend_for(op, b, width))
}

fn overflows(op: OverflowOp, a: &Int, b: &Int) -> bool {
    let whole = unwrapped(op, a, b);
    extend_for(op, &whole.resize(a.width()), whole.width()) != whole
}

pub(super) fn overflow_flag(op: OverflowOp, lhs: &Lane, rhs: &Lane) -> Lane {
    Lane::flag(overflows(op, &lhs.bits, &rhs.bits)).only_if(lhs.is_exact() && rhs.is_exact())
}

fn saturate(op: OverflowOp, a: &Int, b: &Int) -> Int {
    let width = a.width();
    match op {
        _ if !overflows(op, a, b) => arithmetic(op.wrapping(), a, b),
        OverflowOp::UAdd => Int::ones(width),
        OverflowOp::USub => Int::zero(width),
        _ if unwrapped(op, a, b).is_negative() => Int::signed_min(width),
        _ => Int::signed_max(width),
    }
}

pub(super) fn compare(cond: IntCond, lhs: &Lane, rhs: &Lane) -> Lane {
    use IntCond::*;
    let (a, b) = (&lhs.bits, &rhs.bits);
    let order = if cond.is_signed() { a.cmp_signed(b) } else { a.cmp_unsigned(b) };
    let holds = match cond {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        SLt | ULt => order.is_lt(),
        SLe | ULe => order.is_le(),
        SGt | UGt => order.is_gt(),
        SGe | UGe => order.is_ge(),
    };
    let surely_differ = || !binary(BinaryOp::Xor, lhs, rhs).known_ones().is_zero();
    Lane::flag(holds).only_if(lhs.is_exact() && rhs.is_exact() || cond.is_equality() && surely_differ())
}

/// With an unspecified condition, only the bits on which both choices agree stay specified.
pub(super) fn select(cond: &Lane, if_true: &Lane, if_false: &Lane) -> Lane {
    let mut chosen = if cond.bits.is_zero() { if_false.clone() } else { if_true.clone() };
    if !cond.is_exact() {
        chosen.unspecified = binary(BinaryOp::Xor, if_true, if_false).possible_ones();
    }
    chosen
}

pub(super) fn pointer_add(base: &Lane, index: &Lane, scale: u32) -> Lane {
    let width = base.width();
    let offset = &index.bits.resize_signed(width) * &Int::new(width, scale.into());
    Lane::exact(&base.bits + &offset).only_if(base.is_exact() && index.is_exact())
}

/// What an atomic update stores.
pub(super) fn atomic(op: AtomicOp, old: &Lane, operand: &Lane) -> Lane {
    let apply = |op| binary(op, old, operand);
    match op {
        AtomicOp::Exchange => operand.clone(),
        AtomicOp::Add => apply(BinaryOp::Add),
        AtomicOp::Sub => apply(BinaryOp::Sub),
        AtomicOp::And => apply(BinaryOp::And),
        AtomicOp::Nand => binary(BinaryOp::Xor, &apply(BinaryOp::And), &Lane::exact(Int::ones(old.width()))),
        AtomicOp::Or => apply(BinaryOp::Or),
        AtomicOp::Xor => apply(BinaryOp::Xor),
        AtomicOp::SMin => apply(BinaryOp::SMin),
        AtomicOp::SMax => apply(BinaryOp::SMax),
        AtomicOp::UMin => apply(BinaryOp::UMin),
        AtomicOp::UMax => apply(BinaryOp::UMax),
    }
}
