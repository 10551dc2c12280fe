//! Keeps translation from slowing a program down, however soon it ends.
//!
//! Time is reckoned in interpreted instructions, so the same program always has the same code translated.

/// Translation may add this share to the time spent interpreting.
const INTERPRETED_PER_UNIT: u64 = 16;
/// It may also spend what it has saved, which is more than half of what the interpreter would have taken.
const TRANSLATED_PER_UNIT: u64 = 2;
/// The first function also maps memory, and brings the back end into the caches.
const COST_OF_STARTING: u64 = 100_000;
const COST_PER_IR_INSTRUCTION: u64 = 250;

#[derive(Default)]
pub struct Allowance {
    interpreted: u64,
    translated: u64,
    spent: u64,
}

impl Allowance {
    /// Nothing can be afforded before so many instructions have been interpreted.
    pub const FIRST_CHANCE: u64 = COST_OF_STARTING * INTERPRETED_PER_UNIT;

    pub fn earn(&mut self, interpreted: u64, translated: u64) {
        self.interpreted += interpreted;
        self.translated += translated;
    }

    pub fn covers(&self, ir_instructions: usize) -> bool {
        let earned = self.interpreted / INTERPRETED_PER_UNIT + self.translated / TRANSLATED_PER_UNIT;
        COST_OF_STARTING + self.spent + cost(ir_instructions) <= earned
    }

    pub fn spend(&mut self, ir_instructions: usize) {
        self.spent += cost(ir_instructions);
    }
}

fn cost(ir_instructions: usize) -> u64 {
    ir_instructions as u64 * COST_PER_IR_INSTRUCTION
}
