//! Keeps each intrinsic to its own target, and tells the interpreter what it means there.

use sedge_ir::interpreter::{IntrinsicOperand, Intrinsics};
use sedge_ir::text::symbol_name;
use sedge_ir::{Definition, Error, InstData, IntrinsicName};
use sedge_isa::hexagon;

use crate::Target;

pub fn refuse_foreign(definition: Definition, target: Target) -> Result<(), Error> {
    let body = definition.body;
    if body.intrinsics.is_empty() {
        return Ok(());
    }
    for &inst in body.blocks().flat_map(|block| body.insts(block)) {
        if let InstData::Intrinsic { name, .. } = *body.inst(inst)
            && body.intrinsics[name].target() != target.name()
        {
            let (function, name, origin) =
                (symbol_name(definition.name), &body.intrinsics[name], body.origin(inst));
            let cause = format!(
                "in {function}, `{name}` is an intrinsic of {}, and the target is {target}",
                name.target()
            );
            return Err(Error { position: origin.position, ..Error::at(origin.text_offset, cause) });
        }
    }
    Ok(())
}

/// The meanings are the emulator's.
pub fn meaning(target: Target) -> Option<Intrinsics> {
    match target {
        Target::X86_64 | Target::Interpreter => None,
        Target::Hexagon => Some(on_hexagon),
    }
}

fn on_hexagon(name: &IntrinsicName, operands: &[IntrinsicOperand], results: &[u32]) -> Option<Vec<u128>> {
    let describe = |it: &IntrinsicOperand| hexagon::Argument {
        bits: it.width,
        constant: it.is_constant.then_some(it.bits as i32),
    };
    let arguments: Vec<_> = operands.iter().map(describe).collect();
    let intrinsic = hexagon::Intrinsic::select(name.operation(), &arguments, results).ok()?;
    let input = |input: &hexagon::Input| match *input {
        hexagon::Input::Nothing => None,
        hexagon::Input::Immediate(value) => Some(value as u64),
        // A truth value fills its predicate.
        hexagon::Input::Argument(index) if operands[index].width == 1 => {
            Some((operands[index].bits as u64).wrapping_neg())
        }
        hexagon::Input::Argument(index) | hexagon::Input::LowHalf(index) => Some(operands[index].bits as u64),
    };
    let inputs: Vec<_> = intrinsic.inputs.iter().filter_map(input).collect();
    let outputs = sedge_emulators::hexagon::evaluate(intrinsic.opcode, &inputs)?;
    Some(outputs.into_iter().map(u128::from).collect())
}
