//! What the benchmarks need in order to give Sedge and Cranelift the same work. `docs/performance.md` has
//! the method and the figures.

pub mod cranelift;
mod jit;
mod scripts;

pub use jit::{Engine, Loaded};
pub use scripts::{SCRIPTS, Script};

use sedge_ir::{DataLayout, Module};

/// Cranelift's JIT runs only on 64-bit hosts.
pub const LAYOUT: DataLayout = DataLayout::LITTLE_64;

/// Reads and verifies `.sir` text, which must be valid.
pub fn read_sir(text: &str) -> Module {
    verified(sedge_ir::text::parse(text, LAYOUT))
}

/// Reads and verifies `.ll` text, which must be valid.
pub fn read_llvm(text: &str) -> Module {
    verified(sedge_ir::llvm::import(text, LAYOUT))
}

fn verified(parsed: Result<Module, sedge_ir::Error>) -> Module {
    let module = parsed.expect("the module parses");
    sedge_ir::verify::verify_module(&module, LAYOUT).expect("the module is valid");
    module
}
