//! The system calls of XMOS's simulator.
//!
//! There is no instruction for them. A program calls `_DoSyscall`, and the simulator takes over when it gets
//! there. We forbid it to run the first instruction, and serve the fault, so all other code runs at full speed.
//! Streams and files are those that a Linux guest would have.

use std::time::SystemTime;

use sedge_isa::xcore::HALFWORD_BYTES;

use crate::emulator::WORD_SIZE;
use crate::image::Symbols;
use crate::linux::{self, files};
use crate::memory::{Access, Permissions};
use crate::processor::Exception;
use crate::{Emulator, Stop};

const SYSTEM_CALL: &str = "_DoSyscall";
/// Where a program's handler passes an exception that it has no answer to.
const UNHANDLED: &str = "_DoException";

mod number {
    pub const EXIT: u32 = 0;
    pub const OPEN: u32 = 3;
    pub const CLOSE: u32 = 4;
    pub const READ: u32 = 5;
    pub const WRITE: u32 = 6;
    pub const DONE: u32 = 7;
    pub const LSEEK: u32 = 8;
    pub const RENAME: u32 = 9;
    pub const TIME: u32 = 10;
    pub const REMOVE: u32 = 11;
    pub const ARGV: u32 = 13;
    pub const IS_SIMULATION: u32 = 99;
}

const FAILED: u32 = -1_i32 as u32;
const BUFFER_TOO_SMALL: u32 = -2_i32 as u32;

/// Each of XMOS's flags for `open`, with Linux's.
const OPEN_FLAGS: [(u32, u32); 5] = [
    (0x2, files::O_WRONLY),
    (0x4, files::O_RDWR),
    (0x100, files::O_CREAT),
    (0x200, files::O_TRUNC),
    (0x800, files::O_APPEND),
];

impl Emulator {
    pub(crate) fn intercept_simulator_calls(&mut self, symbols: &Symbols) {
        let entries = [SYSTEM_CALL, UNHANDLED].into_iter().filter_map(|name| symbols.named(name));
        for address in entries.filter(|symbol| !symbol.is_local).map(|symbol| symbol.address) {
            let write = self.memory.check(Access::Store, address, HALFWORD_BYTES).is_ok();
            // Where nothing is mapped, a call is a fault like any other.
            let _ = self.memory.protect(
                address,
                HALFWORD_BYTES as u32,
                Permissions { write, ..Permissions::READ },
            );
        }
    }

    /// For an access that permissions forbid. With no stop, the guest is ready to go on.
    pub(crate) fn serve_simulator_call(&mut self, exception: Exception, budget: &mut u64) -> Option<Stop> {
        let is_at = |name| self.global_beside(self.pc(), name).is_some_and(|it| it.address == self.pc());
        if is_at(UNHANDLED) {
            return Some(Stop::Exception(self.return_to_exception()));
        }
        if !is_at(SYSTEM_CALL) {
            return Some(Stop::Exception(exception));
        }
        let [call, arguments @ ..] = [0, 1, 2, 3].map(|index| self.argument(index));
        *budget = budget.saturating_sub(1);
        if let number::EXIT | number::DONE = call {
            let status = if call == number::EXIT { arguments[0] as i32 } else { 0 };
            return (status != 0 || !self.start_next_stage()).then(|| self.end(Stop::Exited(status)));
        }
        let result = self.answer(call, arguments, budget).unwrap_or(FAILED);
        self.set_argument(0, result);
        self.jump(self.return_address());
        None
    }

    /// Stands at the instruction that raised it.
    fn return_to_exception(&mut self) -> Exception {
        let word = |name| self.processor.word(self.register_named(name).expect("XCore has the register"));
        let [kind, data, origin] = ["et", "ed", "spc"].map(word);
        self.jump(origin);
        Exception::Other { number: kind as u8, cause: "passed to `_DoException` with the data", data }
    }

    /// Any call that is not here fails, and so does the one that would run a command on the host.
    fn answer(&mut self, call: u32, [a, b, c]: [u32; 3], budget: &mut u64) -> Option<u32> {
        use linux::number::{CLOSE, OPENAT, READ, RENAMEAT, UNLINKAT, WRITE};
        const HERE: u32 = files::AT_FDCWD;

        let (call, arguments) = match call {
            number::OPEN => (OPENAT, [HERE, a, open_flags(b), 0, 0]),
            number::CLOSE => (CLOSE, [a, 0, 0, 0, 0]),
            number::READ => (READ, [a, b, c, 0, 0]),
            number::WRITE => (WRITE, [a, b, c, 0, 0]),
            number::RENAME => (RENAMEAT, [HERE, a, HERE, b, 0]),
            number::REMOVE => (UNLINKAT, [HERE, a, 0, 0, 0]),
            number::LSEEK => return self.linux.seek(a, b as i32, c).ok(),
            number::TIME => return self.time(a),
            number::ARGV => return self.copy_arguments(a, b, budget),
            number::IS_SIMULATION => return Some(1),
            _ => return None,
        };
        self.linux.serve_for_other_system(&mut self.memory, call, arguments, budget).ok()
    }

    fn time(&mut self, copy: u32) -> Option<u32> {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs() as u32;
        if copy != 0 {
            linux::put(&mut self.memory, copy, &seconds.to_le_bytes()).ok()?;
        }
        Some(seconds)
    }

    /// Fills a buffer with `argv` and then its strings, and gives `argc`.
    fn copy_arguments(&mut self, buffer: u32, size: u32, budget: &mut u64) -> Option<u32> {
        let count = self.board.argv.len() as u32;
        let first_string = buffer.wrapping_add((count + 1) * WORD_SIZE);
        let (mut bytes, mut strings) = (Vec::new(), Vec::new());
        for argument in &self.board.argv {
            bytes.extend(first_string.wrapping_add(strings.len() as u32).to_le_bytes());
            strings.extend(argument.iter().chain(&[0]));
        }
        bytes.extend(0_u32.to_le_bytes().into_iter().chain(strings));
        *budget = budget.saturating_sub(bytes.len() as u64 / u64::from(WORD_SIZE));
        if bytes.len() > size as usize {
            return Some(BUFFER_TOO_SMALL);
        }
        linux::put(&mut self.memory, buffer, &bytes).ok().and(Some(count))
    }
}

fn open_flags(flags: u32) -> u32 {
    OPEN_FLAGS.iter().filter(|&&(own, _)| flags & own != 0).fold(0, |all, (_, linux)| all | linux)
}
