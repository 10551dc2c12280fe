//! Loads modules into the device, and gives every function an address there.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use sedge_emulators::ptx;
use sedge_ir::interpreter::libc;
use sedge_ir::{Align, Module, Signature, Symbol, SymbolKind, Type};
use sedge_isel::{Callee, Routine};

use super::{Entry, Gate, Known, Shared, Simulated, Site, library, traps};
use crate::bridge::{self, Bridged};
use crate::callable::{Callable, Kind, get_or_try_init};
use crate::cells::Cell;
use crate::compile::TRAP_HANDLER;
use crate::diagnostic::{Text, explain};
use crate::guest::Hold;
use crate::library_function::LibraryFunction;
use crate::output::ptx::{self as output, Assembly};
use crate::source::Import;
use crate::{Engine, Error, emulated};

const CELL_ALIGN: Align = Align::dividing(size_of::<Cell>() as u64);

/// A module that is unloaded when this is dropped.
pub struct Resident {
    shared: Arc<Shared>,
    pub module: ptx::Module,
}

impl Drop for Resident {
    fn drop(&mut self) {
        let mut functions = self.shared.functions.lock();
        self.module.functions().for_each(|function| drop(functions.remove(&function.address())));
        self.shared.device.unload(&self.module);
    }
}

/// A gate that is closed when this is dropped.
struct OpenGate {
    shared: Arc<Shared>,
    address: u64,
}

impl Drop for OpenGate {
    fn drop(&mut self) {
        self.shared.gates.lock().remove(&self.address);
        self.shared.device.remove_function(self.address);
    }
}

/// Modules.
impl Simulated {
    /// `foreign` is the same text, if someone else compiled it. The device supplies what `resolve` does not, if it can.
    pub(super) fn load_text(
        &self,
        text: &str,
        foreign: Option<&Arc<Text>>,
        explain: impl Fn(&ptx::Error) -> Error,
        mut resolve: impl FnMut(&str) -> Result<Option<u64>, Error>,
    ) -> Result<Resident, Error> {
        let mut failure = None;
        let mut find = |name: &str| resolve(name).map_err(|error| failure = Some(error)).ok().flatten();
        let module = self.device().load(text, &mut find).map_err(|fault| explain(&fault))?;
        let known = |it: &ptx::Function| {
            (it.address(), Known { function: it.clone(), module: module.clone(), text: foreign.cloned() })
        };
        self.shared.functions.lock().extend(module.functions().map(known));
        let resident = Resident { shared: Arc::clone(&self.shared), module };
        failure.map_or(Ok(resident), Err)
    }

    /// Gives the address of each symbol that the module defines. An import with no address is built in.
    pub(super) fn load_module(
        &self,
        engine: &Engine,
        module: &Module,
        text: Option<&Text>,
        import: impl Fn(Symbol) -> Result<Option<u64>, Error>,
    ) -> Result<(Vec<u64>, Hold), Error> {
        let compiled = output::compile(engine, &self.compilers, module);
        let Assembly { text: assembly, names, .. } = compiled.map_err(|fault| explain(fault, text))?;
        let callees: FxHashMap<_, _> = names.iter().collect();
        let refuse = |fault: &_| traps::in_compiled(fault, &assembly, module, text);
        let resident = self.load_text(&assembly, None, refuse, |name| match callees.get(name) {
            Some(&Callee::Symbol(symbol)) => match import(symbol)? {
                None => self.built_in(engine, &module.symbols[symbol].name),
                address => Ok(address),
            },
            Some(Callee::TrapHandler) => self.built_in(engine, TRAP_HANDLER),
            _ => self.built_in(engine, name),
        })?;
        if let Some(problem) = resident.module.problems().first() {
            return Err(refuse(problem));
        }

        let address = |symbol| {
            let (place, offset) = match module.symbols[symbol].kind {
                SymbolKind::Alias { target, offset } => (target, offset),
                _ => (symbol, 0),
            };
            let start = resident.module.symbol(names.of(Callee::Symbol(place)));
            start.map_or(0, |start| start.address.wrapping_add_signed(offset.into()))
        };
        Ok((module.symbols.keys().map(address).collect(), Box::new(resident)))
    }

    fn load_bridge(&self, engine: &Engine, bridged: &Bridged) -> Result<Entry, Error> {
        let import = |symbol| Ok(Some(bridged.address_of(symbol) as u64));
        let (addresses, hold) = self.load_module(engine, &bridged.module, None, import)?;
        self.shared.functions.lock().remove(&addresses[0]);
        Ok((addresses[0], hold))
    }
}

/// The addresses of functions.
impl Simulated {
    /// `None` for what is built in, and goes by its name.
    pub(super) fn import_address(&self, import: &Import) -> Result<Option<u64>, Error> {
        match import {
            Import::Func(callable) => self.entry(callable).map(Some),
            Import::Checked(address) | Import::Unchecked(address) => Ok(Some(*address as u64)),
            Import::BuiltIn => Ok(None),
        }
    }

    /// Where the device calls a function.
    pub(super) fn entry(&self, callable: &Arc<Callable>) -> Result<u64, Error> {
        let Kind::Closure(_) = callable.kind else { return Ok(self.code_address(callable)) };
        let gate = Gate::Closure(Arc::downgrade(callable));
        let open = || self.open_with_thunk(&callable.engine, callable.name(), &callable.signature.0, gate);
        Ok(get_or_try_init(&callable.site::<Site>().entry, open)?.0)
    }

    /// Where the device calls a function that is not a closure.
    fn code_address(&self, callable: &Callable) -> u64 {
        match callable.kind {
            Kind::Fixed(Some(address)) => address as u64,
            _ => self.slot(callable),
        }
    }

    /// A gate that is redirected to each definition of a declared function.
    pub(super) fn slot(&self, declared: &Callable) -> u64 {
        let open = || self.open(Gate::Undefined(declared.name().into()));
        declared.site::<Site>().entry.get_or_init(open).0
    }

    /// The code that a function or a kernel has now.
    pub fn definition(&self, callable: &Callable) -> Result<Known, Error> {
        let address = match callable.kind {
            Kind::Fixed(Some(address)) => address as u64,
            _ => callable.site::<Site>().body.load(Ordering::Relaxed),
        };
        self.function_at(address).ok_or_else(|| Error::Undefined(callable.name().to_owned()))
    }

    /// A function that takes the address of cells, and makes the call that they describe.
    pub(super) fn adapter(&self, callable: &Callable) -> Result<u64, Error> {
        let (engine, name, signature) = (&callable.engine, callable.name(), &callable.signature.0);
        let make = || {
            let callee = self.code_address(callable) as usize;
            self.load_bridge(engine, &bridge::adapter(engine, name, signature, CELL_ALIGN, callee)?)
        };
        Ok(get_or_try_init(&callable.site::<Site>().adapter, make)?.0)
    }

    fn open(&self, gate: Gate) -> Entry {
        let address = self.device().add_host_function();
        self.shared.gates.lock().insert(address, gate);
        (address, Box::new(OpenGate { shared: Arc::clone(&self.shared), address }))
    }

    /// The gate gets the address of cells.
    fn open_with_thunk(
        &self,
        engine: &Engine,
        name: &str,
        signature: &Signature,
        gate: Gate,
    ) -> Result<Entry, Error> {
        let (gate, open_gate) = self.open(gate);
        let thunk = bridge::thunk(engine, name, signature, CELL_ALIGN, |bridge, cells| {
            bridge.call(gate as usize, &Signature::new([Type::PTR], []), &[cells]);
        })?;
        let (address, code) = self.load_bridge(engine, &thunk)?;
        Ok((address, Box::new([code, open_gate])))
    }

    /// `None` for what the device has itself, and for what nothing has.
    pub(super) fn built_in(&self, engine: &Engine, name: &str) -> Result<Option<u64>, Error> {
        if let Some(&(address, _)) = self.built_in.lock().get(name) {
            return Ok(Some(address));
        }
        let entry = match name {
            TRAP_HANDLER => self.open(Gate::Trap),
            _ if library::is_from_driver(name) => return Ok(None),
            _ if let Some(routine) = Routine::named(name)
                && emulated::has_routine(engine.target(), name) =>
            {
                self.load_routine(engine, routine)?
            }
            _ if let Some(value) = libc::variable(name) => {
                (self.copy_in(&value.to_le_bytes())?, Box::new(()) as Hold)
            }
            _ if let Some(function) = LibraryFunction::named(name).map(Arc::new) => {
                self.open_with_thunk(engine, name, &function.signature, Gate::Library(function.clone()))?
            }
            _ => return Ok(None),
        };
        // Another thread may have been quicker.
        Ok(Some(self.built_in.lock().entry(name.into()).or_insert(entry).0))
    }

    fn load_routine(&self, engine: &Engine, routine: Routine) -> Result<Entry, Error> {
        let (module, name) = (routine.module(engine.target().layout()), routine.name());
        let (addresses, hold) = self.load_module(engine, &module, None, |_| Ok(None))?;
        let index = module.symbols.values().position(|declared| *declared.name == *name);
        Ok((addresses[index.expect("a routine's module defines it")], hold))
    }
}
