//! The x86-64 back end, for the System V ABI.

mod abi;
mod actions;
mod emit;
mod features;
mod frame;
mod inst;
#[cfg(feature = "listing")]
mod listing;
mod node;
mod operands;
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
use crate::target::{Action, Calls, Placement, Shape, Target};
use crate::{Code, Environment, JitOptions, Unsupported};
pub use features::Features;
#[cfg(feature = "listing")]
pub(crate) use listing::listing;
pub(crate) use node::X86Node;

pub(crate) const FACTS: Facts = Facts {
    layout: SHAPE.layout,
    architecture: Some(Architecture::X86_64),
    unwind_entry: Some(emit::UNWIND_ENTRY),
};

pub(crate) const SHAPE: Shape = Shape {
    layout: DataLayout::LITTLE_64,
    int_widths: 32 | 64,
    vector_bits: 128,
    stack_align: registers::STACK_ALIGN,
    fast_unaligned: true,
    links_frames: true,
    ..Shape::PLAIN
};

pub(crate) struct X86 {
    pub features: Features,
    pub options: JitOptions,
}

impl Target for X86 {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn has_c_library(&self) -> bool {
        true
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        actions::action(self.features, node, ty)
    }

    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        actions::lower(self.features, lowerer, node, ty)
    }

    fn intrinsic(
        &self,
        lowerer: &mut Lowerer<'_>,
        id: Intrinsic,
        args: &[Val],
        results: &[Type],
    ) -> Option<Result<Vals, String>> {
        let name = lowerer.intrinsic_name(id);
        (name.target() == "x86_64").then(|| match name.operation() {
            "pshufb" if !self.features.ssse3 => Err("needs SSSE3".into()),
            "pshufb" => lowerer.look_up_intrinsic(args, results, vector::pshufb),
            _ => lowerer.context_intrinsic(name, args, self.options),
        })
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Placed(self)
    }

    fn struct_return_register(&self) -> Option<PReg> {
        Some(registers::RAX)
    }

    fn variadic_marker(&self, arguments: &Placement) -> Option<(PReg, u64)> {
        let [_, xmm] = arguments.registers_used;
        Some((registers::RAX, xmm.into()))
    }

    fn save_variadic_arguments(&self, lowerer: &mut Lowerer<'_>) {
        variadic::reserve_save_area(lowerer);
    }
}

impl Backend for X86 {
    type Emitter = emit::Emitter;

    fn registers(&self, frame: &FrameNeeds) -> &'static RegisterFile {
        registers::register_file(frame, self.options.pins_context)
    }

    fn register_name(reg: PReg) -> String {
        registers::NAMES[usize::from(reg.0)].into()
    }

    fn emit(
        &self,
        emitter: &mut emit::Emitter,
        function: &MachineFunction<inst::Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        emitter.emit(function, allocation, self.features, environment)
    }
}
