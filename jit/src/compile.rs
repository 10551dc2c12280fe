//! Runs the importer, the verifier and the back end over a module, on several threads if it is large.

use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::text::symbol_name;
use sedge_ir::verify::{Verifier, verify_symbols};
use sedge_ir::{self as ir, Address, Block, Definition, Module, Symbol, parallel};
use sedge_isel::{Callee, Code, Compiler, Environment, Machine, Routine, Unsupported};
use sedge_runtime::fork;

use crate::locks::Mutex;
use crate::{Engine, intrinsics};

/// The name by which code for an emulator refers to the trap handler.
pub const TRAP_HANDLER: &str = "__sedge_trap";

/// The least work for which another thread repays its start.
const INSTRUCTIONS_PER_THREAD: usize = 2_000;

pub fn verify(engine: &Engine, module: &Module) -> Result<(), ir::Error> {
    let layout = engine.target().layout();
    verify_symbols(module, layout)?;
    if let Some((_, at)) = module.va_list.filter(|&(assumed, _)| assumed != engine.target().va_list()) {
        let cause = format!("the module's triple has another `va_list` than the target {}", engine.target());
        return Err(ir::Error::at(at, cause));
    }
    let verifiers = || (engine.0.verifier.try_lock(), Verifier::default());
    for_each_definition(engine, module, verifiers, |(kept, spare), definition| {
        kept.as_deref_mut().unwrap_or(spare).verify(module, layout, definition)?;
        intrinsics::refuse_foreign(definition, module, engine.target())
    })?;
    Ok(())
}

/// The code of a module's functions in their order, and then of the routines that they need.
pub struct Compiled {
    pub functions: Vec<(Callee, Code)>,
}

impl Compiled {
    pub fn block_offsets(&self) -> BlockOffsets {
        let mut offsets = FxHashMap::default();
        for (callee, code) in &self.functions {
            if let Callee::Symbol(function) = *callee {
                offsets
                    .extend(code.block_addresses.iter().map(|&(block, offset)| ((function, block), offset)));
            }
        }
        BlockOffsets(offsets)
    }
}

/// How far the address of each block is from that of its function.
#[derive(Default)]
pub struct BlockOffsets(FxHashMap<(Symbol, Block), u32>);

impl BlockOffsets {
    /// An address as a symbol and an offset from it.
    pub fn resolve(&self, address: Address) -> (Symbol, i64) {
        match address {
            Address::Symbol { symbol, offset } => (symbol, offset.into()),
            Address::Block { function, block } => {
                (function, self.0.get(&(function, block)).map_or(0, |&at| at.into()))
            }
        }
    }
}

/// Compiler contexts for one machine, which are kept for their buffers.
pub struct Compilers {
    pub machine: Machine,
    pub environment: Environment,
    #[expect(clippy::vec_box, reason = "a context is large, and moves in and out for each function")]
    idle: Mutex<Vec<Box<Compiler>>>,
    routines: Mutex<FxHashMap<Routine, Code>>,
}

impl Compilers {
    pub fn new(machine: Machine, environment: Environment) -> Compilers {
        Compilers { machine, environment, idle: Mutex::default(), routines: Mutex::default() }
    }

    /// Compiles a verified module.
    pub fn compile(&self, engine: &Engine, module: &Module) -> Result<Compiled, ir::Error> {
        let start = Instant::now();
        let mut functions = for_each_definition(
            engine,
            module,
            || (),
            |(), definition| {
                let code = self.run(module, definition, Compiler::compile)?;
                Ok((Callee::Symbol(definition.symbol), code))
            },
        )?;
        self.add_routines(&mut functions);

        let mut stats = engine.0.stats.lock();
        stats.compile_time += start.elapsed();
        stats.ir_instructions += instruction_count(module) as u64;
        stats.code_bytes += functions.iter().map(|(_, code)| code.bytes.len() as u64).sum::<u64>();
        Ok(Compiled { functions })
    }

    #[cfg(feature = "output")]
    pub fn dags(
        &self,
        engine: &Engine,
        module: &Module,
        format: sedge_isel::DagFormat,
    ) -> Result<String, ir::Error> {
        let dag = |compiler: &mut Compiler, module: &Module, definition: Definition| {
            compiler.dag(module, definition, format)
        };
        let dags =
            for_each_definition(engine, module, || (), |(), definition| self.run(module, definition, dag))?;
        Ok(dags.join("\n"))
    }

    fn add_routines(&self, functions: &mut Vec<(Callee, Code)>) {
        let mut known = FxHashSet::default();
        let mut searched = 0;
        while let Some((_, code)) = functions.get(searched) {
            searched += 1;
            let new_routine = |callee| match callee {
                Callee::Routine(routine) if known.insert(routine) => Some(routine),
                _ => None,
            };
            let routines: Vec<_> =
                code.relocations.iter().map(|it| it.target).filter_map(new_routine).collect();
            functions.extend(routines.into_iter().map(|it| (Callee::Routine(it), self.routine(it))));
        }
    }

    fn routine(&self, routine: Routine) -> Code {
        if let Some(code) = self.routines.lock().get(&routine) {
            return code.clone();
        }
        let module = routine.module(self.machine.layout());
        let definition = module.definitions().next().expect("a routine has a body");
        let mut code = self.run(&module, definition, Compiler::compile).expect("a routine compiles");
        Routine::detach(&mut code, &module);
        self.routines.lock().insert(routine, code.clone());
        code
    }

    pub fn run<T>(
        &self,
        module: &Module,
        definition: Definition,
        pass: impl FnOnce(&mut Compiler, &Module, Definition) -> Result<T, Unsupported>,
    ) -> Result<T, ir::Error> {
        let idle = self.idle.lock().pop();
        let mut compiler = idle.unwrap_or_else(|| Box::new(Compiler::new(self.machine, self.environment)));
        let name = symbol_name(definition.name);
        let Ok(outcome) = panic::catch_unwind(AssertUnwindSafe(|| pass(&mut compiler, module, definition)))
        else {
            panic!("a bug in Sedge stopped it from compiling {name}");
        };
        self.idle.lock().push(compiler);
        outcome.map_err(|Unsupported { origin, kind, cause }| {
            let text_offset =
                origin.map_or(module.symbols[definition.symbol].text_offset, |at| at.text_offset);
            let position = origin.map_or(0, |at| at.position);
            ir::Error { kind, position, ..ir::Error::at(text_offset, format!("in {name}, {cause}")) }
        })
    }
}

/// The name that a linker knows something by.
pub fn link_name(module: &Module, callee: Callee) -> String {
    match callee {
        Callee::Symbol(symbol) => module.symbols[symbol].name.to_string(),
        Callee::Library(routine) => routine.c_name().expect("C has it").to_owned(),
        Callee::Routine(routine) => routine.name().into_owned(),
        Callee::TrapHandler => TRAP_HANDLER.into(),
        Callee::PollHandler => "__sedge_poll".into(),
    }
}

/// How many IR instructions a module's functions have.
pub fn instruction_count(module: &Module) -> usize {
    module.definitions().map(|definition| definition.body.inst_count()).sum()
}

/// Gives the results in the module's order, or the error that comes first in it.
/// Each thread has a context of its own.
fn for_each_definition<C, T: Send>(
    engine: &Engine,
    module: &Module,
    new_context: impl Fn() -> C + Sync,
    work: impl Fn(&mut C, Definition) -> Result<T, ir::Error> + Sync,
) -> Result<Vec<T>, ir::Error> {
    let useful = (instruction_count(module) / INSTRUCTIONS_PER_THREAD).min(module.definitions().count());
    let threads = thread_count(engine, useful);
    if threads == 1 {
        let (mut context, mut results) = (new_context(), Vec::with_capacity(module.definitions().count()));
        for definition in module.definitions() {
            results.push(work(&mut context, definition)?);
        }
        return Ok(results);
    }

    let definitions: Vec<_> = module.definitions().collect();
    let _fork = fork::postpone();
    let new_context = || (new_context(), fork::postpone_as_helper());
    let work = |(context, _): &mut (C, _), index: usize| work(context, definitions[index]);
    parallel::map(threads, definitions.len(), new_context, work).into_iter().collect()
}

#[cfg(feature = "llvm")]
pub fn import_llvm(engine: &Engine, text: &str) -> Result<Module, ir::Error> {
    let threads = thread_count(engine, text.len() / ir::llvm::BYTES_PER_THREAD);
    let _fork = fork::postpone();
    ir::llvm::import_on_threads(text, engine.target().layout(), threads)
}

fn thread_count(engine: &Engine, useful: usize) -> usize {
    // Counting the cores takes system calls, which a small module should not wait for.
    if useful <= 1 { 1 } else { parallel::width(engine.0.options.threads).min(useful) }
}
