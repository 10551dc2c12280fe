//! Each float instruction as XCore code, which has only integers, against the host's hardware.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::fmt::Debug;

use sedge::{Argument, Engine, Language, Results, Scalar, Target};

const CASES: usize = 600;

/// SplitMix64, which gives the same numbers in every run.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn pick(&mut self, choices: &[u64]) -> u64 {
        choices[self.next() as usize % choices.len()]
    }

    /// Often starts or ends with a run of zeros or ones, since that is where carries and ties are.
    fn bits(&mut self, width: u32) -> u64 {
        let mask = u64::MAX >> (u64::BITS - width);
        let (bits, run) = (self.next(), mask >> (self.next() % u64::from(width)));
        self.pick(&[0, bits, bits, bits & run, bits | run, bits & !run, bits | !run]) & mask
    }
}

trait Number: Scalar + Argument<Self> + Results + Debug {
    const TYPE: &str;

    fn any(random: &mut Random) -> Self;

    /// The same for every NaN.
    fn identity(self) -> u64;
}

macro_rules! floats {
    ($($float:ident $bits:ident),*) => {$(
        impl Number for $float {
            const TYPE: &str = stringify!($float);

            /// Exponents cluster at both ends and around 1, so that results overflow, underflow and cancel.
            fn any(random: &mut Random) -> $float {
                let (bias, fraction_bits) = ($float::MAX_EXP as u64 - 1, $float::MANTISSA_DIGITS - 1);
                let (special, near) = (2 * bias + 1, random.next() % u64::from(u64::BITS + 1));
                let field = random.pick(&[0, near, bias - near, bias, bias, bias + near, special - near, special]);
                let magnitude = $float::from_bits((field << fraction_bits | random.bits(fraction_bits)) as $bits);
                if random.next().is_multiple_of(2) { magnitude } else { -magnitude }
            }

            fn identity(self) -> u64 {
                if self.is_nan() { u64::MAX } else { self.to_bits().into() }
            }
        }
    )*};
}

floats!(f32 u32, f64 u64);

macro_rules! integers {
    ($($integer:ident $name:literal),*) => {$(
        impl Number for $integer {
            const TYPE: &str = $name;

            fn any(random: &mut Random) -> $integer {
                random.bits($integer::BITS) as $integer
            }

            fn identity(self) -> u64 {
                self as u64
            }
        }
    )*};
}

integers!(i32 "i32", u32 "i32", i64 "i64", u64 "i64");

/// The body takes `%a`, `%b` and `%c` to `%result`.
fn check<A: Number, R: Number>(body: &str, expected: impl Fn([A; 3]) -> R) {
    let (from, to) = (A::TYPE, R::TYPE);
    let text = format!("func @f(%a: {from}, %b: {from}, %c: {from}) -> {to} {{\n{body}\nret %result\n}}");
    let engine = Engine::new(Target::XCore).unwrap();
    let module = engine.parse(Language::Sir, "f.sir", &text).unwrap().define().unwrap();
    let (function, mut random) = (module.func::<fn(A, A, A) -> R>("f").unwrap(), Random(0));
    for _ in 0..CASES {
        let args @ [a, b, c] = [(); 3].map(|()| A::any(&mut random));
        let (found, expected) = (function.call(a, b, c).unwrap(), expected(args));
        assert!(found.identity() == expected.identity(), "{body} of {args:?} is {expected:?}, not {found:?}");
    }
}

fn unary<F: Number>(op: &str, expected: fn(F) -> F) {
    check(&format!("%result = {op} {} %a", F::TYPE), |[a, ..]| expected(a));
}

fn binary<F: Number>(op: &str, expected: fn(F, F) -> F) {
    check(&format!("%result = {op} {} %a, %b", F::TYPE), |[a, b, _]| expected(a, b));
}

fn convert<A: Number, R: Number>(op: &str, expected: fn(A) -> R) {
    check(&format!("%result = {op} {} %a to {}", A::TYPE, R::TYPE), |[a, ..]| expected(a));
}

/// Each condition, with the one that holds exactly when it does not.
fn compare<F: Number + PartialOrd>() {
    for (ordered, opposite, orders) in [
        ("oeq", "une", &[Equal][..]),
        ("one", "ueq", &[Less, Greater]),
        ("olt", "uge", &[Less]),
        ("ole", "ugt", &[Less, Equal]),
        ("ogt", "ule", &[Greater]),
        ("oge", "ult", &[Greater, Equal]),
        ("ord", "uno", &[Less, Equal, Greater]),
    ] {
        let holds = |[a, b, _]: [F; 3]| a.partial_cmp(&b).is_some_and(|order| orders.contains(&order));
        let body = |cond| format!("%holds = fcmp {cond} {} %a, %b\n%result = zext i1 %holds to i32", F::TYPE);
        check(&body(ordered), |args| u32::from(holds(args)));
        check(&body(opposite), |args| u32::from(!holds(args)));
    }
}

macro_rules! tests {
    ($module:ident, $float:ident, $resize:literal, $other:ident) => {
        mod $module {
            use super::*;

            #[test]
            fn computes() {
                binary::<$float>("fadd", |a, b| a + b);
                binary::<$float>("fsub", |a, b| a - b);
                binary::<$float>("fmul", |a, b| a * b);
                binary::<$float>("fdiv", |a, b| a / b);
                unary("sqrt", $float::sqrt);
                let fused = format!("%result = fma {} %a, %b, %c", $float::TYPE);
                check(&fused, |[a, b, c]: [$float; 3]| a.mul_add(b, c));
            }

            #[test]
            fn rounds() {
                unary("floor", $float::floor);
                unary("ceil", $float::ceil);
                unary("roundzero", $float::trunc);
                unary("roundeven", $float::round_ties_even);
            }

            #[test]
            fn compares() {
                compare::<$float>();
            }

            #[test]
            fn converts() {
                convert($resize, |x: $float| x as $other);
                convert("sitofp", |n: i32| n as $float);
                convert("uitofp", |n: u32| n as $float);
                convert("sitofp", |n: i64| n as $float);
                convert("uitofp", |n: u64| n as $float);
                convert("fptosi", |x: $float| x as i32);
                convert("fptoui", |x: $float| x as u32);
                convert("fptosi", |x: $float| x as i64);
                convert("fptoui", |x: $float| x as u64);
            }
        }
    };
}

tests!(single, f32, "fpext", f64);
tests!(double, f64, "fptrunc", f32);
