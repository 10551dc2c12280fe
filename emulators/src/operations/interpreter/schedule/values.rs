//! Chooses the step that computes each node.

use super::Scheduler;
use crate::operations::interpreter::graph::Node;
use crate::operations::interpreter::step::{Action, Detail, Slot, Step};
use crate::operations::{Binary, Field, Handle};

impl Scheduler<'_> {
    /// Where a value is, once the steps that it needs have been added.
    pub(super) fn slot(&mut self, value: Handle) -> Slot {
        let index = value.0 as usize;
        if let Some(home) = self.homes[index] {
            return home;
        }
        let step = match self.graph[value] {
            Node::Register(register) => return register,
            Node::Constant(0) => return Slot::ZERO,
            Node::Constant(constant) => self.constant(constant),
            Node::Unary(operation, value) => self.detailed(Detail::Unary(operation), &[value]),
            Node::Binary(operation, lhs, rhs) => self.operate(binary_action(operation), lhs, rhs),
            Node::Word(operation, lhs, rhs) => self.operate(word_action(operation), lhs, rhs),
            Node::Field(field, value) => field_step(field, self.slot(value)),
            Node::Select(condition, then, otherwise) => {
                let mut step = self.operate(Action::Select, condition, then);
                step.from[2] = self.slot(otherwise);
                step
            }
            Node::Call(routine, arguments) => {
                let flags = self.temporary();
                self.homes[index + 1] = Some(flags);
                self.detailed(Detail::Call { routine, flags }, &arguments)
            }
            Node::Flags => {
                self.slot(Handle(value.0 - 1));
                return self.slot(value);
            }
            Node::Loaded => unreachable!("a value is loaded before it is used"),
        };
        let home = self.compute(step);
        self.homes[index] = Some(home);
        home
    }

    pub(super) fn operate(&mut self, action: Action, first: Handle, second: Handle) -> Step {
        let first = self.slot(first);
        self.operate_on(action, first, second)
    }

    pub(super) fn operate_on(&mut self, action: Action, first: Slot, second: Handle) -> Step {
        match self.graph.known(second).map(i32::try_from) {
            Some(Ok(number)) => Step::new(action, &[first], number),
            _ => Step::new(action, &[first, self.slot(second)], 0),
        }
    }

    pub(super) fn detailed(&mut self, detail: Detail, operands: &[Handle]) -> Step {
        let mut step = Step::new(Action::Detailed, &[], self.details.len() as i32);
        self.details.push(detail);
        step.from.iter_mut().zip(operands).for_each(|(slot, &operand)| *slot = self.slot(operand));
        step
    }

    pub(super) fn copy(&mut self, slot: Slot) -> Slot {
        self.compute(Step::new(Action::Add, &[slot], 0))
    }

    pub(super) fn temporary(&mut self) -> Slot {
        self.last_temporary.0 += 1;
        assert!(usize::from(self.last_temporary.0) < Slot::COUNT, "a packet's meaning is too long");
        self.last_temporary
    }

    fn compute(&mut self, step: Step) -> Slot {
        let to = self.temporary();
        self.steps.push(Step { to, ..step });
        to
    }

    fn constant(&mut self, constant: i64) -> Step {
        let low = Step::new(Action::Add, &[], constant as i32);
        match i32::try_from(constant) {
            Ok(_) => low,
            Err(_) => Step::new(Action::Join, &[self.compute(low)], (constant >> 32) as i32),
        }
    }
}

fn field_step(field: Field, value: Slot) -> Step {
    let action = if field.is_signed { Action::SignedField } else { Action::UnsignedField };
    let (left, right) = (64 - field.start - field.bits, 64 - field.bits);
    match (field, left) {
        (Field::WORD, _) => Step::new(Action::AddWord, &[value], 0),
        (Field { is_signed: true, .. }, 0) => Step::new(Action::ShiftRight, &[value], right.into()),
        _ => Step::new(action, &[value], i32::from_le_bytes([left, right, 0, 0])),
    }
}

fn word_action(operation: Binary) -> Action {
    match operation {
        Binary::Add => Action::AddWord,
        Binary::Subtract => Action::SubtractWord,
        Binary::Multiply => Action::MultiplyWord,
        Binary::ShiftLeft => Action::ShiftLeftWord,
        _ => unreachable!("{operation:?} is never narrowed"),
    }
}

fn binary_action(operation: Binary) -> Action {
    match operation {
        Binary::Add => Action::Add,
        Binary::Subtract => Action::Subtract,
        Binary::Multiply => Action::Multiply,
        Binary::And => Action::And,
        Binary::Or => Action::Or,
        Binary::Xor => Action::Xor,
        Binary::ShiftLeft => Action::ShiftLeft,
        Binary::ShiftRight => Action::ShiftRight,
        Binary::ShiftRightUnsigned => Action::ShiftRightUnsigned,
        Binary::Minimum => Action::Minimum,
        Binary::Maximum => Action::Maximum,
        Binary::Join => Action::Join,
        Binary::Equal => Action::Equal,
        Binary::NotEqual => Action::NotEqual,
        Binary::Greater => Action::Greater,
        Binary::NotGreater => Action::NotGreater,
        Binary::Above => Action::Above,
        Binary::NotAbove => Action::NotAbove,
    }
}
