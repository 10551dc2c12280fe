//! Looks into a module of IR, and takes parts out of it.

use std::mem;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::text::symbol_name;
use sedge_ir::{Linkage, Module, Symbol, SymbolData, SymbolKind};

use crate::{Error, Signature, Source};

/// Machine code has no IR, so to these it is an empty module.
impl Source {
    /// The module as Sedge IR.
    pub fn to_ir(&self) -> String {
        sedge_ir::text::print(&self.module)
    }

    /// The name of each import, with its signature if it is a function.
    pub fn imports(&self) -> impl Iterator<Item = (&str, Option<Signature>)> {
        self.module.symbols.values().filter(|it| it.is_import()).map(|it| (&*it.name, self.signature_of(it)))
    }

    /// The same for what it defines, unless that is local.
    pub fn exports(&self) -> impl Iterator<Item = (&str, Option<Signature>)> {
        self.module.symbols.values().filter(|it| is_export(it)).map(|it| (&*it.name, self.signature_of(it)))
    }

    /// Gives each instruction that has no [position](crate::Builder::position) the number of its line, so that
    /// traps and backtraces point into the text.
    pub fn mark_lines(&mut self) -> &mut Source {
        let Some(line_ends) = self.text.as_deref().map(|text| line_ends(&text.contents)) else { return self };
        let module = Arc::make_mut(&mut self.module);
        for symbol in module.symbols.keys() {
            let Some(body) = module.body_mut(symbol) else { continue };
            for inst in body.all_insts() {
                let origin = body.origin_mut(inst);
                if origin.position == 0 {
                    origin.position = line_ends.partition_point(|&end| end < origin.text_offset) as u32 + 1;
                }
            }
        }
        self
    }

    /// A module of one function or data, and then of the local symbols that it needs. It imports the others.
    pub fn extract(&self, name: &str) -> Result<Source, Error> {
        let found = self.module.symbols.iter().find(|(_, it)| *it.name == *name && !it.is_import());
        let missing = || Error::invalid(format!("{} is not defined by the module", symbol_name(name)));
        let mut part = self.clone();
        keep_only(Arc::make_mut(&mut part.module), found.ok_or_else(missing)?.0);
        Ok(part)
    }

    /// That of a function, or of the one that an alias names.
    pub(crate) fn signature_of(&self, declared: &SymbolData) -> Option<Signature> {
        let sig = match declared.kind {
            SymbolKind::Function { signature, .. } => signature,
            SymbolKind::Alias { target, offset: 0 } => self.module.function_sig(target)?,
            SymbolKind::Alias { .. } | SymbolKind::Data(_) => return None,
        };
        Some(Signature::plain(self.module.signature(sig).clone()))
    }
}

pub fn is_export(declared: &SymbolData) -> bool {
    declared.linkage != Linkage::Local && !declared.is_import()
}

/// The offset of each LF, and of each CR that no LF follows.
pub fn line_ends(text: &str) -> Vec<u32> {
    let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
    ends.map(|(at, _)| at as u32).collect()
}

fn keep_only(module: &mut Module, root: Symbol) {
    let (mut old, mut needed) = (mem::take(&mut module.symbols), FxHashSet::from_iter([root]));
    for declared in old.values_mut() {
        declared.visit_references(|symbol, may_be_import| needed.extend((!may_be_import).then_some(*symbol)));
    }
    let (mut order, mut new_symbols) = (vec![root], FxHashMap::from_iter([(root, Symbol::from_u32(0))]));
    while let Some(&symbol) = order.get(module.symbols.len()) {
        let mut declared = old[symbol].clone();
        if is_export(&declared) && !needed.contains(&symbol) {
            match &mut declared.kind {
                SymbolKind::Function { body, .. } => *body = None,
                SymbolKind::Data(contents) => *contents = None,
                SymbolKind::Alias { .. } => {}
            }
        }
        declared.visit_references(|symbol, _| {
            *symbol = *new_symbols.entry(*symbol).or_insert_with(|| {
                order.push(*symbol);
                Symbol::from_u32(order.len() as u32 - 1)
            });
        });
        module.symbols.push(declared);
    }
    module.constructors.clear();
    module.destructors.clear();
}
