//! Drives an emulated machine as a user does.

mod debugger;
mod faults;
mod hooks;
mod images;
mod memory;
mod running;
mod spu;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod translation;
mod xcore;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use sedge::Target;
use sedge::machine::{Image, Machine};

const BUDGET: u64 = 10_000;
/// Where tests map memory of their own.
const BUFFER: u32 = 0x1000;

/// `sum(n)` adds the numbers from n down to 1, in two packets and three instructions for each.
/// `swap(address, new)` stores a word, and gives the old one.
const FUNCTIONS: &str = "
    .globl sum, swap
    sum:
        { r1 = #0 }
    again:
        { r1 = add(r1,r0); r0 = add(r0,#-1) }
    test:
        { if (r0 != #0) jump:t again }
    done:
        { r0 = r1 }
        { jumpr r31 }
    swap:
        { r2 = memw(r0+#0) }
    store:
        { memw(r0+#0) = r1 }
    stored:
        { r0 = r2 }
        { jumpr r31 }
";

fn image(text: &str) -> Image {
    Image::assemble(Target::Hexagon, "test.s", text).unwrap_or_else(|error| panic!("{error}"))
}

fn machine(text: &str) -> Machine {
    let mut machine = Machine::new(Target::Hexagon).unwrap();
    machine.load(&image(text)).unwrap();
    machine
}

/// Stands at the start of one of [`FUNCTIONS`].
fn entered(function: &str, arguments: &[u32]) -> Machine {
    let mut machine = machine(FUNCTIONS);
    machine.enter(function, arguments).unwrap();
    machine
}

#[track_caller]
fn assert_at(machine: &Machine, label: &str) {
    assert_eq!(machine.pc(), machine.symbol(label).unwrap(), "{}", machine.describe_place());
}

/// What a hook, a device or an output has been given.
#[derive(Clone)]
struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    /// Two handles of one log.
    fn pair() -> (Log<T>, Log<T>) {
        let entries = Arc::new(Mutex::new(Vec::new()));
        (Log(Arc::clone(&entries)), Log(entries))
    }

    fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Write for Log<u8> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
