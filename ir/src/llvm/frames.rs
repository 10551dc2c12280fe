//! The intrinsics that unwinders and nested functions need.

use smallvec::smallvec;

use super::body::{Body, Values};
use super::{Result, unsupported};
use crate::{InstData, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameIntrinsic {
    /// The address that this instruction gives, in the frame that the argument counts back to.
    AtDepth(InstData),
    CanonicalFrameAddress,
    SaveAllRegisters,
    InitTrampoline,
    EhReturn,
}

impl FrameIntrinsic {
    pub fn from_name(family: &str) -> Option<FrameIntrinsic> {
        Some(match family {
            "frameaddress" => FrameIntrinsic::AtDepth(InstData::FrameAddress),
            "returnaddress" => FrameIntrinsic::AtDepth(InstData::ReturnAddress),
            "eh.dwarf.cfa" => FrameIntrinsic::CanonicalFrameAddress,
            "eh.unwind.init" => FrameIntrinsic::SaveAllRegisters,
            "init.trampoline" => FrameIntrinsic::InitTrampoline,
            "eh.return" => FrameIntrinsic::EhReturn,
            _ => return None,
        })
    }
}

impl Body {
    /// Gives the results, or `None` if these are not its arguments.
    pub fn frame_intrinsic(&mut self, intrinsic: FrameIntrinsic, args: &[Value]) -> Result<Option<Values>> {
        match (intrinsic, args) {
            (FrameIntrinsic::AtDepth(data), &[depth]) => {
                if self.bits(depth) != Some(0) {
                    return Err(unsupported(self.at, "a depth other than 0"));
                }
                return Ok(Some(smallvec![self.emit(data, Type::PTR)]));
            }
            (FrameIntrinsic::CanonicalFrameAddress, &[offset]) if self.ty(offset) == Type::I32 => {
                let entry = self.emit(InstData::EntryStack, Type::PTR);
                return Ok(Some(smallvec![self.pointer_add(entry, offset, 1)]));
            }
            (FrameIntrinsic::SaveAllRegisters, []) => self.effect(InstData::SaveAllRegisters),
            (FrameIntrinsic::InitTrampoline, &[address, callee, chain]) => {
                self.effect(InstData::InitTrampoline { address, callee, chain });
            }
            (FrameIntrinsic::EhReturn, &[offset, handler]) => {
                if self.ty(offset) != Type::I32 {
                    return Err(unsupported(self.at, "`llvm.eh.return` with an offset that is not an i32"));
                }
                // To LLVM this is a call, so its block goes on. The rest of that cannot be reached.
                self.terminate(InstData::EhReturn { offset, handler });
                self.open_block();
            }
            _ => return Ok(None),
        }
        Ok(Some(Values::new()))
    }
}
