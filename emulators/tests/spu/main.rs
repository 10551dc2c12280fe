//! The SPU, driven directly.

mod channels;
mod dma;
mod floats;
mod flow;
mod integers;
mod noise;
#[path = "../random/mod.rs"]
mod random;

use sedge_emulators::memory::Permissions;
use sedge_emulators::processor::{Counts, Exception, Exit};
use sedge_emulators::spu::Spu;
use sedge_emulators::{Memory, Processor};
use sedge_isa::assembler::assemble;
use sedge_isa::object::Architecture;
use sedge_isa::spu::LOCAL_STORE_BYTES;

const BUDGET: u64 = 10_000;

/// A program that is about to run from address 0. The zeros after it are `stop 0`.
struct Guest {
    spu: Spu,
    memory: Memory,
    counts: Counts,
}

fn code(program: &str) -> Vec<u8> {
    let mut object = assemble(Architecture::Spu, program)
        .unwrap_or_else(|error| panic!("{}: {}", &program[error.span], error.message));
    assert_eq!(object.sections[0].relocations, []);
    object.sections.swap_remove(0).bytes
}

impl Guest {
    fn new(program: &str) -> Guest {
        let (spu, memory, counts) = Default::default();
        let mut guest = Guest { spu, memory, counts };
        guest.memory.map(0, LOCAL_STORE_BYTES, Permissions::ALL).unwrap();
        guest.put(0, program);
        guest
    }

    fn put(&mut self, address: u32, program: &str) {
        self.memory.write(address, &code(program)).unwrap();
    }

    fn run(&mut self, budget: u64) -> Exit {
        self.spu.run(&mut self.memory, budget, &mut self.counts)
    }

    /// Goes on after each DMA.
    fn finish(&mut self) -> Exit {
        (0..BUDGET).map(|_| self.run(BUDGET)).find(|exit| !matches!(exit, Exit::Worked(_))).unwrap()
    }

    /// Runs to a `stop`, and gives its code.
    #[track_caller]
    fn stop(&mut self) -> u32 {
        assert_eq!(self.finish(), Exit::SystemCall, "at {:#x}", self.spu.pc());
        self.spu.stop_code()
    }

    /// Runs to a `stop`, and gives word 0 of $3 and of the registers after it.
    #[track_caller]
    fn results<const COUNT: usize>(&mut self) -> [u32; COUNT] {
        self.stop();
        std::array::from_fn(|index| self.spu.word(3 + index))
    }

    #[track_caller]
    fn exception(&mut self) -> Exception {
        match self.finish() {
            Exit::Exception(exception) => exception,
            other => panic!("the run ended with {other:?} at {:#x}", self.spu.pc()),
        }
    }

    fn bytes(&self, address: u32, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        self.memory.read(address, &mut bytes).unwrap();
        bytes
    }

    fn registers(&self) -> Vec<u128> {
        (0..self.spu.description().registers.len()).map(|index| self.spu.register(index)).collect()
    }
}

fn quadword(words: [u32; 4]) -> u128 {
    words.into_iter().fold(0, |quadword, word| quadword << u32::BITS | u128::from(word))
}

/// Assembly that writes a word to a channel, by way of $2.
fn send(channel: &str, word: u32) -> String {
    format!("ilhu $2,{}; iohl $2,{}; wrch ${channel},$2\n", word >> 16, word & 0xffff)
}
