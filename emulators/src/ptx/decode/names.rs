//! The names that a function declares, in nested scopes.

use rustc_hash::FxHashMap;
use sedge_isa::ptx::Type;
use sedge_isa::ptx::syntax::Statement;

use crate::ptx::instruction::Argument;
use crate::ptx::program::Binding;

/// A number has no more digits than this.
const MAX_INDEX_DIGITS: usize = 10;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// Its rows are given out on first use, since compilers declare many more registers than they use.
    Register {
        declaration: u32,
        ty: Type,
        vector: u32,
    },
    /// A `.param` variable that lives in rows.
    Rows {
        rows: Argument,
        element: Type,
    },
    /// It is so far from the function's local base.
    Local {
        offset: u32,
        element: Type,
    },
    Static(Binding),
}

struct Entry {
    meaning: Meaning,
    /// Later declarations shadow earlier ones.
    order: usize,
    /// As in `%r<9>`.
    count: u32,
}

/// Whether it is the prefix of numbered registers is part of a name.
type Key<'a> = (&'a str, bool);

#[derive(Default)]
pub struct Names<'a> {
    entries: FxHashMap<Key<'a>, Vec<Entry>>,
    declared: Vec<Key<'a>>,
    /// How much had been declared when each open scope began.
    marks: Vec<usize>,
}

impl<'a> Names<'a> {
    pub fn open(&mut self) {
        self.marks.push(self.declared.len());
    }

    /// Returns what the scope declared.
    pub fn close(&mut self) -> Vec<Meaning> {
        let keys = self.declared.drain(self.marks.pop().unwrap_or_default()..);
        keys.filter_map(|key| Some(self.entries.get_mut(&key)?.pop()?.meaning)).collect()
    }

    /// Fails if the scope has the name already.
    pub fn declare(&mut self, name: &'a str, count: Option<u32>, meaning: Meaning) -> bool {
        let (key, order) = ((name, count.is_some()), self.declared.len());
        let (entries, mark) =
            (self.entries.entry(key).or_default(), self.marks.last().copied().unwrap_or_default());
        if entries.last().is_some_and(|entry| entry.order >= mark) {
            return false;
        }
        entries.push(Entry { meaning, order, count: count.unwrap_or(1) });
        self.declared.push(key);
        true
    }

    /// Also gives the number of a numbered register.
    pub fn find(&self, name: &'a str) -> Option<(Meaning, u32)> {
        let digits = name.bytes().rev().take(MAX_INDEX_DIGITS).take_while(u8::is_ascii_digit).count();
        let numbered = (1..=digits).filter_map(|length| {
            let (prefix, number) = name.split_at(name.len() - length);
            let (entries, index) = (self.entries.get(&(prefix, true))?, number.parse().ok()?);
            let entry = entries.iter().rfind(|entry| index < entry.count)?;
            (length == 1 || !number.starts_with('0')).then_some((entry, index))
        });
        let plain = self.entries.get(&(name, false)).and_then(|entries| Some((entries.last()?, 0)));
        numbered
            .chain(plain)
            .max_by_key(|(entry, _)| entry.order)
            .map(|(entry, index)| (entry.meaning, index))
    }
}

/// Labels may be used before they are defined, so they are gathered first. Scopes are numbered as they open.
#[derive(Default)]
pub struct Labels<'a> {
    statements: FxHashMap<(u32, &'a str), (&'a Statement<'a>, u32)>,
    open: Vec<u32>,
    opened: u32,
}

impl<'a> Labels<'a> {
    pub fn gather(body: &'a [Statement<'a>]) -> super::Result<Labels<'a>> {
        let (mut labels, mut instructions) = (Labels::default(), 0);
        for statement in body {
            labels.follow(statement);
            match statement {
                Statement::Instruction(_) => instructions += 1,
                Statement::Label(name) | Statement::BranchTargets { name, .. } => {
                    let key = (labels.open.last().copied().unwrap_or_default(), name.text);
                    if labels.statements.insert(key, (statement, instructions)).is_some() {
                        return Err(name.span.error(format!("the label `{}` is defined twice", name.text)));
                    }
                }
                _ => {}
            }
        }
        Ok(Labels { opened: 0, ..labels })
    }

    pub fn follow(&mut self, statement: &Statement<'_>) {
        match statement {
            Statement::OpenScope => {
                self.opened += 1;
                self.open.push(self.opened);
            }
            Statement::CloseScope => _ = self.open.pop(),
            _ => {}
        }
    }

    /// The statement that defines a label, and the index of the instruction after it.
    pub fn find(&self, name: &'a str) -> Option<(&'a Statement<'a>, u32)> {
        self.open.iter().rev().chain(&[0]).find_map(|&scope| self.statements.get(&(scope, name))).copied()
    }
}
