//! Code that runs in the interpreter.
//!
//! An engine has one interpreter, so that its functions share memory. That links by name, where to us names
//! are only labels, so each symbol is loaded as `name#id`. A name with no id is the C library's,
//! or a whole program's, which has an interpreter to itself.
//!
//! One thread at a time runs in it. While an imported closure runs, the interpreter is put back in its
//! cell, so the closure may call or define other functions.

mod host;

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Stderr, Stdout};
use std::mem;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use sedge_ir::interpreter::{self as interp, Config, Datum, Int, Interpreter, Lane, LibcHost};
use sedge_ir::interpreter::{Interrupts, Memory, libc};
use sedge_ir::{self as ir, Align, DataLayout, Param};
use sedge_runtime::{has_interrupt, take_interrupt};

use self::host::{Hosting, explain_stop};
use crate::callable::Callable;
use crate::cells::{self, Cell};
use crate::diagnostic::explain;
use crate::guest::{Failure, Guest, Loaded, Unit};
use crate::handle::Handle;
use crate::locks::GuestLock;
use crate::source::Import;
use crate::{Engine, Error, Frame, Source, Target, compile};

const LAYOUT: DataLayout = DataLayout::LITTLE_64;

pub struct Interpreted(GuestLock<RefCell<State>>);

struct State {
    /// A stand-in while the real one is running.
    interpreter: Interpreter,
    library: LibcHost<Stdout, Stderr>,
    /// Every function that a module has imported, and its index by its name in the interpreter.
    callables: Vec<Weak<Callable>>,
    indices: FxHashMap<Box<str>, u32>,
}

fn new_interpreter() -> Interpreter {
    let interrupts = Some(Interrupts { is_waiting: has_interrupt, take: take_interrupt });
    Interpreter::new(Config { interrupts, ..Config::new(LAYOUT, Target::Interpreter.va_list()) })
}

/// Whether the interpreter's C library, which all guests share, gives a target this function.
pub fn library_has(name: &str, target: Target) -> bool {
    // A GPU's thread has no stack that could be unwound.
    let unwinds = libc::is_set_jump(name) || libc::is_long_jump(name);
    libc::has(name) && !(unwinds && target == Target::Ptx)
}

fn unique_name(name: &str, id: u64) -> Box<str> {
    format!("{name}#{id}").into()
}

fn without_id(name: &str) -> &str {
    name.rsplit_once('#').map_or(name, |(name, _)| name)
}

impl Guest for Interpreted {
    fn load(&self, unit: Unit<'_>) -> Result<Loaded, Error> {
        let id = unit.id;
        self.load_with_id(unit, Some(id)).map(|addresses| Loaded { addresses, hold: None })
    }

    fn redirect(&self, function: &Callable, definition: &Loaded) -> Result<(), Error> {
        let name = unique_name(function.name(), function.id);
        self.0.lock().borrow_mut().interpreter.redirect(&name, definition.addresses[0]);
        Ok(())
    }

    /// A function gets one when a module first imports it.
    fn address(&self, function: &Arc<Callable>) -> Result<u64, Error> {
        let mut module = ir::Module::default();
        function.declare_in(&mut module);
        let import = |_| Import::Func(Handle::new(Arc::clone(function)));
        let (engine, module) = (&function.engine, Cow::Owned(module));
        Ok(self
            .load(Unit { engine, module, text: None, id: function.id, is_hidden: false, import: &import })?
            .addresses[0])
    }

    fn call(&self, callable: &Callable, cells: &mut [Cell]) -> Result<(), Error> {
        let outcome = self.enter(&callable.engine, |interpreter, host| {
            let name = unique_name(callable.name(), callable.id);
            let address = interpreter.address_of(&name).filter(|&at| interpreter.signature_at(at).is_some());
            let address = address.ok_or_else(|| Error::Undefined(callable.name().to_owned()))?;
            let outcome =
                interpreter.call(address, &to_data(&callable.signature.0.params, cells, LAYOUT), host);
            let results = outcome.map_err(|stop| explain_stop(stop, without_id, None))?;
            from_data(&results, &callable.signature.0.results, cells);
            Ok(())
        });
        // A panic resumes only now that the interpreter is back in its cell.
        outcome.map_err(Failure::into_error)
    }

    /// If another thread has the lock, this one is in no closure.
    fn backtrace(&self) -> Vec<Frame> {
        let Some(state) = self.0.try_lock() else { return Vec::new() };
        let frame = |place: interp::Place| Frame::new(without_id(&place.function), place.origin.position);
        state.borrow().interpreter.backtrace().map(frame).collect()
    }

    fn exclusively(&self, work: &mut dyn FnMut()) {
        let _turn = self.0.lock();
        work();
    }

    fn allocate(&self, size: usize, align: Align) -> Option<u64> {
        self.with_memory(|memory| memory.reserve(size as u64, align))
    }

    fn free(&self, address: u64) {
        self.with_memory(|memory| memory.release(address));
    }

    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.with_memory(|memory| {
            bytes.copy_from_slice(memory.read(address, bytes.len() as u64).expect("the bytes are reserved"));
        });
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        self.with_memory(|memory| memory.write(address, bytes).expect("the bytes are reserved"));
    }
}

impl Interpreted {
    pub fn new() -> Result<Interpreted, Error> {
        let library = LibcHost::new(io::stdout(), io::stderr());
        let (callables, indices) = Default::default();
        let state = State { interpreter: new_interpreter(), library, callables, indices };
        Ok(Interpreted(GuestLock::new(RefCell::new(state))))
    }

    pub fn as_guest(&self) -> &dyn Guest {
        self
    }

    /// Gives the address of each symbol.
    pub fn load_with_id(&self, unit: Unit<'_>, id: Option<u64>) -> Result<Vec<u64>, Error> {
        let mut module = unit.module.into_owned();
        unit.engine.0.stats.lock().ir_instructions += compile::instruction_count(&module) as u64;
        self.enter(unit.engine, |interpreter, host| {
            for (symbol, declared) in &mut module.symbols {
                if !declared.is_import() {
                    id.into_iter().for_each(|id| declared.name = unique_name(&declared.name, id));
                } else if let Some(callable) = (unit.import)(symbol).callable() {
                    declared.name = host.state.borrow_mut().register(callable);
                }
            }
            let module = Arc::new(module);
            let load = if unit.is_hidden { Interpreter::load_hidden } else { Interpreter::load };
            load(interpreter, Arc::clone(&module), host).map_err(|fault| explain(fault, unit.text))?;
            Ok(module.symbols.values().map(|it| interpreter.address_of(&it.name).unwrap_or(0)).collect())
        })
    }

    /// Runs the module that was loaded last, with no id, as a C program, and gives its exit status.
    pub fn run_main(&self, source: &Source, argv: &[&[u8]]) -> Result<i32, Error> {
        let ran =
            self.enter(&source.engine, |interpreter, host| interpreter.run_main(&source.module, argv, host));
        ran.map_err(|stop| explain_stop(stop, |name| name, source.text.as_deref()).into_error())
    }

    /// See [`Interpreter::recent_offsets`].
    #[cfg(feature = "file-tests")]
    pub fn recent_offsets(&self, count: u64) -> Vec<u32> {
        self.0.lock().borrow().interpreter.recent_offsets(count).collect()
    }

    fn with_memory<T>(&self, work: impl FnOnce(&mut Memory) -> T) -> T {
        work(self.0.lock().borrow_mut().interpreter.memory_mut())
    }

    fn enter<T>(&self, engine: &Engine, work: impl FnOnce(&mut Interpreter, &mut Hosting) -> T) -> T {
        let state = self.0.lock_for_call();
        let mut interpreter = new_interpreter();
        mem::swap(&mut interpreter, &mut state.borrow_mut().interpreter);
        let mut host = Hosting { state: &state };
        let outer_budget = interpreter.set_budget(engine.0.options.budget);
        let outcome = work(&mut interpreter, &mut host);
        interpreter.set_budget(outer_budget);
        engine.0.stats.lock().executed_instructions = interpreter.executed_instructions();
        state.borrow_mut().interpreter = interpreter;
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

pub fn to_data(params: &[Param], cells: &[Cell], layout: DataLayout) -> Vec<Datum> {
    let datum = |(ty, first)| {
        let width = cells::lane_bits(ty);
        let lane =
            |index| Int::from_le_bytes(width, &cells::read(&cells[first..], index as u32 * width, width));
        Datum::from_lanes(ty, |index| Lane::exact(lane(index).resize(layout.resolve(ty).element_bits())))
    };
    cells::placed(params).map(datum).collect()
}

pub fn from_data(data: &[Datum], params: &[Param], cells: &mut [Cell]) {
    for (datum, (ty, first)) in data.iter().zip(cells::placed(params)) {
        let width = cells::lane_bits(ty);
        let mut bytes = vec![0; width.div_ceil(u8::BITS) as usize];
        for (index, lane) in (0..).zip(datum.lanes()) {
            lane.bits.write_le_bytes(&mut bytes);
            cells::write(&mut cells[first..], index * width, width, &bytes);
        }
    }
}
