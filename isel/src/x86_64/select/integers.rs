//! Integer arithmetic, shifts and extensions.

use sedge_ir::{BinaryOp, ConvertOp, TernaryOp, UnaryOp};

use super::addresses::Sum;
use super::{Selector, size_of_bytes};
use crate::dag::{Node, NodeId, low_mask};
use crate::mir::VReg;
use crate::x86_64::inst::{
    self, AluOp, BitsOp, BmiOp, Cond, Inst, RegImm, RegMem, Scale, ShiftOp, Size, Source,
};

pub fn alu_op(op: BinaryOp) -> Option<AluOp> {
    Some(match op {
        BinaryOp::Add => AluOp::Add,
        BinaryOp::Sub => AluOp::Sub,
        BinaryOp::And => AluOp::And,
        BinaryOp::Or => AluOp::Or,
        BinaryOp::Xor => AluOp::Xor,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, id: NodeId) {
        let (size, dst) = (self.size(id), self.def(id));
        let inst = match self.dag[id] {
            Node::Binary { op, lhs, rhs } => return self.binary(id, op, lhs, rhs),
            Node::Unary { op, operand } => return self.unary(op, size, dst, operand),
            Node::Ternary { op, operands: [high, low, count] } => {
                let is_left = op == TernaryOp::FunnelShl;
                let (src, fill) = if is_left { (high, low) } else { (low, high) };
                let count = match self.dag.constant(count) {
                    Some(count) => RegImm::Imm((count % u64::from(size.bits())) as i32),
                    None => RegImm::Reg(self.reg(self.shift_count(count, size.bits()))),
                };
                Inst::DoubleShift { is_left, size, dst, src: self.reg(src), fill: self.reg(fill), count }
            }
            Node::Convert { op: ConvertOp::ZeroExtend, operand } => {
                Inst::Move { size: Size::Dword, dst, src: self.reg_mem(operand) }
            }
            Node::Convert { op: ConvertOp::SignExtend, operand } => match self.sole_use(operand) {
                Some(Node::SignExtendFrom { bits, operand }) => {
                    self.sign_extend(bits.into(), size, dst, operand)
                }
                _ => self.sign_extend(Size::Dword.bits(), size, dst, operand),
            },
            Node::SignExtendFrom { bits, operand } => self.sign_extend(bits.into(), size, dst, operand),
            node => unreachable!("no rule for {node:?}"),
        };
        self.emit(inst);
    }

    fn sign_extend(&mut self, bits: u32, to: Size, dst: VReg, operand: NodeId) -> Inst {
        let from = size_of_bytes(bits / 8);
        Inst::MoveSigned { from, to, dst, src: self.narrow_reg_mem(operand, from.bytes()) }
    }

    fn binary(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        use BinaryOp::*;
        let (size, dst) = (self.size(id), self.def(id));
        let inst = match op {
            Add | Sub if let Some(carry) = self.carry(rhs) => {
                return self.with_carry(op, size, dst, lhs, carry);
            }
            Add | Or
                if self.is_addition(op, lhs, rhs)
                    && let Some(sum) = self.lea_sum(lhs, rhs) =>
            {
                Inst::Lea { size, dst, address: self.sum_address(sum) }
            }
            Sub if self.dag.constant(lhs) == Some(0) => {
                Inst::Unary { op: inst::UnaryOp::Neg, size, dst, src: self.reg(rhs) }
            }
            Xor if self.small_immediate(rhs) == Some(-1) => {
                Inst::Unary { op: inst::UnaryOp::Not, size, dst, src: self.reg(lhs) }
            }
            And if let Some(inst) = self.special_and(size, dst, lhs, rhs) => inst,
            _ if let Some(op) = alu_op(op) => self.alu(op, dst, lhs, rhs),
            Shl if let Some(inst) = self.moved_field(dst, lhs, rhs) => inst,
            Mul => return self.multiply(size, dst, lhs, rhs),
            SMulHigh | UMulHigh => {
                let low = self.twin_result(id, Mul, lhs, rhs);
                let (lhs, rhs) = (self.reg(lhs), self.reg(rhs));
                Inst::MultiplyWide { is_signed: op == SMulHigh, size, low, high: dst, lhs, rhs }
            }
            SDiv | UDiv | SRem | URem => {
                let is_signed = matches!(op, SDiv | SRem);
                let (quotient, remainder) = match op {
                    SDiv | UDiv => (dst, self.twin_result(id, if is_signed { SRem } else { URem }, lhs, rhs)),
                    _ => (self.temp(self.dag.ty(id)), dst),
                };
                Inst::Divide { is_signed, size, quotient, remainder, lhs: self.reg(lhs), rhs: self.reg(rhs) }
            }
            _ => return self.shift(op, size, dst, lhs, rhs),
        };
        self.emit(inst);
    }

    pub(super) fn alu(&mut self, op: AluOp, dst: VReg, lhs: NodeId, rhs: NodeId) -> Inst {
        let (lhs, rhs) = if op.is_commutative() { self.memory_last(lhs, rhs) } else { (lhs, rhs) };
        Inst::Alu { op, size: self.size(lhs), dst, lhs: self.reg(lhs), rhs: self.source(rhs) }
    }

    /// ((x >> a) & m) << b -> (x >> a - b) & (m << b), as in decoding the operand of a bytecode.
    fn moved_field(&mut self, dst: VReg, mut field: NodeId, up: NodeId) -> Option<Inst> {
        if let Node::Convert { op: ConvertOp::ZeroExtend, operand } = self.sole_use(field)? {
            field = operand;
        }
        let (shifted, mask) = self.folded_with(field, BinaryOp::And)?;
        let ((value, down), up) = (self.folded_with(shifted, BinaryOp::LShr)?, self.dag.constant(up)?);
        let count = down.checked_sub(up).filter(|&count| count > 0)? as u8;
        let mask = i32::try_from(u128::from(mask) << up).ok()?;
        let (src, lhs) = (self.reg(value), self.temp(self.dag.ty(value)));
        self.emit(Inst::ShiftImm { op: ShiftOp::Shr, size: self.size(value), dst: lhs, src, count });
        Some(Inst::Alu { op: AluOp::And, size: Size::Dword, dst, lhs, rhs: Source::Imm(mask) })
    }

    /// The register for the other result of an instruction that gives two.
    fn twin_result(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> VReg {
        self.side_result(self.twin(id, Node::Binary { op, lhs, rhs }), self.dag.ty(id))
    }

    /// (a + b) + carry -> adc a, b
    fn with_carry(&mut self, op: BinaryOp, size: Size, dst: VReg, operand: NodeId, carry: NodeId) {
        let (lhs, rhs) = match self.folded(operand, op) {
            Some((lhs, rhs)) => (self.reg(lhs), self.source(rhs)),
            None => (self.reg(operand), Source::Imm(0)),
        };
        self.flags(carry);
        let op = if op == BinaryOp::Add { AluOp::Adc } else { AluOp::Sbb };
        self.emit(Inst::Alu { op, size, dst, lhs, rhs });
    }

    /// A sum that one `lea` makes and one `add` does not.
    fn lea_sum(&self, lhs: NodeId, rhs: NodeId) -> Option<Sum> {
        let is_part = |id| {
            matches!(self.sole_use(id), Some(Node::Binary { .. }))
                || matches!(self.dag[id], Node::Address { .. })
        };
        if !is_part(lhs) && !is_part(rhs) {
            return None;
        }
        let sum = self.add_terms(Sum::default(), lhs, rhs, 2)?;
        let (_, scale) = sum.index?;
        let has_frame_address =
            [lhs, rhs].into_iter().filter_map(|id| self.constant_address(id)).any(|at| at.base.takes_index());
        (scale != Scale::One || sum.displacement != 0 || has_frame_address).then_some(sum)
    }

    fn special_and(&mut self, size: Size, dst: VReg, lhs: NodeId, rhs: NodeId) -> Option<Inst> {
        if let Some(mask) = self.dag.constant(rhs) {
            let possible = self.known(lhs).possible;
            let kept = [Size::Byte, Size::Word, Size::Dword]
                .into_iter()
                .find(|kept| low_mask(kept.bits()) & possible == mask & possible);
            return match kept {
                Some(kept) => {
                    Some(Inst::Move { size: kept, dst, src: self.narrow_reg_mem(lhs, kept.bytes()) })
                }
                None if let Ok(mask) = u32::try_from(mask) => Some(Inst::Alu {
                    op: AluOp::And,
                    size: Size::Dword,
                    dst,
                    lhs: self.reg(lhs),
                    rhs: Source::Imm(mask as i32),
                }),
                None => None,
            };
        }
        [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(value, mask)| self.bmi_and(size, dst, value, mask))
    }

    fn bmi_and(&mut self, size: Size, dst: VReg, value: NodeId, mask: NodeId) -> Option<Inst> {
        use BinaryOp::{Add, Shl, ShlUnchecked, Xor};
        let features = self.target.features;
        let Node::Binary { op: op @ (Add | Xor), lhs: operand, rhs } = self.sole_use(mask)? else {
            return None;
        };
        if !features.bmi1 || self.small_immediate(rhs) != Some(-1) {
            return None;
        }
        // Both `(1 << n) - 1` and `~(-1 << n)` are the low n bits.
        let shifted = if op == Add { 1 } else { -1 };
        match self.sole_use(operand) {
            Some(Node::Binary { op: shift @ (Shl | ShlUnchecked), lhs, rhs: count })
                if features.bmi2
                    && self.small_immediate(lhs) == Some(shifted)
                    && self.is_in_range(shift, count, size) =>
            {
                Some(Inst::Bmi {
                    op: BmiOp::Bzhi,
                    size,
                    dst,
                    src: self.reg_mem(value),
                    control: self.reg(count),
                })
            }
            _ if op == Xor => Some(Inst::Bmi {
                op: BmiOp::Andn,
                size,
                dst,
                src: self.reg_mem(value),
                control: self.reg(operand),
            }),
            _ if operand == value => {
                Some(Inst::Bits { op: BitsOp::Blsr, size, dst, src: RegMem::Reg(self.reg(value)) })
            }
            _ => None,
        }
    }

    fn is_in_range(&self, shift: BinaryOp, count: NodeId, size: Size) -> bool {
        shift == BinaryOp::ShlUnchecked || self.known(count).possible < size.bits().into()
    }

    fn multiply(&mut self, size: Size, dst: VReg, lhs: NodeId, rhs: NodeId) {
        let inst = match self.small_immediate(rhs) {
            Some(factor @ (3 | 5 | 9)) => {
                let scale = Scale::of_shift((factor - 1).ilog2()).map(|scale| (lhs, scale));
                Inst::Lea {
                    size,
                    dst,
                    address: self.sum_address(Sum { base: Some(lhs), index: scale, displacement: 0 }),
                }
            }
            Some(factor) => Inst::MultiplyImm { size, dst, lhs: self.reg_mem(lhs), rhs: factor },
            None => {
                let (lhs, rhs) = self.memory_last(lhs, rhs);
                Inst::Multiply { size, dst, lhs: self.reg(lhs), rhs: self.reg_mem(rhs) }
            }
        };
        self.emit(inst);
    }

    fn shift(&mut self, op: BinaryOp, size: Size, dst: VReg, value: NodeId, count: NodeId) {
        use BinaryOp::*;
        let (op, bmi) = match op {
            Shl | ShlUnchecked => (ShiftOp::Shl, Some(BmiOp::Shlx)),
            LShr | LShrUnchecked => (ShiftOp::Shr, Some(BmiOp::Shrx)),
            AShr | AShrUnchecked => (ShiftOp::Sar, Some(BmiOp::Sarx)),
            RotateLeft => (ShiftOp::Rol, None),
            RotateRight => (ShiftOp::Ror, None),
            _ => unreachable!("no rule for {op}"),
        };
        if let Some(count) = self.dag.constant(count) {
            let (src, count) = (self.reg(value), (count % u64::from(size.bits())) as u8);
            return self.emit(Inst::ShiftImm { op, size, dst, src, count });
        }
        let count = self.reg(self.shift_count(count, size.bits()));
        let inst = match bmi.filter(|_| self.target.features.bmi2) {
            Some(op) => Inst::Bmi { op, size, dst, src: self.reg_mem(value), control: count },
            None => Inst::Shift { op, size, dst, src: self.reg(value), count },
        };
        self.emit(inst);
    }

    fn unary(&mut self, op: UnaryOp, size: Size, dst: VReg, operand: NodeId) {
        let features = self.target.features;
        let bits = |s: &mut Self, op| Inst::Bits { op, size, dst, src: s.reg_mem(operand) };
        let inst = match op {
            UnaryOp::CountOnes => bits(self, BitsOp::Popcnt),
            UnaryOp::LeadingZeros if features.lzcnt => bits(self, BitsOp::Lzcnt),
            UnaryOp::TrailingZeros if features.bmi1 => bits(self, BitsOp::Tzcnt),
            UnaryOp::TrailingZeros => self.scan(BitsOp::Bsf, dst, operand, size.bits()),
            UnaryOp::LeadingZeros => {
                // The count is the highest bit's index with its bits flipped.
                let (index, flip) = (self.temp(self.dag.ty(operand)), size.bits() - 1);
                let scan = self.scan(BitsOp::Bsr, index, operand, size.bits() ^ flip);
                self.emit(scan);
                Inst::Alu {
                    op: AluOp::Xor,
                    size: Size::Dword,
                    dst,
                    lhs: index,
                    rhs: Source::Imm(flip as i32),
                }
            }
            UnaryOp::SwapBytes => Inst::Unary { op: inst::UnaryOp::Bswap, size, dst, src: self.reg(operand) },
            UnaryOp::Abs => {
                let (src, negated) = (self.reg(operand), self.temp(self.dag.ty(operand)));
                self.emit(Inst::Unary { op: inst::UnaryOp::Neg, size, dst: negated, src });
                Inst::Select { cond: Cond::Sign, size, dst, if_false: negated, if_true: RegMem::Reg(src) }
            }
            _ => unreachable!("no rule for {op}"),
        };
        self.emit(inst);
    }

    /// The index of a set bit, or `if_none`.
    fn scan(&mut self, op: BitsOp, dst: VReg, operand: NodeId, if_none: u32) -> Inst {
        let (ty, size, src) = (self.dag.ty(operand), self.size(operand), self.reg_mem(operand));
        let (index, fallback) = (self.temp(ty), self.temp(ty));
        self.emit(Inst::Constant { dst: fallback, value: if_none.into() });
        self.emit(Inst::Bits { op, size, dst: index, src });
        Inst::Select {
            cond: Cond::Equal,
            size: Size::Dword,
            dst,
            if_false: index,
            if_true: RegMem::Reg(fallback),
        }
    }
}
