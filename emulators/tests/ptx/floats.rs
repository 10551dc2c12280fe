//! Floating-point instructions in each format and direction, against `rustc_apfloat` and the host's `libm`.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::evaluate;
use crate::integers::{self, Integer};
use crate::random::Random;

const CASES: usize = 256;
const NEAREST: [(&str, Round); 1] = [("rn", Round::NearestTiesToEven)];
const DIRECTIONS: [(&str, Round); 4] =
    [NEAREST[0], ("rz", Round::TowardZero), ("rm", Round::TowardNegative), ("rp", Round::TowardPositive)];

/// A third of them nearly cancel, in a sum or in a multiply-add.
fn cases<F: Float>() -> Vec<[u64; 3]> {
    let mut random = Random::new();
    let case = |_| {
        let [a, b, c] = [(); 3].map(|()| match F::BITS {
            16 if random.one_in(2) => random.float(32) >> 16,
            16 => random.word() as u64 & 0xffff,
            bits => random.float(bits as u32),
        });
        let near = |value: F, last_bits: u32| (-value).to_bits() as u64 ^ u64::from(last_bits);
        match random.below(6) {
            0 => [a, near(float(a), random.below(4)), c],
            1 => [a, b, near((float::<F>(a) * float(b)).value, random.below(2))],
            _ => [a, b, c],
        }
    };
    (0..CASES).map(case).collect()
}

fn float<F: Float>(bits: u64) -> F {
    F::from_bits(bits.into())
}

/// Any NaN will do for another.
fn compare<F: Float>(instruction: &str, widths: &[u32], cases: &[[u64; 3]], meaning: impl Fn([u64; 3]) -> F) {
    for (&case, found) in cases.iter().zip(evaluate(instruction, widths, cases)) {
        let (found, expected) = (float::<F>(found), meaning(case));
        let agree = found.bitwise_eq(expected) || found.is_nan() && expected.is_nan();
        assert!(agree, "{instruction} {case:x?} is {:x}, not {:x}", found.to_bits(), expected.to_bits());
    }
}

fn arithmetic<F: Float>(ty: &str, directions: &[(&str, Round)]) {
    let (cases, bits) = (cases::<F>(), F::BITS as u32);
    for &(direction, round) in directions {
        let check = |mnemonic, sources: usize, meaning: &dyn Fn([F; 3]) -> F| {
            let instruction = format!("{mnemonic}.{direction}.{ty}");
            compare(&instruction, &[bits; 4][..=sources], &cases, |case| meaning(case.map(float)));
        };
        check("add", 2, &|[a, b, _]| a.add_r(b, round).value);
        check("sub", 2, &|[a, b, _]| a.sub_r(b, round).value);
        check("mul", 2, &|[a, b, _]| a.mul_r(b, round).value);
        check("fma", 3, &|[a, b, c]| a.mul_add_r(b, c, round).value);
        if bits > 16 {
            check("div", 2, &|[a, b, _]| a.div_r(b, round).value);
            check("rcp", 1, &|[a, ..]| F::from_u128(1).value.div_r(a, round).value);
        }
    }
}

#[test]
fn arithmetic_rounds_once() {
    arithmetic::<Half>("f16", &NEAREST);
    arithmetic::<BFloat>("bf16", &NEAREST);
    arithmetic::<Single>("f32", &DIRECTIONS);
    arithmetic::<Double>("f64", &DIRECTIONS);
}

#[test]
fn pairs_are_two_halves() {
    let halves = cases::<Half>();
    let (lows, highs) = halves.split_at(CASES / 2);
    let pairs: Vec<_> =
        lows.iter().zip(highs).map(|(low, high)| [0, 1, 2].map(|nth| high[nth] << 16 | low[nth])).collect();
    for ty in ["f16", "bf16"] {
        let singly = evaluate(&format!("fma.rn.{ty}"), &[16; 4], &halves);
        let expected: Vec<_> =
            (0..CASES / 2).map(|nth| singly[CASES / 2 + nth] << 16 | singly[nth]).collect();
        assert_eq!(evaluate(&format!("fma.rn.{ty}x2"), &[32; 4], &pairs), expected);
    }
}

/// The square of the root that is rounded down is at most the number, and that of the one rounded up at least.
fn roots<F: Float>(ty: &str) {
    let is_positive =
        |&[a, ..]: &[u64; 3]| float::<F>(a).is_finite_non_zero() && !float::<F>(a).is_negative();
    let cases: Vec<_> = cases::<F>().into_iter().filter(is_positive).collect();
    let [nearest, inward, down, up] = DIRECTIONS
        .map(|(direction, _)| evaluate(&format!("sqrt.{direction}.{ty}"), &[F::BITS as u32; 2], &cases));
    for (nth, &[a, ..]) in cases.iter().enumerate() {
        let square = |root: u64, round| float::<F>(root).mul_r(float(root), round).value;
        assert!(square(down[nth], Round::TowardPositive) <= float(a), "{ty} {a:x}");
        assert!(square(up[nth], Round::TowardNegative) >= float(a), "{ty} {a:x}");
        assert!(up[nth] - down[nth] <= 1 && inward[nth] == down[nth], "{ty} {a:x}");
        assert!([down[nth], up[nth]].contains(&nearest[nth]), "{ty} {a:x}");
    }
}

#[test]
fn roots_bracket_the_truth() {
    roots::<Single>("f32");
    roots::<Double>("f64");
}

fn comparisons<F: Float>(ty: &str) {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let mut cases = cases::<F>();
    cases.iter_mut().step_by(8).for_each(|case| case[1] = case[0]);
    let relations: [(_, &[_]); 7] = [
        ("eq", &[Equal]),
        ("ne", &[Less, Greater]),
        ("lt", &[Less]),
        ("le", &[Less, Equal]),
        ("gt", &[Greater]),
        ("ge", &[Greater, Equal]),
        ("num", &[Less, Equal, Greater]),
    ];
    let ordered = relations.map(|(name, orders)| (name.to_owned(), orders, false));
    let unordered = relations[..6].iter().map(|&(name, orders)| (format!("{name}u"), orders, true));
    for (name, orders, if_unordered) in
        ordered.into_iter().chain(unordered).chain([("nan".to_owned(), &[][..], true)])
    {
        let found = evaluate(&format!("setp.{name}.{ty}"), &[1, F::BITS as u32, F::BITS as u32], &cases);
        for (&[a, b, _], found) in cases.iter().zip(found) {
            let expected =
                float::<F>(a).partial_cmp(&float(b)).map_or(if_unordered, |order| orders.contains(&order));
            assert_eq!(found == 1, expected, "{name}.{ty} {a:x}, {b:x}");
        }
    }
}

#[test]
fn comparisons_know_nan() {
    comparisons::<Half>("f16");
    comparisons::<Single>("f32");
    comparisons::<Double>("f64");
}

/// Half of the wide numbers are narrow ones, or just at or about the middle of two.
fn between<Wide: FloatConvert<Narrow>, Narrow: FloatConvert<Wide>>(wide: &str, narrow: &str) {
    let (narrows, mut wides) = (cases::<Narrow>(), cases::<Wide>());
    let widen = |[a, ..]: [u64; 3]| -> Wide { float::<Narrow>(a).convert(&mut false).value };
    compare(&format!("cvt.{wide}.{narrow}"), &[Wide::BITS as u32, Narrow::BITS as u32], &narrows, widen);
    let half_unit = 1 << (Wide::PRECISION - Narrow::PRECISION - 1);
    for (nth, case) in wides.iter_mut().enumerate().step_by(2) {
        case[0] =
            widen(narrows[nth]).to_bits() as u64 | [0, half_unit - 1, half_unit, half_unit + 1][nth / 2 % 4];
    }
    for (direction, round) in DIRECTIONS {
        let widths = [Narrow::BITS as u32, Wide::BITS as u32];
        compare(&format!("cvt.{direction}.{narrow}.{wide}"), &widths, &wides, |[a, ..]| -> Narrow {
            float::<Wide>(a).convert_r(round, &mut false).value
        });
    }
}

#[test]
fn conversions_between_formats() {
    between::<Single, Half>("f32", "f16");
    between::<Single, BFloat>("f32", "bf16");
    between::<Double, Half>("f64", "f16");
    between::<Double, Single>("f64", "f32");
}

fn with_integers<F: Float>(ty: &str) {
    let floats: Vec<_> =
        cases::<F>().into_iter().filter(|&[a, ..]| !float::<F>(a).is_nan()).take(CASES / 2).collect();
    for integer @ Integer { name, bits } in integers::TYPES {
        for (direction, round) in DIRECTIONS {
            compare(
                &format!("cvt.{direction}.{ty}.{name}"),
                &[F::BITS as u32, bits],
                &integers::cases(),
                |[a, ..]| F::from_i128_r(integer.number(a), round).value,
            );
            let instruction = format!("cvt.{direction}i.{name}.{ty}");
            for (&[a, ..], found) in
                floats.iter().zip(evaluate(&instruction, &[bits, F::BITS as u32], &floats))
            {
                let least = if integer.is_signed() { -1 << (bits - 1) } else { 0 };
                let whole = float::<F>(a).to_i128_r(128, round, &mut false).value;
                assert_eq!(
                    integer.number(found),
                    whole.clamp(least, least + (1 << bits) - 1),
                    "{instruction} {a:x}"
                );
            }
        }
    }
}

#[test]
fn conversions_with_integers_round_and_saturate() {
    with_integers::<Half>("f16");
    with_integers::<Single>("f32");
    with_integers::<Double>("f64");
}

#[test]
fn approximations_are_within_a_unit() {
    let check = |mnemonic: &str, argument: fn(f32) -> f32, exact: fn(f64) -> f64| {
        let arguments: Vec<_> = (0..CASES).map(|nth| argument((nth as f32 - 127.3) / 128.0)).collect();
        let cases: Vec<_> = arguments.iter().map(|x| [x.to_bits().into(), 0, 0]).collect();
        for (x, found) in
            arguments.into_iter().zip(evaluate(&format!("{mnemonic}.approx.f32"), &[32; 2], &cases))
        {
            let expected = exact(x.into()) as f32;
            assert!((found as u32).abs_diff(expected.to_bits()) <= 1, "{mnemonic} {x}");
        }
    };
    check("ex2", |x| x * 140.0, f64::exp2);
    check("lg2", |x| (x * 120.0).exp2(), f64::log2);
    check("lg2", |x| 1.0 + x / 100.0, f64::log2);
    check("sin", |x| x * 100.0, f64::sin);
    check("cos", |x| x * 100.0, f64::cos);
    check("tanh", |x| x.powi(7) * 12.0, f64::tanh);
    check("rsqrt", |x| (x * 120.0).exp2(), |x| 1.0 / x.sqrt());
}
