//! The x86-64 back end, for the System V ABI.

pub mod features;
pub mod inst;
mod operands;
pub mod registers;
