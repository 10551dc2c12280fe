//! Kernels on the simulated GPU.

mod compiled;
mod launches;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod translation;
mod watching;

use sedge::gpu::Kernel;
use sedge::{Engine, Language, Module, Options, Ptr, Source, Target};

const KERNELS: &str = include_str!("kernels.ptx");

fn read(options: Options) -> (Engine, Source) {
    let engine = Engine::with_options(Target::Ptx, options).unwrap();
    let source = engine.parse(Language::Assembly, "kernels.ptx", KERNELS).unwrap();
    (engine, source)
}

fn load(options: Options) -> (Engine, Module) {
    let (engine, source) = read(options);
    (engine, source.define().unwrap())
}

fn scale(module: &Module) -> Kernel<fn(Ptr<f32>, f32)> {
    module.kernel("scale").unwrap()
}

/// The number of the first line that has some text.
fn line_of(text: &str) -> u32 {
    KERNELS.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}
