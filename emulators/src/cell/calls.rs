//! What the code of a `stop` asks for, as in libspe2 and newlib. Streams and files are those of a Linux guest.

use std::ops::RangeInclusive;

use sedge_isa::spu::LOCAL_STORE_BYTES;

use super::QUADWORD_SIZE;
use crate::emulator::WORD_SIZE;
use crate::linux::{self, Errno, files};
use crate::processor::Exception;
use crate::{Emulator, Stop};

/// These mean what the program and its user agree on.
const APPLICATION: RangeInclusive<u32> = 1..=0x1fff;
/// The low byte is the status.
const EXIT: RangeInclusive<u32> = 0x2000..=0x20ff;
/// The next word has a call's number in its high byte, and below that the address of its arguments.
const POSIX_CALL: u32 = 0x2101;
pub const STACK_OVERFLOW: u32 = 0x3ffe;

const NUMBER_SHIFT: u32 = 24;

mod number {
    pub const CLOSE: u32 = 2;
    pub const LSEEK: u32 = 9;
    pub const OPEN: u32 = 15;
    pub const READ: u32 = 16;
    pub const UNLINK: u32 = 24;
    pub const WRITE: u32 = 27;
}

impl Emulator {
    /// The processor stands after the `stop`. With no result, the guest is ready to go on.
    pub(crate) fn serve_stop(&mut self, budget: &mut u64) -> Option<Stop> {
        match self.spu().expect("only an SPU stops so").stop_code() {
            code if APPLICATION.contains(&code) => Some(Stop::Paused(code as u16)),
            code if EXIT.contains(&code) => Some(self.end(Stop::Exited((code - EXIT.start()) as i32))),
            POSIX_CALL => {
                self.serve_posix_call(budget);
                None
            }
            code => {
                // Like any other fault, it has not happened yet.
                self.processor.set_pc(self.pc().wrapping_sub(WORD_SIZE));
                self.counts.instructions -= 1;
                self.counts.packets -= 1;
                Some(Stop::Exception(Exception::Trap(code)))
            }
        }
    }

    /// Each argument is a quadword. The first is replaced by the result in word 0, and `errno` in word 3.
    fn serve_posix_call(&mut self, budget: &mut u64) {
        let word = |address| self.read_int(address, WORD_SIZE).expect("the whole store is mapped") as u32;
        let request = word(self.pc());
        let quadword =
            |index| request.wrapping_add(index * QUADWORD_SIZE) & (LOCAL_STORE_BYTES - QUADWORD_SIZE);
        let arguments = [0, 1, 2].map(|index| word(quadword(index)));
        let reply = match self.posix_call(request >> NUMBER_SHIFT, arguments, budget) {
            Ok(result) => [result, 0, 0, 0],
            Err(errno) => [-1_i32 as u32, 0, 0, errno.number()],
        };
        let reply = reply.map(u32::to_be_bytes);
        self.memory.write(quadword(0), reply.as_flattened()).expect("the whole store is mapped");
        self.processor.set_pc(self.pc() + WORD_SIZE);
    }

    fn posix_call(&mut self, call: u32, [a, b, c]: [u32; 3], budget: &mut u64) -> Result<u32, Errno> {
        use linux::number::{CLOSE, OPENAT, READ, UNLINKAT, WRITE};

        let (call, arguments) = match call {
            number::OPEN => (OPENAT, [files::AT_FDCWD, a, b, 0, 0]),
            number::CLOSE => (CLOSE, [a, 0, 0, 0, 0]),
            number::READ => (READ, [a, b, c, 0, 0]),
            number::WRITE => (WRITE, [a, b, c, 0, 0]),
            number::UNLINK => (UNLINKAT, [files::AT_FDCWD, a, 0, 0, 0]),
            number::LSEEK => return self.linux.seek(a, b as i32, c),
            _ => return Err(Errno::NOSYS),
        };
        self.linux.serve_for_other_system(&mut self.memory, call, arguments, budget)
    }
}
