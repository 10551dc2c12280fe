//! Makes a random program from a seed.
//!
//! Every program is valid on every target, ends, and stays within its memory. It may trap, and some of its values
//! may be unspecified. Its one exported function calls helpers, which call only those before them.

mod addresses;
mod calls;
mod constants;
mod control;
mod conversions;
mod expressions;
mod function;
mod idioms;
mod loops;
mod memory;
mod style;

use sedge_ir::builder::Builder;
use sedge_ir::{
    Align, Data, DataItem, Linkage, Module, Signature, Symbol, SymbolData, SymbolKind, passes, space,
};

use crate::fuzz::dice::Dice;
use calls::Callee;
use function::Writer;
use style::Style;

const MEMORY_BYTES: u32 = 256;
const MEMORY_ALIGN: Align = Align::dividing(16);

struct Globals {
    memory: Symbol,
    /// It is constant.
    table: Symbol,
    observed: Symbol,
    observed_bytes: u32,
}

pub fn generate(seed: u64) -> Module {
    let (mut dice, mut module) = (Dice::new(seed), Module::default());
    let style = Style::new(&mut dice);
    let mut globals = Globals {
        memory: add_memory(&mut dice, &mut module, "memory", true),
        table: add_memory(&mut dice, &mut module, "table", false),
        observed: add_data(&mut module, "observed", Vec::new(), true),
        observed_bytes: 0,
    };
    let mut callees = Vec::new();
    for index in 0..=style.helpers {
        let is_entry = index == style.helpers;
        let signature = calls::signature(&mut dice, &style, &callees, is_entry);
        let declared = as_declared(&signature);
        let kind = SymbolKind::Function { signature: module.intern(&declared), body: None };
        let symbol = match is_entry {
            true => module.symbols.push(declare(format!("seed{seed}"), Linkage::Global, kind)),
            false => module.symbols.push(declare(format!("helper{index}"), Linkage::Local, kind)),
        };
        let function = Writer {
            dice: &mut dice,
            style: &style,
            module: &mut module,
            globals: &mut globals,
            callees: &callees,
            symbol,
            signature: &signature,
            b: Builder::new(&declared),
            variables: Vec::new(),
            known: Vec::new(),
            objects: Vec::new(),
            counters: Vec::new(),
            ways_out: Vec::new(),
            budget: if is_entry { style.size } else { style.size / 3 },
            depth: 0,
            nesting: 0,
            last_constant: 0,
        }
        .write();
        if let SymbolKind::Function { body, .. } = &mut module.symbols[symbol].kind {
            *body = Some(Box::new(function));
        }
        callees.push(Callee { symbol, signature });
    }
    if let SymbolKind::Data(Some(data)) = &mut module.symbols[globals.observed].kind {
        data.items.push(DataItem::Zeros(globals.observed_bytes.into()));
    }
    passes::drop_unreachable(&mut module);
    module
}

fn as_declared(called: &Signature) -> Signature {
    let mut declared = called.clone();
    called.variadic_after.into_iter().for_each(|named| declared.params.truncate(named as usize));
    declared
}

/// Random bytes. A few are the far end of a large object.
fn add_memory(dice: &mut Dice, module: &mut Module, name: &str, mutable: bool) -> Symbol {
    let contents = DataItem::Bytes(dice.bytes(MEMORY_BYTES));
    let offset = dice.weigh(&[(500, 0), (20, 16), (5, 4096), (1, 1 << 16)]);
    if offset == 0 {
        return add_data(module, name, vec![contents], mutable);
    }
    let target = add_data(module, "whole", vec![DataItem::Zeros(offset as u64), contents], mutable);
    module.symbols.push(declare(name.into(), Linkage::Local, SymbolKind::Alias { target, offset }))
}

fn add_data(module: &mut Module, name: &str, items: Vec<DataItem>, mutable: bool) -> Symbol {
    let is_taken = module.symbols.values().any(|symbol| *symbol.name == *name);
    let name = if is_taken { format!("{name}{}", module.symbols.len()) } else { name.into() };
    let kind = SymbolKind::Data(Some(Data { items, align: MEMORY_ALIGN, mutable }));
    module.symbols.push(declare(name, Linkage::Local, kind))
}

fn declare(name: String, linkage: Linkage, kind: SymbolKind) -> SymbolData {
    SymbolData { name: name.into(), linkage, kind, space: space::GENERIC, text_offset: 0 }
}
