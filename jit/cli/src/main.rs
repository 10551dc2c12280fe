//! The `sedge` command. `docs/cli.md` is its manual.

mod allocator;
mod compile;
mod completions;
mod emulate;
mod explore;
mod files;
mod fuzz;
mod gpu;
mod launch;
mod process;
mod reduce;
mod repl;
mod run;
mod test;
mod trial;
mod verify;

use std::num::NonZero;
use std::path::PathBuf;
use std::{io, panic};

use clap::{Args, CommandFactory, Parser, Subcommand};
use sedge::machine::Image;
use sedge::{Cpu, Engine, Error, Floats, Options, Source, Target, Translation, internals};

use process::{OWN_ERROR, TRAPPED};

/// The extensions of the files that are text.
const TEXTS: [&str; 4] = ["sir", "ll", "s", "ptx"];

const EXAMPLES: &str = "\
Examples:
  sedge run hello.ll
  sedge compile --target hexagon --emit asm hello.ll
  sedge help launch";

/// Runs, compiles and tests Sedge IR (.sir) and LLVM IR (.ll).
#[derive(Parser)]
#[command(name = "sedge", version, after_help = EXAMPLES)]
struct Sedge {
    #[command(subcommand)]
    command: Command,
    /// In run, launch, test and repl, only interpret: do not compile a guest's hot code for this machine
    #[arg(long, global = true, help_heading = "Emulated targets")]
    no_translate: bool,
    /// In run, launch, test and repl, compile all guest code that runs twice, which tests the translator
    #[arg(long, global = true, help_heading = "Emulated targets", conflicts_with = "no_translate")]
    translate_eagerly: bool,
}

impl Sedge {
    fn options(&self) -> Options {
        Options::default().translation(match self {
            Sedge { no_translate: true, .. } => Translation::Off,
            Sedge { translate_eagerly: true, .. } => Translation::Eager,
            _ => Translation::Hot,
        })
    }
}

#[derive(Subcommand)]
enum Command {
    /// Run a module's `main`, and exit with its status
    Run(run::Run),
    /// Write one stage of a module's compilation
    Compile(compile::Compile),
    /// Write a web page that follows each function from its IR to its bytes
    Explore(explore::Explore),
    /// Run a PTX kernel over a grid of threads, on a simulated GPU
    Launch(launch::Launch),
    /// Define and call functions at a prompt
    Repl(repl::Repl),
    /// Run file tests on every target that this machine can run
    Test(test::Test),
    /// Run a module on every target that it fits, and compare each with the interpreter
    Verify(verify::Verify),
    /// Compare every target with the interpreter on random programs
    Fuzz(fuzz::Fuzz),
    /// Shrink a module on which a target differs from the interpreter, and write it as a file test
    Reduce(reduce::Reduce),
    /// Write the script with which a shell completes these commands
    Completions(completions::Completions),
}

/// A module, and what to compile it for.
#[derive(Args)]
struct Input {
    /// x86_64, aarch64, hexagon, xcore, spu, ptx or interpreter [default: this machine, or what an ELF, .xe or .ptx file is for]
    #[arg(long)]
    target: Option<Target>,
    /// host, baseline, x86-64-v2, x86-64-v3 or armv8.1-a [default: host to run, baseline to compile]
    #[arg(long)]
    cpu: Option<Cpu>,
    /// ieee, or native for the SPU's bare float instructions
    #[arg(long, default_value_t)]
    floats: Floats,
    /// Promote stack slots, inline small functions, and remove redundant loads and dead code
    #[arg(long)]
    optimize: bool,
    /// The most threads to compile on [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// The memory of an emulated target, such as 65536, 64K or 2M [default: 16M on xcore, 1024M on hexagon]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    memory: Option<u64>,
    /// Print counts and times on standard error
    #[arg(long)]
    stats: bool,
    /// A .sir or .ll file, or for an emulated target a .s, .ptx, ELF or .xe file
    file: PathBuf,
}

impl Input {
    /// The source is never dropped, since the process ends sooner than it could be.
    fn read(&self, options: Options) -> Result<(Engine, &'static mut Source), Failure> {
        let options =
            self.cpu.into_iter().fold(options.floats(self.floats).optimize(self.optimize), Options::cpu);
        let options = self.memory.into_iter().fold(options, Options::memory);
        let has_extension = |wanted| internals::has_extension(&self.file, wanted);
        let image = if TEXTS.into_iter().any(has_extension) { None } else { Some(Image::read(&self.file)?) };
        let usual = if has_extension("ptx") { Target::Ptx } else { Target::HOST };
        let target = self.target.or(image.as_ref().map(Image::target)).unwrap_or(usual);
        if self.memory.is_some() && !target.is_emulated() {
            return Err(Failure::Other("--memory needs an emulated target".into()));
        }
        let engine = Engine::with_options(target, self.threads.into_iter().fold(options, Options::threads))?;
        let source = image.map_or_else(|| engine.read(&self.file), |image| engine.read_image(&image))?;
        Ok((engine, Box::leak(Box::new(source))))
    }

    fn print_compile_stats(&self, engine: &Engine) {
        if self.stats {
            let stats = engine.stats();
            eprintln!("ir-instructions: {}", stats.ir_instructions);
            eprintln!("compile-ns: {}", stats.compile_time.as_nanos());
            eprintln!("code-bytes: {}", stats.code_bytes);
        }
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let units = [("K", 1 << 10), ("M", 1 << 20)];
    let scaled = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (digits, unit) = scaled.unwrap_or((text, 1));
    let size = digits.parse::<u64>().ok().and_then(|count| count.checked_mul(unit));
    size.ok_or("expected a number of bytes, which may end in K or M")
}

/// Why a command could not do its work.
enum Failure {
    Engine(Error),
    /// Standard output takes no more.
    Output(io::Error),
    Other(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Engine(error)
    }
}

impl Failure {
    fn io(action: &str, path: &std::path::Path, cause: io::Error) -> Failure {
        Failure::Other(format!("cannot {action} {}: {cause}", path.display()))
    }

    fn no_child(cause: io::Error) -> Failure {
        Failure::Other(format!("cannot start a child process: {cause}"))
    }
}

fn main() {
    process::end_on_broken_pipe();
    let sedge = Sedge::try_parse().unwrap_or_else(|error| {
        let _ = error.print();
        std::process::exit(if error.use_stderr() { OWN_ERROR } else { 0 })
    });
    let options = sedge.options();
    let outcome = panic::catch_unwind(|| match sedge.command {
        Command::Run(run) => run.execute(options),
        Command::Compile(compile) => compile.execute(),
        Command::Explore(explore) => explore.execute(),
        Command::Launch(launch) => launch.execute(options),
        Command::Repl(repl) => repl.execute(options),
        Command::Test(test) => test.execute(options),
        Command::Verify(verify) => verify.execute(),
        Command::Fuzz(fuzz) => fuzz.execute(),
        Command::Reduce(reduce) => reduce.execute(),
        Command::Completions(completions) => completions.execute(Sedge::command()),
    });
    let complaint = match outcome {
        Ok(Ok(status)) => std::process::exit(status),
        Ok(Err(Failure::Engine(error @ Error::Trap(_)))) => stop_after_trap(&error),
        Ok(Err(Failure::Engine(Error::Invalid(fault)))) if fault.location().is_some() => format!("{fault}\n"),
        Ok(Err(Failure::Engine(error))) => format!("sedge: error: {error}\n"),
        Ok(Err(Failure::Output(cause))) => {
            format!("sedge: error: cannot write to standard output: {cause}\n")
        }
        Ok(Err(Failure::Other(cause))) => format!("sedge: error: {cause}\n"),
        // The panic has printed its message.
        Err(_) => String::new(),
    };
    process::complain_at_once(&complaint);
    std::process::exit(OWN_ERROR)
}

fn stop_after_trap(error: &Error) -> ! {
    process::flush_output();
    process::complain_at_once(&format!("sedge: {error}\n"));
    process::exit_at_once(TRAPPED)
}
