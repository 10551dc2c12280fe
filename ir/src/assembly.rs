//! The text of inline assembly, in which `$0` stands for an operand and `$$` for a dollar.

/// A stretch of inline assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssemblyPiece<'t> {
    Text(&'t str),
    /// The results are numbered first, and then the arguments. Written `$0` or `${0}`.
    Operand(usize),
    /// A `$` with neither a number nor another `$` after it. Verified text has none.
    Stray,
}

pub fn assembly_pieces(mut text: &str) -> impl Iterator<Item = AssemblyPiece<'_>> {
    std::iter::from_fn(move || {
        let (piece, rest) = (!text.is_empty()).then(|| first_piece(text))?;
        text = rest;
        Some(piece)
    })
}

/// Also gives what follows the piece.
fn first_piece(text: &str) -> (AssemblyPiece<'_>, &str) {
    let Some(after) = text.strip_prefix('$') else {
        let (plain, rest) = text.split_at(text.find('$').unwrap_or(text.len()));
        return (AssemblyPiece::Text(plain), rest);
    };
    if let Some(rest) = after.strip_prefix('$') {
        return (AssemblyPiece::Text("$"), rest);
    }
    let (number, closer) = after.strip_prefix('{').map_or((after, ""), |number| (number, "}"));
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    match (number[..number.len() - rest.len()].parse(), rest.strip_prefix(closer)) {
        (Ok(index), Some(rest)) => (AssemblyPiece::Operand(index), rest),
        _ => (AssemblyPiece::Stray, after),
    }
}
