//! Sections while they are filled. Each has the bytes that are known, and pieces that go between them.

use super::{Expression, Result, Span};
use crate::object::SectionKind;
use std::collections::HashMap;

pub(super) struct Sections<Code> {
    pub all: Vec<Section<Code>>,
    by_name: HashMap<String, usize>,
    selection: Selection,
    /// What `.pushsection` has put aside.
    saved: Vec<Selection>,
}

#[derive(Clone, Copy, Default)]
struct Selection {
    current: usize,
    previous: usize,
}

pub(super) struct Section<Code> {
    pub name: String,
    /// It has none if it is not loaded, as debugging information is not.
    pub kind: Option<SectionKind>,
    pub align: u64,
    pub bytes: Vec<u8>,
    /// What added to `bytes` last.
    pub last_bytes: Span,
    pub pieces: Vec<Piece<Code>>,
    /// Whether the last thing in it is code, so that more code is sure to be aligned.
    pub ends_in_code: bool,
}

pub(super) struct Piece<Code> {
    pub content: Content<Code>,
    pub span: Span,
    /// How many of the known bytes come before it.
    pub bytes_before: usize,
    /// Where the latest layout put it.
    pub offset: u64,
    pub size: u64,
}

pub(super) enum Content<Code> {
    Code(Code),
    Integer(Expression),
    /// A pattern of 1 to 8 bytes, over and over.
    Fill(Vec<u8>),
    /// Without a byte, code is padded with instructions. Padding of more than `most` bytes is left out.
    Align {
        align: u64,
        byte: Option<u8>,
        most: u64,
    },
    /// Code starts here, so the offset must be aligned for it.
    CodeStart,
}

/// A place in a section, by what comes before it.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub section: usize,
    bytes: usize,
    pieces: usize,
}

impl<Code> Sections<Code> {
    pub fn new() -> Sections<Code> {
        let mut sections = Sections {
            all: Vec::new(),
            by_name: HashMap::new(),
            selection: Selection::default(),
            saved: Vec::new(),
        };
        sections.select(".text", Some(SectionKind::Code));
        sections
    }

    pub fn current(&mut self) -> &mut Section<Code> {
        &mut self.all[self.selection.current]
    }

    pub fn position(&self) -> Position {
        let section = self.selection.current;
        Position { section, bytes: self.all[section].bytes.len(), pieces: self.all[section].pieces.len() }
    }

    /// A section keeps the kind that it was first given.
    pub fn select(&mut self, name: &str, kind: Option<SectionKind>) {
        let current = *self.by_name.entry(name.into()).or_insert_with(|| {
            let (name, bytes, last_bytes, pieces) = (name.into(), Vec::new(), Span::default(), Vec::new());
            self.all.push(Section { name, kind, align: 1, bytes, last_bytes, pieces, ends_in_code: false });
            self.all.len() - 1
        });
        self.selection = Selection { current, previous: self.selection.current };
    }

    pub fn select_previous(&mut self) {
        self.selection = Selection { current: self.selection.previous, previous: self.selection.current };
    }

    pub fn save_selection(&mut self) {
        self.saved.push(self.selection);
    }

    pub fn restore_selection(&mut self, span: Span) -> Result<()> {
        self.selection = self.saved.pop().ok_or_else(|| span.error("no section has been pushed"))?;
        Ok(())
    }
}

impl<Code> Section<Code> {
    pub fn add_bytes(&mut self, bytes: &[u8], span: Span) -> Result<()> {
        self.admit(bytes.iter().all(|&byte| byte == 0), span)?;
        self.bytes.extend_from_slice(bytes);
        self.last_bytes = span;
        Ok(())
    }

    pub fn add_piece(&mut self, content: Content<Code>, size: u64, span: Span) -> Result<()> {
        let is_zero = match &content {
            Content::Fill(pattern) => pattern.iter().all(|&byte| byte == 0),
            Content::Align { byte, .. } => byte.unwrap_or(0) == 0,
            Content::Code(_) | Content::Integer(_) | Content::CodeStart => false,
        };
        self.admit(is_zero, span)?;
        self.pieces.push(Piece { content, span, bytes_before: self.bytes.len(), offset: 0, size });
        Ok(())
    }

    pub fn pad_end(&mut self, span: Span) -> Result<()> {
        self.add_piece(Content::Align { align: self.align, byte: None, most: self.align }, 0, span)
    }

    fn admit(&mut self, is_zero: bool, span: Span) -> Result<()> {
        self.ends_in_code = false;
        if self.kind == Some(SectionKind::Zeroed) && !is_zero {
            return Err(span.error("this section can hold only zeros"));
        }
        Ok(())
    }

    /// By the latest layout.
    pub fn offset(&self, position: Position) -> u64 {
        match position.pieces.checked_sub(1).map(|index| &self.pieces[index]) {
            Some(last) => last.offset + last.size + (position.bytes - last.bytes_before) as u64,
            None => position.bytes as u64,
        }
    }
}
