//! The instructions that take a struct or an array apart, or put one together.

use std::ops::Range;

use super::body::Operand;
use super::types::Ty;
use super::{Importer, Result};

impl Importer<'_> {
    pub(super) fn extract_value(&mut self) -> Result<Operand> {
        let aggregate = self.typed_operand()?;
        let (ty, range) = self.member_path(aggregate)?;
        let values = self.body.flatten(aggregate);
        Ok(self.body.assemble(ty, &values[range]))
    }

    pub(super) fn insert_value(&mut self) -> Result<Operand> {
        let aggregate = self.typed_operand()?;
        self.cursor.expect(b',')?;
        let at = self.cursor.at();
        let member = self.typed_operand()?;
        let (ty, range) = self.member_path(aggregate)?;
        if self.body.type_of(member) != ty {
            return Err(self.types.mismatch(at, ty, self.body.type_of(member)));
        }
        let mut values = self.body.flatten(aggregate);
        values[range].copy_from_slice(&self.body.flatten(member));
        Ok(self.body.assemble(self.body.type_of(aggregate), &values))
    }

    /// Reads indices into an aggregate. Gives the member's type, and which of the parts are its own.
    fn member_path(&mut self, aggregate: Operand) -> Result<(Ty, Range<usize>)> {
        let whole = self.body.type_of(aggregate);
        let (mut ty, mut offset) = (whole, 0);
        self.cursor.expect(b',')?;
        loop {
            let at = self.cursor.at();
            let (member, start) = self.types.member(ty, self.cursor.number()?, at)?;
            (ty, offset) = (member, offset + start);
            if !self.cursor.eat_operand_comma() {
                let first = self.types.parts(whole, at)?.partition_point(|part| part.offset < offset);
                return Ok((ty, first..first + self.part_types(ty, at)?.len()));
            }
        }
    }
}
