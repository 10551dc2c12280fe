//! What each step of a straight run must wait for.
//!
//! A packet reads before it writes, so a step may share one with an earlier step that reads what it
//! overwrites. That holds for memory too, and two stores in one packet land in program order.

use sedge_isa::hexagon::{Address, FP, Registers, SP};

use super::stream::{Link, Memory, Step};
use crate::Callee;

/// A bit for each step of a run, by its index.
pub type Set = u64;

pub const LONGEST_RUN: usize = Set::BITS as usize;

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

pub struct Task {
    pub step: Step,
    pub writes: Registers,
    /// The steps that make its operands. It shares a packet with one only in a form that is made for that.
    pub producers: Set,
    /// The steps that must be in earlier packets.
    pub before: Set,
    /// The steps that must not be in later packets.
    pub not_after: Set,
    /// How many packets must follow its own.
    pub height: u32,
    reads: Registers,
    /// Its predicate, the step that made that, and the sense.
    condition: Option<(Version, bool)>,
    touch: Option<Touch>,
}

/// Some registers, and the last step before now that wrote them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version(Registers, Option<usize>);

#[derive(Clone, Copy)]
struct Touch {
    memory: Memory,
    loads: bool,
    stores: bool,
    /// What the address counts from, and the first byte and the size of the access.
    place: Option<(Origin, i32, u8)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Register(Version),
    Symbol(Callee),
}

/// Adds a step to the end of a run.
pub fn append(tasks: &mut Vec<Task>, step: Step) {
    let instruction = &step.instruction;
    let version =
        |registers| Version(registers, tasks.iter().rposition(|task| task.writes.overlaps(registers)));
    let mut task = Task {
        step,
        writes: instruction.writes(),
        reads: instruction.reads(),
        producers: 0,
        before: 0,
        not_after: 0,
        height: 0,
        condition: instruction.condition().map(|(it, sense)| (version(Registers::predicate(it)), sense)),
        touch: touch(&step, version),
    };
    // A trap instruction ends the run as a branch does.
    let is_last = instruction.row().branches() || instruction.row().traits.solo;
    for (index, earlier) in tasks.iter().enumerate() {
        let bit = |holds: bool| Set::from(holds) << index;
        task.not_after |= bit(is_last);
        if task.excludes(earlier) {
            continue;
        }
        let (follows, joins) = task.memory_order(earlier);
        task.producers |= bit(task.reads.overlaps(earlier.writes));
        task.before |= bit(follows || task.writes.overlaps(earlier.writes));
        task.not_after |= bit(joins || task.writes.overlaps(earlier.reads));
    }
    tasks.push(task);
}

pub fn find_heights(tasks: &mut [Task]) {
    for index in (0..tasks.len()).rev() {
        let Task { producers, before, not_after, height, .. } = tasks[index];
        for earlier in members(producers | before | not_after) {
            let apart = (producers | before) >> earlier & 1;
            tasks[earlier].height = tasks[earlier].height.max(height + apart as u32);
        }
    }
}

fn touch(step: &Step, version: impl Fn(Registers) -> Version) -> Option<Touch> {
    let (row, operand) = (step.instruction.row(), |index: u8| step.instruction.operands[usize::from(index)]);
    let register = |index| Origin::Register(version(Registers::general(operand(index) as u8)));
    let place = row.access().and_then(|access| match (access.address, step.link) {
        (Address::Offset { base, offset }, None) => Some((register(base), operand(offset), access.bytes)),
        (Address::PostIncrement { base, .. }, _) => Some((register(base), 0, access.bytes)),
        (Address::Absolute { .. }, Some(Link::Symbol(callee, offset))) => {
            Some((Origin::Symbol(callee), offset, access.bytes))
        }
        _ => None,
    });
    let (memory, loads, stores) = (step.memory, row.traits.loads, row.traits.stores);
    (loads || stores || memory == Memory::Ordered).then_some(Touch { memory, loads, stores, place })
}

impl Task {
    /// Whether at most one of the two runs.
    fn excludes(&self, other: &Task) -> bool {
        self.condition.is_some_and(|(predicate, sense)| other.condition == Some((predicate, !sense)))
    }

    /// Whether it must be in a later packet than an earlier step, and whether it must not be in an earlier one.
    fn memory_order(&self, earlier: &Task) -> (bool, bool) {
        // What is below the stack pointer may be overwritten at any time.
        let moves_stack = |task: &Task| task.writes.overlaps(Registers::general(SP));
        let is_fenced =
            moves_stack(self) && earlier.touch.is_some() || moves_stack(earlier) && self.touch.is_some();
        match (earlier.touch, self.touch) {
            (Some(first), Some(second)) if [first.memory, second.memory].contains(&Memory::Ordered) => {
                (true, true)
            }
            (Some(first), Some(second)) if first.may_overlap(second) => {
                (first.stores && second.loads, second.stores || is_fenced)
            }
            _ => (false, is_fenced),
        }
    }
}

impl Touch {
    fn may_overlap(self, other: Touch) -> bool {
        let is_frame = |Version(base, _)| base.overlaps(Registers::general(SP) | Registers::general(FP));
        match (self.place, other.place) {
            _ if self.memory != other.memory => false,
            (Some((origin, start, bytes)), Some((other_origin, other_start, other_bytes)))
                if origin == other_origin =>
            {
                (other_start.wrapping_sub(start) as u32) < bytes.into()
                    || (start.wrapping_sub(other_start) as u32) < other_bytes.into()
            }
            (Some((Origin::Register(base), ..)), Some((Origin::Symbol(_), ..)))
            | (Some((Origin::Symbol(_), ..)), Some((Origin::Register(base), ..))) => !is_frame(base),
            _ => true,
        }
    }
}
