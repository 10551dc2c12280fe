//! Hexagon's table, packets, intrinsics and assembler. Those in `llvm` compare them with LLVM 19's.

mod aliases;
#[path = "../common/mod.rs"]
mod common;
mod directives;
mod errors;
mod intrinsics;
mod llvm;
mod packets;
mod references;
mod samples;

use sedge_isa::assembler::{self, Error};
use sedge_isa::hexagon::{Instruction, Marks, Opcode, Packet};
use sedge_isa::object::{Architecture, Object};

fn try_assemble(text: &str) -> Result<Object, Error> {
    assembler::assemble(Architecture::Hexagon, text)
}

#[track_caller]
fn assemble(text: &str) -> Object {
    common::assemble_for(Architecture::Hexagon, text)
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The words of `.text`.
#[track_caller]
fn words(text: &str) -> Vec<u32> {
    words_of(&assemble(text).sections[0].bytes)
}

/// What a packet does, whatever its slots, compounds, extenders and padding.
#[derive(Debug, PartialEq)]
struct Meaning {
    /// Branches and stores stay in their order.
    instructions: Vec<String>,
    marks: Marks,
}

impl Meaning {
    fn of(packet: &Packet) -> Meaning {
        let parts =
            packet.instructions().iter().flat_map(|whole| whole.parts().map_or(vec![*whole], Vec::from));
        let mut parts: Vec<_> = parts.filter(|part| part.opcode != Opcode::A2_nop).collect();
        let text = |part: &Instruction| Instruction { is_extended: false, ..*part }.to_string();
        parts.sort_by_key(|part| match part.row() {
            row if row.branches() => "branch".into(),
            row if row.traits.stores && part.opcode != Opcode::S2_allocframe => "store".into(),
            _ => text(part),
        });
        Meaning { instructions: parts.iter().map(text).collect(), marks: packet.marks() }
    }

    fn of_words(words: &[u32]) -> Result<Meaning, String> {
        match Packet::decode(words) {
            Ok((packet, count)) if count == words.len() => Ok(Meaning::of(&packet)),
            Ok(_) => Err("there is more than one packet".into()),
            Err(illegal) => Err(illegal.to_string()),
        }
    }

    fn of_text(text: &str) -> Result<Meaning, String> {
        let object = try_assemble(text).map_err(|error| error.message)?;
        Meaning::of_words(&words_of(&object.sections[0].bytes))
    }
}

#[track_caller]
fn packets_of(mut words: &[u32]) -> Vec<Packet> {
    let mut packets = Vec::new();
    while !words.is_empty() {
        let (packet, count) = Packet::decode(words).unwrap();
        packets.push(packet);
        words = &words[count..];
    }
    packets
}
