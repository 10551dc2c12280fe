//! Emulators, which run the bytes in a guest's memory and never see the IR.
//!
//! Each instruction set is a folder with a [`Processor`]. Everything else here is shared.

#![forbid(unsafe_code)]

pub mod hexagon;
pub mod memory;
pub mod operations;
pub mod processor;

pub use memory::Memory;
pub use processor::Processor;
