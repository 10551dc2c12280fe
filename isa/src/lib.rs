//! Instruction tables and their encoders, one folder for each instruction set.

#![forbid(unsafe_code)]

pub mod hexagon;
pub mod object;
pub mod x86_64;
