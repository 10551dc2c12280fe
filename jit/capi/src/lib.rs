//! Sedge's C API, over the public API of the `sedge` crate. `include/sedge.h` documents each function.
//!
//! Only C calls these functions, and it promises what the header asks: that each pointer is null or valid.
//! So a handle is an `Option` of a reference or a `Box`, and [`boundary`] has types for the other pointers.
//! C promises too that the code which it defines is sound, so every definition and call here is unchecked.

mod boundary;
mod build;
mod data;
mod define;
mod engine;
mod error;
mod func;
mod global;
mod names;
mod types;
mod val;
