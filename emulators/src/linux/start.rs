//! The stack that a process starts with: `argc`, `argv`, an empty environment, and the auxiliary vector.

use crate::emulator::{Emulator, WORD_SIZE};
use crate::memory::PAGE_SIZE;

const AT_NULL: u32 = 0;
const AT_PHDR: u32 = 3;
const AT_PHENT: u32 = 4;
const AT_PHNUM: u32 = 5;
const AT_PAGESZ: u32 = 6;
const AT_RANDOM: u32 = 25;

const PROGRAM_HEADER_SIZE: u32 = size_of::<object::elf::ProgramHeader32<object::Endianness>>() as u32;
const STACK_ALIGN: u32 = 16;
/// The same in each run, so that runs can be repeated.
const RANDOM_BYTES: &[u8; 16] = b"not very random.";

/// What C's `main` takes.
pub type Arguments = [u32; 3];

/// Pushes all that, and leaves the stack's top at `argc`. XMOS's programs may ask for the arguments later.
/// Gives nothing if they do not fit.
pub fn push_arguments(
    guest: &mut Emulator,
    argv: &[&[u8]],
    program_headers: Option<(u32, u32)>,
) -> Option<Arguments> {
    let mut top = guest.platform.areas.stack.end;
    guest.set_stack_pointer(top);
    if !guest.stack_has_room(0) {
        // An executable that fills a local store sees to its own stack.
        guest.processor.set_register(guest.description().stack_pointer, 0);
        return Some(Arguments::default());
    }
    guest.board.argv = argv.iter().map(|arg| arg.to_vec()).collect();
    let mut words = vec![argv.len() as u32];
    for arg in argv {
        words.push(push(guest, &mut top, &[arg, &[0][..]].concat())?);
    }
    words.extend([0, 0, AT_PAGESZ, PAGE_SIZE, AT_RANDOM, push(guest, &mut top, RANDOM_BYTES)?]);
    if let Some((address, count)) = program_headers {
        words.extend([AT_PHDR, address, AT_PHENT, PROGRAM_HEADER_SIZE, AT_PHNUM, count]);
    }
    words.extend([AT_NULL, 0]);
    let bytes: Vec<_> = words.iter().flat_map(|&word| guest.int_bytes(word.into(), WORD_SIZE)).collect();
    let (count, vector) = (words[0], push(guest, &mut top, &bytes)? + WORD_SIZE);
    guest.set_stack_top(top);
    Some([count, vector, vector + (count + 1) * WORD_SIZE])
}

fn push(guest: &mut Emulator, top: &mut u32, bytes: &[u8]) -> Option<u32> {
    *top = top.checked_sub(bytes.len().try_into().ok()?)? & !(STACK_ALIGN - 1);
    let fits = guest.stack_has_room(guest.stack_pointer() - *top) && guest.memory.write(*top, bytes).is_ok();
    fits.then_some(*top)
}
