//! Arithmetic, logic and shifts. Immediates are small, so most constants take a register.

use sedge_ir::{BinaryOp, Type, UnaryOp};
use sedge_isa::xcore::Opcode::{self, *};
use sedge_isa::xcore::{BIT_POSITIONS, Instruction};

use super::Selector;
use crate::dag::{Node, NodeId, low_mask};
use crate::mir::op::Arg::{self, Imm, Update, Use};
use crate::xcore::WORD_BYTES;

const LONGEST_IMMEDIATE: i32 = u16::MAX as i32;
const COUNT_BITS: i32 = u32::BITS.ilog2() as i32;

/// Whether the last operand of an instruction with two registers before it can be this.
pub fn fits(opcode: Opcode, value: i32) -> bool {
    Instruction::new(opcode, [0, 0, value]).bad_operand().is_none()
}

/// The instruction that adds a constant, and its operand.
pub fn addition_of(amount: i32) -> Option<(Opcode, i32)> {
    let words = (amount % WORD_BYTES == 0).then_some(amount / WORD_BYTES);
    let forms = [
        (AddImm, Some(amount)),
        (SubImm, amount.checked_neg()),
        (LdawImm, words),
        (LdawBackImm, words.map(|words| -words)),
    ];
    forms.into_iter().find_map(|(opcode, operand)| Some((opcode, operand.filter(|&it| fits(opcode, it))?)))
}

/// The width of a mask that `mkmsk` and `zext` can take as an immediate.
pub fn mask_width(mask: u32) -> Option<i32> {
    let width = mask.trailing_ones();
    (u64::from(mask) == low_mask(width) && BIT_POSITIONS.contains(&(width as i32))).then_some(width as i32)
}

impl Selector<'_> {
    pub(super) fn unary(&mut self, id: NodeId, op: UnaryOp, operand: NodeId) {
        let opcode = match op {
            UnaryOp::LeadingZeros => Clz,
            UnaryOp::SwapBytes => Byterev,
            UnaryOp::ReverseBits => Bitrev,
            _ => unreachable!("{op} is not legal"),
        };
        self.plain(id, opcode, [operand]);
    }

    pub(super) fn sign_extend(&mut self, id: NodeId, bits: u8, operand: NodeId) {
        match self.sole_use(operand) {
            Some(Node::Load { narrow: Some(2), .. }) if u32::from(bits) == u16::BITS => {
                self.delegate(id, operand)
            }
            _ => self.in_place(id, SextImm, operand, Imm(bits.into())),
        }
    }

    fn in_place(&mut self, id: NodeId, opcode: Opcode, operand: NodeId, other: Arg) {
        let (dst, src) = (self.def(id), self.local_reg(operand));
        self.op(opcode, [Update { dst, src }, other]);
    }

    fn with_constant(&mut self, id: NodeId, opcode: Opcode, operand: NodeId, constant: i32) {
        let operand = Use(self.reg(operand));
        self.define(id, opcode, [operand, Imm(constant)]);
    }

    pub(super) fn binary(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let constant = self.number(rhs);
        let opcode = match op {
            BinaryOp::Add if let Some((opcode, amount)) = constant.and_then(addition_of) => {
                return self.with_constant(id, opcode, lhs, amount);
            }
            BinaryOp::Add if let Some(amount @ 1..=LONGEST_IMMEDIATE) = constant.map(i32::wrapping_neg) => {
                let operands = [self.reg(lhs), self.number_reg(amount)];
                return self.define(id, Sub, operands.map(Use));
            }
            BinaryOp::Add => return self.add(id, lhs, rhs),
            BinaryOp::Sub if self.number(lhs) == Some(0) => return self.plain(id, Neg, [rhs]),
            BinaryOp::Sub if let Some((opcode, index)) = self.scaled(rhs, [Lda16Back, LdawBack]) => {
                return self.plain(id, opcode, [lhs, index]);
            }
            BinaryOp::And if let Some(width) = constant.and_then(|mask| mask_width(mask as u32)) => {
                return self.in_place(id, ZextImm, lhs, Imm(width));
            }
            BinaryOp::And if let Some((kept, flipped)) = self.one_complemented(lhs, rhs) => {
                let flipped = Use(self.reg(flipped));
                return self.in_place(id, Andnot, kept, flipped);
            }
            BinaryOp::Xor if constant == Some(-1) => return self.plain(id, Not, [lhs]),
            BinaryOp::Xor if constant == Some(1) && self.known(lhs).is_boolean() => {
                return self.with_constant(id, EqImm, lhs, 0);
            }
            BinaryOp::Sub => Sub,
            BinaryOp::Mul => Mul,
            BinaryOp::SDiv => Divs,
            BinaryOp::UDiv => Divu,
            BinaryOp::SRem => Rems,
            BinaryOp::URem => Remu,
            BinaryOp::And => And,
            BinaryOp::Or => Or,
            BinaryOp::Xor => Xor,
            _ => return self.shift(id, op, lhs, rhs),
        };
        self.plain(id, opcode, [lhs, rhs]);
    }

    fn add(&mut self, id: NodeId, lhs: NodeId, rhs: NodeId) {
        let mut orders = [(lhs, rhs), (rhs, lhs)].into_iter();
        match orders.find_map(|(base, other)| Some((base, self.scaled(other, [Lda16, Ldaw])?))) {
            Some((base, (opcode, index))) => self.plain(id, opcode, [base, index]),
            None => self.plain(id, Add, [lhs, rhs]),
        }
    }

    /// The instruction for halfwords or for words, and the index, if a node is an index in bytes.
    fn scaled(&self, id: NodeId, by_size: [Opcode; 2]) -> Option<(Opcode, NodeId)> {
        let (index, count) = self.folded_with(id, BinaryOp::Shl)?;
        Some((*by_size.get(count.checked_sub(1)? as usize)?, index))
    }

    fn shift(&mut self, id: NodeId, op: BinaryOp, operand: NodeId, count: NodeId) {
        let (by_constant, by_register) = match op {
            BinaryOp::Shl | BinaryOp::ShlUnchecked => (ShlImm, Shl),
            BinaryOp::LShr | BinaryOp::LShrUnchecked => (ShrImm, Shr),
            BinaryOp::AShr | BinaryOp::AShrUnchecked => (AshrImm, Ashr),
            _ => unreachable!("{op} is not legal"),
        };
        let must_wrap = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)
            && self.known(count).unsigned_width() as i32 > COUNT_BITS;
        match self.number(count) {
            Some(count) if fits(by_constant, count) => self.with_constant(id, by_constant, operand, count),
            // 31 is no bit position, but 32 gives the same.
            Some(count) if by_register == Ashr && count + 1 == u32::BITS as i32 => {
                self.with_constant(id, AshrImm, operand, count + 1);
            }
            _ if must_wrap => {
                let (dst, src) = (self.temp(Type::I32), self.local_reg(count));
                self.op(ZextImm, [Update { dst, src }, Imm(COUNT_BITS)]);
                let operand = Use(self.reg(operand));
                self.define(id, by_register, [operand, Use(dst)]);
            }
            _ => self.plain(id, by_register, [operand, count]),
        }
    }
}
