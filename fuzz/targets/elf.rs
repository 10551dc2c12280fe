//! Loads and runs an ELF file.

#![no_main]

use sedge::machine::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sedge_fuzz::load_and_run(Image::from_bytes("input", bytes));
});
