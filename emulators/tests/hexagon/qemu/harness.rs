//! A program for QEMU that reads a state, runs the code at its pc, and writes the state that results.
//!
//! Each piece of code has a cell to itself. It can leave by falling through or by jumping to one of two
//! targets in the cell, and each of those three places jumps to an exit that notes which it was.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use sedge_emulators::hexagon::Hexagon;
use sedge_emulators::memory::Permissions;
use sedge_emulators::processor::{Counts, Exit};
use sedge_emulators::{Memory, Processor};
use sedge_isa::hexagon::{CONTROL_NAMES, Instruction, Marks, Opcode, Packet};

use super::{departures, states};
use crate::random::Random;

/// The control registers that a guest can write.
pub const CONTROLS: [u8; 17] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 16, 17, 18, 19];
const FIRST_CONTROL: usize = 32;

/// A state is kept here, as its scratch memory and then its registers.
pub const SCRATCH: u32 = 0x0400_0000;
pub const SCRATCH_WORDS: usize = 32;
const REGISTERS: u32 = SCRATCH + 4 * SCRATCH_WORDS as u32;
const STATE_WORDS: usize = SCRATCH_WORDS + FIRST_CONTROL + CONTROLS.len() + 1;

/// The first cell holds the exits.
const CELLS: u32 = 0x0100_0000;
const CELL_BYTES: u32 = 48;
const EXIT_BYTES: u32 = 16;
const TARGETS: [u32; 2] = [40, 44];

pub struct State {
    pub scratch: [u32; SCRATCH_WORDS],
    pub general: [u32; 32],
    pub control: [u32; 32],
    /// Afterwards, the number of the exit.
    pub pc: u32,
}

struct Trial {
    code: usize,
    before: Vec<u32>,
    after: Vec<u32>,
}

pub struct Harness {
    processor: Hexagon,
    memory: Memory,
    cells: Vec<u8>,
    listings: Vec<String>,
    trials: Vec<Trial>,
}

impl State {
    pub fn set_control(&mut self, number: u8, value: u32) {
        self.control[usize::from(number)] = value;
    }

    fn words(&self) -> Vec<u32> {
        let controls = CONTROLS.map(|number| self.control[usize::from(number)]);
        [&self.scratch[..], &self.general, &controls, &[self.pc]].concat()
    }
}

impl Harness {
    pub fn new() -> Harness {
        let mut memory = Memory::default();
        memory.map(SCRATCH, REGISTERS - SCRATCH, Permissions::READ_WRITE).unwrap();
        memory.map(CELLS, SCRATCH - CELLS, Permissions { read: false, write: false, execute: true }).unwrap();
        Harness { processor: Hexagon::default(), memory, cells: vec![], listings: vec![], trials: vec![] }
    }

    /// Tries some packets from so many states, and says how many did not fault.
    pub fn add(&mut self, random: &mut Random, packets: &[Packet], states: usize) -> usize {
        let aimed = packets.iter().map(|packet| states::aim(random, packet, TARGETS)).collect();
        let Some(aimed): Option<Vec<Packet>> = aimed else { return 0 };
        let words: Vec<u32> = aimed.iter().flat_map(|packet| packet.encode().words().to_vec()).collect();
        self.add_words(random, &aimed, &words, states)
    }

    pub fn add_words(
        &mut self,
        random: &mut Random,
        packets: &[Packet],
        words: &[u32],
        states: usize,
    ) -> usize {
        if packets.iter().any(departures::qemu_misreads) {
            return 0;
        }
        let start = CELLS + CELL_BYTES + self.cells.len() as u32;
        let landings = [4 * words.len() as u32, TARGETS[0], TARGETS[1]].map(|offset| start + offset);
        let mut cell = words.to_vec();
        cell.resize(CELL_BYTES as usize / 4, 0);
        for (exit, landing) in (CELLS..).step_by(EXIT_BYTES as usize).zip(landings) {
            let jump = Instruction::new(Opcode::J2_jump, [exit.wrapping_sub(landing) as i32]);
            cell[(landing - start) as usize / 4] =
                Packet::new(&[jump], Marks::NONE).unwrap().encode().words()[0];
        }
        self.cells.extend(bytes(&cell));
        self.memory.write(start, &bytes(&cell)).unwrap();
        self.listings.push(packets.iter().map(Packet::to_string).collect());
        let earlier = self.trials.len();
        for _ in 0..states {
            let state = State { pc: start, ..states::choose(random, packets, [landings[1], landings[2]]) };
            if let Some(after) = self.run(&state, packets.len(), landings) {
                self.trials.push(Trial {
                    code: self.listings.len() - 1,
                    before: state.words(),
                    after: after.words(),
                });
            }
        }
        self.trials.len() - earlier
    }

    fn run(&mut self, state: &State, packets: usize, landings: [u32; 3]) -> Option<State> {
        let Harness { processor, memory, .. } = self;
        memory.write(SCRATCH, &bytes(&state.scratch)).unwrap();
        state.general.iter().enumerate().for_each(|(index, &value)| processor.set_word(index, value));
        for number in CONTROLS.map(usize::from) {
            // The host may set the low bits of gp, and the guest may not.
            let mask = if CONTROL_NAMES[number] == "gp" { !0x3f } else { !0 };
            processor.set_word(FIRST_CONTROL + number, state.control[number] & mask);
        }
        processor.set_pc(state.pc);
        (0..packets)
            .all(|_| processor.run(memory, 1, &mut Counts::default()) == Exit::Budget)
            .then_some(())?;
        let mut scratch = [0; 4 * SCRATCH_WORDS];
        memory.read(SCRATCH, &mut scratch).unwrap();
        Some(State {
            scratch: words(&scratch).try_into().unwrap(),
            general: std::array::from_fn(|index| processor.word(index)),
            control: std::array::from_fn(|number| processor.word(FIRST_CONTROL + number)),
            pc: landings.iter().position(|&landing| landing == processor.pc())? as u32,
        })
    }

    /// Fails with one trial for each piece of code on which QEMU disagrees.
    pub fn compare(&self) {
        let (results, names) = (self.ask_qemu(), names());
        let (mut report, mut reported) = (String::new(), BTreeSet::new());
        for (trial, expected) in self.trials.iter().zip(results.chunks_exact(STATE_WORDS)) {
            if trial.after == expected || !reported.insert(trial.code) {
                continue;
            }
            let listing = &self.listings[trial.code];
            let mentions: Vec<_> = listing.split(|letter: char| !letter.is_alphanumeric()).collect();
            write!(report, "{listing}\n    from").unwrap();
            for (name, value) in names.iter().zip(&trial.before) {
                let pair = name.strip_prefix('r').filter(|low| listing.contains(&format!(":{low}")));
                if mentions.contains(&&name[..]) || pair.is_some() || ["usr", "p3:0"].contains(&&name[..]) {
                    write!(report, " {name}={value:#x}").unwrap();
                }
            }
            for ((name, found), wanted) in names.iter().zip(&trial.after).zip(expected) {
                if found != wanted {
                    write!(report, "\n    {name} is {found:#x}, and under QEMU {wanted:#x}").unwrap();
                }
            }
            report.push('\n');
        }
        if let Some(trial) = self.trials.get(results.len() / STATE_WORDS) {
            writeln!(report, "QEMU stopped at {}", self.listings[trial.code]).unwrap();
        }
        assert!(report.is_empty(), "\n{report}");
        println!("{} trials agree", self.trials.len());
    }

    fn ask_qemu(&self) -> Vec<u32> {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("cells"), &self.cells).unwrap();
        fs::write(path("harness.s"), assembly()).unwrap();
        fs::write(path("states"), Vec::from_iter(self.trials.iter().flat_map(|it| bytes(&it.before))))
            .unwrap();
        let command = |line: &str| {
            let mut words = line.split(' ');
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(folder.path());
            command
        };
        for line in [
            "llvm-mc-19 -triple=hexagon -mcpu=hexagonv67 -filetype=obj harness.s -o harness.o",
            &format!("ld.lld-19 -Ttext={CELLS:#x} -Tbss={SCRATCH:#x} harness.o -o harness"),
        ] {
            assert!(command(line).status().expect(line).success(), "{line}");
        }
        let mut qemu = command("qemu-hexagon ./harness");
        words(&qemu.stdin(File::open(path("states")).unwrap()).output().expect("qemu-hexagon").stdout)
    }
}

fn assembly() -> String {
    let (general, size) = (|index: u32| REGISTERS + 4 * index, 4 * STATE_WORDS);
    let (r0, pc) = (general(0), SCRATCH + size as u32 - 4);
    let (mut exits, mut saves, mut loads) = (String::new(), String::new(), String::new());
    for exit in 0..3 {
        writeln!(exits, ".balign {EXIT_BYTES}\n{{ memw(##{r0}) = r0; r0 = #{exit}; jump save }}").unwrap();
    }
    for (number, address) in CONTROLS.iter().zip((general(32)..).step_by(4)) {
        writeln!(saves, "{{ r0 = c{number} }}\n{{ memw(##{address}) = r0 }}").unwrap();
        writeln!(loads, "{{ r0 = memw(##{address}) }}\n{{ c{number} = r0 }}").unwrap();
    }
    for number in 1..32 {
        writeln!(saves, "{{ memw(##{}) = r{number} }}", general(number)).unwrap();
        writeln!(loads, "{{ r{number} = memw(##{}) }}", general(number)).unwrap();
    }
    let transfer = |call, file| {
        format!("{{ r6 = #{call}; r0 = #{file} }}\n{{ r1 = ##{SCRATCH}; r2 = #{size} }}\n{{ trap0(#1) }}")
    };
    let (read, write) = (transfer(63, 0), transfer(64, 1));
    format!(
        "{exits}
        .balign {EXIT_BYTES}
        .incbin \"cells\"
        save: {{ memw(##{pc}) = r0 }}
            {saves}
            {write}
        .globl _start
        _start: {read}
            {{ p0 = cmp.eq(r0,#0); if (p0.new) jump:nt done }}
            {loads}
            {{ r0 = memw(##{pc}) }}
            {{ jumpr r0; r0 = memw(##{r0}) }}
        done: {{ r6 = #93 }}
            {{ trap0(#1) }}
        .bss
        .space {size}\n"
    )
}

fn names() -> Vec<String> {
    let scratch = (0..SCRATCH_WORDS).map(|index| format!("word {index}"));
    let controls = CONTROLS.map(|number| CONTROL_NAMES[usize::from(number)].to_string());
    scratch.chain((0..32).map(|number| format!("r{number}"))).chain(controls).chain(["exit".into()]).collect()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
