//! The symbols of a text: named ones, numbered labels such as `1:`, and the nameless ones that `.` stands for.

use super::cursor::quote;
use super::sections::Position;
use super::{Expression, Result, Span};
use crate::object::{Binding, SymbolId, SymbolKind};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::{Index, IndexMut};

/// Begins the names that stay out of the object, unless a relocation needs them.
const TEMPORARY_PREFIX: &str = ".L";

#[derive(Default)]
pub(super) struct Symbols<'t> {
    all: Vec<Symbol<'t>>,
    by_name: HashMap<Cow<'t, str>, SymbolId>,
    by_number: HashMap<u64, Neighbours>,
}

#[derive(Clone)]
pub(super) struct Symbol<'t> {
    /// Empty if it has none.
    pub name: Cow<'t, str>,
    /// Where it is first named.
    pub span: Span,
    pub definition: Definition,
    /// What a directive has declared.
    pub binding: Option<Binding>,
    pub kind: SymbolKind,
    pub size: Option<Expression>,
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    None,
    Label(Position),
    Equate(Expression),
}

/// What `1b` and `1f` mean at this point of the text.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    before: Option<SymbolId>,
    after: Option<SymbolId>,
}

impl Symbol<'_> {
    pub fn is_temporary(&self) -> bool {
        self.name.is_empty() || self.name.starts_with(TEMPORARY_PREFIX) && self.binding.is_none()
    }

    /// Whether the linker may put another in its place.
    pub fn is_weak(&self) -> bool {
        self.binding == Some(Binding::Weak)
    }
}

impl<'t> Symbols<'t> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (SymbolId, &Symbol<'t>)> {
        self.all.iter().enumerate().map(|(index, symbol)| (SymbolId(index as u32), symbol))
    }

    pub fn named(&mut self, name: Cow<'t, str>, span: Span) -> SymbolId {
        if let Some(&known) = self.by_name.get(&name) {
            return known;
        }
        let id = self.add(name.clone(), span);
        self.by_name.insert(name, id);
        id
    }

    pub fn anonymous(&mut self, position: Position, span: Span) -> SymbolId {
        let id = self.add("".into(), span);
        self[id].definition = Definition::Label(position);
        id
    }

    /// The nearest label with a number, after this point or before it.
    pub fn numbered(&mut self, number: u64, is_after: bool, span: Span) -> Result<SymbolId> {
        let mut neighbours = self.by_number.get(&number).copied().unwrap_or_default();
        if !is_after {
            return neighbours
                .before
                .ok_or_else(|| span.error(format!("there is no label `{number}:` above")));
        }
        let after = *neighbours.after.get_or_insert_with(|| self.add("".into(), span));
        self.by_number.insert(number, neighbours);
        Ok(after)
    }

    pub fn define_numbered(&mut self, number: u64, position: Position, span: Span) -> Result<()> {
        let id = self.numbered(number, true, span)?;
        self.by_number.insert(number, Neighbours { before: Some(id), after: None });
        self.define(id, Definition::Label(position), span)
    }

    /// An equate may be defined again. Its uses so far keep the old value, under no name.
    pub fn define(&mut self, mut id: SymbolId, definition: Definition, span: Span) -> Result<()> {
        match (self[id].definition, definition) {
            (Definition::None, _) => {}
            (Definition::Equate(_), Definition::Equate(_)) => {
                let successor = self[id].clone();
                (self[id].name, self[id].binding) = ("".into(), None);
                id = SymbolId(self.all.len() as u32);
                self.by_name.insert(successor.name.clone(), id);
                self.all.push(successor);
            }
            _ => return Err(span.error(format!("{} is defined twice", quote(&self[id].name)))),
        }
        self[id].definition = definition;
        Ok(())
    }

    /// Refuses a symbol that neither the text nor a linker can define.
    pub fn check_defined(&self, id: SymbolId) -> Result<()> {
        let symbol = &self[id];
        match symbol.definition {
            Definition::None if symbol.name.is_empty() => {
                Err(symbol.span.error("there is no such label below"))
            }
            Definition::None if symbol.is_temporary() || symbol.binding == Some(Binding::Local) => {
                Err(symbol.span.error(format!("{} is local, but is not defined", quote(&symbol.name))))
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, name: Cow<'t, str>, span: Span) -> SymbolId {
        let (definition, kind) = (Definition::None, SymbolKind::Unknown);
        self.all.push(Symbol { name, span, definition, binding: None, kind, size: None });
        SymbolId(self.all.len() as u32 - 1)
    }
}

impl<'t> Index<SymbolId> for Symbols<'t> {
    type Output = Symbol<'t>;

    fn index(&self, id: SymbolId) -> &Symbol<'t> {
        &self.all[id.0 as usize]
    }
}

impl<'t> IndexMut<SymbolId> for Symbols<'t> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol<'t> {
        &mut self.all[id.0 as usize]
    }
}
