//! For Sedge's own benchmarks. Nothing here is stable.

use std::sync::Arc;

use crate::{Engine, Module, Source};

/// Wraps a module that has passed the verifier.
///
/// # Safety
/// It must indeed have passed.
pub unsafe fn source(engine: &Engine, module: Arc<sedge_ir::Module>) -> Source {
    Source::from_verified(engine, module, None)
}

/// The host address of a function or of data that a compiled module exports.
pub fn address(module: &Module, name: &str) -> Option<*const u8> {
    module.export(name)?.address.map(std::ptr::with_exposed_provenance)
}
