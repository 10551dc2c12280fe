//! What an entry asks for.

use sedge_ir::text::{parse_symbol_name, tokens};

use super::contents::Element;
use crate::Failure;
use crate::files::say;

/// Each with what follows it, and what it does.
pub const COMMANDS: [(&str, &str, &str); 8] = [
    (":ir", "[@NAME]", "Show the IR of a definition, by default the last"),
    (":dag", "[@NAME]", "Show its selection DAG"),
    (":asm", "[@NAME]", "Show its assembly"),
    (":time", "CALL", "Make a call, and show how long it took"),
    (":load", "FILE", "Define what a .sir or .ll file exports"),
    (":list", "", "List the names"),
    (":help", "", "Show this"),
    (":quit", "", "Leave, as Ctrl-D does"),
];

const OTHER_ENTRIES: [(&str, &str); 4] = [
    ("func, data, const", "Define or redefine something, as in a .sir file"),
    ("import", "Declare something of the C library, or a function to come"),
    ("@NAME(ARGS)", "Call a function. Ctrl-C interrupts it"),
    ("[TYPE] @NAME", "Show the contents of data"),
];

pub enum Command<'t> {
    Nothing,
    Define(&'t str),
    Call { callee: Box<str>, text: &'t str, is_timed: bool },
    Read(Box<str>, Option<Element>),
    Show(Stage, Option<Box<str>>),
    Load(&'t str),
    List,
    Help,
    Quit,
}

#[derive(Clone, Copy)]
pub enum Stage {
    Ir,
    Dag,
    Assembly,
}

impl Command<'_> {
    pub fn parse(entry: &str) -> Result<Command<'_>, Failure> {
        let text = entry.trim();
        if text.starts_with(':') {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            return Command::named(word, rest.trim_start());
        }
        Ok(match tokens(text).take(3).collect::<Vec<_>>()[..] {
            [] => Command::Nothing,
            [only] if let Some(name) = parse_symbol_name(only) => Command::Read(name, None),
            [ty, last] if let (Some(element), Some(name)) = (Element::named(ty), parse_symbol_name(last)) => {
                Command::Read(name, Some(element))
            }
            _ => Command::call(text, false).unwrap_or(Command::Define(entry)),
        })
    }

    fn named<'t>(word: &str, rest: &'t str) -> Result<Command<'t>, Failure> {
        let Some((_, usage, _)) = COMMANDS.iter().find(|&&(name, ..)| name == word) else {
            return Err(Failure::Other(format!("there is no command `{}`: try :help", word.escape_debug())));
        };
        let operands: Vec<_> = tokens(rest).collect();
        let show = |stage| match operands[..] {
            [] => Some(Command::Show(stage, None)),
            [only] => parse_symbol_name(only).map(|name| Command::Show(stage, Some(name))),
            _ => None,
        };
        let command = match (word, operands.is_empty()) {
            (":ir", _) => show(Stage::Ir),
            (":dag", _) => show(Stage::Dag),
            (":asm", _) => show(Stage::Assembly),
            (":time", _) => Command::call(rest, true),
            (":load", false) => Some(Command::Load(rest)),
            (":list", true) => Some(Command::List),
            (":help", true) => Some(Command::Help),
            (":quit", true) => Some(Command::Quit),
            _ => None,
        };
        command.ok_or_else(|| Failure::Other(format!("expected `{}`", format!("{word} {usage}").trim_end())))
    }

    fn call(text: &str, is_timed: bool) -> Option<Command<'_>> {
        Some(Command::Call { callee: parse_symbol_name(tokens(text).next()?)?, text, is_timed })
    }
}

pub fn print_help() -> Result<(), Failure> {
    let entries = OTHER_ENTRIES.map(|(form, meaning)| (form.to_owned(), meaning));
    let commands = COMMANDS.map(|(name, usage, meaning)| (format!("{name} {usage}"), meaning));
    entries
        .into_iter()
        .chain(commands)
        .try_for_each(|(form, meaning)| say(format_args!("{form:20}{meaning}")))
}
