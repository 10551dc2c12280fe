//! Arithmetic and logic on 64-bit integers. What only moves or changes one word is done on that word.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{ConvertOp, UnaryOp};
use sedge_isa::hexagon::Opcode::{self, *};

use super::Selector;
use super::operands::WORD_BITS;
use crate::dag::{Node, NodeId, low_mask};
use crate::mir::op::Arg::{self, *};

impl Selector<'_> {
    pub(super) fn pair_arithmetic(&mut self, id: NodeId) {
        match self.dag[id] {
            Node::Binary { op, lhs, rhs } => self.pair_binary(id, op, lhs, rhs),
            Node::Unary { op, operand } => self.pair_unary(id, op, operand),
            Node::SignExtendFrom { bits, operand } => {
                self.with_constants(id, S4_extractp, operand, [bits.into(), 0])
            }
            Node::Convert { op: ConvertOp::SignExtend, operand } => self.plain(id, A2_sxtw, [operand]),
            Node::Convert { op: ConvertOp::ZeroExtend, operand } => {
                let low = self.word(operand);
                self.combine(id, Imm(0), low);
            }
            node => unreachable!("{node:?} is not legal"),
        }
    }

    fn pair_unary(&mut self, id: NodeId, op: UnaryOp, operand: NodeId) {
        let pair = self.reg(operand);
        let counter = match op {
            UnaryOp::Abs => return self.define(id, A2_absp, [Use(pair)]),
            UnaryOp::ReverseBits => return self.define(id, S2_brevp, [Use(pair)]),
            UnaryOp::SwapBytes => {
                let [high, low] = [Low(pair), High(pair)].map(|word| Use(self.step(A2_swiz, [word])));
                return self.combine(id, high, low);
            }
            UnaryOp::LeadingZeros => S2_cl0p,
            UnaryOp::TrailingZeros => S2_ct0p,
            UnaryOp::CountOnes => S5_popcountp,
            _ => unreachable!("{op} is not legal"),
        };
        let count = self.step(counter, [Use(pair)]);
        self.combine(id, Imm(0), Use(count));
    }

    fn pair_binary(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let constant = self.dag.constant(rhs);
        match op {
            Or | Add if let Some((high, low)) = self.apart(lhs, rhs) => {
                let (high, low) = (self.high_or_constant(high), self.low_or_constant(low));
                self.combine(id, high, low);
            }
            _ if self.multiply_accumulate(id, op, lhs, rhs) || self.shift_accumulate(id, op, lhs, rhs) => {}
            Mul => self.multiply_pairs(id, lhs, rhs),
            Sub if self.dag.constant(lhs) == Some(0) => self.plain(id, A2_negp, [rhs]),
            Xor if constant == Some(u64::MAX) => self.plain(id, A2_notp, [lhs]),
            And if let Some(width) = constant.and_then(field_width) => {
                let (source, offset) = self.folded_with(lhs, LShr).unwrap_or((lhs, 0));
                self.with_constants(id, S2_extractup, source, [width, offset]);
            }
            And | Or | Xor if let Some(bits) = constant.filter(|&bits| leaves_a_word(op, bits)) => {
                let pair = self.reg(lhs);
                let high = self.logic_on_word(op, High(pair), (bits >> WORD_BITS) as i32);
                let low = self.logic_on_word(op, Low(pair), bits as i32);
                self.combine(id, high, low);
            }
            And | Or if let Some((kept, flipped)) = self.one_complemented(lhs, rhs) => {
                self.plain(id, if op == And { A4_andnp } else { A4_ornp }, [kept, flipped]);
            }
            Shl if constant == Some(WORD_BITS) => {
                let high = self.low_or_constant(lhs);
                self.combine(id, high, Imm(0));
            }
            LShr if constant == Some(WORD_BITS) => {
                let low = self.high_or_constant(lhs);
                self.combine(id, Imm(0), low);
            }
            _ if let Some(opcode) = binary(op) => self.plain(id, opcode, [lhs, rhs]),
            _ => self.shift(id, op, lhs, rhs),
        }
    }

    /// The operand that has only a high word and the one that has only a low word, if they are such.
    fn apart(&self, lhs: NodeId, rhs: NodeId) -> Option<(NodeId, NodeId)> {
        [(lhs, rhs), (rhs, lhs)].into_iter().find(|&(high, low)| {
            self.known(high).possible as u32 == 0 && self.known(low).unsigned_width() <= u32::BITS
        })
    }

    fn logic_on_word(&mut self, op: BinaryOp, word: Arg, bits: i32) -> Arg {
        match (op, bits) {
            (And, -1) | (Or | Xor, 0) => word,
            (And, 0) | (Or, -1) => Imm(bits),
            (And, _) => Use(self.step(A2_andir, [word, Imm(bits)])),
            (Or, _) => Use(self.step(A2_orir, [word, Imm(bits)])),
            _ if bits.count_ones() == 1 => {
                Use(self.step(S2_togglebit_i, [word, Imm(bits.trailing_zeros() as i32)]))
            }
            _ => {
                let bits = self.in_register(Imm(bits));
                Use(self.step(A2_xor, [word, bits]))
            }
        }
    }
}

/// The width of a mask of low bits that is not a whole word.
fn field_width(mask: u64) -> Option<u64> {
    let width = mask.trailing_ones();
    (mask == low_mask(width) && !width.is_multiple_of(u32::BITS)).then_some(width.into())
}

/// Whether logic with a constant needs no instruction for one of the words.
fn leaves_a_word(op: BinaryOp, bits: u64) -> bool {
    [bits as i32, (bits >> WORD_BITS) as i32].into_iter().any(|word| word == 0 || word == -1 && op != Xor)
}

fn binary(op: BinaryOp) -> Option<Opcode> {
    Some(match op {
        Add => A2_addp,
        Sub => A2_subp,
        And => A2_andp,
        Or => A2_orp,
        Xor => A2_xorp,
        SMin => A2_minp,
        SMax => A2_maxp,
        UMin => A2_minup,
        UMax => A2_maxup,
        SAddSat => A2_addpsat,
        _ => return None,
    })
}
