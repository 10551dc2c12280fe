//! Floating point against Rust's, bit for bit except in a NaN.

macro_rules! tests {
    ($module:ident, $float:ident, $bits:ident, $suffix:literal, $divide:literal) => {
        mod $module {
            use crate::{Guest, LITTLE_32, Random};

            const RANDOM_CASES: usize = 2000;
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            fn edges() -> Vec<$float> {
                let (least, least_normal) = ($float::from_bits(1), $float::MIN_POSITIVE);
                let extremes =
                    [0.0, least, least_normal.next_down(), least_normal, $float::MAX, $float::INFINITY];
                let magnitudes =
                    extremes.into_iter().chain([$float::NAN, 0.5, 1.0, 1.0 + $float::EPSILON, 3.0]);
                magnitudes.flat_map(|it| [it, -it]).collect()
            }

            /// Exponents cluster at both ends and around 1, so that results overflow, underflow and cancel.
            fn any(random: &mut Random) -> $float {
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

            #[track_caller]
            fn check(guest: &mut Guest, name: &str, args: &[$float], expected: $float) {
                let bits: Vec<_> = args.iter().map(|arg| u64::from(arg.to_bits())).collect();
                let found = $float::from_bits(guest.call(name, &bits) as $bits);
                let agree = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
                assert!(agree, "{name}{args:?} is {expected:?}, not {found:?}");
            }

            #[test]
            fn divides() {
                let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
                let mut check = |a, b| check(&mut guest, $divide, &[a, b], a / b);
                edges().into_iter().for_each(|a| edges().into_iter().for_each(|b| check(a, b)));
                // Only subnormal quotients can be ties.
                (1..8).for_each(|count| check($float::from_bits(count), 2.0));
                for _ in 0..RANDOM_CASES {
                    let (a, b) = (any(&mut random), any(&mut random));
                    check(a, b);
                    check(nudged(a * b, &mut random), b);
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
                    edges().into_iter().for_each(|b| edges().into_iter().for_each(|c| check(a, b, c)));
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

tests!(single, f32, u32, "f", "__hexagon_divsf3");
tests!(double, f64, u64, "", "__hexagon_divdf3");
