//! Turns the instruction tables that are written as text into constant data, so that a program
//! pays nothing for them at start-up, and a bad row stops the build with its file and line.

mod hexagon;

use std::path::Path;
use std::{env, fs};

fn main() {
    let folder = "src/hexagon/table";
    println!("cargo::rerun-if-changed={folder}");
    let out = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    match hexagon::compile(Path::new(folder)) {
        Ok(code) => fs::write(Path::new(&out).join("hexagon.rs"), code).expect("OUT_DIR is writable"),
        Err(error) => println!("cargo::error={error}"),
    }
}
