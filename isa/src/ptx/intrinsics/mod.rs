//! The PTX instructions that the IR reaches as intrinsics.
//!
//! An intrinsic is named as its instruction is spelled, and takes its operands in the same order. So
//! `shfl.sync.bfly.b32` is `shfl.sync.bfly.b32 $0, $1, $2, $3, $4;`, with the result first. A special
//! register is an intrinsic with no operands: `tid.x` is `mov.u32 $0, %tid.x;`.

mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use table::{Effect, ROWS, Row};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intrinsic {
    pub results: Vec<IntrinsicType>,
    pub operands: Vec<IntrinsicType>,
    /// Whether the results depend only on the operands and the thread, and nothing else happens.
    pub is_pure: bool,
    /// A whole statement, in which `$0` and so on stand for the results and then the operands.
    pub text: String,
}

/// Halves, and pairs of them, travel as integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicType {
    I1,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// A 64-bit address in the state space that the instruction names, or else a generic one.
    Pointer,
    /// A constant `i32`, which is written into the text as a number.
    Immediate,
}

impl fmt::Display for IntrinsicType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            IntrinsicType::I1 => "i1",
            IntrinsicType::I16 => "i16",
            IntrinsicType::I32 => "i32",
            IntrinsicType::I64 => "i64",
            IntrinsicType::F32 => "f32",
            IntrinsicType::F64 => "f64",
            IntrinsicType::Pointer => "a pointer",
            IntrinsicType::Immediate => "a constant i32",
        })
    }
}

static BY_NAME: LazyLock<BTreeMap<String, &Row>> = LazyLock::new(|| {
    ROWS.iter().flat_map(|row| row.names().into_iter().map(move |name| (name, row))).collect()
});

/// `name` has no `ptx.` before it.
pub fn intrinsic(name: &str) -> Option<Intrinsic> {
    BY_NAME.get(name).map(|row| row.describe(name))
}

impl Row {
    fn names(&self) -> Vec<String> {
        let mut names = vec![Vec::new()];
        for part in self.pattern.split(' ') {
            let words = part.trim_start_matches('+').trim_end_matches('?').split('|');
            let extend = |word| names.iter().map(move |name| [name.as_slice(), &[word]].concat());
            let mut longer: Vec<_> = words.flat_map(extend).collect();
            if part.ends_with('?') {
                longer.append(&mut names);
            }
            names = longer;
        }
        names.iter().map(|words| words.join(".")).collect()
    }

    fn describe(&self, name: &str) -> Intrinsic {
        let (mut results, mut operands, mut syntax) = (Vec::new(), Vec::new(), String::new());
        let is_punctuation = |c: char| !c.is_ascii_alphanumeric() && c != '=';
        for piece in self.operands.split_inclusive(is_punctuation) {
            let word = piece.trim_end_matches(is_punctuation);
            if !word.is_empty() {
                syntax += &format!("${}", results.len() + operands.len());
                match word.strip_prefix('=') {
                    Some(word) => results.push(operand_type(word, name)),
                    None => operands.push(operand_type(word, name)),
                }
            }
            syntax += &piece[word.len()..];
        }
        let mnemonic = if self.pattern.contains('+') { name.rsplit_once('.').unzip().0 } else { None };
        let text = match results[..] {
            [IntrinsicType::I64] if self.is_register => format!("mov.u64 $0, %{name};"),
            _ if self.is_register => format!("mov.u32 $0, %{name};"),
            _ => format!("{};", [mnemonic.unwrap_or(name), &syntax].join(" ").trim_end()),
        };
        Intrinsic { results, operands, is_pure: self.effect == Effect::Pure, text }
    }
}

fn operand_type(word: &str, name: &str) -> IntrinsicType {
    let mut suffixes = name.split('.').filter_map(register_type);
    let ty = match word {
        "ptr" => Some(IntrinsicType::Pointer),
        "imm" => Some(IntrinsicType::Immediate),
        "D" => suffixes.next(),
        "T" => suffixes.next_back(),
        _ => register_type(word),
    };
    ty.expect("the table gives each operand a type")
}

fn register_type(suffix: &str) -> Option<IntrinsicType> {
    Some(match suffix {
        "pred" => IntrinsicType::I1,
        "b16" | "u16" | "s16" | "f16" | "bf16" => IntrinsicType::I16,
        "b32" | "u32" | "s32" | "f16x2" | "bf16x2" | "tf32" => IntrinsicType::I32,
        "b64" | "u64" | "s64" => IntrinsicType::I64,
        "f32" => IntrinsicType::F32,
        "f64" => IntrinsicType::F64,
        _ => return None,
    })
}
