//! Replaces a jump over a few instructions by guards on them.
//!
//! ```text
//!     if (p0) jump else           if (!p0) r1 = r2
//!     r1 = r2                     if (p0) r1 = #0
//!     jump end            ->
//! else: r1 = #0
//! end:
//! ```
//!
//! No guarded instruction writes a predicate, so the condition holds throughout. The stream is rewritten
//! in place, since it only shrinks.

use sedge_isa::hexagon::Guard;
use sedge_isa::hexagon::Opcode::{J2_jumpf, J2_jumpt};
use smallvec::SmallVec;

use super::stream::{Item, Link, Step, Stream};
use crate::emit::Label;
use crate::hexagon::inst::LONGEST_GUARDED;

/// How many labels in a row are searched for a target.
const MOST_LABELS: usize = 8;

type Steps = SmallVec<[Step; 2 * LONGEST_GUARDED + 2]>;

/// Some guarded steps, and the index of the item after those that they replace.
struct Arm {
    steps: Steps,
    end: usize,
}

pub fn predicate(stream: &mut Stream) {
    let (mut read, mut written) = (0, 0);
    while read < stream.items.len() {
        if let Some(Arm { steps, end }) = convert(stream, read) {
            for step in steps {
                stream.items[written] = Item::Step(step);
                written += 1;
            }
            read = end;
        } else {
            stream.items[written] = stream.items[read];
            (read, written) = (read + 1, written + 1);
        }
    }
    stream.items.truncate(written);
}

/// What can stand for the item at `index` and some after it, if that is a conditional jump.
fn convert(stream: &mut Stream, index: usize) -> Option<Arm> {
    let Item::Step(jump) = stream.items[index] else { return None };
    let (predicate, sense) = jump.instruction.condition()?;
    let target = jump.label().filter(|_| matches!(jump.instruction.opcode, J2_jumpt | J2_jumpf))?;
    let mut first = arm(stream, index + 1, predicate, !sense);
    if !arrives_at(stream, first.end, target) {
        return None;
    }
    stream.references[target.index()] -= 1;

    let join = match stream.items[first.end - 1] {
        Item::Step(last) if stream.is_idle(&Item::Label(target)) => last.plain_jump(),
        _ => None,
    };
    if let Some(join) = join {
        let second = arm(stream, first.end, predicate, sense);
        // A label before the target would have ended the second arm before it began.
        if second.end > first.end && !ends_in_branch(&second) && arrives_at(stream, second.end, join) {
            stream.references[join.index()] -= 1;
            first.steps.pop();
            first.steps.extend(second.steps);
            first.end = second.end;
        }
    }
    Some(first)
}

/// Guards as many steps as it may from `start` on. A branch is the last.
fn arm(stream: &Stream, start: usize, predicate: u8, sense: bool) -> Arm {
    let mut arm = Arm { steps: Steps::new(), end: start };
    for (index, item) in stream.items.iter().enumerate().skip(start).take(LONGEST_GUARDED + MOST_LABELS) {
        let step = match item {
            Item::Step(step) => step,
            _ if stream.is_idle(item) => continue,
            _ => break,
        };
        let has_room = arm.steps.len() < LONGEST_GUARDED || step.instruction.row().branches();
        let Some(step) = guarded(step, predicate, sense).filter(|_| has_room) else { break };
        arm.steps.push(step);
        arm.end = index + 1;
        if ends_in_branch(&arm) {
            break;
        }
    }
    arm
}

fn ends_in_branch(arm: &Arm) -> bool {
    arm.steps.last().is_some_and(|step| step.instruction.row().branches())
}

fn guarded(step: &Step, predicate: u8, sense: bool) -> Option<Step> {
    let row = step.instruction.row();
    // A guarded branch is too short to be sure of reaching another function.
    let leaves_function = row.branches() && matches!(step.link, Some(Link::Symbol(..)));
    if row.guard.is_some() || row.calls() || leaves_function {
        return None;
    }
    Some(Step { instruction: step.instruction.guarded(predicate, Guard { sense, is_new: false })?, ..*step })
}

/// Whether only labels lie between an index and `target`.
fn arrives_at(stream: &Stream, index: usize, target: Label) -> bool {
    let labels = stream.items[index..].iter().map_while(|item| match item {
        Item::Label(label) => Some(*label),
        _ => None,
    });
    labels.take(MOST_LABELS).any(|label| label == target)
}
