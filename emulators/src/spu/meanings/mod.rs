//! What each instruction means, as a formula in [`Vectors`].
//!
//! A meaning cannot look at a value or change anything: it gives one [`Effect`]. So the same formulas serve
//! whatever computes vectors and whatever builds code for them. They are all inlined, which leaves the
//! interpreter with one switch and a few host instructions in each arm.

mod lanes;
mod permute;
mod vectors;

use sedge_isa::spu::{Instruction, Opcode};

use self::lanes::SIGN;
pub use self::vectors::{Binary, Unary, Vectors, Words};
use super::float::Routine;

/// An address, a target or a guard is word 0. An address or a target is yet to be wrapped and aligned, and
/// a guard holds if it is not zero.
pub enum Effect<Value> {
    Nothing,
    /// rt gets this.
    Write(Value),
    /// rt gets the result, and FPSCR its flags.
    Float(Routine, [Value; 3]),
    /// rt gets the quadword at this address.
    Load(Value),
    Store(Value),
    Jump(Value),
    JumpIf {
        guard: Value,
        target: Value,
    },
    /// Jumps, and word 0 of rt gets the address of the next instruction.
    Call(Value),
    HaltIf(Value),
    /// It needs more than the registers and the local store.
    System,
}

/// The meaning of an instruction at an address, given what ra, rb, rc and rt hold.
#[inline(always)]
pub fn meaning<V: Vectors>(
    instruction: &Instruction,
    address: u32,
    [a, b, c, t]: [Words<V>; 4],
) -> Effect<Words<V>> {
    use Effect::*;
    use Opcode::*;

    const HALF: i32 = u16::BITS as i32;
    const SINGLE_ONE: i32 = 1_f32.to_bits() as i32;
    const DOUBLE_ONES: u128 = doubles(1.0);
    const DOUBLE_SIGNS: u128 = doubles(-0.0);

    let (i, here) = (instruction.immediate, address as i32);
    Write(match instruction.opcode {
        Lqd => return Load(a + i),
        Lqx => return Load(a + b),
        Lqa => return Load(a.with(i)),
        Lqr => return Load(a.with(here + i)),
        Stqd => return Store(a + i),
        Stqx => return Store(a + b),
        Stqa => return Store(a.with(i)),
        Stqr => return Store(a.with(here + i)),
        Cbd => (a + i).insertion_mask(1),
        Cbx => (a + b).insertion_mask(1),
        Chd => (a + i).insertion_mask(2),
        Chx => (a + b).insertion_mask(2),
        Cwd => (a + i).insertion_mask(4),
        Cwx => (a + b).insertion_mask(4),
        Cdd => (a + i).insertion_mask(8),
        Cdx => (a + b).insertion_mask(8),

        Il | Ila => a.with(i),
        Ilh => a.halves().with(i).words(),
        Ilhu => a.with(i << HALF),
        Iohl => t | a.with(i).low(),
        Fsmbi => a.with(i).expand_bits::<8>().words(),

        A => a + b,
        Ai => a + i,
        Ah => (a.halves() + b.halves()).words(),
        Ahi => (a.halves() + i).words(),
        Sf => b - a,
        Sfi => a.subtracted_from(i),
        Sfh => (b.halves() - a.halves()).words(),
        Sfhi => a.halves().subtracted_from(i).words(),
        Cg => a.carry(b, 0),
        Bg => b.carry(!a, 1),
        Addx => a + b + (t & 1),
        Cgx => a.carry(b, t),
        Sfx => b + !a + (t & 1),
        Bgx => b.carry(!a, t),
        Mpy => a.low_signed() * b.low_signed(),
        Mpyi => a.low_signed() * i,
        Mpyu => a.low() * b.low(),
        Mpyui => a.low() * a.with(i).low(),
        Mpyh => (a.high() * b) << HALF,
        Mpys => (a.low_signed() * b.low_signed()).high_signed(),
        Mpyhh => a.high_signed() * b.high_signed(),
        Mpyhhu => a.high() * b.high(),
        Mpyhha => a.high_signed() * b.high_signed() + t,
        Mpyhhau => a.high() * b.high() + t,
        Mpya => a.low_signed() * b.low_signed() + c,
        Avgb => a.bytes().average(b.bytes()).words(),
        Absdb => a.bytes().distance(b.bytes()).words(),
        Sumb => b.sum_of_bytes() << HALF | a.sum_of_bytes(),
        Cntb => a.bytes().unary(Unary::CountOnes).words(),
        Clz => a.unary(Unary::LeadingZeros),
        Xsbh => a.halves().low_signed().words(),
        Xshw => a.low_signed(),
        Xswd => a.extend_to_doublewords(),

        And => a & b,
        Andi => a & i,
        Andhi => (a.halves() & i).words(),
        Andbi => (a.bytes() & i).words(),
        Or => a | b,
        Ori => a | i,
        Orhi => (a.halves() | i).words(),
        Orbi => (a.bytes() | i).words(),
        Xor => a ^ b,
        Xori => a ^ i,
        Xorhi => (a.halves() ^ i).words(),
        Xorbi => (a.bytes() ^ i).words(),
        Nand => !(a & b),
        Nor => !(a | b),
        Eqv => !(a ^ b),
        Andc => a & !b,
        Orc => a | !b,
        Selb => c.select(b, a),
        Shufb => a.shuffle(b, c.bytes()),
        Fsm => a.expand_bits(),
        Fsmh => a.expand_bits::<16>().words(),
        Fsmb => a.expand_bits::<8>().words(),
        Gb => a.unary(Unary::Gather),
        Gbh => a.halves().unary(Unary::Gather).words(),
        Gbb => a.bytes().unary(Unary::Gather).words(),
        Orx => a.or_across(),

        Shl => a.shift_left(b),
        Shli => a.shift_left(i),
        Shlh => a.halves().shift_left(b.halves()).words(),
        Shlhi => a.halves().shift_left(i).words(),
        Rot => a.rotate_left(b),
        Roti => a.rotate_left(i),
        Roth => a.halves().rotate_left(b.halves()).words(),
        Rothi => a.halves().rotate_left(i).words(),
        Rotm => a.shift_right(b),
        Rotmi => a.shift_right(i),
        Rothm => a.halves().shift_right(b.halves()).words(),
        Rothmi => a.halves().shift_right(i).words(),
        Rotma => a.shift_right_signed(b),
        Rotmai => a.shift_right_signed(i),
        Rotmah => a.halves().shift_right_signed(b.halves()).words(),
        Rotmahi => a.halves().shift_right_signed(i).words(),

        Shlqbi => a.shift_bits_left(b.broadcast()),
        Shlqbii => a.shift_bits_left(i),
        Shlqby => a.shift_bytes_left(b.byte_count()),
        Shlqbyi => a.shift_bytes_left(i),
        Shlqbybi => a.shift_bytes_left(b.bits_as_byte_count()),
        Rotqbi => a.rotate_bits(b.broadcast()),
        Rotqbii => a.rotate_bits(i),
        Rotqby => a.rotate_bytes(b.byte_count()),
        Rotqbyi => a.rotate_bytes(i),
        Rotqbybi => a.rotate_bytes(b.bits_as_byte_count()),
        Rotqmbi => a.shift_bits_right(b.broadcast()),
        Rotqmbii => a.shift_bits_right(i),
        Rotqmby => a.shift_bytes_right(b.byte_count()),
        Rotqmbyi => a.shift_bytes_right(i),
        Rotqmbybi => a.shift_bytes_right(b.bits_as_byte_count()),

        Ceq => a.equals(b),
        Ceqi => a.equals(i),
        Ceqh => a.halves().equals(b.halves()).words(),
        Ceqhi => a.halves().equals(i).words(),
        Ceqb => a.bytes().equals(b.bytes()).words(),
        Ceqbi => a.bytes().equals(i).words(),
        Cgt => a.greater(b),
        Cgti => a.greater(i),
        Cgth => a.halves().greater(b.halves()).words(),
        Cgthi => a.halves().greater(i).words(),
        Cgtb => a.bytes().greater(b.bytes()).words(),
        Cgtbi => a.bytes().greater(i).words(),
        Clgt => a.above(b),
        Clgti => a.above(i),
        Clgth => a.halves().above(b.halves()).words(),
        Clgthi => a.halves().above(i).words(),
        Clgtb => a.bytes().above(b.bytes()).words(),
        Clgtbi => a.bytes().above(i).words(),
        Heq => return HaltIf(a.equals(b)),
        Heqi => return HaltIf(a.equals(i)),
        Hgt => return HaltIf(a.greater(b)),
        Hgti => return HaltIf(a.greater(i)),
        Hlgt => return HaltIf(a.above(b)),
        Hlgti => return HaltIf(a.above(i)),

        Br => return Jump(a.with(here + i)),
        Bra => return Jump(a.with(i)),
        Bi => return Jump(a),
        Brsl => return Call(a.with(here + i)),
        Brasl => return Call(a.with(i)),
        Bisl => return Call(a),
        Brz => return JumpIf { guard: t.equals(0), target: a.with(here + i) },
        Brnz => return JumpIf { guard: t, target: a.with(here + i) },
        Brhz => return JumpIf { guard: t.low().equals(0), target: a.with(here + i) },
        Brhnz => return JumpIf { guard: t.low(), target: a.with(here + i) },
        Biz => return JumpIf { guard: t.equals(0), target: a },
        Binz => return JumpIf { guard: t, target: a },
        Bihz => return JumpIf { guard: t.low().equals(0), target: a },
        Bihnz => return JumpIf { guard: t.low(), target: a },

        Fa => return Float(Routine::Single, [a, a.with(SINGLE_ONE), b]),
        Fs => return Float(Routine::Single, [a, a.with(SINGLE_ONE), b ^ SIGN]),
        Fm => return Float(Routine::Single, [a, b, a.with(0)]),
        Fma => return Float(Routine::Single, [a, b, c]),
        Fms => return Float(Routine::Single, [a, b, c ^ SIGN]),
        Fnms => return Float(Routine::Single, [a ^ SIGN, b, c]),
        Fceq => a.rank().equals(b.rank()),
        Fcgt => a.rank().greater(b.rank()),
        Fcmeq => a.magnitude().equals(b.magnitude()),
        Fcmgt => a.magnitude().greater(b.magnitude()),
        Frest => return Float(Routine::EstimateReciprocal, [a; 3]),
        Frsqest => return Float(Routine::EstimateReciprocalRoot, [a; 3]),
        Fi => return Float(Routine::Interpolate, [a, b, b]),
        Cflts => return Float(Routine::ToSigned, [a, a.with(i), a]),
        Cfltu => return Float(Routine::ToUnsigned, [a, a.with(i), a]),
        Csflt => return Float(Routine::FromSigned, [a, a.with(i), a]),
        Cuflt => return Float(Routine::FromUnsigned, [a, a.with(i), a]),

        Dfa => return Float(Routine::Double, [a, a.constant(DOUBLE_ONES), b]),
        Dfs => return Float(Routine::Double, [a, a.constant(DOUBLE_ONES), b ^ b.constant(DOUBLE_SIGNS)]),
        // Only a zero of the product's own sign leaves every product as it is, in every mode.
        Dfm => return Float(Routine::Double, [a, b, (a ^ b) & a.constant(DOUBLE_SIGNS)]),
        Dfma => return Float(Routine::Double, [a, b, t]),
        Dfms => return Float(Routine::Double, [a, b, t ^ t.constant(DOUBLE_SIGNS)]),
        Dfnma => return Float(Routine::NegatedDouble, [a, b, t]),
        Dfnms => return Float(Routine::NegatedDouble, [a, b, t ^ t.constant(DOUBLE_SIGNS)]),
        Fesd => return Float(Routine::Widen, [a; 3]),
        Frds => return Float(Routine::Narrow, [a; 3]),

        // The Cell has no special registers.
        Mfspr => a.with(0),
        Mtspr | Nop | Lnop | Sync | Syncc | Dsync | Hbr | Hbra | Hbrr | Hbrp => return Nothing,
        Stop | Stopd | Rdch | Rchcnt | Wrch | Iret | Bisled | Fscrrd | Fscrwr => return System,
        Dfceq | Dfcgt | Dfcmeq | Dfcmgt | Dftsv => return System,
    })
}

const fn doubles(value: f64) -> u128 {
    let bits = value.to_bits() as u128;
    bits << u64::BITS | bits
}
