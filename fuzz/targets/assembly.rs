//! Assembles, loads and runs text on each emulated processor.

#![no_main]

use sedge::machine::Image;
use sedge_fuzz::{PROCESSORS, load_and_run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    for target in PROCESSORS {
        load_and_run(Image::assemble(target, "input", text));
    }
});
