//! Loads and runs an `.xe` file.

#![no_main]

use sedge::machine::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Anything else would be read as ELF, which has a target of its own.
    if bytes.starts_with(b"XMOS") {
        sedge_fuzz::load_and_run(Image::from_bytes("input", bytes));
    }
});
