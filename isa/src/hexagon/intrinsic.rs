//! The instruction for each of LLVM's intrinsics that works on registers alone.
//!
//! Most have the tag of their instruction, and take what it reads in the order of its syntax. The others are aliases.

use super::table::Spelling;
use super::{Class, Family, Kind, Opcode, Source};

/// An instruction, and where its operands come from. Those that it writes are the results, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intrinsic {
    pub opcode: Opcode,
    /// One for each operand.
    pub inputs: Vec<Input>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The operand is only written.
    Nothing,
    /// The argument with this index, in a register of the operand's kind.
    Argument(usize),
    /// A pair with this argument in its low half, and anything in its high half.
    LowHalf(usize),
    /// It fits the operand, perhaps with an extender.
    Immediate(i32),
}

/// What is known of an argument. Integers, floats, vectors and pointers differ only in width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub bits: u32,
    pub constant: Option<i32>,
}

/// Each reads on from the intrinsic's name. Arguments are counted from one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IntrinsicError {
    #[error("is not one of Hexagon V67's intrinsics on scalar registers")]
    Unknown,
    #[error("takes {0} arguments")]
    ArgumentCount(usize),
    #[error("needs {wanted} as argument {}", .index + 1)]
    ArgumentType { index: usize, wanted: &'static str },
    #[error("needs a constant as argument {}", .0 + 1)]
    NotConstant(usize),
    #[error("cannot have this constant as argument {}", .0 + 1)]
    OutOfRange(usize),
    #[error("gives {}", .0.join(" and "))]
    Results(Vec<&'static str>),
}

/// Where an operand that is read comes from, before that is checked.
#[derive(Clone, Copy)]
enum Origin {
    Argument(usize),
    LowHalf(usize),
    /// The constant that is this argument, less something.
    Less(usize, i32),
    /// This argument, which is a constant, is left out.
    Dropped(usize),
    Constant(i32),
}

impl Intrinsic {
    /// `name` is a tag such as `A2_addsat`, and `results` has the widths in bits that the caller expects.
    /// A predicate may be 1 bit wide, or 32 with its 8 bits at the bottom.
    pub fn select(name: &str, arguments: &[Argument], results: &[u32]) -> Result<Intrinsic, IntrinsicError> {
        let (opcode, origins) =
            alias(name, arguments).or_else(|| plain(name)).ok_or(IntrinsicError::Unknown)?;
        let count = origins.iter().filter_map(|origin| origin.argument()).max().map_or(0, |last| last + 1);
        if count != arguments.len() {
            return Err(IntrinsicError::ArgumentCount(count));
        }
        let operands = opcode.row().operands();
        let mut origins = origins.into_iter();
        let inputs = operands.iter().map(|operand| match operand.is_read || !operand.is_written {
            true => input(
                operand.kind,
                origins.next().expect("each operand that is read has an origin"),
                arguments,
            ),
            false => Ok(Input::Nothing),
        });
        let inputs = inputs.collect::<Result<_, _>>()?;
        let written = || operands.iter().filter(|operand| operand.is_written).map(|operand| operand.kind);
        if written().count() != results.len()
            || !written().zip(results).all(|(kind, &bits)| holds(kind, bits))
        {
            return Err(IntrinsicError::Results(written().map(describe).collect()));
        }
        Ok(Intrinsic { opcode, inputs })
    }
}

impl Origin {
    fn argument(self) -> Option<usize> {
        match self {
            Origin::Argument(index)
            | Origin::LowHalf(index)
            | Origin::Less(index, _)
            | Origin::Dropped(index) => Some(index),
            Origin::Constant(_) => None,
        }
    }
}

fn plain(name: &str) -> Option<(Opcode, Vec<Origin>)> {
    let opcode = Opcode::named(name)?;
    let row = opcode.row();
    let is_predicate_logic = row.operands().iter().all(|operand| operand.kind == Kind::Predicate);
    let computes = matches!(row.class, Class::Alu32 | Class::Xtype) || is_predicate_logic;
    let has_result = row.operands().first().is_some_and(|operand| operand.is_written);
    let is_simple = row.family == Family::Other && row.guard.is_none() && row.implicit_writes.is_empty();
    if !(computes && has_result && is_simple) {
        return None;
    }
    // An accumulator that is named again, as in `Rx = add(#u8,asl(Rx,#U5))`, takes its place from that.
    let written = Spelling::of_opcode(opcode)?.arguments();
    let written = if written[1..].contains(&written[0]) { &written[1..] } else { written };
    let read = || (0..).zip(row.operands()).filter(|(_, operand)| operand.is_read || !operand.is_written);
    let position = |index| written.iter().position(|&source| source == Source::Operand(index));
    let rank = |index| read().filter(|&(other, _)| position(other) < position(index)).count();
    Some((opcode, read().map(|(index, _)| Origin::Argument(rank(index))).collect()))
}

fn alias(name: &str, arguments: &[Argument]) -> Option<(Opcode, Vec<Origin>)> {
    use Opcode::*;
    use Origin::{Constant, Dropped, Less, LowHalf};
    let [a, b, c] = [0, 1, 2].map(Origin::Argument);
    let last = arguments.last().and_then(|argument| argument.constant);
    let is_zero = last == Some(0);
    let (opcode, origins): (_, &[Origin]) = match name {
        "A2_neg" => (A2_subri, &[Constant(0), a]),
        "A2_not" => (A2_subri, &[Constant(-1), a]),
        "A2_zxtb" => (A2_andir, &[a, Constant(u8::MAX.into())]),
        "A2_tfrp" => (A2_orp, &[a, a]),
        "A2_tfrpi" => (A4_combineii, &[Constant(last.unwrap_or(0) >> (i32::BITS - 1)), a]),
        "A2_addsp" => (A2_addspl, &[LowHalf(0), b]),
        "A2_vaddb_map" => (A2_vaddub, &[a, b]),
        "A2_vsubb_map" => (A2_vsubub, &[a, b]),
        "A4_boundscheck" => (A4_boundscheck_lo, &[LowHalf(0), b]),
        "C2_pxfer_map" => (C2_or, &[a, a]),
        "C2_cmplt" => (C2_cmpgt, &[b, a]),
        "C2_cmpltu" => (C2_cmpgtu, &[b, a]),
        "C2_cmpgei" if last == Some(i32::MIN) => (C2_cmpeq, &[a, a, Dropped(1)]),
        "C2_cmpgei" => (C2_cmpgti, &[a, Less(1, 1)]),
        "C2_cmpgeui" if is_zero => (C2_cmpeq, &[a, a, Dropped(1)]),
        "C2_cmpgeui" => (C2_cmpgtui, &[a, Less(1, 1)]),
        "M2_mpyui" => (M2_mpyi, &[a, b]),
        "M2_mpysmi" => (M2_mpysip, &[a, b]),
        "M2_vrcmpys_s1" => (M2_vrcmpys_s1_l, &[a, LowHalf(1)]),
        "M2_vrcmpys_s1rp" => (M2_vrcmpys_s1rp_l, &[a, LowHalf(1)]),
        "M2_vrcmpys_acc_s1" => (M2_vrcmpys_acc_s1_l, &[a, b, LowHalf(2)]),
        "M7_vdmpy" => (M7_dcmpyrwc, &[a, b]),
        "M7_vdmpy_acc" => (M7_dcmpyrwc_acc, &[a, b, c]),
        "S2_asr_i_r_rnd_goodsyntax" if is_zero => (A2_tfr, &[a, Dropped(1)]),
        "S2_asr_i_p_rnd_goodsyntax" | "S5_vasrhrnd_goodsyntax" if is_zero => (A2_orp, &[a, a, Dropped(1)]),
        "S5_asrhub_rnd_sat_goodsyntax" if is_zero => (S2_vsathub, &[a, Dropped(1)]),
        "S2_asr_i_r_rnd_goodsyntax" => (S2_asr_i_r_rnd, &[a, Less(1, 1)]),
        "S2_asr_i_p_rnd_goodsyntax" => (S2_asr_i_p_rnd, &[a, Less(1, 1)]),
        "S5_vasrhrnd_goodsyntax" => (S5_vasrhrnd, &[a, Less(1, 1)]),
        "S5_asrhub_rnd_sat_goodsyntax" => (S5_asrhub_rnd_sat, &[a, Less(1, 1)]),
        "S2_tableidxb_goodsyntax" => (S2_tableidxb, &[a, b, c, Less(3, 0)]),
        "S2_tableidxh_goodsyntax" => (S2_tableidxh, &[a, b, c, Less(3, 1)]),
        "S2_tableidxw_goodsyntax" => (S2_tableidxw, &[a, b, c, Less(3, 2)]),
        "S2_tableidxd_goodsyntax" => (S2_tableidxd, &[a, b, c, Less(3, 3)]),
        _ => return None,
    };
    Some((opcode, origins.into()))
}

fn input(kind: Kind, origin: Origin, arguments: &[Argument]) -> Result<Input, IntrinsicError> {
    let checked = |index: usize, kind| match holds(kind, arguments[index].bits) {
        true => Ok(index),
        false => Err(IntrinsicError::ArgumentType { index, wanted: describe(kind) }),
    };
    let (index, amount) = match origin {
        Origin::Constant(value) => return Ok(Input::Immediate(value)),
        Origin::LowHalf(index) => return checked(index, Kind::Register).map(Input::LowHalf),
        Origin::Argument(index) if !matches!(kind, Kind::Immediate(_)) => {
            return checked(index, kind).map(Input::Argument);
        }
        Origin::Argument(index) | Origin::Dropped(index) => (index, 0),
        Origin::Less(index, amount) => (index, amount),
    };
    let constant = arguments[checked(index, kind)?].constant.ok_or(IntrinsicError::NotConstant(index))?;
    let value = constant.wrapping_sub(amount);
    if kind.fits(value) || kind.is_extendable() {
        Ok(Input::Immediate(value))
    } else {
        Err(IntrinsicError::OutOfRange(index))
    }
}

fn holds(kind: Kind, bits: u32) -> bool {
    match kind {
        Kind::Pair => bits == u64::BITS,
        Kind::Predicate => bits == 1 || bits == u32::BITS,
        _ => bits == u32::BITS,
    }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Pair => "64 bits",
        Kind::Predicate => "a predicate (i1 or i32)",
        _ => "32 bits",
    }
}
