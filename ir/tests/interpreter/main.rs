//! Tests of what only the interpreter does. The file tests at the root cover what each instruction computes.

mod faults;
mod layouts;
mod library;
mod linking;
mod unspecified;

use std::sync::Arc;

use sedge_ir::interpreter::{Config, Datum, Host, Interpreter, LibcHost, Stop};
use sedge_ir::{ByteOrder, DataLayout, Module, VaList, text, verify};

const LITTLE_64: Config = Config::new(DataLayout::LITTLE_64, VaList::X86_64SystemV);
const BIG_32: Config =
    Config::new(DataLayout { pointer_bits: 32, byte_order: ByteOrder::Big }, VaList::Pointer);

type Libc = LibcHost<Vec<u8>, Vec<u8>>;

/// An interpreter with its host.
struct Machine<H = Libc> {
    interpreter: Interpreter,
    host: H,
}

impl Machine {
    fn new(config: Config, source: &str) -> Machine {
        let mut machine = Machine::empty(config);
        machine.load(source);
        machine
    }

    fn empty(config: Config) -> Machine {
        Machine { interpreter: Interpreter::new(config), host: Libc::new(Vec::new(), Vec::new()) }
    }
}

impl<H: Host> Machine<H> {
    fn parse(&self, source: &str) -> Arc<Module> {
        let layout = self.interpreter.memory().layout();
        let module = text::parse(source, layout).unwrap();
        verify::verify_module(&module, layout).unwrap();
        Arc::new(module)
    }

    fn load(&mut self, source: &str) -> Arc<Module> {
        let module = self.parse(source);
        self.interpreter.load(module.clone(), &mut self.host).unwrap();
        module
    }

    fn call(&mut self, name: &str, args: &[Datum]) -> Result<Vec<Datum>, Stop> {
        let address = self.interpreter.address_of(name).unwrap();
        self.interpreter.call(address, args, &mut self.host)
    }

    /// The results of a function without parameters, which must be fully specified.
    #[track_caller]
    fn results(&mut self, name: &str) -> Vec<u64> {
        let results = self.call(name, &[]).unwrap();
        assert!(results.iter().all(Datum::is_exact), "{results:?}");
        results.iter().map(Datum::low_u64).collect()
    }

    #[track_caller]
    fn assert_stops(&mut self, name: &str, cause: &str) -> Stop {
        let stop = self.call(name, &[]).unwrap_err();
        assert!(stop.to_string().contains(cause), "`{stop}` lacks `{cause}`");
        stop
    }
}

fn int(value: u32) -> Datum {
    Datum::scalar(32, value.into())
}
