//! Arithmetic, logic and shifts.

use sedge_isa::xcore::Opcode::*;

use super::{Elsewhere, Meaning, routines};
use crate::operations::{Routine, Unary, Value};
use crate::processor::Exception;

const WORD_BITS: i32 = 32;

impl<'a> Meaning<'a> {
    /// Those that write their first operand and nothing else.
    pub(super) fn arithmetic(&self) -> Result<(), Elsewhere> {
        let operand = |index| self.operand(index);
        let result = match self.instruction.opcode {
            Ldc => operand(1),
            Add | AddImm => operand(1) + operand(2),
            Sub | SubImm => operand(1) - operand(2),
            Neg => -operand(1),
            Mul => operand(1) * operand(2),
            Divs => self.divide_signed(routines::quotient),
            Rems => self.divide_signed(routines::remainder),
            Divu => self.divide(routines::quotient, self.unsigned(1), self.unsigned(2)),
            Remu => self.divide(routines::remainder, self.unsigned(1), self.unsigned(2)),

            And => operand(1) & operand(2),
            Andnot => operand(0) & !operand(1),
            Or => operand(1) | operand(2),
            Xor => operand(1) ^ operand(2),
            Not => !operand(1),
            Eq | EqImm => operand(1).equals(operand(2)) & 1,
            Lss => operand(2).greater(operand(1)) & 1,
            Lsu => operand(2).above(operand(1)) & 1,

            Shl | ShlImm => operand(1) << self.count(2),
            Shr | ShrImm => self.unsigned(1) >> self.count(2),
            Ashr | AshrImm => operand(1) >> self.count(2),
            Mkmsk | MkmskImm => (self.constant(1) << self.count(1)) - 1,
            SextImm => operand(0).signed(self.literal(1) as u8),
            ZextImm => operand(0).unsigned(self.literal(1) as u8),
            Sext => self.extend(|at_top, unused| at_top >> unused),
            Zext => self.extend(Value::shr_unsigned),
            Bitrev => operand(1).unary(Unary::ReverseBits) >> WORD_BITS,
            Byterev => operand(1).unary(Unary::SwapBytes) >> WORD_BITS,
            Clz => self.unsigned(1).unary(Unary::LeadingZeros) - WORD_BITS,
            Crc32 => self.crc([0, 1, 2], u32::BITS),
            _ => return Err(Elsewhere),
        };
        self.write(self.register(0), result);
        Ok(())
    }

    /// Those that write their first two operands.
    pub(super) fn wide_arithmetic(&self) -> Result<(), Elsewhere> {
        let (operand, unsigned) = (|index| self.operand(index), |index| self.unsigned(index));
        let halves = |wide: Value<'a>| (wide >> WORD_BITS, wide);
        let (first, second) = match self.instruction.opcode {
            Ladd => halves(unsigned(2) + unsigned(3) + (operand(4) & 1)),
            Lsub => {
                let difference = unsigned(2) - unsigned(3) - (operand(4) & 1);
                (difference.field(WORD_BITS as u8, 1, false), difference)
            }
            Lmul => halves(unsigned(2) * unsigned(3) + unsigned(4) + unsigned(5)),
            Maccu => halves(operand(1).join(operand(0)) + unsigned(2) * unsigned(3)),
            Maccs => halves(operand(1).join(operand(0)) + operand(2) * operand(3)),
            Ldivu => {
                self.raise(!operand(4).above(operand(2)), Exception::Arithmetic);
                Value::call(routines::divide_long, &[operand(3).join(operand(2)), unsigned(4)]).into()
            }
            Crc8 => (self.crc([0, 2, 3], u8::BITS), unsigned(2) >> u8::BITS),
            _ => return Err(Elsewhere),
        };
        // What the chip does if these are one register is not established.
        if self.register(0) != self.register(1) {
            self.write(self.register(0), first);
        }
        self.write(self.register(1), second);
        Ok(())
    }

    /// A count of bits is a whole word, and all from 32 up act alike.
    fn count(&self, operand: usize) -> Value<'a> {
        self.unsigned(operand).min(WORD_BITS)
    }

    /// Moves the bits that are kept to the top, for a shift to bring down. A count of zero keeps all.
    fn extend(&self, shift_right: impl Fn(Value<'a>, Value<'a>) -> Value<'a>) -> Value<'a> {
        let highest_kept = (self.operand(1) - 1).unsigned(32).min(WORD_BITS - 1);
        let unused = self.constant(i64::BITS - 1) - highest_kept;
        shift_right(self.operand(0) << unused, unused)
    }

    fn divide_signed(&self, routine: Routine) -> Value<'a> {
        let (dividend, divisor) = (self.operand(1), self.operand(2));
        self.raise(dividend.equals(i32::MIN) & divisor.equals(-1), Exception::Arithmetic);
        self.divide(routine, dividend, divisor)
    }

    fn divide(&self, routine: Routine, dividend: Value<'a>, divisor: Value<'a>) -> Value<'a> {
        self.raise(divisor.equals(0), Exception::Arithmetic);
        Value::call(routine, &[dividend, divisor])[0]
    }

    fn crc(&self, operands: [usize; 3], bits: u32) -> Value<'a> {
        let [sum, data, polynomial] = operands.map(|index| self.operand(index));
        Value::call(routines::crc, &[sum, data, polynomial, self.constant(bits)])[0]
    }
}
