//! Reads, compares and shows the values of a call.

use crate::{Type, Val};

pub fn parse_values(
    what: &str,
    types: impl ExactSizeIterator<Item = Type>,
    texts: &[&str],
) -> Result<Vec<Val>, String> {
    if types.len() != texts.len() {
        let (count, plural) = (types.len(), if types.len() == 1 { "" } else { "s" });
        return Err(format!("the function has {count} {what}{plural}, and the directive {}", texts.len()));
    }
    types.zip(texts).map(|(ty, text)| Val::parse(ty, text).map_err(|error| error.to_string())).collect()
}

pub fn show(values: &[Val]) -> String {
    if values.is_empty() {
        return "a return".into();
    }
    values.iter().map(Val::to_string).collect::<Vec<_>>().join(", ")
}

/// Floats match by their bits, so the sign of zero counts. A NaN matches any other.
pub fn all_match(wanted: &[Val], found: &[Val]) -> bool {
    wanted.iter().zip(found).all(|pair| match pair {
        (Val::F32(a), Val::F32(b)) => a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(),
        (Val::F64(a), Val::F64(b)) => a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(),
        (Val::Vector(a), Val::Vector(b)) => all_match(a, b),
        (a, b) => a == b,
    })
}
