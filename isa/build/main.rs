//! Turns the instruction tables that are written as text into constant data, so that a program
//! pays nothing for them at start-up, and a bad row stops the build with its file and line.

#[cfg(feature = "hexagon")]
mod hexagon;

const HEXAGON_TABLE: &str = "src/hexagon/table";

fn main() {
    println!("cargo::rerun-if-changed={HEXAGON_TABLE}");
    #[cfg(feature = "hexagon")]
    match hexagon::compile(HEXAGON_TABLE.as_ref()) {
        Ok(code) => {
            let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
            std::fs::write(out.join("hexagon.rs"), code).expect("OUT_DIR is writable");
        }
        Err(error) => println!("cargo::error={error}"),
    }
}
