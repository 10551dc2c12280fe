//! The list of targets. Everything else about a target is in its own folder.

use std::fmt;

use gimli::write::CommonInformationEntry;
use sedge_ir::DataLayout;
use sedge_isa::object::Architecture;

use crate::assembly::Lines;
use crate::compiler::{Passes, Pipeline};
use crate::dag::{Dag, Effect, NodeId};
use crate::{Callee, Code, Environment, aarch64, hexagon, ptx, spu, x86_64, xcore};

/// An instruction set, with the extensions that code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    X86_64(x86_64::Features),
    AArch64(aarch64::Features),
    /// V67.
    Hexagon,
    /// XS1.
    XCore,
    Spu(spu::Floats),
    /// Version 7.8, for `sm_80`.
    Ptx,
}

impl Machine {
    /// This processor, if there is a back end for it.
    pub fn host() -> Option<Machine> {
        cfg_select! {
            target_arch = "x86_64" => { Some(Machine::X86_64(x86_64::Features::detect())) }
            target_arch = "aarch64" => { Some(Machine::AArch64(aarch64::Features::detect())) }
            _ => { None }
        }
    }

    /// Whether it has every instruction that code for `other` may use.
    pub fn includes(self, other: Machine) -> bool {
        match (self, other) {
            (Machine::X86_64(has), Machine::X86_64(wants)) => has.includes(wants),
            (Machine::AArch64(has), Machine::AArch64(wants)) => has.includes(wants),
            _ => self == other,
        }
    }

    pub fn layout(self) -> DataLayout {
        match self {
            Machine::X86_64(_) => x86_64::SHAPE.layout,
            Machine::AArch64(_) => aarch64::SHAPE.layout,
            Machine::Hexagon => hexagon::SHAPE.layout,
            Machine::XCore => xcore::SHAPE.layout,
            Machine::Spu(_) => spu::SHAPE.layout,
            Machine::Ptx => ptx::SHAPE.layout,
        }
    }

    /// `None` if its code is text.
    pub fn architecture(self) -> Option<Architecture> {
        Some(match self {
            Machine::X86_64(_) => Architecture::X86_64,
            Machine::AArch64(_) => Architecture::AArch64,
            Machine::Hexagon => Architecture::Hexagon,
            Machine::XCore => Architecture::XCore,
            Machine::Spu(_) => Architecture::Spu,
            Machine::Ptx => return None,
        })
    }

    /// How to find a function's caller from its first instruction, if the back end makes unwind steps.
    pub fn unwind_entry(self) -> Option<CommonInformationEntry> {
        match self {
            Machine::X86_64(_) => Some(x86_64::emit::unwind_entry()),
            Machine::AArch64(_) => Some(aarch64::unwind_entry()),
            _ => None,
        }
    }

    pub(crate) fn pipeline(self, environment: Environment) -> Box<dyn Pipeline> {
        match self {
            Machine::X86_64(features) => Box::new(Passes::new(
                x86_64::X86 { features, options: environment.jit_options() },
                environment,
            )),
            Machine::AArch64(features) => Box::new(Passes::new(
                aarch64::AArch64 { features, options: environment.jit_options() },
                environment,
            )),
            Machine::Hexagon => Box::new(Passes::new(hexagon::Hexagon, environment)),
            Machine::XCore => Box::new(Passes::new(xcore::XCore, environment)),
            Machine::Spu(floats) => Box::new(Passes::new(spu::Spu { floats }, environment)),
            Machine::Ptx => Box::new(ptx::Passes::new(environment)),
        }
    }
}

/// A function's code as assembly.
pub fn listing(machine: Machine, code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    match machine {
        Machine::X86_64(_) => x86_64::listing::listing(code, name, callee_name),
        Machine::AArch64(_) => aarch64::listing(code, name, callee_name),
        Machine::Hexagon => hexagon::listing(code, name, callee_name),
        Machine::XCore => xcore::listing(code, name, callee_name),
        Machine::Spu(_) => spu::listing(code, name, callee_name),
        Machine::Ptx => ptx::listing(code, name, callee_name),
    }
}

/// A node that only one target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetNode {
    X86(x86_64::X86Node),
    AArch64(aarch64::AArch64Node),
    Hexagon(hexagon::HexagonNode),
    XCore(xcore::XCoreNode),
    Spu(spu::SpuNode),
    Ptx(ptx::PtxNode),
}

impl TargetNode {
    pub fn effect(&self) -> Effect {
        match self {
            TargetNode::X86(_) | TargetNode::AArch64(_) | TargetNode::Hexagon(_) | TargetNode::XCore(_) => {
                Effect::None
            }
            TargetNode::Spu(node) => node.effect(),
            TargetNode::Ptx(node) => node.effect(),
        }
    }

    /// Whether two nodes differ only in which list holds their operands.
    pub fn is_twin_of(&self, other: &TargetNode, dag: &Dag) -> bool {
        match (self, other) {
            (TargetNode::AArch64(a), TargetNode::AArch64(b)) => {
                (a.opcode, a.size, a.immediate) == (b.opcode, b.size, b.immediate)
                    && dag.list(a.operands) == dag.list(b.operands)
            }
            (TargetNode::Spu(a), TargetNode::Spu(b)) => {
                a.operation == b.operation && dag.list(a.operands) == dag.list(b.operands)
            }
            (TargetNode::Ptx(a), TargetNode::Ptx(b)) => {
                a.operation == b.operation && dag.list(a.operands) == dag.list(b.operands)
            }
            _ => false,
        }
    }

    pub fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        match self {
            TargetNode::X86(node) => node.visit_operands(dag, visit),
            TargetNode::AArch64(node) => dag.list(node.operands).iter().copied().for_each(visit),
            TargetNode::Hexagon(node) => dag.list(node.operands).iter().copied().for_each(visit),
            TargetNode::XCore(node) => node.visit_operands(dag, visit),
            TargetNode::Spu(node) => dag.list(node.operands).iter().copied().for_each(visit),
            TargetNode::Ptx(node) => dag.list(node.operands).iter().copied().for_each(visit),
        }
    }
}

impl fmt::Display for TargetNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TargetNode::X86(node) => write!(f, "x86.{node}"),
            TargetNode::AArch64(node) => write!(f, "aarch64.{node}"),
            TargetNode::Hexagon(node) => write!(f, "hexagon.{:?}", node.opcode),
            TargetNode::XCore(node) => write!(f, "xcore.{node}"),
            TargetNode::Spu(node) => write!(f, "spu.{node}"),
            TargetNode::Ptx(node) => write!(f, "ptx.{node}"),
        }
    }
}
