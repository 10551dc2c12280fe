//! Links code into an emulator, and keeps track of the memory that it takes.

mod entries;

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_emulators::Image;
use sedge_emulators::link::{self, LinkError, Linked, Request};
use sedge_emulators::linux::Console;
use sedge_emulators::memory::MapError;
use sedge_emulators::processor::Counts;
use sedge_ir::{ErrorKind, Module, Symbol};
use sedge_isa::object::{Definition, Object};
use sedge_isel::Callee;

use super::archive;
use super::blocks::Purpose;
use super::frames::Activation;
use super::interrupts::LateTrace;
use super::leases::{Lease, Resident};
use super::services::Services;
use crate::bridge::Bridged;
use crate::callable::Callable;
use crate::diagnostic::{Text, explain};
use crate::guest::Unit;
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
