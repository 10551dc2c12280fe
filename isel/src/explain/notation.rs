//! A short notation for any target's instruction over virtual registers.
//!
//! No such instruction has a syntax, so we prune its derived `Debug` text. For example,
//! `Op(Op { opcode: LdwImm, args: [Def(v1), Use(v0), Imm(2)] })` becomes `v1 = LdwImm v0, 2`.

use std::iter::Peekable;

use sedge_ir::Symbol;
use sedge_ir::text::symbol_name;

use crate::Callee;
use crate::dag::DagPrinter;
use crate::mir::{MachineInst, PReg, Role};

/// These say nothing that their contents do not.
const WRAPPERS: [&str; 13] = [
    "", "Op", "Some", "Def", "Use", "Imm", "Reg", "Update", "Number", "Direct", "Routine", "Library", "Test",
];
const HIDDEN_FIELDS: [&str; 5] = ["origin", "position", "is_sole_use", "is_plain", "is_tied"];
/// These are shown with their names, unless they have the value that means nothing.
const NAMED_FIELDS: [(&str, &str); 5] =
    [("stack_bytes", "0"), ("offset", "0"), ("displacement", "0"), ("scale", "One"), ("imm", "0")];
const PUNCTUATION: &str = "()[]{},:";

struct Notation<'a, Tokens: Iterator> {
    tokens: Peekable<Tokens>,
    printer: &'a DagPrinter<'a>,
    /// The registers that the instruction defines, which are written before it.
    results: Vec<String>,
}

pub fn instruction(inst: &impl MachineInst, printer: &DagPrinter<'_>) -> String {
    if let Some(text) = inst.text(&|callee| callee_name(printer, callee)) {
        return text;
    }
    let mut results = Vec::new();
    inst.clone()
        .visit_operands(&mut |vreg, role, _| results.extend((role == Role::Def).then(|| vreg.to_string())));
    let text = format!("{inst:?}");
    let mut notation = Notation { tokens: tokens(&text).peekable(), printer, results };
    let (name, mut operands) = notation.term();
    // A row of a table is named by its opcode, and a boxed call by its variant.
    let name = if name == "Op" { operands.remove(0) } else { name.to_owned() };
    let assignment =
        if notation.results.is_empty() { String::new() } else { notation.results.join(", ") + " = " };
    format!("{assignment}{name} {}", operands.join(", ")).trim_end().to_owned()
}

fn callee_name(printer: &DagPrinter<'_>, callee: Callee) -> String {
    match callee {
        Callee::Symbol(symbol) => symbol_name(&printer.module.symbols[symbol].name).to_string(),
        Callee::Library(routine) | Callee::Routine(routine) => format!("@{}", routine.name()),
        Callee::TrapHandler | Callee::PollHandler => format!("{callee:?}"),
    }
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split_inclusive(|letter| PUNCTUATION.contains(letter));
    let parted = pieces.flat_map(|piece| {
        let (word, mark) =
            piece.split_at(piece.trim_end_matches(|letter| PUNCTUATION.contains(letter)).len());
        [word.trim(), mark]
    });
    parted.filter(|token| !token.is_empty())
}

impl<'t, Tokens: Iterator<Item = &'t str>> Notation<'_, Tokens> {
    /// Reads a word, a list in brackets, or both.
    fn term(&mut self) -> (&'t str, Vec<String>) {
        let name = self.tokens.next_if(|token| !PUNCTUATION.contains(token)).unwrap_or_default();
        let mut parts = Vec::new();
        if self.tokens.next_if(|token| "([{".contains(token)).is_some() {
            while self.tokens.next_if(|token| ")]}".contains(token)).is_none() && self.tokens.peek().is_some()
            {
                parts.extend(self.part());
                self.tokens.next_if_eq(&",");
            }
        }
        (name, parts)
    }

    /// Reads a field or an element, and gives what is worth showing of it.
    fn part(&mut self) -> Vec<String> {
        let first = self.term();
        if self.tokens.next_if_eq(&":").is_none() {
            return self.pruned(first);
        }
        let (field, term) = (first.0, self.term());
        let value = self.pruned(term);
        match (&value[..], NAMED_FIELDS.iter().find(|(name, _)| *name == field)) {
            _ if HIDDEN_FIELDS.contains(&field) => Vec::new(),
            ([only], _) if field == "sense" => Vec::from_iter((only == "false").then(|| "inverted".into())),
            ([only], _) if only == "true" => vec![field.into()],
            ([only], _) if only == "false" => Vec::new(),
            ([only], Some((_, nothing))) if only == nothing => Vec::new(),
            ([only], Some(_)) => vec![format!("{field} {only}")],
            ([only], _)
                if ["target", "if_true", "if_false"].contains(&field) && only.parse::<u32>().is_ok() =>
            {
                vec![format!("block{only}")]
            }
            ([_, _, ..], _) if field == "opcode" => vec![value.join(".")],
            _ => value,
        }
    }

    fn pruned(&self, (name, parts): (&str, Vec<String>)) -> Vec<String> {
        match (name, &parts[..]) {
            ("None", []) => Vec::new(),
            (_, []) if self.results.iter().any(|result| result == name) => Vec::new(),
            ("PReg", [number]) if let Ok(number) = number.parse() => {
                vec![format!("in {}", (self.printer.register_name)(PReg(number)))]
            }
            ("", [vreg, reg]) if reg.starts_with("in ") => vec![format!("{vreg} {reg}")],
            ("", [reg]) if reg.starts_with("in ") => vec![format!("result {reg}")],
            (_, []) if let Some(Ok(number)) = name.strip_prefix("symbol").map(str::parse) => {
                vec![callee_name(self.printer, Callee::Symbol(Symbol::from_u32(number)))]
            }
            ("Symbol", [_]) | ("Call" | "Mem", _) => parts,
            ("Symbol", [symbol, offset]) => {
                vec![crate::assembly::plus(symbol.clone(), offset.parse().unwrap_or(0))]
            }
            ("Address", _) => vec![format!("[{}]", parts.join(", "))],
            _ if WRAPPERS.contains(&name) => parts,
            (_, []) => vec![name.into()],
            _ => vec![format!("{name}({})", parts.join(", "))],
        }
    }
}
