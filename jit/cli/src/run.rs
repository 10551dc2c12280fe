//! `sedge run`.

use std::ffi::OsString;
use std::iter;

use clap::Args;
use sedge::{Options, Target};

use crate::emulate::Emulation;
use crate::{Failure, Input, gpu, process, stop_after_trap};

const EXAMPLES: &str = "\
Examples:
  sedge run hello.ll -- one two
  sedge run --target hexagon --stats hello.ll
  sedge run --target xcore --trace --budget 100000 hello.sir";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    emulation: Emulation,
}

impl Run {
    pub fn execute(self, options: Options) -> Result<i32, Failure> {
        // A signal ends a program, so its loops need not look for an interrupt.
        let options = options.interruptible(false);
        let (engine, source) =
            self.input.read(self.emulation.budget.into_iter().fold(options, Options::budget))?;
        let is_emulated = engine.target().is_emulated();
        if !is_emulated && self.emulation != Emulation::default() {
            return Err(Failure::Other(
                "--budget, --grant, --quantum, --trace and --gdb need an emulated target".into(),
            ));
        }
        if engine.target() == Target::Ptx && self.emulation.needs_processor() {
            return Err(Failure::Other("ptx has no --grant, --quantum or --gdb".into()));
        }
        let program = source.import_process().program()?;
        // A program on the host may end the process itself.
        self.input.print_compile_stats(&engine);
        let argv = iter::once(self.input.file.into_os_string()).chain(self.args);
        if engine.target() == Target::Ptx {
            // SAFETY: the program cannot reach the host.
            let run = || unsafe { program.run(argv) };
            return Ok(gpu::watch(&engine, self.emulation.trace, self.input.stats, run)?);
        }
        if is_emulated {
            return self.emulation.run(program.into_machine(argv)?, self.input.stats);
        }

        process::enlarge_stack();
        process::report_faults();
        sedge::set_fatal_handler(|error| stop_after_trap(error));
        // SAFETY: the user has asked us to run this program, as a shell would.
        let status = unsafe { program.run(argv) };
        if self.input.stats && engine.target() == Target::Interpreter {
            eprintln!("executed-instructions: {}", engine.stats().executed_instructions);
        }
        Ok(status?)
    }
}
