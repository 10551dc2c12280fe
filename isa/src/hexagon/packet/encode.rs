//! From a packet to its words.

use super::slots::{Layout, SLOTS};
use super::{EXTENDER_FIELD, MAX_INSTRUCTIONS, MAX_WORDS, Packet, WORD_BYTES, parse_bits, rules};
use crate::hexagon::operand::{UNEXTENDED_BITS, scatter};
use crate::hexagon::{Instruction, Opcode, Relocation};

/// The words of a packet, and where each of its instructions went.
#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    words: [u32; MAX_WORDS],
    count: u8,
    places: [Place; MAX_INSTRUCTIONS],
}

#[derive(Clone, Copy, Debug)]
struct Place {
    opcode: Opcode,
    word: u8,
    is_extended: bool,
    is_in_duplex: bool,
}

/// A relocation that an operand needs when it is a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// In bytes from the start of the packet.
    pub offset: u32,
    pub kind: Relocation,
    /// What to add to the symbol's own addend, since a distance counts from the packet and a relocation from its word.
    pub addend: i32,
}

impl Packet {
    /// Makes a duplex where it can.
    pub fn encode(&self) -> Encoded {
        let (instructions, marks) = (self.instructions(), self.marks);
        let layout =
            Layout::with_duplex(instructions, marks).or_else(|| Layout::plain(instructions, marks).ok());
        let layout = layout.expect("a packet is legal");
        let unused = Place { opcode: Opcode::A2_nop, word: 0, is_extended: false, is_in_duplex: false };
        let mut encoded = Encoded { words: [0; MAX_WORDS], count: 0, places: [unused; MAX_INSTRUCTIONS] };
        let extenders = instructions.iter().filter(|instruction| instruction.needs_extender()).count();
        let mut padding = marks.least_words().saturating_sub(instructions.len() + extenders);
        // Each instruction's position among those laid out, which leaves extenders out.
        let mut positions = [0; MAX_INSTRUCTIONS];
        let mut position = 0;
        for slot in (0..SLOTS).rev() {
            let Some(index) = layout.slots[..instructions.len()].iter().position(|&own| own == slot) else {
                if padding > 0 {
                    encoded.push(Opcode::A2_nop.row().bits);
                    (padding, position) = (padding - 1, position + 1);
                }
                continue;
            };
            let mut instruction = instructions[index];
            (positions[index], position) = (position, position + 1);
            if let Some(operand) = instruction.row().new_value() {
                let producer =
                    rules::producer(instructions, &instruction, operand).expect("a packet is legal");
                instruction.operands[operand] = 2 * (positions[index] - positions[producer]);
            }
            let is_extended = instruction.needs_extender();
            if is_extended {
                encoded.push(extender(&instruction));
            }
            let duplex = layout.duplex.filter(|_| slot <= 1);
            match duplex {
                None => encoded.push(word(&instruction, is_extended)),
                Some(duplex) if slot == 1 => encoded.push(duplex.0),
                Some(_) => {}
            }
            let (opcode, word) = (instruction.opcode, encoded.count - 1);
            encoded.places[index] = Place { opcode, word, is_extended, is_in_duplex: duplex.is_some() };
        }
        let last = usize::from(encoded.count) - 1;
        for (index, word) in encoded.words[..last].iter_mut().enumerate() {
            let ends_loop = index == 0 && marks.ends_loop0 || index == 1 && marks.ends_loop1;
            *word |= if ends_loop { parse_bits::LOOP_END } else { parse_bits::MORE };
        }
        encoded.words[last] |= if layout.duplex.is_some() { parse_bits::DUPLEX } else { parse_bits::LAST };
        encoded
    }
}

/// So many words of `nop`, in as few packets as can hold them.
pub fn nop_words(count: usize) -> impl Iterator<Item = u32> {
    let parse_bits = |left| if left % MAX_WORDS == 0 { parse_bits::LAST } else { parse_bits::MORE };
    (0..count).rev().map(move |left| Opcode::A2_nop.row().bits | parse_bits(left))
}

fn extender(instruction: &Instruction) -> u32 {
    let value = instruction.row().extendable().map_or(0, |(index, _)| instruction.operands[index]);
    scatter(value as u32 >> UNEXTENDED_BITS, EXTENDER_FIELD)
}

fn word(instruction: &Instruction, is_extended: bool) -> u32 {
    instruction
        .values()
        .fold(instruction.row().bits, |word, (operand, value)| word | operand.encode(value, is_extended))
}

impl Encoded {
    fn push(&mut self, word: u32) {
        self.words[usize::from(self.count)] = word;
        self.count += 1;
    }

    pub fn words(&self) -> &[u32] {
        &self.words[..self.count.into()]
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.words().len() * WORD_BYTES
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.words().iter().flat_map(|word| word.to_le_bytes())
    }

    /// The relocations that put a symbol into the packet's instruction at `index`: two if it is extended, and one
    /// if it is a branch, a loop, an access from gp or a move to half a register. Any other has none.
    pub fn fixups(&self, index: usize) -> impl Iterator<Item = Fixup> + use<> {
        let Place { opcode, word, is_extended, is_in_duplex } = self.places[index];
        let fixup = |word: u8, kind: Relocation| {
            let offset = u32::from(word) * WORD_BYTES as u32;
            Fixup { offset, kind, addend: if kind.is_pc_relative() { offset as i32 } else { 0 } }
        };
        let own = match is_in_duplex {
            true => is_extended.then_some(Relocation::Low6),
            false => Relocation::of_field(opcode, is_extended),
        };
        let extender = own.filter(|_| is_extended).map(|own| fixup(word - 1, own.of_extender()));
        extender.into_iter().chain(own.map(|kind| fixup(word, kind)))
    }
}
