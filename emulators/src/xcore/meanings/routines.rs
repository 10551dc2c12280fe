//! The arithmetic that has no operation. A meaning raises its exception before it divides by zero.

pub fn quotient([dividend, divisor, ..]: [i64; 4]) -> [i64; 2] {
    [dividend.checked_div(divisor).unwrap_or_default(), 0]
}

pub fn remainder([dividend, divisor, ..]: [i64; 4]) -> [i64; 2] {
    [dividend.checked_rem(divisor).unwrap_or_default(), 0]
}

/// The quotient and the remainder, without sign.
pub fn divide_long([dividend, divisor, ..]: [i64; 4]) -> [i64; 2] {
    let (dividend, divisor) = (dividend as u64, divisor as u64);
    [dividend.checked_div(divisor), dividend.checked_rem(divisor)].map(|it| it.unwrap_or_default() as i64)
}

/// Shifts some bits of the data, lowest first, into the top of the sum.
pub fn crc([sum, data, polynomial, bits]: [i64; 4]) -> [i64; 2] {
    let step = |sum: u32, bit| {
        let shifted = sum >> 1 | ((data >> bit) as u32) << (u32::BITS - 1);
        if sum & 1 == 1 { shifted ^ polynomial as u32 } else { shifted }
    };
    [(0..bits).fold(sum as u32, step).into(), 0]
}
