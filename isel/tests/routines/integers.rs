//! Quotients and remainders against Rust's.

use crate::{Guest, LITTLE_32, Random};

const RANDOM_CASES: usize = 1500;

fn check(width: u32, [udiv, urem, sdiv, srem]: [&str; 4]) {
    let mask = u64::MAX >> (u64::BITS - width);
    let signed = |bits: u64| ((bits << (u64::BITS - width)) as i64) >> (u64::BITS - width);
    let powers = [1, 2, 3, 16, width / 2, width - 2, width - 1].map(|power| 1_u64 << power);
    let edges: Vec<_> =
        powers.iter().flat_map(|&it| [it - 1, it, it + 1]).chain([0, mask - 1, mask]).collect();
    let mut cases: Vec<_> = edges.iter().flat_map(|&n| edges.iter().map(move |&d| (n, d))).collect();
    let mut random = Random::new();
    for _ in 0..RANDOM_CASES {
        let (n, d) = (random.bits(width), random.bits(width).max(1));
        let multiple = n - n % d;
        cases.push((random.pick(&[n, multiple, multiple.saturating_sub(1)]), d));
    }

    let mut guest = Guest::new(LITTLE_32);
    for (n, d) in cases.into_iter().filter(|&(_, d)| d != 0) {
        let (quotient, remainder) = (signed(n).wrapping_div(signed(d)), signed(n).wrapping_rem(signed(d)));
        for (name, expected) in
            [(udiv, n / d), (urem, n % d), (sdiv, quotient as u64), (srem, remainder as u64)]
        {
            assert_eq!(guest.call(name, &[n, d]), expected & mask, "{name}({n:#x}, {d:#x})");
        }
    }
}

#[test]
fn divides_32_bits() {
    check(32, ["__udivsi3", "__umodsi3", "__divsi3", "__modsi3"]);
}

#[test]
fn divides_64_bits() {
    check(64, ["__udivdi3", "__umoddi3", "__divdi3", "__moddi3"]);
}

#[test]
fn a_zero_divisor_does_not_hang() {
    let mut guest = Guest::new(LITTLE_32);
    guest.interpreter.set_budget(Some(100));
    assert_eq!(guest.call("__hexagon_udivdi3", &[1 << 40, 0]), u64::MAX);
}

#[test]
fn shifts_64_bits() {
    let (mut guest, mut random) = (Guest::new(LITTLE_32), Random::new());
    for count in 0..u64::BITS.into() {
        let x = random.bits(u64::BITS);
        assert_eq!(guest.call("__ashldi3", &[x, count]), x << count);
        assert_eq!(guest.call("__lshrdi3", &[x, count]), x >> count);
        assert_eq!(guest.call("__ashrdi3", &[x, count]) as i64, x as i64 >> count);
    }
}

#[test]
fn reports_whether_a_product_wraps() {
    let mut guest = Guest::new(LITTLE_32);
    for (a, b) in [(-3, 5), (i64::MIN, -1), (1 << 32, -1 << 31), (1 << 32, 1 << 31)] {
        let ((product, wraps), flag) = (i64::overflowing_mul(a, b), guest.place(&[0xff; 4]));
        assert_eq!(guest.call("__mulodi4", &[a as u64, b as u64, flag]) as i64, product);
        assert_eq!(guest.read(flag, 4), i32::from(wraps).to_le_bytes());
    }
}
