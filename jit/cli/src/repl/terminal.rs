//! Line editing, with history and completion.

use std::path::PathBuf;
use std::{env, fs, io};

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use sedge_ir::text::{mnemonics, tokens};

use super::command::COMMANDS;
use super::contents::TYPES;
use super::entries::Entries;
use crate::Failure;

const PROMPT: &str = "sedge> ";
const INDENT: &str = "    ";
const KEYWORDS: [&str; 4] = ["func", "data", "const", "import"];
const MOST_REMEMBERED: usize = 1000;

pub struct Terminal {
    editor: Editor<Assistant, FileHistory>,
    /// `None` if there is no place for it, or once it has failed.
    history_file: Option<PathBuf>,
}

#[derive(Default)]
struct Assistant {
    names: Vec<String>,
    files: FilenameCompleter,
}

impl From<ReadlineError> for Failure {
    fn from(error: ReadlineError) -> Failure {
        Failure::Other(format!("cannot use the terminal: {error}"))
    }
}

impl Terminal {
    pub fn open() -> Result<Terminal, Failure> {
        let config =
            Config::builder().completion_type(CompletionType::List).max_history_size(MOST_REMEMBERED)?;
        let (mut editor, history_file) = (Editor::with_config(config.build())?, history_file());
        if let Some(file) = &history_file {
            // There is none at first, and a session needs none.
            let _ = editor.load_history(file);
        }
        Ok(Terminal { editor, history_file })
    }

    /// Reads until no bracket is open. Gives `None` at the end of the input.
    pub fn read(&mut self, names: Vec<String>) -> Result<Option<String>, Failure> {
        self.editor.set_helper(Some(Assistant { names, ..Assistant::default() }));
        loop {
            match self.editor.readline(PROMPT) {
                Ok(text) => return self.remember(&text).map(|()| Some(text)),
                Err(ReadlineError::Eof) => return Ok(None),
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                    eprintln!("error: the input is not UTF-8 text");
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The file is written at once, since the entry may end the process.
    fn remember(&mut self, text: &str) -> Result<(), Failure> {
        self.editor.add_history_entry(text)?;
        let Some(file) = &self.history_file else { return Ok(()) };
        let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(cause) = folder.map_err(ReadlineError::Io).and_then(|()| self.editor.append_history(file))
        {
            eprintln!("warning: cannot keep the history in {}: {cause}", file.display());
            self.history_file = None;
        }
        Ok(())
    }
}

/// As the XDG Base Directory Specification has it, a relative path counts as none.
fn history_file() -> Option<PathBuf> {
    let stated = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(stated.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("sedge/history"))
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, text: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let line = text[..cursor].rsplit('\n').next().unwrap_or_default().trim_start();
        if line.starts_with(":load ") {
            return self.files.complete_path(text, cursor);
        }
        let last_token = tokens(line).last().filter(|token| line.ends_with(token));
        let (stem, words): (_, Vec<&str>) = match last_token {
            _ if line.is_empty() => ("", vec![INDENT]),
            _ if line.starts_with(':') && !line.contains(' ') => {
                (line, COMMANDS.map(|(name, ..)| name).into())
            }
            Some(token) if token.starts_with('@') => (token, self.names.iter().map(String::as_str).collect()),
            Some(token) => (token, mnemonics().chain(KEYWORDS).chain(TYPES.map(|(name, _)| name)).collect()),
            None => ("", Vec::new()),
        };
        let pair = |word: &str| Pair { display: word.into(), replacement: word.into() };
        Ok((cursor - stem.len(), words.into_iter().filter(|word| word.starts_with(stem)).map(pair).collect()))
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let mut entries = Entries::default();
        context.input().lines().for_each(|line| drop(entries.add_line(line.as_bytes())));
        Ok(if entries.is_open() { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Highlighter for Assistant {}

impl Helper for Assistant {}
