//! The handlers that skip a step, leave a block, or call a routine.

use super::{Detail, Handler, Progress, Run, Slots, Stop, Threaded, specialise};
use crate::memory::Memory;
use crate::operations::Binary::{self, *};

/// The handler that skips the next step unless an expression is true. It makes a direct jump itself.
macro_rules! guarding {
    ($guards_jump:expr, |$step:ident, $slots:ident| $holds:expr) => {
        specialise!(GUARDS_JUMP: bool = $guards_jump => |steps, $slots, memory, run| {
            let [$step, guarded, next, ..] = steps else { return super::overrun() };
            if $holds {
                if GUARDS_JUMP {
                    guarded.progress().add_to(&mut run.counts);
                    return guarded.number as u32;
                }
                return (guarded.handler)(&steps[1..], $slots, memory, run);
            }
            // This keeps it a branch, which the host can predict, and not a choice between two pointers.
            std::hint::black_box(());
            (next.handler)(&steps[2..], $slots, memory, run)
        })
    };
}

pub fn if_compared(comparison: Binary, has_slot: bool, guards_jump: bool) -> Handler {
    specialise!(COMPARISON: Binary = comparison, [Equal, NotEqual, Greater, NotGreater, Above, NotAbove] =>
        specialise!(HAS_SLOT: bool = has_slot =>
            guarding!(guards_jump, |step, slots| step.apply(slots, COMPARISON, HAS_SLOT) != 0)
        )
    )
}

pub fn if_bit(sense: bool, guards_jump: bool) -> Handler {
    specialise!(SENSE: bool = sense =>
        guarding!(guards_jump, |step, slots| (slots[step.first as usize] & 1 == 1) == SENSE)
    )
}

pub fn jump(has_slot: bool) -> Handler {
    specialise!(HAS_SLOT: bool = has_slot => |steps, slots, _, run| {
        let step = &steps[0];
        step.progress().add_to(&mut run.counts);
        step.second(slots, HAS_SLOT) as u32
    })
}

pub fn system_call(steps: &[Threaded], _: &mut Slots, _: &mut Memory, run: &mut Run) -> u32 {
    let step = &steps[0];
    step.progress().add_to(&mut run.counts);
    run.stop = Some(Stop::SystemCall);
    step.number as u32
}

pub fn follow_detail(steps: &[Threaded], slots: &mut Slots, memory: &mut Memory, run: &mut Run) -> u32 {
    let step = &steps[0];
    match run.details[step.number as usize] {
        Detail::Raise(exception) => return run.fail(steps, exception),
        Detail::Call { routine, from } => {
            let argument = |index: usize| slots[from[index] as usize];
            let (value, word) = routine(argument(0), argument(1), argument(2), argument(3));
            (slots[step.result as usize], slots[step.third as usize]) = (value, word as i32 as i64);
        }
    }
    super::run(&steps[1..], slots, memory, run)
}

impl Threaded {
    #[inline(always)]
    fn progress(&self) -> Progress {
        Progress { instructions: self.result, packets: self.third }
    }
}
