//! Benchmarks of Sedge beside Cranelift.
