//! All the benchmarks, in one program so that it can end with their ratios. See `docs/performance.md`.

mod calls;
mod compile;
mod emulators;
mod gpu;
mod harness;
mod interrupts;
mod memory;
mod parse;
mod programs;
mod run;
mod tiny;

use harness::Harness;
use programs::Programs;

fn main() {
    let mut harness = Harness::from_args();
    let programs = Programs::from_environment();
    compile::benchmark(&mut harness, &programs);
    run::benchmark(&mut harness, &programs);
    interrupts::benchmark(&mut harness, &programs);
    tiny::benchmark(&mut harness);
    calls::benchmark(&mut harness);
    memory::benchmark(&mut harness);
    parse::benchmark(&mut harness, &programs);
    emulators::benchmark(&mut harness);
    gpu::benchmark(&mut harness);
    harness.print_summary();
    programs.print_skipped();
}
