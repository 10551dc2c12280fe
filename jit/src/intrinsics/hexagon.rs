//! Hexagon's intrinsics, as its emulator computes them.

use sedge_ir::IntrinsicName;
use sedge_ir::interpreter::IntrinsicOperand;
use sedge_isa::hexagon::{Argument, Input, Intrinsic};

pub fn evaluate(name: &IntrinsicName, operands: &[IntrinsicOperand], results: &[u32]) -> Option<Vec<u128>> {
    let describe = |it: &IntrinsicOperand| Argument {
        bits: it.width,
        constant: it.is_constant.then_some(it.bits as i32),
    };
    let arguments: Vec<_> = operands.iter().map(describe).collect();
    let intrinsic = Intrinsic::select(name.operation(), &arguments, results).ok()?;
    let input = |input: &Input| match *input {
        Input::Nothing => None,
        Input::Immediate(value) => Some(value as u64),
        // A truth value fills its predicate.
        Input::Argument(index) if operands[index].width == 1 => {
            Some((operands[index].bits as u64).wrapping_neg())
        }
        Input::Argument(index) | Input::LowHalf(index) => Some(operands[index].bits as u64),
    };
    let inputs: Vec<_> = intrinsic.inputs.iter().filter_map(input).collect();
    let outputs = sedge_emulators::hexagon::evaluate(intrinsic.opcode, &inputs)?;
    Some(outputs.into_iter().map(u128::from).collect())
}
