//! Runs the same packets from the same states here and under QEMU, and compares all that they leave.
//!
//! A trial that faults here is dropped, since QEMU would not go on. So a row that always faults is never
//! compared, which fails the test too.

mod departures;
mod harness;
mod states;

use std::collections::BTreeMap;

use sedge_isa::hexagon::Opcode::{self, *};
use sedge_isa::hexagon::{Instruction, Marks, Packet};

use self::departures::UNCHECKED_ROWS;
use self::harness::Harness;
use crate::random::Random;

const LEAST_TRIALS_OF_A_ROW: usize = 20;

fn checked_rows() -> impl Iterator<Item = Opcode> {
    Opcode::all()
        .iter()
        .copied()
        .filter(|opcode| UNCHECKED_ROWS.iter().all(|(unchecked, _)| unchecked != opcode))
}

#[test]
#[ignore = "needs qemu-hexagon, llvm-mc-19 and ld.lld-19"]
fn every_row_agrees() {
    let (mut random, mut harness, mut trials) = (Random::new(), Harness::new(), BTreeMap::new());
    for opcode in checked_rows() {
        let row = opcode.row();
        let states = if row.traits.float { 150 } else { 12 };
        for _ in 0..if row.branches() { 24 } else { 12 } {
            let instructions = random.with_producers(opcode, 32);
            let Ok(packet) = Packet::new(&instructions, Marks::NONE) else { continue };
            let packets: Vec<Packet> =
                locked_load(&mut random, &instructions[0]).into_iter().chain([packet]).collect();
            *trials.entry(row.name()).or_insert(0) += harness.add(&mut random, &packets, states);
        }
    }
    harness.compare();
    let is_checked = |name| trials.get(name).is_some_and(|&count| count >= LEAST_TRIALS_OF_A_ROW);
    let unchecked: Vec<_> = checked_rows().filter(|opcode| !is_checked(opcode.row().name())).collect();
    assert!(unchecked.is_empty(), "too few trials of {unchecked:?}");
}

/// What must come before a locked store. It sometimes reserves another address.
fn locked_load(random: &mut Random, store: &Instruction) -> Option<Packet> {
    let opcode = match store.opcode {
        S2_storew_locked => L2_loadw_locked,
        S4_stored_locked => L4_loadd_locked,
        _ => return None,
    };
    let base = store.operands[0] ^ i32::from(random.one_in(3));
    Packet::new(&[Instruction::new(opcode, [(base & !1) ^ 2, base])], Marks::NONE).ok()
}

#[test]
#[ignore = "needs qemu-hexagon, llvm-mc-19 and ld.lld-19"]
fn full_packets_agree() {
    let (mut random, mut harness) = (Random::new(), Harness::new());
    let is_locked = |opcode: &Opcode| opcode.row().name().contains("locked");
    let opcodes: Vec<Opcode> = checked_rows().filter(|opcode| !is_locked(opcode)).collect();
    let mut trials = 0;
    for _ in 0..12_000 {
        let packet = random.packet(&opcodes);
        trials += harness.add(&mut random, &[packet], 4);
    }
    harness.compare();
    assert!(trials > 10_000, "only {trials} trials ran");
}

#[test]
#[ignore = "needs qemu-hexagon, llvm-mc-19 and ld.lld-19"]
fn duplexes_agree() {
    const PARSE_BITS: u32 = 0b11 << 14;
    let (mut random, mut harness, mut trials) = (Random::new(), Harness::new(), 0);
    for _ in 0..20_000 {
        let word = random.bits() & !PARSE_BITS;
        if let Ok((packet, _)) = Packet::decode(&[word]) {
            trials += harness.add_words(&mut random, &[packet], &[word], 1);
        }
    }
    harness.compare();
    assert!(trials > 3_000, "only {trials} trials ran");
}
