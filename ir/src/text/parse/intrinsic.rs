//! Reads what only one target understands: `hexagon.A2_addsat(%a, 1) -> i32`, or `"brev.b32 $0, $1;"(%a) -> i32`.

use super::body::BodyParser;
use super::instruction::Typed;
use super::operand::Types;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::names::INTRINSIC_TYPE;
use crate::{InstData, IntrinsicName, ValueList};

impl<'t> BodyParser<'_, 't> {
    pub(super) fn intrinsic(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Typed> {
        let name = cursor.keyword("a name such as `hexagon.A2_addsat`", IntrinsicName::new)?;
        let (args, results) = self.arguments_and_results(cursor)?;
        Ok((InstData::Intrinsic { name: self.body.function.intrinsics.push(name), args }, results))
    }

    pub(super) fn assembly(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Typed> {
        let start = *cursor;
        let text = String::from_utf8(cursor.string()?).map_err(|_| start.error("this text is not UTF-8"))?;
        let (args, results) = self.arguments_and_results(cursor)?;
        Ok((InstData::Assembly { text: self.body.function.assembly_texts.push(text.into()), args }, results))
    }

    fn arguments_and_results(&mut self, cursor: &mut Cursor<'t>) -> Parsed<(ValueList, Types)> {
        let (mut args, mut results) = (Vec::new(), Types::new());
        cursor
            .list(["(", ")"], |cursor| self.open_operand(cursor, INTRINSIC_TYPE).map(|arg| args.push(arg)))?;
        if cursor.eat("->") {
            let mut result = |cursor: &mut Cursor<'t>| cursor.ty().map(|ty| results.push(ty));
            if cursor.at("(") { cursor.list(["(", ")"], result)? } else { result(cursor)? }
        }
        Ok((self.body.function.add_list(&args), results))
    }
}
