//! `sedge completions`.

use std::any::TypeId;
use std::fmt::Display;
use std::path::Path;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, ValueHint};
use clap_complete::Shell;
use sedge::{Target, internals};

use crate::{Failure, files};

const EXAMPLES: &str = "\
Examples:
  sedge completions bash > ~/.local/share/bash-completion/completions/sedge
  sedge completions zsh > ~/.zfunc/_sedge
  sedge completions fish > ~/.config/fish/completions/sedge.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that is to read them
    shell: Shell,
}

impl Completions {
    pub fn execute(self, sedge: clap::Command) -> Result<i32, Failure> {
        let mut sedge = sedge.mut_subcommands(|command| command.mut_args(offer_names).mut_args(hint));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut sedge, "sedge", &mut script);
        files::write_output(Path::new("-"), 0, &script).map(|()| 0)
    }
}

/// The library's types parse themselves, so `clap` does not know their names.
fn offer_names(arg: Arg) -> Arg {
    let arg = offer(arg, Target::ALL);
    let arg = offer(arg, internals::CPUS);
    offer(arg, internals::FLOATS)
}

fn offer<T: Display + 'static>(arg: Arg, values: &[T]) -> Arg {
    if arg.get_value_parser().type_id() != TypeId::of::<T>() {
        return arg;
    }
    arg.value_parser(PossibleValuesParser::new(values.iter().map(T::to_string)))
}

/// Without a hint, a shell offers files for any option.
fn hint(arg: Arg) -> Arg {
    let hint = match arg.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
        Some("OUT") => ValueHint::FilePath,
        Some("DIR" | "FOLDER") if !arg.is_positional() => ValueHint::DirPath,
        Some("N" | "A-B" | "BYTES" | "NAME" | "PORT" | "SECONDS" | "TEXT" | "X[,Y[,Z]]") => ValueHint::Other,
        _ => return arg,
    };
    arg.value_hint(hint)
}
