//! Parts a module from what it exports, so that each export can be replaced by itself.
//!
//! Every exported symbol becomes an import of what the scope has under its name. A function's body moves to a new
//! local symbol. The contents of data leave the module, but for the addresses in them, which only a linker knows:
//! those are gathered in one local table, from which they are copied.
//!
//! For example, `func @f { call @f }` and `data @d = [i32 1, ptr @f]` become `import func @f`, `import data @d`,
//! `local func @f { call @f }` and `local const @table = [ptr @f]`.

use rustc_hash::FxHashMap;
use sedge_ir::verify::verify_symbols;
use sedge_ir::{self as ir, Address, Align, DataItem, DataLayout, Linkage, Module, Symbol, SymbolData};
use sedge_ir::{SymbolKind, space};

use super::bind::Export;
use crate::source::{Import, Imports, used_symbols};

pub struct Split {
    /// The local symbol that has the code of each exported function.
    pub bodies: FxHashMap<Symbol, Symbol>,
    /// Of each exported data, in the order that the table has them in.
    pub contents: Vec<(Symbol, ir::Data)>,
    pub table: Option<(Symbol, u64)>,
}

pub fn split(
    module: &mut Module,
    layout: DataLayout,
    exports: &[Export],
    imports: &mut Imports,
) -> Result<Split, ir::Error> {
    let mut split = Split { bodies: FxHashMap::default(), contents: Vec::new(), table: None };
    for export in exports {
        split.take_definition(module, export.symbol);
        imports.insert(export.symbol, Import::Func(export.place.callable().clone()));
    }
    split.follow_aliases(module, imports);
    split.add_table(module, layout);
    split.follow_bodies(module);
    verify_symbols(module, layout).map_err(|fault| ir::Error {
        cause: format!("{}: in a scope, a module imports what it exports", fault.cause),
        ..fault
    })?;

    // Where two symbols cannot share a name, the code should have it, since traps show that.
    for &function in split.bodies.keys() {
        let name = &mut module.symbols[function].name;
        *name = format!("{name}$latest").into();
    }
    // What nothing refers to need not be kept alive.
    let used = used_symbols(module);
    let unused = imports.iter_mut().filter(|(symbol, it)| it.callable().is_some() && !used.contains(symbol));
    unused.for_each(|(_, import)| *import = Import::Checked(0));
    Ok(split)
}

/// Whether only a linker can write it.
pub fn is_linked(item: &DataItem) -> bool {
    matches!(item, DataItem::Pointer(_) | DataItem::Difference { .. })
}

impl Split {
    fn take_definition(&mut self, module: &mut Module, symbol: Symbol) {
        let declared = &mut module.symbols[symbol];
        declared.linkage = Linkage::Global;
        match &mut declared.kind {
            SymbolKind::Function { signature, body } => {
                let kind = SymbolKind::Function { signature: *signature, body: body.take() };
                let local = SymbolData { linkage: Linkage::Local, kind, ..declared.clone() };
                self.bodies.insert(symbol, module.symbols.push(local));
            }
            SymbolKind::Data(contents) => self.contents.extend(contents.take().map(|it| (symbol, it))),
            SymbolKind::Alias { .. } => {}
        }
    }

    /// An exported alias is a function of its own with the same code. A local one is the function that it names.
    fn follow_aliases(&mut self, module: &mut Module, imports: &mut Imports) {
        for symbol in module.symbols.keys() {
            let SymbolKind::Alias { target, offset: 0 } = module.symbols[symbol].kind else { continue };
            let Some(signature) = module.function_sig(target) else { continue };
            if imports.contains_key(&symbol) {
                self.bodies.insert(symbol, self.body_of(target));
            } else if let Some(import) = imports.get(&target).cloned() {
                imports.insert(symbol, import);
            } else {
                continue;
            }
            let declared = &mut module.symbols[symbol];
            (declared.linkage, declared.kind) =
                (Linkage::Global, SymbolKind::Function { signature, body: None });
        }
    }

    fn add_table(&mut self, module: &mut Module, layout: DataLayout) {
        let items = self.contents.iter().flat_map(|(_, contents)| &contents.items);
        let items: Vec<_> = items.filter(|item| is_linked(item)).cloned().collect();
        let Some((first, _)) = self.contents.iter().find(|(_, it)| it.items.iter().any(is_linked)) else {
            return;
        };
        let table = ir::Data { items, align: Align::dividing(size_of::<u64>() as u64), mutable: false };
        let size = table.size(layout);
        // It has the name of the data that an error is most likely about.
        let (linkage, kind) = (Linkage::Local, SymbolKind::Data(Some(table)));
        let declared = SymbolData { linkage, kind, space: space::GENERIC, ..module.symbols[*first].clone() };
        self.table = Some((module.symbols.push(declared), size));
    }

    /// Blocks, constructors and destructors stay with the code.
    fn follow_bodies(&self, module: &mut Module) {
        let follow = |address: &mut Address| {
            if let Address::Block { function, .. } = address {
                *function = self.body_of(*function);
            }
        };
        for declared in module.symbols.values_mut() {
            let SymbolKind::Data(Some(contents)) = &mut declared.kind else { continue };
            for item in &mut contents.items {
                match item {
                    DataItem::Pointer(address) => follow(address),
                    DataItem::Difference { to, from, .. } => [to, from].into_iter().for_each(follow),
                    DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => {}
                }
            }
        }
        for hook in module.constructors.iter_mut().chain(&mut module.destructors) {
            *hook = self.body_of(*hook);
        }
    }

    fn body_of(&self, function: Symbol) -> Symbol {
        self.bodies.get(&function).copied().unwrap_or(function)
    }
}
