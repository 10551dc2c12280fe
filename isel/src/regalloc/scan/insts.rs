//! Gives each operand of one instruction its location.
//!
//! Fixed uses come first, together with the rescue of values that are in their way or would be
//! destroyed. The other uses follow, then the definitions. All edits go before the instruction, except
//! that a result may move to its home afterwards.

use smallvec::SmallVec;

use super::Scan;
use crate::mir::{Constraint, Location, Operand, PReg, RegSet, Role, VReg};

/// The units that the instruction at hand has laid claim to.
#[derive(Clone, Copy, Default)]
struct Claims {
    /// Read, early or late.
    read: RegSet,
    late: RegSet,
    /// Clobbered or defined.
    written: RegSet,
}

impl<'a> Scan<'a> {
    pub(super) fn visit_inst(&mut self) {
        let body = self.facts.body;
        let shape = &body.insts[self.inst as usize];
        let (first, operands) = (shape.operands.start as usize, body.operands(self.inst));
        if let [Operand { vreg, role: Role::Def, .. }] = *operands
            && self.facts.liveness[vreg].is_constant
        {
            return self.define_constant(vreg, first);
        }
        let clobbers = self.facts.classes.clobber_sets[shape.clobbers.0 as usize];
        let mut claims = Claims { written: clobbers, ..Claims::default() };
        if !clobbers.is_empty() || operands.iter().any(|operand| operand.fixed().is_some()) {
            self.place_fixed(operands, first, &mut claims);
        }
        for (operand, index) in operands.iter().zip(first..) {
            if operand.role != Role::Def && operand.fixed().is_none() {
                self.allocation.locations[index] = self.place_use(operands, operand, index, &mut claims);
            }
        }
        for operand in operands {
            if operand.role == Role::Use && self.state(operand.vreg).end <= self.point + 1 {
                self.release(operand.vreg);
            }
        }
        self.evict(claims.written);
        let mut has_stray = false;
        for (operand, index) in operands.iter().zip(first..) {
            if operand.role == Role::Def {
                let reg = operand.fixed().unwrap_or_else(|| self.place_def(operands, operand, claims));
                claims.written |= self.define(operand.vreg, reg, index);
                has_stray |=
                    operand.fixed().is_some() || self.home(operand.vreg).is_some_and(|home| home != reg);
            }
        }
        for operand in operands {
            if operand.role != Role::Use && self.state(operand.vreg).end <= self.point + 2 {
                self.release(operand.vreg);
            }
        }
        if has_stray {
            self.send_results_home(operands);
        }
    }

    /// Returns the units written.
    #[inline]
    fn define(&mut self, vreg: VReg, reg: PReg, operand: usize) -> RegSet {
        self.state_mut(vreg).end = self.facts.liveness[vreg].first.end;
        self.hold_new(vreg, reg, self.inst + 1);
        self.allocation.locations[operand] = Location::Register(reg);
        let units = self.units(vreg, reg);
        self.memory.spills.written |= units;
        if self.facts.classes.takes_turns {
            self.take_turn(vreg, units);
        }
        units
    }

    /// Makes a constant here only if it can go straight to where it is wanted.
    fn define_constant(&mut self, vreg: VReg, operand: usize) {
        let (value, inst) = (&self.facts.liveness[vreg], self.inst);
        let state = self.state_mut(vreg);
        (state.end, state.maker) = (value.first.end, inst);
        let wanted = self.home(vreg).or_else(|| self.hinted(vreg));
        let is_worth_making = !value.is_unused() && (!value.is_planned || self.home(vreg).is_some());
        match self.choose_quiet(vreg, RegSet::EMPTY, self.point + 1) {
            Some(reg) if is_worth_making && wanted.is_none_or(|wanted| wanted == reg) => {
                self.define(vreg, reg, operand);
            }
            _ => self.allocation.omitted[inst as usize] = true,
        }
    }

    fn place_fixed(&mut self, operands: &[Operand], first: usize, claims: &mut Claims) {
        // The units that already hold the value that is fixed to them.
        let mut in_place = RegSet::EMPTY;
        for (operand, index) in operands.iter().zip(first..) {
            let Some(reg) = operand.fixed() else { continue };
            let units = self.units(operand.vreg, reg);
            if operand.role == Role::Def {
                claims.written |= units;
                continue;
            }
            if !claims.read.overlaps(units) {
                self.add_move(operand.vreg, reg);
            }
            if self.state(operand.vreg).reg == Some(reg) {
                in_place |= units;
            }
            claims.note_read(operand.role, units);
            self.allocation.locations[index] = Location::Register(reg);
        }
        let overwritten = claims.read - in_place;
        let mut rescued = SmallVec::<[(VReg, PReg); 8]>::new();
        let mut barred = claims.read;
        let mut threatened = self.occupied & (overwritten | claims.written);
        while let Some(unit) = threatened.iter().next() {
            let vreg = self.holder(unit);
            let units = self.state(vreg).reg.map_or(RegSet::EMPTY, |reg| self.units(vreg, reg));
            threatened -= units;
            let is_read = || operands.iter().any(|operand| operand.vreg == vreg && operand.fixed().is_none());
            let outlives = self.state(vreg).end > self.point + 1;
            // What is only read here, such as a callee, may wait in a register that is then destroyed.
            let destroyed = if outlives { claims.written } else { RegSet::EMPTY };
            if !(outlives || units.overlaps(overwritten) && is_read()) {
                // Nothing is lost with it, so it must not be stored when it is evicted.
                self.state_mut(vreg).is_dirty &= is_read();
            } else if let Some(refuge) = self.choose_refuge(vreg, barred | destroyed, is_read()) {
                self.add_move(vreg, refuge);
                barred |= self.units(vreg, refuge);
                rescued.push((vreg, refuge));
            } else {
                self.save(vreg);
            }
        }
        self.emit_moves(self.occupied);
        for (vreg, refuge) in rescued {
            self.rehouse(vreg, refuge);
        }
        self.evict(overwritten);
    }

    /// A free register for a value that must leave its own, if moving there beats going to memory.
    fn choose_refuge(&self, vreg: VReg, barred: RegSet, is_read: bool) -> Option<PReg> {
        if !is_read && !self.state(vreg).is_dirty && self.home(vreg).is_none() {
            return None;
        }
        let any = || self.class(vreg).first_clear_of(barred | self.occupied | self.untouched());
        self.choose_quiet(vreg, barred, self.point + 1).or_else(|| any().filter(|_| is_read))
    }

    #[inline]
    fn place_use(
        &mut self,
        operands: &[Operand],
        operand: &Operand,
        index: usize,
        claims: &mut Claims,
    ) -> Location {
        let Operand { vreg, role, constraint } = *operand;
        let class = self.class(vreg);
        let unfit = if role == Role::LateUse { claims.written } else { RegSet::EMPTY };
        let reg = match self.state(vreg).reg {
            Some(reg) if !class.units_of(reg).overlaps(unfit) => reg,
            None if constraint == Constraint::RegisterOrSlot && self.is_best_left_in_slot(vreg) => {
                return Location::Slot(self.memory.spills.slot_for_operand(self.facts, index));
            }
            _ => self.load(operands, operand, claims.read | unfit),
        };
        claims.note_read(role, class.units_of(reg));
        Location::Register(reg)
    }

    fn is_best_left_in_slot(&self, vreg: VReg) -> bool {
        let is_homesick = self.home(vreg).is_some() && self.state(vreg).end > self.point + 2;
        let has_room = || self.choose_quiet(vreg, RegSet::EMPTY, self.point - 1).is_some();
        !(self.facts.liveness[vreg].is_constant || (is_homesick || self.is_used_soon(vreg)) && has_room())
    }

    fn load(&mut self, operands: &[Operand], operand: &Operand, barred: RegSet) -> PReg {
        let (vreg, class) = (operand.vreg, self.class(operand.vreg));
        // Spare the other operands, unless that leaves nothing.
        let others =
            operands.iter().filter_map(|other| Some(self.units(other.vreg, self.state(other.vreg).reg?)));
        let sparing = others.fold(barred, RegSet::union);
        let barred = if class.clear_of(sparing).is_empty() { barred } else { sparing };
        let result =
            operands.iter().find(|other| other.role == Role::Def && other.constraint == Constraint::Tied);
        let result_home = result
            .filter(|_| operand.is_tied_use() && !self.is_worth_keeping(vreg))
            .and_then(|result| self.home(result.vreg))
            .filter(|&home| class.clear_of(barred | self.occupied).contains(home));
        let reg = result_home.unwrap_or_else(|| self.choose(vreg, barred, self.point - 1));
        self.bring(vreg, reg);
        reg
    }

    /// Whether a tied instruction should copy this input rather than overwrite it.
    fn is_worth_keeping(&self, vreg: VReg) -> bool {
        let state = self.state(vreg);
        state.end > self.point + 1 && (state.is_dirty || self.home(vreg).is_some() || self.is_used_soon(vreg))
    }

    #[inline]
    fn place_def(&mut self, operands: &[Operand], operand: &Operand, claims: Claims) -> PReg {
        let (vreg, barred) = (operand.vreg, claims.late | claims.written);
        self.state_mut(vreg).end = self.facts.liveness[vreg].first.end;
        if let Some(home) = self.home(vreg) {
            let units = self.units(vreg, home);
            if !units.overlaps(barred) && (!units.overlaps(self.occupied) || self.clear_home(units, claims)) {
                return home;
            }
        }
        if operand.constraint == Constraint::Tied
            && let Some(reg) = self.take_tied_input(operands, vreg, barred)
        {
            return reg;
        }
        self.choose(vreg, barred, self.point + 1)
    }

    /// Drives out the values that have strayed into a result's home, and says whether that freed it.
    fn clear_home(&mut self, home: RegSet, claims: Claims) -> bool {
        while let Some(unit) = (home & self.occupied).iter().next() {
            let vreg = self.holder(unit);
            let Some(reg) = self.state(vreg).reg else { break };
            if self.units(vreg, reg).overlaps(claims.late | claims.written) {
                return false;
            }
            let refuge = self.choose_quiet(vreg, home | claims.read | claims.written, self.point + 1);
            match refuge.filter(|_| self.is_worth_keeping(vreg)) {
                Some(refuge) => self.bring(vreg, refuge),
                None => self.evict(self.units(vreg, reg)),
            }
        }
        true
    }

    /// The register of a tied input that is not needed there any longer.
    fn take_tied_input(&mut self, operands: &[Operand], result: VReg, barred: RegSet) -> Option<PReg> {
        let class = self.class(result);
        let first = self.facts.body.insts[self.inst as usize].operands.start as usize;
        let usable = class.clear_of(barred | self.contested(result, self.point + 1));
        let mut best = None;
        for (operand, index) in operands.iter().zip(first..).filter(|(operand, _)| operand.is_tied_use()) {
            let Location::Register(reg) = self.allocation.locations[index] else { continue };
            let is_spent = !class.units_of(reg).overlaps(self.occupied)
                || self.state(operand.vreg).reg == Some(reg) && !self.is_worth_keeping(operand.vreg);
            if usable.contains(reg) && is_spent && (best.is_none() || self.hinted(result) == Some(reg)) {
                best = Some(reg);
            }
        }
        best.inspect(|&reg| self.evict(class.units_of(reg)))
    }

    /// Moves results to their homes, and out of registers that their class cannot use.
    fn send_results_home(&mut self, operands: &[Operand]) {
        let results =
            || operands.iter().filter(|operand| operand.role == Role::Def).map(|operand| operand.vreg);
        self.inst += 1;
        self.point += 2;
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for vreg in results() {
                let Some(reg) = self.state(vreg).reg else { continue };
                if let Some(home) =
                    self.home(vreg).filter(|&home| !self.units(vreg, home).overlaps(self.occupied))
                {
                    self.bring(vreg, home);
                    has_moved = true;
                } else if !self.class(vreg).registers.contains(reg) {
                    let to = self.choose(vreg, self.units(vreg, reg), self.point - 1);
                    self.bring(vreg, to);
                }
            }
        }
        self.inst -= 1;
        self.point -= 2;
    }
}

impl Claims {
    fn note_read(&mut self, role: Role, units: RegSet) {
        self.read |= units;
        if role == Role::LateUse {
            self.late |= units;
        }
    }
}
