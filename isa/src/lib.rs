//! Instruction tables and their encoders, one folder for each instruction set, and the assembler.

#![forbid(unsafe_code)]
// The assembler has parts that only some instruction sets use.
#![cfg_attr(
    not(all(feature = "hexagon", feature = "spu", feature = "xcore")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "aarch64")]
pub mod aarch64;
#[cfg(any(feature = "hexagon", feature = "spu", feature = "xcore"))]
pub mod assembler;
#[cfg(feature = "hexagon")]
pub mod hexagon;
mod hooks;
pub mod object;
#[cfg(feature = "ptx")]
pub mod ptx;
#[cfg(feature = "spu")]
pub mod spu;
#[cfg(feature = "x86_64")]
pub mod x86_64;
#[cfg(feature = "xcore")]
pub mod xcore;
