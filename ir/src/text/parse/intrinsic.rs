//! Reads an intrinsic, such as `hexagon.A2_addsat(%a, 1) -> i32`.

use super::body::BodyParser;
use super::operand::Types;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::names::INTRINSIC_TYPE;
use crate::{InstData, IntrinsicName};

impl<'t> BodyParser<'_, 't> {
    pub(super) fn intrinsic(&mut self, cursor: &mut Cursor<'t>) -> Parsed<(InstData, Types)> {
        let name = cursor.keyword("a name such as `hexagon.A2_addsat`", IntrinsicName::new)?;
        let (mut args, mut results) = (Vec::new(), Types::new());
        cursor
            .list(["(", ")"], |cursor| self.open_operand(cursor, INTRINSIC_TYPE).map(|arg| args.push(arg)))?;
        if cursor.eat("->") {
            let mut result = |cursor: &mut Cursor<'t>| cursor.ty().map(|ty| results.push(ty));
            if cursor.at("(") { cursor.list(["(", ")"], result)? } else { result(cursor)? }
        }
        let function = &mut self.body.function;
        Ok((
            InstData::Intrinsic { name: function.intrinsics.push(name), args: function.add_list(&args) },
            results,
        ))
    }
}
