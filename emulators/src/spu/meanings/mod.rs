//! What each instruction means, as a formula in [`Vectors`].
//!
//! A meaning cannot look at a value, and ends by asking its [`Unit`] for one effect. So the same formulas serve
//! whatever computes vectors and whatever builds code for them. They are all inlined, which leaves the
//! interpreter with one switch and a few host instructions in each arm.

pub mod floats;
mod lanes;
mod permute;
mod vectors;

use sedge_isa::spu::{Instruction, Opcode, SP};

use self::lanes::SIGN;
pub use self::vectors::{Binary, Float, Unary, Vectors, Words};
use super::float::Routine;

/// What runs an instruction.
///
/// An address, a target or a guard is word 0. An address or a target is yet to be wrapped and aligned, and
/// a guard holds if it is not zero.
pub trait Unit<V: Vectors> {
    type Outcome;

    fn vectors(&self) -> V;

    /// That of the instruction.
    fn address(&self) -> u32;

    fn read(&self, register: u8) -> Words<V>;

    fn nothing(&mut self) -> Self::Outcome;

    /// rt gets the value.
    fn write(&mut self, value: Words<V>) -> Self::Outcome;

    /// The same for `$sp`, which has had something added to it.
    fn move_stack(&mut self, value: Words<V>) -> Self::Outcome;

    /// rt gets the result, and FPSCR its flags.
    fn float(&mut self, routine: Routine, operands: [Words<V>; 3]) -> Self::Outcome;

    /// These move a quadword to rt, and from it.
    fn load(&mut self, address: Words<V>) -> Self::Outcome;
    fn store(&mut self, address: Words<V>) -> Self::Outcome;

    fn jump(&mut self, target: Words<V>) -> Self::Outcome;
    fn jump_if(&mut self, guard: Words<V>, target: Words<V>) -> Self::Outcome;

    /// Jumps, and word 0 of rt gets the address of the next instruction.
    fn call(&mut self, target: Words<V>) -> Self::Outcome;

    fn halt_if(&mut self, guard: Words<V>) -> Self::Outcome;

    /// The instruction needs more than the registers and the local store.
    fn system(&mut self) -> Self::Outcome;
}

#[inline(always)]
pub fn perform<V: Vectors, U: Unit<V>>(unit: &mut U, instruction: &Instruction) -> U::Outcome {
    use Opcode::*;

    const HALF: i32 = u16::BITS as i32;
    const SINGLE_ONE: i32 = 1_f32.to_bits() as i32;

    // These are functions so that each arm reads only what it needs.
    let (a, b) = (|| unit.read(instruction.ra), || unit.read(instruction.rb));
    let (c, t) = (|| unit.read(instruction.rc), || unit.read(instruction.rt));
    let words = |value| Words::splat(unit.vectors(), value);
    let i = instruction.immediate;
    let relative = || words(unit.address() as i32 + i);
    let is_on_stack = || instruction.rt == SP && instruction.ra == SP;

    let result = match instruction.opcode {
        Lqd => return unit.load(a() + i),
        Lqx => return unit.load(a() + b()),
        Lqa => return unit.load(words(i)),
        Lqr => return unit.load(relative()),
        Stqd => return unit.store(a() + i),
        Stqx => return unit.store(a() + b()),
        Stqa => return unit.store(words(i)),
        Stqr => return unit.store(relative()),
        Cbd => (a() + i).insertion_mask(1),
        Cbx => (a() + b()).insertion_mask(1),
        Chd => (a() + i).insertion_mask(2),
        Chx => (a() + b()).insertion_mask(2),
        Cwd => (a() + i).insertion_mask(4),
        Cwx => (a() + b()).insertion_mask(4),
        Cdd => (a() + i).insertion_mask(8),
        Cdx => (a() + b()).insertion_mask(8),

        Il | Ila => words(i),
        Ilh => words(0).halves().with(i).words(),
        Ilhu => words(i << HALF),
        Iohl => t() | words(i).low(),
        Fsmbi => words(i).expand_bits::<8>().words(),

        A if is_on_stack() => return unit.move_stack(a() + b()),
        Ai if is_on_stack() => return unit.move_stack(a() + i),
        A => a() + b(),
        Ai => a() + i,
        Ah => (a().halves() + b().halves()).words(),
        Ahi => (a().halves() + i).words(),
        Sf => b() - a(),
        Sfi => a().subtracted_from(i),
        Sfh => (b().halves() - a().halves()).words(),
        Sfhi => a().halves().subtracted_from(i).words(),
        Cg => a().carry(b(), 0),
        Bg => b().carry(!a(), 1),
        Addx => a() + b() + (t() & 1),
        Cgx => a().carry(b(), t()),
        Sfx => b() + !a() + (t() & 1),
        Bgx => b().carry(!a(), t()),
        Mpy => a().low_signed() * b().low_signed(),
        Mpyi => a().low_signed() * i,
        Mpyu => a().low() * b().low(),
        Mpyui => a().low() * words(i).low(),
        Mpyh => (a().high() * b()) << HALF,
        Mpys => (a().low_signed() * b().low_signed()).high_signed(),
        Mpyhh => a().high_signed() * b().high_signed(),
        Mpyhhu => a().high() * b().high(),
        Mpyhha => a().high_signed() * b().high_signed() + t(),
        Mpyhhau => a().high() * b().high() + t(),
        Mpya => a().low_signed() * b().low_signed() + c(),
        Avgb => a().bytes().average(b().bytes()).words(),
        Absdb => a().bytes().distance(b().bytes()).words(),
        Sumb => b().sum_of_bytes() << HALF | a().sum_of_bytes(),
        Cntb => a().bytes().unary(Unary::CountOnes).words(),
        Clz => a().unary(Unary::LeadingZeros),
        Xsbh => a().halves().low_signed().words(),
        Xshw => a().low_signed(),
        Xswd => a().extend_to_doublewords(),

        And => a() & b(),
        Andi => a() & i,
        Andhi => (a().halves() & i).words(),
        Andbi => (a().bytes() & i).words(),
        Or => a() | b(),
        Ori => a() | i,
        Orhi => (a().halves() | i).words(),
        Orbi => (a().bytes() | i).words(),
        Xor => a() ^ b(),
        Xori => a() ^ i,
        Xorhi => (a().halves() ^ i).words(),
        Xorbi => (a().bytes() ^ i).words(),
        Nand => !(a() & b()),
        Nor => !(a() | b()),
        Eqv => !(a() ^ b()),
        Andc => a() & !b(),
        Orc => a() | !b(),
        Selb => c().select(b(), a()),
        Shufb => a().shuffle(b(), c().bytes()),
        Fsm => a().expand_bits(),
        Fsmh => a().expand_bits::<16>().words(),
        Fsmb => a().expand_bits::<8>().words(),
        Gb => a().unary(Unary::Gather),
        Gbh => a().halves().unary(Unary::Gather).words(),
        Gbb => a().bytes().unary(Unary::Gather).words(),
        Orx => a().or_across(),

        Shl => a().shift_left(b()),
        Shli => a().shift_left(i),
        Shlh => a().halves().shift_left(b().halves()).words(),
        Shlhi => a().halves().shift_left(i).words(),
        Rot => a().rotate_left(b()),
        Roti => a().rotate_left(i),
        Roth => a().halves().rotate_left(b().halves()).words(),
        Rothi => a().halves().rotate_left(i).words(),
        Rotm => a().shift_right(b()),
        Rotmi => a().shift_right(i),
        Rothm => a().halves().shift_right(b().halves()).words(),
        Rothmi => a().halves().shift_right(i).words(),
        Rotma => a().shift_right_signed(b()),
        Rotmai => a().shift_right_signed(i),
        Rotmah => a().halves().shift_right_signed(b().halves()).words(),
        Rotmahi => a().halves().shift_right_signed(i).words(),

        Shlqbi => a().shift_bits_left(b().broadcast()),
        Shlqbii => a().shift_bits_left(i),
        Shlqby => a().shift_bytes_left(b().byte_count()),
        Shlqbyi => a().shift_bytes_left(i),
        Shlqbybi => a().shift_bytes_left(b().bits_as_byte_count()),
        Rotqbi => a().rotate_bits(b().broadcast()),
        Rotqbii => a().rotate_bits(i),
        Rotqby => a().rotate_bytes(b().byte_count()),
        Rotqbyi => a().rotate_bytes(i),
        Rotqbybi => a().rotate_bytes(b().bits_as_byte_count()),
        Rotqmbi => a().shift_bits_right(b().broadcast()),
        Rotqmbii => a().shift_bits_right(i),
        Rotqmby => a().shift_bytes_right(b().byte_count()),
        Rotqmbyi => a().shift_bytes_right(i),
        Rotqmbybi => a().shift_bytes_right(b().bits_as_byte_count()),

        Ceq => a().equals(b()),
        Ceqi => a().equals(i),
        Ceqh => a().halves().equals(b().halves()).words(),
        Ceqhi => a().halves().equals(i).words(),
        Ceqb => a().bytes().equals(b().bytes()).words(),
        Ceqbi => a().bytes().equals(i).words(),
        Cgt => a().greater(b()),
        Cgti => a().greater(i),
        Cgth => a().halves().greater(b().halves()).words(),
        Cgthi => a().halves().greater(i).words(),
        Cgtb => a().bytes().greater(b().bytes()).words(),
        Cgtbi => a().bytes().greater(i).words(),
        Clgt => a().above(b()),
        Clgti => a().above(i),
        Clgth => a().halves().above(b().halves()).words(),
        Clgthi => a().halves().above(i).words(),
        Clgtb => a().bytes().above(b().bytes()).words(),
        Clgtbi => a().bytes().above(i).words(),
        Heq => return unit.halt_if(a().equals(b())),
        Heqi => return unit.halt_if(a().equals(i)),
        Hgt => return unit.halt_if(a().greater(b())),
        Hgti => return unit.halt_if(a().greater(i)),
        Hlgt => return unit.halt_if(a().above(b())),
        Hlgti => return unit.halt_if(a().above(i)),

        Br => return unit.jump(relative()),
        Bra => return unit.jump(words(i)),
        Bi => return unit.jump(a()),
        Brsl => return unit.call(relative()),
        Brasl => return unit.call(words(i)),
        Bisl => return unit.call(a()),
        Brz => return unit.jump_if(t().equals(0), relative()),
        Brnz => return unit.jump_if(t(), relative()),
        Brhz => return unit.jump_if(t().low().equals(0), relative()),
        Brhnz => return unit.jump_if(t().low(), relative()),
        Biz => return unit.jump_if(t().equals(0), a()),
        Binz => return unit.jump_if(t(), a()),
        Bihz => return unit.jump_if(t().low().equals(0), a()),
        Bihnz => return unit.jump_if(t().low(), a()),

        Fa => return unit.float(Routine::Single, [a(), words(SINGLE_ONE), b()]),
        Fs => return unit.float(Routine::Single, [a(), words(SINGLE_ONE), b() ^ SIGN]),
        Fm => return unit.float(Routine::Single, [a(), b(), words(0)]),
        Fma => return unit.float(Routine::Single, [a(), b(), c()]),
        Fms => return unit.float(Routine::Single, [a(), b(), c() ^ SIGN]),
        Fnms => return unit.float(Routine::Single, [a() ^ SIGN, b(), c()]),
        Fceq => a().rank().equals(b().rank()),
        Fcgt => a().rank().greater(b().rank()),
        Fcmeq => a().magnitude().equals(b().magnitude()),
        Fcmgt => a().magnitude().greater(b().magnitude()),
        Frest => return unit.float(Routine::EstimateReciprocal, [a(); 3]),
        Frsqest => return unit.float(Routine::EstimateReciprocalRoot, [a(); 3]),
        Fi => return unit.float(Routine::Interpolate, [a(), b(), b()]),
        Cflts => return unit.float(Routine::ToSigned(i), [a(); 3]),
        Cfltu => return unit.float(Routine::ToUnsigned(i), [a(); 3]),
        Csflt => return unit.float(Routine::FromSigned(i), [a(); 3]),
        Cuflt => return unit.float(Routine::FromUnsigned(i), [a(); 3]),

        Dfa => return unit.float(Routine::DoubleSum, [a(), b(), b()]),
        Dfs => return unit.float(Routine::DoubleSum, [a(), b().negated_doubles(), b()]),
        Dfm => return unit.float(Routine::DoubleProduct, [a(), b(), b()]),
        Dfma => return unit.float(Routine::Double, [a(), b(), t()]),
        Dfms => return unit.float(Routine::Double, [a(), b(), t().negated_doubles()]),
        Dfnma => return unit.float(Routine::NegatedDouble, [a(), b(), t()]),
        Dfnms => return unit.float(Routine::NegatedDouble, [a(), b(), t().negated_doubles()]),
        Fesd => return unit.float(Routine::Widen, [a(); 3]),
        Frds => return unit.float(Routine::Narrow, [a(); 3]),

        // The Cell has no special registers.
        Mfspr => words(0),
        Mtspr | Nop | Lnop | Sync | Syncc | Dsync | Hbr | Hbra | Hbrr | Hbrp => return unit.nothing(),
        Stop | Stopd | Rdch | Rchcnt | Wrch | Iret | Bisled | Fscrrd | Fscrwr => return unit.system(),
        Dfceq | Dfcgt | Dfcmeq | Dfcmgt | Dftsv => return unit.system(),
    };
    unit.write(result)
}
