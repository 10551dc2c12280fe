//! `sedge launch`.

mod arguments;

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use sedge::gpu::Extent;
use sedge::internals::parse_extent;
use sedge::{Engine, Module, Options, Target};

use self::arguments::{Argument, Buffers};
use crate::{Failure, gpu, parse_size};

const MOST_WARNINGS: usize = 20;

const EXAMPLES: &str = "\
Examples:
  sedge launch reverse.ptx reverse --grid 1 --block 8 inout:word u32:1
  sedge launch reverse.ptx reverse --grid 1 --block 8 --check --stats in:word u32:1";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Launch {
    /// A .ptx, .sir or .ll file
    file: PathBuf,
    /// The name of a kernel in it
    kernel: String,
    /// How many blocks to run
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extent)]
    grid: Extent,
    /// How many threads each block has
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extent)]
    block: Extent,
    /// The dynamic shared memory of each block
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = parse_shared)]
    shared: u32,
    /// Also stop at a race in shared memory, or a read of memory that nothing has written
    #[arg(long)]
    check: bool,
    /// How many blocks run at once. With 1 the launch is deterministic [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// Stop the kernel after this many warp instructions [default: never]
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// Print each warp instruction on standard error
    #[arg(long)]
    trace: bool,
    /// Print counts and the time on standard error
    #[arg(long)]
    stats: bool,
    /// A number such as u32:5, s32:-1, u64:0 or f32:1.5; in:FILE for a buffer with a file's bytes; inout:FILE for
    /// one that is also saved at the end; out:FILE:BYTES for one that starts as zeros; or a struct of these,
    /// such as u32:5,in:FILE
    #[arg(value_name = "ARG")]
    arguments: Vec<Argument>,
}

impl Launch {
    pub fn execute(self, options: Options) -> Result<i32, Failure> {
        let options = options.check(self.check).budget(self.budget.unwrap_or(u64::MAX));
        let engine =
            Engine::with_options(Target::Ptx, self.threads.into_iter().fold(options, Options::threads))?;
        let module = engine.read(&self.file)?.import_process().define()?;
        print_warnings(&module);
        let kernel = module.kernel_dyn(&self.kernel)?;

        let mut buffers = Buffers::default();
        let passed: Vec<_> =
            self.arguments.iter().map(|it| buffers.pass(&engine, it)).collect::<Result<_, _>>()?;
        let bytes: Vec<_> = passed.iter().map(Vec::as_slice).collect();
        let (launch, start) = (kernel.grid(self.grid).block(self.block).shared(self.shared), Instant::now());
        gpu::watch(&engine, self.trace, self.stats, || launch.launch(&bytes))?;
        if self.stats {
            eprintln!("launch-ns: {}", start.elapsed().as_nanos());
        }
        buffers.save().map(|()| 0)
    }
}

fn print_warnings(module: &Module) {
    module.warnings().take(MOST_WARNINGS).for_each(|warning| eprintln!("{warning}"));
    if let more @ 1.. = module.warnings().len().saturating_sub(MOST_WARNINGS) {
        eprintln!("sedge: and {more} more warnings");
    }
}

fn parse_shared(text: &str) -> Result<u32, &'static str> {
    parse_size(text)?.try_into().map_err(|_| "no block can have that much")
}
