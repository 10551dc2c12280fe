//! The PTX back end, for clang's ABI.
//!
//! PTX has as many registers as it likes, and another compiler gives them out, so selection is followed
//! only by printing. Vectors are held lane by lane, and move together only in accesses and calls.

mod inst;
mod lower;
mod node;
mod params;
mod print;
mod select;

use sedge_ir::{Align, AssemblyText, DataLayout, Definition, Intrinsic, Module, Type};

use crate::compiler::{Pipeline, Selection};
use crate::dag::{Base, Node};
#[cfg(feature = "explain")]
use crate::explain::Explanation;
use crate::lower::{Lowerer, Val, Vals};
use crate::machine::Facts;
use crate::mir::PReg;
use crate::target::{Action, Calls, Shape, Target};
use crate::{Code, DagFormat, Environment, Unsupported};
pub(crate) use node::PtxNode;
pub use params::declaration;
pub(crate) use print::listing;

pub(crate) const FACTS: Facts = Facts { layout: SHAPE.layout, architecture: None, unwind_entry: None };

pub(crate) const SHAPE: Shape = Shape {
    layout: DataLayout::LITTLE_64,
    int_widths: 16 | 32 | 64,
    stack_align: Align::dividing(8),
    contracts: true,
    has_spaces: true,
    is_text: true,
    ..Shape::PLAIN
};

pub(crate) struct Ptx;

impl Target for Ptx {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        lower::action(node, ty)
    }

    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        lower::lower(lowerer, node, ty)
    }

    fn address(&self, lowerer: &mut Lowerer<'_>, base: Base) -> Val {
        lower::address(lowerer, base)
    }

    fn intrinsic(
        &self,
        lowerer: &mut Lowerer<'_>,
        id: Intrinsic,
        args: &[Val],
        results: &[Type],
    ) -> Option<Result<Vals, String>> {
        (lowerer.intrinsic_name(id).target() == "ptx").then(|| lower::intrinsic(lowerer, id, args, results))
    }

    fn assembly(
        &self,
        lowerer: &mut Lowerer<'_>,
        text: AssemblyText,
        args: &[Val],
        results: &[Type],
    ) -> Result<Vals, String> {
        lower::pass_on(lowerer, args, results, |operands| Node::Assembly { text, operands })
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Own(self)
    }
}

pub(crate) struct Passes {
    selection: Selection<Ptx>,
    environment: Environment,
}

impl Passes {
    pub fn new(environment: Environment) -> Passes {
        Passes { selection: Selection::new(Ptx), environment }
    }
}

fn register_name(_: PReg) -> String {
    unreachable!("no register is pinned")
}

impl Pipeline for Passes {
    fn compile(&mut self, module: &Module, definition: Definition<'_>) -> Result<Code, Unsupported> {
        self.selection.select(module, definition)?;
        Ok(print::print(&self.selection.function, definition.signature, self.environment))
    }

    fn dag(
        &mut self,
        module: &Module,
        definition: Definition<'_>,
        format: DagFormat,
    ) -> Result<String, Unsupported> {
        self.selection.dag(module, definition, format, register_name)
    }

    #[cfg(feature = "explain")]
    fn explain(&mut self, module: &Module, definition: Definition<'_>) -> Result<Explanation, Unsupported> {
        self.selection.start_traces();
        let code = self.compile(module, definition);
        self.selection.explain(module, definition, code, register_name)
    }
}
