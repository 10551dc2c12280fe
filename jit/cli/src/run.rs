//! `sedge run`.

use std::ffi::OsString;
use std::iter;

use clap::Args;
use sedge::Target;
use sedge::machine::{Image, Machine};

use crate::emulate::Emulation;
use crate::{Failure, Input, process, stop_after_trap};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    emulation: Emulation,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl Run {
    pub fn execute(self) -> Result<i32, Failure> {
        if self.input.file.extension().is_none_or(|extension| extension == "elf") {
            let image = Image::read(&self.input.file)?;
            let mut machine = Machine::new(self.input.target.unwrap_or(image.target()))?;
            machine.load(&image)?;
            machine.start(iter::once(self.input.file.into_os_string()).chain(self.args))?;
            return self.emulation.run(machine, self.input.stats);
        }
        let (engine, source) = self.input.read()?;
        let program = source.import_process().program()?;
        // A program on the host may end the process itself.
        self.input.print_compile_stats(&engine);

        process::enlarge_stack();
        process::report_faults();
        sedge::set_fatal_handler(stop_after_trap);
        let argv = iter::once(self.input.file.into_os_string()).chain(self.args);
        // SAFETY: the user has asked us to run this program, as a shell would.
        let status = unsafe { program.run(argv) };
        if self.input.stats && engine.target() == Target::Interpreter {
            eprintln!("executed-instructions: {}", engine.stats().executed_instructions);
        }
        Ok(status?)
    }
}
