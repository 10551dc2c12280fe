//! The arithmetic that has no operation. A meaning raises its exception before it divides by zero.

pub fn quotient(dividend: i64, divisor: i64, _: i64, _: i64) -> (i64, i64) {
    (dividend.checked_div(divisor).unwrap_or_default(), 0)
}

pub fn remainder(dividend: i64, divisor: i64, _: i64, _: i64) -> (i64, i64) {
    (dividend.checked_rem(divisor).unwrap_or_default(), 0)
}

/// The quotient and the remainder, without sign.
pub fn divide_long(dividend: i64, divisor: i64, _: i64, _: i64) -> (i64, i64) {
    let (dividend, divisor) = (dividend as u64, divisor as u64);
    [dividend.checked_div(divisor), dividend.checked_rem(divisor)]
        .map(|it| it.unwrap_or_default() as i64)
        .into()
}

/// Shifts some bits of the data, lowest first, into the top of the sum.
pub fn crc(sum: i64, data: i64, polynomial: i64, bits: i64) -> (i64, i64) {
    let step = |sum: u32, bit| {
        let shifted = sum >> 1 | ((data >> bit) as u32) << (u32::BITS - 1);
        if sum & 1 == 1 { shifted ^ polynomial as u32 } else { shifted }
    };
    ((0..bits).fold(sum as u32, step).into(), 0)
}
