//! The jumps and relative fields of XCore, for the code buffer.

use sedge_ir::Align;
use sedge_isa::xcore::{HALFWORD_BYTES, Instruction, Opcode, R11, Relocation};

use crate::emit::Encoding;

/// How many bytes `bu` reaches with a prefix, and how many `bl` and `ldap` do.
pub const BRANCH_REACH: u32 = 1 << 17;
pub const CALL_REACH: u32 = 1 << 21;

pub const SHORT: u32 = HALFWORD_BYTES as u32;
pub const LONG: u32 = 2 * SHORT;
/// `ldap` and `bau`.
const FAR: u32 = LONG + SHORT;

pub struct XCoreEncoding;

/// The register that a jump tests, and whether it is taken if that is other than zero.
pub type Condition = Option<(i32, bool)>;

/// A branch of a size, with its distance from its own first byte.
fn branch(condition: Condition, size: u32, distance: i32) -> Instruction {
    let halfwords = distance.saturating_sub(size as i32) / SHORT as i32;
    let instruction = match condition {
        None => Instruction::new(Opcode::Bu, [halfwords]),
        Some((reg, sense)) => Instruction::new(if sense { Opcode::Bt } else { Opcode::Bf }, [reg, halfwords]),
    };
    Instruction { is_prefixed: size == LONG, ..instruction }
}

impl Encoding for XCoreEncoding {
    type Jump = Condition;
    type Field = Relocation;

    /// For the words after the text.
    const FUNCTION_ALIGN: Align = Align::dividing(4);
    const TABLE_ENTRY: Option<Relocation> = None;

    fn jump_size(condition: Condition, distance: i32) -> u32 {
        match () {
            _ if !branch(condition, SHORT, distance).needs_prefix() => SHORT,
            _ if branch(condition, LONG, distance).bad_operand().is_none() => LONG,
            _ => FAR + if condition.is_some() { SHORT } else { 0 },
        }
    }

    fn write_jump(bytes: &mut Vec<u8>, condition: Condition, size: u32, distance: i32) {
        let mut put = |instruction: Instruction| bytes.extend(instruction.encode().bytes());
        if size <= LONG {
            return put(branch(condition, size, distance));
        }
        if let Some((reg, sense)) = condition {
            put(branch(Some((reg, !sense)), SHORT, size as i32));
        }
        let halfwords = (distance - (size - SHORT) as i32) / SHORT as i32;
        put(Instruction::new(Opcode::Ldap, [halfwords]).prefixed());
        put(Instruction::new(Opcode::Bau, [R11.into()]));
    }

    /// Only constants are aligned, so this is never run.
    fn pad(bytes: &mut Vec<u8>, len: u32) {
        bytes.resize(bytes.len() + len as usize, 0);
    }

    fn fill(bytes: &mut [u8], field: Relocation, distance: i32) {
        field.apply(bytes, distance as u32, 0).expect("the function is no longer than the field reaches");
    }
}
