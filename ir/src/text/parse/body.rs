//! Reads a function: its outline in the first pass, and its statements in the second.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parser, defined_twice};
use crate::text::cursor::{Cursor, Parsed};
use crate::text::lexer::{Kind, Token};
use crate::text::symbol_name;
use crate::verify::check_instruction_count;
use crate::{Block, Constant, Error, Function, Origin, Sig, SlotData, Symbol, Type, Value, ValueDef};

/// A function as far as it has been read.
pub(super) struct Outline<'t> {
    pub symbol: Symbol,
    pub signature: Sig,
    pub function: Function,
    /// Values and slots by their names with sigils, each with the offset of its definition.
    pub names: FxHashMap<&'t str, (Value, u32)>,
    /// Where each instruction starts, with its block.
    statements: Vec<(Block, Cursor<'t>)>,
}

/// A use of a value by name.
#[derive(Clone, Copy)]
pub(super) struct Use<'t> {
    pub name: Token<'t>,
    pub wanted: Option<Type>,
    pub mnemonic: &'t str,
}

pub(super) struct BodyParser<'p, 't> {
    pub parser: &'p mut Parser<'t>,
    pub body: Outline<'t>,
    /// That of the instruction being read.
    pub mnemonic: &'t str,
    /// The uses that came before their definitions, each with its placeholder.
    pub early_uses: Vec<(Value, Use<'t>)>,
}

impl<'t> Outline<'t> {
    fn name(&mut self, name: Token<'t>, value: Value) -> Parsed {
        match self.names.insert(name.text, (value, name.offset)) {
            Some((_, first)) => Err(defined_twice(name.text, name.offset, first)),
            None => Ok(()),
        }
    }

    fn add_param(&mut self, block: Block, name: Option<Token<'t>>, ty: Type) -> Parsed {
        let param = self.function.add_param(block, ty);
        name.map_or(Ok(()), |name| self.name(name, param))
    }
}

impl<'t> Parser<'t> {
    /// Reads from a function's signature to its closing brace, but only notes where the instructions are.
    pub(super) fn outline(&mut self, cursor: &mut Cursor<'t>, symbol: Symbol) -> Parsed<Box<Outline<'t>>> {
        let (signature, param_names) = cursor.signature()?;
        let mut outline = Box::new(Outline {
            symbol,
            signature: self.module.intern(&signature),
            function: Function::default(),
            names: FxHashMap::default(),
            statements: Vec::new(),
        });
        self.set_function(symbol, outline.signature, None);
        let mut block = outline.function.add_block();
        for (param, name) in signature.params.iter().zip(param_names) {
            outline.add_param(block, name, param.ty)?;
        }
        outline.function.align = if cursor.eat("align") { Some(cursor.align()?) } else { None };
        cursor.skip_newlines();
        cursor.expect("{")?;
        cursor.skip_newlines();
        let mut unfilled_label = None;
        while !cursor.at("}") {
            let mut statement = *cursor;
            if cursor.token.kind == Kind::End {
                return Err(cursor.unexpected("`}`"));
            } else if cursor.skip_statement()?.text == ":" {
                check_filled(unfilled_label.replace(statement.token))?;
                block = self.block_header(&mut statement, &mut outline)?;
            } else if statement.token.kind == Kind::Slot {
                self.slot(&mut statement, &mut outline)?;
            } else {
                unfilled_label = None;
                outline.statements.push((block, statement));
                check_instruction_count(outline.statements.len(), statement.token.offset)?;
            }
            cursor.skip_newlines();
        }
        check_filled(unfilled_label)?;
        cursor.expect("}").map(|()| outline)
    }

    fn block_header(&mut self, cursor: &mut Cursor<'t>, outline: &mut Outline<'t>) -> Parsed<Block> {
        let label = cursor.take(Kind::Word, "a block's label")?;
        let block =
            if outline.statements.is_empty() { Function::ENTRY } else { outline.function.add_block() };
        if let Some((_, first)) = self.labels.insert((outline.symbol, label.text), (block, label.offset)) {
            return Err(defined_twice(format_args!("`{}`", label.text), label.offset, first));
        }
        if cursor.at("(") {
            if block == Function::ENTRY {
                return Err(cursor.error("the first block is the entry, whose parameters are the function's"));
            }
            cursor.list(["(", ")"], |cursor| outline.add_param(block, cursor.param_name()?, cursor.ty()?))?;
        }
        cursor.expect(":")?;
        cursor.end_statement().map(|()| block)
    }

    fn slot(&self, cursor: &mut Cursor<'t>, outline: &mut Outline<'t>) -> Parsed {
        let name = cursor.advance();
        cursor.expect("=")?;
        cursor.expect("slot")?;
        let mut count = 1;
        if cursor.token.kind == Kind::Number {
            count = cursor.unsigned("a count")?;
            cursor.expect("x")?;
        }
        let element = cursor.ty()?;
        let align = cursor.stated_align()?.unwrap_or(self.layout.natural_align(element));
        let slot = outline.function.slots.push(SlotData { element, count, align });
        let address = outline.function.add_constant(Type::PTR, Constant::Slot(slot));
        outline.name(name, address)?;
        cursor.end_statement()
    }

    pub(super) fn body(&mut self, mut body: Outline<'t>) -> Parsed {
        let statements = std::mem::take(&mut body.statements);
        let mut parser = BodyParser { parser: self, body, mnemonic: "", early_uses: Vec::new() };
        for (block, mut cursor) in statements {
            parser.statement(&mut cursor, block)?;
        }
        parser.resolve_early_uses()?;
        let Outline { symbol, signature, function, .. } = parser.body;
        self.set_function(symbol, signature, Some(function));
        Ok(())
    }
}

fn check_filled(unfilled_label: Option<Token<'_>>) -> Parsed {
    unfilled_label
        .map_or(Ok(()), |label| Err(Error::at(label.offset, format!("`{}` has no instructions", label.text))))
}

impl<'t> BodyParser<'_, 't> {
    fn statement(&mut self, cursor: &mut Cursor<'t>, block: Block) -> Parsed {
        let text_offset = cursor.token.offset;
        let names = result_names(cursor)?;
        let (data, types) = self.instruction(cursor)?;
        let position = if cursor.eat("!") { cursor.unsigned("a position")? } else { 0 };
        cursor.end_statement()?;
        if !names.is_empty() && names.len() != types.len() {
            let counts = format!("{} instead of {}", names.len(), types.len());
            return Err(self.error(
                text_offset,
                self.mnemonic,
                format!("has the wrong number of results: {counts}"),
            ));
        }
        let inst = self.body.function.append(block, data, &types, Origin { position, text_offset });
        let results = self.body.function.results(inst);
        names.into_iter().zip(results).try_for_each(|(name, result)| self.body.name(name, result))
    }

    fn resolve_early_uses(&mut self) -> Parsed {
        if self.early_uses.is_empty() {
            return Ok(());
        }
        let mut images = SecondaryMap::new();
        for &(placeholder, usage) in &self.early_uses {
            let Use { name, mnemonic, .. } = usage;
            let undefined =
                || self.error(name.offset, mnemonic, format!("uses {}, which is not defined", name.text));
            images[placeholder] = Some(self.look_up(usage)?.ok_or_else(undefined)?);
        }
        self.body.function.replace_operands(|value| images[value].unwrap_or(value));
        Ok(())
    }

    /// The value that a name has so far. Its type must be the wanted one.
    pub(super) fn look_up(&self, Use { name, wanted, mnemonic }: Use<'t>) -> Parsed<Option<Value>> {
        let Some(&(value, defined)) = self.body.names.get(name.text) else { return Ok(None) };
        let (function, text) = (&self.body.function, name.text);
        let found = function.ty(value);
        let Some(wanted) = wanted.filter(|&wanted| wanted != found) else { return Ok(Some(value)) };
        let note = match function.values[value].def {
            ValueDef::Result(inst) => {
                format!("{text} is defined here by `{}`", function.inst(inst).mnemonic())
            }
            _ => format!("{text} is defined here"),
        };
        let error = self.error(name.offset, mnemonic, format!("needs {wanted}, but {text} is {found}"));
        Err(Error { note: Some((defined, note)), ..error })
    }

    pub(super) fn error(&self, offset: u32, mnemonic: &str, cause: String) -> Error {
        let name = symbol_name(&self.parser.module.symbols[self.body.symbol].name);
        Error::at(offset, format!("in {name}, `{mnemonic}` {cause}"))
    }
}

/// Nothing, or `%a, %b =`.
fn result_names<'t>(cursor: &mut Cursor<'t>) -> Parsed<SmallVec<[Token<'t>; 2]>> {
    let mut names = SmallVec::new();
    if cursor.token.kind == Kind::Value {
        names.push(cursor.advance());
        while cursor.eat(",") {
            names.push(cursor.take(Kind::Value, "a result's name")?);
        }
        cursor.expect("=")?;
    }
    Ok(names)
}
