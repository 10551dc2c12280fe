//! Reads a module in two passes, so that a name may be used above its definition.
//!
//! The first pass declares the symbols, and each function's slots, blocks and parameters. Those give
//! every literal its type, so the second can read instructions and data straight into the IR.

mod body;
mod data;
mod frame;
mod instruction;
mod intrinsic;
mod operand;
mod signature;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Parsed};
use super::lexer::Kind;
use super::{VERSION, symbol_name};
use crate::{
    Block, DataLayout, Error, Function, Linkage, Module, Sig, Symbol, SymbolData, SymbolKind, space,
};
use body::Outline;

/// Reads a `.sir` file. The layout gives pointers their range and default alignment.
///
/// The result has yet to be verified.
pub fn parse(text: &str, layout: DataLayout) -> Result<Module, Error> {
    let mut cursor = Cursor::new(text)?;
    let mut parser = Parser {
        module: Module::default(),
        layout,
        symbols: FxHashMap::default(),
        labels: FxHashMap::default(),
    };
    cursor.skip_newlines();
    check_version(&mut cursor)?;
    let mut pending = Vec::new();
    while cursor.token.kind != Kind::End {
        pending.extend(parser.declare(&mut cursor)?);
        cursor.end_statement()?;
    }
    for item in pending {
        match item {
            Pending::Body(outline) => parser.body(*outline)?,
            Pending::Statement(mut cursor, statement) => parser.define(&mut cursor, statement)?,
        }
    }
    Ok(parser.module)
}

fn check_version(cursor: &mut Cursor<'_>) -> Parsed {
    if !cursor.eat("version") {
        return Ok(());
    }
    let offset = cursor.token.offset;
    match cursor.unsigned("a version")? {
        VERSION => cursor.end_statement(),
        other => Err(Error::at(
            offset,
            format!("this is version {other} of the format, and Sedge reads version {VERSION}"),
        )),
    }
}

struct Parser<'t> {
    module: Module,
    layout: DataLayout,
    symbols: FxHashMap<Box<str>, Symbol>,
    /// Each function's blocks, with the offsets of their labels. Data may name them too.
    labels: FxHashMap<(Symbol, &'t str), (Block, u32)>,
}

/// What the first pass leaves for the second.
enum Pending<'t> {
    Body(Box<Outline<'t>>),
    Statement(Cursor<'t>, Statement),
}

enum Statement {
    Data { symbol: Symbol, mutable: bool },
    Alias(Symbol),
    Constructor,
    Destructor,
}

impl<'t> Parser<'t> {
    /// Moves past one item, and gives what is left to do.
    fn declare(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Pending<'t>>> {
        let statement = if cursor.eat("constructor") {
            Statement::Constructor
        } else if cursor.eat("destructor") {
            Statement::Destructor
        } else {
            let linkage = linkage(cursor);
            if cursor.eat("import") {
                return self.declare_import(cursor, linkage).map(|()| None);
            }
            let kind = cursor.keyword("`func`, `data`, `const`, `alias` or `import`", |word| {
                ["func", "data", "const", "alias"].into_iter().find(|&kind| kind == word)
            })?;
            let symbol = self.add_symbol(cursor, linkage)?;
            match kind {
                "func" => return Ok(Some(Pending::Body(self.outline(cursor, symbol)?))),
                "alias" => Statement::Alias(symbol),
                _ => Statement::Data { symbol, mutable: kind == "data" },
            }
        };
        let start = *cursor;
        cursor.skip_statement()?;
        Ok(Some(Pending::Statement(start, statement)))
    }

    fn declare_import(&mut self, cursor: &mut Cursor<'t>, linkage: Linkage) -> Parsed {
        if cursor.eat("data") {
            return self.add_symbol(cursor, linkage).map(drop);
        }
        cursor.keyword("`func` or `data`", |word| (word == "func").then_some(()))?;
        let symbol = self.add_symbol(cursor, linkage)?;
        let signature = self.module.intern(&cursor.signature()?.0);
        self.set_function(symbol, signature, None);
        Ok(())
    }

    /// Adds a symbol that is imported data until more is known.
    fn add_symbol(&mut self, cursor: &mut Cursor<'t>, linkage: Linkage) -> Parsed<Symbol> {
        let text_offset = cursor.token.offset;
        let name = cursor.symbol_name()?;
        if let Some(first) = self.symbols.insert(name.clone(), self.module.symbols.next_key()) {
            return Err(defined_twice(
                symbol_name(&name),
                text_offset,
                self.module.symbols[first].text_offset,
            ));
        }
        let space = if cursor.eat("space") { cursor.unsigned("an address space")? } else { space::GENERIC };
        let kind = SymbolKind::Data(None);
        Ok(self.module.symbols.push(SymbolData { name, linkage, kind, space, text_offset }))
    }

    fn set_function(&mut self, symbol: Symbol, signature: Sig, body: Option<Function>) {
        self.module.symbols[symbol].kind = SymbolKind::Function { signature, body: body.map(Box::new) };
    }

    fn define(&mut self, cursor: &mut Cursor<'t>, statement: Statement) -> Parsed {
        match statement {
            Statement::Data { symbol, mutable } => {
                self.module.symbols[symbol].kind = SymbolKind::Data(Some(self.data(cursor, mutable)?));
            }
            Statement::Alias(symbol) => {
                cursor.expect("=")?;
                let (target, offset) = (self.symbol(cursor)?, cursor.symbol_offset()?);
                self.module.symbols[symbol].kind = SymbolKind::Alias { target, offset };
            }
            Statement::Constructor => self.module.constructors.push(self.symbol(cursor)?),
            Statement::Destructor => self.module.destructors.push(self.symbol(cursor)?),
        }
        cursor.end_statement()
    }

    fn symbol(&self, cursor: &mut Cursor<'t>) -> Parsed<Symbol> {
        let offset = cursor.token.offset;
        let name = cursor.symbol_name()?;
        let unknown = || Error::at(offset, format!("{} is neither defined nor imported", symbol_name(&name)));
        self.symbols.get(&name).copied().ok_or_else(unknown)
    }

    fn label(&self, cursor: &mut Cursor<'t>, function: Symbol) -> Parsed<Block> {
        let label = cursor.take(Kind::Word, "a block's label")?;
        let Some(&(block, _)) = self.labels.get(&(function, label.text)) else {
            let name = symbol_name(&self.module.symbols[function].name);
            return Err(Error::at(label.offset, format!("{name} has no block `{}`", label.text)));
        };
        Ok(block)
    }
}

fn linkage(cursor: &mut Cursor<'_>) -> Linkage {
    let stated = cursor.eat_keyword(|word| match word {
        "local" => Some(Linkage::Local),
        "weak" => Some(Linkage::Weak),
        _ => None,
    });
    stated.unwrap_or(Linkage::Global)
}

fn defined_twice(name: impl std::fmt::Display, second: u32, first: u32) -> Error {
    let note = Some((first, format!("{name} is also defined here")));
    Error { note, ..Error::at(second, format!("{name} is defined twice")) }
}
