//! Floating-point arithmetic and conversions.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::ConvertOp::{self, *};
use sedge_isa::hexagon::Opcode::*;

use super::{Selector, is_pair};
use crate::dag::NodeId;
use crate::hexagon::inst::Inst;
use crate::mir::op::Arg::*;

impl Selector<'_> {
    pub(super) fn float_arithmetic(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let opcode = match (op, is_pair(self.dag.ty(id))) {
            (FAdd, false) => F2_sfadd,
            (FAdd, true) => F2_dfadd,
            (FSub, false) => F2_sfsub,
            (FSub, true) => F2_dfsub,
            (FMul, false) => F2_sfmpy,
            (FMinNum, false) => F2_sfmin,
            (FMinNum, true) => F2_dfmin,
            (FMaxNum, false) => F2_sfmax,
            (FMaxNum, true) => F2_dfmax,
            _ => unreachable!("{op} is not legal"),
        };
        self.plain(id, opcode, [lhs, rhs]);
    }

    pub(super) fn float_conversion(&mut self, id: NodeId, op: ConvertOp, operand: NodeId) {
        // By the width of the operand, and then by that of the result.
        let opcodes = match op {
            FloatExtend => return self.plain(id, F2_conv_sf2df, [operand]),
            FloatTruncate => return self.plain(id, F2_conv_df2sf, [operand]),
            SignedToFloat => [[F2_conv_w2sf, F2_conv_w2df], [F2_conv_d2sf, F2_conv_d2df]],
            UnsignedToFloat => [[F2_conv_uw2sf, F2_conv_uw2df], [F2_conv_ud2sf, F2_conv_ud2df]],
            FloatToSigned | FloatToSignedUnchecked => {
                [[F2_conv_sf2w_chop, F2_conv_sf2d_chop], [F2_conv_df2w_chop, F2_conv_df2d_chop]]
            }
            FloatToUnsigned | FloatToUnsignedUnchecked => {
                [[F2_conv_sf2uw_chop, F2_conv_sf2ud_chop], [F2_conv_df2uw_chop, F2_conv_df2ud_chop]]
            }
            _ => unreachable!("{op} is no conversion of floats"),
        };
        let (from_pair, to_pair) = (is_pair(self.dag.ty(operand)), is_pair(self.dag.ty(id)));
        let opcode = opcodes[usize::from(from_pair)][usize::from(to_pair)];
        if !matches!(op, FloatToSigned | FloatToUnsigned) {
            return self.plain(id, opcode, [operand]);
        }
        // The instruction saturates, but gives all ones for a NaN.
        let float = self.any(operand);
        let converted = Use(self.step(opcode, [float]));
        let is_nan = Use(self.step(if from_pair { F2_dfcmpuo } else { F2_sfcmpuo }, [float, float]));
        if to_pair {
            let zero = self.temp(self.dag.ty(id));
            self.emit(Inst::PairConstant { dst: zero, value: 0 });
            self.define(id, C2_vmux, [is_nan, Use(zero), converted]);
        } else {
            self.define(id, C2_muxri, [is_nan, Imm(0), converted]);
        }
    }
}
