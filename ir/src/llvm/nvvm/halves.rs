//! `half` and `bfloat`, which only a GPU's module may compute with.
//!
//! Their values are 16-bit integers. An operation learns from the type that is written in it that it has halves, widens
//! them to `float`, and rounds the result back. A `float` has over twice their precision, so for one sum, product,
//! quotient or root that rounds as if once.

use crate::llvm::body::{Body, Values};
use crate::llvm::calls::Arguments;
use crate::llvm::intrinsics::Intrinsic;
use crate::llvm::opcodes::Opcode;
use crate::llvm::{Importer, Result, unsupported};
use crate::{BinaryOp, ConvertOp, IntCond, Type, UnaryOp, Value};

const SIGN: i64 = 0x8000;

#[derive(Clone, Copy)]
pub enum Half {
    Ieee,
    /// The upper half of a `float`.
    Brain,
}

impl Half {
    /// The kind that the name of an intrinsic, such as `llvm.fma.v2bf16`, is for.
    pub fn in_name(name: &str) -> Option<Half> {
        let ty = name.split('.').find_map(|word| word.strip_suffix("f16"))?;
        Some(if ty.ends_with('b') { Half::Brain } else { Half::Ieee })
    }

    fn suffix(self) -> &'static str {
        match self {
            Half::Ieee => "f16",
            Half::Brain => "bf16",
        }
    }

    fn mantissa_digits(self) -> u32 {
        match self {
            Half::Ieee => 11,
            Half::Brain => f32::MANTISSA_DIGITS - u16::BITS,
        }
    }
}

impl Importer<'_> {
    /// The kind of the type that comes next, if that is a half or a vector of them.
    #[inline(always)]
    pub(in crate::llvm) fn half_ahead(&self) -> Option<Half> {
        let mut ahead = self.is_for_gpu().then_some(self.cursor)?;
        if ahead.eat(b'<') {
            ahead.word();
            ahead.word();
        }
        match ahead.word() {
            "half" => Some(Half::Ieee),
            "bfloat" => Some(Half::Brain),
            _ => None,
        }
    }

    /// Reads the operands of a float instruction.
    pub(in crate::llvm) fn half_arithmetic(&mut self, opcode: Opcode, half: Half) -> Result<Value> {
        if opcode == Opcode::FloatNegate {
            let operand = self.typed_value()?;
            return Ok(self.body.binary_with(BinaryOp::Xor, operand, SIGN));
        }
        let (lhs, rhs) = self.widened_pair(half)?;
        let wide = match opcode {
            Opcode::Binary(op) => self.arithmetic(op, lhs, rhs)?,
            _ => self.call_libm("fmod", &[lhs, rhs], self.body.ty(lhs))?,
        };
        Ok(self.body.narrow(half, wide))
    }

    pub(in crate::llvm) fn widened_pair(&mut self, half: Half) -> Result<(Value, Value)> {
        let (lhs, rhs) = self.pair()?;
        Ok((self.body.widen(half, lhs), self.body.widen(half, rhs)))
    }

    /// A conversion of a number to a half, which rounds once.
    pub(in crate::llvm) fn round_to_half(
        &mut self,
        op: ConvertOp,
        value: Value,
        half: Half,
    ) -> Result<Value> {
        let ty = self.body.ty(value);
        let is_small = ty.is_int() && ty.element_bits() <= f32::MANTISSA_DIGITS;
        let (source, suffix) = match op {
            _ if is_small || ty.element() == Type::F32 => {
                let float = self.body.convert(op, value, ty.with_element(Type::F32));
                return Ok(self.body.narrow(half, float));
            }
            ConvertOp::FloatTruncate if ty.element() == Type::F64 => (value, "f64"),
            ConvertOp::SignedToFloat if ty.element_bits() <= u64::BITS => {
                (self.body.convert(ConvertOp::SignExtend, value, ty.with_element(Type::I64)), "s64")
            }
            ConvertOp::UnsignedToFloat if ty.element_bits() <= u64::BITS => {
                (self.body.resize(value, ty.with_element(Type::I64)), "u64")
            }
            _ => return Err(unsupported(self.body.at, "this conversion to a 16-bit float")),
        };
        let float = self.body.round_to_odd(source, suffix);
        Ok(self.body.narrow(half, float))
    }

    pub(in crate::llvm) fn half_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        half: Half,
        arguments: &Arguments,
        results: &[Type],
    ) -> Result<Values> {
        let body = &mut self.body;
        let value = match (intrinsic, &arguments.values[..]) {
            (Intrinsic::Unary(UnaryOp::FAbs), &[value]) => body.binary_with(BinaryOp::And, value, !SIGN),
            (Intrinsic::Binary(BinaryOp::CopySign), &[magnitude, sign]) => {
                let magnitude = body.binary_with(BinaryOp::And, magnitude, !SIGN);
                let sign = body.binary_with(BinaryOp::And, sign, SIGN);
                body.binary(BinaryOp::Or, magnitude, sign)
            }
            (Intrinsic::IsFloatClass, &[value, classes])
                if body.ty(value).element() == Type::I16
                    && let Some(classes) = body.bits(classes) =>
            {
                body.is_float_class(value, half.mantissa_digits(), classes)
            }
            (Intrinsic::Ternary(_), operands @ &[_, _, _]) => {
                body.by_lanes(&format!("fma.rn.{}", half.suffix()), operands, Type::I16)
            }
            (Intrinsic::Convert(_) | Intrinsic::RoundToInteger(_), &[value]) => {
                let values = Values::from_elem(body.widen(half, value), 1);
                return self.intrinsic(intrinsic, &Arguments { values, ..*arguments }, results);
            }
            (Intrinsic::Unary(_) | Intrinsic::Binary(_) | Intrinsic::Library(_), operands @ &[first, ..]) => {
                let ty = body.ty(first);
                let widen = |&value| if body.ty(value) == ty { body.widen(half, value) } else { value };
                let arguments = Arguments { values: operands.iter().map(widen).collect(), ..*arguments };
                let wide = self.intrinsic(intrinsic, &arguments, &[ty.with_element(Type::F32)])?[0];
                self.body.narrow(half, wide)
            }
            _ => return self.intrinsic(intrinsic, arguments, results),
        };
        Ok(Values::from_elem(value, 1))
    }
}

impl Body {
    pub fn widen(&mut self, half: Half, value: Value) -> Value {
        self.by_lanes(&format!("cvt.f32.{}", half.suffix()), &[value], Type::F32)
    }

    pub fn narrow(&mut self, half: Half, float: Value) -> Value {
        self.by_lanes(&format!("cvt.rn.{}.f32", half.suffix()), &[float], Type::I16)
    }

    /// Of the two floats around a number, takes the odd one. That is never a tie that the number was not.
    fn round_to_odd(&mut self, number: Value, suffix: &str) -> Value {
        let [below, above] =
            ["rm", "rp"].map(|mode| self.by_lanes(&format!("cvt.{mode}.f32.{suffix}"), &[number], Type::F32));
        let words = self.ty(below).with_element(Type::I32);
        let bits = self.convert(ConvertOp::Bitcast, below, words);
        let (last_bit, zero) = (self.binary_with(BinaryOp::And, bits, 1), self.int(words, 0));
        let is_odd = self.compare(IntCond::Ne, last_bit, zero);
        self.select(is_odd, below, above)
    }

    /// Applies an instruction of PTX to scalars, or to each lane of vectors.
    fn by_lanes(&mut self, instruction: &str, operands: &[Value], element: Type) -> Value {
        let ty = self.ty(operands[0]).with_element(element);
        let lane = |index| {
            let operands: Values = operands.iter().map(|&operand| self.lane(operand, index)).collect();
            self.ptx(instruction, &operands, &[element]).expect("the name is well formed")[0]
        };
        let lanes: Values = (0..ty.lanes()).map(lane).collect();
        if ty.is_vector() { self.vector(ty, &lanes) } else { lanes[0] }
    }

    /// Applies an instruction of PTX, which holds each pair of halves in one register.
    pub(super) fn ptx_on_pairs(&mut self, instruction: &str, args: &[Value], result: Type) -> Option<Value> {
        let held = |ty| if ty == Type::I16.by(2) { Type::I32 } else { ty };
        let args: Values =
            args.iter().map(|&it| self.convert(ConvertOp::Bitcast, it, held(self.ty(it)))).collect();
        let value = self.ptx(instruction, &args, &[held(result)])?[0];
        Some(self.convert(ConvertOp::Bitcast, value, result))
    }
}
