//! Reads a long run of functions in parts, on several threads.
//!
//! A part starts at a line that seems to start a function, and has an importer of its own that knows only the types.
//! Its symbols and signatures are then added to the module in the order in which it met them, so they get the numbers
//! that one reader would have given them.
//!
//! A part counts only if it has no fault, and the reader before it stopped exactly where it starts. Otherwise that
//! reader goes on through it, and so neither the module nor an error depends on the number of threads.

use cranelift_entity::{EntityRef, PrimaryMap};
use memchr::memmem;

use super::Importer;
use super::cursor::Cursor;
use crate::{Sig, Symbol, SymbolKind, parallel};

/// The least text for which another thread repays its start.
pub const BYTES_PER_THREAD: usize = 128 << 10;

const DEFINITION: &[u8] = b"\ndefine ";

/// What a part's numbers become in the module.
pub struct Renumbering {
    pub symbols: PrimaryMap<Symbol, Symbol>,
    pub signatures: PrimaryMap<Sig, Sig>,
}

impl Renumbering {
    pub fn apply(&self, kind: &mut SymbolKind) {
        let SymbolKind::Function { signature, body } = kind else { return };
        *signature = self.signatures[*signature];
        if let Some(body) = body {
            body.visit_symbols_mut(|symbol| *symbol = self.symbols[*symbol]);
            body.replace_signatures(|signature| self.signatures[signature]);
        }
    }
}

impl<'t> Importer<'t> {
    /// Reads as many of the functions from here on as it can.
    pub(super) fn functions_in_parts(&mut self, threads: usize) {
        let starts = self.part_starts(threads);
        let read = |(): &mut (), index: usize| {
            self.part(starts[index], starts.get(index + 1).map_or(u32::MAX, Cursor::at))
        };
        for (start, part) in starts.iter().zip(parallel::map(threads, starts.len(), || (), read)) {
            match part {
                Some(part) if start.at() == self.cursor.at() && self.symbols.note_names_of(&part.symbols) => {
                    self.absorb(part);
                }
                _ => break,
            }
        }
    }

    fn part_starts(&self, threads: usize) -> Vec<Cursor<'t>> {
        let rest = self.cursor.rest();
        let last = memmem::rfind(rest, DEFINITION).unwrap_or(0);
        let later = (1..threads).filter_map(|index| {
            let from = last / threads * index;
            Some(from + memmem::find(&rest[from..], DEFINITION)?)
        });
        let cursor_at = |length| {
            let mut cursor = self.cursor;
            cursor.advance(length);
            cursor
        };
        let mut starts: Vec<_> = std::iter::once(0).chain(later).map(cursor_at).collect();
        starts.dedup_by_key(|start| start.at());
        starts
    }

    /// Reads the functions that start before `end`, up to the first thing that is no function.
    fn part(&self, start: Cursor<'t>, end: u32) -> Option<Box<Importer<'t>>> {
        let mut part = Box::new(Importer::new(start.text(), self.layout));
        (part.cursor, part.types, part.va_list) = (start, self.types.clone(), self.va_list);
        while part.cursor.at() < end && matches!(part.cursor.peek_word(), "define" | "declare") {
            part.directive().ok()?;
        }
        part.types.check_all_defined().ok().and(Some(part))
    }

    fn absorb(&mut self, part: Box<Importer<'t>>) {
        let signatures = (0..part.module.signature_count()).map(|sig| part.module.signature(Sig::new(sig)));
        let renumbering = Renumbering {
            signatures: signatures.map(|signature| self.module.intern(signature)).collect(),
            symbols: self.symbols.number(&mut self.module, &part.symbols, &part.module),
        };
        self.symbols.absorb(part.symbols, &renumbering);
        self.hints.absorb(part.hints, &renumbering);
        self.types.alignments_are_used |= part.types.alignments_are_used;
        self.module.va_list = self.module.va_list.or(part.module.va_list);
        self.cursor = part.cursor;
    }
}
