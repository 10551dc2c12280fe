//! The XCore processor, driven directly.

mod arithmetic;
mod axe;
mod channels;
mod events;
mod exceptions;
mod flow;
mod instructions;
mod noise;
#[path = "../random/mod.rs"]
mod random;
mod schedule;
mod threads;

use std::num::NonZeroU32;

use sedge_emulators::memory::Permissions;
use sedge_emulators::processor::{Counts, Exception, Exit};
use sedge_emulators::xcore::{RAM_BASE, XCore};
use sedge_emulators::{Memory, Processor};
use sedge_isa::assembler::assemble;
use sedge_isa::object::{Architecture, Definition, Object};

const RAM_SIZE: u32 = 0x1_0000;
const BUDGET: u64 = 100_000;
const QUANTA: [u32; 5] = [1, 2, 3, 7, 1000];

/// Gives a program a stack, zeros in r0 to r7, and 16 words at dp and cp. At `done` it writes r0 to r7 out by
/// the system call of XMOS's tools, so that AXE can run the same bytes.
fn framed(program: &str) -> String {
    let for_results = |line: fn(u32) -> String| (0..8).map(line).collect::<String>();
    let clear = for_results(|number| format!("ldc r{number}, 0\n"));
    let store = for_results(|number| format!("stw r{number}, r11[{number}]\n"));
    format!(
        "ldc r11, 0x1ff; shl r11, r11, 8; set sp, r11; ldap r11, words; set dp, r11; set cp, r11
        {clear}
        start: {program}
        done: ldap r11, words
        {store}
            mov r2, r11; ldc r3, 32
        write: ldc r0, 6; ldc r1, 1; bl _DoSyscall
            ldc r0, 0; ldc r1, 0; bl _DoSyscall
        _DoSyscall: retsp 0
        .p2align 2
        words: .space 64"
    )
}

/// A program, and what it leaves in r0 and up, whatever the quantum.
struct Case {
    name: &'static str,
    program: &'static str,
    results: &'static [u32],
}

impl Case {
    fn check(&self) {
        for quantum in QUANTA {
            let mut guest = Guest::new(self.program).with_quantum(quantum);
            assert_eq!(guest.finish()[..self.results.len()], *self.results, "{} at {quantum}", self.name);
        }
    }
}

/// A program that is about to run, at the start of 64 KiB of memory.
struct Guest {
    processor: XCore,
    memory: Memory,
    counts: Counts,
    object: Object,
}

impl Guest {
    fn new(program: &str) -> Guest {
        let text = framed(program);
        let object = assemble(Architecture::XCore, &text)
            .unwrap_or_else(|error| panic!("{}: {}", &text[error.span], error.message));
        assert_eq!(object.sections[0].relocations, []);
        let (processor, memory, counts) = Default::default();
        let mut guest = Guest { processor, memory, counts, object };
        guest.memory.map(RAM_BASE, RAM_SIZE, Permissions::ALL).unwrap();
        guest.memory.write(RAM_BASE, &guest.object.sections[0].bytes).unwrap();
        guest.memory.protect(guest.label("_DoSyscall"), 2, Permissions::READ_WRITE).unwrap();
        guest.processor.set_pc(RAM_BASE);
        guest
    }

    fn with_quantum(mut self, quantum: u32) -> Guest {
        self.processor.set_quantum(NonZeroU32::new(quantum).unwrap());
        self
    }

    fn label(&self, name: &str) -> u32 {
        match self.object.symbols.iter().find(|symbol| symbol.name == name).expect(name).definition {
            Definition::InSection { offset, .. } => RAM_BASE + offset as u32,
            other => panic!("{name} is {other:?}"),
        }
    }

    fn run(&mut self, budget: u64) -> Exit {
        self.processor.run(&mut self.memory, budget, &mut self.counts)
    }

    /// Runs until an exception, and puts it into words.
    #[track_caller]
    fn stop(&mut self) -> (Exception, String) {
        match self.run(BUDGET) {
            Exit::Exception(exception) => (exception, self.processor.explain(exception)),
            other => panic!("the run ended with {other:?} at {:#x}", self.processor.pc()),
        }
    }

    /// Runs the program to its end, and gives the words that it writes out.
    #[track_caller]
    fn finish(&mut self) -> Vec<u32> {
        let (_, why) = self.stop();
        assert_eq!(self.processor.pc(), self.label("_DoSyscall"), "{why}");
        words(&self.bytes(self.processor.word(2), self.processor.word(3)))
    }

    fn bytes(&self, address: u32, size: u32) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        self.memory.read(address, &mut bytes).unwrap();
        bytes
    }

    /// Those of every thread.
    fn registers(&self) -> Vec<u128> {
        let count = self.processor.description().registers.len();
        (0..8 * count).map(|at| self.processor.register_of(at / count, at % count)).collect()
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Assembly that puts any word in a register, by way of r11.
fn load(register: &str, word: u32) -> String {
    let (high, low) = (word >> 16, word & 0xffff);
    format!(
        "ldc {register}, {high}; shl {register}, {register}, 16; ldc r11, {low}; or {register}, {register}, r11\n"
    )
}
