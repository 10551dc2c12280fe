//! Reads the rows of a file, and refuses those that leave a bit unexplained or match the same word.

use super::syntax::{Extension, Syntax};

const WORD_BITS: usize = 32;
const SUB_INSTRUCTION_BITS: usize = 13;
const PARSE_BITS: u32 = 0b11 << 14;

pub struct Row {
    /// The file and the line.
    pub place: String,
    pub name: String,
    /// The words of the heading above it.
    pub heading: Vec<String>,
    /// The bits that are fixed, and their values.
    pub mask: u32,
    pub bits: u32,
    pub syntax: Syntax,
}

pub fn read(file: &str, text: &str) -> Result<Vec<Row>, String> {
    let mut rows = Vec::new();
    let mut heading = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let place = format!("{file}:{}", index + 1);
        if let Some(words) = line.strip_prefix('@') {
            heading = words.split_whitespace().map(String::from).collect();
        } else if !line.is_empty() && !line.starts_with(';') {
            rows.push(Row::parse(&place, &heading, line).map_err(|cause| format!("{place}: {cause}"))?);
        }
    }
    Ok(rows)
}

pub fn refuse_overlaps(rows: &[Row]) -> Result<(), String> {
    for (index, row) in rows.iter().enumerate() {
        if let Some(other) = rows[..index].iter().find(|other| row.overlaps(other)) {
            return Err(format!("{}: {} overlaps {} at {}", row.place, row.name, other.name, other.place));
        }
    }
    Ok(())
}

impl Row {
    fn parse(place: &str, heading: &[String], line: &str) -> Result<Row, String> {
        let columns: Vec<&str> = line.split("  ").map(str::trim).filter(|text| !text.is_empty()).collect();
        let [name, pattern, syntax] = columns[..] else {
            return Err("a row is a name, bits and syntax, two spaces apart".into());
        };
        let pattern: Vec<char> = pattern.chars().filter(|&letter| letter != ' ').collect();
        let (width, parse_bits) = match heading.first().ok_or("the row has no heading")?.as_str() {
            "duplex" => (SUB_INSTRUCTION_BITS, 0),
            _ => (WORD_BITS, PARSE_BITS),
        };
        let field = |letter| pattern.iter().fold(0, |mask, &found| mask << 1 | u32::from(found == letter));
        if pattern.len() != width || field('P') != parse_bits {
            return Err(format!("the row needs {width} bits, with any parse bits at 15 and 14"));
        }
        let syntax = Syntax::parse(syntax, &field)?;
        let mask = field('0') | field('1');
        let explained = syntax.operands.iter().fold(mask | parse_bits, |all, operand| all | operand.field);
        if explained.count_ones() as usize != width {
            return Err("some bits belong to no operand".into());
        }
        let (place, name, heading) = (place.into(), name.into(), heading.to_vec());
        Ok(Row { place, name, heading, mask, bits: field('1'), syntax })
    }

    pub fn duplex_group(&self) -> Option<&str> {
        match &self.heading[..] {
            [class, group] if class == "duplex" => Some(group),
            _ => None,
        }
    }

    fn overlaps(&self, other: &Row) -> bool {
        // An extender is all that tells an absolute address from one relative to gp.
        let told_apart = || {
            let extensions = [self.syntax.extension(), other.syntax.extension()];
            extensions.contains(&Extension::Required) && extensions.contains(&Extension::Never)
        };
        (self.bits ^ other.bits) & self.mask & other.mask == 0
            && self.duplex_group() == other.duplex_group()
            && !told_apart()
    }
}
