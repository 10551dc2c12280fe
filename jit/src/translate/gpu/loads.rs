//! A stretch's loads. Those at nearby offsets from one register form a group, which is checked once for each lane.

use std::cell::Cell;
use std::mem::offset_of;

use sedge_emulators::ptx::translation::{Action, Address, Place, Request, Source, View, Views};
use sedge_ir::{BinaryOp, IntCond, Type, Value};

use super::rows::{Rows, WORD_BYTES};
use crate::translate::draft::Draft;

/// No two allocations are this close, so the loads of a group are in one if each is valid.
const MOST_SPREAD: u64 = 1 << 13;

pub struct Loads {
    groups: Vec<Group>,
    /// For each instruction that loads, the index of its group.
    group_of: Vec<Option<usize>>,
}

struct Group {
    /// With the lowest offset.
    address: Address,
    view: usize,
    /// These are the view's, but that `room` is how many addresses the group could start at.
    start: Value,
    room: Value,
    host: Value,
    /// Where the lane's bytes are on the host, once that has been checked.
    found: Cell<Option<Value>>,
}

/// A group, while loads still join it.
struct Gathering {
    address: Address,
    bytes: u32,
    /// From the lowest offset to the highest.
    spread: u64,
    is_open: bool,
}

impl Gathering {
    /// Returns whether the load belongs here.
    fn add(&mut self, place: &Place) -> bool {
        let without_offset = |it: Address| Address { source: Source { constant: 0, ..it.source }, ..it };
        let distance = place.address.source.constant.wrapping_sub(self.address.source.constant).cast_signed();
        let spread = if distance < 0 {
            distance.unsigned_abs() + self.spread
        } else {
            self.spread.max(distance as u64)
        };
        let belongs = self.is_open
            && (without_offset(self.address), self.bytes) == (without_offset(place.address), place.bytes)
            && distance % i64::from(self.bytes) == 0
            && spread < MOST_SPREAD;
        if belongs {
            (self.address, self.spread) = (if distance < 0 { place.address } else { self.address }, spread);
        }
        belongs
    }
}

impl Loads {
    /// Reads the views, ahead of the loop.
    pub fn new(draft: &mut Draft, request: &Request<'_>, views: Value) -> Loads {
        let (mut gatherings, mut group_of) = (Vec::<Gathering>::new(), Vec::new());
        for instruction in request.instructions {
            let is_certain = instruction.guard.is_none();
            group_of.push(if let Action::Load { place, .. } = &instruction.action {
                let joined = gatherings.iter_mut().position(|it| is_certain && it.add(place));
                Some(joined.unwrap_or_else(|| {
                    gatherings.push(Gathering {
                        address: place.address,
                        bytes: place.bytes,
                        spread: 0,
                        is_open: is_certain,
                    });
                    gatherings.len() - 1
                }))
            } else {
                None
            });
            for (row, _) in instruction.action.row_accesses().into_iter().filter(|&(_, is_write)| is_write) {
                gatherings.iter_mut().for_each(|it| it.is_open &= !it.address.source.rows().contains(&row));
            }
        }
        let group = |(number, Gathering { address, bytes, spread, .. }): (usize, Gathering)| {
            let view = Views::index(number, address.is_global);
            let mut field = |ty, offset| draft.load_at(ty, views, (view * size_of::<View>() + offset) as u32);
            let (start, size) =
                (field(Type::I64, offset_of!(View, start)), field(Type::I64, offset_of!(View, size)));
            let host = field(Type::PTR, offset_of!(View, host));
            let room = draft.binary_with(BinaryOp::USubSat, size, spread + u64::from(bytes) - 1);
            Group { address, view, start, room, host, found: Cell::new(None) }
        };
        Loads { groups: (request.first_view..).zip(gatherings).map(group).collect(), group_of }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn emit(&self, rows: &mut Rows<'_>, instruction: usize, place: &Place, loaded: &[u32]) {
        let group = &self.groups[self.group_of[instruction].expect("it loads")];
        let first = group.found.get().unwrap_or_else(|| group.locate(rows, place.bytes));
        group.found.set(Some(first));
        let offset = place.address.source.constant.wrapping_sub(group.address.source.constant) as u32;
        let ty = Type::int(place.bytes.min(WORD_BYTES) * u8::BITS);
        for (&row, offset) in loaded.iter().zip((offset..).step_by(WORD_BYTES as usize)) {
            let value = rows.draft.load_at(ty, first, offset);
            let word = rows.draft.resize(value, Type::I32, false);
            rows.write(row, word);
        }
    }
}

impl Group {
    /// Where a guard does not hold, it is the address of some bytes that do not matter.
    fn locate(&self, rows: &mut Rows<'_>, bytes: u32) -> Value {
        let Address { source, window, .. } = self.address;
        let given = rows.integer(source, if source.is_wide { Type::I64 } else { Type::I32 });
        let (draft, guard) = (&mut *rows.draft, rows.guard);
        let extended = draft.resize(given, Type::I64, false);
        let start = draft.binary_with(BinaryOp::Sub, self.start, window);
        let offset = draft.binary(BinaryOp::Sub, extended, start);
        // A misaligned address gets high bits, and so is outside too. Each allocation is aligned for any load.
        let rotated = draft.binary_with(BinaryOp::RotateRight, offset, bytes.ilog2());
        let rounded = draft.binary_with(BinaryOp::Add, self.room, bytes - 1);
        let count = draft.binary_with(BinaryOp::LShr, rounded, bytes.ilog2());
        let is_outside = draft.int_compare(IntCond::UGe, rotated, count);
        let misses = guard.map_or(is_outside, |guard| draft.binary(BinaryOp::And, is_outside, guard));
        let address = draft.binary_with(BinaryOp::Add, extended, window);
        rows.stop_if(misses, Some((self.view, address)));

        let found = rows.draft.pointer_add(self.host, offset, 1);
        guard.map_or(found, |guard| {
            let spare = rows.draft.scratch();
            rows.draft.select(guard, found, spare)
        })
    }
}
