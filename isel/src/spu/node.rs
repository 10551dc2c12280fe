//! The DAG nodes that only the SPU has, and its intrinsics.

use std::fmt;

use sedge_ir::{ConvertOp, Type};
use sedge_isa::spu::Opcode::{self, *};
use sedge_isa::spu::{Operand, Unit};

use super::QUAD;
use crate::dag::{Dag, Effect, Node, NodeId, NodeList};
use crate::lower::{Lowerer, Val, Vals};
use crate::target_node::{OwnNode, TargetNode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpuNode {
    pub operation: Operation,
    pub operands: NodeList,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The operands are all that it reads, in the order of its syntax, but with the old rt last.
    Instruction(Opcode),
    /// The same register under another type. This turns a scalar into a vector, and back.
    Retype,
    /// 0 or 1, from a mask in the preferred slot of a word or of a halfword.
    Truth { is_halfword: bool },
}

#[track_caller]
pub fn add(lowerer: &mut Lowerer<'_>, operation: Operation, operands: &[Val], ty: Type) -> Val {
    let registers: Vals = operands.iter().map(|it| lowerer.val(source(lowerer.dag, it.node))).collect();
    let node = SpuNode { operation, operands: lowerer.add_list(&registers) };
    lowerer.add(Node::Target(TargetNode::Spu(node)), ty)
}

/// The operation and the operands of a node of this target.
pub fn view(dag: &Dag, id: NodeId) -> Option<(Operation, &[NodeId])> {
    let Node::Target(TargetNode::Spu(node)) = dag[id] else { return None };
    Some((node.operation, dag.list(node.operands)))
}

/// The node that fills a value's register, whatever type that has been given since.
pub fn source(dag: &Dag, id: NodeId) -> NodeId {
    match dag[id] {
        Node::Convert { op: ConvertOp::Bitcast, operand } => source(dag, operand),
        _ if let Some((Operation::Retype, &[operand])) = view(dag, id) => operand,
        _ => id,
    }
}

impl OwnNode for SpuNode {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        dag.list(self.operands).iter().copied().for_each(visit);
    }

    fn is_twin_of(&self, other: &Self, dag: &Dag) -> bool {
        self.operation == other.operation && dag.list(self.operands) == dag.list(other.operands)
    }

    fn effect(&self) -> Effect {
        match self.operation {
            Operation::Instruction(opcode) if !is_pure(opcode) => Effect::Write,
            _ => Effect::None,
        }
    }
}

fn is_pure(opcode: Opcode) -> bool {
    opcode.row().writes_rt && opcode.row().unit != Unit::Control && opcode != Fscrrd
}

fn is_offered(opcode: Opcode) -> bool {
    let is_only_in_later_chips = matches!(opcode, Dfceq | Dfcgt | Dfcmeq | Dfcmgt | Dftsv);
    let jumps_or_accesses = matches!(opcode.row().unit, Unit::Branch | Unit::Memory);
    matches!(opcode, Stop | Sync | Syncc | Dsync) || !(jumps_or_accesses || is_only_in_later_chips)
}

/// The error reads on from the intrinsic's name.
pub fn intrinsic(
    lowerer: &mut Lowerer<'_>,
    name: &str,
    args: &[Val],
    types: &[Type],
) -> Result<Vals, String> {
    let opcode = Opcode::from_mnemonic(name).filter(|&it| is_offered(it));
    let opcode = opcode.ok_or("is not one of the SPU's instructions on registers and channels")?;
    let row = opcode.row();
    let mut immediates = Vec::new();
    for &operand in row.operands {
        match operand {
            Operand::Out | Operand::InOut | Operand::Ignored => {}
            Operand::In | Operand::Ra | Operand::Rb | Operand::Rc => immediates.push(None),
            Operand::Value(kind) => immediates.push(Some(kind)),
            Operand::Indexed(kind) => immediates.extend([Some(kind), None]),
        }
    }
    immediates.extend(row.operands.contains(&Operand::InOut).then_some(None));
    let is_register = |ty: Type| ty == Type::I32 || ty.bits() == u128::BITS && ty.element_bits() >= u8::BITS;
    let are_registers = args.iter().map(|arg| arg.ty).chain(types.iter().copied()).all(is_register);
    let (count, results) = (immediates.len(), usize::from(row.writes_rt));
    if args.len() != count || types.len() != results || !are_registers {
        return Err(format!("takes {count} and gives {results}, each an i32 or 128 bits wide"));
    }
    let mut operands = Vals::new();
    for ((&arg, kind), number) in args.iter().zip(immediates).zip(1..) {
        let constant = lowerer.constant(arg).filter(|_| arg.ty == Type::I32);
        if let Some(kind) = kind.filter(|kind| !constant.is_some_and(|it| kind.holds(it as i32))) {
            let (least, greatest) = kind.range().into_inner();
            return Err(format!("needs a constant from {least} to {greatest} as operand {number}"));
        }
        operands.push(if arg.ty == Type::I32 { arg } else { lowerer.bitcast(arg, QUAD) });
    }
    let held_as = types.first().map_or(Type::UNIT, |&ty| if ty == Type::I32 { ty } else { QUAD });
    let value = add(lowerer, Operation::Instruction(opcode), &operands, held_as);
    Ok(types.iter().map(|&ty| lowerer.bitcast(value, ty)).collect())
}

impl fmt::Display for SpuNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.operation {
            Operation::Instruction(opcode) => opcode.row().mnemonic,
            Operation::Retype => "retype",
            Operation::Truth { .. } => "truth",
        })
    }
}
