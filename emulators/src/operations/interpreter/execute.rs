//! The loop that executes steps.

use super::code::{Block, Code};
use super::step::{Action, Detail, Slots, Step};
use crate::memory::{Access, Fault, Memory};
use crate::operations::Binary::{self, *};
use crate::processor::{Counts, Exception};

/// How many instructions a run may execute, and what it has been charged.
pub struct Meter {
    pub budget: u64,
    pub counts: Counts,
}

pub enum Outcome {
    /// To a block that is not at hand, is stale, or is more than the budget allows.
    Jump(u32),
    /// With the address of the next packet.
    SystemCall(u32),
    Exception {
        step: usize,
        exception: Exception,
    },
}

impl Meter {
    #[inline(always)]
    fn charge(&mut self, block: &Block) {
        self.counts.instructions += u64::from(block.instructions);
        self.counts.packets += u64::from(block.packets);
    }

    #[inline(always)]
    fn allows(&self, block: &Block) -> bool {
        self.counts.instructions + u64::from(block.instructions) <= self.budget
    }
}

/// Runs a block, and goes on to others for as long as that is easy.
#[inline(never)]
pub fn run(code: &Code, block: Block, slots: &mut Slots, memory: &mut Memory, meter: &mut Meter) -> Outcome {
    let steps = &code.program.steps[..];
    let mut next = block.first_step as usize;
    meter.charge(&block);
    loop {
        let step = &steps[next];
        next += 1;
        macro_rules! attempt {
            ($result:expr) => {
                if let Err(exception) = $result {
                    return Outcome::Exception { step: next - 1, exception: exception.into() };
                }
            };
        }
        macro_rules! skip_unless {
            ($condition:expr) => {
                if !$condition {
                    // This keeps it a branch, which the host predicts.
                    std::hint::black_box(());
                    next += 1;
                }
            };
        }
        match step.action {
            Action::Add => step.compute(slots, Add),
            Action::Subtract => step.compute(slots, Subtract),
            Action::Multiply => step.compute(slots, Multiply),
            Action::And => step.compute(slots, And),
            Action::Or => step.compute(slots, Or),
            Action::Xor => step.compute(slots, Xor),
            Action::ShiftLeft => step.compute(slots, ShiftLeft),
            Action::ShiftRight => step.compute(slots, ShiftRight),
            Action::ShiftRightUnsigned => step.compute(slots, ShiftRightUnsigned),
            Action::Minimum => step.compute(slots, Minimum),
            Action::Maximum => step.compute(slots, Maximum),
            Action::Join => step.compute(slots, Join),
            Action::Equal => step.compute(slots, Equal),
            Action::NotEqual => step.compute(slots, NotEqual),
            Action::Greater => step.compute(slots, Greater),
            Action::NotGreater => step.compute(slots, NotGreater),
            Action::Above => step.compute(slots, Above),
            Action::NotAbove => step.compute(slots, NotAbove),
            Action::AddWord => step.compute_word(slots, Add),
            Action::SubtractWord => step.compute_word(slots, Subtract),
            Action::MultiplyWord => step.compute_word(slots, Multiply),
            Action::ShiftLeftWord => step.compute_word(slots, ShiftLeft),
            Action::SignedField => step.extract(slots, ShiftRight),
            Action::UnsignedField => step.extract(slots, ShiftRightUnsigned),
            Action::Select => {
                let (then, otherwise) = (step.second(slots), slots[step.from[2]]);
                slots[step.to] = std::hint::select_unpredictable(step.is_set(slots), then, otherwise);
            }
            Action::IfSet => skip_unless!(step.is_set(slots)),
            Action::IfClear => skip_unless!(!step.is_set(slots)),
            Action::IfEqual => skip_unless!(step.holds(slots, Equal)),
            Action::IfNotEqual => skip_unless!(step.holds(slots, NotEqual)),
            Action::IfGreater => skip_unless!(step.holds(slots, Greater)),
            Action::IfNotGreater => skip_unless!(step.holds(slots, NotGreater)),
            Action::IfAbove => skip_unless!(step.holds(slots, Above)),
            Action::IfNotAbove => skip_unless!(step.holds(slots, NotAbove)),
            Action::LoadI8 => attempt!(step.load(slots, memory, i8::from_le_bytes)),
            Action::LoadU8 => attempt!(step.load(slots, memory, u8::from_le_bytes)),
            Action::LoadI16 => attempt!(step.load(slots, memory, i16::from_le_bytes)),
            Action::LoadU16 => attempt!(step.load(slots, memory, u16::from_le_bytes)),
            Action::LoadI32 => attempt!(step.load(slots, memory, i32::from_le_bytes)),
            Action::LoadU32 => attempt!(step.load(slots, memory, u32::from_le_bytes)),
            Action::Load64 => attempt!(step.load(slots, memory, i64::from_le_bytes)),
            Action::Store8 => attempt!(step.store::<1>(slots, memory)),
            Action::Store16 => attempt!(step.store::<2>(slots, memory)),
            Action::Store32 => attempt!(step.store::<4>(slots, memory)),
            Action::Store64 => attempt!(step.store::<8>(slots, memory)),
            Action::CheckLoad => attempt!(step.check(slots, memory, Access::Load)),
            Action::CheckStore => attempt!(step.check(slots, memory, Access::Store)),
            Action::Detailed => attempt!(step.follow(slots, &code.program.details[step.number as usize])),
            Action::SystemCall => return Outcome::SystemCall(step.number as u32),
            Action::Jump => {
                let target = step.second(slots) as u32;
                match code.recent_block(target) {
                    Some(block) if meter.allows(block) && !memory.has_changed_code() => {
                        meter.charge(block);
                        next = block.first_step as usize;
                    }
                    _ => return Outcome::Jump(target),
                }
            }
        }
    }
}

impl Step {
    #[inline(always)]
    fn second(&self, slots: &Slots) -> i64 {
        slots[self.from[1]].wrapping_add(self.number as i64)
    }

    #[inline(always)]
    fn apply(&self, slots: &Slots, operation: Binary) -> i64 {
        operation.apply(slots[self.from[0]], self.second(slots))
    }

    #[inline(always)]
    fn compute(&self, slots: &mut Slots, operation: Binary) {
        slots[self.to] = self.apply(slots, operation);
    }

    #[inline(always)]
    fn compute_word(&self, slots: &mut Slots, operation: Binary) {
        slots[self.to] = self.apply(slots, operation) as i32 as i64;
    }

    #[inline(always)]
    fn extract(&self, slots: &mut Slots, shift_right: Binary) {
        let [left, right, ..] = self.number.to_le_bytes();
        slots[self.to] = shift_right.apply(ShiftLeft.apply(slots[self.from[0]], left as i64), right as i64);
    }

    #[inline(always)]
    fn is_set(&self, slots: &Slots) -> bool {
        slots[self.from[0]] & 1 == 1
    }

    #[inline(always)]
    fn holds(&self, slots: &Slots, comparison: Binary) -> bool {
        self.apply(slots, comparison) != 0
    }

    #[inline(always)]
    fn load<const N: usize, Loaded: Into<i64>>(
        &self,
        slots: &mut Slots,
        memory: &mut Memory,
        from_bytes: impl Fn([u8; N]) -> Loaded,
    ) -> Result<(), Fault> {
        slots[self.to] = from_bytes(memory.load(self.apply(slots, Add) as u32)?).into();
        Ok(())
    }

    #[inline(always)]
    fn store<const N: usize>(&self, slots: &Slots, memory: &mut Memory) -> Result<(), Fault> {
        let bytes = slots[self.from[2]].to_le_bytes();
        memory.store::<N>(self.apply(slots, Add) as u32, *bytes.first_chunk().expect("a slot has 8 bytes"))
    }

    #[inline(always)]
    fn check(&self, slots: &Slots, memory: &Memory, access: Access) -> Result<(), Fault> {
        memory.probe(access, self.apply(slots, Add) as u32, self.to.0.into())
    }

    #[inline(always)]
    fn follow(&self, slots: &mut Slots, detail: &Detail) -> Result<(), Exception> {
        match *detail {
            Detail::Unary(operation) => slots[self.to] = operation.apply(slots[self.from[0]]),
            Detail::Call { routine, flags } => {
                [slots[self.to], slots[flags]] = routine(self.from.map(|slot| slots[slot]));
            }
            Detail::Raise(exception) => return Err(exception),
        }
        Ok(())
    }
}
