//! Floating point and its flags, against the manual and against software floats.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use sedge_emulators::Processor;
use sedge_emulators::processor::Exit;
use sedge_emulators::spu::{FPSCR, evaluate};
use sedge_isa::spu::Opcode;

use crate::random::Random;
use crate::{Guest, quadword};

const ONE: u32 = 1_f32.to_bits();
const SIGN: u32 = 1 << 31;
const LEAST: u32 = f32::MIN_POSITIVE.to_bits();
const TWO_TO_128: u32 = 0x7f80_0000;
const GREATEST: u32 = !SIGN;

const DIFFERENT: u32 = 1;
const UNDERFLOW: u32 = 2 | DIFFERENT;
const OVERFLOW: u32 = 4 | DIFFERENT;

impl Guest {
    /// Runs the first instruction on $4, $5 and $3, and gives $3 and FPSCR.
    fn compute(&mut self, operands: [u128; 3], status: u128) -> [u128; 2] {
        [4, 5, 3].into_iter().zip(operands).for_each(|(index, value)| self.spu.set_register(index, value));
        self.spu.set_register(FPSCR, status);
        self.spu.set_pc(0);
        assert_eq!(self.run(1), Exit::Budget);
        [3, FPSCR].map(|index| self.spu.register(index))
    }
}

#[test]
fn singles_truncate_saturate_and_flush() {
    let bits = f32::to_bits;
    for (instruction, operands, result, flags) in [
        ("fa $3,$4,$5", [ONE, bits(-1e-30), 0], ONE - 1, 0),
        ("fa $3,$4,$5", [SIGN, SIGN, 0], 0, 0),
        ("fa $3,$4,$5", [ONE, LEAST - 1, 0], ONE, DIFFERENT),
        ("fs $3,$4,$5", [TWO_TO_128, LEAST, 0], f32::MAX.to_bits(), DIFFERENT),
        ("fs $3,$4,$5", [LEAST + 1, LEAST, 0], 0, UNDERFLOW),
        ("fm $3,$4,$5", [TWO_TO_128, bits(-3.0), 0], SIGN | GREATEST, OVERFLOW),
        ("fm $3,$4,$5", [GREATEST, 0, 0], 0, DIFFERENT),
        ("fma $3,$4,$5,$3", [LEAST, LEAST | SIGN, LEAST], 0, UNDERFLOW),
        ("fms $3,$4,$5,$3", [bits(2.0), bits(3.0), bits(10.0)], bits(-4.0), 0),
        ("fnms $3,$4,$5,$3", [bits(2.0), bits(3.0), bits(10.0)], bits(4.0), 0),
        ("fceq $3,$4,$5", [SIGN, LEAST - 1, 0], !0, 0),
        ("fcgt $3,$4,$5", [GREATEST, TWO_TO_128, 0], !0, 0),
        ("fcgt $3,$4,$5", [bits(-2.0), bits(-1.0), 0], 0, 0),
        ("fcmgt $3,$4,$5", [bits(-2.0), ONE, 0], !0, 0),
        ("fcmeq $3,$4,$5", [bits(-1.0), ONE, 0], !0, 0),
        ("cflts $3,$4,2", [bits(-1.9), 0, 0], -7_i32 as u32, 0),
        ("cflts $3,$4,0", [GREATEST, 0, 0], i32::MAX as u32, 0),
        ("cfltu $3,$4,31", [bits(1.5), 0, 0], 3 << 30, 0),
        ("cfltu $3,$4,0", [bits(-1.0), 0, 0], 0, 0),
        ("csflt $3,$4,3", [-4_i32 as u32, 0, 0], bits(-0.5), 0),
        ("cuflt $3,$4,32", [!0, 0, 0], ONE - 1, 0),
        ("cuflt $3,$4,127", [1, 0, 0], 0, UNDERFLOW),
    ] {
        let found = Guest::new(instruction).compute(operands.map(|word| quadword([word; 4])), 0);
        assert_eq!(found, [result, flags].map(|word| quadword([word; 4])), "{instruction} of {operands:x?}");
    }
}

/// The result and the flags of one lane of `fma`.
fn truncated_multiply_add(operands: [u32; 3]) -> (u32, u32) {
    let exponent = |bits: u32| (bits >> 23) as u8;
    let [a, b, c] = operands.map(|bits| {
        let digits = if exponent(bits) == 0 { 0 } else { bits % LEAST + LEAST };
        let magnitude = Quad::from_u128(digits.into()).value.scalbn(i32::from(exponent(bits)) - 150);
        if bits & SIGN == 0 { magnitude } else { -magnitude }
    });
    let sum = a.mul_add_r(b, c, Round::TowardZero).value;
    let sign = if sum.is_negative() { SIGN } else { 0 };
    let (result, flags) = match sum.ilogb() {
        _ if sum.is_zero() => (0, 0),
        ..-126 => (0, UNDERFLOW),
        129.. => (sign | GREATEST, OVERFLOW),
        power => (sign | ((power + 127) as u32 * LEAST) | ((sum.to_bits() >> (112 - 23)) as u32 % LEAST), 0),
    };
    let differs = |&bits: &u32| exponent(bits) == u8::MAX || f32::from_bits(bits).is_subnormal();
    (result, flags | u32::from(operands.iter().chain([&result]).any(differs)))
}

#[test]
fn a_multiply_add_of_singles_is_truncated_once() {
    let (mut random, mut guest) = (Random::new(), Guest::new("fma $3,$4,$5,$3"));
    for _ in 0..4000 {
        let mut lanes = [(); 4].map(|()| [(); 3].map(|()| random.float(32) as u32));
        // One unusual lane takes them all the slow way.
        if random.one_in(2) {
            lanes = [lanes[0]; 4];
        }
        let operands = [0, 1, 2].map(|operand| quadword(lanes.map(|lane| lane[operand])));
        let expected = lanes.map(truncated_multiply_add);
        let expected = [expected.map(|lane| lane.0), expected.map(|lane| lane.1)].map(quadword);
        assert_eq!(guest.compute(operands, 0), expected, "{lanes:x?}");
    }
}

/// Here the sum is often too long for a double, or cancels to its last bits.
#[test]
fn singles_of_ordinary_sizes_are_truncated_once_too() {
    let (mut random, mut guest) = (Random::new(), Guest::new("fma $3,$4,$5,$3"));
    for _ in 0..4000 {
        let mut single =
            || random.float(32) as u32 & (SIGN | (LEAST - 1)) | (random.within(80..=195) as u32 * LEAST);
        let [a, b, c] = [single(), single(), single()];
        let c = random.pick(&[c, (-f32::from_bits(a) * f32::from_bits(b)).to_bits()]);
        let (result, flags) = truncated_multiply_add([a, b, c]);
        let found = guest.compute([a, b, c].map(|word| quadword([word; 4])), 0);
        assert_eq!(found, [result, flags].map(|word| quadword([word; 4])), "{:x?}", [a, b, c]);
    }
}

#[test]
fn estimates_have_twelve_good_bits() {
    let mut random = Random::new();
    for _ in 0..500 {
        let x = f32::from_bits(random.below(250 * LEAST) + LEAST) * random.pick(&[1.0, -1.0]);
        let (operand, x) = (quadword([x.to_bits(); 4]), f64::from(x));
        for (opcode, exact) in [(Opcode::Frest, x.recip()), (Opcode::Frsqest, x.abs().sqrt().recip())] {
            let estimate = evaluate(opcode, 0, &[operand]).unwrap();
            let refined = f32::from_bits(evaluate(Opcode::Fi, 0, &[operand, estimate]).unwrap() as u32);
            assert!((f64::from(refined) / exact - 1.0).abs() < 1.0 / 4096.0, "{opcode:?} of {x}");
        }
    }
}

#[test]
fn an_estimate_for_zero_is_flagged_in_its_own_lane() {
    let [result, status] = Guest::new("frest $3,$4").compute([quadword([ONE, 0, ONE, ONE]), 0, 0], 0);
    assert_eq!(((result >> 64) as u32 & TWO_TO_128, status), (TWO_TO_128, 0x400));
}

#[test]
fn the_status_register_keeps_only_its_own_bits() {
    let mut guest = Guest::new("il $3,-1; fscrwr $3; fscrrd $3");
    guest.stop();
    assert_eq!(guest.spu.register(3), quadword([0xf07, 0x3f07, 0x3f07, 0xf07]));
}

const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardPositive, Round::TowardNegative];

type DoubleRule = fn([Double; 3], Round) -> StatusAnd<u128>;

fn bits(result: StatusAnd<Double>) -> StatusAnd<u128> {
    result.map(|value| if value.is_nan() { Double::NAN } else { value }.to_bits())
}

fn negated(result: StatusAnd<Double>) -> StatusAnd<u128> {
    bits(result.map(|value| -value))
}

fn narrowed(result: StatusAnd<Single>) -> StatusAnd<u128> {
    result.map(|value| if value.is_nan() { Single::NAN } else { value }.to_bits() << u32::BITS)
}

#[test]
fn doubles_round_as_ieee_does_in_the_mode_of_their_lane() {
    const INEXACT: u32 = 0x800;
    let rules: [(&str, DoubleRule); _] = [
        ("dfa $3,$4,$5", |[a, b, _], mode| bits(a.add_r(b, mode))),
        ("dfs $3,$4,$5", |[a, b, _], mode| bits(a.sub_r(b, mode))),
        ("dfm $3,$4,$5", |[a, b, _], mode| bits(a.mul_r(b, mode))),
        ("dfma $3,$4,$5", |[a, b, t], mode| bits(a.mul_add_r(b, t, mode))),
        ("dfms $3,$4,$5", |[a, b, t], mode| bits(a.mul_add_r(b, -t, mode))),
        ("dfnma $3,$4,$5", |[a, b, t], mode| negated(a.mul_add_r(b, t, mode))),
        ("dfnms $3,$4,$5", |[a, b, t], mode| negated(a.mul_add_r(b, -t, mode))),
        ("frds $3,$4", |[a, ..], mode| narrowed(a.convert_r(mode, &mut false))),
    ];
    let flushed = |value: Double| if value.is_denormal() { Double::ZERO.copy_sign(value) } else { value };
    let mut random = Random::new();
    for (instruction, rule) in rules {
        let mut guest = Guest::new(instruction);
        for _ in 0..600 {
            let lanes = [(); 2].map(|()| [(); 3].map(|()| u128::from(random.float(64))));
            let modes = [(); 2].map(|()| random.pick(&[0, 0, 0, 1, 2, 3]));
            let operands = [0, 1, 2].map(|operand| lanes[0][operand] << 64 | lanes[1][operand]);
            let [result, status] =
                guest.compute(operands, quadword([modes[0] << 10 | modes[1] << 8, 0, 0, 0]));
            for (lane, operands) in lanes.into_iter().enumerate() {
                let expected =
                    rule(operands.map(Double::from_bits).map(flushed), MODES[modes[lane] as usize]);
                let is_inexact = (status >> (64 - 32 * lane)) as u32 & INEXACT != 0;
                assert_eq!(
                    ((result >> (64 - 64 * lane)) as u64, is_inexact),
                    (expected.value as u64, expected.status.contains(Status::INEXACT)),
                    "{instruction} of {operands:x?} in mode {}",
                    modes[lane]
                );
            }
        }
    }
}

/// Flags that are raised already let the emulator take a shorter way.
#[test]
fn raised_flags_change_neither_a_result_nor_the_other_flags() {
    let mut random = Random::new();
    for instruction in ["dfa $3,$4,$5", "dfm $3,$4,$5", "dfnms $3,$4,$5", "frds $3,$4"] {
        let mut guest = Guest::new(instruction);
        for _ in 0..600 {
            let operands =
                [(); 3].map(|()| u128::from(random.float(64)) << 64 | u128::from(random.float(64)));
            let raised = quadword([0, random.bits() & 0x3f00, random.bits() & 0x3f00, 0]);
            let [result, flags] = guest.compute(operands, 0);
            assert_eq!(
                guest.compute(operands, raised),
                [result, flags | raised],
                "{instruction} of {operands:x?}"
            );
        }
    }
}

#[test]
fn doubles_flag_what_is_unusual() {
    let (quiet, signalling) = (f64::from_bits(0x7ff8 << 48), f64::from_bits(0x7ff1 << 48));
    let single = |value: f32| f64::from_bits(u64::from(value.to_bits()) << u32::BITS);
    for (instruction, operands, result, flags) in [
        ("dfa $3,$4,$5", [f64::MAX, f64::MAX], f64::INFINITY, 0x2800),
        ("dfm $3,$4,$5", [1e-200, -1e-200], -0.0, 0x1800),
        ("dfm $3,$4,$5", [f64::MIN_POSITIVE, 0.5], f64::MIN_POSITIVE / 2.0, 0),
        ("dfm $3,$4,$5", [f64::INFINITY, 1e-310], quiet, 0x500),
        ("dfs $3,$4,$5", [f64::INFINITY, f64::INFINITY], quiet, 0x400),
        ("dfa $3,$4,$5", [1.0, -quiet], quiet, 0x200),
        ("dfa $3,$4,$5", [signalling, 1.0], quiet, 0x600),
        ("frds $3,$4", [1e100, 0.0], single(f32::INFINITY), 0x2800),
        ("fesd $3,$4", [single(-1.5), 0.0], -1.5, 0),
        ("fesd $3,$4", [single(-1e-40), 0.0], -0.0, 0x100),
        ("fesd $3,$4", [single(f32::from_bits(0xff80_0001)), 0.0], quiet, 0x600),
    ] {
        let [a, b] = operands.map(|operand| u128::from(operand.to_bits()));
        let expected = [result.to_bits().into(), quadword([0, 0, flags, 0])];
        assert_eq!(Guest::new(instruction).compute([a, b, 0], 0), expected, "{instruction} of {operands:?}");
    }
}
