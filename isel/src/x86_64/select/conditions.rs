//! Sets the flags for a condition, just before the instruction that reads them.
//!
//! The flags never live longer than that, so a comparison is made again for each of its users.

use sedge_ir::{BinaryOp, FloatCond, IntCond, OverflowOp, Type};

use super::integers::alu_op;
use super::{Selector, size_of_bytes};
use crate::dag::{Node, NodeId, low_mask, sign_extend};
use crate::x86_64::inst::{AluOp, CompareOp, Cond, Inst, RegImm, RegMem, Size, Source, Sse, Test};
use crate::x86_64::vector::instructions::by_width;

/// A value that is the extension of its own low bytes, which are those of `operand`.
#[derive(Clone, Copy, Debug)]
struct Extension {
    operand: NodeId,
    bytes: u32,
    is_signed: bool,
}

impl Selector<'_> {
    /// The test that holds if `cond` is 1.
    pub(super) fn flags(&mut self, cond: NodeId) -> Test {
        match self.negated(cond) {
            Some(opposite) => self.plain_flags(opposite).inverse(),
            None => self.plain_flags(cond),
        }
    }

    fn plain_flags(&mut self, cond: NodeId) -> Test {
        if self.is_worth_comparing(cond) {
            self.comparison(cond)
        } else if let Some(equalities) = self.two_equalities(cond) {
            self.test_equalities(equalities)
        } else {
            Test::Flags(self.test_for_zero(cond).inverse())
        }
    }

    /// The values and the constants in `x == a && y == b`, which is how a division overflows.
    fn two_equalities(&self, cond: NodeId) -> Option<[(NodeId, NodeId); 2]> {
        let (lhs, rhs) = self.folded(cond, BinaryOp::And)?;
        let equality = |id| match self.sole_use(id)? {
            Node::IntCompare { cond: IntCond::Eq, lhs, rhs } if self.dag[rhs].is_leaf() => Some((lhs, rhs)),
            _ => None,
        };
        Some([equality(lhs)?, equality(rhs)?]).filter(|&[(x, _), (y, _)]| self.dag.ty(x) == self.dag.ty(y))
    }

    /// (x - a) | (y - b) == 0
    fn test_equalities(&mut self, equalities: [(NodeId, NodeId); 2]) -> Test {
        let (ty, size) = (self.dag.ty(equalities[0].0), self.size(equalities[0].0));
        let [lhs, rhs] = equalities.map(|(value, constant)| {
            let (dst, lhs, rhs) = (self.temp(ty), self.reg(value), self.source(constant));
            self.emit(Inst::Alu { op: AluOp::Sub, size, dst, lhs, rhs });
            dst
        });
        let dst = self.temp(ty);
        self.emit(Inst::Alu { op: AluOp::Or, size, dst, lhs, rhs: Source::Reg(rhs) });
        Test::Flags(Cond::Equal)
    }

    fn comparison(&mut self, id: NodeId) -> Test {
        match self.dag[id] {
            Node::IntCompare { cond, lhs, rhs } => Test::Flags(self.compare_integers(cond, lhs, rhs)),
            Node::FloatCompare { cond, lhs, rhs } => self.compare_floats(cond, lhs, rhs),
            Node::Overflows { op, lhs, rhs, wrapped } => Test::Flags(self.overflow(op, lhs, rhs, wrapped)),
            node => unreachable!("{node:?} is no comparison"),
        }
    }

    pub(super) fn truth_value(&mut self, id: NodeId) {
        let (test, dst) = (self.comparison(id), self.def(id));
        let (op, first, second) = match test {
            Test::Flags(cond) => return self.emit(Inst::SetIf { cond, dst }),
            Test::FloatEqual => (AluOp::And, Cond::Equal, Cond::NoParity),
            Test::FloatNotEqual => (AluOp::Or, Cond::NotEqual, Cond::Parity),
        };
        let [lhs, rhs] = [first, second].map(|cond| {
            let dst = self.temp(Type::I32);
            self.emit(Inst::SetIf { cond, dst });
            dst
        });
        self.emit(Inst::Alu { op, size: Size::Dword, dst, lhs, rhs: Source::Reg(rhs) });
    }

    pub(super) fn select(&mut self, id: NodeId, cond: NodeId, if_true: NodeId, if_false: NodeId) {
        let (ty, size, dst) = (self.dag.ty(id), self.size(id), self.def(id));
        if let Some((op, lhs, rhs)) = self.float_extreme(cond, if_true, if_false) {
            return self.xmm_binary(op, 0, dst, lhs, rhs);
        }
        let (if_true, if_false) = (self.reg(if_true), self.reg(if_false));
        let (first, kept, taken) = match self.flags(cond) {
            test if ty.is_float() || ty.is_vector() => {
                return self.emit(Inst::XmmSelect { test, dst, if_false, if_true });
            }
            Test::Flags(cond) => {
                return self.emit(Inst::Select { cond, size, dst, if_false, if_true: RegMem::Reg(if_true) });
            }
            Test::FloatEqual => (self.temp(ty), if_true, RegMem::Reg(if_false)),
            Test::FloatNotEqual => (self.temp(ty), if_false, RegMem::Reg(if_true)),
        };
        self.emit(Inst::Select { cond: Cond::NotEqual, size, dst: first, if_false: kept, if_true: taken });
        self.emit(Inst::Select { cond: Cond::Parity, size, dst, if_false: first, if_true: taken });
    }

    /// `minsd a, b` is exactly `a < b ? a : b`, for NaNs and zeros too.
    fn float_extreme(
        &self,
        cond: NodeId,
        if_true: NodeId,
        if_false: NodeId,
    ) -> Option<(Sse, NodeId, NodeId)> {
        let Node::FloatCompare { cond, lhs, rhs } = self.dag[cond] else { return None };
        let cond = match (if_true, if_false) {
            arms if arms == (lhs, rhs) => cond,
            arms if arms == (rhs, lhs) => cond.swapped(),
            _ => return None,
        };
        let ty = self.dag.ty(lhs);
        match cond {
            FloatCond::OLt => Some((by_width(ty, Sse::Minss, Sse::Minsd), if_true, if_false)),
            FloatCond::OGt => Some((by_width(ty, Sse::Maxss, Sse::Maxsd), if_true, if_false)),
            _ => None,
        }
    }

    fn overflow(&mut self, op: OverflowOp, lhs: NodeId, rhs: NodeId, wrapped: NodeId) -> Cond {
        let (ty, size) = (self.dag.ty(lhs), self.size(lhs));
        // The result is taken first, since it may have been simplified to one of the operands.
        let (dst, lhs) = (self.side_result(Some(wrapped), ty), self.reg(lhs));
        let inst = match op.wrapping() {
            BinaryOp::Add => Inst::Alu { op: AluOp::Add, size, dst, lhs, rhs: self.reg_imm(rhs).into() },
            BinaryOp::Sub => Inst::Alu { op: AluOp::Sub, size, dst, lhs, rhs: self.reg_imm(rhs).into() },
            _ if op.is_signed() => Inst::Multiply { size, dst, lhs, rhs: RegMem::Reg(self.reg(rhs)) },
            _ => Inst::MultiplyWide {
                is_signed: false,
                size,
                low: dst,
                high: self.temp(ty),
                lhs,
                rhs: self.reg(rhs),
            },
        };
        self.emit(inst);
        if matches!(op, OverflowOp::UAdd | OverflowOp::USub) { Cond::Below } else { Cond::Overflow }
    }

    fn compare_floats(&mut self, cond: FloatCond, lhs: NodeId, rhs: NodeId) -> Test {
        use FloatCond::*;
        // A NaN sets the flags for "below" and "equal".
        let test = match cond {
            OLt | OLe | UGt | UGe => return self.compare_floats(cond.swapped(), rhs, lhs),
            OEq => Test::FloatEqual,
            UNe => Test::FloatNotEqual,
            ONe => Test::Flags(Cond::NotEqual),
            UEq => Test::Flags(Cond::Equal),
            OGt => Test::Flags(Cond::Above),
            OGe => Test::Flags(Cond::AboveOrEqual),
            ULt => Test::Flags(Cond::Below),
            ULe => Test::Flags(Cond::BelowOrEqual),
            Ordered => Test::Flags(Cond::NoParity),
            Unordered => Test::Flags(Cond::Parity),
        };
        let op = by_width(self.dag.ty(lhs), Sse::Ucomiss, Sse::Ucomisd);
        let inst = Inst::XmmCompare { op, lhs: self.reg(lhs), rhs: self.xmm_operand(op, rhs) };
        self.emit(inst);
        test
    }

    fn compare_integers(&mut self, cond: IntCond, lhs: NodeId, rhs: NodeId) -> Cond {
        if cond.is_equality() && self.dag.constant(rhs) == Some(0) {
            let is_zero = self.test_for_zero(lhs);
            return if cond == IntCond::Eq { is_zero } else { is_zero.inverse() };
        }
        let (cond, lhs, rhs, bytes) = match self.narrowed(lhs, rhs) {
            Some((lhs, rhs)) => {
                (if lhs.is_signed { cond } else { cond.unsigned() }, lhs.operand, rhs, lhs.bytes)
            }
            None => (cond, lhs, rhs, self.dag.ty(lhs).bytes()),
        };
        self.compare(CompareOp::Cmp, lhs, rhs, bytes);
        match cond {
            IntCond::Eq => Cond::Equal,
            IntCond::Ne => Cond::NotEqual,
            IntCond::SLt => Cond::Less,
            IntCond::SLe => Cond::LessOrEqual,
            IntCond::SGt => Cond::Greater,
            IntCond::SGe => Cond::GreaterOrEqual,
            IntCond::ULt => Cond::Below,
            IntCond::ULe => Cond::BelowOrEqual,
            IntCond::UGt => Cond::Above,
            IntCond::UGe => Cond::AboveOrEqual,
        }
    }

    /// Compares the low bytes of two values, with one of them in memory if it can be.
    fn compare(&mut self, op: CompareOp, lhs: NodeId, rhs: NodeId, bytes: u32) {
        let size = size_of_bytes(bytes);
        let inst = match self.narrow_reg_mem(lhs, bytes) {
            RegMem::Mem(lhs) => Inst::CompareMemory { op, size, lhs, rhs: self.narrow_reg_imm(rhs, bytes) },
            RegMem::Reg(lhs) => {
                let rhs = self
                    .memory(rhs, bytes)
                    .map_or_else(|| self.narrow_reg_imm(rhs, bytes).into(), Source::Mem);
                Inst::Compare { op, size, lhs, rhs }
            }
        };
        self.emit(inst);
    }

    /// Two operands that can be compared before they are extended, if that saves an extension.
    fn narrowed(&self, lhs: NodeId, rhs: NodeId) -> Option<(Extension, NodeId)> {
        let left = self.extension(lhs);
        if let Some(constant) = self.dag.signed_constant(rhs) {
            let left = left?;
            let low = constant as u64 & low_mask(left.bytes * 8);
            let fits = constant == if left.is_signed { sign_extend(low, left.bytes * 8) } else { low as i64 };
            // A 16-bit immediate stalls the decoder.
            return (fits && (left.bytes != 2 || i8::try_from(constant).is_ok())).then_some((left, rhs));
        }
        let right = self.extension(rhs);
        let Extension { bytes, is_signed, .. } = left.or(right)?;
        let operand = |id: NodeId, extension: Option<Extension>| match extension {
            Some(found) if (found.bytes, found.is_signed) == (bytes, is_signed) => Some(found.operand),
            _ if is_signed => (self.known(id).signed_width <= bytes * 8).then_some(id),
            _ => (self.known(id).unsigned_width() <= bytes * 8).then_some(id),
        };
        Some((Extension { operand: operand(lhs, left)?, bytes, is_signed }, operand(rhs, right)?))
    }

    /// An extension that need not be made, if its user can do without it.
    fn extension(&self, id: NodeId) -> Option<Extension> {
        let (operand, bytes, is_signed) = match self.dag[id] {
            _ if self.is_needed(id) => return None,
            Node::SignExtendFrom { bits, operand } => (operand, u32::from(bits) / 8, true),
            Node::Binary { op: BinaryOp::And, lhs, rhs } => match self.dag.constant(rhs)? {
                0xff => (lhs, 1, false),
                0xffff => (lhs, 2, false),
                0xffff_ffff => (lhs, 4, false),
                _ => return None,
            },
            Node::Load { narrow: Some(_), .. } => (id, self.foldable_load(id)?.1, false),
            _ => return None,
        };
        Some(Extension { operand, bytes, is_signed })
    }

    /// The condition that holds if a value is zero.
    fn test_for_zero(&mut self, id: NodeId) -> Cond {
        let (operand, bytes) = match self.dag[id] {
            _ if let Some(Extension { operand, bytes, .. }) = self.extension(id) => (operand, bytes),
            Node::Binary { op: BinaryOp::And, lhs, rhs }
                if !self.is_needed(id) && (self.is_local(id) || self.dag[rhs].is_leaf()) =>
            {
                return self.test_bits(lhs, rhs);
            }
            // The operation is made here, and sets the flags itself.
            Node::Binary { op, lhs, rhs }
                if let Some(op) = alu_op(op)
                    && self.is_only_compared(id) =>
            {
                let dst = self.side_result(Some(id), self.dag.ty(id));
                let inst = self.alu(op, dst, lhs, rhs);
                self.emit(inst);
                return Cond::Equal;
            }
            _ => (id, self.dag.ty(id).bytes()),
        };
        let (op, size, rhs) = (CompareOp::Cmp, size_of_bytes(bytes), RegImm::Imm(0));
        let inst = match self.narrow_reg_mem(operand, bytes) {
            RegMem::Mem(lhs) => Inst::CompareMemory { op, size, lhs, rhs },
            RegMem::Reg(lhs) => Inst::Compare { op, size, lhs, rhs: rhs.into() },
        };
        self.emit(inst);
        Cond::Equal
    }

    /// The condition that holds if two values have no bit in common.
    fn test_bits(&mut self, lhs: NodeId, rhs: NodeId) -> Cond {
        let (size, mask) = (self.size(lhs), self.dag.constant(rhs));
        let single = match mask {
            Some(mask) if mask.is_power_of_two() && mask > u32::MAX.into() => {
                Some((self.reg(lhs), RegImm::Imm(mask.ilog2() as i32)))
            }
            _ => self.single_bit(lhs, rhs).or(self.single_bit(rhs, lhs)).map(|(value, bit)| {
                let bit = self.shift_count(bit, size.bits());
                (self.reg(value), self.reg_imm(bit))
            }),
        };
        if let Some((src, bit)) = single {
            self.emit(Inst::BitTest { size, src, bit });
            return Cond::AboveOrEqual;
        }
        let bytes = match mask {
            Some(mask) if mask <= u8::MAX.into() => 1,
            Some(mask) if mask <= u32::MAX.into() => 4,
            _ => size.bytes(),
        };
        self.compare(CompareOp::Test, lhs, rhs, bytes);
        Cond::Equal
    }

    /// `(x >> n) & 1` and `x & (1 << n)` both ask for bit n of x.
    fn single_bit(&self, shifted: NodeId, other: NodeId) -> Option<(NodeId, NodeId)> {
        use BinaryOp::{LShr, LShrUnchecked, Shl, ShlUnchecked};
        let is_one = |id| self.dag.constant(id) == Some(1);
        match self.sole_use(shifted)? {
            Node::Binary { op: LShr | LShrUnchecked, lhs, rhs } if is_one(other) => Some((lhs, rhs)),
            Node::Binary { op: Shl | ShlUnchecked, lhs, rhs } if is_one(lhs) => Some((other, rhs)),
            _ => None,
        }
    }
}
