//! The directives, and in particular those about sections and symbols.

use super::sections::Content;
use super::symbols::Definition;
use super::{Dialect, Expression, MAX_ZEROED_BYTES, Parser, Result};
use crate::object::{Binding, SectionKind, SymbolKind};

/// They tell debuggers, optimising linkers or dynamic loaders something, and an object has no place for it.
const IGNORED: [&str; 9] = [
    ".file",
    ".loc",
    ".ident",
    ".addrsig",
    ".addrsig_sym",
    ".cg_profile",
    ".hidden",
    ".protected",
    ".internal",
];
const IGNORED_PREFIX: &str = ".cfi_";

/// The sections whose names say what they hold. A name may go on after a dot.
const STANDARD_SECTIONS: [(&str, SectionKind); 10] = [
    (".text", SectionKind::Code),
    (".rodata", SectionKind::Constant),
    (".data", SectionKind::Variable),
    (".sdata", SectionKind::Variable),
    (".bss", SectionKind::Zeroed),
    (".sbss", SectionKind::Zeroed),
    (".ctors", SectionKind::Variable),
    (".dtors", SectionKind::Variable),
    (".init_array", SectionKind::Constructors),
    (".fini_array", SectionKind::Destructors),
];
const UNSUPPORTED_SECTIONS: [&str; 3] = [".tdata", ".tbss", ".preinit_array"];

/// A common symbol that states no alignment gets that of its size, up to this.
const MAX_NATURAL_ALIGNMENT: u64 = 16;

impl<D: Dialect> Parser<'_, D> {
    pub(super) fn directive(&mut self) -> Result<()> {
        let span = self.cursor.here();
        let name = self.cursor.name()?.to_ascii_lowercase();
        match name.as_str() {
            ".text" | ".data" | ".bss" => self.sections.select(&name, standard_kind::<D>(&name)),
            ".section" => self.section()?,
            ".pushsection" => {
                self.sections.save_selection();
                self.section()?;
            }
            ".popsection" => self.sections.restore_selection(span)?,
            ".previous" => self.sections.select_previous(),
            ".globl" | ".global" => self.bind(Binding::Global)?,
            ".weak" => self.bind(Binding::Weak)?,
            ".local" => self.bind(Binding::Local)?,
            ".type" => self.symbol_type()?,
            ".size" => {
                let symbol = self.symbol()?;
                self.cursor.expect(",")?;
                self.symbols[symbol].size = Some(self.expression()?);
            }
            ".set" | ".equ" => self.assignment(",")?,
            ".comm" => self.common(Binding::Weak)?,
            ".lcomm" => self.common(Binding::Local)?,
            name if is_ignored::<D>(name)
                || self.sections.current().kind.is_none() && is_debug_data(name) =>
            {
                self.cursor.skip_statement()?;
            }
            name => self.data_directive(name, span)?,
        }
        Ok(())
    }

    fn section(&mut self) -> Result<()> {
        let start = self.cursor;
        let name = self.cursor.name()?;
        if UNSUPPORTED_SECTIONS.iter().any(|base| is_part_of(&name, base)) {
            let span = self.cursor.since(start);
            return Err(span.error(format!("the section {} is not supported", self.cursor.quote(span))));
        }
        let flags = if self.cursor.eat(",") { self.cursor.string()? } else { Vec::new() };
        let has_type = self.cursor.eat(",") && (self.cursor.eat("@") || self.cursor.eat("%"));
        let kind = match if has_type { self.cursor.peek_word() } else { "" } {
            "nobits" => Some(SectionKind::Zeroed),
            "init_array" => Some(SectionKind::Constructors),
            "fini_array" => Some(SectionKind::Destructors),
            _ if flags.contains(&b'x') => Some(SectionKind::Code),
            _ if let Some(kind) = standard_kind::<D>(&name) => Some(kind),
            _ if flags.contains(&b'w') => Some(SectionKind::Variable),
            _ => flags.contains(&b'a').then_some(SectionKind::Constant),
        };
        self.sections.select(&name, kind);
        // What is left lets a linker merge or drop sections, which it need not do.
        self.cursor.skip_statement()
    }

    fn bind(&mut self, binding: Binding) -> Result<()> {
        self.list(|parser| {
            let symbol = parser.symbol()?;
            let symbol = &mut parser.symbols[symbol];
            if !(symbol.is_weak() && binding == Binding::Global) {
                symbol.binding = Some(binding);
            }
            Ok(())
        })
    }

    fn symbol_type(&mut self) -> Result<()> {
        let symbol = self.symbol()?;
        self.cursor.eat(",");
        let _has_sigil = self.cursor.eat("@") || self.cursor.eat("%");
        self.symbols[symbol].kind = match self.cursor.peek_word() {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" => SymbolKind::Data,
            "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
            _ => return Err(self.cursor.expected("`function`, `object` or `notype`")),
        };
        self.cursor.name().map(drop)
    }

    /// `name, size, alignment, size of the smallest access`, of which the last two are optional.
    fn common(&mut self, binding: Binding) -> Result<()> {
        let start = self.cursor;
        let id = self.symbol()?;
        self.cursor.expect(",")?;
        let size = self.count("the size", MAX_ZEROED_BYTES)?;
        let natural = size.next_power_of_two().min(MAX_NATURAL_ALIGNMENT);
        let align = if self.cursor.eat(",") { self.alignment()? } else { natural };
        if self.cursor.eat(",") {
            self.count("the size of an access", MAX_ZEROED_BYTES)?;
        }
        let span = self.cursor.since(start);

        self.sections.save_selection();
        self.sections.select(".bss", Some(SectionKind::Zeroed));
        self.align(align, None, align, span)?;
        self.symbols.define(id, Definition::Label(self.sections.position()), span)?;
        self.sections.current().add_piece(Content::Fill(vec![0]), size, span)?;
        self.sections.restore_selection(span)?;

        let symbol = &mut self.symbols[id];
        (symbol.kind, symbol.size) = (SymbolKind::Data, Some(Expression::of_constant(size as i64, span)));
        symbol.binding = match (symbol.binding, binding) {
            (Some(Binding::Local), _) | (Some(_), Binding::Local) => symbol.binding,
            _ => Some(binding),
        };
        Ok(())
    }

    /// Reads any number of items, with commas between them.
    pub(super) fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut has_more = !self.cursor.is_at_statement_end();
        while has_more {
            item(self)?;
            has_more = self.cursor.eat(",");
        }
        Ok(())
    }
}

fn is_ignored<D: Dialect>(name: &str) -> bool {
    IGNORED.contains(&name) || name.starts_with(IGNORED_PREFIX) || D::IGNORED_DIRECTIVES.contains(&name)
}

/// Numbers whose length depends on their value, which only debugging information uses.
fn is_debug_data(name: &str) -> bool {
    matches!(name, ".uleb128" | ".sleb128")
}

fn standard_kind<D: Dialect>(name: &str) -> Option<SectionKind> {
    STANDARD_SECTIONS
        .iter()
        .chain(D::SECTIONS)
        .find(|(base, _)| is_part_of(name, base))
        .map(|&(_, kind)| kind)
}

fn is_part_of(name: &str, base: &str) -> bool {
    name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
