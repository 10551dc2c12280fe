//! A module: named functions and data, and the signatures that they use.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Address, Data, DataItem, Function, Signature, Type, VaList, space};

/// A function or data that has an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// An interned signature. Two in one module are equal exactly if their signatures are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sig(u32);
entity_impl!(Sig, "sig");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    /// Functions of no arguments that run in this order before `main`.
    pub constructors: Vec<Symbol>,
    /// Functions of no arguments that run in this order when the program exits.
    pub destructors: Vec<Symbol>,
    /// The `va_list` that the module's producer assumed, and the offset in its text of a place that does.
    pub va_list: Option<(VaList, u32)>,
    signatures: PrimaryMap<Sig, Signature>,
    interned: FxHashMap<Signature, Sig>,
}

#[derive(Clone, Debug)]
pub struct SymbolData {
    pub name: Box<str>,
    pub linkage: Linkage,
    pub kind: SymbolKind,
    /// The address space of its address as an operand, which is 0 for a function. In data, an address is generic.
    pub space: u8,
    /// The byte offset of the declaration in the text that it was read from, for errors.
    pub text_offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Seen only inside the module.
    Local,
    Global,
    /// A definition that a linker may replace, or an import that is null if nothing defines it.
    Weak,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// An import if it has no body.
    Function { signature: Sig, body: Option<Box<Function>> },
    /// An import if it has no contents.
    Data(Option<Data>),
    /// Another name for a place in a defined symbol that is not itself an alias.
    Alias { target: Symbol, offset: i32 },
}

impl SymbolData {
    /// A global symbol in the generic space, which comes from no text.
    pub fn global(name: &str, kind: SymbolKind) -> SymbolData {
        SymbolData {
            name: name.into(),
            linkage: Linkage::Global,
            kind,
            space: space::GENERIC,
            text_offset: 0,
        }
    }

    /// The type of its address as an operand.
    pub fn address_type(&self) -> Type {
        Type::pointer_in(self.space)
    }

    pub fn is_import(&self) -> bool {
        matches!(self.kind, SymbolKind::Function { body: None, .. } | SymbolKind::Data(None))
    }

    /// Visits the symbols that it refers to. `visit` is also told whether the reference would do with an import.
    pub fn visit_references(&mut self, mut visit: impl FnMut(&mut Symbol, bool)) {
        match &mut self.kind {
            SymbolKind::Function { body: Some(body), .. } => {
                body.visit_symbols_mut(|symbol| visit(symbol, true))
            }
            SymbolKind::Data(Some(data)) => {
                let mut visit_address = |address: &mut Address, may_be_import| match address {
                    Address::Symbol { symbol, .. } => visit(symbol, may_be_import),
                    Address::Block { function, .. } => visit(function, false),
                };
                for item in &mut data.items {
                    match item {
                        DataItem::Pointer(address) => visit_address(address, true),
                        DataItem::Difference { to, from, .. } => {
                            visit_address(to, false);
                            visit_address(from, false);
                        }
                        DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => {}
                    }
                }
            }
            SymbolKind::Alias { target, .. } => visit(target, false),
            SymbolKind::Function { body: None, .. } | SymbolKind::Data(None) => {}
        }
    }
}

/// A function that a module defines.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'m> {
    pub symbol: Symbol,
    pub name: &'m str,
    pub signature: &'m Signature,
    pub body: &'m Function,
}

impl Module {
    pub fn intern(&mut self, signature: &Signature) -> Sig {
        // The first stays out of the table, so that a module of one function needs none.
        match self.signatures.iter().next() {
            None => return self.signatures.push(signature.clone()),
            Some((sig, first)) if first == signature => return sig,
            Some(_) => {}
        }
        if let Some(&known) = self.interned.get(signature) {
            return known;
        }
        let sig = self.signatures.push(signature.clone());
        self.interned.insert(signature.clone(), sig);
        sig
    }

    pub fn signature(&self, sig: Sig) -> &Signature {
        &self.signatures[sig]
    }

    pub fn signature_count(&self) -> usize {
        self.signatures.len()
    }

    pub fn definition(&self, symbol: Symbol) -> Option<Definition<'_>> {
        let SymbolData { name, kind: SymbolKind::Function { signature, body }, .. } = &self.symbols[symbol]
        else {
            return None;
        };
        Some(Definition { symbol, name, signature: self.signature(*signature), body: body.as_deref()? })
    }

    /// The signature that a function is declared with.
    pub fn function_sig(&self, symbol: Symbol) -> Option<Sig> {
        match self.symbols[symbol].kind {
            SymbolKind::Function { signature, .. } => Some(signature),
            _ => None,
        }
    }

    pub fn body_mut(&mut self, symbol: Symbol) -> Option<&mut Function> {
        match &mut self.symbols[symbol].kind {
            SymbolKind::Function { body, .. } => body.as_deref_mut(),
            _ => None,
        }
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        self.symbols.keys().filter_map(|symbol| self.definition(symbol))
    }
}
