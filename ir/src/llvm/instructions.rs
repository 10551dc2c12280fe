//! The blocks of a function, and the instructions that only compute.

use std::ops::Range;

use super::body::{Operand, Values};
use super::calls::Tail;
use super::cursor::{Cursor, Name};
use super::types::Ty;
use super::{Importer, Result, error, unsupported};
use crate::{BinaryOp, Constant, ConvertOp, FloatCond, InstData, IntCond, TrapCode, Type, UnaryOp, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode<'t> {
    Binary(BinaryOp),
    Cast(ConvertOp),
    Call(Tail),
    FloatRemainder,
    FloatNegate,
    IntCompare,
    FloatCompare,
    Select,
    Freeze,
    Phi,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
    GetElementPtr,
    Alloca,
    Load,
    Store,
    Fence,
    AtomicUpdate,
    CompareExchange,
    VaArg,
    Branch,
    Switch,
    IndirectBranch,
    Return,
    Unreachable,
    Resume,
    Unsupported(&'t str),
}

impl<'t> Opcode<'t> {
    /// Tries the commonest opcodes first, since comparing costs less than finding a word's end.
    fn read(cursor: &mut Cursor<'t>) -> Result<Opcode<'t>> {
        Ok(match cursor.peek() {
            b'l' if cursor.eat_word("load") => Opcode::Load,
            b'g' if cursor.eat_word("getelementptr") => Opcode::GetElementPtr,
            b'b' if cursor.eat_word("br") => Opcode::Branch,
            b'i' if cursor.eat_word("icmp") => Opcode::IntCompare,
            b's' if cursor.eat_word("store") => Opcode::Store,
            b'p' if cursor.eat_word("phi") => Opcode::Phi,
            _ => {
                let word = cursor.peek_word();
                let opcode = Opcode::from_name(word).ok_or_else(|| cursor.expected("an instruction"))?;
                cursor.advance(word.len());
                opcode
            }
        })
    }

    #[inline(always)]
    fn is_float_arithmetic(self) -> bool {
        matches!(self, Opcode::FloatRemainder | Opcode::FloatNegate)
            || matches!(self, Opcode::Binary(op) if op.is_float())
    }

    pub fn from_name(name: &'t str) -> Option<Opcode<'t>> {
        use Opcode::*;
        Some(match name {
            "load" => Load,
            "store" => Store,
            "br" => Branch,
            "getelementptr" => GetElementPtr,
            "icmp" => IntCompare,
            "phi" => Phi,
            "call" => Call(Tail::Unmarked),
            "notail" => Call(Tail::Never),
            "tail" => Call(Tail::May),
            "musttail" => Call(Tail::Must),
            "add" => Binary(BinaryOp::Add),
            "sub" => Binary(BinaryOp::Sub),
            "mul" => Binary(BinaryOp::Mul),
            "and" => Binary(BinaryOp::And),
            "or" => Binary(BinaryOp::Or),
            "xor" => Binary(BinaryOp::Xor),
            "shl" => Binary(BinaryOp::ShlUnchecked),
            "lshr" => Binary(BinaryOp::LShrUnchecked),
            "ashr" => Binary(BinaryOp::AShrUnchecked),
            "sdiv" => Binary(BinaryOp::SDiv),
            "udiv" => Binary(BinaryOp::UDiv),
            "srem" => Binary(BinaryOp::SRem),
            "urem" => Binary(BinaryOp::URem),
            "fadd" => Binary(BinaryOp::FAdd),
            "fsub" => Binary(BinaryOp::FSub),
            "fmul" => Binary(BinaryOp::FMul),
            "fdiv" => Binary(BinaryOp::FDiv),
            "zext" => Cast(ConvertOp::ZeroExtend),
            "sext" => Cast(ConvertOp::SignExtend),
            "trunc" => Cast(ConvertOp::Truncate),
            "fpext" => Cast(ConvertOp::FloatExtend),
            "fptrunc" => Cast(ConvertOp::FloatTruncate),
            "sitofp" => Cast(ConvertOp::SignedToFloat),
            "uitofp" => Cast(ConvertOp::UnsignedToFloat),
            "fptosi" => Cast(ConvertOp::FloatToSignedUnchecked),
            "fptoui" => Cast(ConvertOp::FloatToUnsignedUnchecked),
            "ptrtoint" | "ptrtoaddr" => Cast(ConvertOp::PointerToInt),
            "inttoptr" => Cast(ConvertOp::IntToPointer),
            "bitcast" => Cast(ConvertOp::Bitcast),
            "addrspacecast" => Cast(ConvertOp::CastSpace),
            "frem" => FloatRemainder,
            "fneg" => FloatNegate,
            "fcmp" => FloatCompare,
            "select" => Select,
            "freeze" => Freeze,
            "extractelement" => ExtractElement,
            "insertelement" => InsertElement,
            "shufflevector" => ShuffleVector,
            "extractvalue" => ExtractValue,
            "insertvalue" => InsertValue,
            "alloca" => Alloca,
            "fence" => Fence,
            "atomicrmw" => AtomicUpdate,
            "cmpxchg" => CompareExchange,
            "va_arg" => VaArg,
            "switch" => Switch,
            "indirectbr" => IndirectBranch,
            "ret" => Return,
            "unreachable" => Unreachable,
            "resume" => Resume,
            "invoke" | "landingpad" | "callbr" => Unsupported(name),
            "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => Unsupported(name),
            _ => return None,
        })
    }
}

fn eat_rare_flag(cursor: &mut Cursor) -> bool {
    let word = cursor.peek_word();
    let is_flag = matches!(word, "nusw" | "nneg" | "exact" | "disjoint" | "samesign")
        || matches!(word, "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc");
    if is_flag {
        cursor.advance(word.len());
    }
    is_flag
}

fn allows_contraction(opcode_and_flags: &str) -> bool {
    opcode_and_flags.split_ascii_whitespace().any(|flag| matches!(flag, "contract" | "fast"))
}

impl<'t> Importer<'t> {
    /// Reads from after a function's opening brace to its closing one.
    pub(super) fn blocks(&mut self) -> Result<()> {
        loop {
            let at = self.cursor.at();
            let name = self.cursor.eat_label();
            self.define_label(name, at)?;
            while self.body.is_open {
                self.statement()?;
            }
            self.locals.record_exit(self.body.block);
            while self.cursor.eat_word("uselistorder") {
                self.cursor.skip_line();
            }
            if self.cursor.eat(b'}') {
                self.body.close_entry();
                return self.resolve_locals();
            }
            self.body.open_block();
        }
    }

    fn statement(&mut self) -> Result<()> {
        self.skip_debug_records()?;
        let at = self.cursor.at();
        crate::verify::check_instruction_count(self.body.function.inst_count(), at)?;
        self.body.start_instruction(at);
        let mut name = None;
        if self.cursor.peek() == b'%' {
            name = Some(self.cursor.local_name()?);
            self.cursor.expect(b'=')?;
        }
        let result = self.instruction(name)?;
        match (name, result) {
            (None, Operand::Flattened { ty: Ty::Void, .. }) => {}
            (Some(name), Operand::Flattened { ty: Ty::Void, .. }) => {
                return Err(error(at, format!("this instruction has no result to call {name}")));
            }
            _ => self.define_value(name, result, at)?,
        }
        self.attachments().map(drop)
    }

    #[inline(always)]
    pub(super) fn skip_debug_records(&mut self) -> Result<()> {
        while self.cursor.starts_with("#dbg_") {
            self.cursor.name_after(b'#')?;
            self.cursor.skip_group()?;
        }
        Ok(())
    }

    fn instruction(&mut self, result_name: Option<Name<'t>>) -> Result<Operand> {
        let at = self.cursor.at();
        let opcode = Opcode::read(&mut self.cursor)?;
        self.skip_flags()?;
        let value = match opcode {
            _ if opcode.is_float_arithmetic()
                && let Some(half) = self.half_ahead() =>
            {
                self.half_arithmetic(opcode, half)?
            }
            Opcode::Binary(op @ (BinaryOp::FMul | BinaryOp::FAdd | BinaryOp::FSub))
                if self.is_for_gpu() && allows_contraction(self.cursor.since(at)) =>
            {
                let (lhs, rhs) = self.pair()?;
                self.require(lhs, Type::is_float, "floats")?;
                self.body.contract(op, lhs, rhs)
            }
            Opcode::Binary(op) => {
                let (lhs, rhs) = self.pair()?;
                self.arithmetic(op, lhs, rhs)?
            }
            Opcode::FloatRemainder => {
                let (lhs, rhs) = self.pair()?;
                self.call_libm("fmod", &[lhs, rhs], self.body.ty(lhs))?
            }
            Opcode::IntCompare | Opcode::FloatCompare => {
                let predicate = (self.cursor.at(), self.cursor.word());
                let (lhs, rhs) = match self.half_ahead().filter(|_| opcode == Opcode::FloatCompare) {
                    Some(half) => self.widened_pair(half)?,
                    None => self.pair()?,
                };
                self.comparison(opcode, predicate, lhs, rhs)?
            }
            Opcode::FloatNegate => {
                let operand = self.typed_value()?;
                self.body.emit(InstData::Unary { op: UnaryOp::FNeg, operand }, self.body.ty(operand))
            }
            Opcode::Cast(op) => self.cast(op)?,
            Opcode::GetElementPtr => self.element_pointer()?,
            Opcode::Alloca => self.alloca()?,
            Opcode::AtomicUpdate => self.atomic_update()?,
            Opcode::VaArg => self.va_arg()?,
            Opcode::ExtractElement => {
                let (vector, index) = (self.typed_value()?, self.next_value()?);
                self.body.emit(InstData::ExtractLane { vector, index }, self.body.ty(vector).element())
            }
            Opcode::InsertElement => {
                let (vector, scalar, index) = (self.typed_value()?, self.next_value()?, self.next_value()?);
                self.body.emit(InstData::InsertLane { vector, index, scalar }, self.body.ty(vector))
            }
            Opcode::ShuffleVector => self.shuffle()?,
            Opcode::Load => return self.load(),
            Opcode::Call(tail) => return self.call(tail, result_name),
            Opcode::Phi => return self.phi(),
            Opcode::Select => return self.select(),
            Opcode::Freeze => return self.freeze(),
            Opcode::ExtractValue => return self.extract_value(),
            Opcode::InsertValue => return self.insert_value(),
            Opcode::CompareExchange => return self.compare_exchange(),
            Opcode::Store => return self.store().and(Ok(Operand::VOID)),
            Opcode::Fence => return self.fence().and(Ok(Operand::VOID)),
            Opcode::Branch => return self.branch().and(Ok(Operand::VOID)),
            Opcode::Switch => return self.switch().and(Ok(Operand::VOID)),
            Opcode::IndirectBranch => return self.indirect_branch().and(Ok(Operand::VOID)),
            Opcode::Return => return self.ret().and(Ok(Operand::VOID)),
            // rustc leaves `resume` in dead blocks. With `invoke` refused, there is never anything to resume.
            Opcode::Unreachable | Opcode::Resume => {
                if opcode == Opcode::Resume {
                    self.typed_operand()?;
                }
                self.body.terminate(InstData::Trap { code: TrapCode::Unreachable });
                return Ok(Operand::VOID);
            }
            Opcode::Unsupported(name) => return Err(unsupported(at, format_args!("`{name}`"))),
        };
        Ok(Operand::Single(value))
    }

    /// Takes the flags that only allow optimisations.
    #[inline(always)]
    pub(super) fn skip_flags(&mut self) -> Result<()> {
        let cursor = &mut self.cursor;
        loop {
            let is_flag = match cursor.peek() {
                b'i' if cursor.eat_word("inrange") => return cursor.skip_group(),
                b'i' => cursor.eat_word("inbounds"),
                b'n' if cursor.eat_word("nuw") || cursor.eat_word("nsw") => true,
                b'a' | b'c' | b'd' | b'e' | b'f' | b'n' | b'r' | b's' => eat_rare_flag(cursor),
                _ => false,
            };
            if !is_flag {
                return Ok(());
            }
        }
    }

    /// `type a, b`
    pub(super) fn pair(&mut self) -> Result<(Value, Value)> {
        let ty = self.value_type()?;
        let lhs = self.value(ty)?;
        self.cursor.expect(b',')?;
        Ok((lhs, self.value(ty)?))
    }

    /// Refuses a value of the wrong class of type.
    #[inline]
    pub(super) fn require(&self, value: Value, is_right: impl Fn(Type) -> bool, wanted: &str) -> Result<()> {
        let ty = self.body.ty(value);
        if is_right(ty) {
            return Ok(());
        }
        let found = self.types.show(Ty::Value(ty));
        Err(error(self.body.at, format!("this instruction needs {wanted}, but has {found}")))
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Value> {
        if op.is_float() {
            self.require(lhs, Type::is_float, "floats")?;
        } else {
            self.require(lhs, Type::is_int, "integers")?;
        }
        Ok(self.body.binary(op, lhs, rhs))
    }

    pub(super) fn comparison(
        &mut self,
        opcode: Opcode,
        (at, predicate): (u32, &str),
        lhs: Value,
        rhs: Value,
    ) -> Result<Value> {
        let unknown = || error(at, format!("`{predicate}` is not a condition of this comparison"));
        if opcode == Opcode::IntCompare {
            let cond = IntCond::from_name(predicate).ok_or_else(unknown)?;
            self.require(lhs, |ty| !ty.is_float(), "integers or pointers")?;
            return Ok(self.body.compare(cond, lhs, rhs));
        }
        self.require(lhs, Type::is_float, "floats")?;
        let ty = self.body.ty(lhs).with_element(Type::I1);
        Ok(match predicate {
            "true" => self.body.int(ty, 1),
            "false" => self.body.int(ty, 0),
            name => {
                let cond = FloatCond::from_name(name).ok_or_else(unknown)?;
                self.body.emit(InstData::FloatCompare { cond, lhs, rhs }, ty)
            }
        })
    }

    pub(super) fn cast(&mut self, op: ConvertOp) -> Result<Value> {
        use ConvertOp::*;
        let reads_float = matches!(op, FloatExtend | FloatToSignedUnchecked | FloatToUnsignedUnchecked);
        let from_half = self.half_ahead().filter(|_| reads_float);
        let operand = self.typed_value()?;
        self.cursor.expect_word("to")?;
        let to_half =
            self.half_ahead().filter(|_| matches!(op, FloatTruncate | SignedToFloat | UnsignedToFloat));
        let (from, to) = (self.body.ty(operand), self.value_type()?);
        Ok(match (op, self.body.function.constant(operand)) {
            _ if let Some(half) = to_half => self.round_to_half(op, operand, half)?,
            _ if let Some(half) = from_half => {
                let float = self.body.widen(half, operand);
                self.body.convert(op, float, to)
            }
            (Bitcast, _) if from == to => operand,
            (CastSpace, _) => self.body.cast_space(operand, to),
            (IntToPointer, Some(Constant::Bits(bits))) if from.is_int() && to == Type::PTR => {
                self.body.int(to, bits as i64)
            }
            _ => self.body.emit(InstData::Convert { op, operand }, to),
        })
    }

    pub(super) fn select(&mut self) -> Result<Operand> {
        let cond = self.typed_value()?;
        self.cursor.expect(b',')?;
        let if_true = self.typed_operand()?;
        let ty = self.body.type_of(if_true);
        self.cursor.expect(b',')?;
        self.expect_type(ty)?;
        let if_false = self.operand(ty)?;
        let pairs = self.body.flatten(if_true).into_iter().zip(self.body.flatten(if_false));
        let values: Values = pairs.map(|(a, b)| self.body.select(cond, a, b)).collect();
        Ok(self.body.assemble(ty, &values))
    }

    fn freeze(&mut self) -> Result<Operand> {
        let operand = self.typed_operand()?;
        let values: Values = self.body.flatten(operand).into_iter().map(|value| self.frozen(value)).collect();
        Ok(self.body.assemble(self.body.type_of(operand), &values))
    }

    /// An unspecified result of an instruction is one value already. A constant may differ at each use.
    fn frozen(&mut self, value: Value) -> Value {
        let ty = self.body.ty(value);
        match self.body.function.constant(value) {
            Some(Constant::Unspecified) => self.body.int(ty, 0),
            Some(Constant::Vector(lanes)) => {
                let lanes = Values::from_slice(self.body.function.list(lanes));
                let lanes: Values = lanes.into_iter().map(|lane| self.frozen(lane)).collect();
                self.body.vector(ty, &lanes)
            }
            _ => value,
        }
    }

    fn shuffle(&mut self) -> Result<Value> {
        let (lhs, rhs, mask) = (self.typed_value()?, self.next_value()?, self.next_value()?);
        self.require(mask, |ty| ty.is_vector() && ty.element() == Type::I32, "a mask of i32 lanes")?;
        let function = &self.body.function;
        let lane = |&lane: &Value| match function.constant(lane)? {
            Constant::Bits(index) => index.try_into().ok().map(Some),
            _ => Some(None),
        };
        let shape = function.ty(mask);
        let lanes = match function.constant(mask) {
            Some(Constant::Vector(lanes)) => function.list(lanes).iter().map(lane).collect(),
            Some(_) => Some(vec![None; shape.lanes() as usize].into()),
            None => None,
        };
        let lanes =
            lanes.ok_or_else(|| error(self.body.at, "a shuffle's mask is a constant that numbers lanes"))?;
        let mask = self.body.function.masks.push(lanes);
        Ok(self.body.emit(InstData::Shuffle { lhs, rhs, mask }, shape.with_element(self.body.ty(lhs))))
    }

    fn extract_value(&mut self) -> Result<Operand> {
        let aggregate = self.typed_operand()?;
        let (ty, range) = self.member_path(aggregate)?;
        let values = self.body.flatten(aggregate);
        Ok(self.body.assemble(ty, &values[range]))
    }

    fn insert_value(&mut self) -> Result<Operand> {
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
