//! Arithmetic and conversions. Float operations name their rounding, which keeps them from being fused.

use sedge_ir::{BinaryOp, ConvertOp, TernaryOp, Type, UnaryOp};

use super::{Selector, literal, sign_of, typed};
use crate::dag::{Node, NodeId, sign_extend};
use crate::ptx::inst::Operand;

/// The control of `prmt` that reverses the bytes of its first operand.
const REVERSED_BYTES: &str = "0x0123";

/// A multiplication: what follows `mul` or `mad`, and the factors.
struct Product(String, [Operand; 2]);

impl Selector<'_> {
    pub(super) fn binary(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        use BinaryOp::*;
        let ty = self.dag.ty(id);
        let (name, kind) = match op {
            _ if let Some(Product(form, factors)) = self.product(id) => {
                return self.define(id, &format!("mul.{form}"), factors);
            }
            Add if self.multiply_add(id, lhs, rhs) || self.multiply_add(id, rhs, lhs) => return,
            Sub if self.dag.constant(lhs) == Some(0) => return self.simple(id, "neg", 's', rhs),
            Xor if self.dag.signed_constant(rhs) == Some(-1) => return self.simple(id, "not", 'b', lhs),
            RotateLeft => return self.ternary(id, TernaryOp::FunnelShl, [lhs, lhs, rhs]),
            RotateRight => return self.ternary(id, TernaryOp::FunnelShr, [lhs, lhs, rhs]),
            Shl | ShlUnchecked => return self.shift(id, "shl.b", lhs, rhs),
            LShr | LShrUnchecked => return self.shift(id, "shr.u", lhs, rhs),
            AShr | AShrUnchecked => return self.shift(id, "shr.s", lhs, rhs),
            Add => ("add", 's'),
            Sub => ("sub", 's'),
            SMulHigh | UMulHigh => ("mul.hi", sign_of(op == SMulHigh)),
            SDiv | UDiv => ("div", sign_of(op == SDiv)),
            SRem | URem => ("rem", sign_of(op == SRem)),
            SMin | UMin | FMinNum => ("min", sign_of(op == SMin)),
            SMax | UMax | FMaxNum => ("max", sign_of(op == SMax)),
            And | Or | Xor => (op.name(), 'b'),
            FAdd => ("add.rn", 'f'),
            FSub => ("sub.rn", 'f'),
            FMul => ("mul.rn", 'f'),
            FDiv => ("div.rn", 'f'),
            FMin => ("min.NaN", 'f'),
            FMax => ("max.NaN", 'f'),
            _ => unreachable!("{op} is not legal"),
        };
        let operands = [lhs, rhs].map(|operand| self.operand(operand));
        self.define(id, &format!("{name}.{}", typed(kind, ty)), operands);
    }

    fn simple(&mut self, id: NodeId, name: &str, kind: char, operand: NodeId) {
        let operand = self.operand(operand);
        self.define(id, &format!("{name}.{}", typed(kind, self.dag.ty(id))), [operand]);
    }

    /// The count is always a word.
    fn shift(&mut self, id: NodeId, name: &str, value: NodeId, count: NodeId) {
        let (ty, value, mut word) = (self.dag.ty(id), self.operand(value), self.operand(count));
        if let (Operand::Register(_), false) = (&word, ty == Type::I32) {
            word = Operand::Register(self.step(Type::I32, &format!("cvt.u32.u{}", ty.bits()), [word]));
        }
        self.define(id, &format!("{name}{}", ty.bits()), [value, word]);
    }

    fn multiply_add(&mut self, id: NodeId, product: NodeId, addend: NodeId) -> bool {
        let Some(Product(form, [a, b])) = self.sole_use(product).and_then(|_| self.product(product)) else {
            return false;
        };
        let addend = self.operand(addend);
        self.define(id, &format!("mad.{form}"), [a, b, addend]);
        true
    }

    /// A multiplication, or a shift that is best made as a widening one.
    fn product(&mut self, id: NodeId) -> Option<Product> {
        let Node::Binary { op: op @ (BinaryOp::Mul | BinaryOp::Shl), lhs, rhs } = self.dag[id] else {
            return None;
        };
        let ty = self.dag.ty(id);
        if let Some((is_signed, narrow)) = self.extended_from_half(lhs) {
            let half = ty.bits() / 2;
            let fits =
                |&it: &i64| if is_signed { sign_extend(it as u64, half) == it } else { it >> half == 0 };
            let constant =
                self.dag.signed_constant(rhs).map(|it| if op == BinaryOp::Shl { 1 << it } else { it });
            let other = match self.extended_from_half(rhs) {
                Some((is_also_signed, other)) if is_also_signed == is_signed => Some(self.operand(other)),
                _ => constant.filter(fits).map(literal),
            };
            if let Some(other) = other {
                return Some(Product(
                    format!("wide.{}{half}", sign_of(is_signed)),
                    [self.operand(narrow), other],
                ));
            }
        }
        (op == BinaryOp::Mul)
            .then(|| Product(format!("lo.{}", typed('s', ty)), [lhs, rhs].map(|it| self.operand(it))))
    }

    /// Whether the extension is signed, and its operand.
    fn extended_from_half(&self, id: NodeId) -> Option<(bool, NodeId)> {
        let Node::Convert { op: op @ (ConvertOp::SignExtend | ConvertOp::ZeroExtend), operand } =
            self.dag[id]
        else {
            return None;
        };
        (2 * self.dag.ty(operand).bits() == self.dag.ty(id).bits())
            .then_some((op == ConvertOp::SignExtend, operand))
    }

    pub(super) fn unary(&mut self, id: NodeId, op: UnaryOp, operand: NodeId) {
        let ty = self.dag.ty(id);
        let rounding = match op {
            UnaryOp::Abs => return self.simple(id, "abs", 's', operand),
            UnaryOp::ReverseBits => return self.simple(id, "brev", 'b', operand),
            UnaryOp::Sqrt => return self.simple(id, "sqrt.rn", 'f', operand),
            UnaryOp::LeadingZeros => return self.count_bits(id, "clz", operand),
            UnaryOp::CountOnes => return self.count_bits(id, "popc", operand),
            UnaryOp::SwapBytes => {
                let operand = self.operand(operand);
                return self.define(id, "prmt.b32", [operand, literal(0), literal(REVERSED_BYTES)]);
            }
            UnaryOp::Floor => "rmi",
            UnaryOp::Ceil => "rpi",
            UnaryOp::RoundToZero => "rzi",
            UnaryOp::RoundToEven => "rni",
            _ => unreachable!("{op} is not legal"),
        };
        let operand = self.register(operand);
        self.define(id, &format!("cvt.{rounding}.{ty}.{ty}"), [operand]);
    }

    /// The count is always a word.
    fn count_bits(&mut self, id: NodeId, name: &str, operand: NodeId) {
        if self.dag.ty(id) == Type::I32 {
            return self.simple(id, name, 'b', operand);
        }
        let operand = self.operand(operand);
        let count = self.step(Type::I32, &format!("{name}.b64"), [operand]);
        self.define(id, "cvt.u64.u32", [Operand::Register(count)]);
    }

    pub(super) fn ternary(&mut self, id: NodeId, op: TernaryOp, [a, b, c]: [NodeId; 3]) {
        let (mnemonic, operands) = match op {
            TernaryOp::FunnelShl => ("shf.l.wrap.b32".into(), [b, a, c]),
            TernaryOp::FunnelShr => ("shf.r.wrap.b32".into(), [b, a, c]),
            TernaryOp::Fma | TernaryOp::FMulAdd => (format!("fma.rn.{}", self.dag.ty(id)), [a, b, c]),
        };
        let operands = operands.map(|operand| self.operand(operand));
        self.define(id, &mnemonic, operands);
    }

    pub(super) fn convert(&mut self, id: NodeId, op: ConvertOp, operand: NodeId) {
        use ConvertOp::*;
        if op == ZeroExtend
            && matches!(self.dag[operand], Node::IntCompare { .. } | Node::FloatCompare { .. })
        {
            return self.truth_value(id, operand);
        }
        let kind = sign_of(matches!(op, SignExtend | SignedToFloat | FloatToSigned | FloatToSignedUnchecked));
        let rounding = match op {
            Truncate | ZeroExtend | SignExtend | FloatExtend => "",
            SignedToFloat | UnsignedToFloat | FloatTruncate => ".rn",
            _ => ".rzi",
        };
        let mnemonic =
            format!("cvt{rounding}.{}.{}", typed(kind, self.dag.ty(id)), typed(kind, self.dag.ty(operand)));
        let operand = self.register(operand);
        self.define(id, &mnemonic, [operand]);
    }
}
