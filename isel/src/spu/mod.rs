//! The Cell SPU back end, for the standard ABI.
//!
//! Every register is a quadword. A scalar lives in its preferred slot, with junk in the other bytes, so
//! scalars and vectors share nearly all of their rules. Memory moves only in aligned quadwords.

mod abi;
mod constants;
mod emit;
mod frame;
mod inst;
mod listing;
mod lower;
mod node;
mod pattern;
mod registers;
mod select;

use sedge_ir::{Align, DataLayout, Intrinsic, Type};
use sedge_isa::object::Architecture;
use sedge_isa::spu::QUADWORD_BYTES;

use crate::compiler::Backend;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::machine::Facts;
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile};
use crate::target::{Action, Calls, Shape, Stepping, Structs, Target};
use crate::{Code, Environment, Unsupported};
pub(crate) use listing::listing;
pub(crate) use node::SpuNode;

/// The codes of `stop` in an object file. The second is the one that the ABI gives to a stack overflow.
const STOP_TRAP: u16 = 0x3ff0;
const STOP_STACK_OVERFLOW: u16 = 0x3ffe;

/// The type of a register whose lanes do not matter.
const QUAD: Type = Type::I8.by(QUAD_BYTES);
const QUAD_BYTES: u32 = QUADWORD_BYTES as u32;
const QUAD_ALIGN: Align = Align::dividing(QUAD_BYTES as u64);
const WORD_BYTES: u32 = 4;

pub(crate) const FACTS: Facts =
    Facts { layout: SHAPE.layout, architecture: Some(Architecture::Spu), unwind_entry: None };

pub(crate) const SHAPE: Shape = Shape {
    layout: DataLayout::BIG_32,
    int_widths: 16 | 32 | 64,
    vector_bits: 128,
    stack_align: QUAD_ALIGN,
    slot_align: QUAD_ALIGN,
    stepping: Stepping::OverElements,
    structs: Structs::InParts { part: QUAD, most: registers::ARGUMENTS.len() as u32 },
    ..Shape::PLAIN
};

/// What float operations mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// What the IR says.
    Ieee,
    /// Whatever the processor's own instruction gives, where it has one. A product may be fused with its sum.
    Native,
}

pub(crate) struct Spu {
    pub floats: Floats,
}

/// Where the preferred slot of a value of so many bytes starts.
fn slot_of(bytes: u32) -> u32 {
    WORD_BYTES.saturating_sub(bytes)
}

impl Target for Spu {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        lower::action(self.floats, node, ty)
    }

    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        lower::lower(self.floats, lowerer, node, ty)
    }

    fn intrinsic(
        &self,
        lowerer: &mut Lowerer<'_>,
        id: Intrinsic,
        args: &[Val],
        results: &[Type],
    ) -> Option<Result<Vals, String>> {
        let name = lowerer.intrinsic_name(id);
        (name.target() == "spu").then(|| node::intrinsic(lowerer, name.operation(), args, results))
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Placed(self)
    }

    fn passed_as(&self, ty: Type) -> Type {
        if ty == Type::I128 { Type::I64.by(2) } else { ty }
    }

    fn save_variadic_arguments(&self, lowerer: &mut Lowerer<'_>) {
        abi::spill_unnamed_registers(lowerer);
    }
}

impl Backend for Spu {
    type Emitter = emit::Emitter;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile {
        registers::register_file(frame)
    }

    fn register_name(reg: PReg) -> String {
        format!("${}", reg.0)
    }

    fn emit(
        &self,
        emitter: &mut emit::Emitter,
        function: &MachineFunction<inst::Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        emitter.emit(function, allocation, environment)
    }
}
