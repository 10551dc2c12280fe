//! The Linux system calls that a static C program needs: console, memory, clocks, exit, and files.
//!
//! The numbers and records are those of Linux's generic interface, for 32 bits and little-endian. No call blocks
//! but on a console that the user supplied. Each says what its work cost, so a budget bounds that work too.

mod console;
mod errno;
pub(crate) mod files;
mod heap;
mod start;
mod streams;

use std::ops::Range;
use std::path::Path;
use std::time::{Instant, SystemTime};
use std::{io, mem};

pub use self::console::{Console, Sink};
pub(crate) use self::errno::Errno;
use self::errno::Outcome;
use self::files::Files;
pub use self::heap::Heap;
pub use self::start::{Arguments, push_arguments};
use crate::emulator::WORD_SIZE;
use crate::memory::{Access, Memory};

pub(crate) mod number {
    pub const FCNTL: u32 = 25;
    pub const IOCTL: u32 = 29;
    pub const MKDIRAT: u32 = 34;
    pub const UNLINKAT: u32 = 35;
    pub const RENAMEAT: u32 = 38;
    pub const FACCESSAT: u32 = 48;
    pub const OPENAT: u32 = 56;
    pub const CLOSE: u32 = 57;
    pub const LLSEEK: u32 = 62;
    pub const READ: u32 = 63;
    pub const WRITE: u32 = 64;
    pub const READV: u32 = 65;
    pub const WRITEV: u32 = 66;
    pub const EXIT: u32 = 93;
    pub const EXIT_GROUP: u32 = 94;
    pub const SET_TID_ADDRESS: u32 = 96;
    pub const SCHED_GETAFFINITY: u32 = 123;
    pub const KILL: u32 = 129;
    pub const TKILL: u32 = 130;
    pub const TGKILL: u32 = 131;
    pub const RT_SIGPROCMASK: u32 = 135;
    pub const GETPID: u32 = 172;
    pub const GETTID: u32 = 178;
    pub const BRK: u32 = 214;
    pub const MUNMAP: u32 = 215;
    pub const MMAP2: u32 = 222;
    pub const MPROTECT: u32 = 226;
    pub const STATX: u32 = 291;
    pub const CLOCK_GETTIME64: u32 = 403;

    pub const WITH_PATHS: [u32; 6] = [MKDIRAT, UNLINKAT, RENAMEAT, FACCESSAT, OPENAT, STATX];
}

/// The guest is the only process that it can see.
const PROCESS_ID: u32 = 1;
/// As a set of processors.
const ONE_PROCESSOR: u32 = 0b1;
const CLOCK_REALTIME: u32 = 0;
const CLOCK_REALTIME_COARSE: u32 = 5;
const CLOCK_BOOTTIME: u32 = 7;

/// Paths are read, and looked up by the host.
const PATH_COST: u64 = 1000;

pub struct Linux {
    pub console: Console,
    pub(crate) heap: Heap,
    files: Files,
    first_clock_reading: Option<Instant>,
    /// Of the call in progress.
    cost: u64,
}

/// What came of a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Served {
    /// The cost is in instructions of the budget.
    Returned {
        result: u32,
        cost: u64,
    },
    Exited(i32),
    /// The program sent itself this signal, as `abort` does.
    Signalled(u32),
}

impl Linux {
    /// `mmap` finds room in the area.
    pub fn new(area: Range<u32>) -> Linux {
        let (console, files, first_clock_reading, cost) = Default::default();
        Linux { console, heap: Heap::new(area), files, first_clock_reading, cost }
    }

    /// Makes a folder of the host the guest's root and working folder. No path leads out of it.
    pub fn grant(&mut self, folder: &Path) -> io::Result<()> {
        self.files.grant(folder)
    }

    pub fn serve(&mut self, memory: &mut Memory, call: u32, [a, b, c, d, e]: [u32; 5]) -> Served {
        if number::WITH_PATHS.contains(&call) {
            self.cost += PATH_COST;
        }
        let outcome = match call {
            number::EXIT | number::EXIT_GROUP => return Served::Exited((a as u8).into()),
            number::KILL | number::TKILL if a == PROCESS_ID && b != 0 => return Served::Signalled(b),
            number::TGKILL if b == PROCESS_ID && c != 0 => return Served::Signalled(c),
            number::SET_TID_ADDRESS | number::GETPID | number::GETTID => Ok(PROCESS_ID),
            // No signal is ever delivered, so there is nothing to block.
            number::RT_SIGPROCMASK => Ok(0),
            number::SCHED_GETAFFINITY if b < WORD_SIZE => Err(Errno::INVAL),
            number::SCHED_GETAFFINITY => put(memory, c, &ONE_PROCESSOR.to_le_bytes()).and(Ok(WORD_SIZE)),
            number::CLOCK_GETTIME64 => self.clock(memory, a, b),

            number::READ => self.read(memory, a, &[(b, c)]),
            number::WRITE => self.write(memory, a, &[(b, c)]),
            number::READV => self.vectors(memory, b, c).and_then(|parts| self.read(memory, a, &parts)),
            number::WRITEV => self.vectors(memory, b, c).and_then(|parts| self.write(memory, a, &parts)),
            number::IOCTL => self.files.get(a).and(Err(Errno::NOTTY)),
            number::FCNTL => self.files.control(a, b),
            number::OPENAT => self.files.open(memory, a, b, c),
            number::CLOSE => self.files.close(a),
            number::LLSEEK => {
                let position = self.files.seek(a, i64::from(b as i32) << u32::BITS | i64::from(c), e);
                position.and_then(|position| put(memory, d, &position.to_le_bytes()))
            }
            number::STATX => self.files.status(memory, a, b, e),
            number::MKDIRAT => self.files.make_folder(memory, a, b),
            number::RENAMEAT => self.files.rename(memory, (a, b), (c, d)),
            number::FACCESSAT => self.files.access(memory, a, b, c),
            number::UNLINKAT => self.files.remove(memory, a, b, c),

            number::BRK => Ok(self.set_break(memory, a)),
            number::MMAP2 => self.map(memory, a, b, c, d),
            number::MUNMAP => self.unmap(memory, a, b),
            number::MPROTECT => self.protect(memory, a, b, c),
            _ => Err(Errno::NOSYS),
        };
        Served::Returned { result: outcome.unwrap_or_else(Errno::negated), cost: mem::take(&mut self.cost) }
    }

    /// Serves a call on files for a guest that has other numbers for them, and takes its cost off the budget.
    pub(crate) fn serve_for_other_system(
        &mut self,
        memory: &mut Memory,
        call: u32,
        arguments: [u32; 5],
        budget: &mut u64,
    ) -> Outcome {
        let Served::Returned { result, cost } = self.serve(memory, call, arguments) else {
            unreachable!("no call on files ends a program")
        };
        *budget = budget.saturating_sub(cost);
        Errno::check(result)
    }

    /// Gives the new position, for a guest whose offsets have 32 bits.
    pub(crate) fn seek(&mut self, descriptor: u32, offset: i32, from: u32) -> Outcome {
        self.files.seek(descriptor, offset.into(), from)?.try_into().map_err(|_| Errno::INVAL)
    }

    /// All the clocks but the calendar's start when one is first read.
    fn clock(&mut self, memory: &mut Memory, clock: u32, record: u32) -> Outcome {
        let time = match clock {
            CLOCK_REALTIME | CLOCK_REALTIME_COARSE => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            ..=CLOCK_BOOTTIME => self.first_clock_reading.get_or_insert_with(Instant::now).elapsed(),
            _ => return Err(Errno::INVAL),
        };
        put(memory, record, [time.as_secs(), time.subsec_nanos().into()].map(u64::to_le_bytes).as_flattened())
    }
}

/// Reads where the guest itself may read.
fn get<const N: usize>(memory: &Memory, address: u32) -> Result<[u8; N], Errno> {
    let mut bytes = [0; N];
    memory.check(Access::Load, address, N)?;
    memory.read(address, &mut bytes)?;
    Ok(bytes)
}

/// Writes where the guest itself may write.
pub(crate) fn put(memory: &mut Memory, address: u32, bytes: &[u8]) -> Outcome {
    memory.check(Access::Store, address, bytes.len())?;
    memory.write(address, bytes)?;
    Ok(0)
}
