//! Reads the instructions that unwinders and nested functions need.

use smallvec::smallvec;

use super::body::BodyParser;
use super::instruction::Typed;
use crate::text::cursor::{Cursor, Parsed};
use crate::{InstData, Type};

impl<'t> BodyParser<'_, 't> {
    pub(super) fn frame(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Option<Typed>> {
        Ok(Some(match self.mnemonic {
            "frame.address" => (InstData::FrameAddress, smallvec![Type::PTR]),
            "return.address" => (InstData::ReturnAddress, smallvec![Type::PTR]),
            "stack.entry" => (InstData::EntryStack, smallvec![Type::PTR]),
            "registers.save" => (InstData::SaveAllRegisters, smallvec![]),
            "trampoline.init" => {
                let address = self.operand(cursor, Type::PTR)?;
                let (callee, chain) =
                    (self.next_operand(cursor, Type::PTR)?, self.next_operand(cursor, Type::PTR)?);
                (InstData::InitTrampoline { address, callee, chain }, smallvec![])
            }
            "eh.return" => {
                let offset = self.operand(cursor, Type::I32)?;
                (InstData::EhReturn { offset, handler: self.next_operand(cursor, Type::PTR)? }, smallvec![])
            }
            _ => return Ok(None),
        }))
    }
}
