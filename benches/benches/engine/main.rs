//! All the benchmarks, in one program so that it can end with their ratios. See `docs/performance.md`.

mod calls;
mod commands;
mod compile;
mod emulators;
mod gpu;
mod gpu_kernels;
mod harness;
mod interrupts;
mod large_guest;
mod memory;
mod parse;
mod plot;
mod process;
mod programs;
mod run;
mod tiny;
mod tradeoff;

use harness::Harness;
use programs::Programs;

fn main() {
    let mut harness = Harness::from_args();
    let programs = Programs::from_environment();
    // This comes first, since a child's peak of memory is at least ours.
    commands::benchmark(&mut harness, &programs);
    compile::benchmark(&mut harness, &programs);
    run::benchmark(&mut harness, &programs);
    tradeoff::benchmark(&mut harness, &programs);
    interrupts::benchmark(&mut harness, &programs);
    tiny::benchmark(&mut harness);
    calls::benchmark(&mut harness);
    memory::benchmark(&mut harness);
    parse::benchmark(&mut harness, &programs);
    emulators::benchmark(&mut harness);
    large_guest::benchmark(&mut harness, &programs);
    gpu::benchmark(&mut harness);
    gpu_kernels::benchmark(&mut harness);
    harness.print_summary();
    programs.print_skipped();
}
