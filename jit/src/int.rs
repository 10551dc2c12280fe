//! Integers of the widths that Rust has no type for.

use std::fmt;

const RADIX: u32 = 10;

/// An integer of a width that Rust has no type for. It displays as a signed number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    /// As [`Int::to_le_bytes`] gives them.
    bytes: Vec<u8>,
}

impl Int {
    /// Truncates the bytes, or extends them with zeros.
    pub(crate) fn new(width: u32, le_bytes: &[u8]) -> Int {
        let mut bytes = le_bytes.to_vec();
        bytes.resize(width.div_ceil(u8::BITS) as usize, 0);
        let spare_bits = width.next_multiple_of(u8::BITS) - width;
        let top = bytes.last_mut().expect("no integer is empty");
        *top = ((*top << spare_bits).cast_signed() >> spare_bits).cast_unsigned();
        Int { width, bytes }
    }

    /// The width in bits.
    pub fn bits(&self) -> u32 {
        self.width
    }

    /// The value in two's complement, low byte first, sign-extended to whole bytes.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        self.bytes.clone()
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_negative = self.bytes.last().is_some_and(|top| top.cast_signed() < 0);
        // The magnitude of a negative number is its complement, plus one.
        let complement = if is_negative { u8::MAX } else { 0 };
        let mut digits = vec![0];
        for byte in self.bytes.iter().rev() {
            multiply_add(&mut digits, 1 << u8::BITS, (byte ^ complement).into());
        }
        multiply_add(&mut digits, 1, is_negative.into());
        let text: String = digits.iter().rev().filter_map(|&digit| char::from_digit(digit, RADIX)).collect();
        f.pad_integral(!is_negative, "", &text)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width)
    }
}

/// Sets a decimal number, whose low digit comes first, to `digits * factor + addend`.
fn multiply_add(digits: &mut Vec<u32>, factor: u32, addend: u32) {
    let mut carry = addend;
    for digit in digits.iter_mut() {
        carry += *digit * factor;
        (*digit, carry) = (carry % RADIX, carry / RADIX);
    }
    while carry != 0 {
        digits.push(carry % RADIX);
        carry /= RADIX;
    }
}

#[cfg(test)]
mod tests {
    use super::Int;

    #[test]
    fn it_displays_as_rust_does_the_same_signed_number() {
        let patterns =
            [0, 1, 9, 10, 255, 256, -1, -256, i128::MIN, i128::MAX, 10_i128.pow(30), -(3_i128.pow(70))];
        for width in 1..=i128::BITS {
            let spare_bits = i128::BITS - width;
            for bits in patterns.into_iter().chain([1 << (width - 1)]) {
                let (int, value) = (Int::new(width, &bits.to_le_bytes()), bits << spare_bits >> spare_bits);
                assert_eq!(format!("{int} {int:+5}"), format!("{value} {value:+5}"));
            }
        }
    }

    #[test]
    fn short_bytes_are_extended_with_zeros() {
        assert_eq!(Int::new(200, &[u8::MAX; 16]).to_string(), u128::MAX.to_string());
    }
}
