//! From an instruction to its related forms: guarded, hinted, reading a new value, or fused with a jump.
//!
//! A related form may have narrower fields. What is returned here can always be encoded, but may need an
//! extender where the original did not.

use super::family::{Branch, Comparison, Family, Target};
use super::pattern::{Bindings, Source};
use super::row::{Guard, Row};
use super::{Instruction, Opcode};

/// All that tells the forms of an instruction apart.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    guard: Option<Guard>,
    has_new_value: bool,
    is_likely: bool,
}

impl Form {
    fn of(row: &Row) -> Form {
        Form { guard: row.guard, has_new_value: row.new_value().is_some(), is_likely: row.is_likely() }
    }
}

impl Opcode {
    fn form(self, wanted: Form) -> Option<Opcode> {
        let mut forms = std::iter::once(&self).chain(self.row().forms());
        forms.find(|form| Form::of(form.row()) == wanted).copied()
    }

    /// The form with this guard, or with none. A hint is kept if that form can have it.
    pub fn with_guard(self, guard: Option<Guard>) -> Option<Opcode> {
        let wanted = Form { guard, ..Form::of(self.row()) };
        self.form(wanted).or_else(|| self.form(Form { is_likely: false, ..wanted }))
    }

    /// The branch with the hint `:t`, or without it.
    pub fn with_hint(self, is_likely: bool) -> Option<Opcode> {
        self.form(Form { is_likely, ..Form::of(self.row()) })
    }

    /// The store that takes its value from the same packet. It has the same operands.
    pub fn with_new_value(self) -> Option<Opcode> {
        self.form(Form { has_new_value: true, ..Form::of(self.row()) })
    }
}

impl Instruction {
    /// The same under a guard, in place of any that it has.
    pub fn guarded(&self, predicate: u8, guard: Guard) -> Option<Instruction> {
        // A conditional move between registers is written as an addition of zero.
        let plain = if self.opcode == Opcode::A2_tfr { Opcode::A2_addi } else { self.opcode };
        let mut guarded = Instruction { opcode: plain.with_guard(Some(guard))?, ..*self };
        if self.row().guard.is_none() {
            guarded.operands.rotate_right(1);
        }
        guarded.operands[0] = predicate.into();
        guarded.checked()
    }

    /// The two instructions that a compound does together.
    pub fn parts(&self) -> Option<[Instruction; 2]> {
        let Family::Compound([first, jump]) = &self.row().family else { return None };
        let jump = Instruction { is_extended: self.is_extended, ..jump.fill(&self.operands) };
        Some([first.fill(&self.operands), jump])
    }

    /// The reverse of [`Instruction::parts`]: a compare and a jump on its `.new` predicate, or a move and a jump.
    pub fn compound(first: &Instruction, jump: &Instruction) -> Option<Instruction> {
        if first.is_extended {
            return None;
        }
        Opcode::fused_jumps().iter().find_map(|&opcode| {
            let Family::Compound(parts) = &opcode.row().family else { return None };
            let bindings = Bindings::default().with_match(&parts[0], first)?.with_match(&parts[1], jump)?;
            Instruction { opcode, is_extended: jump.is_extended, operands: bindings.operands() }.checked()
        })
    }

    /// One jump in place of a compare and a guarded jump on its result, given that the same packet writes
    /// `new_register`, which the compare reads once. It writes no predicate.
    pub fn new_value_jump(
        compare: &Instruction,
        jump: &Instruction,
        new_register: u8,
    ) -> Option<Instruction> {
        let (comparison, has_immediate) = match compare.opcode {
            Opcode::C2_cmpeq => (Comparison::Equal, false),
            Opcode::C2_cmpeqi => (Comparison::Equal, true),
            Opcode::C2_cmpgt => (Comparison::Greater, false),
            Opcode::C2_cmpgti => (Comparison::Greater, true),
            Opcode::C2_cmpgtu => (Comparison::GreaterUnsigned, false),
            Opcode::C2_cmpgtui => (Comparison::GreaterUnsigned, true),
            Opcode::S2_tstbit_i => (Comparison::BitSet, true),
            _ => return None,
        };
        let Family::Branch(Branch { target: Target::Relative(_), is_call: false, is_likely, .. }) =
            jump.row().family
        else {
            return None;
        };
        let [_, mut lhs, mut rhs, ..] = compare.operands;
        if compare.is_extended || !has_immediate && lhs == rhs {
            return None;
        }
        if compare.opcode == Opcode::C2_cmpeq && rhs == new_register.into() {
            (lhs, rhs) = (rhs, lhs);
        }
        let wanted = (comparison, jump.row().guard?.sense, is_likely);
        Opcode::fused_jumps().iter().find_map(|&opcode| {
            let row = opcode.row();
            let Family::Branch(Branch { target: Target::Relative(target), test: Some(test), .. }) =
                row.family
            else {
                return None;
            };
            let is_register =
                matches!(test.rhs, Source::Operand(index) if row.operands()[usize::from(index)].is_read);
            if (test.comparison, test.sense, row.is_likely()) != wanted || is_register == has_immediate {
                return None;
            }
            let bindings = Bindings::default().with(test.lhs, lhs)?.with(test.rhs, rhs)?;
            let bindings = bindings.with(Source::Operand(row.new_value()? as u8), new_register.into())?;
            let operands = bindings.with(Source::Operand(target), jump.operands[1])?.operands();
            Instruction { opcode, is_extended: jump.is_extended, operands }.checked()
        })
    }

    fn checked(self) -> Option<Instruction> {
        let can_extend = !self.is_extended || self.row().extendable().is_some();
        (can_extend && self.bad_operand().is_none()).then_some(self)
    }
}
