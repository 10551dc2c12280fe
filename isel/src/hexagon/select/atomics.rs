//! Atomic updates, as loops round a locked load and a locked store.
//!
//! Only words and pairs can be locked, so a byte or a halfword is a field of its word.

use sedge_ir::{AtomicOp, Type};
use sedge_isa::hexagon::Opcode::{self, *};
use smallvec::smallvec;

use super::{Selector, is_pair};
use crate::dag::{Node, NodeId};
use crate::hexagon::inst::{Inst, Op, Retry};
use crate::mir::VReg;
use crate::mir::op::Arg::{self, *};

const WORD_BYTES: i32 = 4;

/// What an atomic update works on.
#[derive(Clone, Copy)]
struct Cell {
    ty: Type,
    bytes: i32,
    is_signed: bool,
}

impl Cell {
    fn is_field(self) -> bool {
        self.bytes < WORD_BYTES
    }

    fn by_width(self, of_words: Opcode, of_pairs: Opcode) -> Opcode {
        if is_pair(self.ty) { of_pairs } else { of_words }
    }
}

/// The registers of a loop that an update's own instructions use.
struct Work {
    old: Arg,
    new: VReg,
    predicate: VReg,
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, id: NodeId) {
        let ty = self.dag.ty(id);
        match self.dag[id] {
            Node::AtomicUpdate { op, address, value, bytes, .. } => {
                let cell = Cell {
                    ty,
                    bytes: bytes.into(),
                    is_signed: matches!(op, AtomicOp::SMin | AtomicOp::SMax),
                };
                let value = self.extended(value, cell);
                self.retry(id, address, cell, &[value], |work| update(op, cell, work, Use(value)));
            }
            Node::CompareExchange { address, expected, replacement, bytes, .. } => {
                let cell = Cell { ty, bytes: bytes.into(), is_signed: false };
                let (expected, replacement) = (self.extended(expected, cell), self.reg(replacement));
                self.retry(id, address, cell, &[expected, replacement], |Work { old, new, predicate }| {
                    vec![
                        Op::new(cell.by_width(C2_cmpeq, C2_cmpeqp), [Def(predicate), old, Use(expected)]),
                        Op::new(
                            cell.by_width(C2_mux, C2_vmux),
                            [Def(new), Use(predicate), Use(replacement), old],
                        ),
                    ]
                });
            }
            _ => self.emit(Inst::Ordered(Op::new(Y2_barrier, []))),
        }
    }

    /// An operand in the form that a field has once it is extracted.
    fn extended(&mut self, value: NodeId, cell: Cell) -> VReg {
        let value = self.reg(value);
        if !cell.is_field() {
            return value;
        }
        let opcode = if cell.is_signed { S4_extract } else { S2_extractu };
        self.step(opcode, [Use(value), Imm(cell.bytes * u8::BITS as i32), Imm(0)])
    }

    fn retry(
        &mut self,
        id: NodeId,
        address: NodeId,
        cell: Cell,
        operands: &[VReg],
        change: impl FnOnce(Work) -> Vec<Op>,
    ) {
        let (old, new, success) = (self.def(id), self.temp(cell.ty), self.temp_condition());
        let mut retry = Retry {
            inputs: operands.into(),
            outputs: smallvec![old, new, success],
            success,
            ops: Vec::new(),
        };
        let (mut address, mut loaded, mut stored) = (self.reg(address), old, new);
        let mut change = change(Work { old: Use(old), new, predicate: success });
        if cell.is_field() {
            let field = self.field_of(address, cell);
            (address, loaded) = (self.step(A2_andir, [Use(address), Imm(-WORD_BYTES)]), self.temp(cell.ty));
            stored = loaded;
            let extract = if cell.is_signed { S4_extract_rp } else { S2_extractu_rp };
            change.insert(0, Op::new(extract, [Def(old), Use(loaded), Use(field)]));
            change.push(Op::new(S2_insert_rp, [Def(stored), Use(new), Use(field)]));
            retry.inputs.push(field);
            retry.outputs.push(loaded);
        }
        retry.inputs.push(address);
        retry.ops.push(Op::new(cell.by_width(L2_loadw_locked, L4_loadd_locked), [Def(loaded), Use(address)]));
        retry.ops.append(&mut change);
        let store = cell.by_width(S2_storew_locked, S4_stored_locked);
        retry.ops.push(Op::new(store, [Use(address), Def(success), Use(stored)]));
        self.emit(Inst::Retry(Box::new(retry)));
    }

    /// A pair of the width of a field and its offset in its word, in bits.
    fn field_of(&mut self, address: VReg, cell: Cell) -> VReg {
        let byte = self.step(A2_andir, [Use(address), Imm(WORD_BYTES - 1)]);
        let offset = self.step(S2_asl_i_r, [Use(byte), Imm(u8::BITS.ilog2() as i32)]);
        self.step(A4_combineir, [Imm(cell.bytes * u8::BITS as i32), Use(offset)])
    }
}

fn update(op: AtomicOp, cell: Cell, Work { old, new, .. }: Work, value: Arg) -> Vec<Op> {
    let binary =
        |of_words, of_pairs| vec![Op::new(cell.by_width(of_words, of_pairs), [Def(new), old, value])];
    match op {
        AtomicOp::Exchange => vec![Op::new(cell.by_width(A2_or, A2_orp), [Def(new), value, value])],
        AtomicOp::Add => binary(A2_add, A2_addp),
        AtomicOp::Sub => binary(A2_sub, A2_subp),
        AtomicOp::And => binary(A2_and, A2_andp),
        AtomicOp::Or => binary(A2_or, A2_orp),
        AtomicOp::Xor => binary(A2_xor, A2_xorp),
        AtomicOp::SMin => binary(A2_min, A2_minp),
        AtomicOp::SMax => binary(A2_max, A2_maxp),
        AtomicOp::UMin => binary(A2_minu, A2_minup),
        AtomicOp::UMax => binary(A2_maxu, A2_maxup),
        AtomicOp::Nand => {
            let not = match is_pair(cell.ty) {
                true => Op::new(A2_notp, [Def(new), Use(new)]),
                false => Op::new(A2_subri, [Def(new), Imm(-1), Use(new)]),
            };
            [binary(A2_and, A2_andp), vec![not]].concat()
        }
    }
}
