//! Global names, and what can be settled about them only when the whole module is read.
//!
//! A name becomes a symbol when it is defined or first used. An unused declaration therefore leaves no
//! trace, whatever it mentions.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::attributes::Suffix;
use super::cursor::{Name, unescape};
use super::parts::Renumbering;
use super::{Importer, MAX_NESTING, Result, error, error_with_note, unsupported};
use crate::{
    Address, Block, Constant, DataItem, Error, Function, Linkage, Module, Sig, Symbol, SymbolData,
    SymbolKind, Type, Value, ValueDef, space,
};

#[derive(Default)]
struct Global<'t> {
    name: Cow<'t, [u8]>,
    symbol: Option<Symbol>,
    declaration: Option<Declaration>,
    /// The signature with which the importer itself calls it, for which no declaration is needed.
    implied: Option<Sig>,
}

pub struct Declaration {
    pub at: u32,
    pub linkage: Linkage,
    pub space: u8,
    /// Or why it cannot be used.
    pub kind: Result<SymbolKind>,
    pub suffix: Suffix,
}

/// A `blockaddress`. Until the module ends, its index stands in for its block.
struct BlockRequest<'t> {
    function: Symbol,
    label: Name<'t>,
    at: u32,
    /// The constant, if it is in the function's body and not in data.
    value: Option<Value>,
}

#[derive(Default)]
pub struct Symbols<'t> {
    indices: FxHashMap<Cow<'t, [u8]>, usize>,
    globals: Vec<Global<'t>>,
    suffixes: Vec<(Symbol, Suffix)>,
    block_requests: Vec<BlockRequest<'t>>,
    labels: Vec<(Symbol, Name<'t>, Block)>,
}

/// The name that a linker sees. A first byte of 1 asks for no mangling, and Sedge does none.
fn linker_name(written: &str) -> Cow<'_, [u8]> {
    unescape(written.strip_prefix("\\01").unwrap_or(written))
}

pub fn body_mut(module: &mut Module, function: Symbol) -> &mut Function {
    module.body_mut(function).expect("only a defined function has instructions to patch")
}

impl<'t> Symbols<'t> {
    fn global(&mut self, name: Cow<'t, [u8]>) -> &mut Global<'t> {
        let index = *self.indices.entry(name).or_insert_with_key(|name| {
            self.globals.push(Global { name: name.clone(), ..Global::default() });
            self.globals.len() - 1
        });
        &mut self.globals[index]
    }

    /// The symbol for a name. Until it is declared, its offset is that of its first use.
    pub fn symbol(&mut self, module: &mut Module, name: &'t str, at: u32) -> Symbol {
        self.symbol_of(module, linker_name(name), at)
    }

    fn symbol_of(&mut self, module: &mut Module, name: Cow<'t, [u8]>, at: u32) -> Symbol {
        *self.global(name.clone()).symbol.get_or_insert_with(|| {
            let (name, kind) = (String::from_utf8_lossy(&name).into(), SymbolKind::Data(None));
            module.symbols.push(SymbolData {
                name,
                linkage: Linkage::Global,
                kind,
                space: space::GENERIC,
                text_offset: at,
            })
        })
    }

    /// The symbol for a function of the C library, which the text need not declare.
    pub fn library_function(&mut self, module: &mut Module, name: String, signature: Sig, at: u32) -> Symbol {
        let name: Cow<[u8]> = name.into_bytes().into();
        self.global(name.clone()).implied = Some(signature);
        self.symbol_of(module, name, at)
    }

    pub fn declare(&mut self, name: &'t str, declaration: Declaration) -> Result<()> {
        let at = declaration.at;
        match self.global(linker_name(name)).declaration.replace(declaration) {
            Some(first) => {
                Err(error_with_note(at, format!("@{name} is defined twice"), first.at, "first here"))
            }
            None => Ok(()),
        }
    }

    /// The bytes that data starts with, if the text has defined it by now.
    pub fn leading_bytes(&self, name: &str) -> Option<&[u8]> {
        let declaration = self.globals[*self.indices.get(name.as_bytes())?].declaration.as_ref()?;
        match &declaration.kind {
            Ok(SymbolKind::Data(Some(data))) if let [DataItem::Bytes(bytes), ..] = &data.items[..] => {
                Some(bytes)
            }
            _ => None,
        }
    }

    pub fn add_labels(&mut self, function: Symbol, labels: impl Iterator<Item = (Name<'t>, Block)>) {
        self.labels.extend(labels.map(|(name, block)| (function, name, block)));
    }

    /// The address that a `blockaddress` constant in an initialiser stands for.
    pub fn requested_address(&self, request: Block) -> Address {
        Address::Block { function: self.block_requests[request.index()].function, block: request }
    }

    /// The attributes of the functions in the finished module.
    pub fn suffixes(&self) -> impl Iterator<Item = (Symbol, &Suffix)> {
        self.suffixes.iter().map(|(symbol, suffix)| (*symbol, suffix))
    }

    /// Takes note of a part's names, and says whether none of them would be declared twice.
    pub fn note_names_of(&mut self, part: &Symbols<'t>) -> bool {
        part.globals
            .iter()
            .all(|it| self.global(it.name.clone()).declaration.is_none() || it.declaration.is_none())
    }

    /// The module's symbol for each of a part's.
    pub fn number(
        &mut self,
        module: &mut Module,
        part: &Symbols<'t>,
        theirs: &Module,
    ) -> PrimaryMap<Symbol, Symbol> {
        let mut named: Vec<_> = part.globals.iter().filter_map(|it| Some((it.symbol?, &it.name))).collect();
        named.sort_unstable_by_key(|&(symbol, _)| symbol);
        let ours = |(symbol, name): (Symbol, &Cow<'t, [u8]>)| {
            self.symbol_of(module, name.clone(), theirs.symbols[symbol].text_offset)
        };
        named.into_iter().map(ours).collect()
    }

    pub fn absorb(&mut self, part: Symbols<'t>, renumbering: &Renumbering) {
        let Renumbering { symbols, signatures } = renumbering;
        for Global { name, mut declaration, implied, .. } in part.globals {
            if let Some(Declaration { kind: Ok(kind), .. }) = &mut declaration {
                renumbering.apply(kind);
            }
            let global = self.global(name);
            global.declaration = global.declaration.take().or(declaration);
            global.implied = implied.map(|signature| signatures[signature]).or(global.implied);
        }
        let requests = part.block_requests.into_iter();
        self.block_requests.extend(requests.map(|it| BlockRequest { function: symbols[it.function], ..it }));
        self.labels
            .extend(part.labels.into_iter().map(|(function, name, block)| (symbols[function], name, block)));
    }

    pub fn finish(&mut self, module: &mut Module) -> Result<()> {
        for Global { symbol, declaration, implied, .. } in self.globals.drain(..) {
            let Some(symbol) = symbol else { continue };
            let data = &mut module.symbols[symbol];
            match (declaration, implied) {
                (Some(Declaration { at, linkage, space, kind, suffix }), _) => {
                    let note = Some((data.text_offset, "it is used here".into()));
                    data.kind = kind.map_err(|objection| Error { note, ..*objection })?;
                    (data.linkage, data.space, data.text_offset) = (linkage, space, at);
                    self.suffixes.push((symbol, suffix));
                }
                (None, Some(signature)) => data.kind = SymbolKind::Function { signature, body: None },
                (None, None) => {
                    return Err(error(data.text_offset, format!("@{} is not defined", data.name)));
                }
            }
        }
        module.symbols.keys().try_for_each(|symbol| shorten_alias(module, symbol))?;
        self.resolve_block_addresses(module)
    }

    fn resolve_block_addresses(&self, module: &mut Module) -> Result<()> {
        let mut blocks: FxHashMap<_, _> =
            self.block_requests.iter().map(|request| ((request.function, request.label), None)).collect();
        for &(function, label, block) in &self.labels {
            blocks.entry((function, label)).and_modify(|found| *found = Some(block));
        }
        let mut resolved = Vec::new();
        for &BlockRequest { function, label, at, value } in &self.block_requests {
            let name = &module.symbols[function].name;
            let block = blocks[&(function, label)]
                .ok_or_else(|| error(at, format!("@{name} has no block {label}")))?;
            if let Some(value) = value {
                body_mut(module, function).values[value].def =
                    ValueDef::Constant(Constant::BlockAddress(block));
            }
            resolved.push(block);
        }
        let resolve = |address: &mut Address| {
            if let Address::Block { block, .. } = address {
                *block = resolved[block.index()];
            }
        };
        for symbol in module.symbols.values_mut() {
            let SymbolKind::Data(Some(data)) = &mut symbol.kind else { continue };
            for item in &mut data.items {
                match item {
                    DataItem::Pointer(address) => resolve(address),
                    DataItem::Difference { to, from, .. } => [to, from].into_iter().for_each(resolve),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// Makes an alias of an alias name the final target.
fn shorten_alias(module: &mut Module, alias: Symbol) -> Result<()> {
    let at = module.symbols[alias].text_offset;
    for _ in 0..MAX_NESTING {
        let SymbolKind::Alias { target, offset } = module.symbols[alias].kind else { return Ok(()) };
        let SymbolKind::Alias { target, offset: more } = module.symbols[target].kind else { return Ok(()) };
        let offset = offset.checked_add(more).ok_or_else(|| unsupported(at, "an offset of 2 GiB or more"))?;
        module.symbols[alias].kind = SymbolKind::Alias { target, offset };
    }
    Err(error(at, format!("this alias leads to itself, or through more than {MAX_NESTING} others")))
}

impl Importer<'_> {
    /// Reads a use of `@name`.
    pub(super) fn symbol(&mut self) -> Result<Symbol> {
        let at = self.cursor.at();
        let name = self.cursor.name_after(b'@')?;
        Ok(self.symbols.symbol(&mut self.module, name, at))
    }

    /// `(@function, %label)`
    pub(super) fn block_address(&mut self) -> Result<Value> {
        self.cursor.expect(b'(')?;
        let function = self.symbol()?;
        self.cursor.expect(b',')?;
        let at = self.cursor.at();
        let label = self.cursor.local_name()?;
        self.cursor.expect(b')')?;
        if self.body.symbol.is_some_and(|user| user != function) {
            return Err(unsupported(at, "the address of a block in another function"));
        }
        let request = Block::new(self.symbols.block_requests.len());
        let value = self.body.constant(Type::PTR, Constant::BlockAddress(request));
        self.symbols.block_requests.push(BlockRequest {
            function,
            label,
            at,
            value: self.body.symbol.and(Some(value)),
        });
        Ok(value)
    }
}
