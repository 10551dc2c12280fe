//! Reads what an instruction does from the shape of its syntax, as Rust expressions.

use super::rows::Row;
use super::syntax::{Source, Syntax};

pub fn guard(syntax: &Syntax) -> String {
    let forms = [("if (P)", true, false), ("if (!P)", false, false)];
    let new_forms = [("if (P.new)", true, true), ("if (!P.new)", false, true)];
    match forms.iter().chain(&new_forms).find(|(text, ..)| syntax.shape.starts_with(text)) {
        Some((_, sense, is_new)) => format!("Some(Guard {{ sense: {sense}, is_new: {is_new} }})"),
        None => "None".into(),
    }
}

pub fn accumulation(syntax: &Syntax) -> String {
    let forms = [(" += ", "Add"), (" -= ", "Subtract"), (" &= ", "And"), (" |= ", "Or"), (" ^= ", "Xor")];
    match forms.iter().find(|(text, _)| syntax.shape.contains(text)) {
        Some((_, name)) => format!("Some(Accumulation::{name})"),
        None => "None".into(),
    }
}

/// What the forms of an instruction share, which differ only in guard, hint or the use of a new value.
pub fn kinship(syntax: &Syntax) -> String {
    let shape = &syntax.shape;
    if shape.contains(';') || syntax.text.starts_with("if (") && guard(syntax) == "None" {
        return syntax.text.replace(":nt", "").replace(":t", "");
    }
    let bare =
        if shape.starts_with("if (") { shape.split_once(") ").map_or("", |split| split.1) } else { shape };
    bare.replace("N.new", "R").replace(":nt", "").replace(":t", "")
}

pub fn family(row: &Row, table: &[Row]) -> Result<String, String> {
    let syntax = &row.syntax;
    if let Some((first, second)) = syntax.shape.split_once("; ") {
        let second_arguments = syntax.arguments_from(first.len());
        let first_arguments = &syntax.arguments[..syntax.arguments.len() - second_arguments.len()];
        let (_, first) = pattern(first, first_arguments, table)?;
        let (_, second) = pattern(second, second_arguments, table)?;
        return Ok(format!("Family::Compound([{first}, {second}])"));
    }
    Ok(if let Some(access) = access(syntax)? {
        format!("Family::Memory({access})")
    } else if let Some(branch) = branch(syntax)? {
        format!("Family::Branch({branch})")
    } else {
        "Family::Other".into()
    })
}

/// The index of the first row with this shape, and how its operands come from the arguments.
pub fn pattern(shape: &str, arguments: &[Source], table: &[Row]) -> Result<(usize, String), String> {
    let found = table.iter().position(|row| row.syntax.shape == shape);
    let index = found.ok_or(format!("no instruction has the shape `{shape}`"))?;
    let sources: Vec<String> = arguments.iter().map(source).collect();
    Ok((index, format!("Pattern::new(Opcode::{}, [{}])", table[index].name, sources.join(", "))))
}

pub fn source(source: &Source) -> String {
    format!("Source::{source:?}")
}

fn operand_indices(arguments: &[Source]) -> Vec<usize> {
    let index = |source: &Source| if let Source::Operand(index) = source { Some(*index) } else { None };
    arguments.iter().filter_map(index).collect()
}

fn access(syntax: &Syntax) -> Result<Option<String>, String> {
    let shape = &syntax.shape;
    let Some(start) = shape.find("mem") else { return Ok(None) };
    let (name, rest) = shape[start..].split_once('(').ok_or("an access needs an address")?;
    let (inside, after) = rest.split_once(") ").unwrap_or((rest.strip_suffix(')').unwrap_or(rest), ""));
    let is_pair = shape.contains('D');
    let (bytes, format) = match name.trim_end_matches("_locked") {
        "memb" => (1, "Signed"),
        "memub" => (1, "Unsigned"),
        "memh" => (2, "Signed"),
        "memuh" => (2, "Unsigned"),
        "memw" => (4, "Unsigned"),
        "memd" => (8, "Unsigned"),
        "membh" => (if is_pair { 4 } else { 2 }, "SignedBytes"),
        "memubh" => (if is_pair { 4 } else { 2 }, "UnsignedBytes"),
        "memb_fifo" => (1, "Fifo"),
        "memh_fifo" => (2, "Fifo"),
        _ => return Ok(None),
    };
    let parts = operand_indices(syntax.arguments_from(start));
    let last = syntax.operands.len() - 1;
    let transfer = match after {
        "" if name.ends_with("_locked") => "LoadLocked { to: 0 }".into(),
        "" => format!("Load {{ to: {}, format: Format::{format} }}", parts[0] - 1),
        _ if name.ends_with("_locked") => format!("StoreLocked {{ from: {last}, success: {} }}", parts[1]),
        "= R" | "= D" | "= #" | "= N.new" => format!("Store {{ from: {last} }}"),
        "= R.h" => format!("StoreHighHalf {{ from: {last} }}"),
        "= setbit(#)" => format!("SetBit {{ bit: {last} }}"),
        "= clrbit(#)" => format!("ClearBit {{ bit: {last} }}"),
        _ => format!("Accumulate {{ from: {last} }}"),
    };
    let address = address(inside, &parts)?;
    Ok(Some(format!(
        "Access {{ bytes: {bytes}, address: Address::{address}, transfer: Transfer::{transfer} }}"
    )))
}

fn address(shape: &str, operands: &[usize]) -> Result<String, String> {
    let (mode, fields): (&str, &[&str]) = match shape {
        "R" | "R,P" => ("Register", &["base"]),
        "R+#" => ("Offset", &["base", "offset"]),
        "R+R<<#" => ("Indexed", &["base", "index", "shift"]),
        "R<<#+#" => ("Scaled", &["index", "shift", "address"]),
        "#" => ("Absolute", &["address"]),
        "R=#" => ("AbsoluteSet", &["set", "address"]),
        "gp+#" => ("Global", &["offset"]),
        "R++#" | "R++M" => ("PostIncrement", &["base", "step"]),
        "R++M:brev" => ("BitReversed", &["base", "step"]),
        "R++#:circ(M)" => ("Circular", &["base", "step", "modifier"]),
        "R++I:circ(M)" => ("CircularByModifier", &["base", "modifier"]),
        _ => return Err(format!("`{shape}` is no addressing mode")),
    };
    let fields: Vec<String> =
        fields.iter().zip(operands).map(|(name, index)| format!("{name}: {index}")).collect();
    Ok(format!("{mode} {{ {} }}", fields.join(", ")))
}

fn branch(syntax: &Syntax) -> Result<Option<String>, String> {
    let shape = &syntax.shape;
    let last = syntax.operands.len().saturating_sub(1);
    let target = match shape {
        _ if shape.contains("dealloc_return") => "Frame".into(),
        _ if shape.contains("jumpr") || shape.contains("callr") => format!("Register({last})"),
        _ if shape.contains("jump") || shape.contains("call") => format!("Relative({last})"),
        _ if shape.contains("hintjr") => "None".into(),
        _ => return Ok(None),
    };
    let (is_call, is_likely) = (shape.contains("call"), shape.contains(":t"));
    let test = match shape.strip_prefix("if (") {
        Some(condition) if guard(syntax) == "None" => {
            format!("Some({})", test(condition, &syntax.arguments)?)
        }
        _ => "None".into(),
    };
    Ok(Some(format!(
        "Branch {{ target: Target::{target}, is_call: {is_call}, is_likely: {is_likely}, test: {test} }}"
    )))
}

fn test(condition: &str, arguments: &[Source]) -> Result<String, String> {
    let (first, second) = (source(&arguments[0]), source(&arguments[1]));
    let sense = !condition.starts_with('!');
    let name = condition.trim_start_matches('!').split(['(', ')']).next().unwrap_or_default();
    let (comparison, lhs, rhs, sense) = match name {
        "cmp.eq" | "R==#" => ("Equal", first, second, sense),
        "cmp.gt" => ("Greater", first, second, sense),
        "cmp.gtu" => ("GreaterUnsigned", first, second, sense),
        "tstbit" => ("BitSet", first, second, sense),
        "R!=#" => ("Equal", first, second, false),
        "R<=#" => ("Greater", first, second, false),
        "R>=#" => ("Greater", second, first, false),
        _ => return Err(format!("`{name}` is no comparison")),
    };
    Ok(format!("Test {{ comparison: Comparison::{comparison}, lhs: {lhs}, rhs: {rhs}, sense: {sense} }}"))
}

/// The fields of a row that its heading gives.
pub fn heading(words: &[String]) -> Result<String, String> {
    let (mut slots, mut traits, mut reads, mut writes) = (0, String::new(), 0, 0);
    for word in &words[1..] {
        match word.split_once('=') {
            Some(("slots", digits)) => slots = digits.bytes().fold(0, |all, digit| all | 1 << (digit - b'0')),
            Some(("reads", names)) => reads = registers(names)?,
            Some(("writes", names)) => writes = registers(names)?,
            _ => traits += &format!("{}: true, ", word.replace('-', "_")),
        }
    }
    let (initial, rest) = words[0].split_at(1);
    Ok(format!(
        "class: Class::{}{rest}, slots: {slots:#06b}, traits: Traits {{ {traits} ..Traits::NONE }}, \
         implicit_reads: Registers({reads:#x}), implicit_writes: Registers({writes:#x})",
        initial.to_uppercase()
    ))
}

/// The bits of a `Registers`.
fn registers(names: &str) -> Result<u128, String> {
    names.split(',').try_fold(0, |all, name| {
        let control = names::control_number(name).map(|number| names::FIRST_CONTROL + number);
        let numbered = |prefix, first: u8| Some(first + name.strip_prefix(prefix)?.parse::<u8>().ok()?);
        let bit = control.or(numbered('r', 0)).or(numbered('p', names::FIRST_PREDICATE));
        Ok(all | 1 << bit.ok_or(format!("`{name}` is no register"))?)
    })
}

#[path = "../../src/hexagon/registers/names.rs"]
mod names;
