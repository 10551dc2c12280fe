//! The operations in which the meanings of instructions are written.
