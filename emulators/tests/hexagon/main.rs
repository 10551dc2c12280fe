//! The Hexagon processor, driven directly.

mod blocks;
mod faults;
mod instructions;
mod intrinsics;
mod noise;
mod packets;
mod qemu;
#[path = "../random/mod.rs"]
mod random;

use sedge_emulators::hexagon::Hexagon;
use sedge_emulators::memory::Permissions;
use sedge_emulators::processor::{Counts, Exit};
use sedge_emulators::{Memory, Processor};
use sedge_isa::assembler::assemble;
use sedge_isa::object::Architecture;

const CODE: u32 = 0x1000;
const DATA: u32 = 0x8000;
const DATA_SIZE: u32 = 64;

/// Some code that is about to run, and a little memory that holds the bytes 0, 1, 2 and so on.
struct Guest {
    processor: Hexagon,
    memory: Memory,
    counts: Counts,
}

fn code(assembly: &str) -> Vec<u8> {
    assemble(Architecture::Hexagon, assembly).expect(assembly).sections.remove(0).bytes
}

impl Guest {
    /// The code ends with a system call.
    fn new(assembly: &str, registers: &[(&str, u32)]) -> Guest {
        let mut guest = Guest::with_code(&code(&format!("{assembly}\n{{ trap0(#1) }}")));
        registers.iter().for_each(|&(name, value)| guest.processor.set_word(guest.index(name), value));
        guest
    }

    fn with_code(code: &[u8]) -> Guest {
        let mut memory = Memory::default();
        memory.map(CODE, code.len() as u32, Permissions::ALL).unwrap();
        memory.write(CODE, code).unwrap();
        memory.map(DATA, DATA_SIZE, Permissions::READ_WRITE).unwrap();
        memory.write(DATA, &Vec::from_iter(0..DATA_SIZE as u8)).unwrap();
        let mut processor = Hexagon::default();
        processor.set_pc(CODE);
        Guest { processor, memory, counts: Counts::default() }
    }

    fn run(&mut self, budget: u64) -> Exit {
        self.processor.run(&mut self.memory, budget, &mut self.counts)
    }

    /// Runs the code to its end.
    #[track_caller]
    fn finish(mut self) -> Guest {
        assert_eq!(self.run(100_000), Exit::SystemCall);
        self
    }

    fn index(&self, name: &str) -> usize {
        let mut registers = self.processor.description().registers.iter();
        registers.position(|register| register.name == name || register.alias == Some(name)).expect(name)
    }

    fn get<const COUNT: usize>(&self, names: [&str; COUNT]) -> [u32; COUNT] {
        names.map(|name| self.processor.word(self.index(name)))
    }

    fn word_at(&self, address: u32) -> u32 {
        let mut bytes = [0; 4];
        self.memory.read(address, &mut bytes).unwrap();
        u32::from_le_bytes(bytes)
    }

    /// Every register, and then the data.
    fn everything(&self) -> Vec<u32> {
        let registers = (0..self.processor.description().registers.len()).map(|at| self.processor.word(at));
        registers.chain((DATA..DATA + DATA_SIZE).step_by(4).map(|address| self.word_at(address))).collect()
    }
}
