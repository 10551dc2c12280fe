//! What the x86-64 back end gives a run time in its own process.

mod context;
mod polls;
mod sites;

use iced_x86::{Decoder, DecoderOptions, Instruction};
use sedge_ir::{text, verify};
use sedge_isel::x86_64::Features;
use sedge_isel::{Code, Compiler, Environment, JitOptions, Machine, Unsupported};

const MACHINE: Machine = Machine::X86_64(Features::BASELINE);

/// Compiles the last function of a module.
fn try_compile(source: &str, options: JitOptions) -> Result<Code, Unsupported> {
    let module = text::parse(source, MACHINE.layout()).unwrap();
    verify::verify_module(&module, MACHINE.layout()).unwrap();
    Compiler::new(MACHINE, Environment::Jit(options)).compile(&module, module.definitions().last().unwrap())
}

fn compile(source: &str, options: JitOptions) -> Code {
    try_compile(source, options).unwrap()
}

fn decode(code: &Code) -> Vec<Instruction> {
    Decoder::new(64, &code.bytes[..code.text_size as usize], DecoderOptions::NONE).into_iter().collect()
}
