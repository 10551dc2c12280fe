//! The machine code that differs between hosts.

#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "no_back_end.rs")]
mod this_host;

pub use this_host::*;
