//! Reads operands, which are names or constants, and lists of them.

use smallvec::SmallVec;

use super::body::{BodyParser, Use};
use crate::builder::int_constant;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::lexer::Kind;
use crate::{Constant, Edge, Type, Value, ValueList};

pub(super) type Types = SmallVec<[Type; 4]>;

impl<'t> BodyParser<'_, 't> {
    /// An operand that must have this type. It may repeat it.
    pub(super) fn operand(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<Value> {
        let offset = cursor.token.offset;
        match cursor.stated_type()? {
            Some(stated) if stated != ty => {
                Err(self.error(offset, self.mnemonic, format!("needs {ty}, not {stated}")))
            }
            _ => self.value(cursor, Some(ty), ty),
        }
    }

    /// An operand whose type the instruction leaves open. A constant that states none has the usual one.
    pub(super) fn open_operand(&mut self, cursor: &mut Cursor<'t>, usual: Type) -> Parsed<Value> {
        let mut stated = cursor.stated_type()?;
        if stated.is_none() && cursor.token.kind == Kind::Symbol {
            stated = Some(self.parser.module.symbols[self.parser.symbol(&mut { *cursor })?].address_type());
        }
        self.value(cursor, stated, stated.unwrap_or(usual))
    }

    pub(super) fn next_operand(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<Value> {
        cursor.expect(",")?;
        self.operand(cursor, ty)
    }

    pub(super) fn next_open_operand(&mut self, cursor: &mut Cursor<'t>, usual: Type) -> Parsed<Value> {
        cursor.expect(",")?;
        self.open_operand(cursor, usual)
    }

    /// A type, and `N` operands of that type.
    pub(super) fn typed_operands<const N: usize>(
        &mut self,
        cursor: &mut Cursor<'t>,
    ) -> Parsed<(Type, [Value; N])> {
        let ty = cursor.ty()?;
        let mut operands = [self.operand(cursor, ty)?; N];
        for operand in &mut operands[1..] {
            *operand = self.next_operand(cursor, ty)?;
        }
        Ok((ty, operands))
    }

    fn value(&mut self, cursor: &mut Cursor<'t>, wanted: Option<Type>, ty: Type) -> Parsed<Value> {
        if cursor.token.kind != Kind::Value {
            return self.constant(cursor, ty);
        }
        let usage = Use { name: cursor.advance(), wanted, mnemonic: self.mnemonic };
        Ok(self.look_up(usage)?.unwrap_or_else(|| {
            let placeholder = self.body.function.add_placeholder(ty);
            self.early_uses.push((placeholder, usage));
            placeholder
        }))
    }

    pub(super) fn constant(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<Value> {
        if !ty.is_vector() || cursor.at("unspecified") {
            return self.whole_constant(cursor, ty);
        }
        let lanes = cursor.lanes(ty, |cursor| self.whole_constant(cursor, ty.element()))?;
        let lanes = self.body.function.add_list(&lanes);
        Ok(self.body.function.add_constant(ty, Constant::Vector(lanes)))
    }

    /// A constant that is not written lane by lane.
    fn whole_constant(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<Value> {
        let layout = self.parser.layout;
        let kind = cursor.token.kind;
        let constant = match kind {
            Kind::Slot if ty == Type::PTR => {
                let slot = self.body.names.get(cursor.token.text).map(|&(address, _)| address);
                return cursor.keyword("a slot of this function", |_| slot);
            }
            Kind::Symbol if ty.is_pointer() => {
                Constant::Symbol { symbol: self.parser.symbol(cursor)?, offset: cursor.symbol_offset()? }
            }
            _ if cursor.eat("unspecified") => Constant::Unspecified,
            _ if ty == Type::PTR && cursor.eat("blockaddress") => Constant::BlockAddress(
                cursor.parenthesised(|cursor| self.parser.label(cursor, self.body.symbol))?,
            ),
            _ if ty.is_int() && cursor.eat("sizeof") => Constant::SizeOf(cursor.parenthesised(Cursor::ty)?),
            _ if ty.is_int() => {
                return Ok(int_constant(&mut self.body.function, ty, cursor.scalar(ty, layout)?.into_iter()));
            }
            _ => Constant::Bits(cursor.scalar(ty, layout)?[0]),
        };
        Ok(self.body.function.add_constant(ty, constant))
    }

    pub(super) fn edge(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Edge> {
        let block = self.parser.label(cursor, self.body.symbol)?;
        let function = &self.body.function;
        let mut types: Types = function.params(block).iter().map(|&param| function.ty(param)).collect();
        if types.is_empty() && !cursor.at("(") {
            return Ok(Edge::to(block));
        }
        Ok(Edge { block, args: self.arguments(cursor, &mut types, false)? })
    }

    /// Operands in parentheses. If the list is variadic, more may follow with their types, which join `types`.
    pub(super) fn arguments(
        &mut self,
        cursor: &mut Cursor<'t>,
        types: &mut Types,
        is_variadic: bool,
    ) -> Parsed<ValueList> {
        let (offset, wanted) = (cursor.token.offset, types.len());
        let wrong_count = |parser: &Self, offset, amount| {
            parser.error(offset, parser.mnemonic, format!("passes too {amount} values: it needs {wanted}"))
        };
        let mut args: SmallVec<[Value; 8]> = SmallVec::new();
        if wanted > 0 && !cursor.at("(") {
            return Err(wrong_count(self, offset, "few"));
        }
        cursor.list(["(", ")"], |cursor| {
            if args.len() == types.len() {
                if !is_variadic {
                    return Err(wrong_count(self, cursor.token.offset, "many"));
                }
                types.push(cursor.ty()?);
            }
            self.operand(cursor, types[args.len()]).map(|arg| args.push(arg))
        })?;
        if args.len() < wanted {
            return Err(wrong_count(self, offset, "few"));
        }
        Ok(self.body.function.add_list(&args))
    }
}
