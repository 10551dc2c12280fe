//! Loads and runs an `.xe` file.

#![no_main]

use sedge::machine::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sedge_fuzz::load_and_run(Image::from_xe("input", bytes));
});
