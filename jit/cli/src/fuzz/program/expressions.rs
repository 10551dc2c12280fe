//! Trees of operations, whose leaves are constants, variables and values that were computed before.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{FloatCond, IntCond, OverflowOp, TernaryOp, Type, UnaryOp, Value};

use super::function::Writer;
use super::style::{self, MOST_BITS};

#[derive(Clone, Copy)]
pub enum Expression {
    Binary,
    Unary,
    Ternary,
    Division,
    Overflow,
    Comparison,
    Selection,
    Conversion,
    Bitcast,
    Lanes,
    Load,
    Pointers,
    Idiom,
}

/// With their weights.
pub const EXPRESSIONS: &[(u32, Expression)] = &[
    (10, Expression::Binary),
    (3, Expression::Unary),
    (1, Expression::Ternary),
    (1, Expression::Division),
    (2, Expression::Overflow),
    (3, Expression::Comparison),
    (3, Expression::Selection),
    (4, Expression::Conversion),
    (2, Expression::Bitcast),
    (4, Expression::Lanes),
    (4, Expression::Load),
    (1, Expression::Pointers),
    (16, Expression::Idiom),
];

const COMMON_OPERATIONS: [BinaryOp; 9] = [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr];
const COUNTED_OPERATIONS: [BinaryOp; 8] =
    [Shl, LShr, AShr, RotateLeft, RotateRight, ShlUnchecked, LShrUnchecked, AShrUnchecked];

impl Writer<'_> {
    /// Any value, which is most often new.
    pub fn value(&mut self, ty: Type) -> Value {
        if self.depth == self.style.depth
            || self.depth > 0 && self.dice.below(8) < 2 + 2 * u32::from(self.budget == 0)
        {
            return self.leaf(ty);
        }
        self.budget = self.budget.saturating_sub(style::cost(ty));
        self.depth += 1;
        let value = self.operation(ty);
        self.depth -= 1;
        self.known.push(value);
        value
    }

    pub fn value_or_constant(&mut self, ty: Type) -> Value {
        if self.dice.below(5) < 2 { self.constant(ty) } else { self.value(ty) }
    }

    pub fn leaf(&mut self, ty: Type) -> Value {
        match self.dice.below(16) {
            0 => return self.constant(ty),
            1..7 if let Some(known) = self.dice.pick_where(&self.known, |&it| self.b.ty(it) == ty) => {
                return known;
            }
            _ => {}
        }
        let alike = self.dice.pick_where(&self.variables, |&(_, it)| it == ty);
        let (variable, _) = alike.unwrap_or_else(|| self.dice.pick(&self.variables));
        let value = self.b.get(variable);
        self.convert(value, ty)
    }

    /// One of the program's types, or now and then any other.
    pub fn some_type(&mut self) -> Type {
        if self.dice.one_in(6) { style::scalar_type(self.dice) } else { self.dice.pick(&self.style.types) }
    }

    pub fn some_integer_type(&mut self) -> Type {
        let element = self.some_type().element();
        if element.is_int() { element } else { Type::I32 }
    }

    /// A type with the same number of lanes.
    fn some_type_like(&mut self, ty: Type) -> Type {
        let other = ty.with_element(self.some_type().element());
        if other.bits() <= MOST_BITS { other } else { ty }
    }

    /// An expression that does not suit the type gives way to a binary operation.
    fn operation(&mut self, ty: Type) -> Value {
        let is_flag = ty.element() == Type::I1;
        match self.dice.weigh(&self.style.expressions) {
            _ if is_flag && self.dice.one_in(2) => self.comparison(ty),
            Expression::Unary => self.unary(ty),
            Expression::Ternary => self.ternary(ty),
            Expression::Division if ty.is_int() => self.division(ty),
            Expression::Overflow if ty.is_int() => self.overflow(ty),
            Expression::Comparison => {
                let flag = self.comparison(ty.with_element(Type::I1));
                self.convert(flag, ty)
            }
            Expression::Selection => self.selection(ty),
            Expression::Conversion => {
                let other =
                    if self.dice.one_in(2) { style::scalar_type(self.dice) } else { self.some_type() };
                let other = if ty.lanes() * other.element_bits() <= MOST_BITS {
                    ty.with_element(other)
                } else {
                    other
                };
                let value = self.value_or_rare_constant(other);
                self.convert(value, ty)
            }
            Expression::Bitcast => {
                let other = style::same_size(self.dice, ty);
                let value = self.value_or_rare_constant(other);
                self.bitcast(value, ty)
            }
            Expression::Lanes if ty.is_vector() => self.rearranged(ty),
            Expression::Lanes
                if let Some(vector) = self.dice.pick_where(&self.style.types, |it| it.is_vector()) =>
            {
                let vector = self.value(vector);
                self.convert(vector, ty)
            }
            Expression::Load => self.load(ty),
            Expression::Pointers => {
                let number = self.pointer_arithmetic();
                self.convert(number, ty)
            }
            Expression::Idiom => self.idiom(ty),
            _ => self.binary(ty),
        }
    }

    fn value_or_rare_constant(&mut self, ty: Type) -> Value {
        if self.dice.one_in(12) { self.constant(ty) } else { self.value(ty) }
    }

    fn unary(&mut self, ty: Type) -> Value {
        let has_bytes = ty.element_bits().is_multiple_of(u8::BITS);
        let suits = |&op: &UnaryOp| op.is_float() == ty.is_float() && (has_bytes || op != UnaryOp::SwapBytes);
        let op = self.dice.pick_where(UnaryOp::ALL, suits).expect("every type has one");
        let operand = self.value_or_rare_constant(ty);
        self.b.unary(op, operand)
    }

    /// One that cannot trap.
    pub fn binary_operator(&mut self, ty: Type) -> BinaryOp {
        if ty.is_int() && !self.dice.one_in(3) {
            return self.dice.pick(&COMMON_OPERATIONS);
        }
        let suits = |op: &BinaryOp| op.is_float() == ty.is_float() && !op.can_trap();
        self.dice.pick_where(BinaryOp::ALL, suits).expect("every type has one")
    }

    fn binary(&mut self, ty: Type) -> Value {
        let (op, lhs) = (self.binary_operator(ty), self.value_or_rare_constant(ty));
        let rhs = self.right_operand(op, ty);
        self.b.binary(op, lhs, rhs)
    }

    pub fn right_operand(&mut self, op: BinaryOp, ty: Type) -> Value {
        let is_unchecked = matches!(op, ShlUnchecked | LShrUnchecked | AShrUnchecked);
        match self.dice.below(4) {
            _ if !COUNTED_OPERATIONS.contains(&op) => self.value_or_constant(ty),
            0 if !is_unchecked => self.value_or_constant(ty),
            0 | 1 => self.value_below(ty, 1 << ty.element_bits().ilog2()),
            _ => self.shift_count(ty),
        }
    }

    /// `limit` is a power of two.
    pub fn value_below(&mut self, ty: Type, limit: u32) -> Value {
        let (value, mask) = (self.value(ty), self.b.int(ty, (limit - 1).into()));
        self.b.binary(And, value, mask)
    }

    fn ternary(&mut self, ty: Type) -> Value {
        let op = self.dice.pick_where(TernaryOp::ALL, |op| op.is_float() == ty.is_float());
        let (first, second) = (self.value_or_rare_constant(ty), self.value_or_rare_constant(ty));
        let third = self.right_operand(if ty.is_int() { Shl } else { FAdd }, ty);
        self.b.ternary(op.expect("every type has one"), [first, second, third])
    }

    /// Most divisors are not zero, since a trap ends the call.
    fn division(&mut self, ty: Type) -> Value {
        let (dividend, mut divisor) = (self.value_or_rare_constant(ty), self.value_or_constant(ty));
        if !self.dice.one_in(8) {
            let one = self.b.int(ty, 1);
            divisor = self.b.binary(UMax, divisor, one);
        }
        let (quotient, remainder) = self.dice.pick(&[(SDiv, SRem), (UDiv, URem)]);
        if self.dice.one_in(3) {
            let quotient = self.b.binary(quotient, dividend, divisor);
            let remainder = self.b.binary(remainder, dividend, divisor);
            return self.b.binary(Xor, quotient, remainder);
        }
        self.b.binary(self.dice.pick(&[quotient, remainder]), dividend, divisor)
    }

    fn overflow(&mut self, ty: Type) -> Value {
        let (lhs, rhs) = (self.value_or_rare_constant(ty), self.value_or_constant(ty));
        let (wrapped, overflows) = self.b.overflow(self.dice.pick(OverflowOp::ALL), lhs, rhs);
        self.known.extend([wrapped, overflows]);
        match self.dice.below(3) {
            0 => self.convert(overflows, ty),
            1 if !ty.is_vector() => {
                self.when(overflows, Self::observe_something);
                wrapped
            }
            _ => {
                let fallback = self.value_or_constant(ty);
                self.b.select(overflows, fallback, wrapped)
            }
        }
    }

    pub fn condition(&mut self) -> Value {
        self.value(Type::I1)
    }

    /// `flags` is `i1`, or a vector of them.
    fn comparison(&mut self, flags: Type) -> Value {
        let ty = self.some_type_like(flags);
        let lhs = self.value_or_rare_constant(ty);
        let rhs = if self.dice.one_in(5) { self.b.bits(ty, 0) } else { self.value_or_constant(ty) };
        self.compare(lhs, rhs)
    }

    pub fn compare(&mut self, lhs: Value, rhs: Value) -> Value {
        match self.b.ty(lhs).is_float() {
            true => self.b.float_compare(self.dice.pick(FloatCond::ALL), lhs, rhs),
            false if self.dice.one_in(4) => {
                self.b.int_compare(self.dice.pick(&[IntCond::Eq, IntCond::Ne]), lhs, rhs)
            }
            false => self.b.int_compare(self.dice.pick(IntCond::ALL), lhs, rhs),
        }
    }

    fn selection(&mut self, ty: Type) -> Value {
        let flags = if self.dice.one_in(4) { Type::I1 } else { ty.with_element(Type::I1) };
        let (cond, if_true, if_false) =
            (self.value(flags), self.value_or_constant(ty), self.value_or_constant(ty));
        self.b.select(cond, if_true, if_false)
    }
}
