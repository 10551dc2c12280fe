//! Formats text as C's `printf` does, from a buffer that has each argument at its natural alignment.

use super::HostCall;
use crate::ptx::MemoryError;

/// A width or precision is cut to this, so that one call cannot take all of the host's memory.
const MAX_FIELD: usize = 4096;
const DEFAULT_PRECISION: usize = 6;

#[derive(Default)]
struct Specification {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    bits: u32,
}

struct Printer<'c, 'a> {
    call: &'c mut HostCall<'a>,
    next_argument: u64,
    arguments_taken: u64,
    text: Vec<u8>,
}

/// Returns the text, and how many arguments it took.
pub fn format(call: &mut HostCall<'_>, format: u64, arguments: u64) -> Result<(Vec<u8>, u64), MemoryError> {
    let format = call.read_string(format)?;
    let mut printer = Printer { call, next_argument: arguments, arguments_taken: 0, text: Vec::new() };
    let mut rest = &format[..];
    while let Some(&byte) = rest.split_off_first() {
        if byte == b'%' {
            let specification = printer.specification(&mut rest)?;
            printer.convert(rest.split_off_first().copied().unwrap_or(b'%'), specification)?;
        } else {
            printer.text.push(byte);
        }
    }
    Ok((printer.text, printer.arguments_taken))
}

fn take_while<'f>(rest: &mut &'f [u8], allowed: &[u8]) -> &'f [u8] {
    let length = rest.iter().take_while(|byte| allowed.contains(byte)).count();
    rest.split_off(..length).unwrap_or_default()
}

impl Printer<'_, '_> {
    fn argument(&mut self, bits: u32) -> Result<u64, MemoryError> {
        let (size, mut bytes) = (u64::from(bits.max(32) / 8), [0; 8]);
        let address = self.next_argument.checked_next_multiple_of(size).unwrap_or_default();
        self.call.read(address, &mut bytes[..size as usize])?;
        (self.next_argument, self.arguments_taken) = (address + size, self.arguments_taken + 1);
        Ok(u64::from_le_bytes(bytes))
    }

    fn number(&mut self, rest: &mut &[u8]) -> Result<i32, MemoryError> {
        if !take_while(rest, b"*").is_empty() {
            return Ok(self.argument(32)? as i32);
        }
        let digits = take_while(rest, b"0123456789").iter();
        Ok(digits.fold(0, |value: i32, digit| value.saturating_mul(10).saturating_add((digit - b'0').into())))
    }

    fn specification(&mut self, rest: &mut &[u8]) -> Result<Specification, MemoryError> {
        let (mut flags, width) = (take_while(rest, b"-+ #0").to_vec(), self.number(rest)?);
        flags.extend((width < 0).then_some(b'-'));
        let precision =
            if take_while(rest, b".").is_empty() { None } else { usize::try_from(self.number(rest)?).ok() };
        let bits = match take_while(rest, b"hljztL") {
            b"hh" => 8,
            b"h" => 16,
            b"" => 32,
            _ => 64,
        };
        Ok(Specification { flags, width: (width.unsigned_abs() as usize).min(MAX_FIELD), precision, bits })
    }

    fn convert(&mut self, conversion: u8, mut specification: Specification) -> Result<(), MemoryError> {
        let (prefix, mut body, pads_with_zeros) = match conversion {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let (prefix, digits) = specification.integer(conversion, self.argument(specification.bits)?);
                (prefix, digits.into_bytes(), specification.precision.is_none())
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let value = f64::from_bits(self.argument(64)?);
                let (prefix, digits) = specification.float(conversion.to_ascii_lowercase(), value);
                (prefix, digits.into_bytes(), value.is_finite())
            }
            b'c' => (String::new(), vec![self.argument(32)? as u8], false),
            b'p' => match self.argument(64)? {
                0 => (String::new(), b"(nil)".to_vec(), false),
                address => ("0x".to_owned(), format!("{address:x}").into_bytes(), true),
            },
            b's' => match self.argument(64)? {
                0 => (String::new(), b"(null)".to_vec(), false),
                address => (
                    String::new(),
                    self.call.read_prefix(address, specification.precision.unwrap_or(usize::MAX))?,
                    false,
                ),
            },
            _ => {
                specification = Specification::default();
                (String::new(), if conversion == b'%' { vec![b'%'] } else { vec![b'%', conversion] }, false)
            }
        };
        let mut prefix = prefix.into_bytes();
        if b"XFEGA".contains(&conversion) {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        let padding = |byte: u8| vec![byte; specification.width.saturating_sub(prefix.len() + body.len())];
        let pieces = match (specification.has(b'-'), pads_with_zeros && specification.has(b'0')) {
            (true, _) => [&prefix[..], &body, &padding(b' ')].concat(),
            (_, true) => [&prefix[..], &padding(b'0'), &body].concat(),
            _ => [&padding(b' ')[..], &prefix, &body].concat(),
        };
        self.text.extend(pieces);
        Ok(())
    }
}

impl Specification {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")]
            .iter()
            .find(|(applies, _)| *applies)
            .map_or("", |(_, sign)| sign)
    }

    fn integer(&self, conversion: u8, bits: u64) -> (String, String) {
        let junk = u64::BITS - self.bits;
        let (unsigned, signed) = (bits << junk >> junk, (bits << junk) as i64 >> junk);
        let (prefix, digits) = match conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let least = self.precision.unwrap_or(1).min(MAX_FIELD);
        let digits = format!("{:0>least$}", digits.trim_start_matches('0'));
        let needs_zero = conversion == b'o' && self.has(b'#') && !digits.starts_with('0');
        (if needs_zero { "0" } else { prefix }.to_owned(), digits)
    }

    fn float(&self, conversion: u8, value: f64) -> (String, String) {
        let (sign, magnitude) = (self.sign(value.is_sign_negative()), value.abs());
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION).min(MAX_FIELD);
        let (mut digits, suffix) = match conversion {
            _ if !value.is_finite() => {
                return (sign.to_owned(), if value.is_nan() { "nan" } else { "inf" }.to_owned());
            }
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(magnitude, precision)),
            b'a' => hexadecimal(magnitude, self.precision),
            _ => general(magnitude, precision.max(1)),
        };
        let is_trimmed =
            conversion == b'g' && !self.has(b'#') || conversion == b'a' && self.precision.is_none();
        if is_trimmed && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        (sign.to_owned() + if conversion == b'a' { "0x" } else { "" }, digits + &suffix)
    }
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("it has an exponent");
    (digits.to_owned(), exponent.parse().expect("it is a number"))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(magnitude: f64, significant: usize) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    if !(-4..significant as i32).contains(&exponent) {
        return with_exponent((digits, exponent));
    }
    (format!("{magnitude:.*}", (significant as i32 - 1 - exponent) as usize), String::new())
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let field = (magnitude.to_bits() >> (4 * FRACTION_DIGITS)) as i32;
    let exponent = if magnitude == 0.0 { 0 } else { field.max(1) - (f64::MAX_EXP - 1) };
    let wanted = precision.unwrap_or(FRACTION_DIGITS).min(MAX_FIELD);
    let kept = wanted.min(FRACTION_DIGITS);
    let units = (magnitude / 2_f64.powi(exponent) * 16_f64.powi(kept as i32)).round_ties_even() as u64;
    let mut digits = format!("{units:0width$x}", width = kept + 1) + &"0".repeat(wanted - kept);
    if wanted > 0 {
        digits.insert(1, '.');
    }
    (digits, format!("p{exponent:+}"))
}
