//! Tests of the builder, the verifier, the text form and the graphs beneath them.

mod builder;
mod gpu;
mod graph;
mod manual;
mod misuse;
mod text;
mod verify;

use proptest::test_runner::{Config, RngSeed};
use sedge_ir::{DataLayout, Error, Function, Linkage, Module, Signature, SymbolData, SymbolKind};

const LAYOUT: DataLayout = DataLayout::LITTLE_64;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Parses and verifies.
fn load(source: &str) -> Result<Module, Error> {
    let module = sedge_ir::text::parse(source, LAYOUT)?;
    sedge_ir::verify::verify_module(&module, LAYOUT).map(|()| module)
}

/// A module whose only symbol is the function `@f`.
fn module_of(signature: &Signature, body: Function) -> Module {
    let mut module = Module::default();
    let kind = SymbolKind::Function { signature: module.intern(signature), body: Some(Box::new(body)) };
    module.symbols.push(SymbolData {
        name: "f".into(),
        linkage: Linkage::Global,
        kind,
        space: 0,
        text_offset: 0,
    });
    module
}

/// Checks that the text, less its `^`, is refused at that mark and for that cause.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let Err(error) = load(&marked.replace('^', "")) else { panic!("accepted: {marked}") };
    assert!(error.cause.contains(cause), "{marked}\n{error}");
    assert_eq!(Some(error.text_offset as usize), marked.find('^'), "{marked}\n{error}");
}

/// A function with these statements, and some values for them to use.
fn function_with(statements: &str) -> String {
    format!("func @f(%a: i32, %x: f64, %p: ptr, %c: i1, %v: <4 x i32>) {{\n{statements}\n}}")
}
