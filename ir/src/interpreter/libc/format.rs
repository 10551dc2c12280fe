//! The conversions of `printf`, all but `%a`, `%n`, wide characters and `long double`.
//!
//! Where C leaves the text open, as for `%p` and NaN, it is that of glibc.

use super::{Guest, INT_BITS, Reason, sign_extend};
use crate::interpreter::stop::fault;

/// The limit on a width or a precision.
const MAX_FIELD: usize = 60_000;
/// The limit on the text of one call.
const MAX_TEXT: usize = 1 << 28;
const DEFAULT_PRECISION: usize = 6;
/// `%g` writes an exponent for numbers below 10 to this power.
const LEAST_PLAIN_EXPONENT: i32 = -4;

/// What comes between a `%` and its conversion letter.
#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    int_bits: u32,
}

/// A converted value before padding, since zeros go between the two parts.
struct Field {
    prefix: &'static str,
    body: Vec<u8>,
    takes_zeros: bool,
}

/// Takes the format and its arguments from the guest.
pub(super) fn format(guest: &mut dyn Guest) -> Result<Vec<u8>, Reason> {
    let format = guest.next_string()?;
    let (mut rest, mut text) = (&format[..], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let spec = Spec::parse(&mut rest, guest)?;
        let Some(&letter) = rest.split_off_first() else {
            fault!("a printf format ends inside a conversion")
        };
        spec.pad(spec.convert(letter, guest)?, &mut text);
        if text.len() > MAX_TEXT {
            fault!("printf makes more than {MAX_TEXT} bytes");
        }
    }
    Ok(text)
}

fn skip(rest: &mut &[u8], prefix: &str) -> bool {
    rest.strip_prefix(prefix.as_bytes()).map(|after| *rest = after).is_some()
}

/// A width or a precision: digits, or `*` for an argument.
fn parse_count(rest: &mut &[u8], guest: &mut dyn Guest) -> Result<i64, Reason> {
    let mut count = 0_i64;
    if skip(rest, "*") {
        count = guest.next_signed(INT_BITS)?;
    } else {
        while let [digit @ b'0'..=b'9', after @ ..] = *rest {
            count = count.saturating_mul(10).saturating_add((digit - b'0').into());
            *rest = after;
        }
    }
    if count.unsigned_abs() > MAX_FIELD as u64 {
        fault!("a printf width or precision of {count} is past the limit of {MAX_FIELD}");
    }
    Ok(count)
}

impl Spec {
    fn parse(rest: &mut &[u8], guest: &mut dyn Guest) -> Result<Spec, Reason> {
        let mut spec = Spec::default();
        while let [flag, after @ ..] = *rest {
            match flag {
                b'-' => spec.left = true,
                b'+' => spec.plus = true,
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'0' => spec.zeros = true,
                _ => break,
            }
            *rest = after;
        }
        let width = parse_count(rest, guest)?;
        spec.left |= width < 0;
        spec.width = width.unsigned_abs() as usize;
        if skip(rest, ".") {
            spec.precision = parse_count(rest, guest)?.try_into().ok();
        }
        let word = guest.pointer_bits();
        let lengths = [("hh", 8), ("h", 16), ("ll", 64), ("j", 64), ("l", word), ("z", word), ("t", word)];
        spec.int_bits =
            lengths.into_iter().find(|(name, _)| skip(rest, name)).map_or(INT_BITS, |(_, bits)| bits);
        Ok(spec)
    }

    fn convert(&self, letter: u8, guest: &mut dyn Guest) -> Result<Field, Reason> {
        let text = |body: Vec<u8>| Field { prefix: "", body, takes_zeros: false };
        Ok(match letter {
            b'%' => text(vec![b'%']),
            b'c' if self.int_bits == INT_BITS => text(vec![guest.next_int(INT_BITS)? as u8]),
            b's' if self.int_bits == INT_BITS => {
                let address = guest.next_word()?;
                text(guest.string(address, self.precision.map_or(u64::MAX, |limit| limit as u64))?)
            }
            b'p' => match guest.next_word()? {
                0 => text("(nil)".into()),
                address => self.digits("0x", format!("{address:x}")),
            },
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                self.integer(letter, guest.next_int(self.int_bits.max(INT_BITS))?)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => self.float(letter, guest.next_float(u64::BITS)?),
            _ => fault!("printf does not support this use of `{}` in a conversion", letter.escape_ascii()),
        })
    }

    fn sign(&self, negative: bool) -> &'static str {
        match negative {
            true => "-",
            false if self.plus => "+",
            false if self.space => " ",
            false => "",
        }
    }

    fn integer(&self, letter: u8, argument: u64) -> Field {
        let signed = sign_extend(argument, self.int_bits);
        let unsigned = argument & (u64::MAX >> (u64::BITS - self.int_bits));
        let base_prefix = |prefix| if self.alternate && unsigned != 0 { prefix } else { "" };
        let mut field = match letter {
            b'u' => self.digits("", unsigned.to_string()),
            b'o' => self.digits("", format!("{unsigned:o}")),
            b'x' => self.digits(base_prefix("0x"), format!("{unsigned:x}")),
            b'X' => self.digits(base_prefix("0X"), format!("{unsigned:X}")),
            _ => self.digits(self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        if letter == b'o' && self.alternate && !field.body.starts_with(b"0") {
            field.body.insert(0, b'0');
        }
        field
    }

    /// The precision is the least number of digits, so zero may have none.
    fn digits(&self, prefix: &'static str, digits: String) -> Field {
        let body = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        Field { prefix, body: body.into(), takes_zeros: self.precision.is_none() }
    }

    fn float(&self, letter: u8, number: f64) -> Field {
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(DEFAULT_PRECISION));
        let (mut digits, exponent) = match letter.to_ascii_lowercase() {
            _ if number.is_nan() => ("nan".into(), None),
            _ if number.is_infinite() => ("inf".into(), None),
            b'f' => (format!("{magnitude:.precision$}"), None),
            b'e' => {
                let (digits, exponent) = scientific(magnitude, precision);
                (digits, Some(exponent))
            }
            _ => self.general(magnitude, precision.max(1)),
        };
        if self.alternate && number.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        if let Some(exponent) = exponent {
            digits += &format!("e{exponent:+03}");
        }
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        Field {
            prefix: self.sign(number.is_sign_negative()),
            body: digits.into(),
            takes_zeros: number.is_finite(),
        }
    }

    /// The digits of `%g`, and the exponent if one is written.
    fn general(&self, magnitude: f64, significant: usize) -> (String, Option<i32>) {
        let (mut digits, exponent) = scientific(magnitude, significant - 1);
        let is_plain = (LEAST_PLAIN_EXPONENT..significant as i32).contains(&exponent);
        if is_plain {
            digits = format!("{magnitude:.*}", (significant as i32 - 1 - exponent) as usize);
        }
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, (!is_plain).then_some(exponent))
    }

    fn pad(&self, field: Field, text: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(field.prefix.len() + field.body.len());
        let (prefix, body) = (field.prefix.as_bytes(), &field.body[..]);
        text.extend(if self.left {
            [prefix, body, &vec![b' '; missing]].concat()
        } else if self.zeros && field.takes_zeros {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix, body].concat()
        });
    }
}

/// One digit before the point, `precision` after it, and the power of ten.
fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is a number"))
}
