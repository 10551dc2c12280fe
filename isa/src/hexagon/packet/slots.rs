//! Gives each instruction of a packet a slot. Words are laid out from slot 3 down, so the slots also fix
//! the order of branches and of accesses to memory.

use super::duplex::Duplex;
use super::{Illegal, MAX_INSTRUCTIONS, MAX_WORDS, Marks};
use crate::hexagon::{Class, Instruction, Row};

pub const SLOTS: u8 = 4;
const SLOT_0: u8 = 1 << 0;
const SLOT_1: u8 = 1 << 1;

pub struct Layout {
    /// For each instruction.
    pub slots: [u8; MAX_INSTRUCTIONS],
    /// It takes slots 1 and 0.
    pub duplex: Option<Duplex>,
}

/// A bit for each slot that each instruction may take.
type Choices = [u8; MAX_INSTRUCTIONS];

impl Layout {
    /// With a word for each instruction.
    pub fn plain(instructions: &[Instruction], marks: Marks) -> Result<Layout, Illegal> {
        let mut choices = choices(instructions);
        let mut accesses =
            (0..instructions.len()).filter(|&index| instructions[index].row().class == Class::Memory);
        if let (Some(only), None) = (accesses.next(), accesses.next()) {
            choices[only] &= SLOT_0;
        }
        let slots = assign(instructions, marks, &choices).ok_or(Illegal::NoSlots)?;
        if words(instructions) > MAX_WORDS {
            return Err(Illegal::TooManyWords);
        }
        Ok(Layout { slots, duplex: None })
    }

    /// With two instructions in one word, unless that word would only be padded back.
    pub fn with_duplex(instructions: &[Instruction], marks: Marks) -> Option<Layout> {
        let candidates =
            || (0..instructions.len()).filter(|&index| !instructions[index].row().subs().is_empty());
        candidates().nth(1)?;
        if !(marks.least_words()..=MAX_WORDS).contains(&(words(instructions) - 1)) {
            return None;
        }
        let pairs = candidates().flat_map(|high| candidates().map(move |low| (high, low)));
        pairs.filter(|(high, low)| high != low).find_map(|(high, low)| {
            let (first, second) = (&instructions[high], &instructions[low]);
            let duplex =
                Duplex::new(first, second, goes_first(first.row(), second.row(), high < low, marks))?;
            let mut choices = choices(instructions);
            (choices[high], choices[low]) = (choices[high] & SLOT_1, SLOT_0);
            Some(Layout { slots: assign(instructions, marks, &choices)?, duplex: Some(duplex) })
        })
    }
}

/// Whether the instructions of some words can take falling slots. A duplex is the last two.
pub fn are_in_order(instructions: &[Instruction], has_duplex: bool) -> bool {
    let mut choices = choices(instructions);
    if has_duplex {
        choices[instructions.len() - 2] &= SLOT_1;
        choices[instructions.len() - 1] = SLOT_0;
    }
    let highest_below = |above: u32, own: &u8| (own & ((1 << above) - 1)).checked_ilog2();
    choices[..instructions.len()].iter().try_fold(SLOTS.into(), highest_below).is_some()
}

fn words(instructions: &[Instruction]) -> usize {
    instructions.len() + instructions.iter().filter(|instruction| instruction.needs_extender()).count()
}

fn choices(instructions: &[Instruction]) -> Choices {
    let rows = || instructions.iter().map(Instruction::row);
    let needs_alu32 = rows().any(|row| row.traits.alu32_in_slot_1);
    let bars_stores = rows().any(|row| row.traits.no_store_in_slot_1);
    let mut choices = Choices::default();
    for (own, row) in choices.iter_mut().zip(rows()) {
        let is_barred = needs_alu32 && row.class != Class::Alu32 || bars_stores && row.traits.stores;
        *own = if is_barred { row.slots & !SLOT_1 } else { row.slots };
    }
    choices
}

/// Whether `row` needs a higher slot than `other`. `is_earlier` is their order in the program.
fn goes_first(row: &Row, other: &Row, is_earlier: bool, marks: Marks) -> bool {
    let accesses = |row: &Row| row.traits.loads || row.traits.stores;
    if row.branches() && other.branches() {
        is_earlier
    } else if !accesses(row) || !accesses(other) {
        false
    } else if marks.keeps_memory_order {
        is_earlier
    } else if row.traits.stores && other.traits.stores {
        // `allocframe` can only be last, and is written on either side of the stores that fill its frame.
        is_earlier && row.slots != SLOT_0
    } else {
        other.traits.stores
    }
}

fn assign(instructions: &[Instruction], marks: Marks, choices: &Choices) -> Option<[u8; MAX_INSTRUCTIONS]> {
    let mut slots = [0; MAX_INSTRUCTIONS];
    assign_from(0, instructions, marks, choices, &mut slots).then_some(slots)
}

fn assign_from(
    index: usize,
    instructions: &[Instruction],
    marks: Marks,
    choices: &Choices,
    slots: &mut [u8],
) -> bool {
    let Some(row) = instructions.get(index).map(Instruction::row) else { return true };
    let mut free = choices[index];
    for (earlier, &slot) in instructions[..index].iter().zip(slots.iter()) {
        let below = (1 << slot) - 1;
        free &= if goes_first(earlier.row(), row, true, marks) {
            below
        } else if goes_first(row, earlier.row(), false, marks) {
            !below << 1
        } else {
            !(1 << slot)
        };
    }
    (0..SLOTS).rev().filter(|slot| free & 1 << slot != 0).any(|slot| {
        slots[index] = slot;
        assign_from(index + 1, instructions, marks, choices, slots)
    })
}
