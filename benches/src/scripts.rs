//! Small functions of the kind that a scripting language compiles.

/// A module that exports `@run(i64) -> i64`, which is safe to call with any argument from 0 to `argument`.
pub struct Script {
    pub name: &'static str,
    pub text: &'static str,
    /// Makes it run for some tens of milliseconds.
    pub argument: u64,
    /// The same in an emulator.
    pub emulated_argument: u64,
}

pub const SCRIPTS: [Script; 4] = [
    Script {
        name: "fibonacci",
        text: include_str!("../scripts/fibonacci.sir"),
        argument: 32,
        emulated_argument: 26,
    },
    Script {
        name: "collatz",
        text: include_str!("../scripts/collatz.sir"),
        argument: 50_000,
        emulated_argument: 2_000,
    },
    Script {
        name: "mandelbrot",
        text: include_str!("../scripts/mandelbrot.sir"),
        argument: 300,
        emulated_argument: 30,
    },
    Script {
        name: "bytecode",
        text: include_str!("../scripts/bytecode.sir"),
        argument: 500_000,
        emulated_argument: 30_000,
    },
];
