//! Emulators, which run the bytes in a guest's memory and never see the IR.
//!
//! Each instruction set is a folder with a [`Processor`], and a [`Platform`] that lists it. Everything else here
//! is shared, and an [`Emulator`] joins it up.

#![forbid(unsafe_code)]

pub mod cell;
pub mod elf;
pub mod emulator;
pub mod hexagon;
pub mod image;
pub mod link;
pub mod linux;
pub mod memory;
pub mod operations;
pub mod platform;
pub mod processor;
pub mod ptx;
mod rounding;
pub mod spu;
pub mod translation;
pub mod xcore;
pub mod xmos;

pub use emulator::{Emulator, Stop};
pub use image::Image;
pub use memory::Memory;
pub use platform::Platform;
pub use processor::Processor;
