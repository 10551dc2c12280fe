//! Reads, prints and compiles LLVM IR.

#![no_main]

use sedge::Language;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sedge_fuzz::compile(Language::Llvm, bytes);
});
