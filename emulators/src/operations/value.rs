//! Values with Rust's operators, so that a meaning reads as arithmetic.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use super::{Binary, Field, Handle, Operations, Routine, Unary};

/// A 64-bit integer that the guest will compute. `>>` keeps the sign.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub operations: &'a dyn Operations,
    pub handle: Handle,
}

/// A value, or a number that stands for one.
pub trait IntoValue<'a> {
    fn into_value(self, operations: &'a dyn Operations) -> Value<'a>;
}

impl<'a> IntoValue<'a> for Value<'a> {
    fn into_value(self, _: &'a dyn Operations) -> Value<'a> {
        self
    }
}

impl<'a, Number: Into<i64>> IntoValue<'a> for Number {
    fn into_value(self, operations: &'a dyn Operations) -> Value<'a> {
        Value { operations, handle: operations.constant(self.into()) }
    }
}

impl<'a> Value<'a> {
    fn with(self, handle: Handle) -> Value<'a> {
        Value { handle, ..self }
    }

    fn handle_of(self, other: impl IntoValue<'a>) -> Handle {
        other.into_value(self.operations).handle
    }

    pub fn unary(self, operation: Unary) -> Value<'a> {
        self.with(self.operations.unary(operation, self.handle))
    }

    pub fn binary(self, operation: Binary, rhs: impl IntoValue<'a>) -> Value<'a> {
        self.with(self.operations.binary(operation, self.handle, self.handle_of(rhs)))
    }

    pub fn field(self, start: u8, bits: u8, is_signed: bool) -> Value<'a> {
        self.with(self.operations.field(Field { start, bits, is_signed }, self.handle))
    }

    /// Its low bits, with their sign.
    pub fn signed(self, bits: u8) -> Value<'a> {
        self.field(0, bits, true)
    }

    pub fn unsigned(self, bits: u8) -> Value<'a> {
        self.field(0, bits, false)
    }

    /// Its low and its high word.
    pub fn split(self) -> [Value<'a>; 2] {
        self.operations.split(self.handle).map(|handle| self.with(handle))
    }

    pub fn select(self, then: impl IntoValue<'a>, otherwise: impl IntoValue<'a>) -> Value<'a> {
        self.with(self.operations.select(self.handle, self.handle_of(then), self.handle_of(otherwise)))
    }

    pub fn abs(self) -> Value<'a> {
        self.max(-self)
    }

    /// A routine's value and flags. The arguments that are left out are zero.
    pub fn call(routine: Routine, given: &[Value<'a>]) -> [Value<'a>; 2] {
        let first = given[0];
        let mut arguments = [first.handle_of(0); 4];
        arguments.iter_mut().zip(given).for_each(|(argument, value)| *argument = value.handle);
        first.operations.call(routine, arguments).map(|handle| first.with(handle))
    }
}

macro_rules! binary_methods {
    ($($method:ident $operation:ident),*) => {
        impl<'a> Value<'a> {$(
            #[doc = concat!("[`Binary::", stringify!($operation), "`].")]
            pub fn $method(self, rhs: impl IntoValue<'a>) -> Value<'a> {
                self.binary(Binary::$operation, rhs)
            }
        )*}
    };
}

binary_methods!(
    shr_unsigned ShiftRightUnsigned, min Minimum, max Maximum, join Join,
    equals Equal, differs NotEqual, greater Greater, above Above
);

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<'a, Rhs: IntoValue<'a>> $name<Rhs> for Value<'a> {
            type Output = Value<'a>;

            fn $method(self, rhs: Rhs) -> Value<'a> {
                self.binary(Binary::$operation, rhs)
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Shl shl ShiftLeft, Shr shr ShiftRight
);

impl<'a> Not for Value<'a> {
    type Output = Value<'a>;

    fn not(self) -> Value<'a> {
        self ^ -1
    }
}

impl<'a> Neg for Value<'a> {
    type Output = Value<'a>;

    fn neg(self) -> Value<'a> {
        0.into_value(self.operations) - self
    }
}
