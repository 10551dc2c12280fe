//! The AArch64 back end, for the procedure call standard AAPCS64 as Linux has it.

mod abi;
mod actions;
mod emit;
mod features;
mod frame;
mod inst;
#[cfg(feature = "listing")]
mod listing;
mod node;
mod registers;
mod select;
mod variadic;
mod vector;

use sedge_ir::{DataLayout, Intrinsic, Type};
use sedge_isa::object::Architecture;

use crate::compiler::Backend;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::machine::Facts;
use crate::mir::{Allocation, FrameNeeds, MachineFunction, PReg, RegisterFile};
use crate::target::{Action, Calls, Shape, Stepping, Target};
use crate::{Code, Environment, JitOptions, Unsupported};
pub use features::Features;
#[cfg(feature = "listing")]
pub(crate) use listing::listing;
pub(crate) use node::AArch64Node;

pub(crate) const FACTS: Facts = Facts {
    layout: SHAPE.layout,
    architecture: Some(Architecture::AArch64),
    unwind_entry: Some(emit::UNWIND_ENTRY),
};

pub(crate) const SHAPE: Shape = Shape {
    layout: DataLayout::LITTLE_64,
    int_widths: 32 | 64,
    vector_bits: 128,
    stack_align: registers::STACK_ALIGN,
    fast_unaligned: true,
    extends_booleans: true,
    links_frames: true,
    stepping: Stepping::OverElements,
    ..Shape::PLAIN
};

pub(crate) struct AArch64 {
    pub features: Features,
    pub options: JitOptions,
}

impl Target for AArch64 {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn has_c_library(&self) -> bool {
        true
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
        (name.target() == "aarch64").then(|| match name.operation() {
            "tbl" => lowerer.look_up_intrinsic(args, results, vector::tbl),
            _ => lowerer.context_intrinsic(name, args, self.options),
        })
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Placed(self)
    }

    fn passed_as(&self, ty: Type) -> Type {
        abi::passed_as(ty)
    }

    fn save_variadic_arguments(&self, lowerer: &mut Lowerer<'_>) {
        variadic::reserve_save_area(lowerer);
    }
}

impl Backend for AArch64 {
    type Emitter = emit::Emitter;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile {
        registers::register_file(frame, self.options.pins_context)
    }

    fn register_name(reg: PReg) -> String {
        format!("{}{}", if registers::is_vector(reg) { 'v' } else { 'x' }, registers::number(reg))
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
