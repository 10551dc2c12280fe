//! Builds a stretch as a loop over the lanes of a warp.
//!
//! One that only computes takes a vector of lanes in each trip. One that loads takes a single lane, since the host
//! would need more instructions to gather a vector than it saves by computing with one.

use sedge_emulators::ptx::translation::{Action, Computation, Instruction, Mask, Request, Strength};
use sedge_ir::{BinaryOp, IntCond, Signature, Type, UnaryOp, Value};

use super::loads::Loads;
use super::operations;
use super::rows::{Rows, WORD_BYTES};
use crate::translate::draft::Draft;

const VECTOR_LANES: u32 = 4;

pub fn takes(instruction: &Instruction) -> bool {
    let are_primitive = |computations: &[Computation]| computations.iter().all(operations::is_primitive);
    match &instruction.action {
        Action::Compute(computations) => are_primitive(computations),
        Action::Load { place, then, .. } => {
            place.strength == Strength::Weak && !place.address.is_local() && are_primitive(then)
        }
        _ => false,
    }
}

/// The interpreter has wider vectors, and moves a warp's consecutive words as quickly. What a stretch saves is the
/// traffic through the frame, and the search for each load's allocation, so it needs several of either.
pub fn beats_steps(instructions: &[Instruction]) -> bool {
    const LEAST_LOADS: usize = 4;
    const LEAST_COMPUTATIONS: usize = 4;
    let is_load = |it: &&Instruction| matches!(it.action, Action::Load { .. });
    let is_wide = |it: &&Instruction| matches!(&it.action, Action::Compute(all) if all.iter().any(|it| it.result.is_wide));
    match instructions.iter().filter(is_load).count() {
        // A vector of wide values has to be shuffled out of two rows and back.
        0 => instructions.len() >= LEAST_COMPUTATIONS * (1 + instructions.iter().filter(is_wide).count()),
        loads => loads >= LEAST_LOADS,
    }
}

/// Also gives how many words of the frame it touches.
pub fn stretch(request: &Request<'_>) -> (Draft, usize) {
    let mut draft = Draft::new(Signature::new([Type::PTR, Type::I32, Type::PTR], [Type::I64; 2]));
    let [frame, given, views] = std::array::from_fn(|index| draft.param(index));
    let loads = Loads::new(&mut draft, request, views);
    let is_warp = request.width > 1;
    let lanes_per_trip = if is_warp && loads.is_empty() { VECTOR_LANES } else { 1 };

    let [trip, leave] = [(); 2].map(|()| draft.add_block());
    let lanes = draft.add_param(trip, Type::I32);
    let [left, miss, address] = [Type::I32, Type::I64, Type::I64].map(|ty| draft.add_param(leave, ty));
    let nothing = draft.int(Type::I64, 0);
    if lanes_per_trip > 1 {
        let (is_partial, edge) = (
            draft.compare_with(IntCond::Ne, given, Mask::MAX),
            draft.edge(leave, &[given, nothing, nothing]),
        );
        draft.branch_off(is_partial, edge, Some(false));
    }
    let first = draft.edge(trip, &[given]);
    draft.jump(first);

    draft.enter(trip);
    let lane = if is_warp { draft.unary(UnaryOp::TrailingZeros, lanes) } else { draft.int(Type::I32, 0) };
    let column = draft.element(frame, lane, WORD_BYTES);
    let mut rows = Rows::new(&mut draft, column, request.width, lanes_per_trip, (leave, lanes));
    for (index, instruction) in request.instructions.iter().enumerate() {
        rows.guard = instruction.guard.map(|predicate| rows.truth(predicate));
        let computations = match &instruction.action {
            Action::Load { place, rows: loaded, then } => {
                loads.emit(&mut rows, index, place, loaded);
                then
            }
            Action::Compute(computations) => computations,
            _ => unreachable!("it is in a stretch"),
        };
        computations.iter().for_each(|computation| operations::emit(&mut rows, computation));
    }
    let frame_words = rows.finish(request.is_read_elsewhere);

    let rest = later_lanes(&mut draft, lanes, request.width, lanes_per_trip);
    let (goes_on, again) = (draft.compare_with(IntCond::Ne, rest, 0), draft.edge(trip, &[rest]));
    let done = draft.edge(leave, &[rest, nothing, nothing]);
    draft.branch(goes_on, again, done);

    draft.enter(leave);
    let left = draft.resize(left, Type::I64, false);
    let unfinished = draft.binary(BinaryOp::Or, left, miss);
    draft.ret(&[unfinished, address]);
    (draft, frame_words)
}

fn later_lanes(draft: &mut Draft, lanes: Value, width: usize, lanes_per_trip: u32) -> Value {
    match (width, lanes_per_trip) {
        (1, _) => draft.like(lanes, 0),
        (_, 1) => {
            let below = draft.binary_with(BinaryOp::Sub, lanes, 1);
            draft.binary(BinaryOp::And, lanes, below)
        }
        _ => draft.binary_with(BinaryOp::Shl, lanes, lanes_per_trip),
    }
}
