//! The jumps of XCore, for the code buffer.

use std::convert::Infallible;

use sedge_ir::Align;
use sedge_isa::xcore::{HALFWORD_BYTES, Instruction, Opcode, R11};

use crate::emit::Encoding;

/// How many bytes `bu` reaches with a prefix, and how many `bl` and `ldap` do.
pub const BRANCH_REACH: u32 = 1 << 17;
pub const CALL_REACH: u32 = 1 << 21;

pub const SHORT: u32 = HALFWORD_BYTES as u32;
pub const LONG: u32 = 2 * SHORT;
/// `ldap` and `bau`.
const FAR: u32 = LONG + SHORT;

pub struct XCoreEncoding;

/// An instruction whose size depends on the distance to its label.
#[derive(Clone, Copy)]
pub enum Jump {
    Always,
    /// If a register is other than zero, or with `false` if it is zero.
    If(i32, bool),
    /// Only puts the label's address in r11.
    Point,
}

impl Jump {
    /// The instruction of a size, with its distance from its own first byte.
    fn sized(self, size: u32, distance: i32) -> Instruction {
        let halfwords = distance.saturating_sub(size as i32) / SHORT as i32;
        let instruction = match self {
            Jump::Always => Instruction::new(Opcode::Bu, [halfwords]),
            Jump::If(reg, sense) => {
                Instruction::new(if sense { Opcode::Bt } else { Opcode::Bf }, [reg, halfwords])
            }
            Jump::Point => Instruction::new(Opcode::Ldap, [halfwords]),
        };
        Instruction { is_prefixed: size == LONG, ..instruction }
    }
}

impl Encoding for XCoreEncoding {
    type Jump = Jump;
    type Field = Infallible;

    /// For the words after the text.
    const FUNCTION_ALIGN: Align = Align::dividing(4);
    const TABLE_ENTRY: Option<Infallible> = None;

    fn jump_size(jump: Jump, distance: i32) -> u32 {
        match jump {
            _ if !jump.sized(SHORT, distance).needs_prefix() => SHORT,
            _ if jump.sized(LONG, distance).bad_operand().is_none() => LONG,
            Jump::Point => LONG,
            Jump::Always => FAR,
            Jump::If(..) => SHORT + FAR,
        }
    }

    fn write_jump(bytes: &mut Vec<u8>, jump: Jump, size: u32, distance: i32) {
        let mut put = |instruction: Instruction| bytes.extend(instruction.encode().bytes());
        if size <= LONG {
            return put(jump.sized(size, distance));
        }
        if let Jump::If(reg, sense) = jump {
            put(Jump::If(reg, !sense).sized(SHORT, size as i32));
        }
        put(Jump::Point.sized(LONG, distance - (size - FAR) as i32));
        put(Instruction::new(Opcode::Bau, [R11.into()]));
    }

    /// Only constants are aligned, so no padding is ever run.
    fn pad(bytes: &mut Vec<u8>, len: u32) {
        bytes.resize(bytes.len() + len as usize, 0);
    }

    fn fill(_: &mut [u8], field: Infallible, _: i32) {
        match field {}
    }
}
