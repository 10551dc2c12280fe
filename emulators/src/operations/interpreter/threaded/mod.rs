//! Steps in the form in which they run: each has its own handler, which ends by calling the next step's.
//!
//! An optimised build makes that call a jump, so going from step to step takes a few host instructions. But
//! nothing relies on it. A jump returns from the block, and a block is short, so the calls never nest deeply.

mod accesses;
mod arithmetic;
mod control;

use super::step::{Action, Slot, Step};
use crate::memory::Memory;
use crate::operations::{Binary, Routine};
use crate::processor::{Counts, Exception};

/// A byte can index it without a check.
pub type Slots = [i64; 1 << u8::BITS];

/// It is given its own step and all that follow. It gives the address of the next block, unless a step fails.
/// That is a plain number, because a call that returns anything larger does not become a jump.
type Handler = fn(&[Threaded], &mut Slots, &mut Memory, &mut Run) -> u32;

pub struct Threaded {
    handler: Handler,
    first: u8,
    second: u8,
    /// What these two are depends on the handler. Most write `result`.
    third: u8,
    result: u8,
    number: i32,
}

pub struct Threads {
    pub steps: Vec<Threaded>,
    pub details: Vec<Detail>,
}

/// What does not fit in a step. Its `number` is the index.
pub enum Detail {
    Call { routine: Routine, from: [u8; 4] },
    Raise(Exception),
}

pub struct Run<'a> {
    pub details: &'a [Detail],
    pub counts: Counts,
    /// Only a block of one packet may change code, so that what follows is never stale.
    pub may_change_code: bool,
    pub stop: Option<Stop>,
}

pub enum Stop {
    SystemCall,
    /// With how far the step that failed is from the end of all steps.
    Exception {
        exception: Exception,
        steps_left: usize,
    },
    /// The step has not run.
    WouldChangeCode {
        steps_left: usize,
    },
}

/// How much of a block has run.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub instructions: u8,
    pub packets: u8,
}

#[inline(always)]
pub fn run(steps: &[Threaded], slots: &mut Slots, memory: &mut Memory, run: &mut Run) -> u32 {
    (steps[0].handler)(steps, slots, memory, run)
}

#[cold]
#[inline(never)]
fn overrun() -> u32 {
    unreachable!("every block ends with a jump")
}

impl Threads {
    /// `progress` includes the step's packet, and `next` is the step after it there.
    pub fn push(&mut self, step: &Step, next: Option<&Step>, progress: Progress) {
        let ([first, second, third, fourth], [result, other_result]) =
            (step.from.map(byte), step.to.map(byte));
        let has_slot = step.from[1] != Slot::ZERO;
        let precedes_jump = next.is_some_and(Step::is_direct_jump);
        let mut number = step.number;
        let mut add_detail = |detail| {
            number = self.details.len() as i32;
            self.details.push(detail);
        };
        let (handler, third, result) = match step.action {
            Action::Unary(operation) => (arithmetic::unary(operation), third, result),
            Action::Binary(operation) => (arithmetic::binary(operation, has_slot), third, result),
            Action::Word(operation) => (arithmetic::word(operation, has_slot), third, result),
            Action::Flag(comparison) => (arithmetic::flag(comparison, has_slot), third, result),
            Action::Split(operation) => (arithmetic::split(operation, has_slot), other_result, result),
            Action::MultiplyAdd => (arithmetic::multiply_add(has_slot), third, result),
            Action::Select => (arithmetic::select(has_slot), third, result),
            Action::Field(field) => {
                number = (64 - field.bits).into();
                (arithmetic::field(field.is_signed), 64 - field.bits - field.start, result)
            }
            Action::Call(routine) => {
                add_detail(Detail::Call { routine, from: [first, second, third, fourth] });
                (control::follow_detail as Handler, other_result, result)
            }
            Action::Raise(exception) => {
                add_detail(Detail::Raise(exception));
                (control::follow_detail as Handler, third, result)
            }
            Action::If(comparison) => {
                (control::if_compared(comparison, has_slot, precedes_jump), third, result)
            }
            Action::IfBit(sense) => (control::if_bit(sense, precedes_jump), third, result),
            Action::Jump => (control::jump(has_slot), progress.packets, progress.instructions),
            Action::SystemCall => (control::system_call as Handler, progress.packets, progress.instructions),
            Action::Load { bytes, is_signed } => {
                (accesses::load(bytes, is_signed, has_slot, step.replaced().is_some()), other_result, result)
            }
            Action::Store { bytes } => (accesses::store(bytes, has_slot), third, fourth),
            Action::Check { bytes, access } => (accesses::check(access, has_slot), bytes, result),
        };
        self.steps.push(Threaded { handler, first, second, third, result, number });
    }
}

fn byte(slot: Slot) -> u8 {
    slot.0 as u8
}

impl Threaded {
    #[inline(always)]
    fn second(&self, slots: &Slots, has_slot: bool) -> i64 {
        if has_slot { slots[self.second as usize] } else { self.number as i64 }
    }

    #[inline(always)]
    fn apply(&self, slots: &Slots, operation: Binary, has_slot: bool) -> i64 {
        operation.apply(slots[self.first as usize], self.second(slots, has_slot))
    }
}

impl Progress {
    #[inline(always)]
    pub fn add_to(self, counts: &mut Counts) {
        counts.instructions += self.instructions as u64;
        counts.packets += self.packets as u64;
    }
}

impl Run<'_> {
    fn fail(&mut self, steps: &[Threaded], exception: Exception) -> u32 {
        self.stop = Some(Stop::Exception { exception, steps_left: steps.len() });
        0
    }

    /// Whether it has stopped, since a store to these bytes would change code.
    fn stops_for_code(&mut self, steps: &[Threaded], memory: &Memory, address: u32, size: usize) -> bool {
        if !self.may_change_code && memory.is_code(address, size) {
            self.stop = Some(Stop::WouldChangeCode { steps_left: steps.len() });
        }
        self.stop.is_some()
    }
}

/// Makes a copy of an expression for each of some values, in which a constant has that value.
macro_rules! specialise {
    ($constant:ident: bool = $value:expr => $body:expr) => {
        specialise!($constant: bool = $value, [false, true] => $body)
    };
    ($constant:ident: $type:ty = $value:expr, [$($case:tt),*] => $body:expr) => {
        match $value {
            $($case => {
                const $constant: $type = $case;
                $body
            })*
            #[allow(unreachable_patterns, reason = "some lists are complete")]
            other => unreachable!("no step has {other:?} there"),
        }
    };
}
use specialise;
