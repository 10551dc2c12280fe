//! A launch as a command line or a file test writes it.

use super::Extent;

/// Reads `X[,Y[,Z]]`.
pub fn parse_extent(text: &str) -> Result<Extent, &'static str> {
    let sizes: Result<Vec<u32>, _> = text.split(',').map(str::parse).collect();
    match sizes.as_deref() {
        Ok(&[x]) => Ok(x.into()),
        Ok(&[x, y]) => Ok([x, y].into()),
        Ok(&[x, y, z]) => Ok([x, y, z].into()),
        _ => Err("expected one to three numbers of 32 bits, such as 64 or 8,8"),
    }
}

/// The bytes of a C struct with these numbers as its fields.
pub fn lay_out(fields: Vec<Vec<u8>>) -> Vec<u8> {
    let (mut bytes, align) = (Vec::new(), fields.iter().map(Vec::len).max().unwrap_or(1));
    for field in fields {
        bytes.resize(bytes.len().next_multiple_of(field.len()), 0);
        bytes.extend(field);
    }
    bytes.resize(bytes.len().next_multiple_of(align), 0);
    bytes
}
