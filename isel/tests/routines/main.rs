//! The run-time routines on the reference interpreter, which checks the alignment and bounds of each access.

mod atomics;
mod floats;
mod integers;
mod library;
mod memory;
mod modules;
mod printf;

use std::sync::Arc;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_ir::interpreter::{Config, Datum, Host, Import, Interpreter, Memory, Reason, Stop};
use sedge_ir::{Align, ByteOrder, DataLayout, Module, Signature, VaList};
use sedge_isel::Routine;

const fn config(pointer_bits: u32, byte_order: ByteOrder, va_list: VaList) -> Config {
    Config { heap_bytes: 1 << 24, ..Config::new(DataLayout { pointer_bits, byte_order }, va_list) }
}

const LITTLE_32: Config = config(32, ByteOrder::Little, VaList::Pointer);
const LITTLE_64: Config = config(64, ByteOrder::Little, VaList::X86_64SystemV);
const CONFIGS: [Config; 4] = [
    LITTLE_32,
    LITTLE_64,
    config(32, ByteOrder::Big, VaList::Pointer),
    config(64, ByteOrder::Big, VaList::AArch64),
];
const START_UP: [&str; 3] = ["__sedge_write", "__sedge_exit", "__sedge_more_memory"];

/// Stands for a target's start-up code.
#[derive(Default)]
struct System {
    /// What each file descriptor took. Any other is closed.
    written: [Vec<u8>; 3],
    memory_given: u64,
}

impl System {
    /// A real write may take only a part too.
    const LONGEST_WRITE: u64 = 100;
}

impl Host for System {
    fn resolve(&mut self, name: &str, _: &mut Memory) -> Option<Import> {
        START_UP.iter().position(|&known| known == name).map(|index| Import::Function(index as u32))
    }

    fn call(
        &mut self,
        function: u32,
        _: &Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        let memory = interpreter.memory_mut();
        let arg = |index: usize| args[index].low_u64();
        let result = match START_UP[function as usize] {
            "__sedge_write" => self.written.get_mut(arg(0) as usize).map_or(u64::MAX, |file| {
                let size = arg(2).min(System::LONGEST_WRITE);
                file.extend(memory.read(arg(1), size).unwrap());
                size
            }),
            "__sedge_exit" => return Err(Reason::Exit(arg(0) as i32).into()),
            _ => {
                self.memory_given += arg(0);
                memory.allocate(arg(0), Align::dividing(16)).unwrap_or(0)
            }
        };
        Ok(vec![Datum::pointer(memory.layout(), result)])
    }
}

/// An interpreter that links routines as they are called for.
struct Guest {
    interpreter: Interpreter,
    system: System,
    layout: DataLayout,
}

impl Guest {
    fn new(config: Config) -> Guest {
        Guest { interpreter: Interpreter::new(config), system: System::default(), layout: config.layout }
    }

    fn load(&mut self, module: Module) {
        let module = Arc::new(module);
        self.interpreter.load(module.clone(), &mut self.system).unwrap();
        for import in module.symbols.values().filter(|it| it.is_import() && !START_UP.contains(&&*it.name)) {
            self.address_of(&import.name);
        }
    }

    fn address_of(&mut self, name: &str) -> u64 {
        let routine = Routine::named(name);
        let link_name = routine.map_or_else(|| name.to_owned().into(), Routine::name);
        if self.interpreter.address_of(&link_name).is_none() {
            self.load(routine.unwrap_or_else(|| panic!("no routine is called {name}")).module(self.layout));
        }
        self.interpreter.address_of(&link_name).unwrap()
    }

    /// Arguments and the result are given as bits.
    fn try_call(&mut self, name: &str, args: &[u64]) -> Result<u64, Stop> {
        let address = self.address_of(name);
        let params = &self.interpreter.signature_at(address).unwrap().params;
        let widths = params.iter().map(|param| self.layout.resolve(param.ty).bits());
        let args: Vec<_> = widths.zip(args).map(|(width, &bits)| Datum::scalar(width, bits.into())).collect();
        let results = self.interpreter.call(address, &args, &mut self.system)?;
        assert_eq!(self.interpreter.unspecified_use(), None);
        Ok(results.first().map_or(0, Datum::low_u64))
    }

    #[track_caller]
    fn call(&mut self, name: &str, args: &[u64]) -> u64 {
        self.try_call(name, args).unwrap_or_else(|stop| panic!("{name}{args:x?}: {stop}"))
    }

    /// Memory that holds exactly these bytes, and is aligned to 16.
    fn place(&mut self, bytes: &[u8]) -> u64 {
        let memory = self.interpreter.memory_mut();
        let address = memory.allocate(bytes.len() as u64, Align::dividing(16)).unwrap();
        memory.write(address, bytes).unwrap();
        address
    }

    fn string(&mut self, text: &str) -> u64 {
        self.place(format!("{text}\0").as_bytes())
    }

    fn read(&self, address: u64, size: usize) -> &[u8] {
        self.interpreter.memory().read(address, size as u64).unwrap()
    }

    fn take_output(&mut self, descriptor: usize) -> String {
        String::from_utf8(std::mem::take(&mut self.system.written[descriptor])).unwrap()
    }
}

/// The same numbers in every run.
struct Random(TestRng);

impl Random {
    fn new() -> Random {
        Random(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Often starts or ends with a run of zeros or ones, since that is where carries and ties are.
    fn bits(&mut self, width: u32) -> u64 {
        let mask = u64::MAX >> (u64::BITS - width);
        let (bits, run) = (self.0.next_u64() & mask, mask >> self.below(width.into()));
        self.pick(&[bits, bits, bits & run, bits | run, bits & !run, bits | !run]) & mask
    }
}
