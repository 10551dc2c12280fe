//! `sedge compile`.

use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::{Failure, Input};

/// As for any new file, the user's mask narrows this.
const READ_WRITE_FOR_ALL: u32 = 0o666;
const EXECUTE_FOR_ALL: u32 = 0o111;

#[derive(Args)]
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
    /// Assembly
    Asm,
    /// An ELF object file
    Obj,
    /// A static ELF executable, for an emulated target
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
        let is_graph = self.graphviz || self.output.extension().is_some_and(|extension| extension == "dot");
        let (engine, source) = self.input.read()?;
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
        let written = if to_stdout { write_stdout(&bytes) } else { replace_file(&self.output, &bytes, mode) };
        written.map_err(|cause| Failure::io("write", &self.output, cause))?;
        self.input.print_compile_stats(&engine);
        Ok(0)
    }
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// Leaves either the old file or the whole new one. A device or a pipe is written to, and a link is followed.
fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        let execute = file.as_file().metadata()?.permissions().mode() & EXECUTE_FOR_ALL;
        file.as_file().set_permissions(Permissions::from_mode(old.permissions().mode() | execute))?;
    }
    file.write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
