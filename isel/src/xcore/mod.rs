//! The XCore XS1 back end, for XMOS's ABI.
//!
//! Only 32-bit integers are legal. There are no flags, so a comparison gives 0 or 1 in a register, and a
//! selection is a branch. r11 is the fixed destination of several instructions, and is kept for emission.

mod abi;
mod data;
mod emit;
mod frame;
mod inst;
mod listing;
mod lower;
mod node;
mod registers;
mod select;

use sedge_ir::{Intrinsic, Type};
use sedge_isa::object::Architecture;
use sedge_isa::xcore::REGISTER_NAMES;

use crate::compiler::Backend;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::machine::Facts;
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile};
use crate::target::{Action, Calls, Shape, Stepping, Structs, Target};
use crate::{Code, Environment, Unsupported};
pub use data::{DataPlace, data_place};
pub(crate) use listing::listing;
pub(crate) use node::XCoreNode;

pub(crate) const FACTS: Facts =
    Facts { layout: SHAPE.layout, architecture: Some(Architecture::XCore), unwind_entry: None };

pub(crate) const SHAPE: Shape = Shape {
    soft_float: true,
    stepping: Stepping::OverElements,
    structs: Structs::ByAddress,
    marks_calls: true,
    moves_misaligned: true,
    exposes_frames: true,
    ..Shape::PLAIN
};

const WORD_BYTES: i32 = 4;

pub(crate) struct XCore;

impl Target for XCore {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        lower::action(node, ty)
    }

    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        lower::lower(lowerer, node, ty)
    }

    fn intrinsic(
        &self,
        lowerer: &mut Lowerer<'_>,
        id: Intrinsic,
        args: &[Val],
        results: &[Type],
    ) -> Option<Result<Vals, String>> {
        let name = lowerer.intrinsic_name(id);
        (name.target() == "xcore").then(|| node::intrinsic(lowerer, name.operation(), args, results))
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Placed(self)
    }

    fn save_variadic_arguments(&self, lowerer: &mut Lowerer<'_>) {
        abi::spill_unnamed_registers(lowerer);
    }
}

impl Backend for XCore {
    type Emitter = emit::Emitter;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile {
        registers::register_file(frame)
    }

    fn register_name(reg: PReg) -> String {
        REGISTER_NAMES[usize::from(reg.0)].into()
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
