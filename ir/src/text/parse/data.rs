//! Reads the contents of data, such as `align 8 = ["name\0", zeros 3, i32 1, 2, ptr @other+4]`.

use super::Parser;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::lexer::Kind;
use crate::{Address, Align, Data, DataItem, Type};

impl<'t> Parser<'t> {
    pub(super) fn data(&self, cursor: &mut Cursor<'t>, mutable: bool) -> Parsed<Data> {
        let stated_align = if cursor.eat("align") { Some(cursor.align()?) } else { None };
        cursor.expect("=")?;
        let (mut items, mut latest_type, mut align) = (Vec::new(), None, Align::BYTE);
        cursor.list(["[", "]"], |cursor| {
            items.push(if cursor.token.kind == Kind::String {
                DataItem::Bytes(cursor.string()?.into())
            } else if cursor.eat("zeros") {
                DataItem::Zeros(cursor.unsigned("a count of bytes")?)
            } else {
                let ty = match latest_type {
                    Some(ty) if !cursor.at_type() => ty,
                    _ => *latest_type.insert(self.item_type(cursor)?),
                };
                align = align.max(self.layout.natural_align(ty));
                self.typed_item(cursor, ty)?
            });
            Ok(())
        })?;
        Ok(Data { items, align: stated_align.unwrap_or(align), mutable })
    }

    fn item_type(&self, cursor: &mut Cursor<'t>) -> Parsed<Type> {
        let start = *cursor;
        let ty = cursor.ty()?;
        if ty.is_vector() || self.layout.resolve(ty).bits() > u64::BITS {
            return Err(start.error(format!("an item of data is a scalar of at most 64 bits, not {ty}")));
        }
        Ok(ty)
    }

    fn typed_item(&self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<DataItem> {
        if cursor.token.kind != Kind::Symbol && !cursor.at("blockaddress") {
            return Ok(DataItem::Scalar { ty, bits: cursor.scalar(ty, self.layout)?[0] });
        }
        let to = self.address(cursor)?;
        if ty == Type::PTR {
            return Ok(DataItem::Pointer(to));
        }
        cursor.expect("-")?;
        Ok(DataItem::Difference { ty, to, from: self.address(cursor)? })
    }

    fn address(&self, cursor: &mut Cursor<'t>) -> Parsed<Address> {
        if !cursor.eat("blockaddress") {
            return Ok(Address::Symbol { symbol: self.symbol(cursor)?, offset: cursor.symbol_offset()? });
        }
        cursor.expect("(")?;
        let function = self.symbol(cursor)?;
        cursor.expect(",")?;
        let block = self.label(cursor, function)?;
        cursor.expect(")")?;
        Ok(Address::Block { function, block })
    }
}
