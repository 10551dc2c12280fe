//! Reads one instruction, from its mnemonic on. Each states enough to give its results their types.

use smallvec::smallvec;

use super::body::BodyParser;
use super::operand::Types;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::lexer::Kind;
use crate::text::names::{INDEX_TYPE, TRAP_NAMES};
use crate::{
    Access, Align, AtomicOp, BinaryOp, BulkOp, CallHints, ConvertOp, EdgeTableData, Error, FloatCond,
    InstData, IntCond, LoadHint, Ordering, OverflowOp, Param, Sig, Signature, TernaryOp, TrapCode, Type,
    UnaryOp, Value, ValueList,
};

/// An instruction with the types of its results.
pub(super) type Typed = (InstData, Types);

impl<'t> BodyParser<'_, 't> {
    pub(super) fn instruction(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Typed> {
        let mnemonic = cursor.take(Kind::Word, "an instruction")?;
        self.mnemonic = mnemonic.text;
        for family in [Self::arithmetic, Self::memory, Self::control, Self::vector, Self::stack, Self::frame]
        {
            if let Some(typed) = family(self, cursor)? {
                return Ok(typed);
            }
        }
        Err(Error::at(mnemonic.offset, format!("there is no instruction `{}`", mnemonic.text)))
    }

    fn arithmetic(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        let (data, ty) = match self.mnemonic {
            name if let Some(op) = BinaryOp::from_name(name) => {
                let (ty, [lhs, rhs]) = self.typed_operands(cursor)?;
                (InstData::Binary { op, lhs, rhs }, ty)
            }
            name if let Some(op) = UnaryOp::from_name(name) => {
                let (ty, [operand]) = self.typed_operands(cursor)?;
                (InstData::Unary { op, operand }, ty)
            }
            name if let Some(op) = TernaryOp::from_name(name) => {
                let (ty, operands) = self.typed_operands(cursor)?;
                (InstData::Ternary { op, operands }, ty)
            }
            name if let Some(op) = OverflowOp::from_name(name) => {
                let (ty, [lhs, rhs]) = self.typed_operands(cursor)?;
                return Ok(Some((
                    InstData::Overflow { op, lhs, rhs },
                    smallvec![ty, ty.with_element(Type::I1)],
                )));
            }
            name if let Some(op) = ConvertOp::from_name(name) => {
                let (_, [operand]) = self.typed_operands(cursor)?;
                cursor.expect("to")?;
                (InstData::Convert { op, operand }, cursor.ty()?)
            }
            "icmp" => {
                let cond = cursor.keyword("a condition such as `eq` or `slt`", IntCond::from_name)?;
                let (ty, [lhs, rhs]) = self.typed_operands(cursor)?;
                (InstData::IntCompare { cond, lhs, rhs }, ty.with_element(Type::I1))
            }
            "fcmp" => {
                let cond = cursor.keyword("a condition such as `oeq` or `ult`", FloatCond::from_name)?;
                let (ty, [lhs, rhs]) = self.typed_operands(cursor)?;
                (InstData::FloatCompare { cond, lhs, rhs }, ty.with_element(Type::I1))
            }
            "select" => {
                let ty = cursor.ty()?;
                let cond = self.open_operand(cursor, ty.with_element(Type::I1))?;
                let (if_true, if_false) = (self.next_operand(cursor, ty)?, self.next_operand(cursor, ty)?);
                (InstData::Select { cond, if_true, if_false }, ty)
            }
            "ptradd" => {
                let ty = cursor.stated_type()?.unwrap_or(Type::PTR);
                let base = self.operand(cursor, ty)?;
                let index = self.next_open_operand(cursor, ty.with_element(INDEX_TYPE))?;
                let scale = if cursor.eat("*") { cursor.unsigned("a scale")? } else { 1 };
                (InstData::PointerAdd { base, index, scale }, ty)
            }
            _ => return Ok(None),
        };
        Ok(Some((data, smallvec![ty])))
    }

    fn vector(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        let (data, ty) = match self.mnemonic {
            "splat" => {
                let ty = cursor.ty()?;
                (InstData::Splat { scalar: self.operand(cursor, ty.element())? }, ty)
            }
            "extract" => {
                let (ty, [vector]) = self.typed_operands(cursor)?;
                (
                    InstData::ExtractLane { vector, index: self.next_open_operand(cursor, INDEX_TYPE)? },
                    ty.element(),
                )
            }
            "insert" => {
                let (ty, [vector]) = self.typed_operands(cursor)?;
                let index = self.next_open_operand(cursor, INDEX_TYPE)?;
                (InstData::InsertLane { vector, index, scalar: self.next_operand(cursor, ty.element())? }, ty)
            }
            "shuffle" => self.shuffle(cursor)?,
            "reduce" => {
                let op = cursor.keyword("an operation such as `add`", BinaryOp::from_name)?;
                let (ty, [vector]) = self.typed_operands(cursor)?;
                (InstData::Reduce { op, vector }, ty.element())
            }
            _ => return Ok(None),
        };
        Ok(Some((data, smallvec![ty])))
    }

    fn shuffle(&mut self, cursor: &mut Cursor<'t>) -> Parsed<(InstData, Type)> {
        let (ty, [lhs, rhs]) = self.typed_operands(cursor)?;
        cursor.expect(",")?;
        let (start, mut lanes) = (*cursor, Vec::new());
        cursor.list(["[", "]"], |cursor| {
            lanes.push(if cursor.eat("_") { None } else { Some(cursor.unsigned("a lane's number")?) });
            Ok(())
        })?;
        let Some(result) = ty.element().checked_by(lanes.len() as u32) else {
            return Err(start.error(format!("a mask has 1 to {} lanes", Type::MAX_LANES)));
        };
        Ok((InstData::Shuffle { lhs, rhs, mask: self.body.function.masks.push(lanes.into()) }, result))
    }

    fn memory(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        Ok(Some(match self.mnemonic {
            "load" => {
                let ty = cursor.ty()?;
                let address = self.open_operand(cursor, Type::PTR)?;
                (InstData::Load { address, access: self.access(cursor, ty)? }, smallvec![ty])
            }
            "store" => {
                let (ty, [value]) = self.typed_operands(cursor)?;
                let address = self.next_open_operand(cursor, Type::PTR)?;
                (InstData::Store { address, value, access: self.access(cursor, ty)? }, smallvec![])
            }
            "atomic" => {
                let op = cursor.keyword("an operation such as `add` or `xchg`", AtomicOp::from_name)?;
                let ty = cursor.ty()?;
                let (address, value) =
                    (self.open_operand(cursor, Type::PTR)?, self.next_operand(cursor, ty)?);
                (
                    InstData::AtomicUpdate { op, address, value, ordering: next_ordering(cursor)? },
                    smallvec![ty],
                )
            }
            "cmpxchg" => {
                let ty = cursor.ty()?;
                let address = self.open_operand(cursor, Type::PTR)?;
                let (expected, replacement) =
                    (self.next_operand(cursor, ty)?, self.next_operand(cursor, ty)?);
                let ordering = next_ordering(cursor)?;
                (
                    InstData::CompareExchange { address, expected, replacement, ordering },
                    smallvec![ty, Type::I1],
                )
            }
            "fence" => (InstData::Fence { ordering: cursor.eat_keyword(Ordering::from_name) }, smallvec![]),
            name if let Some(op) = BulkOp::from_name(name) => {
                let destination = self.open_operand(cursor, Type::PTR)?;
                let source =
                    self.next_open_operand(cursor, if op == BulkOp::Fill { Type::I8 } else { Type::PTR })?;
                let size = self.next_open_operand(cursor, INDEX_TYPE)?;
                (
                    InstData::Bulk { op, destination, source, size, access: self.access(cursor, Type::I8)? },
                    smallvec![],
                )
            }
            _ => return Ok(None),
        }))
    }

    fn access(&self, cursor: &mut Cursor<'t>, ty: Type) -> Parsed<Access> {
        let mut access = Access::plain(self.parser.layout.natural_align(ty.element()));
        while cursor.eat(",") {
            if cursor.eat("align") {
                access.align = cursor.align()?;
            } else if cursor.eat("volatile") {
                access.volatile = true;
            } else if cursor.eat("readonly") {
                access.hint = LoadHint::ReadOnly;
            } else if cursor.eat("uniform") {
                access.hint = LoadHint::Uniform;
            } else {
                access.ordering = Some(cursor.keyword(
                    "`align`, `volatile`, `readonly`, `uniform` or an ordering",
                    Ordering::from_name,
                )?);
            }
        }
        Ok(access)
    }

    fn stack(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        /// As for C's `alloca`, enough for any type.
        const ALLOCA_ALIGN: Align = Align::dividing(16);
        Ok(Some(match self.mnemonic {
            "alloca" => {
                let size = self.open_operand(cursor, INDEX_TYPE)?;
                (
                    InstData::Alloca { size, align: cursor.stated_align()?.unwrap_or(ALLOCA_ALIGN) },
                    smallvec![Type::PTR],
                )
            }
            "stack.save" => (InstData::StackSave, smallvec![Type::PTR]),
            "stack.restore" => {
                (InstData::StackRestore { saved: self.operand(cursor, Type::PTR)? }, smallvec![])
            }
            "va.start" => (InstData::VaStart { list: self.operand(cursor, Type::PTR)? }, smallvec![]),
            "va.copy" => {
                let destination = self.operand(cursor, Type::PTR)?;
                (InstData::VaCopy { destination, source: self.next_operand(cursor, Type::PTR)? }, smallvec![])
            }
            "va.arg" => {
                let ty = cursor.ty()?;
                (InstData::VaArg { list: self.operand(cursor, Type::PTR)? }, smallvec![ty])
            }
            _ => return Ok(None),
        }))
    }

    fn control(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        let data = match self.mnemonic {
            "call" => {
                let hints = call_hints(cursor);
                let (callee, signature, args) = self.call(cursor)?;
                let results = types_of(&self.parser.module.signature(signature).results);
                return Ok(Some((InstData::Call { callee, signature, args, hints }, results)));
            }
            "tailcall" => {
                let (callee, signature, args) = self.call(cursor)?;
                InstData::TailCall { callee, signature, args }
            }
            "intrinsic" => return self.intrinsic(cursor).map(Some),
            "asm" => return self.assembly(cursor).map(Some),
            "jump" => InstData::Jump { edge: self.edge(cursor)? },
            "branch" => self.branch(cursor)?,
            "switch" => self.switch(cursor)?,
            "jump.indirect" => self.indirect_jump(cursor)?,
            "ret" => self.ret(cursor)?,
            "trap" => InstData::Trap { code: trap_code(cursor)? },
            "trap.if" => {
                let cond = self.operand(cursor, Type::I1)?;
                cursor.expect(",")?;
                InstData::TrapIf { cond, code: trap_code(cursor)? }
            }
            _ => return Ok(None),
        };
        Ok(Some((data, smallvec![])))
    }

    fn call(&mut self, cursor: &mut Cursor<'t>) -> Parsed<(Value, Sig, ValueList)> {
        let is_stated = cursor.at("(");
        let mut signature = if is_stated { cursor.signature()?.0 } else { self.declared_signature(*cursor)? };
        let callee = self.operand(cursor, Type::PTR)?;
        let mut types = types_of(&signature.params);
        let args = self.arguments(cursor, &mut types, signature.variadic_after.is_some())?;
        signature.params.extend(types.into_iter().skip(signature.params.len()).map(Param::new));
        Ok((callee, self.parser.module.intern(&signature), args))
    }

    fn declared_signature(&self, mut callee: Cursor<'t>) -> Parsed<Signature> {
        let (start, module) = (callee, &self.parser.module);
        if callee.token.kind == Kind::Symbol
            && let Some(signature) = module.function_sig(self.parser.symbol(&mut callee)?)
        {
            return Ok(module.signature(signature).clone());
        }
        Err(start.unexpected("a function, or a signature such as `(i32) -> i32` before the callee"))
    }

    fn branch(&mut self, cursor: &mut Cursor<'t>) -> Parsed<InstData> {
        let likely =
            (cursor.at("likely") || cursor.at("unlikely")).then(|| cursor.advance().text == "likely");
        let cond = self.operand(cursor, Type::I1)?;
        cursor.expect(",")?;
        let if_true = self.edge(cursor)?;
        cursor.expect(",")?;
        Ok(InstData::Branch { cond, if_true, if_false: self.edge(cursor)?, likely })
    }

    fn switch(&mut self, cursor: &mut Cursor<'t>) -> Parsed<InstData> {
        let (ty, [value]) = self.typed_operands(cursor)?;
        cursor.expect(",")?;
        let mut table = EdgeTableData { edges: vec![self.edge(cursor)?], keys: Vec::new() };
        cursor.expect(",")?;
        cursor.list(["[", "]"], |cursor| {
            table.keys.push(self.constant(cursor, ty)?);
            cursor.expect(":")?;
            self.edge(cursor).map(|edge| table.edges.push(edge))
        })?;
        Ok(InstData::Switch { value, table: self.body.function.tables.push(table) })
    }

    fn indirect_jump(&mut self, cursor: &mut Cursor<'t>) -> Parsed<InstData> {
        let address = self.operand(cursor, Type::PTR)?;
        cursor.expect(",")?;
        let mut table = EdgeTableData::default();
        cursor.list(["[", "]"], |cursor| self.edge(cursor).map(|edge| table.edges.push(edge)))?;
        Ok(InstData::IndirectJump { address, table: self.body.function.tables.push(table) })
    }

    fn ret(&mut self, cursor: &mut Cursor<'t>) -> Parsed<InstData> {
        let mut values = ValueList::new();
        for ty in types_of(&self.parser.module.signature(self.body.signature).results) {
            let value =
                if values.is_empty() { self.operand(cursor, ty)? } else { self.next_operand(cursor, ty)? };
            values.push(value, &mut self.body.function.lists);
        }
        if !cursor.at_statement_end() && !cursor.at("!") {
            let count = values.len(&self.body.function.lists);
            return Err(self.error(
                cursor.token.offset,
                self.mnemonic,
                format!("passes too many values: it needs {count}"),
            ));
        }
        Ok(InstData::Return { values })
    }
}

fn types_of(params: &[Param]) -> Types {
    params.iter().map(|param| param.ty).collect()
}

fn next_ordering(cursor: &mut Cursor<'_>) -> Parsed<Ordering> {
    cursor.expect(",")?;
    cursor.keyword("an ordering such as `seq_cst`", Ordering::from_name)
}

fn call_hints(cursor: &mut Cursor<'_>) -> CallHints {
    let mut hints = CallHints::default();
    loop {
        match cursor.token.text {
            "cold" => hints.cold = true,
            "may_tail" => hints.may_tail = true,
            "returns_twice" => hints.returns_twice = true,
            _ => return hints,
        }
        cursor.advance();
    }
}

fn trap_code(cursor: &mut Cursor<'_>) -> Parsed<TrapCode> {
    match cursor.eat_keyword(|word| TRAP_NAMES.into_iter().find(|&(_, name)| name == word)) {
        Some((code, _)) => Ok(code),
        None => cursor.unsigned("a trap code").map(TrapCode::User),
    }
}
