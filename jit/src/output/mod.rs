//! Writes a module out at each stage of compilation.

mod assembly;
pub(crate) mod elf;
pub(crate) mod object;
#[cfg(feature = "ptx")]
pub(crate) mod ptx;
mod sections;
mod unwind;

use sedge_ir::Module;
use sedge_isa::object::Object;
use sedge_isel::{DagFormat, Environment};

use crate::compile::Compilers;
use crate::{Cpu, Error, Source, Target};

/// What is written out stands alone: its imports are left to a linker, and a trap is the target's trap
/// instruction. The interpreter has only IR to write, and machine code can only go on to later stages.
/// These need the Cargo feature `output`.
impl Source {
    /// Each function's selection DAG, before and after lowering. The format is for people, and may change.
    pub fn to_dag(&self) -> Result<String, Error> {
        self.dags(DagFormat::Text)
    }

    /// The same as one Graphviz graph for each function.
    pub fn to_graphviz(&self) -> Result<String, Error> {
        self.dags(DagFormat::Graphviz)
    }

    /// The code and data, for the GNU assembler or LLVM's, or as PTX.
    pub fn to_assembly(&self) -> Result<String, Error> {
        let compilers = self.output_compilers()?;
        #[cfg(feature = "ptx")]
        if self.engine.target() == Target::Ptx {
            let assembly = ptx::compile(&self.engine, &compilers, self.ir()?);
            return Ok(assembly.map_err(|fault| self.explain(fault))?.text);
        }
        let compiled = compilers.compile(&self.engine, self.ir()?).map_err(|fault| self.explain(fault))?;
        Ok(assembly::write(&self.module, &compiled, compilers.machine))
    }

    /// An ELF object file, which holds the routines that it needs. For a host's processor it is
    /// position-independent. PTX has none.
    pub fn to_object(&self) -> Result<Vec<u8>, Error> {
        elf::write(&self.output_object()?).map_err(elf::unwritable)
    }

    pub(crate) fn ir(&self) -> Result<&Module, Error> {
        match (&self.image, &self.text) {
            (Some(image), _) => Err(image.refuse("it is machine code already")),
            (_, Some(text)) if self.is_ptx => {
                Err(Error::invalid(format!("{}: it is PTX already", text.name)))
            }
            _ => Ok(&self.module),
        }
    }

    fn dags(&self, format: DagFormat) -> Result<String, Error> {
        self.output_compilers()?.dags(&self.engine, self.ir()?, format).map_err(|fault| self.explain(fault))
    }

    pub(crate) fn output_object(&self) -> Result<Object, Error> {
        if self.engine.target() == Target::Ptx {
            return Err(Target::Ptx.not_emulated());
        }
        if let Some(image) = &self.image {
            return image.object();
        }
        let built = object::compile(&self.engine, &self.output_compilers()?, &self.module);
        Ok(built.map_err(|fault| self.explain(fault))?.object)
    }

    pub(crate) fn output_compilers(&self) -> Result<Compilers, Error> {
        let (target, options) = (self.engine.target(), &self.engine.0.options);
        match target.machine(options.cpu.unwrap_or(Cpu::Baseline), options.floats) {
            Some(machine) => Ok(Compilers::new(machine, Environment::Object)),
            None if target.can_run() => {
                Err(Error::invalid("the interpreter runs IR, and makes no machine code"))
            }
            None => Err(Error::Unavailable(target)),
        }
    }
}
