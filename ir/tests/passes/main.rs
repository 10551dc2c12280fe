//! Tests of the passes. Each looks at what a pass leaves, or runs a program before and after it.

mod differences;
mod fold;
mod fuel;
mod inline;
mod loads;
mod machine;
mod programs;
mod promote;
mod random;
mod roots;
mod scale;
mod sweep;

use machine::Machine;
use sedge_ir::passes::optimize;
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

/// Functions whose names start with `marked` are marked.
#[track_caller]
fn optimized(source: &str) -> Module {
    let original = load(source);
    let mut module = original.clone();
    optimize(&mut module, LAYOUT, |symbol| original.symbols[symbol].name.starts_with("marked"));
    verified(module, LAYOUT)
}

/// Optimizes a module whose `@f` turns each `i64` into its partner, both before and after.
#[track_caller]
fn checked(source: &str, runs: &[(u64, u64)]) -> Module {
    let modules = [load(source), optimized(source)];
    for module in &modules {
        for &(arg, result) in runs {
            let ending = Machine::new(LAYOUT).run(module, &[arg]).ending;
            assert_eq!(ending, Ok(vec![result]), "{}", text::print(module));
        }
    }
    let [_, module] = modules;
    module
}

/// The mnemonics of `@f`'s instructions, block by block.
fn outline(module: &Module) -> String {
    let function = body(module, "f");
    let mnemonics = |block| function.insts(block).iter().map(|&inst| function.inst(inst).mnemonic());
    function
        .blocks()
        .map(|block| mnemonics(block).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join(" | ")
}
