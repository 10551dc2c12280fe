//! The instructions that only compute. Constant expressions share most of them.

use super::body::{Operand, Values};
use super::opcodes::Opcode;
use super::types::Ty;
use super::{Importer, Result, error};
use crate::{BinaryOp, Constant, ConvertOp, FloatCond, InstData, IntCond, Type, Value};

impl Importer<'_> {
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

    pub(super) fn freeze(&mut self) -> Result<Operand> {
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

    pub(super) fn shuffle(&mut self) -> Result<Value> {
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
}
