//! Runs `@f` in the interpreter, and notes all that it can be seen to do.

use std::sync::Arc;

use sedge_ir::interpreter::{Config, Datum, Host, Import, Interpreter, Memory, Reason, Stop};
use sedge_ir::{DataLayout, Module, Signature, TrapCode, VaList};

/// The size of the data `@memory`, if a module has it.
pub const MEMORY_BYTES: u64 = 32;
/// Ends a run that a faulty pass has made endless.
const BUDGET: u64 = 1_000_000;

/// The results, or a trap with its position.
pub type Ending = Result<Vec<u64>, (TrapCode, u32)>;

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub ending: Ending,
    /// What was passed to `@observe`.
    pub observed: Vec<u64>,
    pub memory: Vec<u8>,
}

pub struct Machine {
    pub interpreter: Interpreter,
}

impl Machine {
    pub fn new(layout: DataLayout) -> Machine {
        let mut interpreter = Interpreter::new(Config::new(layout, VaList::Pointer));
        interpreter.set_budget(Some(BUDGET));
        Machine { interpreter }
    }

    pub fn run(&mut self, module: &Module, args: &[u64]) -> Outcome {
        let mut observer = Observer(Vec::new());
        let ending = self.run_with(module, args, &mut observer);
        let read = |address| self.interpreter.memory().read(address, MEMORY_BYTES).unwrap().to_vec();
        let memory = self.interpreter.address_of("memory").map(read).unwrap_or_default();
        Outcome { ending, observed: observer.0, memory }
    }

    /// Each argument is an `i64`.
    pub fn run_with(&mut self, module: &Module, args: &[u64], host: &mut dyn Host) -> Ending {
        self.interpreter.load(Arc::new(module.clone()), host).unwrap();
        let args: Vec<_> = args.iter().map(|&arg| Datum::scalar(u64::BITS, arg.into())).collect();
        let ending = self.interpreter.call(self.interpreter.address_of("f").unwrap(), &args, host);
        assert_eq!(self.interpreter.unspecified_use(), None);
        match ending {
            Ok(results) => {
                assert!(results.iter().all(Datum::is_exact), "{results:?}");
                Ok(results.iter().map(Datum::low_u64).collect())
            }
            Err(Stop { reason: Reason::Trap(code), place, .. }) => {
                Err((code, place.unwrap().origin.position))
            }
            Err(stop) => panic!("{stop}\n{}", sedge_ir::text::print(module)),
        }
    }
}

/// Finds `setjmp` and `longjmp`, and numbers the host's own functions as they are listed.
pub fn resolve(name: &str, functions: &[&str]) -> Option<Import> {
    match name {
        "setjmp" => Some(Import::SetJump),
        "longjmp" => Some(Import::LongJump),
        _ => functions.iter().position(|&known| known == name).map(|index| Import::Function(index as u32)),
    }
}

struct Observer(Vec<u64>);

impl Host for Observer {
    fn resolve(&mut self, name: &str, _: &mut Memory) -> Option<Import> {
        resolve(name, &["observe"])
    }

    fn call(
        &mut self,
        _: u32,
        _: &Signature,
        args: &[Datum],
        _: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        assert!(args[0].is_exact());
        self.0.push(args[0].low_u64());
        Ok(Vec::new())
    }
}
