//! A device: its memory, and whatever can be called on it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::driver::Service;
use super::memory::address::FUNCTIONS;
use super::program::{self, Definition};
use super::translation::Translator;
use super::{Error, Function, Launch, Memory, Module, Outcome, Refusal, run};

/// C++ keeps flags in the low bits of pointers to functions.
const FUNCTION_ALIGNMENT: u64 = 4;

#[derive(Clone)]
pub(super) enum Callee {
    Defined(Arc<Definition>),
    Host { address: u64 },
    Driver(Service),
}

/// No lock is held while code runs, so a host function may load, unload and launch.
#[derive(Default)]
pub struct Device {
    memory: Memory,
    callees: RwLock<FxHashMap<u64, Callee>>,
    addresses_made: AtomicU64,
    /// Changes whenever an address that could be called changes its meaning.
    generation: AtomicU64,
    pub(super) translator: Option<Arc<dyn Translator>>,
}

impl Device {
    /// By default there is no translator.
    pub fn with_translator(translator: Option<Arc<dyn Translator>>) -> Device {
        Device { translator, ..Device::default() }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// `resolve` gives the generic address of each name that the module declares and does not define. What it leaves
    /// may be one of the driver's functions, and is otherwise a [problem](Module::problems).
    pub fn load(&self, text: &str, resolve: &mut dyn FnMut(&str) -> Option<u64>) -> Result<Module, Error> {
        let module = program::load(self, text, resolve)?;
        let callable = module.functions().filter(|function| !function.is_kernel());
        self.callees
            .write()
            .extend(callable.map(|function| (function.address(), Callee::Defined(function.0.clone()))));
        Ok(module)
    }

    /// Any later use of its functions or variables faults.
    pub fn unload(&self, module: &Module) {
        module.functions().for_each(|function| self.remove_function(function.address()));
        module.take_variables().into_iter().for_each(|address| self.memory.release(address));
    }

    /// Calls of the address that this returns go to [`Launch::host`].
    pub fn add_host_function(&self) -> u64 {
        let address = self.new_function_address();
        self.callees.write().insert(address, Callee::Host { address });
        address
    }

    pub fn remove_function(&self, address: u64) {
        self.callees.write().remove(&address);
        self.generation.fetch_add(1, Relaxed);
    }

    /// Sends calls of one address to where calls of another go at present.
    pub fn redirect(&self, address: u64, target: u64) {
        let Some(callee) = self.callee(target) else { return self.remove_function(address) };
        self.callees.write().insert(address, callee);
        self.generation.fetch_add(1, Relaxed);
    }

    pub fn launch(&self, kernel: &Function, launch: Launch<'_>) -> Result<Outcome, Refusal> {
        if !kernel.is_kernel() {
            return Err(Refusal::NotAKernel(kernel.name().to_owned()));
        }
        if let Some(problem) = &kernel.0.problem {
            return Err(Refusal::Unsupported(problem.clone()));
        }
        launch.validate(&kernel.0)?;
        Ok(run::launch(self, &kernel.0, launch))
    }

    /// Runs a device function as one thread, whatever the launch's shape.
    pub fn call(&self, address: u64, launch: Launch<'_>) -> Result<Outcome, Refusal> {
        let Some(Callee::Defined(function)) = self.callee(address) else {
            return Err(Refusal::NoFunction(address));
        };
        let launch = Launch { grid: [1; 3], block: [1; 3], ..launch };
        launch.validate(&function)?;
        Ok(run::launch(self, &function, launch))
    }

    pub(super) fn callee(&self, address: u64) -> Option<Callee> {
        let service = Service::ALL.into_iter().find(|&(_, service)| address_of(service as u64) == address);
        self.callees.read().get(&address).cloned().or(service.map(|(_, service)| Callee::Driver(service)))
    }

    #[inline]
    pub(super) fn generation(&self) -> u64 {
        self.generation.load(Relaxed)
    }

    pub(super) fn service_address(&self, name: &str) -> Option<u64> {
        Service::ALL.into_iter().find(|&(own, _)| own == name).map(|(_, service)| address_of(service as u64))
    }

    pub(super) fn new_function_address(&self) -> u64 {
        address_of(Service::ALL.len() as u64 + self.addresses_made.fetch_add(1, Relaxed))
    }
}

fn address_of(number: u64) -> u64 {
    FUNCTIONS + (number + 1) * FUNCTION_ALIGNMENT
}
