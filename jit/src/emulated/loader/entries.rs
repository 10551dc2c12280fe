//! Gives every function an address in the guest: its own code, a stub that leads there, or a gate to the host.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use sedge_emulators::emulator::WORD_SIZE;
use sedge_emulators::link::{LinkError, Request};
use sedge_emulators::memory::Permissions;
use sedge_emulators::platform::FAR_JUMP_SIZE;
use sedge_ir::interpreter::libc;
use sedge_ir::{Signature, Type};
use sedge_isel::Routine;

use super::{Space, not_linked};
use crate::callable::{Callable, Kind, get_or_try_init};
use crate::compile::TRAP_HANDLER;
use crate::emulated::archive;
use crate::emulated::blocks::Purpose;
use crate::emulated::gates::Gate;
use crate::emulated::leases::{Lease, Site};
use crate::emulated::transfer::{cell_align, fits_registers};
use crate::guest::cleanup_step;
use crate::library_function::LibraryFunction;
use crate::{Engine, Error, bridge};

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

    pub(super) fn built_in(&mut self, engine: &Engine, name: &str) -> Result<Option<u32>, Error> {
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
