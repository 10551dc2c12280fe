//! Walks a guest's `va_list` for the host's C library, which takes only scalars from one.

use sedge_emulators::Emulator;
use sedge_emulators::cell::QUADWORD_SIZE;
use sedge_emulators::emulator::WORD_SIZE;
use sedge_emulators::memory::Fault;
use sedge_emulators::platform::Arguments;

#[derive(Default)]
pub struct VaList {
    next: u32,
    /// Where the saved registers end, if the callee's part of the stack lies between them and the rest.
    skip: Option<u32>,
}

impl VaList {
    pub fn read(emulator: &Emulator, address: u32) -> Result<VaList, Fault> {
        let pointer = |offset| emulator.read_int(address.wrapping_add(offset), WORD_SIZE).map(|it| it as u32);
        let skip = match emulator.platform.arguments {
            Arguments::Words { .. } => None,
            Arguments::Quadwords => Some(pointer(QUADWORD_SIZE)?),
        };
        Ok(VaList { next: pointer(0)?, skip })
    }

    /// The next argument, which has 4 or 8 bytes.
    pub fn take(&mut self, emulator: &Emulator, size: u32) -> Result<u64, Fault> {
        if self.skip == Some(self.next) {
            self.next = self.next.wrapping_add(emulator.platform.callee_stack);
        }
        let (align, room) = match emulator.platform.arguments {
            Arguments::Words { pair_alignment } => (size.min(pair_alignment * WORD_SIZE), size),
            Arguments::Quadwords => (QUADWORD_SIZE, QUADWORD_SIZE),
        };
        let address = self.next.wrapping_add(align - 1) & !(align - 1);
        self.next = address.wrapping_add(room);
        emulator.read_int(address, size)
    }
}
