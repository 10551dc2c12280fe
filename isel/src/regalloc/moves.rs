//! Orders the copies on an edge or before an instruction, which must act as if simultaneous.
//!
//! Slots are written first, while every register still has its old value. Copies between registers
//! follow, and last come the reloads and constants, which read no register. A slot that is both read
//! and written is first copied to a temporary one.
//!
//! A copy between registers is safe once no waiting copy reads its destination. If none is safe, only
//! cycles remain. We move one source to a free register or to a slot, which opens its cycle. For
//! example, `{a <- b, b <- a, c <- a}` becomes `c <- a; t <- b; b <- a; a <- t`.
//!
//! Destinations must not overlap. Writing a slot from anything but a register needs a free register,
//! which the caller must provide when [`Moves::lacks_scratch`] asks for it.

use super::Facts;
use super::liveness::Point;
use super::spills::Spills;
use crate::mir::{Edit, PReg, RegClass, RegSet, SpillSlot};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Register(PReg),
    Slot(SpillSlot),
    /// The instruction that makes it.
    Constant(u32),
}

#[derive(Clone, Copy)]
struct Move<To, From> {
    class: RegClass,
    to: To,
    from: From,
}

/// Where the edits go.
pub struct Site<'a> {
    pub facts: Facts<'a>,
    pub spills: &'a mut Spills,
    pub before: u32,
    pub point: Point,
}

impl Site<'_> {
    pub fn fill(&mut self, class: RegClass, to: PReg, from: Source) {
        let edit = match from {
            Source::Register(from) => Edit::Move { class, to, from },
            Source::Slot(from) => Edit::Reload { class, to, from },
            Source::Constant(inst) => {
                self.spills.written |= self.units(class, to);
                Edit::Remake { to, inst }
            }
        };
        self.spills.push(self.facts, self.before, edit);
    }

    fn store(&mut self, class: RegClass, to: SpillSlot, from: Source, occupied: RegSet) {
        let from = if let Source::Register(from) = from {
            from
        } else {
            let scratch = self.spare(class, occupied).or(self.facts.classes[class].first_clear_of(occupied));
            let scratch = scratch.expect("the caller frees a register when one is lacking");
            self.fill(class, scratch, from);
            scratch
        };
        self.spills.push(self.facts, self.before, Edit::Spill { class, to, from });
    }

    fn store_to_temporary(&mut self, class: RegClass, from: Source, occupied: RegSet) -> Source {
        let slot = self.spills.temporary(self.facts.classes[class].spill_size, self.point..self.point + 1);
        self.store(class, slot, from, occupied);
        Source::Slot(slot)
    }

    /// A free register that the prologue would not have to save for this alone.
    fn spare(&self, class: RegClass, occupied: RegSet) -> Option<PReg> {
        let classes = self.facts.classes;
        classes[class].first_clear_of(occupied | (classes.callee_saved - self.spills.written))
    }

    fn units(&self, class: RegClass, reg: PReg) -> RegSet {
        self.facts.classes[class].units_of(reg)
    }
}

#[derive(Default)]
pub struct Moves {
    stores: Vec<Move<SpillSlot, Source>>,
    copies: Vec<Move<PReg, PReg>>,
    loads: Vec<Move<PReg, Source>>,
    /// The registers that already hold what they should.
    settled: RegSet,
    stored_slots: Vec<SpillSlot>,
}

impl Moves {
    pub fn clear(&mut self) {
        self.stores.clear();
        self.copies.clear();
        self.loads.clear();
        self.settled = RegSet::EMPTY;
    }

    pub fn add_to_register(&mut self, facts: Facts, class: RegClass, to: PReg, from: Source) {
        match from {
            Source::Register(from) if from == to => self.settled |= facts.classes[class].units_of(to),
            Source::Register(from) => self.copies.push(Move { class, to, from }),
            _ => self.loads.push(Move { class, to, from }),
        }
    }

    pub fn add_to_slot(&mut self, class: RegClass, to: SpillSlot, from: Source) {
        self.stores.push(Move { class, to, from });
    }

    /// A class that needs a scratch register and has none outside `occupied`.
    pub fn lacks_scratch(&mut self, facts: Facts, occupied: RegSet) -> Option<RegClass> {
        if self.stores.is_empty() {
            return None;
        }
        self.stored_slots.clear();
        self.stored_slots.extend(self.stores.iter().map(|store| store.to));
        self.stored_slots.sort_unstable();
        let stores = self.stores.iter().filter(|store| !matches!(store.from, Source::Register(_)));
        let loads = self.loads.iter().filter(|load| is_among(load.from, &self.stored_slots));
        let mut classes = stores.map(|store| store.class).chain(loads.map(|load| load.class));
        classes.find(|&class| facts.classes[class].clear_of(occupied).is_empty())
    }

    /// `occupied` holds values before the moves, and `kept` must also hold its own after them.
    pub fn emit(&mut self, site: &mut Site, occupied: RegSet, kept: RegSet) {
        if !self.stores.is_empty() {
            self.emit_stores(site, occupied);
        }
        self.emit_copies(site, kept | self.settled);
        for load in &self.loads {
            site.fill(load.class, load.to, load.from);
        }
        self.clear();
    }

    fn emit_stores(&mut self, site: &mut Site, occupied: RegSet) {
        let stores = self.stores.iter_mut().map(|store| (store.class, &mut store.from));
        for (class, from) in stores.chain(self.loads.iter_mut().map(|load| (load.class, &mut load.from))) {
            if is_among(*from, &self.stored_slots) {
                *from = site.store_to_temporary(class, *from, occupied);
            }
        }
        for store in &self.stores {
            site.store(store.class, store.to, store.from, occupied);
        }
    }

    fn emit_copies(&mut self, site: &mut Site, kept: RegSet) {
        let targets =
            self.copies.iter().fold(RegSet::EMPTY, |all, copy| all | site.units(copy.class, copy.to));
        while !self.copies.is_empty() {
            let read =
                self.copies.iter().fold(RegSet::EMPTY, |all, copy| all | site.units(copy.class, copy.from));
            let waiting = self.copies.len();
            self.copies.retain(|copy| {
                let is_blocked = site.units(copy.class, copy.to).overlaps(read);
                if !is_blocked {
                    site.fill(copy.class, copy.to, Source::Register(copy.from));
                }
                is_blocked
            });
            if self.copies.len() == waiting {
                self.open_cycle(site, targets, kept | targets | read);
            }
        }
    }

    fn open_cycle(&mut self, site: &mut Site, targets: RegSet, occupied: RegSet) {
        let blocking =
            self.copies.iter().position(|copy| site.units(copy.class, copy.from).overlaps(targets));
        let index = blocking.expect("a blocked copy waits for another");
        let Move { class, to, from } = self.copies[index];
        if let Some(scratch) = site.spare(class, occupied) {
            site.fill(class, scratch, Source::Register(from));
            self.copies[index].from = scratch;
        } else {
            let from = site.store_to_temporary(class, Source::Register(from), occupied);
            self.copies.swap_remove(index);
            self.loads.push(Move { class, to, from });
        }
    }
}

fn is_among(source: Source, sorted: &[SpillSlot]) -> bool {
    matches!(source, Source::Slot(slot) if sorted.binary_search(&slot).is_ok())
}
