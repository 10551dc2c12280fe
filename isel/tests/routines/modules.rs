//! What the back ends and the linker assume of every routine.

use sedge_ir::{BinaryOp, ConvertOp, Definition, InstData, Linkage, Module, UnaryOp, verify};
use sedge_isel::{Callee, Compiler, Environment, Machine, Routine, x86_64};

use crate::{CONFIGS, LITTLE_32, START_UP};

fn operations() -> impl Iterator<Item = Routine> {
    Routine::all().filter(|routine| !routine.is_for_executables())
}

#[test]
fn each_is_valid_and_found_by_its_name() {
    for (routine, config) in Routine::all().flat_map(|routine| CONFIGS.map(|config| (routine, config))) {
        let (name, module) = (routine.name(), routine.module(config.layout));
        verify::verify_module(&module, config.layout).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(Routine::named(&name), Some(routine));
        assert!(module.symbols.values().any(|symbol| *symbol.name == name && !symbol.is_import()), "{name}");
        for import in module.symbols.values().filter(|symbol| symbol.is_import()) {
            assert!(Routine::named(&import.name).is_some() || START_UP.contains(&&*import.name), "{name}");
        }
    }
}

#[test]
fn names_of_c_and_llvm_are_known() {
    assert_eq!(
        Routine::named("__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes"),
        Some(Routine::Memcpy)
    );
    assert_eq!(Routine::named("__hexagon_sqrtf"), Some(Routine::SqrtF));
    assert_eq!(Routine::named("sin"), None);
    assert_eq!([Routine::Rint.c_name(), Routine::SDiv64.c_name()], [Some("rint"), None]);
    assert!(Routine::named("printf").unwrap().is_for_executables());
    assert!(!Routine::named("memcmp").unwrap().is_for_executables());
}

/// Whether a target with no division and no floating point might call a routine for this.
fn may_need_a_routine(module: &Module) -> bool {
    use BinaryOp::*;
    let body = module.definitions().next().unwrap().body;
    body.blocks().flat_map(|block| body.insts(block)).any(|&inst| match *body.inst(inst) {
        InstData::Binary { op: SDiv | UDiv | SRem | URem, .. } | InstData::Bulk { .. } => true,
        InstData::Convert { op: ConvertOp::Bitcast, .. } => false,
        InstData::Unary { op: UnaryOp::FNeg | UnaryOp::FAbs, .. } => false,
        InstData::Convert { operand, .. } => {
            body.ty(operand).is_float() || body.ty(body.result(inst)).is_float()
        }
        InstData::Unary { .. } | InstData::Binary { .. } | InstData::Ternary { .. } => {
            body.ty(body.result(inst)).is_float()
        }
        InstData::FloatCompare { .. } => true,
        _ => false,
    })
}

#[test]
fn operations_are_one_function_that_needs_no_other_operation() {
    for routine in operations() {
        let module = routine.module(LITTLE_32.layout);
        assert_eq!(module.symbols.values().filter(|symbol| !symbol.is_import()).count(), 1, "{routine:?}");
        assert!(!may_need_a_routine(&module), "{routine:?}");
    }
}

/// XCore has the fewest argument registers, and so refuses the most tail calls.
#[test]
fn each_compiles_for_xcore() {
    let mut compiler = Compiler::new(Machine::XCore, Environment::Object);
    for routine in Routine::all() {
        let (name, module) = (routine.name(), routine.module(Machine::XCore.layout()));
        let is_wanted =
            |it: &Definition| *it.name == name || module.symbols[it.symbol].linkage == Linkage::Local;
        for definition in module.definitions().filter(is_wanted) {
            compiler.compile(&module, definition).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        }
    }
}

#[test]
fn compiled_code_names_the_routines_that_it_calls() {
    let machine = Machine::X86_64(x86_64::Features::level(1));
    let module = Routine::FDiv.module(machine.layout());
    let definition = module.definitions().next().unwrap();
    let mut code = Compiler::new(machine, Environment::Object).compile(&module, definition).unwrap();
    Routine::detach(&mut code, &module);
    let callees: Vec<_> = code.relocations.iter().map(|relocation| relocation.target).collect();
    assert_eq!(callees, [Routine::Reciprocal, Routine::Pack].map(Callee::Routine));
}
