//! `sedge compile`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sedge::Options;

use crate::files::{self, EXECUTE_FOR_ALL, READ_WRITE_FOR_ALL};
use crate::{Failure, Input};

const EXAMPLES: &str = "\
Examples:
  sedge compile --emit dag hello.sir
  sedge compile --target aarch64 --emit obj hello.ll -o hello.o
  sedge compile --target hexagon --emit exe hello.ll -o hello";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    #[command(flatten)]
    input: Input,
    /// The stage to write
    #[arg(long)]
    emit: Stage,
    /// Write the DAG for Graphviz, as an output that ends in .dot also does
    #[arg(long)]
    graphviz: bool,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// Sedge IR
    Ir,
    /// The selection DAG, before and after lowering
    Dag,
    /// Assembly, or PTX
    Asm,
    /// An ELF object file
    Obj,
    /// A static ELF executable, for an emulated processor
    Exe,
}

impl Compile {
    pub fn execute(self) -> Result<i32, Failure> {
        let to_stdout = self.output == Path::new("-");
        if self.graphviz && self.emit != Stage::Dag {
            return Err(Failure::Other("--graphviz needs --emit dag".into()));
        }
        if matches!(self.emit, Stage::Obj | Stage::Exe) && to_stdout && io::stdout().is_terminal() {
            return Err(Failure::Other("an ELF file is not text: name a file with -o".into()));
        }
        files::keep_apart(&self.input.file, &self.output)?;
        let is_graph = self.graphviz || self.output.extension().is_some_and(|extension| extension == "dot");
        let (engine, source) = self.input.read(Options::default())?;
        let bytes = match self.emit {
            Stage::Ir if !source.is_ir() => {
                return Err(Failure::Other(format!(
                    "{}: it is machine code already",
                    self.input.file.display()
                )));
            }
            Stage::Ir => source.to_ir().into_bytes(),
            Stage::Dag if is_graph => source.to_graphviz()?.into_bytes(),
            Stage::Dag => source.to_dag()?.into_bytes(),
            Stage::Asm => source.to_assembly()?.into_bytes(),
            Stage::Obj => source.to_object()?,
            Stage::Exe => source.to_executable()?,
        };
        let mode = READ_WRITE_FOR_ALL | if self.emit == Stage::Exe { EXECUTE_FOR_ALL } else { 0 };
        files::write_output(&self.output, mode, &bytes)?;
        self.input.print_compile_stats(&engine);
        Ok(0)
    }
}
