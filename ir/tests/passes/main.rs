//! Tests of the passes. Each looks at what a pass leaves, or runs a program before and after it.

mod fuel;
mod machine;
mod programs;
mod random;
mod roots;

use sedge_ir::{ByteOrder, DataLayout, Function, Module, Symbol, SymbolKind, text, verify};

const LAYOUT: DataLayout = DataLayout::LITTLE_64;
const LAYOUTS: [DataLayout; 2] = [LAYOUT, DataLayout { pointer_bits: 32, byte_order: ByteOrder::Big }];

#[track_caller]
fn load(source: &str) -> Module {
    verified(text::parse(source, LAYOUT).unwrap(), LAYOUT)
}

#[track_caller]
fn verified(module: Module, layout: DataLayout) -> Module {
    if let Err(error) = verify::verify_module(&module, layout) {
        panic!("{error}\n{}", text::print(&module));
    }
    module
}

fn symbol(module: &Module, name: &str) -> Symbol {
    module.symbols.iter().find(|(_, data)| *data.name == *name).unwrap().0
}

fn body<'m>(module: &'m Module, name: &str) -> &'m Function {
    module.definition(symbol(module, name)).unwrap().body
}

fn bodies(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    module.symbols.values_mut().filter_map(|symbol| match &mut symbol.kind {
        SymbolKind::Function { body, .. } => body.as_deref_mut(),
        _ => None,
    })
}

/// How many of `@f`'s instructions have this mnemonic.
fn count(module: &Module, mnemonic: &str) -> usize {
    let function = body(module, "f");
    function.all_insts().filter(|&inst| function.inst(inst).mnemonic() == mnemonic).count()
}
