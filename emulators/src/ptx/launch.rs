//! What a launch is given, what it gives back, and why it may be refused.

use std::io::Write;
use std::ops::{AddAssign, ControlFlow};

use super::program::Definition;
use super::report::counted;
use super::{Error, HostCall, MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID, MAX_SHARED_BYTES, Observer, Report};

const DEFAULT_STACK_BYTES: u32 = 16 << 20;

/// Serves the calls of host functions, for one thread at a time. To break ends the launch.
pub type Host<'a> = dyn FnMut(&mut HostCall<'_>) -> ControlFlow<()> + Send + 'a;

pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// The little-endian bytes of each parameter.
    pub arguments: &'a [&'a [u8]],
    /// In warp instructions. It is exact on one thread of the host, and several may overrun it a little.
    pub budget: u64,
    /// Each thread of the host asks this often. If it says so, the launch ends as if the budget were spent.
    pub is_interrupted: fn() -> bool,
    /// How many threads of the host may run blocks. One is deterministic, and an observer or a trace implies it.
    pub threads: usize,
    /// Looks for races in shared memory, and for reads of memory that was never written.
    pub check: bool,
    /// For each thread's local memory and registers. Threads of a large block get less.
    pub stack_bytes: u32,
    /// Where `vprintf` writes.
    pub output: Option<&'a mut (dyn Write + Send)>,
    pub host: Option<&'a mut Host<'a>>,
    pub observer: Option<&'a mut dyn Observer>,
    pub trace: Option<&'a mut dyn Write>,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Launch {
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            arguments: &[],
            budget: u64::MAX,
            is_interrupted: || false,
            threads: 1,
            check: false,
            stack_bytes: DEFAULT_STACK_BYTES,
            output: None,
            host: None,
            observer: None,
            trace: None,
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub counts: Counts,
    /// How many of the warp instructions ran as translated code.
    pub translated: u64,
    /// Why the grid did not finish, if it did not.
    pub stop: Option<Box<Report>>,
}

/// An instruction counts even if its guard does not hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub warp_instructions: u64,
    pub thread_instructions: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.warp_instructions += other.warp_instructions;
        self.thread_instructions += other.thread_instructions;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("line {}: {}", .0.line, .0)]
    Unsupported(Error),
    #[error("`{0}` is not a kernel")]
    NotAKernel(String),
    #[error("there is no device function at {0:#x}")]
    NoFunction(u64),
    #[error("`{function}` takes {}, but was given {found}", counted(*wanted as u64, "argument"))]
    ArgumentCount { function: String, wanted: usize, found: usize },
    /// The position counts from 1.
    #[error("argument {position} of `{function}` must have {}, but has {found}", counted(*wanted as u64, "byte"))]
    ArgumentSize { function: String, position: usize, wanted: usize, found: usize },
    #[error("{0}")]
    Shape(String),
}

impl Launch<'_> {
    pub(super) fn block_threads(&self) -> u64 {
        volume(self.block)
    }

    pub(super) fn validate(&self, function: &Definition) -> Result<(), Refusal> {
        let (wanted, found) = (function.parameters.len(), self.arguments.len());
        if wanted != found {
            return Err(Refusal::ArgumentCount { function: function.name.clone(), wanted, found });
        }
        for (position, (parameter, argument)) in (1..).zip(function.parameters.iter().zip(self.arguments)) {
            let (wanted, found) = (parameter.bytes as usize, argument.len());
            if wanted != found {
                return Err(Refusal::ArgumentSize {
                    function: function.name.clone(),
                    position,
                    wanted,
                    found,
                });
            }
        }
        self.validate_shape(function).map_err(Refusal::Shape)
    }

    fn validate_shape(&self, function: &Definition) -> Result<(), String> {
        for (what, shape, limits) in [("grid", self.grid, MAX_GRID), ("block", self.block, MAX_BLOCK)] {
            for ((axis, extent), limit) in "xyz".chars().zip(shape).zip(limits) {
                if !(1..=limit).contains(&extent) {
                    return Err(format!("the {what}'s {axis} is {extent}, but must be from 1 to {limit}"));
                }
            }
        }
        let (name, threads) = (&function.name, self.block_threads());
        let most = function.largest_block.map_or(u64::MAX, volume).min(MAX_BLOCK_THREADS.into());
        let shared_bytes = function.shared_bytes + u64::from(self.shared_bytes);
        if threads > most {
            Err(format!("the block has {threads} threads, but `{name}` can have at most {most}"))
        } else if let Some([x, y, z]) = function.required_block.filter(|&required| required != self.block) {
            Err(format!("`{name}` requires a block of {x},{y},{z}"))
        } else if shared_bytes > MAX_SHARED_BYTES.into() {
            Err(format!(
                "the block needs {shared_bytes} bytes of shared memory, but can have at most {MAX_SHARED_BYTES}"
            ))
        } else {
            Ok(())
        }
    }
}

pub fn volume(shape: [u32; 3]) -> u64 {
    shape.into_iter().fold(1, |product, extent| product.saturating_mul(extent.into()))
}

/// The coordinates of the thread or block with this number, where x varies fastest.
pub fn coordinates(number: u64, shape: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = shape.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|coordinate| coordinate as u32)
}
