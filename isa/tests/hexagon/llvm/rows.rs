//! Every row of the table, from text to words and from words to text.

use super::{Differences, assemble_each, disassemble_each, is_misread};
use crate::Meaning;
use crate::samples::Random;
use sedge_isa::hexagon::{Opcode, Packet};

const SAMPLES: usize = 16;

fn tag(packet: &Packet) -> &'static str {
    packet.instructions().last().unwrap().row().name()
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn llvm_assembles_each_row_to_its_bits() {
    let packets = Random::new().packets_of_all_rows(SAMPLES);
    let texts: Vec<String> = packets.iter().map(Packet::to_string).collect();
    let mut differences = Differences::default();
    for (packet, theirs) in packets.iter().zip(assemble_each(&texts)) {
        let ours = packet.encode();
        // Where there is a choice of slots, the words may come in another order.
        let agrees = theirs.as_ref().is_ok_and(|theirs| match packet.instructions() {
            // Two rows have this syntax, and small constants fit both.
            [only] if only.opcode != Opcode::A4_combineii => theirs == ours.words(),
            _ => Meaning::of_words(theirs) == Ok(Meaning::of(packet)),
        });
        if !agrees {
            differences.add(tag(packet), format!("{packet} is {:x?}, not {theirs:x?}", ours.words()));
        }
    }
    differences.assert_none();
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn llvm_disassembles_each_row_to_its_text() {
    let mut packets = Random::new().packets_of_all_rows(SAMPLES);
    packets.retain(|packet| !is_misread(packet));
    let words: Vec<Vec<u32>> = packets.iter().map(|packet| packet.encode().words().into()).collect();
    let mut differences = Differences::default();
    for (packet, theirs) in packets.iter().zip(disassemble_each(&words)) {
        if theirs.clone().and_then(|text| Meaning::of_text(&text)) != Ok(Meaning::of(packet)) {
            differences.add(tag(packet), format!("{packet} is read as {theirs:?}"));
        }
    }
    differences.assert_none();
}
