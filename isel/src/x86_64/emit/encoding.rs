//! The jumps, padding and relative fields of x86-64, for the code buffer.

use sedge_ir::Align;
use sedge_isa::x86_64::{Cond, Op, nops};

use crate::emit::Encoding;

pub struct X86Encoding;

const SHORT_JUMP: u32 = 2;
const LONG_JUMP: u32 = 5;
const LONG_BRANCH: u32 = 6;

impl Encoding for X86Encoding {
    /// The condition, if there is one.
    type Jump = Option<Cond>;
    /// Every field has 32 bits.
    type Field = ();

    const FUNCTION_ALIGN: Align = Align::dividing(16);
    const TABLE_ENTRY: Option<()> = Some(());

    fn jump_size(cond: Option<Cond>, distance: i32) -> u32 {
        match cond {
            _ if i8::try_from(distance - SHORT_JUMP as i32).is_ok() => SHORT_JUMP,
            None => LONG_JUMP,
            Some(_) => LONG_BRANCH,
        }
    }

    fn write_jump(bytes: &mut Vec<u8>, cond: Option<Cond>, size: u32, distance: i32) {
        let jump = match (cond, size) {
            (None, SHORT_JUMP) => Op::JumpShort.plain(),
            (None, _) => Op::Jump.plain(),
            (Some(cond), SHORT_JUMP) => Op::JumpIfShort.plain().cond(cond),
            (Some(cond), _) => Op::JumpIf.plain().cond(cond),
        };
        jump.imm(distance - size as i32).encode(bytes);
    }

    fn pad(bytes: &mut Vec<u8>, len: u32) {
        nops(bytes, len as usize);
    }

    fn fill(bytes: &mut [u8], (): (), distance: i32) {
        bytes[..size_of::<i32>()].copy_from_slice(&distance.to_le_bytes());
    }
}
