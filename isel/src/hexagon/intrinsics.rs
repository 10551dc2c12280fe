//! Instructions that are named outright: intrinsics, and the steps of custom lowering.
//!
//! A node for a predicate holds its eight bits as they are. An instruction with two results is a node
//! for each.

use sedge_ir::Type;
use sedge_isa::hexagon::{Argument, Input, Intrinsic, Kind, Opcode};

use super::HexagonNode;
use crate::dag::{Dag, Node, NodeId};
use crate::lower::{Lowerer, Val, Vals};
use crate::target_node::TargetNode;

/// `operands` are all that the instruction reads, in the order of its syntax.
pub fn instruction(lowerer: &mut Lowerer<'_>, opcode: Opcode, operands: &[Val], ty: Type) -> Val {
    result_of(lowerer, opcode, 0, operands, ty)
}

/// `result` is the index of an operand that is written.
pub fn result_of(
    lowerer: &mut Lowerer<'_>,
    opcode: Opcode,
    result: usize,
    operands: &[Val],
    ty: Type,
) -> Val {
    let node = HexagonNode { opcode, result: result as u8, operands: lowerer.add_list(operands) };
    lowerer.add(Node::Target(TargetNode::Hexagon(node)), ty)
}

/// Whether a node is an instruction's result in a predicate.
pub fn is_predicate(dag: &Dag, id: NodeId) -> bool {
    let Node::Target(TargetNode::Hexagon(node)) = dag[id] else { return false };
    node.opcode.row().operands()[usize::from(node.result)].kind == Kind::Predicate
}

/// The error reads on from the intrinsic's name.
pub fn lower(lowerer: &mut Lowerer<'_>, name: &str, args: &[Val], results: &[Type]) -> Result<Vals, String> {
    let argument = |&arg: &Val| {
        let is_word = arg.ty.is_int() && !arg.ty.is_vector() && arg.ty.bits() <= u32::BITS;
        Argument {
            bits: arg.ty.bits(),
            constant: lowerer.constant(arg).filter(|_| is_word).map(|it| it as i32),
        }
    };
    let arguments: Vec<_> = args.iter().map(argument).collect();
    let widths: Vec<_> = results.iter().map(|ty| ty.bits()).collect();
    let Intrinsic { opcode, inputs } =
        Intrinsic::select(name, &arguments, &widths).map_err(|it| it.to_string())?;

    let mut operands = Vals::new();
    for (operand, input) in opcode.row().operands().iter().zip(inputs) {
        operands.push(match input {
            Input::Nothing => continue,
            Input::Argument(index) if operand.kind == Kind::Predicate => in_predicate(lowerer, args[index]),
            Input::Argument(index) => as_integer(lowerer, args[index]),
            Input::LowHalf(index) => {
                let word = as_integer(lowerer, args[index]);
                lowerer.resize(word, Type::I64)
            }
            Input::Immediate(value) => lowerer.signed(Type::I32, value.into()),
        });
    }
    let written = opcode.row().operands().iter().enumerate().filter(|(_, operand)| operand.is_written);
    let values = written.zip(results).map(|((index, _), &ty)| {
        let bits = Type::int(ty.bits());
        let register = result_of(lowerer, opcode, index, &operands, lowerer.register_type(bits));
        lowerer.bitcast(register.retyped(bits), ty)
    });
    Ok(values.collect())
}

fn as_integer(lowerer: &mut Lowerer<'_>, value: Val) -> Val {
    lowerer.bitcast(value, Type::int(value.ty.bits()))
}

fn in_predicate(lowerer: &mut Lowerer<'_>, value: Val) -> Val {
    let value = as_integer(lowerer, value);
    match value.ty {
        Type::I1 => lowerer.zero_extended(value),
        _ if is_predicate(lowerer.dag, value.node) => value,
        _ => instruction(lowerer, Opcode::C2_tfrrp, &[value], Type::I32),
    }
}
