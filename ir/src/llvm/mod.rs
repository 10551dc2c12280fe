//! Reads LLVM's text form and builds Sedge IR from it in one pass, with no syntax tree.
//!
//! Each instruction is lowered as it is read. What the text has yet to say is patched in later:
//! values, labels and the arguments on edges at the end of their function, and symbols, attribute
//! groups and branch weights at the end of the module. `docs/llvm.md` gives the mapping and the limits.

mod aggregates;
mod assembly;
mod atomics;
mod attributes;
mod body;
mod calls;
mod constants;
mod control;
mod cursor;
mod expansions;
mod frames;
mod functions;
mod globals;
mod hints;
mod initializers;
mod instructions;
mod intrinsics;
mod kernels;
mod layout;
mod literals;
mod locals;
mod memory;
mod nvvm;
mod opcodes;
mod operations;
mod parts;
mod symbols;
mod type_syntax;
mod types;

use crate::{DataLayout, Error, Module, Signature, VaList};
use body::Body;
use cursor::Cursor;
pub use cursor::unescape;
use hints::Hints;
use kernels::Kernels;
use layout::{Alignments, va_list_of};
use locals::Locals;
pub use parts::BYTES_PER_THREAD;
use symbols::Symbols;
use types::Types;

/// How deep types, constants and chains of aliases may nest.
const MAX_NESTING: u32 = 64;
/// How many values one struct or array value may flatten to.
const MAX_PARTS: usize = 1024;

/// Builds a module for a target with this layout. The caller verifies it.
pub fn import(text: &str, layout: DataLayout) -> std::result::Result<Module, Error> {
    import_on_threads(text, layout, 1)
}

/// The same module or error, for any number of threads.
pub fn import_on_threads(
    text: &str,
    layout: DataLayout,
    threads: usize,
) -> std::result::Result<Module, Error> {
    crate::verify::check_text_size(text)?;
    Importer::new(text, layout).run(threads).map_err(|error| *error)
}

/// The error is boxed so that results come back in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

#[cold]
fn error(at: u32, cause: impl Into<String>) -> Box<Error> {
    Box::new(Error::at(at, cause))
}

#[cold]
fn error_with_note(at: u32, cause: String, note_at: u32, note: &str) -> Box<Error> {
    Box::new(Error { note: Some((note_at, note.into())), ..Error::at(at, cause) })
}

#[cold]
fn unsupported(at: u32, what: impl std::fmt::Display) -> Box<Error> {
    error(at, format!("{what} is not supported"))
}

struct Importer<'t> {
    cursor: Cursor<'t>,
    layout: DataLayout,
    /// That of the module's triple.
    va_list: Option<VaList>,
    /// Where the text defines the struct that a `va_list` is.
    va_list_struct: Option<u32>,
    module: Module,
    types: Types<'t>,
    symbols: Symbols<'t>,
    hints: Hints,
    kernels: Kernels,
    /// The function being read. Between functions, it holds the constant expressions of an initialiser.
    body: Body,
    locals: Locals<'t>,
    /// The signature being read.
    signature: Signature,
    /// Something unsupported in a declaration or a call, which is an error only if that is used.
    objection: Option<Box<Error>>,
    depth: u32,
}

impl<'t> Importer<'t> {
    fn new(text: &'t str, layout: DataLayout) -> Importer<'t> {
        Importer {
            cursor: Cursor::new(text),
            layout,
            va_list: None,
            va_list_struct: None,
            module: Module::default(),
            types: Types::new(Alignments::natural(layout)),
            symbols: Symbols::default(),
            hints: Hints::default(),
            kernels: Kernels::default(),
            body: Body::new(layout),
            locals: Locals::new(text.len()),
            signature: Signature::default(),
            objection: None,
            depth: 0,
        }
    }

    fn run(mut self, mut threads: usize) -> Result<Module> {
        while !self.cursor.is_at_end() {
            match self.cursor.peek() {
                b'@' => self.global()?,
                b'%' => self.type_definition()?,
                b'!' => self.metadata_definition()?,
                b'$' => self.skip_comdat()?,
                b'^' => self.skip_summary()?,
                // A GPU's functions depend on the data before them.
                _ if threads > 1 && self.cursor.is_at_word("define") && !self.is_for_gpu() => {
                    self.functions_in_parts(std::mem::replace(&mut threads, 1));
                }
                _ => self.directive()?,
            }
        }
        self.types.check_all_defined()?;
        self.symbols.finish(&mut self.module)?;
        self.hints.apply(&mut self.module, &self.symbols);
        self.kernels.apply(&mut self.module);
        if let Some(at) = self.va_list_struct {
            self.assume_va_list(at);
        }
        Ok(self.module)
    }

    /// Whether the module's triple is NVIDIA's.
    fn is_for_gpu(&self) -> bool {
        self.va_list == Some(VaList::Ptx)
    }

    /// Notes a place that works only with the `va_list` of the module's triple.
    fn assume_va_list(&mut self, at: u32) {
        self.module.va_list = self.module.va_list.or(self.va_list.map(|shape| (shape, at)));
    }

    fn directive(&mut self) -> Result<()> {
        let start = self.cursor;
        match self.cursor.word() {
            "define" => self.function_definition(),
            "declare" => self.function_declaration(),
            "attributes" => self.attribute_group(),
            "source_filename" => self.assigned_string().map(drop),
            "target" if self.cursor.eat_word("triple") => {
                self.va_list = va_list_of(self.assigned_string()?);
                Ok(())
            }
            "target" if self.cursor.eat_word("datalayout") => {
                let description = self.assigned_string()?;
                self.types
                    .set_alignments(Alignments::parse(description, self.layout, start.at())?, start.at())
            }
            "module" if self.cursor.eat_word("asm") => Err(unsupported(start.at(), "module-level assembly")),
            "uselistorder" | "uselistorder_bb" => {
                self.cursor.skip_line();
                Ok(())
            }
            _ => Err(start.expected("a function, a global, a type or metadata")),
        }
    }

    /// `$name = comdat kind`, which like a summary says nothing about one module on its own.
    fn skip_comdat(&mut self) -> Result<()> {
        self.cursor.name_after(b'$')?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        self.cursor.word();
        Ok(())
    }

    /// `^N = kind: ...`
    fn skip_summary(&mut self) -> Result<()> {
        self.cursor.name_after(b'^')?;
        self.cursor.expect(b'=')?;
        self.cursor.word();
        self.cursor.expect(b':')?;
        if self.cursor.eat_number::<u64>().is_some() { Ok(()) } else { self.cursor.skip_group() }
    }

    fn assigned_string(&mut self) -> Result<&'t str> {
        self.cursor.expect(b'=')?;
        self.cursor.string()
    }

    /// Reads something that may contain more of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(error(self.cursor.at(), format!("this nests more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads items with commas between them, and then `close`.
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.cursor.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cursor.eat(b',') {
                return self.cursor.expect(close);
            }
        }
    }

    fn object(&mut self, objection: Box<Error>) {
        self.objection.get_or_insert(objection);
    }

    fn raise_objection(&mut self) -> Result<()> {
        self.objection.take().map_or(Ok(()), Err)
    }
}
