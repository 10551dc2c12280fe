//! Intrinsics and inline assembly, which reach the output as text with their operands filled in.

use sedge_ir::{Intrinsic, Type};
use sedge_isa::ptx::IntrinsicType;

use crate::dag::{KnownBits, Node, NodeList};
use crate::lower::{Lowerer, Val, Vals};
use crate::ptx::node::{self, Operation};

/// The error reads on from the intrinsic's name.
pub fn intrinsic(
    lowerer: &mut Lowerer<'_>,
    name: Intrinsic,
    args: &[Val],
    results: &[Type],
) -> Result<Vals, String> {
    let known = sedge_isa::ptx::intrinsic(lowerer.intrinsic_name(name).operation());
    let known = known.ok_or("is not one of PTX's intrinsics")?;
    let fits = |(&wanted, &arg): (&IntrinsicType, &Val)| {
        type_of(wanted) == arg.ty && (wanted != IntrinsicType::Immediate || lowerer.constant(arg).is_some())
    };
    let takes_args = known.operands.len() == args.len() && known.operands.iter().zip(args).all(fits);
    if !takes_args || !known.results.iter().copied().map(type_of).eq(results.iter().copied()) {
        return Err(format!("takes {:?} and gives {:?}", known.operands, known.results));
    }
    pass_on(lowerer, args, results, |operands| Node::Intrinsic { name, operands })
}

fn type_of(ty: IntrinsicType) -> Type {
    match ty {
        IntrinsicType::I1 => Type::I1,
        IntrinsicType::I16 => Type::I16,
        IntrinsicType::I32 | IntrinsicType::Immediate => Type::I32,
        IntrinsicType::I64 | IntrinsicType::Pointer => Type::I64,
        IntrinsicType::F32 => Type::F32,
        IntrinsicType::F64 => Type::F64,
    }
}

/// Keeps a node for selection, with each truth value in a predicate.
pub fn pass_on(
    lowerer: &mut Lowerer<'_>,
    args: &[Val],
    results: &[Type],
    node: impl FnOnce(NodeList) -> Node<Val>,
) -> Result<Vals, String> {
    let mut types = args.iter().map(|arg| arg.ty).chain(results.iter().copied());
    if let Some(ty) = types.find(|&ty| ty != Type::I1 && !lowerer.is_legal(ty)) {
        return Err(format!("has an operand of type {ty}, which no register holds"));
    }
    let operands: Vals = args.iter().map(|&arg| to_register(lowerer, arg)).collect();
    let operands = lowerer.add_list(&operands);
    lowerer.add(node(operands), Type::UNIT);
    let registers: Vals = results.iter().map(|&ty| lowerer.add(Node::Result, ty)).collect();
    Ok(registers.into_iter().map(|register| from_register(lowerer, register)).collect())
}

fn to_register(lowerer: &mut Lowerer<'_>, value: Val) -> Val {
    if value.ty != Type::I1 {
        return value;
    }
    let bit = lowerer.zero_extended(value);
    node::add(lowerer, Operation::ToPredicate, &[bit], Type::I1)
}

fn from_register(lowerer: &mut Lowerer<'_>, register: Val) -> Val {
    if register.ty != Type::I1 {
        return register;
    }
    let bit = node::add(lowerer, Operation::FromPredicate, &[register], Type::I16);
    lowerer.assume(bit, KnownBits::within(1));
    bit.retyped(Type::I1)
}
