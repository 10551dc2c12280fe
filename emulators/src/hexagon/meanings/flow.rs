//! Jumps, calls, frames and hardware loops.

use sedge_isa::hexagon::{Branch, Comparison, FP, LR, Marks, SP, Source, Target, Test, control};

use super::call::W;
use super::state::{Running, State};
use crate::hexagon::registers::{COUNTDOWN, control_word};
use crate::operations::Value;
use crate::processor::Exception;

/// A frame starts with the old fp and lr.
const LINKAGE_BYTES: u8 = 8;

/// A pipelined loop holds back its stores with this predicate.
const PIPELINE_PREDICATE: usize = 3;

pub fn branch(running: &Running, branch: Branch) {
    let state = running.state;
    let target = match branch.target {
        Target::Relative(index) | Target::Register(index) => running.get(index),
        Target::Frame => pop_frame(running),
        Target::None => return,
    };
    if branch.is_call {
        state.set(running.guard, LR, state.value(state.next as i32));
    }
    let guard = branch.test.map_or(running.guard, |test| passes(running, test));
    state.operations.jump(guard.handle, target.handle);
}

fn passes<'a>(running: &Running<'a>, test: Test) -> Value<'a> {
    let [lhs, rhs] = [test.lhs, test.rhs].map(|source| match source {
        Source::Operand(index) => running.get(index),
        Source::Constant(value) => running.state.value(value),
    });
    let result = match test.comparison {
        Comparison::Equal => lhs.equals(rhs),
        Comparison::Greater => lhs.greater(rhs),
        Comparison::GreaterUnsigned => lhs.above(rhs),
        Comparison::BitSet => lhs >> rhs,
    };
    if test.sense { result } else { !result }
}

/// `allocframe(Rx,#size)`.
pub fn push_frame(running: &Running) {
    let state = running.state;
    let frame = running.get(0) - LINKAGE_BYTES;
    let bottom = (frame - running.get(1)).signed(32);
    let overflows = state.control(control::FRAMELIMIT).above(bottom);
    state.operations.raise(overflows.handle, Exception::Illegal("the new frame passes framelimit"));
    let scrambled = state.old(LR) ^ state.control(control::FRAMEKEY);
    state.store(running.place(frame, LINKAGE_BYTES), state.old(FP).join(scrambled));
    running.set(0, bottom);
    state.set(running.guard, FP, frame);
}

/// `Rdd = deallocframe(Rs)`, and the same part of a return. It gives the return address.
pub fn pop_frame<'a>(running: &Running<'a>) -> Value<'a> {
    let state = running.state;
    let pair = u8::from(running.instruction.row().guard.is_some());
    let frame = running.get(pair + 1);
    let linkage = state.load(running.place(frame, LINKAGE_BYTES), true);
    let return_address = W.of(linkage, 1) ^ state.control(control::FRAMEKEY);
    state.set(running.guard, SP, frame + LINKAGE_BYTES);
    running.set(pair, linkage.join(return_address));
    return_address
}

/// `loopN(start, count)`, where `start` is the loop's first control register.
pub fn start_loop(running: &Running, start: u8) {
    running.state.set_control(start, running.get(0));
    running.state.set_control(start + 1, running.get(1));
}

/// Starts loop 0. If it has pipeline stages, p3 is clear for that many turns.
pub fn start_inner_loop(running: &Running, stages: u8) {
    let state = running.state;
    start_loop(running, control::SA0);
    state.set(state.always, COUNTDOWN, state.value(1 << stages >> 1));
    if stages > 0 {
        state.set_predicate(state.always, PIPELINE_PREDICATE, state.value(0));
    }
}

pub fn end_loops(state: &State, marks: Marks) {
    let mut is_reached = state.always;
    if marks.ends_loop0 {
        let countdown = state.old(COUNTDOWN);
        state.set_predicate(countdown, PIPELINE_PREDICATE, state.always);
        state.set(state.always, COUNTDOWN, countdown >> 1);
        is_reached = !end_loop(state, is_reached, control::SA0);
    }
    if marks.ends_loop1 {
        end_loop(state, is_reached, control::SA1);
    }
}

/// Gives all ones if the loop goes round again.
fn end_loop<'a>(state: &State<'a>, is_reached: Value<'a>, start: u8) -> Value<'a> {
    let count = control_word(start + 1);
    let repeats = is_reached & state.old(count).above(1);
    state.set(state.always, count, state.old(count) + repeats);
    state.operations.jump(repeats.handle, state.control(start).handle);
    repeats
}
