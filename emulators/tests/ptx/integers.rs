//! Integer instructions of each type, against arithmetic on 128 bits.

use crate::evaluate;
use crate::random::Random;

const CASES: usize = 100;

#[derive(Clone, Copy)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
}

pub const TYPES: [Integer; 6] = [
    Integer { name: "u16", bits: 16 },
    Integer { name: "s16", bits: 16 },
    Integer { name: "u32", bits: 32 },
    Integer { name: "s32", bits: 32 },
    Integer { name: "u64", bits: 64 },
    Integer { name: "s64", bits: 64 },
];

impl Integer {
    pub fn is_signed(self) -> bool {
        self.name.starts_with('s')
    }

    pub fn number(self, bits: u64) -> i128 {
        let top = bits << (64 - self.bits);
        (if self.is_signed() { i128::from(top as i64) } else { top.into() }) >> (64 - self.bits)
    }
}

/// The second source is sometimes the first, or differs from it in one word.
pub fn cases() -> Vec<[u64; 3]> {
    let mut random = Random::new();
    let case = |_| {
        let [a, b, c] = [(); 3].map(|()| u64::from(random.word()) << 32 | u64::from(random.word()));
        [a, random.pick(&[b, b, b, b >> 32, a, a ^ b >> 32, a ^ b << 32]), c]
    };
    (0..CASES).map(case).collect()
}

/// The meaning gives nothing where the manual leaves the result open.
fn compare(
    instruction: &str,
    ty: Integer,
    widths: &[u32],
    meaning: impl Fn(i128, i128, u64) -> Option<i128>,
) {
    let cases = cases();
    for (&[a, b, c], found) in cases.iter().zip(evaluate(instruction, widths, &cases)) {
        if let Some(expected) = meaning(ty.number(a), ty.number(b), c) {
            assert_eq!(
                found,
                expected as u64 & u64::MAX >> (64 - widths[0]),
                "{instruction} {a:#x}, {b:#x}, {c:#x}"
            );
        }
    }
}

#[test]
fn arithmetic() {
    for ty @ Integer { name, bits } in TYPES {
        let binary = |mnemonic, meaning: &dyn Fn(i128, i128) -> Option<i128>| {
            compare(&format!("{mnemonic}.{name}"), ty, &[bits; 3], |a, b, _| meaning(a, b));
        };
        binary("add", &i128::checked_add);
        binary("sub", &i128::checked_sub);
        binary("div", &i128::checked_div);
        binary("rem", &i128::checked_rem);
        binary("min", &|a, b| Some(a.min(b)));
        binary("max", &|a, b| Some(a.max(b)));
        binary("mul.lo", &|a, b| Some(a.wrapping_mul(b)));
        binary("mul.hi", &|a, b| Some(a.wrapping_mul(b) >> bits));
        let multiply_add = |a: i128, b, c: u64| Some(a.wrapping_mul(b).wrapping_add(c.into()));
        compare(&format!("mad.lo.{name}"), ty, &[bits; 4], multiply_add);
        if bits < 64 {
            compare(&format!("mul.wide.{name}"), ty, &[2 * bits, bits, bits], |a, b, _| Some(a * b));
            compare(&format!("mad.wide.{name}"), ty, &[2 * bits, bits, bits, 2 * bits], multiply_add);
        }
    }
}

#[test]
fn logic() {
    for ty @ Integer { bits, .. } in TYPES.into_iter().filter(|ty| !ty.is_signed()) {
        compare(&format!("and.b{bits}"), ty, &[bits; 3], |a, b, _| Some(a & b));
        compare(&format!("or.b{bits}"), ty, &[bits; 3], |a, b, _| Some(a | b));
        compare(&format!("xor.b{bits}"), ty, &[bits; 3], |a, b, _| Some(a ^ b));
        compare(&format!("not.b{bits}"), ty, &[bits; 2], |a, _, _| Some(!a));
    }
}

#[test]
fn shifts() {
    let counts = (0..70).chain([255, 256, 1 << 31, u32::MAX - 31, u32::MAX]);
    let cases: Vec<_> = cases().iter().zip(counts).map(|(&[a, ..], count)| [a, count.into(), 0]).collect();
    for ty @ Integer { name, bits } in TYPES {
        let [left, right] = [format!("shl.b{bits}"), format!("shr.{name}")]
            .map(|it| evaluate(&it, &[bits, bits, 32], &cases));
        for (nth, &[a, count, _]) in cases.iter().enumerate() {
            let expected = [ty.number(a) << count.min(64), ty.number(a) >> count.min(64)];
            let found = [left[nth], right[nth]].map(|bits| ty.number(bits));
            assert_eq!(found, expected.map(|value| ty.number(value as u64)), "{name} {a:#x}, {count}");
        }
    }
}

#[test]
fn comparisons() {
    for ty @ Integer { name, bits } in TYPES {
        for (relation, orders) in
            [("eq", "="), ("ne", "<>"), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")]
        {
            compare(&format!("setp.{relation}.{name}"), ty, &[1, bits, bits], |a, b, _| {
                Some(orders.contains(['<', '=', '>'][(a.cmp(&b) as i32 + 1) as usize]).into())
            });
        }
    }
}

#[test]
fn conversions() {
    for (to, from) in TYPES.into_iter().flat_map(|to| TYPES.map(|from| (to, from))) {
        compare(&format!("cvt.{}.{}", to.name, from.name), from, &[to.bits, from.bits], |a, _, _| Some(a));
    }
}
