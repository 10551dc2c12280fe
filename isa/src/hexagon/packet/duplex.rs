//! Duplexes: two sub-instructions in one word. The high one runs in slot 1, and the low one in slot 0.

use crate::hexagon::operand::{gather, scatter};
use crate::hexagon::pattern::Bindings;
use crate::hexagon::row::Group::{self, A, L1, L2, S1, S2};
use crate::hexagon::row::SubRow;
use crate::hexagon::{Instruction, MAX_OPERANDS, Opcode};

const SUB_MASK: u32 = (1 << 13) - 1;
pub const HIGH_SHIFT: u32 = 16;
const CLASS_FIELD: u32 = 0xe000_2000;

/// The groups of the low and the high half, by the word's class.
#[rustfmt::skip]
const CLASSES: [(Group, Group); 15] = [
    (L1, L1), (L2, L1), (L2, L2), (A, A), (L1, A), (L2, A), (S1, A), (S2, A),
    (S1, L1), (S1, L2), (S1, S1), (S2, S1), (S2, L1), (S2, L2), (S2, S2),
];

#[derive(Clone, Copy)]
pub struct Duplex(pub u32);

impl Duplex {
    /// `is_ordered` says that the program's meaning needs the halves this way round.
    pub fn new(high: &Instruction, low: &Instruction, is_ordered: bool) -> Option<Duplex> {
        if low.needs_extender() || needs_slot_0(high) {
            return None;
        }
        let mut pairs = short_forms(high).flat_map(|high| short_forms(low).map(move |low| (high, low)));
        pairs.find_map(|((high_row, high_bits), (low_row, low_bits))| {
            // Within a group, the smaller opcode goes in the high half.
            if high_row.group == low_row.group && high_row.bits > low_row.bits && !is_ordered {
                return None;
            }
            let class = CLASSES.iter().position(|&groups| groups == (low_row.group, high_row.group))?;
            Some(Duplex(scatter(class as u32, CLASS_FIELD) | high_bits << HIGH_SHIFT | low_bits))
        })
    }

    /// The rows of the high and the low half.
    pub fn rows(self) -> Option<[&'static SubRow; 2]> {
        let &(low, high) = CLASSES.get(gather(self.0, CLASS_FIELD) as usize)?;
        let find =
            |group, bits| SubRow::all().iter().find(|row| row.group == group && bits & row.mask == row.bits);
        Some([find(high, self.0 >> HIGH_SHIFT & SUB_MASK)?, find(low, self.0 & SUB_MASK)?])
    }

    /// The full instructions for the high and the low half. An extender reaches only the high one.
    pub fn expand(self, extension: Option<u32>) -> Option<[Instruction; 2]> {
        let [high, low] = self.rows()?;
        let halves = [expand(high, self.0 >> HIGH_SHIFT, extension), expand(low, self.0, None)];
        (!needs_slot_0(&halves[0])).then_some(halves)
    }
}

fn needs_slot_0(instruction: &Instruction) -> bool {
    instruction.row().branches() || instruction.opcode == Opcode::S2_allocframe
}

/// The sub-instructions that can stand for an instruction, with their bits.
fn short_forms(instruction: &Instruction) -> impl Iterator<Item = (&'static SubRow, u32)> {
    let is_extended = instruction.needs_extender();
    instruction.row().subs().iter().filter_map(move |row| {
        if is_extended && !row.operands().iter().any(|operand| operand.kind.is_extendable()) {
            return None;
        }
        let values = Bindings::default().with_match(&row.meaning, instruction)?.operands();
        let bits = row.operands().iter().zip(values).try_fold(row.bits, |bits, (operand, value)| {
            let fits = operand.kind.fits(value) || is_extended && operand.kind.is_extendable();
            fits.then(|| bits | operand.encode(value, is_extended))
        })?;
        Some((row, bits))
    })
}

fn expand(row: &SubRow, bits: u32, extension: Option<u32>) -> Instruction {
    let mut values = [0; MAX_OPERANDS];
    for (value, operand) in values.iter_mut().zip(row.operands()) {
        *value = operand.decode(bits, extension);
    }
    let is_extended =
        extension.is_some() && row.operands().iter().any(|operand| operand.kind.is_extendable());
    Instruction { is_extended, ..row.meaning.fill(&values) }
}
