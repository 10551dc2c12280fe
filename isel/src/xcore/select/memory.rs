//! Loads and stores. Words have forms from sp, dp, cp and a register. Bytes and halfwords need an index register.

use sedge_ir::BinaryOp;
use sedge_isa::xcore::Opcode::*;

use super::Selector;
use super::arithmetic::fits;
use crate::Callee;
use crate::dag::{Node, NodeId};
use crate::mir::op::Arg::{self, Def, Frame, Imm, Symbol, Update, Use};
use crate::mir::op::Region;
use crate::xcore::frame::{SMALL_FRAME, is_plain, is_small};
use crate::xcore::inst::Inst;
use crate::xcore::{DataPlace, WORD_BYTES};

/// The ways to reach a word.
enum Word {
    Frame(Region, i32),
    Near(DataPlace, Callee, i32),
    Offset([Arg; 2]),
    Indexed([Arg; 2]),
}

impl Selector<'_> {
    pub(super) fn load(&mut self, id: NodeId, address: NodeId, narrow: Option<u8>) {
        let extension = self.take_delegated(id).first().copied();
        let dst = self.def(extension.unwrap_or(id));
        let Some(bytes) = narrow else {
            return match self.word_at(address, [DataPlace::Dp, DataPlace::Cp]) {
                Word::Frame(region, offset) => self.emit(Inst::LoadFrame { dst, region, offset }),
                Word::Near(place, callee, offset) => {
                    self.op(
                        if place == DataPlace::Dp { LdwDp } else { LdwCp },
                        [Def(dst), Symbol(callee, offset)],
                    );
                }
                Word::Offset([base, offset]) => self.op(LdwImm, [Def(dst), base, offset]),
                Word::Indexed([base, index]) => self.op(Ldw, [Def(dst), base, index]),
            };
        };
        let [base, index] = self.indexed(address, bytes.into());
        if bytes == 1 || extension.is_some() {
            return self.op(if bytes == 1 { Ld8u } else { Ld16s }, [Def(dst), base, index]);
        }
        let src = self.step(Ld16s, [base, index]);
        self.op(ZextImm, [Update { dst, src }, Imm(u16::BITS as i32)]);
    }

    pub(super) fn store(&mut self, address: NodeId, value: NodeId, narrow: Option<u8>) {
        let src = self.reg(value);
        let Some(bytes) = narrow else {
            return match self.word_at(address, [DataPlace::Dp]) {
                Word::Frame(region, offset) => self.emit(Inst::StoreFrame { src, region, offset }),
                Word::Near(_, callee, offset) => self.op(StwDp, [Use(src), Symbol(callee, offset)]),
                Word::Offset([base, offset]) => self.op(StwImm, [Use(src), base, offset]),
                Word::Indexed([base, index]) => self.op(Stw, [Use(src), base, index]),
            };
        };
        let [base, index] = self.indexed(address, bytes.into());
        self.op(if bytes == 1 { St8 } else { St16 }, [Use(src), base, index]);
    }

    fn word_at<const COUNT: usize>(&mut self, address: NodeId, bases: [DataPlace; COUNT]) -> Word {
        match self.in_frame(address, 0).or(self.immediate(address)) {
            Some(Frame(region, offset)) if self.is_near(region, offset) => {
                return Word::Frame(region, offset);
            }
            Some(Symbol(callee, offset))
                if offset % WORD_BYTES == 0 && bases.contains(&self.place(callee, offset)) =>
            {
                return Word::Near(self.place(callee, offset), callee, offset);
            }
            _ => {}
        }
        match self.base_and_offset(address) {
            (_, 0) if self.index_of(address, WORD_BYTES).is_some() => {
                Word::Indexed(self.indexed(address, WORD_BYTES))
            }
            (base, offset) if offset % WORD_BYTES == 0 && fits(LdwImm, offset / WORD_BYTES) => {
                Word::Offset([Use(self.reg(base)), Imm(offset / WORD_BYTES)])
            }
            _ => Word::Indexed(self.indexed(address, WORD_BYTES)),
        }
    }

    /// Whether one instruction is sure to reach a word of the frame.
    fn is_near(&self, region: Region, offset: i32) -> bool {
        let reserved = self.frame().reserved_bytes as i32;
        let (least, is_reached) = match region {
            Region::Outgoing => (0, true),
            Region::Slot(_) => (0, is_small(self.frame())),
            Region::Incoming => (0.min(WORD_BYTES - reserved), is_plain(self.frame())),
        };
        is_reached && offset % WORD_BYTES == 0 && (least..SMALL_FRAME as i32).contains(&offset)
    }

    /// A base and an index that counts elements of a size, if an address is their sum.
    fn index_of(&self, address: NodeId, bytes: i32) -> Option<(NodeId, NodeId)> {
        let (lhs, rhs) = self.sum(address)?;
        [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(base, other)| match self.dag[other] {
            _ if bytes == 1 => Some((base, other)),
            Node::Binary { op: BinaryOp::Shl, lhs: index, rhs: count }
                if self.number(count) == Some(bytes.ilog2() as i32) && self.is_movable(other) =>
            {
                Some((base, index))
            }
            _ => None,
        })
    }

    fn indexed(&mut self, address: NodeId, bytes: i32) -> [Arg; 2] {
        if let Some((base, index)) = self.index_of(address, bytes) {
            return [Use(self.reg(base)), Use(self.reg(index))];
        }
        let (base, offset) =
            Some(self.base_and_offset(address)).filter(|it| it.1 % bytes == 0).unwrap_or((address, 0));
        [Use(self.reg(base)), Use(self.number_reg(offset / bytes))]
    }
}
