//! The SPU's intrinsics, as its emulator computes them. Those that use a channel or stop have no meaning here.

use sedge_ir::IntrinsicName;
use sedge_ir::interpreter::IntrinsicOperand;
use sedge_isa::spu::{Opcode, Operand};

/// How far a word in the preferred slot is from the low end of its register.
const SLOT_SHIFT: u32 = u128::BITS - u32::BITS;

pub fn evaluate(name: &IntrinsicName, operands: &[IntrinsicOperand], results: &[u32]) -> Option<Vec<u128>> {
    let opcode = Opcode::from_mnemonic(name.operation())?;
    let shift = match *results {
        [] if matches!(opcode, Opcode::Sync | Opcode::Dsync) && operands.is_empty() => {
            return Some(Vec::new());
        }
        [u32::BITS] => SLOT_SHIFT,
        [u128::BITS] => 0,
        _ => return None,
    };
    // A word says nothing of the rest of its register, so a result that depends on that has no one value.
    let [plain, filled] = [0, u128::MAX].map(|rest| Some(execute(opcode, operands, rest)? >> shift));
    plain.filter(|_| plain == filled).map(|result| vec![result])
}

/// The operands are in the order of the syntax, and then comes the old rt if it is read.
fn execute(opcode: Opcode, operands: &[IntrinsicOperand], rest: u128) -> Option<u128> {
    let (row, mut operands) = (opcode.row(), operands.iter());
    let (mut immediate, mut registers) = (0, Vec::new());
    for &operand in row.operands {
        if let Operand::Value(kind) | Operand::Indexed(kind) = operand {
            let constant = operands.next().filter(|it| it.is_constant && it.width == u32::BITS)?;
            immediate = Some(constant.bits as i32).filter(|&value| kind.holds(value))?;
        }
        if let Operand::Ra | Operand::Rb | Operand::Rc | Operand::Indexed(_) = operand {
            registers.push(register(operands.next()?, rest)?);
        }
    }
    for old in operands {
        registers.push(register(old, rest)?);
    }
    sedge_emulators::spu::evaluate(opcode, immediate, &registers)
}

fn register(operand: &IntrinsicOperand, rest: u128) -> Option<u128> {
    match operand.width {
        u32::BITS => Some(operand.bits << SLOT_SHIFT | rest >> u32::BITS),
        u128::BITS => Some(operand.bits),
        _ => None,
    }
}
