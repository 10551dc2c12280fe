//! A made-up target, on which the shared rewrites see whatever widths we choose.

use sedge_ir::BinaryOp::*;
use sedge_ir::{ConvertOp, DataLayout, FloatCond, Module, Type};

use crate::build::{BuildContext, Outline};
use crate::dag::{Dag, Node};
use crate::lower::{LowerContext, Lowerer, Prototype, Source, Val, Vals};
use crate::mir::{FrameNeeds, PReg};
use crate::target::{Action, Calls, OwnCalls, Shape, Target};

/// Part `p` of parameter `i` arrives in the register `i * MOST_PARTS + p`.
pub const MOST_PARTS: u8 = 32;
pub const CALLS: &str = "it calls a routine";

#[derive(Clone, Copy, Debug)]
pub struct MadeUp {
    /// Joined by `|`.
    pub widths: u32,
    /// Whether it has every integer operation, and not only those that nothing else can be made of.
    pub is_rich: bool,
}

impl MadeUp {
    /// The DAG of a module's only function, or why there is none.
    pub fn lower_function(&self, module: &Module) -> Result<Dag, String> {
        let definition = module.definitions().next().unwrap();
        let (mut built, mut lowered, mut outline) = (Dag::default(), Dag::default(), Outline::default());
        BuildContext::default().build(self, module, definition, &mut built, &mut outline);
        let source = Source { module, definition, outline: &outline, built: &built };
        let outcome = LowerContext::default().lower(self, source, &mut lowered, &mut FrameNeeds::default());
        outcome.map(|()| lowered).map_err(|refusal| refusal.cause)
    }
}

impl Target for MadeUp {
    fn shape(&self) -> Shape {
        let layout = DataLayout { pointer_bits: 1 << self.widths.ilog2(), ..DataLayout::LITTLE_64 };
        Shape { layout, int_widths: self.widths, vector_bits: 128, ..Shape::PLAIN }
    }

    fn action(&self, node: &Node<Val>, ty: Type) -> Action {
        use ConvertOp::*;
        let is_legal = match *node {
            Node::Binary { op: Add | Sub | And | Or | Xor | FAdd | FSub | FMul, .. } => true,
            Node::Binary { op: ShlUnchecked | LShrUnchecked | AShrUnchecked, .. } => true,
            Node::Binary { op: Mul | UDiv, .. } => !ty.is_vector(),
            Node::Binary { op: Shl | LShr | AShr, .. } if !self.is_rich => return Action::Custom,
            Node::Convert { op: Bitcast, .. } => true,
            Node::Convert {
                op: UnsignedToFloat | FloatToUnsignedUnchecked | FloatToSigned | FloatToUnsigned,
                ..
            } => false,
            Node::Convert { .. } => !ty.is_vector(),
            Node::FloatCompare { cond, .. } => !matches!(cond, FloatCond::ONe | FloatCond::UEq),
            Node::Select { cond, .. } => !cond.ty.is_vector(),
            Node::Unary { .. } | Node::Binary { .. } | Node::Ternary { .. } => self.is_rich && ty.is_int(),
            Node::Overflows { .. } | Node::SignExtendFrom { .. } => self.is_rich && !ty.is_vector(),
            Node::Shuffle { .. } | Node::Reduce { .. } => false,
            _ => true,
        };
        if is_legal { Action::Legal } else { Action::Expand }
    }

    /// The combines give a constant count to the checked shifts.
    fn lower(&self, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
        let Node::Binary { rhs, .. } = node else { unreachable!("only shifts are custom") };
        (lowerer.is_legal(ty) && lowerer.constant(rhs).is_some()).then(|| lowerer.legal(node, ty))
    }

    fn calls(&self) -> Calls<'_> {
        Calls::Own(self)
    }
}

impl OwnCalls for MadeUp {
    fn enter(&self, lowerer: &mut Lowerer<'_>) -> Vals {
        let params = lowerer.definition.signature.params.iter().zip(0..);
        let receive = |(param, index): (&sedge_ir::Param, u8)| {
            let mut registers = (index * MOST_PARTS..).map(PReg);
            lowerer.assemble(param.ty, &mut |lowerer, part| {
                let copy = Node::CopyFromReg { reg: registers.next().unwrap() };
                lowerer.add(copy, lowerer.register_type(part)).retyped(part)
            })
        };
        params.map(receive).collect()
    }

    fn leave(&self, lowerer: &mut Lowerer<'_>, results: &[Val]) {
        let mut parts = Vals::new();
        lowerer.take_apart(results[0], &mut parts);
        for (part, index) in parts.into_iter().zip(0..) {
            lowerer.add(Node::CopyToReg { reg: PReg(index), value: lowerer.whole(part) }, Type::UNIT);
        }
    }

    fn call(&self, lowerer: &mut Lowerer<'_>, _: Val, prototype: Prototype<'_>, _: &[Val]) -> Vals {
        lowerer.refuse(CALLS);
        prototype.results.iter().map(|result| lowerer.int(result.ty, 0)).collect()
    }
}
