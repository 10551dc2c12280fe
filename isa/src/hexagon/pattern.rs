//! One instruction in terms of another's operands: what a sub-instruction, or a part of a compound, stands for.

use super::{Instruction, MAX_OPERANDS, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Operand(u8),
    Constant(i16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub opcode: Opcode,
    sources: [Source; Pattern::MAX_SOURCES],
    count: u8,
}

/// The operands that are known so far, while instructions are matched against patterns.
#[derive(Clone, Copy, Default)]
pub(super) struct Bindings([Option<i32>; MAX_OPERANDS]);

impl Source {
    #[inline]
    pub fn value(self, operands: &[i32; MAX_OPERANDS]) -> i32 {
        match self {
            Source::Operand(index) => operands[usize::from(index)],
            Source::Constant(value) => value.into(),
        }
    }
}

impl Pattern {
    const MAX_SOURCES: usize = 3;

    pub(super) const fn new<const COUNT: usize>(opcode: Opcode, given: [Source; COUNT]) -> Pattern {
        let mut sources = [Source::Constant(0); Pattern::MAX_SOURCES];
        sources.split_at_mut(COUNT).0.copy_from_slice(&given);
        Pattern { opcode, sources, count: COUNT as u8 }
    }

    pub fn fill(&self, operands: &[i32; MAX_OPERANDS]) -> Instruction {
        Instruction::new(self.opcode, self.sources.map(|source| source.value(operands)))
    }
}

impl Bindings {
    /// Adds what makes `pattern` give `instruction`, if anything does.
    pub fn with_match(self, pattern: &Pattern, instruction: &Instruction) -> Option<Bindings> {
        if pattern.opcode != instruction.opcode {
            return None;
        }
        let mut pairs = pattern.sources[..pattern.count.into()].iter().zip(instruction.operands);
        pairs.try_fold(self, |bindings, (&source, value)| bindings.with(source, value))
    }

    pub fn with(mut self, source: Source, value: i32) -> Option<Bindings> {
        let known = match source {
            Source::Operand(index) => *self.0[usize::from(index)].get_or_insert(value),
            Source::Constant(constant) => constant.into(),
        };
        (known == value).then_some(self)
    }

    pub fn operands(self) -> [i32; MAX_OPERANDS] {
        self.0.map(Option::unwrap_or_default)
    }
}
