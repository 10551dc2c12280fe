//! The intrinsics that read and write the pinned context register.

use sedge_ir::{InstData, Type};

use super::X86Node;
use crate::JitOptions;
use crate::lower::{Lowerer, Val, Vals};

pub fn intrinsic(
    lowerer: &mut Lowerer<'_>,
    name: &str,
    args: &[Val],
    options: JitOptions,
) -> Result<Vals, String> {
    let mut results = Vals::new();
    match (name, pointer_counts(lowerer)) {
        ("context.get" | "context.set", _) if !options.pins_context => {
            return Err("needs an engine that pins the context register".into());
        }
        ("context.get", Some((0, 1))) => results.push(X86Node::Context.add(lowerer, Type::I64)),
        ("context.set", Some((1, 0))) => {
            lowerer.frame.sets_context = true;
            X86Node::SetContext { value: args[0].node }.add(lowerer, Type::UNIT);
        }
        ("context.get", _) => return Err("takes nothing and gives a ptr".into()),
        ("context.set", _) => return Err("takes a ptr and gives nothing".into()),
        _ => return Err("is unknown: x86_64 has only `context.get` and `context.set`".into()),
    }
    Ok(results)
}

/// How many operands and results the intrinsic has, if all are pointers. Only the IR still tells those from
/// integers, and it is the pointer that keeps `context.set` out of safe code.
fn pointer_counts(lowerer: &Lowerer<'_>) -> Option<(usize, usize)> {
    let (function, inst) = (lowerer.definition.body, lowerer.dag.origin.expand()?);
    let InstData::Intrinsic { args, .. } = *function.inst(inst) else { return None };
    let (args, results) = (function.list(args), function.results(inst));
    let counts = (args.len(), results.len());
    args.iter().copied().chain(results).all(|value| function.ty(value) == Type::PTR).then_some(counts)
}
