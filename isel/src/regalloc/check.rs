//! Proves an allocation right, and shares no code with the allocator.
//!
//! We run the function on names instead of numbers: each location holds the set of virtual registers
//! that it is known to equal. An edge renames arguments to parameters, and where paths meet only what
//! all of them agree on is kept. Sets only shrink, so this ends. Every use must find its own name.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::mir::{
    Allocation, BlockId, Body, ClassInfo, Constraint, Edit, Location, Operand, PReg, RegClass, RegSet,
    RegisterFile, Role, VReg,
};

#[derive(Debug)]
pub struct CheckError {
    inst: u32,
    problem: String,
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrong register allocation at instruction {}: {}", self.inst, self.problem)
    }
}

type Names = SmallVec<[VReg; 4]>;
/// A pair is filed under its first unit. No set is empty.
type Contents = FxHashMap<Location, Names>;

struct Checker<'a> {
    body: &'a Body,
    file: &'a RegisterFile,
    allocation: &'a Allocation,
    contents: Contents,
}

pub fn check(body: &Body, file: &RegisterFile, allocation: &Allocation) -> Result<(), CheckError> {
    let is_complete = allocation.locations.len() == body.operands.len()
        && allocation.omitted.len() == body.insts.len()
        && allocation.edits.is_sorted_by_key(|&(before, _)| before)
        && allocation.edits.last().is_none_or(|&(before, _)| (before as usize) < body.insts.len());
    if !is_complete {
        return Err(CheckError { inst: 0, problem: "the tables do not fit the function".into() });
    }
    let mut checker = Checker { body, file, allocation, contents: Contents::default() };
    let mut entries: Vec<Option<Contents>> = vec![None; body.blocks.len()];
    entries[0] = Some(Contents::default());
    let mut waiting = BTreeSet::from([0]);
    let mut block = 0;
    // Sweeping in order visits a loop's header once for all its back edges.
    while let Some(&next) = waiting.range(block..).next().or(waiting.first()) {
        block = next;
        waiting.remove(&block);
        checker.contents = entries[block as usize].clone().unwrap_or_default();
        checker.run_block(block)?;
        for &successor in body.successors.targets(block) {
            checker.rename(body.args(block), body.params(successor));
            if meet(&mut entries[successor as usize], &checker.contents) {
                waiting.insert(successor);
            }
        }
    }
    Ok(())
}

/// Returns whether `entry` changed.
fn meet(entry: &mut Option<Contents>, incoming: &Contents) -> bool {
    let Some(known) = entry else {
        *entry = Some(incoming.clone());
        return true;
    };
    let mut has_changed = false;
    known.retain(|location, names| {
        let (count, others) = (names.len(), incoming.get(location));
        names.retain(|name| others.is_some_and(|others| others.contains(name)));
        has_changed |= names.len() != count;
        !names.is_empty()
    });
    has_changed
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Checker<'_> {
    fn run_block(&mut self, block: BlockId) -> Result<(), CheckError> {
        let insts = self.body.blocks[block as usize].insts.clone();
        let edits = &self.allocation.edits;
        let mut edits = edits[edits.partition_point(|&(before, _)| before < insts.start)..].iter().peekable();
        for inst in insts {
            while let Some(&(_, edit)) = edits.next_if(|&&(before, _)| before == inst) {
                self.run_edit(edit)
                    .map_err(|problem| CheckError { inst, problem: format!("{edit:?}: {problem}") })?;
            }
            self.run_inst(inst).map_err(|problem| CheckError { inst, problem })?;
        }
        Ok(())
    }

    fn rename(&mut self, args: &[VReg], params: &[VReg]) {
        if params.is_empty() {
            return;
        }
        let stale: FxHashSet<VReg> = params.iter().copied().collect();
        let mut receivers = FxHashMap::<VReg, Names>::default();
        for (&arg, &param) in args.iter().zip(params) {
            receivers.entry(arg).or_default().push(param);
        }
        self.contents.retain(|_, names| {
            let gained: Names =
                names.iter().filter_map(|name| receivers.get(name)).flatten().copied().collect();
            names.retain(|name| !stale.contains(name));
            names.extend(gained);
            !names.is_empty()
        });
    }

    fn run_edit(&mut self, edit: Edit) -> Result<(), String> {
        let (class, to, from) = match edit {
            Edit::Move { class, to, from } => (class, Location::Register(to), Location::Register(from)),
            Edit::Spill { class, to, from } => (class, Location::Slot(to), Location::Register(from)),
            Edit::Reload { class, to, from } => (class, Location::Register(to), Location::Slot(from)),
            Edit::Remake { to, inst } => {
                let vreg = self.constant_made_by(inst)?;
                return self.write(Location::Register(to), self.body.vregs[vreg].class, smallvec![vreg]);
            }
        };
        let mut names = self.contents.get(&from).cloned().unwrap_or_default();
        names.retain(|name| self.body.vregs[*name].class == class);
        self.write(to, class, names)
    }

    fn constant_made_by(&self, inst: u32) -> Result<VReg, String> {
        match *self.body.operands(inst) {
            [Operand { vreg, role: Role::Def, .. }] if self.body.vregs[vreg].is_constant => Ok(vreg),
            _ => Err(format!("instruction {inst} makes no constant")),
        }
    }

    fn run_inst(&mut self, inst: u32) -> Result<(), String> {
        if self.allocation.omitted[inst as usize] {
            return self.constant_made_by(inst).map(drop);
        }
        let shape = &self.body.insts[inst as usize];
        let locations =
            &self.allocation.locations[shape.operands.start as usize..shape.operands.end as usize];
        let operands = self.body.operands(inst).iter().zip(locations);
        let clobbers = self.file.clobber_sets[shape.clobbers.0 as usize];
        for (operand, &location) in operands.clone() {
            require(self.fits(operand, location), || format!("{location:?} does not fit {operand:?}"))?;
            if operand.role != Role::Def {
                self.read(operand.vreg, location)?;
            }
        }
        self.destroy(clobbers);
        let mut defined = RegSet::EMPTY;
        for (operand, &location) in operands.clone().filter(|(operand, _)| operand.role == Role::Def) {
            let class = self.body.vregs[operand.vreg].class;
            let units = self.units(location, class);
            let barred = if operand.fixed().is_some() { defined } else { defined | clobbers };
            require(!units.overlaps(barred), || format!("{location:?} is written twice"))?;
            defined |= units;
            self.write(location, class, smallvec![operand.vreg])?;
        }
        let mut late_uses = operands.filter(|(operand, _)| operand.role == Role::LateUse);
        late_uses.try_for_each(|(operand, &location)| self.read(operand.vreg, location))
    }

    fn fits(&self, operand: &Operand, location: Location) -> bool {
        match (operand.constraint, location) {
            (Constraint::Fixed(reg), _) => location == Location::Register(reg),
            (_, Location::Register(reg)) => {
                self.info(self.body.vregs[operand.vreg].class).order.contains(&reg)
            }
            (constraint, Location::Slot(_)) => {
                constraint == Constraint::RegisterOrSlot && operand.role != Role::Def
            }
        }
    }

    fn read(&self, vreg: VReg, location: Location) -> Result<(), String> {
        let names = self.contents.get(&location).map_or(&[][..], |names| names);
        require(names.contains(&vreg), || format!("{vreg} is read from {location:?}, which holds {names:?}"))
    }

    fn write(&mut self, location: Location, class: RegClass, names: Names) -> Result<(), String> {
        let units = self.units(location, class);
        require((units - self.allocation.written).is_empty(), || {
            format!("{location:?} is not listed as written")
        })?;
        if let Location::Slot(slot) = location {
            let size = self.allocation.spill_slots.get(slot);
            require(size >= Some(&self.info(class).spill_size), || format!("{slot} is too small"))?;
        }
        self.destroy(units);
        self.contents.remove(&location);
        if !names.is_empty() {
            self.contents.insert(location, names);
        }
        Ok(())
    }

    fn destroy(&mut self, units: RegSet) {
        for unit in units.iter() {
            self.contents.remove(&Location::Register(unit));
            let Some(below) = unit.0.checked_sub(1).map(|below| Location::Register(PReg(below))) else {
                continue;
            };
            let is_pair = |names: &Names| self.info(self.body.vregs[names[0]].class).units > 1;
            if self.contents.get(&below).is_some_and(is_pair) {
                self.contents.remove(&below);
            }
        }
    }

    fn units(&self, location: Location, class: RegClass) -> RegSet {
        match location {
            Location::Register(reg) => RegSet(((1 << self.info(class).units) - 1) << reg.0),
            Location::Slot(_) => RegSet::EMPTY,
        }
    }

    fn info(&self, class: RegClass) -> &ClassInfo {
        &self.file.classes[class.0 as usize]
    }
}
