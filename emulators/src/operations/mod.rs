//! The operations in which the meanings of instructions are written.
//!
//! A meaning does not compute. It is run once, when its instruction is decoded, and tells an [`Operations`]
//! what the instruction will do. It cannot see a guest's values, so it cannot branch on one: it selects
//! between values, and guards its effects. What it tells is recorded as a [`graph`], which the
//! [`Interpreter`] turns into steps that compute values, and a translator into IR.
//!
//! Every value is a 64-bit integer. A register holds a *word*, which is 32 bits with the sign extended, so
//! a meaning has room to do exact arithmetic and leaves the wrapping to the write. A condition holds if its
//! bit 0 is set.

mod arithmetic;
pub mod graph;
mod interpreter;
mod simplify;
mod value;

pub use self::arithmetic::{Binary, Field, Unary};
pub use self::interpreter::{Describe, Described, Interpreter, MAX_REGISTERS};
pub use self::value::{IntoValue, Value};
use crate::memory::Access;
use crate::processor::Exception;

/// Receives the meaning of one packet, or of one instruction where there are no packets.
///
/// Accesses and exceptions come first, in the order given. If none of them ends the run, all the writes land
/// together, and then the first jump whose guard holds is taken. So a packet that faults changes nothing,
/// provided that whatever follows a store has been [checked](Operations::check) before it.
pub trait Operations {
    fn constant(&self, value: i64) -> Handle;

    /// The word that a register held before the packet.
    fn read(&self, register: usize) -> Handle;

    /// Keeps the low 32 bits. A packet writes each register at most once.
    fn write(&self, register: usize, value: Handle);

    fn unary(&self, operation: Unary, value: Handle) -> Handle;

    fn binary(&self, operation: Binary, lhs: Handle, rhs: Handle) -> Handle;

    fn field(&self, field: Field, value: Handle) -> Handle;

    /// The low and the high word.
    fn split(&self, value: Handle) -> [Handle; 2];

    fn select(&self, condition: Handle, then: Handle, otherwise: Handle) -> Handle;

    fn call(&self, routine: Routine, arguments: [Handle; 4]) -> [Handle; 2];

    /// The result is unspecified if the guard does not hold.
    fn load(&self, place: Place, is_signed: bool) -> Handle;

    fn store(&self, place: Place, value: Handle);

    /// Faults if the access would, and does nothing else.
    fn check(&self, place: Place, access: Access);

    fn raise(&self, guard: Handle, exception: Exception);

    fn jump(&self, guard: Handle, target: Handle);

    /// Ends the run after this packet, which does not jump.
    fn system_call(&self);
}

/// What an [`Operations`] calls a value, until the end of the packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub u32);

/// A pure function, for what is too intricate to spell out in operations. Its second result, which is
/// often flags, is wrapped to a word.
pub type Routine = fn(i64, i64, i64, i64) -> (i64, i64);

/// Some little-endian bytes of memory, which are touched only if the guard holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub guard: Handle,
    /// Only its low 32 bits count.
    pub address: Handle,
    /// 1, 2, 4 or 8.
    pub bytes: u8,
}
