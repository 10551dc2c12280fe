//! Finds stores that have strayed from a buffer, in memory where no access is a fault.
//!
//! The bytes on each side of the buffer hold a pattern, which is looked at after each call.

use std::collections::BTreeMap;
use std::ops::Range;

use sedge_emulators::Emulator;
use sedge_emulators::link::Request;
use sedge_emulators::memory::MapError;

use crate::Error;
use crate::storage::{GUARD_BYTE, GUARD_SIZE, overrun};

const GUARD: [u8; GUARD_SIZE] = [GUARD_BYTE; GUARD_SIZE];

/// By the address of each buffer.
#[derive(Clone, Default)]
pub struct Guards(BTreeMap<u32, Guarded>);

#[derive(Clone)]
struct Guarded {
    size: u32,
    /// The buffer with its guards.
    whole: Range<u32>,
}

impl Guards {
    pub fn allocate(&mut self, emulator: &mut Emulator, request: Request) -> Result<u32, MapError> {
        let before = request.align.max(GUARD_SIZE as u32);
        let size = request.size.saturating_add(before + GUARD_SIZE as u32);
        let start = emulator.allocate(Request { size, ..request })?;
        let address = start + before;
        mend(emulator, address, request.size);
        self.0.insert(address, Guarded { size: request.size, whole: start..start + size });
        Ok(address)
    }

    /// Gives what was allocated for the buffer, if it has guards.
    pub fn remove(&mut self, address: u32) -> Option<Range<u32>> {
        self.0.remove(&address).map(|buffer| buffer.whole)
    }

    /// Fails if any guard has changed since the last check.
    pub fn check(&self, emulator: &mut Emulator) -> Result<(), Error> {
        let check = |(&address, buffer): (&u32, &Guarded)| {
            overrun(mend(emulator, address, buffer.size), buffer.size as usize)
        };
        self.0.iter().map(check).fold(Ok(()), Result::and)
    }
}

/// Says whether the guard before a buffer needed it, and whether the one after it did.
fn mend(emulator: &mut Emulator, address: u32, size: u32) -> [bool; 2] {
    [address - GUARD_SIZE as u32, address + size].map(|start| {
        let mut found = [0; GUARD_SIZE];
        emulator.memory.read(start, &mut found).expect("the whole store is mapped");
        if found != GUARD {
            emulator.memory.write(start, &GUARD).expect("the whole store is mapped");
        }
        found != GUARD
    })
}
