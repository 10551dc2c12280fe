//! The handlers that compute one value.

use super::{Handler, specialise};
use crate::operations::Binary::{self, *};
use crate::operations::Unary::{self, *};

/// The handler that writes the value of an expression to its step's result.
macro_rules! computing {
    (|$step:ident, $slots:ident| $value:expr) => {
        |steps, $slots, memory, run| {
            let [$step, next, ..] = steps else { return super::overrun() };
            $slots[$step.result as usize] = $value;
            (next.handler)(&steps[1..], $slots, memory, run)
        }
    };
}

macro_rules! specialise_binary {
    ($constant:ident = $operation:expr => $body:expr) => {
        specialise!($constant: Binary = $operation, [
            Add, Subtract, Multiply, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightUnsigned, Minimum, Maximum,
            Join, Equal, NotEqual, Greater, NotGreater, Above, NotAbove
        ] => $body)
    };
}

pub fn unary(operation: Unary) -> Handler {
    specialise!(OPERATION: Unary = operation, [LeadingZeros, TrailingZeros, CountOnes, ReverseBits, SwapBytes] =>
        computing!(|step, slots| OPERATION.apply(slots[step.first as usize]))
    )
}

pub fn binary(operation: Binary, has_slot: bool) -> Handler {
    specialise_binary!(OPERATION = operation =>
        specialise!(HAS_SLOT: bool = has_slot => computing!(|step, slots| step.apply(slots, OPERATION, HAS_SLOT)))
    )
}

/// `third` gets the high word.
pub fn split(operation: Binary, has_slot: bool) -> Handler {
    specialise_binary!(OPERATION = operation =>
        specialise!(HAS_SLOT: bool = has_slot => computing!(|step, slots| {
            let whole = step.apply(slots, OPERATION, HAS_SLOT);
            slots[step.third as usize] = whole >> 32;
            whole as i32 as i64
        }))
    )
}

pub fn word(operation: Binary, has_slot: bool) -> Handler {
    specialise!(OPERATION: Binary = operation, [Add, Subtract, Multiply, ShiftLeft] =>
        specialise!(HAS_SLOT: bool = has_slot =>
            computing!(|step, slots| step.apply(slots, OPERATION, HAS_SLOT) as i32 as i64)
        )
    )
}

pub fn flag(comparison: Binary, has_slot: bool) -> Handler {
    specialise!(COMPARISON: Binary = comparison, [Equal, NotEqual, Greater, NotGreater, Above, NotAbove] =>
        specialise!(HAS_SLOT: bool = has_slot => computing!(|step, slots| step.apply(slots, COMPARISON, HAS_SLOT) & 1))
    )
}

pub fn multiply_add(has_slot: bool) -> Handler {
    specialise!(HAS_SLOT: bool = has_slot => computing!(|step, slots| {
        Add.apply(slots[step.third as usize], step.apply(slots, Multiply, HAS_SLOT)) as i32 as i64
    }))
}

pub fn select(has_slot: bool) -> Handler {
    specialise!(HAS_SLOT: bool = has_slot => computing!(|step, slots| {
        let holds = slots[step.first as usize] & 1 == 1;
        std::hint::select_unpredictable(holds, step.second(slots, HAS_SLOT), slots[step.third as usize])
    }))
}

/// Shifts left by `third`, and then right by `number`.
pub fn field(is_signed: bool) -> Handler {
    specialise!(IS_SIGNED: bool = is_signed => computing!(|step, slots| {
        let at_top = ShiftLeft.apply(slots[step.first as usize], step.third as i64);
        if IS_SIGNED { ShiftRight } else { ShiftRightUnsigned }.apply(at_top, step.number as i64)
    }))
}
