//! Writes the object, once the layout has settled.

use super::cursor::quote;
use super::data::integer_bytes;
use super::parser::Program;
use super::sections::{Content, Piece, Section};
use super::symbols::{Definition, Symbol};
use super::values::{Place, Site, Sum, Value, Values};
use super::{Dialect, Encoding, Expression, Result, Span};
use crate::object::{self, Binding, Object, Relocation, SectionId, SectionKind, SymbolId, SymbolKind};

struct Emitter<'a, D: Dialect> {
    program: &'a Program<'a, D>,
    values: &'a Values,
    object: Object,
    /// What the program's sections and symbols have become in the object.
    sections: Vec<Option<SectionId>>,
    symbols: Vec<Option<SymbolId>>,
}

pub(super) fn object<D: Dialect>(program: &Program<'_, D>, values: &Values) -> Result<Object> {
    let mut object = Object::new(D::ARCHITECTURE);
    let all = &program.sections.all;
    let sections = all.iter().map(|section| Some(object.add_section(&section.name, section.kind?))).collect();
    let mut emitter =
        Emitter { program, values, object, sections, symbols: vec![None; program.symbols.iter().len()] };
    for (id, symbol) in program.symbols.iter().filter(|(_, symbol)| !symbol.is_temporary()) {
        if emitter.definition(id)?.is_some_and(|definition| definition != object::Definition::Undefined) {
            emitter.symbol(id, symbol.span)?;
        }
    }
    all.iter().enumerate().try_for_each(|(index, section)| emitter.section(index, section))?;
    emitter.object.convert_old_hooks();
    Ok(emitter.object)
}

impl<D: Dialect> Emitter<'_, D> {
    fn section(&mut self, index: usize, section: &Section<D::Code>) -> Result<()> {
        let Some(id) = self.sections[index] else { return Ok(()) };
        self.object[id].align = section.align;
        let (mut encoding, mut copied) = (Encoding::default(), 0);
        for piece in &section.pieces {
            append(&mut self.object[id], &section.bytes[copied..piece.bytes_before]);
            copied = piece.bytes_before;
            let place = Place { section: index, offset: piece.offset };
            let site = Site { values: self.values, terms: &self.program.terms, place, room: piece.size };
            encoding.clear();
            encode::<D>(piece, &site, section.kind == Some(SectionKind::Code), &mut encoding)?;
            append(&mut self.object[id], &encoding.bytes);
            self.object[id].append_zeros(piece.size - encoding.bytes.len() as u64, 1);
            for &Relocation { offset, kind, symbol, addend } in &encoding.relocations {
                let (offset, symbol) = (piece.offset + offset, self.symbol(symbol, piece.span)?);
                self.object[id].relocations.push(Relocation { offset, kind, symbol, addend });
            }
        }
        append(&mut self.object[id], &section.bytes[copied..]);
        Ok(())
    }

    /// Adds a symbol to the object, unless it is there. `span` is what needs it.
    fn symbol(&mut self, id: SymbolId, span: Span) -> Result<SymbolId> {
        if let Some(known) = self.symbols[id.0 as usize] {
            return Ok(known);
        }
        let Symbol { name, binding, kind, size, .. } = &self.program.symbols[id];
        let original = &self.program.symbols[self.original(id)?];
        let definition = self.definition(id)?;
        let definition = definition
            .ok_or_else(|| span.error(format!("{} is in no section that is loaded", quote(name))))?;
        let usual_binding =
            if definition == object::Definition::Undefined { Binding::Global } else { Binding::Local };
        let added = self.object.add_symbol(object::Symbol {
            name: if name.is_empty() { format!(".Ltmp{}", id.0) } else { name.to_string() },
            binding: binding.unwrap_or(usual_binding),
            kind: if *kind == SymbolKind::Unknown { original.kind } else { *kind },
            definition,
            size: size.or(original.size).map_or(Ok(0), |size| self.size(&size))?,
        });
        self.symbols[id.0 as usize] = Some(added);
        Ok(added)
    }

    /// The symbol that this is another name for, or else itself.
    fn original(&self, id: SymbolId) -> Result<SymbolId> {
        let Definition::Equate(expression) = self.program.symbols[id].definition else { return Ok(id) };
        Ok(match self.values.sum(&self.program.terms, &expression)? {
            Sum { plus: Some(original), minus: None, constant: 0 } => original,
            _ => id,
        })
    }

    /// There is none for a symbol that an object cannot express, such as another name for an import.
    fn definition(&self, id: SymbolId) -> Result<Option<object::Definition>> {
        let (label, addend) = match self.program.symbols[id].definition {
            Definition::None => return Ok(Some(object::Definition::Undefined)),
            Definition::Label(_) => (id, 0),
            Definition::Equate(expression) => match self.values.sum(&self.program.terms, &expression)? {
                sum if sum.is_constant() => {
                    return Ok(Some(object::Definition::Absolute(sum.constant as u64)));
                }
                Sum { plus: Some(label), minus: None, constant } => (label, constant),
                _ => return Ok(None),
            },
        };
        Ok(self.values.place(label).and_then(|Place { section, offset }| {
            let (section, offset) = (self.sections[section]?, offset.checked_add_signed(addend)?);
            Some(object::Definition::InSection { section, offset })
        }))
    }

    fn size(&self, expression: &Expression) -> Result<u64> {
        let sum = self.values.sum(&self.program.terms, expression)?;
        let size = u64::try_from(sum.constant).ok().filter(|_| sum.is_constant());
        size.ok_or_else(|| expression.span.error("a size must be a constant, and not negative"))
    }
}

fn append(section: &mut object::Section, bytes: &[u8]) {
    if section.kind == SectionKind::Zeroed || bytes.is_empty() {
        section.append_zeros(bytes.len() as u64, 1);
    } else {
        section.append(bytes, 1);
    }
}

/// Gives the bytes of a piece, but may leave out zeros at its end.
fn encode<D: Dialect>(
    piece: &Piece<D::Code>,
    site: &Site<'_>,
    is_code: bool,
    encoding: &mut Encoding,
) -> Result<()> {
    let size = piece.size as usize;
    match &piece.content {
        Content::Code(code) => {
            D::encode(code, site, encoding)?;
            pad_code::<D>(&mut encoding.bytes, size);
        }
        Content::Integer(expression) => encode_integer::<D>(expression, size, site, encoding)?,
        Content::Fill(pattern) if pattern.iter().all(|&byte| byte == 0) => {}
        Content::Fill(pattern) => encoding.bytes = pattern.repeat(size / pattern.len()),
        Content::Align { byte: None, .. } if is_code => {
            encoding.bytes.resize(size % D::CODE_ALIGNMENT as usize, 0);
            pad_code::<D>(&mut encoding.bytes, size);
        }
        Content::Align { byte: None | Some(0), .. } => {}
        Content::Align { byte: Some(byte), .. } => encoding.bytes.resize(size, *byte),
        Content::CodeStart if piece.offset.is_multiple_of(D::CODE_ALIGNMENT) => {}
        Content::CodeStart => {
            let align = D::CODE_ALIGNMENT;
            return Err(piece
                .span
                .error(format!("code must be aligned to {align} bytes; put `.balign {align}` before it")));
        }
    }
    Ok(())
}

fn pad_code<D: Dialect>(bytes: &mut Vec<u8>, size: usize) {
    let start = bytes.len();
    bytes.resize(size, 0);
    D::pad(&mut bytes[start..]);
}

fn encode_integer<D: Dialect>(
    expression: &Expression,
    size: usize,
    site: &Site<'_>,
    encoding: &mut Encoding,
) -> Result<()> {
    let (symbol, addend, is_relative) = match site.value(expression)? {
        Value::Constant(value) => {
            encoding.bytes = integer_bytes::<D>(value, size, expression.span)?;
            return Ok(());
        }
        Value::Address { symbol, addend } => (symbol, addend, false),
        Value::Distance { symbol, addend } => (symbol, addend, true),
    };
    let Some(kind) = D::data_relocation(size, is_relative) else {
        let what = if is_relative { "distance" } else { "address" };
        return Err(expression.span.error(format!("{} has no {size}-byte {what}", D::ARCHITECTURE)));
    };
    encoding.bytes.resize(size, 0);
    encoding.relocations.push(Relocation { offset: 0, kind, symbol, addend });
    Ok(())
}
