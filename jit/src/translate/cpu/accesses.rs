//! Checks a guest's loads and stores against the windows of its flat memory.
//!
//! Accesses of one kind and size, at nearby offsets from one value, share the check of the first. That check is
//! widened as the others are met, for as long as no branch comes between them.

use sedge_emulators::memory::{Access, Flat, PAGE_SIZE};
use sedge_ir::{BinaryOp, InstData, IntCond, Type, Value, ValueDef};
use smallvec::SmallVec;

use super::linkage::{Exit, Reason};
use super::path::Path;
use crate::translate::draft::Draft;

/// Older checks are forgotten, since each holds a register.
const MOST_CHECKS: usize = 4;

/// Those that have passed on a path.
#[derive(Clone, Default)]
pub struct Checks(SmallVec<[Check; MOST_CHECKS]>);

#[derive(Clone)]
struct Check {
    kind: (Value, Access, u32),
    /// The offset of the first access, and its address on the host.
    anchor: i64,
    bytes: Value,
    /// The offsets of the lowest and the highest access.
    lowest: i64,
    highest: i64,
    /// Until there is a branch.
    constants: Option<Constants>,
}

/// What changes in the IR when a check is widened.
#[derive(Clone, Copy)]
struct Constants {
    to_lowest: Value,
    more_elements: Value,
    exit: Value,
}

impl Checks {
    /// What follows may not run, so no check may be widened for it.
    pub fn seal(&mut self) {
        self.0.iter_mut().for_each(|check| check.constants = None);
    }
}

impl Check {
    /// Returns whether it now covers an offset.
    fn cover(&mut self, draft: &mut Draft, offset: i64) -> bool {
        let (size, lowest, highest) =
            (i64::from(self.kind.2), self.lowest.min(offset), self.highest.max(offset));
        if (offset - self.anchor) % size != 0 || highest + size - lowest > PAGE_SIZE.into() {
            return false;
        }
        if (lowest, highest) != (self.lowest, self.highest) {
            let Some(Constants { to_lowest, more_elements, exit }) = self.constants else { return false };
            let old_exit = Exit::from_bits(draft.known(exit).expect("it is a constant"));
            draft.revise(to_lowest, u64::from((lowest - self.anchor) as u32));
            draft.revise(more_elements, ((highest - lowest) / size) as u64);
            draft.revise(exit, Exit { reason: Reason::SharedCheck, ..old_exit }.to_bits());
            (self.lowest, self.highest) = (lowest, highest);
        }
        true
    }
}

impl Path<'_> {
    /// The host's address of some bytes of the guest's, or a stop if no window shows them.
    /// Where a guard does not hold, it is that of some bytes that do not matter.
    pub fn locate(&mut self, access: Access, address: Value, size: u32, guard: Option<Value>) -> Value {
        let (base, offset) = split(self.draft, address);
        let kind = (base, access, size);
        let mut candidates =
            self.state.checks.0.iter_mut().filter(|check| check.kind == kind && guard.is_none());
        if let Some(check) = candidates.find_map(|check| check.cover(self.draft, offset).then_some(check)) {
            return self
                .draft
                .pointer_offset(check.bytes, Flat::CONTENTS.cast_signed() + (offset - check.anchor) as i32);
        }

        let constants = self.check(access, address, size, guard);
        let bytes = self.draft.element(self.frame.memory, address, 1);
        let contents = self.draft.pointer_offset(bytes, Flat::CONTENTS.cast_signed());
        if let Some(guard) = guard {
            let spare = self.draft.scratch();
            return self.draft.select(guard, contents, spare);
        }
        let (checks, constants) = (&mut self.state.checks.0, self.shares_checks.then_some(constants));
        if checks.len() == MOST_CHECKS {
            checks.remove(0);
        }
        checks.push(Check { kind, anchor: offset, bytes, lowest: offset, highest: offset, constants });
        contents
    }

    fn check(&mut self, access: Access, address: Value, size: u32, guard: Option<Value>) -> Constants {
        self.state.registers.save(self.draft);
        let (draft, table) = (&mut *self.draft, Flat::table(access, size));
        let (to_lowest, more_elements) = (draft.int(Type::I32, 0), draft.int(Type::I64, 0));
        let lowest = draft.binary(BinaryOp::Add, address, to_lowest);
        let page = draft.binary_with(BinaryOp::LShr, lowest, PAGE_SIZE.ilog2());
        let entry = draft.element(self.frame.memory, page, Flat::ENTRY_BYTES);
        let element = draft.binary_with(BinaryOp::RotateRight, lowest, size.ilog2());
        let first = draft.load_at(Type::I32, entry, table);
        let index = draft.binary(BinaryOp::Sub, element, first);
        let count = draft.load_at(Type::I32, entry, table + size_of::<u32>() as u32);
        let [index, count] = [index, count].map(|word| draft.resize(word, Type::I64, false));
        let last_index = draft.binary(BinaryOp::Add, index, more_elements);
        let is_outside = draft.int_compare(IntCond::UGe, last_index, count);
        let misses = guard.map_or(is_outside, |guard| draft.binary(BinaryOp::And, is_outside, guard));
        Constants { to_lowest, more_elements, exit: self.stop_if(misses) }
    }
}

/// An address as a value and the sum of the constants that have been added to it.
fn split(draft: &Draft, mut address: Value) -> (Value, i64) {
    let (function, mut offset) = (draft.function(), 0);
    while let ValueDef::Result(inst) = function.values[address].def
        && let InstData::Binary { op: BinaryOp::Add, lhs, rhs } = *function.inst(inst)
        && let Some(constant) = draft.known(rhs)
    {
        (address, offset) = (lhs, offset + i64::from(constant as i32));
    }
    (address, offset)
}
