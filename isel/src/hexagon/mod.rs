//! The Hexagon V67 back end, for the ABI of `hexagon-unknown-elf`.
//!
//! Floats live in the general registers, and 64-bit values in pairs of them. Selection and allocation
//! work on single instructions in program order. Emission then groups them into packets.

mod abi;
mod actions;
mod emit;
mod frame;
mod inst;
mod intrinsics;
mod listing;
mod node;
mod registers;
mod select;

use sedge_ir::{Intrinsic, Type};
use sedge_isa::object::Architecture;

use crate::compiler::Backend;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::machine::Facts;
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile};
use crate::target::{Action, Calls, Shape, Stepping, Target};
use crate::{Code, Environment, Unsupported};
pub use listing::listing;
pub use node::HexagonNode;

pub(crate) const FACTS: Facts =
    Facts { layout: SHAPE.layout, architecture: Some(Architecture::Hexagon), unwind_entry: None };

pub const SHAPE: Shape = Shape {
    int_widths: 32 | 64,
    stack_align: registers::STACK_ALIGN,
    stepping: Stepping::Always,
    loop_levels: 2,
    ..Shape::PLAIN
};

pub struct Hexagon;

impl Target for Hexagon {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        actions::action(node, ty)
    }

    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        actions::lower(lowerer, node, ty)
    }

    fn intrinsic(
        &self,
        lowerer: &mut Lowerer<'_>,
        id: Intrinsic,
        args: &[Val],
        results: &[Type],
    ) -> Option<Result<Vals, String>> {
        let name = lowerer.intrinsic_name(id);
        (name.target() == "hexagon").then(|| intrinsics::lower(lowerer, name.operation(), args, results))
    }

    fn passed_as(&self, ty: Type) -> Type {
        let is_packed = matches!(ty.element(), Type::I8 | Type::I16 | Type::I32)
            && matches!(ty.bits(), u32::BITS | u64::BITS);
        if is_packed { Type::int(ty.bits()) } else { ty }
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Placed(self)
    }
}

impl Backend for Hexagon {
    type Emitter = emit::Emitter;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile {
        registers::register_file(frame)
    }

    fn register_name(reg: PReg) -> String {
        registers::ARGUMENT_NAMES[usize::from(reg.0)].into()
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
