//! All that this crate uses of the back end's driver.
//!
//! Until `sedge_isel` exports these, stand-ins refuse every function. Then this file is one line:
//! `pub use sedge_isel::{Compiler, DagFormat, Machine, listing, x86_64::Features};` and `routine_module`.

use sedge_ir::{DataLayout, Definition, Module};
use sedge_isel::{Callee, Code, Environment, Routine, Unsupported};

pub use sedge_isel::x86_64::features::Features;

pub fn routine_module(_routine: Routine) -> Module {
    unreachable!("nothing is compiled")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    X86_64(Features),
}

impl Machine {
    pub fn host() -> Option<Machine> {
        cfg!(target_arch = "x86_64").then(|| Machine::X86_64(Features::detect()))
    }

    pub fn layout(self) -> DataLayout {
        DataLayout::LITTLE_64
    }
}

#[derive(Clone, Copy)]
pub enum DagFormat {
    Text,
    Graphviz,
}

pub struct Compiler;

impl Compiler {
    pub fn new(_: Machine, _: Environment) -> Compiler {
        Compiler
    }

    pub fn compile(&mut self, _: &Module, _: Definition) -> Result<Code, Unsupported> {
        Err(Unsupported {
            origin: None,
            cause: "jit/src/backend.rs is not yet joined to the back end".into(),
        })
    }

    pub fn dag(
        &mut self,
        module: &Module,
        definition: Definition,
        _: DagFormat,
    ) -> Result<String, Unsupported> {
        self.compile(module, definition).map(|_| String::new())
    }
}

pub fn listing(_: Machine, code: &Code, name: &str, names: &dyn Fn(Callee) -> String) -> String {
    sedge_isel::x86_64::listing::listing(code, name, names)
}
