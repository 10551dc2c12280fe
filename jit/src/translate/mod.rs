//! Compiles a guest's hot code for the host, by way of the IR. `docs/translation.md` describes the method.

mod allowance;
pub mod cpu;
mod draft;
#[cfg(feature = "ptx")]
pub mod gpu;

/// The most machine code that one machine or device keeps.
const MOST_CODE_BYTES: usize = 32 << 20;
