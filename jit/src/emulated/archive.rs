//! Adds to an object the routines that it names, as a linker takes the members of an archive.

use sedge_emulators::link;
use sedge_ir::Module;
use sedge_isa::assembler::assemble;
use sedge_isa::object::{Binding, Definition, Object, Symbol, SymbolId};
use sedge_isel::Routine;

use super::loader::not_linked;
use crate::compile::Compilers;
use crate::diagnostic::explain;
use crate::output::object;
use crate::{Engine, Error, Target};

/// What all copies of the atomic lock share. A guest has one, however many modules it has.
pub const ATOMIC_STATE: &str = "__sedge_atomic_state";

/// Assembly for what other compilers' code calls, beyond the routines.
fn support(target: Target) -> &'static str {
    match target {
        Target::Hexagon => include_str!("hexagon_support.s"),
        Target::XCore => include_str!("xcore_support.s"),
        _ => "",
    }
}

fn is_support(target: Target, name: &str) -> bool {
    support(target).lines().any(|line| line.strip_suffix(':') == Some(name))
}

/// Whether a guest in this process gets a function as target code, and not from the host.
pub fn has_routine(target: Target, name: &str) -> bool {
    Routine::named(name).is_some_and(|routine| !routine.is_for_executables() || name == ATOMIC_STATE)
        || is_support(target, name)
}

/// A routine answers to its own name, and to those that C and LLVM know it by.
pub fn add_routines(
    engine: &Engine,
    compilers: &Compilers,
    object: &mut Object,
    is_offered: impl Fn(Routine) -> bool,
) -> Result<(), Error> {
    if link::imports(object).into_iter().any(|id| is_support(engine.target(), &object[id].name)) {
        let assembled = assemble(object.architecture, support(engine.target()));
        link::merge(object, assembled.expect("the support code assembles")).map_err(not_linked)?;
    }
    loop {
        let routine =
            |id: SymbolId| Some((id, Routine::named(&object[id].name).filter(|&it| is_offered(it))?));
        let wanted: Vec<_> = link::imports(object).into_iter().filter_map(routine).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        for (id, routine) in wanted {
            if definition_of(object, routine).is_none() {
                add_module(engine, compilers, object, &routine.module(compilers.machine.layout()))?;
            }
            object[id].definition = definition_of(object, routine).expect("a routine's module defines it");
        }
    }
}

pub fn add_module(
    engine: &Engine,
    compilers: &Compilers,
    object: &mut Object,
    module: &Module,
) -> Result<(), Error> {
    let built = object::compile(engine, compilers, module).map_err(|fault| explain(fault, None))?;
    link::merge(object, built.object).map_err(not_linked)
}

fn definition_of(object: &Object, routine: Routine) -> Option<Definition> {
    let name = routine.name();
    let defines_it = |it: &&Symbol| {
        it.name == name && it.binding != Binding::Local && it.definition != Definition::Undefined
    };
    object.symbols.iter().find(defines_it).map(|symbol| symbol.definition)
}
