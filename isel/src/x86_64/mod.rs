//! The x86-64 back end, for the System V ABI.

pub mod emit;
pub mod features;
mod frame;
pub mod inst;
pub mod listing;
mod operands;
pub mod registers;
