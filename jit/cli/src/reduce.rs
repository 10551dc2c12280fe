//! `sedge reduce`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use indicatif::ProgressBar;
use sedge::{Error, Floats, Target, internals};

use crate::trial::{self, Fault, Kind, Setting, instruction_count};
use crate::{Failure, files, process};

const NO_FAULT: i32 = 1;

const EXAMPLES: &str = "\
Examples:
  sedge reduce --target spu --floats native third.sir -o small.sir";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Reduce {
    /// Only this target
    #[arg(long)]
    target: Option<Target>,
    /// ieee, or native for the SPU's bare float instructions
    #[arg(long, default_value_t)]
    floats: Floats,
    /// The file test to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// A .sir or .ll file
    file: PathBuf,
}

impl Reduce {
    pub fn execute(self) -> Result<i32, Failure> {
        process::enlarge_stack();
        let Some(fault) = self.find_fault()? else {
            eprintln!("sedge: no target differs from the interpreter, so there is nothing to reduce");
            return Ok(NO_FAULT);
        };
        let (spinner, before) = (ProgressBar::new_spinner(), instruction_count(&fault.module));
        let show = |module: &_| {
            spinner.set_message(format!("{} of {before} instructions", instruction_count(module)))
        };
        let fault = fault.shrunk(show).map_err(Failure::no_child)?;
        spinner.finish_and_clear();
        files::write_output(&self.output, files::READ_WRITE_FOR_ALL, fault.to_file_test().as_bytes())?;
        Ok(0)
    }

    /// It is an error if no target can be compared.
    fn find_fault(&self) -> Result<Option<Fault>, Failure> {
        let (mut obstacle, mut was_compared) = (None, false);
        for target in trial::targets(self.target)? {
            let module = match Setting::plain(target, self.floats).engine()?.read(&self.file) {
                Ok(source) if source.is_ir() => Arc::unwrap_or_clone(internals::module(&source)),
                Ok(_) => return Err(Failure::Other("only a .sir or a .ll file can be reduced".into())),
                Err(error @ Error::Invalid(_)) => {
                    obstacle.get_or_insert(error.into());
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            for setting in Setting::all(target, self.floats) {
                let finding = trial::check(setting, &module).map_err(Failure::no_child)?;
                match finding.kind {
                    Kind::Agrees => was_compared = true,
                    Kind::Undecided | Kind::Refused => {
                        obstacle.get_or_insert(Failure::Other(format!("{setting}: {}", finding.text)));
                    }
                    Kind::Differs | Kind::Crashes | Kind::Hangs => {
                        return Ok(Some(Fault { setting, module, finding }));
                    }
                }
            }
        }
        obstacle.filter(|_| !was_compared).map_or(Ok(None), Err)
    }
}
