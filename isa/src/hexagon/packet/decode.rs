//! From words to a packet.

use super::duplex::{Duplex, HIGH_SHIFT};
use super::{EXTENDER_FIELD, Illegal, MAX_INSTRUCTIONS, MAX_WORDS, Marks, Packet, parse_bits, rules, slots};
use crate::hexagon::operand::{UNEXTENDED_BITS, gather};
use crate::hexagon::{Extension, Instruction, Opcode, Operand};

impl Packet {
    /// Whether a packet ends with this word, so that a reader need not fetch beyond it.
    #[inline]
    pub fn is_last_word(word: u32) -> bool {
        matches!(word & parse_bits::MASK, parse_bits::LAST | parse_bits::DUPLEX)
    }

    /// The packet that `words` begin with, and how many of them it takes. Its instructions are in the order of the words.
    pub fn decode(words: &[u32]) -> Result<(Packet, usize), Illegal> {
        let words = match words.iter().take(MAX_WORDS).position(|&word| Packet::is_last_word(word)) {
            Some(last) => &words[..=last],
            None if words.len() < MAX_WORDS => return Err(Illegal::Truncated),
            None => return Err(Illegal::TooManyWords),
        };
        let ends_loop =
            |index| words.get(index).is_some_and(|word| word & parse_bits::MASK == parse_bits::LOOP_END);
        let marks = Marks { ends_loop0: ends_loop(0), ends_loop1: ends_loop(1), keeps_memory_order: false };
        let mut packet = Packet::unchecked(&[], marks);
        let mut extension = None;
        for &word in words {
            if is_duplex(word) {
                let [high, low] = Duplex(word).expand(extension).ok_or(Illegal::UnknownWord(word))?;
                packet.push(high, extension.take())?;
                packet.push(low, None)?;
            } else if word & !(EXTENDER_FIELD | parse_bits::MASK) != 0 {
                packet.push(instruction(word, extension)?, extension.take())?;
            } else if extension.replace(gather(word, EXTENDER_FIELD) << UNEXTENDED_BITS).is_some() {
                return Err(Illegal::StrayExtender);
            }
        }
        if extension.is_some() {
            return Err(Illegal::StrayExtender);
        }
        packet.resolve_new_values()?;
        let from_first_store =
            packet.instructions().iter().skip_while(|instruction| !instruction.row().traits.stores);
        packet.marks.keeps_memory_order = from_first_store.skip(1).any(|later| later.row().traits.loads);
        Packet::check(packet.instructions(), packet.marks)?;
        if !slots::are_in_order(packet.instructions(), is_duplex(words[words.len() - 1])) {
            return Err(Illegal::NoSlots);
        }
        Ok((packet, words.len()))
    }

    fn push(&mut self, instruction: Instruction, extension: Option<u32>) -> Result<(), Illegal> {
        if extension.is_some() != instruction.is_extended {
            return Err(Illegal::StrayExtender);
        }
        if usize::from(self.count) == MAX_INSTRUCTIONS {
            return Err(Illegal::TooManyInstructions);
        }
        self.instructions[usize::from(self.count)] = instruction;
        self.count += 1;
        Ok(())
    }

    /// Turns each new-value field, which is twice the distance back to its producer, into that producer's register.
    fn resolve_new_values(&mut self) -> Result<(), Illegal> {
        for index in 0..self.instructions().len() {
            let mut consumer = self.instructions[index];
            let Some(operand) = consumer.row().new_value() else { continue };
            let field = consumer.operands[operand] as usize;
            let producer = index.checked_sub(field / 2).filter(|_| field != 0 && field.is_multiple_of(2));
            let producer = self.instructions[producer.ok_or(Illegal::BadNewValueDistance)?];
            let result = producer.row().new_value_result().ok_or(Illegal::BadNewValueDistance)?;
            consumer.operands[operand] = producer.operands[result];
            rules::producer(&[producer], &consumer, operand).ok_or(Illegal::BadNewValueDistance)?;
            self.instructions[index] = consumer;
        }
        Ok(())
    }
}

fn is_duplex(word: u32) -> bool {
    word & parse_bits::MASK == parse_bits::DUPLEX
}

fn instruction(word: u32, extension: Option<u32>) -> Result<Instruction, Illegal> {
    let mut refusal = Illegal::UnknownWord(word);
    for opcode in Opcode::matching(word) {
        match (opcode.row().extendable().map(|(_, immediate)| immediate.extension), extension) {
            (Some(Extension::Required), None) => refusal = Illegal::MissingExtender(opcode),
            (None, Some(_)) => refusal = Illegal::StrayExtender,
            _ => {
                let mut instruction =
                    Instruction { is_extended: extension.is_some(), ..Instruction::new(opcode, []) };
                for (value, operand) in instruction.operands.iter_mut().zip(opcode.row().operands()) {
                    *value = operand.decode(word, extension);
                }
                return Ok(instruction);
            }
        }
    }
    Err(refusal)
}

/// The bits of a word that an extender before it would complete.
pub fn extendable_field(word: u32) -> Option<u32> {
    let field =
        |operands: &[Operand]| Some(operands.iter().find(|operand| operand.kind.is_extendable())?.field);
    if is_duplex(word) {
        let [high, _] = Duplex(word).rows()?;
        return Some(field(high.operands())? << HIGH_SHIFT);
    }
    Opcode::matching(word).find_map(|opcode| field(opcode.row().operands()))
}
