//! The instruction for each operation and type of lane, where the processor has one.

use sedge_ir::{BinaryOp, Type, UnaryOp};

use crate::x86_64::Features;
use crate::x86_64::inst::Sse::{self, *};

/// The entry for a type's lanes, from those for 8, 16, 32 and 64 bits.
pub fn by_lane<T: Copy>(ty: Type, entries: [T; 4]) -> T {
    entries[(ty.element_bits() / u8::BITS).checked_ilog2().map_or(0, |index| index.min(3)) as usize]
}

/// The first for a type or a lane of 32 bits, and the second for one of 64.
pub fn by_width(ty: Type, narrow: Sse, wide: Sse) -> Sse {
    if ty.element_bits() == 32 { narrow } else { wide }
}

pub fn unary(features: Features, op: UnaryOp, ty: Type) -> Option<Sse> {
    use UnaryOp::*;
    match op {
        Abs if features.ssse3 => by_lane(ty, [Some(Pabsb), Some(Pabsw), Some(Pabsd), None]),
        Sqrt => Some(by_width(ty, Sqrtps, Sqrtpd)),
        Floor | Ceil | RoundToZero | RoundToEven if features.sse41 => Some(by_width(ty, Roundps, Roundpd)),
        _ => None,
    }
}

pub fn binary(features: Features, op: BinaryOp, ty: Type) -> Option<Sse> {
    use BinaryOp::*;
    let sse41 = |op| features.sse41.then_some(op);
    let entries = match op {
        And => [Some(Pand); 4],
        Or => [Some(Por); 4],
        Xor => [Some(Pxor); 4],
        Add => [Paddb, Paddw, Paddd, Paddq].map(Some),
        Sub => [Psubb, Psubw, Psubd, Psubq].map(Some),
        Mul => [None, Some(Pmullw), sse41(Pmulld), None],
        SMulHigh => [None, Some(Pmulhw), None, None],
        UMulHigh => [None, Some(Pmulhuw), None, None],
        SMin => [sse41(Pminsb), Some(Pminsw), sse41(Pminsd), None],
        SMax => [sse41(Pmaxsb), Some(Pmaxsw), sse41(Pmaxsd), None],
        UMin => [Some(Pminub), sse41(Pminuw), sse41(Pminud), None],
        UMax => [Some(Pmaxub), sse41(Pmaxuw), sse41(Pmaxud), None],
        SAddSat => [Some(Paddsb), Some(Paddsw), None, None],
        UAddSat => [Some(Paddusb), Some(Paddusw), None, None],
        SSubSat => [Some(Psubsb), Some(Psubsw), None, None],
        USubSat => [Some(Psubusb), Some(Psubusw), None, None],
        FAdd => [None, None, Some(Addps), Some(Addpd)],
        FSub => [None, None, Some(Subps), Some(Subpd)],
        FMul => [None, None, Some(Mulps), Some(Mulpd)],
        FDiv => [None, None, Some(Divps), Some(Divpd)],
        _ => return None,
    };
    by_lane(ty, entries)
}

/// Puts a general register in a lane.
pub fn insert(features: Features, ty: Type) -> Option<Sse> {
    let op = by_lane(ty, [Pinsrb, Pinsrw, Pinsrd, Pinsrq]);
    (ty.is_int() && (features.sse41 || op == Pinsrw)).then_some(op)
}

/// Interleaves the first halves of two registers.
pub fn unpack_low(ty: Type) -> Sse {
    by_lane(ty, [Punpcklbw, Punpcklwd, Punpckldq, Punpcklqdq])
}

pub fn unpack_high(ty: Type) -> Sse {
    by_lane(ty, [Punpckhbw, Punpckhwd, Punpckhdq, Punpckhqdq])
}

/// The immediate with which `pshufd` and its kin pick four lanes.
pub const fn picking([a, b, c, d]: [u8; 4]) -> u8 {
    a | b << 2 | c << 4 | d << 6
}
