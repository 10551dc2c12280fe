//! The operations of the SPU's meanings, as the host's vectors.
//!
//! As in the core, a vector has the bytes of a little-endian `u128`, so its lanes are in the reverse of the SPU's
//! order. Most of a meaning is arithmetic on its immediate, which is done here and now.

use std::cell::{RefCell, RefMut};

use sedge_emulators::spu::Constants;
use sedge_emulators::spu::meanings::{Binary, Float, Unary, Vectors};
use sedge_ir::{BinaryOp, Constant, FloatCond, IntCond, IntrinsicName, TernaryOp, Type, UnaryOp, Value};
use sedge_isa::spu::QUADWORD_BYTES;
use smallvec::SmallVec;

use crate::translate::cpu::path::Path;
use crate::translate::draft::Draft;

pub const WORDS: Type = lanes_of(u32::BITS);
const BYTES: Type = lanes_of(u8::BITS);
const WORD_0: u32 = WORDS.lanes() - 1;
const LAST_BYTE: u8 = QUADWORD_BYTES as u8 - 1;

const fn lanes_of(bits: u32) -> Type {
    Type::int(bits).by(u128::BITS / bits)
}

#[derive(Clone, Copy)]
pub enum Quadword {
    Known(u128),
    /// A vector of any type.
    Computed(Value),
    /// Such a vector plus some words. An address needs only one of the sums.
    Offset(Value, u128),
    /// The same, with only some of its bits kept. That may show that indices are in range.
    Masked(Value, u128),
}

#[derive(Clone, Copy)]
pub struct Emitting<'e, 'p>(pub &'e RefCell<Path<'p>>);

impl<'e> Emitting<'e, '_> {
    fn draft(self) -> RefMut<'e, Draft> {
        RefMut::map(self.0.borrow_mut(), |path| path.draft)
    }

    /// What a register's value stands for.
    pub fn quadword(self, value: Value) -> Quadword {
        let draft = self.draft();
        let Some(Constant::Vector(lanes)) = draft.function().constant(value) else {
            return Quadword::Computed(value);
        };
        let words = draft.function().list(lanes).iter().filter_map(|&lane| draft.known(lane));
        Quadword::Known(words.rfold(0, |bits, word| bits << u32::BITS | u128::from(word)))
    }

    pub fn value(self, quadword: Quadword, ty: Type) -> Value {
        let (op, value, constant) = match quadword {
            Quadword::Known(bits) => return self.literal(bits, ty),
            Quadword::Computed(value) => return self.draft().cast(value, ty),
            Quadword::Offset(value, words) => (BinaryOp::Add, value, words),
            Quadword::Masked(value, mask) => (BinaryOp::And, value, mask),
        };
        let (constant, mut draft) = (self.literal(constant, WORDS), self.draft());
        let words = draft.cast(value, WORDS);
        let result = draft.binary(op, words, constant);
        draft.cast(result, ty)
    }

    fn literal(self, bits: u128, ty: Type) -> Value {
        let (mut draft, width) = (self.draft(), ty.element_bits());
        let lane = |index: u32| {
            draft.bits(ty.element(), (bits >> (index * width)) as u64 & u64::MAX >> (u64::BITS - width))
        };
        let lanes: SmallVec<[_; QUADWORD_BYTES]> = (0..ty.lanes()).map(lane).collect();
        draft.vector(&lanes)
    }

    /// Word 0, as an `i32`.
    pub fn first_word(self, quadword: Quadword) -> Value {
        let (op, value, constant) = match quadword {
            Quadword::Known(bits) => {
                return self.draft().bits(Type::I32, (bits >> (WORD_0 * u32::BITS)) as u64);
            }
            Quadword::Computed(value) => {
                let mut draft = self.draft();
                let (words, lane) = (draft.cast(value, WORDS), draft.int(Type::I32, WORD_0.into()));
                return draft.extract_lane(words, lane);
            }
            Quadword::Offset(value, words) => (BinaryOp::Add, value, words),
            Quadword::Masked(value, mask) => (BinaryOp::And, value, mask),
        };
        let [lhs, rhs] = [Quadword::Computed(value), Quadword::Known(constant)].map(|it| self.first_word(it));
        self.draft().binary(op, lhs, rhs)
    }

    /// Changes bytes from the order in memory to that in a vector, or back.
    pub fn reversed(self, quadword: Quadword) -> Quadword {
        self.pick(quadword, Quadword::Known(u128::from_le_bytes(std::array::from_fn(|index| index as u8))))
    }

    /// The indices are in the host's order. Those that are out of range have their top bit set, if `are_tame`.
    fn look_up(self, table: Value, indices: Value, are_tame: bool) -> Value {
        /// `pshufb` gives zero only for an index with its top bit set, as each from 16 up has after this is added.
        const TO_TOP_BIT: u8 = i8::MAX as u8 - LAST_BYTE;
        let mut draft = self.draft();
        let (name, indices) = match cfg!(target_arch = "aarch64") {
            true => ("aarch64.tbl", indices),
            false if are_tame => ("x86_64.pshufb", indices),
            false => ("x86_64.pshufb", draft.binary_with(BinaryOp::UAddSat, indices, TO_TOP_BIT)),
        };
        let name = IntrinsicName::new(name).expect("it is well formed");
        let inst = draft.intrinsic(name, &[table, indices], &[BYTES]);
        draft.function().result(inst)
    }
}

impl Vectors for Emitting<'_, '_> {
    type Quadword = Quadword;

    fn constant(self, value: u128) -> Quadword {
        Quadword::Known(value)
    }

    fn splat<const LANE: u32>(self, value: i32) -> Quadword {
        Quadword::Known(Constants.splat::<LANE>(value))
    }

    #[inline(never)]
    fn unary<const LANE: u32>(self, operation: Unary, value: Quadword) -> Quadword {
        if let Quadword::Known(bits) = value {
            return Quadword::Known(Constants.unary::<LANE>(operation, bits));
        }
        let (lanes, zeros, mut draft) =
            (self.value(value, lanes_of(LANE)), self.literal(0, WORDS), self.draft());
        Quadword::Computed(match operation {
            Unary::CountOnes => draft.unary(UnaryOp::CountOnes, lanes),
            Unary::LeadingZeros => draft.unary(UnaryOp::LeadingZeros, lanes),
            Unary::Gather => {
                let bits = draft.resize(lanes, Type::I1, false);
                let number = draft.cast(bits, Type::int(lanes_of(LANE).lanes()));
                let (word, lane) =
                    (draft.resize(number, Type::I32, false), draft.int(Type::I32, WORD_0.into()));
                draft.insert_lane(zeros, lane, word)
            }
        })
    }

    #[inline(never)]
    fn binary<const LANE: u32>(self, operation: Binary, lhs: Quadword, rhs: Quadword) -> Quadword {
        use Binary::*;
        use Quadword::*;
        let ty = lanes_of(LANE);
        match (operation, lhs, rhs) {
            (_, Known(lhs), Known(rhs)) => return Known(Constants.binary::<LANE>(operation, lhs, rhs)),
            (Add | And | Or | Xor, Known(_), _) => return self.binary::<LANE>(operation, rhs, lhs),
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, _, Known(0))
            | (And, _, Known(u128::MAX)) => {
                return lhs;
            }
            (And, _, Known(0)) => return rhs,
            (And, _, Known(mask)) => return Masked(self.value(lhs, WORDS), mask),
            (Add, _, Known(words)) if ty == WORDS => return Offset(self.value(lhs, WORDS), words),
            _ => {}
        }
        let (lhs, rhs, mut draft) = (self.value(lhs, ty), self.value(rhs, ty), self.draft());
        let op = match operation {
            Add => BinaryOp::Add,
            Subtract => BinaryOp::Sub,
            Multiply => BinaryOp::Mul,
            And => BinaryOp::And,
            Or => BinaryOp::Or,
            Xor => BinaryOp::Xor,
            ShiftLeft => BinaryOp::ShlUnchecked,
            ShiftRight => BinaryOp::LShrUnchecked,
            ShiftRightSigned => BinaryOp::AShrUnchecked,
            Equal => return compare(&mut draft, IntCond::Eq, lhs, rhs),
            Greater => return compare(&mut draft, IntCond::SGt, lhs, rhs),
            Above => return compare(&mut draft, IntCond::UGt, lhs, rhs),
        };
        Computed(draft.binary(op, lhs, rhs))
    }

    #[inline(never)]
    fn float<const LANE: u32>(self, operation: Float, operands: [Quadword; 3]) -> Quadword {
        if let [Quadword::Known(a), Quadword::Known(b), Quadword::Known(c)] = operands {
            return Quadword::Known(Constants.float::<LANE>(operation, [a, b, c]));
        }
        let ty = lanes_of(LANE).with_element(if LANE == u32::BITS { Type::F32 } else { Type::F64 });
        let [a, b] = [operands[0], operands[1]].map(|operand| self.value(operand, ty));
        let mask = |cond| {
            let holds = self.draft().float_compare(cond, a, b);
            self.draft().resize(holds, Type::int(LANE), true)
        };
        Quadword::Computed(match operation {
            Float::Add => self.draft().binary(BinaryOp::FAdd, a, b),
            Float::Subtract => self.draft().binary(BinaryOp::FSub, a, b),
            Float::Multiply => self.draft().binary(BinaryOp::FMul, a, b),
            Float::MultiplyAdd => {
                let c = self.value(operands[2], ty);
                self.draft().ternary(TernaryOp::Fma, [a, b, c])
            }
            Float::Differs => mask(FloatCond::UNe),
            Float::Less => mask(FloatCond::OLt),
        })
    }

    #[inline(never)]
    fn pick(self, table: Quadword, indices: Quadword) -> Quadword {
        const BETWEEN_RANGE_AND_TOP: u128 = u128::from_le_bytes([i8::MAX as u8 & !LAST_BYTE; QUADWORD_BYTES]);
        Quadword::Computed(match (table, indices) {
            (Quadword::Known(table), Quadword::Known(indices)) => {
                return Quadword::Known(Constants.pick(table, indices));
            }
            (_, Quadword::Known(indices)) => {
                let source = |index: u8| LAST_BYTE.checked_sub(index).unwrap_or(QUADWORD_BYTES as u8);
                let order = indices.to_le_bytes().map(|index| Some(source(index).into()));
                let (table, zeros) = (self.value(table, BYTES), self.literal(0, BYTES));
                self.draft().shuffle(table, zeros, &order)
            }
            _ => {
                let are_tame =
                    matches!(indices, Quadword::Masked(_, mask) if mask & BETWEEN_RANGE_AND_TOP == 0);
                let (table, indices) = match table {
                    Quadword::Known(_) => (self.reversed(table), indices),
                    _ => (table, self.binary::<8>(Binary::Xor, indices, self.splat::<8>(LAST_BYTE.into()))),
                };
                self.look_up(self.value(table, BYTES), self.value(indices, BYTES), are_tame)
            }
        })
    }
}

fn compare(draft: &mut Draft, cond: IntCond, lhs: Value, rhs: Value) -> Quadword {
    let (holds, ty) = (draft.int_compare(cond, lhs, rhs), draft.ty(lhs));
    Quadword::Computed(draft.resize(holds, ty.element(), true))
}
