//! The DAG nodes that only XCore has, and its intrinsics.

use std::fmt;

use sedge_ir::Type;
use sedge_isa::xcore::Opcode::{self, *};

use crate::dag::{Dag, Node, NodeId, NodeList, variant_name};
use crate::lower::{Lowerer, Val, Vals};
use crate::target_node::{OwnNode, TargetNode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum XCoreNode {
    /// The first result of an instruction. The operands are all that it reads, in the order of its syntax.
    First { opcode: Opcode, operands: NodeList },
    /// Its other result, which is always in the same block.
    Second { first: NodeId },
}

/// For each result of an instruction, which come first in its syntax, whether it is also read.
pub fn results(opcode: Opcode) -> &'static [bool] {
    match opcode {
        Ladd | Lsub | Lmul => &[false, false],
        Maccs | Maccu => &[true, true],
        Crc8 => &[true, false],
        Crc32 | Sext | Zext => &[true],
        _ => &[false],
    }
}

#[track_caller]
fn add(lowerer: &mut Lowerer<'_>, node: XCoreNode) -> Val {
    lowerer.add(Node::Target(TargetNode::XCore(node)), Type::I32)
}

#[track_caller]
pub fn instruction(lowerer: &mut Lowerer<'_>, opcode: Opcode, operands: &[Val]) -> Val {
    let operands = lowerer.add_list(operands);
    add(lowerer, XCoreNode::First { opcode, operands })
}

#[track_caller]
pub fn with_two_results(lowerer: &mut Lowerer<'_>, opcode: Opcode, operands: &[Val]) -> (Val, Val) {
    let first = instruction(lowerer, opcode, operands);
    (first, add(lowerer, XCoreNode::Second { first: first.node }))
}

/// The error reads on from the intrinsic's name.
pub fn intrinsic(
    lowerer: &mut Lowerer<'_>,
    name: &str,
    args: &[Val],
    types: &[Type],
) -> Result<Vals, String> {
    let (opcode, count) = match name {
        "getid" => (GetId, 0),
        "bitrev" => (Bitrev, 1),
        "clz" => (Clz, 1),
        "sext" => (Sext, 2),
        "zext" => (Zext, 2),
        "crc32" => (Crc32, 3),
        "crc8" => (Crc8, 3),
        _ => return Err("is not one of XCore's intrinsics on registers".into()),
    };
    let result_count = results(opcode).len();
    let are_words = args.iter().map(|arg| arg.ty).chain(types.iter().copied()).all(|ty| ty == Type::I32);
    if args.len() != count || types.len() != result_count || !are_words {
        return Err(format!("takes {count} and gives {result_count}, all of type i32"));
    }
    Ok(match result_count {
        1 => Vals::from_elem(instruction(lowerer, opcode, args), 1),
        _ => Vals::from_slice(&<[Val; 2]>::from(with_two_results(lowerer, opcode, args))),
    })
}

impl OwnNode for XCoreNode {
    fn visit_operands(&self, dag: &Dag, visit: &mut impl FnMut(NodeId)) {
        match *self {
            XCoreNode::First { operands, .. } => dag.list(operands).iter().copied().for_each(visit),
            XCoreNode::Second { first } => visit(first),
        }
    }
}

impl fmt::Display for XCoreNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            XCoreNode::First { opcode, .. } => f.write_str(&variant_name(opcode)),
            XCoreNode::Second { .. } => f.write_str("second_result"),
        }
    }
}
