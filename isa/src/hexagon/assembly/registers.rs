//! The names of registers.

use crate::hexagon::{CONTROL_NAMES, FP, LR, SP, control, control_number};

/// A register or a pair, by its number or that of its low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    General(u8),
    Pair(u8),
    Predicate(u8),
    Control(u8),
    ControlPair(u8),
}

/// The register that a text starts with, and the length of its name. Whether its number is in range is left open.
pub fn leading(text: &str) -> Option<(Named, usize)> {
    let high = word(text);
    let low = text[high.len()..].strip_prefix(':').map(word).unwrap_or_default();
    match pair(high, low) {
        Some(pair) => Some((pair, high.len() + ":".len() + low.len())),
        None => Some((single(high)?, high.len())),
    }
}

fn word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()]
}

fn single(name: &str) -> Option<Named> {
    let name = name.to_ascii_lowercase();
    let numbered = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
    let low_half = || control_number(&format!("{name}lo"));
    match name.as_str() {
        "sp" => Some(Named::General(SP)),
        "fp" => Some(Named::General(FP)),
        "lr" => Some(Named::General(LR)),
        "upcycle" | "pktcount" | "utimer" => low_half().map(Named::ControlPair),
        _ => (numbered('r').filter(|&number| number <= LR).map(Named::General))
            .or_else(|| numbered('p').filter(|&number| number <= 3).map(Named::Predicate))
            .or_else(|| {
                numbered('c').filter(|&number| usize::from(number) < CONTROL_NAMES.len()).map(Named::Control)
            })
            .or_else(|| control_number(&name).map(Named::Control)),
    }
}

/// `r1:0`, `lr:fp`, `c7:6`, `m1:0`, `lc0:sa0` or `p3:0`.
fn pair(high: &str, low: &str) -> Option<Named> {
    if low.is_empty() {
        return None;
    }
    let stem = high.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let low = single(low).or_else(|| single(&format!("{stem}{low}")))?;
    match (single(high)?, low) {
        (Named::General(high), Named::General(low)) if low % 2 == 0 && high == low + 1 => {
            Some(Named::Pair(low))
        }
        (Named::Control(high), Named::Control(low)) if low % 2 == 0 && high == low + 1 => {
            Some(Named::ControlPair(low))
        }
        (Named::Predicate(3), Named::Predicate(0)) => Some(Named::Control(control::PREDICATES)),
        _ => None,
    }
}
