//! Floating point against Rust's, bit for bit except in a NaN.

use crate::{Guest, LITTLE_32, Random};

const RANDOM_CASES: usize = 2000;

macro_rules! tests {
    ($module:ident, $float:ident, $bits:ident, $suffix:literal, $mode:literal) => {
        mod $module {
            use super::*;

            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            pub fn edges() -> Vec<$float> {
                let (least, least_normal) = ($float::from_bits(1), $float::MIN_POSITIVE);
                let extremes =
                    [0.0, least, least_normal.next_down(), least_normal, $float::MAX, $float::INFINITY];
                let least_nan = $float::from_bits($float::INFINITY.to_bits() + 1);
                let others = [$float::NAN, least_nan, 0.5, 1.0, 1.0 + $float::EPSILON, 3.0];
                let magnitudes = extremes.into_iter().chain(others);
                magnitudes.flat_map(|it| [it, -it]).collect()
            }

            /// Exponents cluster at both ends and around 1, so that results overflow, underflow and cancel.
            pub fn any(random: &mut Random) -> $float {
                let (bias, near) = ($float::MAX_EXP as u64 - 1, random.below(FRACTION_BITS.into()));
                let anywhere = random.below(2 * bias + 1);
                let field =
                    random.pick(&[0, near, bias - near, bias, bias + near, 2 * bias - near, anywhere]);
                let magnitude =
                    $float::from_bits((field << FRACTION_BITS | random.bits(FRACTION_BITS)) as $bits);
                random.pick(&[magnitude, -magnitude])
            }

            fn nudged(value: $float, random: &mut Random) -> $float {
                random.pick(&[value.next_down(), value, value.next_up()])
            }

            fn edge_pairs() -> impl Iterator<Item = ($float, $float)> {
                edges().into_iter().flat_map(|a| edges().into_iter().map(move |b| (a, b)))
            }

            pub fn agree(found: $float, expected: $float) -> bool {
                found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan()
            }

            #[track_caller]
            fn check(guest: &mut Guest, name: &str, args: &[$float], expected: $float) {
                let bits: Vec<_> = args.iter().map(|arg| u64::from(arg.to_bits())).collect();
                let found = $float::from_bits(guest.call(name, &bits) as $bits);
                assert!(agree(found, expected), "{name}{args:?} is {expected:?}, not {found:?}");
            }

            #[test]
            fn adds_and_subtracts() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |a, b| {
                    check(&mut guest, concat!("__add", $mode, "3"), &[a, b], a + b);
                    check(&mut guest, concat!("__sub", $mode, "3"), &[a, b], a - b);
                };
                edge_pairs().for_each(|(a, b)| check(a, b));
                for _ in 0..RANDOM_CASES {
                    let a = any(&mut random);
                    check(a, any(&mut random));
                    check(a, nudged(a, &mut random));
                    // Below a power of two, the tie is a quarter of the step above it.
                    let near_tie = (a.next_up() - a) * random.pick(&[0.25, 0.5, 1.5]);
                    check(a, nudged(near_tie, &mut random));
                }
            }

            #[test]
            fn multiplies() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |a, b| check(&mut guest, concat!("__mul", $mode, "3"), &[a, b], a * b);
                edge_pairs().for_each(|(a, b)| check(a, b));
                for _ in 0..RANDOM_CASES {
                    let (a, b) = (any(&mut random), any(&mut random));
                    check(a, b);
                    check(nudged(a / b, &mut random), b);
                    // These products are often ties.
                    check(a, random.pick(&[0.5, 0.75, 1.5, 2.5]));
                }
            }

            #[test]
            fn compares() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |a: $float, b: $float| {
                    let mut check = |relation, expected: i32| {
                        let name = format!("__{relation}{}2", $mode);
                        let found = guest.call(&name, &[a.to_bits().into(), b.to_bits().into()]);
                        assert_eq!(found as i32, expected, "{name}({a:?}, {b:?})");
                    };
                    let order = a.partial_cmp(&b).map(|order| order as i32);
                    ["eq", "ne", "lt", "le"].into_iter().for_each(|it| check(it, order.unwrap_or(1)));
                    ["gt", "ge"].into_iter().for_each(|it| check(it, order.unwrap_or(-1)));
                    check("unord", order.is_none().into());
                };
                edge_pairs().for_each(|(a, b)| check(a, b));
                for _ in 0..RANDOM_CASES / 4 {
                    let a = any(&mut random);
                    check(a, any(&mut random));
                    check(a, nudged(a, &mut random));
                }
            }

            #[test]
            fn converts_from_integers() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |n: u64| {
                    for (name, expected) in [
                        (concat!("__floatsi", $mode), n as i32 as $float),
                        (concat!("__floatunsi", $mode), n as u32 as $float),
                        (concat!("__floatdi", $mode), n as i64 as $float),
                        (concat!("__floatundi", $mode), n as $float),
                    ] {
                        let arg = if name.contains("si") { (n as u32).into() } else { n };
                        assert_eq!(guest.call(name, &[arg]), expected.to_bits().into(), "{name}({arg:#x})");
                    }
                };
                for power in (0..u64::BITS).map(|exponent| 1_u64 << exponent) {
                    let tie = power + (power >> $float::MANTISSA_DIGITS);
                    [power - 1, power, tie, tie + 1, tie.wrapping_neg()].into_iter().for_each(&mut check);
                }
                (0..RANDOM_CASES).for_each(|_| check(random.bits(u64::BITS)));
            }

            #[test]
            fn converts_to_integers() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |x: $float| {
                    for (name, expected) in [
                        (concat!("__fix", $mode, "si"), (x as i32 as u32).into()),
                        (concat!("__fixuns", $mode, "si"), (x as u32).into()),
                        (concat!("__fix", $mode, "di"), x as i64 as u64),
                        (concat!("__fixuns", $mode, "di"), x as u64),
                    ] {
                        assert_eq!(guest.call(name, &[x.to_bits().into()]), expected, "{name}({x:?})");
                    }
                };
                let powers = (0..=u64::BITS).map(|exponent| (1_u128 << exponent) as $float);
                let near_powers = powers.flat_map(|x| [x, -x]).flat_map(|x| [x.next_down(), x, x.next_up()]);
                near_powers.chain(edges()).for_each(&mut check);
                (0..RANDOM_CASES).for_each(|_| check(any(&mut random)));
            }

            #[test]
            fn divides() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |a, b| check(&mut guest, concat!("__div", $mode, "3"), &[a, b], a / b);
                edge_pairs().for_each(|(a, b)| check(a, b));
                // Only subnormal quotients can be ties.
                (1..8).for_each(|count| check($float::from_bits(count), 2.0));
                for _ in 0..RANDOM_CASES {
                    let (a, b) = (any(&mut random), any(&mut random));
                    check(a, b);
                    check(nudged(a * b, &mut random), b);
                }
            }

            #[test]
            fn raises_to_whole_powers() {
                let mut guest = Guest::new(LITTLE_32);
                let exact: [($float, i32, $float); 6] = [
                    (3.0, 13, 1_594_323.0),
                    (-2.0, -5, -0.03125),
                    (7.5, 1, 7.5),
                    ($float::NAN, 0, 1.0),
                    (-1.0, i32::MAX, -1.0),
                    (2.0, i32::MIN, 0.0),
                ];
                for (base, exponent, expected) in exact {
                    let args = [base.to_bits().into(), (exponent as u32).into()];
                    assert_eq!(guest.call(concat!("__powi", $mode, "2"), &args), expected.to_bits().into());
                }
            }

            #[test]
            fn takes_square_roots() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |x: $float| check(&mut guest, concat!("sqrt", $suffix), &[x], x.sqrt());
                edges().into_iter().for_each(&mut check);
                for _ in 0..RANDOM_CASES {
                    let x = any(&mut random);
                    check(x.abs());
                    // The root of this is very near a tie.
                    check(nudged(x * x.next_up(), &mut random));
                }
            }

            #[test]
            fn fuses_multiply_and_add() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check =
                    |a: $float, b, c| check(&mut guest, concat!("fma", $suffix), &[a, b, c], a.mul_add(b, c));
                for a in edges().into_iter().filter(|a| a.is_sign_negative()) {
                    edge_pairs().for_each(|(b, c)| check(a, b, c));
                }
                // The product is a tie, which the least addend breaks.
                for c in [0.0, $float::from_bits(1), -$float::from_bits(1)] {
                    check(1.5, 1.0 + $float::EPSILON, c);
                }
                for _ in 0..RANDOM_CASES {
                    let (a, b) = (any(&mut random), any(&mut random));
                    check(a, b, any(&mut random));
                    check(a, b, nudged(-a * b, &mut random));
                }
            }

            #[test]
            fn rounds_to_whole_numbers() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let last_tie = 1.0 / $float::EPSILON - 0.5;
                let ties =
                    [0.5, 1.5, 2.5, 3.5, last_tie - 1.0, last_tie].into_iter().flat_map(|x: $float| [x, -x]);
                let near_ties = ties.flat_map(|x| [x.next_down(), x, x.next_up()]);
                for x in near_ties.chain(edges()).chain((0..RANDOM_CASES).map(|_| any(&mut random))) {
                    check(&mut guest, concat!("trunc", $suffix), &[x], x.trunc());
                    check(&mut guest, concat!("floor", $suffix), &[x], x.floor());
                    check(&mut guest, concat!("ceil", $suffix), &[x], x.ceil());
                    check(&mut guest, concat!("rint", $suffix), &[x], x.round_ties_even());
                }
            }
        }
    };
}

tests!(single, f32, u32, "f", "sf");
tests!(double, f64, u64, "", "df");

#[test]
fn extends() {
    let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
    for x in single::edges().into_iter().chain((0..RANDOM_CASES).map(|_| single::any(&mut random))) {
        let found = f64::from_bits(guest.call("__extendsfdf2", &[x.to_bits().into()]));
        assert!(double::agree(found, x.into()), "{x:?} is not {found:?}");
    }
}

#[test]
fn truncates() {
    let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
    let mut check = |x: f64| {
        let found = f32::from_bits(guest.call("__truncdfsf2", &[x.to_bits()]) as u32);
        assert!(single::agree(found, x as f32), "{x:?} is not nearest to {found:?}");
    };
    double::edges().into_iter().for_each(&mut check);
    for narrow in single::edges().into_iter().chain((0..RANDOM_CASES).map(|_| single::any(&mut random))) {
        let half_step = (f64::from(narrow) - f64::from(narrow.next_down())) / 2.0;
        let tie = f64::from(narrow) + half_step;
        [narrow.into(), tie.next_down(), tie, tie.next_up()].into_iter().for_each(&mut check);
    }
    (0..RANDOM_CASES).for_each(|_| check(double::any(&mut random)));
}
