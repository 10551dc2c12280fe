//! Links code into an emulator, and gives every function an address there.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use sedge_emulators::Image;
use sedge_emulators::emulator::WORD_SIZE;
use sedge_emulators::link::{self, LinkError, Linked, Request};
use sedge_emulators::linux::Console;
use sedge_emulators::memory::{MapError, Permissions};
use sedge_emulators::platform::FAR_JUMP_SIZE;
use sedge_emulators::processor::Counts;
use sedge_ir::interpreter::libc;
use sedge_ir::{ErrorKind, Module, Signature, Symbol, Type};
use sedge_isa::object::{Definition, Object};
use sedge_isel::{Callee, Routine};

use super::archive;
use super::blocks::Purpose;
use super::frames::Activation;
use super::gates::Gate;
use super::interrupts::LateTrace;
use super::leases::{Lease, Resident, Site};
use super::services::Services;
use super::transfer::{cell_align, fits_registers};
use crate::bridge::{self, Bridged};
use crate::callable::{Callable, Kind, get_or_try_init};
use crate::compile::TRAP_HANDLER;
use crate::diagnostic::{Text, explain};
use crate::guest::{Unit, cleanup_step};
use crate::library_function::LibraryFunction;
use crate::locks::Mutex;
use crate::machine::Machine;
use crate::output::object;
use crate::source::Import;
use crate::{Diagnostic, Engine, Error, Options, Target};

/// Code may read whole aligned words of which only some bytes are its own.
const SEGMENT_GRAIN: u32 = 16;

/// A machine, with what the host keeps about it.
pub struct Space {
    pub machine: Machine,
    pub services: Services,
    /// The callers of the closures that are running, outermost first.
    pub waiting: Vec<Activation>,
    pub late_trace: Option<LateTrace>,
    /// The address of each function and variable of the C library that has been asked for.
    library: FxHashMap<String, (u32, Option<Lease>)>,
    /// Blocks and gates whose leases have been dropped.
    returned: Arc<Mutex<Vec<u32>>>,
    /// What the engine's totals have of the emulator's counts.
    reported: Counts,
    reported_translated: u64,
}

/// Gives the address at which the guest calls a function.
pub type Entry = fn(&mut Space, &Arc<Callable>) -> Result<u32, Error>;

/// It is no `From`, which would be public.
pub fn not_linked(error: LinkError) -> Error {
    let kind = if let LinkError::TooLarge { .. } = error { ErrorKind::Outgrown } else { ErrorKind::Invalid };
    Error::Invalid(Diagnostic::new(kind, error.to_string(), None))
}

/// Memory.
impl Space {
    pub fn new(target: Target, options: &Options) -> Result<Space, Error> {
        let mut machine = Machine::with_options(target, options)?;
        machine.emulator.linux.console = Console::inherited();
        let (waiting, library, returned, reported) = Default::default();
        Ok(Space {
            services: Services::new(machine.emulator.platform),
            machine,
            waiting,
            library,
            returned,
            reported,
            reported_translated: 0,
            late_trace: None,
        })
    }

    pub fn allocate(&mut self, request: Request, purpose: Purpose) -> Result<u32, MapError> {
        self.services.blocks.allocate(&mut self.machine.emulator, request, purpose)
    }

    /// Takes a block or a gate.
    pub fn free(&mut self, address: u32) {
        self.services.gates.close(address);
        self.services.blocks.extent(address).into_iter().for_each(|block| self.services.frames.remove(block));
        self.services.blocks.free(&mut self.machine.emulator, address);
    }

    pub fn reclaim(&mut self) {
        let returned = mem::take(&mut *self.returned.lock());
        returned.into_iter().for_each(|address| self.free(address));
    }

    fn lease(&self, blocks: Vec<u32>) -> Lease {
        Lease { blocks, returned: Arc::clone(&self.returned) }
    }

    pub fn report_counts(&mut self, engine: &Engine) {
        let new = self.machine.emulator.counts;
        let old = mem::replace(&mut self.reported, new);
        // A snapshot takes the counts back.
        let instructions = new.instructions.saturating_sub(old.instructions);
        let total = self.machine.translated_instructions();
        let translated = total - mem::replace(&mut self.reported_translated, total);
        engine.0.stats.lock().add_executed(instructions, new.packets.saturating_sub(old.packets), translated);
    }
}

/// Code and data.
impl Space {
    pub fn load(&mut self, unit: Unit<'_>, entry: Entry) -> Result<(Resident, Image), Error> {
        let address = |space: &mut Space, symbol| space.import_address(&(unit.import)(symbol), entry);
        self.load_module(unit.engine, &unit.module, unit.text, unit.is_hidden, address)
    }

    /// `None` for what is built in, and goes by its name.
    pub fn import_address(&mut self, import: &Import, entry: Entry) -> Result<Option<u32>, Error> {
        match import {
            Import::Func(callable) => entry(self, callable).map(Some),
            Import::Checked(address) | Import::Unchecked(address) => Ok(Some(*address as u32)),
            Import::BuiltIn => Ok(None),
        }
    }

    fn load_module(
        &mut self,
        engine: &Engine,
        module: &Module,
        text: Option<&Text>,
        is_hidden: bool,
        mut import: impl FnMut(&mut Space, Symbol) -> Result<Option<u32>, Error>,
    ) -> Result<(Resident, Image), Error> {
        let built = object::compile(engine, &engine.emulated()?.compilers, module);
        let object::Built { mut object, ids, compiled } = built.map_err(|fault| explain(fault, text))?;
        for (symbol, _) in module.symbols.iter().filter(|(_, declared)| declared.is_import()) {
            if let Some(&id) = ids.get(&Callee::Symbol(symbol))
                && let Some(address) = import(self, symbol)?
            {
                object[id].definition = Definition::Absolute(address.into());
            }
        }
        let (linked, lease) = self.load_object(engine, object)?;
        for (callee, code) in &compiled.functions {
            let name = match *callee {
                Callee::Symbol(symbol) if !is_hidden => Some(&*module.symbols[symbol].name),
                _ => None,
            };
            self.services.frames.add(linked.addresses[ids[callee].0 as usize], name, code);
        }
        let address =
            |symbol| ids.get(&Callee::Symbol(symbol)).map_or(0, |id| linked.addresses[id.0 as usize]);
        let addresses = module.symbols.keys().map(address).collect();
        Ok((Resident { addresses, lease }, linked.image))
    }

    /// What the object leaves undefined is looked for among the routines, and then in the C library.
    pub fn load_object(&mut self, engine: &Engine, mut object: Object) -> Result<(Linked, Lease), Error> {
        let compilers = &engine.emulated()?.compilers;
        archive::add_routines(engine, compilers, &mut object, |routine| !routine.is_for_executables())?;
        for id in link::imports(&object) {
            if let Some(address) = self.built_in(engine, &object[id].name)? {
                object[id].definition = Definition::Absolute(address.into());
            }
        }
        self.machine.emulator.reserve_gates();
        let (mut lease, room) = (self.lease(Vec::new()), self.machine.emulator.room_in_store());
        let linked = link::link(self.machine.emulator.platform, &object, |request| {
            let (size, align) =
                (request.size.next_multiple_of(SEGMENT_GRAIN), request.align.max(SEGMENT_GRAIN));
            let address = self.allocate(Request { size, align, ..request }, Purpose::Segment)?;
            lease.blocks.push(address);
            Ok(address)
        });
        let linked = linked.map_err(|error| not_linked(error.with_sizes(&object, room)))?;
        self.machine.emulator.write_image(&linked.image);
        Ok((linked, lease))
    }

    pub fn load_executable(&mut self, image: &Image) -> Result<Lease, Error> {
        let parts = self.machine.emulator.load_executable(image).map_err(not_linked)?;
        for part in &parts {
            self.services.blocks.adopt(part.start, part.len() as u32, Purpose::Executable);
        }
        Ok(self.lease(parts.iter().map(|part| part.start).collect()))
    }

    fn load_bridge(&mut self, engine: &Engine, bridged: &Bridged) -> Result<(u32, Lease), Error> {
        let import = |_: &mut Space, symbol| Ok(Some(bridged.address_of(symbol) as u32));
        let (Resident { addresses, lease }, _) =
            self.load_module(engine, &bridged.module, None, true, import)?;
        Ok((addresses[0], lease))
    }
}

/// The addresses of functions.
impl Space {
    /// Where the guest calls a function of the engine that this space belongs to.
    pub fn entry(&mut self, callable: &Arc<Callable>) -> Result<u32, Error> {
        match callable.kind {
            Kind::Fixed(address) => Ok(address.expect("emulated code has an address") as u32),
            Kind::Declared => self.stub(callable),
            Kind::Closure(_) => {
                Ok(get_or_try_init(&Site::of(callable).entry, || self.open_closure(callable))?.0)
            }
        }
    }

    /// Where the host calls one that is not a closure.
    pub fn start_of(&mut self, callable: &Callable) -> Result<u32, Error> {
        let (engine, name, signature) = (&callable.engine, callable.name(), &callable.signature.0);
        let body = match callable.kind {
            Kind::Fixed(Some(address)) => address as u32,
            _ => match Site::of(callable).body.load(Ordering::Relaxed) {
                0 => return Err(Error::Undefined(name.to_owned())),
                body => body,
            },
        };
        if fits_registers(&self.machine.emulator, signature) {
            return Ok(body);
        }
        let adapt = || {
            let callee = if let Kind::Declared = callable.kind { self.stub(callable)? } else { body };
            let align = cell_align(&self.machine.emulator);
            self.load_bridge(engine, &bridge::adapter(engine, name, signature, align, callee as usize)?)
        };
        Ok(get_or_try_init(&Site::of(callable).adapter, adapt)?.0)
    }

    /// A jump to a declared function's latest definition.
    fn stub(&mut self, callable: &Callable) -> Result<u32, Error> {
        let make = || {
            let mut lease = self.lease(Vec::new());
            let mut target = Site::of(callable).body.load(Ordering::Relaxed);
            if target == 0 {
                target = self.services.gates.open(Gate::Undefined(callable.name().into()))?;
                lease.blocks.push(target);
            }
            let request = Request::new(FAR_JUMP_SIZE, FAR_JUMP_SIZE, Permissions::READ_EXECUTE);
            let stub =
                self.allocate(request, Purpose::Segment).map_err(LinkError::Memory).map_err(not_linked)?;
            lease.blocks.push(stub);
            self.point_stub(stub, target).map(|()| (stub, lease))
        };
        Ok(get_or_try_init(&Site::of(callable).entry, make)?.0)
    }

    pub fn point_stub(&mut self, stub: u32, target: u32) -> Result<(), Error> {
        let jump = (self.machine.emulator.platform.far_jump)(stub, target);
        self.machine
            .emulator
            .memory
            .write(stub, &jump)
            .map_err(|_| Error::invalid("the guest has unmapped its own code"))
    }

    pub fn open_closure(&mut self, callable: &Arc<Callable>) -> Result<(u32, Lease), Error> {
        let gate = Gate::Closure(Arc::downgrade(callable));
        self.open(&callable.engine, callable.name(), &callable.signature.0, gate)
    }

    /// Opens a gate, with a thunk before it if the signature needs one.
    fn open(
        &mut self,
        engine: &Engine,
        name: &str,
        signature: &Signature,
        gate: Gate,
    ) -> Result<(u32, Lease), Error> {
        let gate = self.services.gates.open(gate)?;
        let mut lease = self.lease(vec![gate]);
        if fits_registers(&self.machine.emulator, signature) {
            return Ok((gate, lease));
        }
        let thunk =
            bridge::thunk(engine, name, signature, cell_align(&self.machine.emulator), |bridge, cells| {
                bridge.call(gate as usize, &Signature::new([Type::PTR], []), &[cells]);
            })?;
        let (address, mut code) = self.load_bridge(engine, &thunk)?;
        lease.blocks.append(&mut code.blocks);
        Ok((address, lease))
    }

    fn built_in(&mut self, engine: &Engine, name: &str) -> Result<Option<u32>, Error> {
        let (address, lease) = match name {
            TRAP_HANDLER => return Ok(Some(self.services.gates.trap_gate())),
            _ if let Some(&(address, _)) = self.library.get(name) => return Ok(Some(address)),
            archive::ATOMIC_STATE => self.load_shared_routine(engine, name)?,
            _ if libc::is_set_jump(name) => (self.services.gates.open(Gate::SetJump)?, None),
            _ if let Some(step) = cleanup_step(name) => {
                (self.services.gates.open(Gate::Cleanup(step))?, None)
            }
            _ if libc::is_long_jump(name) => (self.services.gates.open(Gate::LongJump)?, None),
            _ if let Some(value) = libc::variable(name) => {
                (self.add_variable(value).map_err(not_linked)?, None)
            }
            _ if let Some(function) = LibraryFunction::named(name).map(Arc::new) => {
                let (address, lease) =
                    self.open(engine, name, &function.signature, Gate::Library(function.clone()))?;
                (address, Some(lease))
            }
            _ => return Ok(None),
        };
        self.library.insert(name.into(), (address, lease));
        Ok(Some(address))
    }

    fn load_shared_routine(&mut self, engine: &Engine, name: &str) -> Result<(u32, Option<Lease>), Error> {
        let module = Routine::named(name).expect("there is such a routine").module(engine.target().layout());
        let (loaded, image) = self.load_module(engine, &module, None, true, |_, _| Ok(None))?;
        Ok((image.symbols.named(name).expect("a routine's module defines it").address, Some(loaded.lease)))
    }

    fn add_variable(&mut self, value: u64) -> Result<u32, LinkError> {
        // Other compilers take every variable to be in the window for variables.
        let window = self.machine.emulator.platform.windows.iter().find(|window| window.permissions.write);
        let request = Request { window, ..Request::new(WORD_SIZE, WORD_SIZE, Permissions::READ_WRITE) };
        let (address, bytes) =
            (self.allocate(request, Purpose::Segment)?, self.machine.emulator.int_bytes(value, WORD_SIZE));
        self.machine.emulator.memory.write(address, &bytes).expect("the variable is mapped");
        Ok(address)
    }
}
