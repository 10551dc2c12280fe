//! The list of targets. Everything else about a target is in its own folder, and each is a Cargo feature.

use sedge_ir::DataLayout;
use sedge_isa::object::Architecture;

use crate::compiler::{Passes, Pipeline};
use crate::*;

/// An instruction set, with the extensions that code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    #[cfg(feature = "x86_64")]
    X86_64(x86_64::Features),
    #[cfg(feature = "aarch64")]
    AArch64(aarch64::Features),
    /// V67.
    #[cfg(feature = "hexagon")]
    Hexagon,
    /// XS1.
    #[cfg(feature = "xcore")]
    XCore,
    #[cfg(feature = "spu")]
    Spu(spu::Floats),
    /// Version 7.8, for `sm_80`.
    #[cfg(feature = "ptx")]
    Ptx,
}

/// What the rest of Sedge needs to know of a target.
pub(crate) struct Facts {
    pub layout: DataLayout,
    pub architecture: Option<Architecture>,
    pub unwind_entry: Option<unwind::Entry>,
}

impl Machine {
    /// This processor, if there is a back end for it.
    pub fn host() -> Option<Machine> {
        cfg_select! {
            all(target_arch = "x86_64", feature = "x86_64") => { Some(Machine::X86_64(x86_64::Features::detect())) }
            all(target_arch = "aarch64", feature = "aarch64") => { Some(Machine::AArch64(aarch64::Features::detect())) }
            _ => { None }
        }
    }

    /// Whether it has every instruction that code for `other` may use.
    pub fn includes(self, other: Machine) -> bool {
        match (self, other) {
            #[cfg(feature = "x86_64")]
            (Machine::X86_64(has), Machine::X86_64(wants)) => has.includes(wants),
            #[cfg(feature = "aarch64")]
            (Machine::AArch64(has), Machine::AArch64(wants)) => has.includes(wants),
            _ => self == other,
        }
    }

    pub fn layout(self) -> DataLayout {
        self.facts().layout
    }

    /// `None` if its code is text.
    pub fn architecture(self) -> Option<Architecture> {
        self.facts().architecture
    }

    /// How to find a function's caller from its first instruction, if the back end makes unwind steps.
    pub fn unwind_entry(self) -> Option<unwind::Entry> {
        self.facts().unwind_entry
    }

    fn facts(self) -> Facts {
        match self {
            #[cfg(feature = "x86_64")]
            Machine::X86_64(_) => x86_64::FACTS,
            #[cfg(feature = "aarch64")]
            Machine::AArch64(_) => aarch64::FACTS,
            #[cfg(feature = "hexagon")]
            Machine::Hexagon => hexagon::FACTS,
            #[cfg(feature = "xcore")]
            Machine::XCore => xcore::FACTS,
            #[cfg(feature = "spu")]
            Machine::Spu(_) => spu::FACTS,
            #[cfg(feature = "ptx")]
            Machine::Ptx => ptx::FACTS,
        }
    }

    pub(crate) fn pipeline(self, environment: Environment) -> Box<dyn Pipeline> {
        match self {
            #[cfg(feature = "x86_64")]
            Machine::X86_64(features) => Box::new(Passes::new(
                x86_64::X86 { features, options: environment.jit_options() },
                environment,
            )),
            #[cfg(feature = "aarch64")]
            Machine::AArch64(features) => Box::new(Passes::new(
                aarch64::AArch64 { features, options: environment.jit_options() },
                environment,
            )),
            #[cfg(feature = "hexagon")]
            Machine::Hexagon => Box::new(Passes::new(hexagon::Hexagon, environment)),
            #[cfg(feature = "xcore")]
            Machine::XCore => Box::new(Passes::new(xcore::XCore, environment)),
            #[cfg(feature = "spu")]
            Machine::Spu(floats) => Box::new(Passes::new(spu::Spu { floats }, environment)),
            #[cfg(feature = "ptx")]
            Machine::Ptx => Box::new(ptx::Passes::new(environment)),
        }
    }
}

/// A function's code as assembly.
#[cfg(feature = "listing")]
pub fn listing(
    machine: Machine,
    code: &Code,
    name: &str,
    callee_name: &dyn Fn(Callee) -> String,
) -> assembly::Lines {
    match machine {
        #[cfg(feature = "x86_64")]
        Machine::X86_64(_) => x86_64::listing(code, name, callee_name),
        #[cfg(feature = "aarch64")]
        Machine::AArch64(_) => aarch64::listing(code, name, callee_name),
        #[cfg(feature = "hexagon")]
        Machine::Hexagon => hexagon::listing(code, name, callee_name),
        #[cfg(feature = "xcore")]
        Machine::XCore => xcore::listing(code, name, callee_name),
        #[cfg(feature = "spu")]
        Machine::Spu(_) => spu::listing(code, name, callee_name),
        #[cfg(feature = "ptx")]
        Machine::Ptx => ptx::listing(code, name, callee_name),
    }
}
