//! Lets steps write straight to registers.
//!
//! If no later step can fault or reads the register, nobody can tell when it was written. A load may write
//! its register even then, since it can keep the old value in its temporary. Later steps read that instead,
//! and a fault puts it back.

use super::Schedule;
use crate::operations::interpreter::step::{Action, Slot, Step};

impl Schedule {
    /// The first `count` steps of the ending are the moves.
    pub(super) fn drop_moves(&mut self, count: usize, last_effect: usize) {
        for index in (0..count).rev() {
            let Step { to: [register, _], from: [result, ..], .. } = self.ending[index];
            // A result that several registers take may be in one of them by now.
            let writer = self.steps.iter().rposition(|step| step.to.contains(&result));
            let Some(position) = writer.filter(|_| result.is_temporary()) else { continue };
            let is_read = self.steps[position + 1..].iter().any(|step| step.from.contains(&register));
            if position >= last_effect && !is_read {
                exchange(&mut self.steps[position].to, register, result);
            } else if self.is_sure_load(position) {
                self.steps[position].to = [register, result];
            } else {
                continue;
            }
            self.ending.remove(index);
            for step in self.steps[position + 1..].iter_mut().chain(&mut self.ending) {
                exchange(&mut step.from, register, result);
            }
        }
    }

    fn is_sure_load(&self, position: usize) -> bool {
        let earlier = self.steps[..position].last();
        let is_guarded = earlier.is_some_and(|step| matches!(step.action, Action::If(_) | Action::IfBit(_)));
        matches!(self.steps[position].action, Action::Load { bytes: ..8, .. }) && !is_guarded
    }
}

fn exchange(slots: &mut [Slot], first: Slot, second: Slot) {
    for slot in slots {
        if *slot == first {
            *slot = second;
        } else if *slot == second {
            *slot = first;
        }
    }
}
