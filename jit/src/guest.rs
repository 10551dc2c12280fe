//! Code that runs in the interpreter.
//!
//! An engine has one interpreter, so that its functions share memory. That links by name, where to us names
//! are only labels, so each symbol is loaded as `name#id`. A name with no id is the C library's,
//! or a whole program's, which has an interpreter to itself.
//!
//! One thread at a time runs in it. While an imported closure runs, the interpreter is put back in its
//! cell, so the closure may call or define other functions.

use std::cell::RefCell;
use std::io::{self, Stderr, Stdout};
use std::mem;
use std::sync::{Arc, Weak};

use parking_lot::ReentrantMutex;
use rustc_hash::FxHashMap;
use sedge_ir::interpreter::{self as interp, Config, Datum, Host, Import, Int, Interpreter, Lane, LibcHost};
use sedge_ir::interpreter::{Memory, Reason};
use sedge_ir::text::symbol_name;
use sedge_ir::{self as ir, Align, Module, Param, Symbol};
use sedge_runtime::Stop;

use crate::callable::{Callable, Kind};
use crate::cells::{self, Cell};
use crate::diagnostic::Text;
use crate::typed::sealed;
use crate::{Engine, Error, Source, Target, Trap, TrapKind, compile};

/// The library numbers its functions from zero, and we number ours from here.
const FIRST_CALLABLE: u32 = 1 << 31;
/// Enough for any type that a reference can lend.
const REFERENCE_ALIGN: Align = Align::dividing(16);

pub struct Guest(ReentrantMutex<RefCell<State>>);

struct State {
    /// A stand-in while the real one is running.
    interpreter: Interpreter,
    library: LibcHost<Stdout, Stderr>,
    /// Every function that a module has imported, and its index by its name in the interpreter.
    callables: Vec<Weak<Callable>>,
    indices: FxHashMap<Box<str>, u32>,
}

fn new_interpreter() -> Interpreter {
    Interpreter::new(Config::new(Target::Interpreter.layout(), Target::Interpreter.va_list()))
}

fn unique_name(name: &str, id: u64) -> Box<str> {
    format!("{name}#{id}").into()
}

/// Whether the built-in C library has this symbol.
pub fn library_has(name: &str) -> bool {
    LibcHost::new(io::sink(), io::sink()).resolve(name, new_interpreter().memory_mut()).is_some()
}

impl Guest {
    pub fn new() -> Guest {
        let library = LibcHost::new(io::stdout(), io::stderr());
        let (callables, indices) = Default::default();
        let state = State { interpreter: new_interpreter(), library, callables, indices };
        Guest(ReentrantMutex::new(RefCell::new(state)))
    }

    /// Loads a verified module, whose definitions get this id. `import` gives the function that an import
    /// stands for, or `None` to leave it to the library.
    pub fn load<'c>(
        &self,
        engine: &Engine,
        mut module: Module,
        id: Option<u64>,
        import: impl Fn(Symbol) -> Option<&'c Arc<Callable>>,
    ) -> Result<(), ir::Error> {
        engine.0.stats.lock().ir_instructions += compile::instruction_count(&module) as u64;
        self.enter(engine, |interpreter, host| {
            for (symbol, declared) in &mut module.symbols {
                if let Some(callable) = import(symbol) {
                    declared.name = host.state.borrow_mut().register(callable);
                } else if let Some(id) = id.filter(|_| !declared.is_import()) {
                    declared.name = unique_name(&declared.name, id);
                }
            }
            interpreter.load(Arc::new(module), host)
        })
    }

    /// # Safety
    /// Where `kinds` has a reference, the cell must hold a valid one.
    pub unsafe fn call(
        &self,
        callable: &Callable,
        cells: &mut [Cell],
        kinds: &[sealed::Kind],
    ) -> Result<(), Error> {
        self.enter(&callable.engine, |interpreter, host| {
            let name = unique_name(callable.name(), callable.id);
            let address = interpreter.address_of(&name).filter(|&at| interpreter.signature_at(at).is_some());
            let address = address.ok_or_else(|| Error::Undefined(callable.name().to_owned()))?;
            // SAFETY: the caller promises it.
            let loans = unsafe { lend(interpreter.memory_mut(), cells, kinds) };
            let outcome = interpreter.call(address, &to_data(&callable.signature.0.params, cells), host);
            loans.into_iter().for_each(|loan| loan.end(interpreter.memory_mut()));
            let results = outcome.map_err(|stop| host.explain(stop, None))?;
            from_data(&results, &callable.signature.0.results, cells);
            Ok(())
        })
    }

    /// Runs the module that was loaded last, with no id, as a C program, and gives its exit status.
    pub fn run_main(&self, source: &Source, argv: &[&[u8]]) -> Result<i32, Error> {
        self.enter(&source.engine, |interpreter, host| {
            let ran = interpreter.run_main(&source.module, argv, host);
            ran.map_err(|stop| host.explain(stop, source.text.as_deref()))
        })
    }

    fn enter<T>(&self, engine: &Engine, work: impl FnOnce(&mut Interpreter, &mut Hosting) -> T) -> T {
        let state = self.0.lock();
        let mut interpreter = new_interpreter();
        mem::swap(&mut interpreter, &mut state.borrow_mut().interpreter);
        let mut host = Hosting { state: &state, panic: None, error: None };
        let outcome = work(&mut interpreter, &mut host);
        engine.0.stats.lock().executed_instructions = interpreter.executed_instructions();
        state.borrow_mut().interpreter = interpreter;
        if let Some(panic) = host.panic {
            std::panic::resume_unwind(panic);
        }
        outcome
    }
}

impl State {
    fn register(&mut self, callable: &Arc<Callable>) -> Box<str> {
        let name = unique_name(callable.name(), callable.id);
        self.indices.entry(name.clone()).or_insert_with(|| {
            self.callables.push(Arc::downgrade(callable));
            self.callables.len() as u32 - 1
        });
        name
    }
}

/// The host's side of one entry into the interpreter.
struct Hosting<'s> {
    state: &'s RefCell<State>,
    /// Why one of our functions stopped the guest. A panic resumes once the interpreter is back in its cell.
    error: Option<Error>,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

impl Hosting<'_> {
    fn explain(&mut self, stop: interp::Stop, text: Option<&Text>) -> Error {
        if let Some(error) = self.error.take() {
            return error;
        }
        let position = stop.place.as_ref().map_or(0, |place| place.origin.position);
        let place = stop.place.map(|place| match text {
            Some(text) => {
                format!(" in {} at {}", symbol_name(&place.function), text.locate(place.origin.text_offset))
            }
            None => format!(" in {}", symbol_name(place.function.rsplit_once('#').unwrap_or_default().0)),
        });
        Error::Trap(match stop.reason {
            Reason::Trap(code) => Trap::new(TrapKind::from_code(code), position),
            reason => Trap::fault(format!("{reason}{}", place.unwrap_or_default()), position),
        })
    }

    fn run(
        &self,
        callable: &Callable,
        cells: &mut [Cell],
        interpreter: &mut Interpreter,
    ) -> Result<(), Stop> {
        let Kind::Closure(closure) = &callable.kind else {
            return Err(Stop::Undefined(callable.name().to_owned()));
        };
        mem::swap(interpreter, &mut self.state.borrow_mut().interpreter);
        let outcome = closure.run_caught(cells);
        mem::swap(interpreter, &mut self.state.borrow_mut().interpreter);
        outcome
    }
}

impl Host for Hosting<'_> {
    fn resolve(&mut self, name: &str, memory: &mut Memory) -> Option<Import> {
        let mut state = self.state.borrow_mut();
        let index = state.indices.get(name).copied();
        index
            .map(|index| Import::Function(FIRST_CALLABLE + index))
            .or_else(|| state.library.resolve(name, memory))
    }

    fn call(
        &mut self,
        function: u32,
        signature: &ir::Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, interp::Stop> {
        let Some(index) = function.checked_sub(FIRST_CALLABLE) else {
            return self.state.borrow_mut().library.call(function, signature, args, interpreter);
        };
        let callable = self.state.borrow().callables[index as usize].upgrade();
        let Some(callable) = callable.filter(|callable| callable.accepts(signature)) else {
            return Err(Reason::Fault("the callee has been dropped, or has another signature".into()).into());
        };
        let mut cells = cells::for_call(signature);
        from_data(args, &signature.params, &mut cells);
        match self.run(&callable, &mut cells, interpreter).map_err(Error::try_from_stop) {
            Ok(()) => return Ok(to_data(&signature.results, &cells)),
            Err(Ok(error)) => self.error = Some(error),
            Err(Err(panic)) => self.panic = Some(panic),
        }
        Err(Reason::Abort.into())
    }
}

/// A copy in guest memory of what a reference points to.
struct Loan<'a> {
    address: u64,
    /// Where the copy goes back to.
    original: Option<&'a mut [u8]>,
}

/// Replaces each reference by the address of a copy, or by null if the guest has no room for one.
///
/// # Safety
/// The references must be valid while the loans last.
unsafe fn lend<'a>(memory: &mut Memory, cells: &mut [Cell], kinds: &[sealed::Kind]) -> Vec<Loan<'a>> {
    let mut loans = Vec::new();
    for (cell, kind) in cells.iter_mut().zip(kinds) {
        let sealed::Kind::Reference { size, is_mutable } = *kind else { continue };
        let start = std::ptr::with_exposed_provenance_mut::<u8>(mem::take(cell) as usize);
        let Some(address) = memory.allocate(size as u64, REFERENCE_ALIGN) else { continue };
        // SAFETY: the reference is valid, and to plain data, whose bytes are all initialised.
        let bytes = unsafe { std::slice::from_raw_parts(start, size) };
        memory.write(address, bytes).expect("the allocation is new");
        // SAFETY: the reference is also exclusive, and any bytes are valid plain data.
        let original = is_mutable.then(|| unsafe { std::slice::from_raw_parts_mut(start, size) });
        loans.push(Loan { address, original });
        *cell = address.into();
    }
    loans
}

impl Loan<'_> {
    /// If the guest has freed the copy, the original stays as it was.
    fn end(self, memory: &mut Memory) {
        if let Some(original) = self.original
            && let Ok(bytes) = memory.read(self.address, original.len() as u64)
        {
            original.copy_from_slice(bytes);
        }
        let _ = memory.free(self.address);
    }
}

fn to_data(params: &[Param], cells: &[Cell]) -> Vec<Datum> {
    let datum = |(ty, first)| {
        let width = cells::lane_bits(ty);
        let lane =
            |index| Int::from_le_bytes(width, &cells::read(&cells[first..], index as u32 * width, width));
        Datum::from_lanes(ty, |index| Lane::exact(lane(index)))
    };
    cells::placed(params).map(datum).collect()
}

fn from_data(data: &[Datum], params: &[Param], cells: &mut [Cell]) {
    for (datum, (ty, first)) in data.iter().zip(cells::placed(params)) {
        let width = cells::lane_bits(ty);
        let mut bytes = vec![0; width.div_ceil(u8::BITS) as usize];
        for (index, lane) in (0..).zip(datum.lanes()) {
            lane.bits.write_le_bytes(&mut bytes);
            cells::write(&mut cells[first..], index * width, width, &bytes);
        }
    }
}
