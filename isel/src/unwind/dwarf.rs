//! Puts the rules in the form that `gimli` writes.

use gimli::write::{CallFrameInstruction, CommonInformationEntry, Expression};
use gimli::{Encoding, Format, Register};

use super::{Entry, Step};

impl From<Step> for CallFrameInstruction {
    fn from(step: Step) -> Self {
        match step {
            Step::FrameAbove(base, offset) => Self::Cfa(Register(base), offset),
            Step::Depth(depth) => Self::CfaOffset(depth),
            Step::Saved(register, offset) => Self::Offset(Register(register), offset),
            Step::SavedFrom { register, base, offset } => {
                let mut address = Expression::new();
                address.op_breg(Register(base), offset.into());
                Self::Expression(Register(register), address)
            }
            Step::Moved(register, holder) => Self::Register(Register(register), Register(holder)),
            Step::Restored(register) => Self::Restore(Register(register)),
            Step::Remember => Self::RememberState,
            Step::Recall => Self::RestoreState,
        }
    }
}

impl From<Entry> for CommonInformationEntry {
    fn from(Entry { word_bytes, instruction_bytes, return_address, steps }: Entry) -> Self {
        let encoding = Encoding { address_size: word_bytes, format: Format::Dwarf32, version: 1 };
        let mut entry =
            Self::new(encoding, instruction_bytes, -word_bytes.cast_signed(), Register(return_address));
        steps.iter().for_each(|&step| entry.add_instruction(step.into()));
        entry
    }
}
