//! A JIT engine.
