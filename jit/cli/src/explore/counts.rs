//! Counts how often an emulator executes each instruction or packet.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};

use sedge::gpu::Gpu;
use sedge::internals::Explored;
use sedge::machine::Machine;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Counts {
    /// On a processor, by address. Then the address of each function.
    at_addresses: HashMap<u32, u64>,
    addresses: HashMap<String, u32>,
    /// On the GPU, by function and by line.
    at_lines: HashMap<String, HashMap<u32, u64>>,
}

/// Is shared with the hook that counts.
#[derive(Clone, Default)]
pub struct Counter(Arc<Mutex<Counts>>);

impl Counter {
    /// The functions must have been loaded.
    pub fn watch_machine<'n>(&self, machine: &mut Machine, functions: impl Iterator<Item = &'n str>) {
        let address = |name: &str| Some((name.to_owned(), machine.symbol(name).ok()?));
        self.counts().addresses = functions.filter_map(address).collect();
        let counter = self.clone();
        machine.hook_instructions(move |view| {
            *counter.counts().at_addresses.entry(view.pc()).or_default() += 1;
            ControlFlow::Continue(())
        });
    }

    /// The threads of a warp that execute an instruction together count once.
    pub fn watch_gpu(&self, gpu: &mut Gpu) {
        let counter = self.clone();
        gpu.hook_instructions(move |warp| {
            let mut counts = counter.counts();
            *counts.at_lines.entry(warp.function().into()).or_default().entry(warp.line()).or_default() += 1;
            ControlFlow::Continue(())
        });
    }

    pub fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().expect("nothing panics with the lock")
    }
}

impl Counts {
    /// Run-time routines are included.
    pub fn total(&self) -> u64 {
        self.at_addresses.values().chain(self.at_lines.values().flat_map(HashMap::values)).sum()
    }

    /// One for each line of a function's code.
    pub fn of(&self, name: &str, function: &Explored) -> Vec<u64> {
        let count = |index: u32, offset: u32| match &function.in_ptx {
            Some(place) => self.at_lines.get(&place.name)?.get(&(place.first_line + index)),
            None => self.at_addresses.get(&(self.addresses.get(name)? + offset)),
        };
        (0..)
            .zip(&function.code)
            .map(|(index, line)| *count(index, line.detail.bytes.start).unwrap_or(&0))
            .collect()
    }
}
