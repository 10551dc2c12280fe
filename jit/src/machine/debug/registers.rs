//! Describes a processor's registers to the debugger, and gives it their bytes.
//!
//! The description is made from the processor's own, so a new target needs nothing here.

use std::fmt::Write;
use std::num::NonZero;

use gdbstub::arch::{self, Arch};
use gdbstub::target::ext::base::single_register_access::SingleRegisterAccess;
use gdbstub::target::ext::target_description_xml_override::TargetDescriptionXmlOverride;
use gdbstub::target::{TargetError, TargetResult};
use sedge_emulators::emulator::value_of;
use sedge_emulators::processor::{Description, Register};

use super::Session;

pub struct AnyProcessor;

impl Arch for AnyProcessor {
    type Usize = u32;
    type Registers = AllRegisters;
    type BreakpointKind = usize;
    type RegId = RegisterIndex;
}

/// The bytes of each register in turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllRegisters {
    pc: u32,
    bytes: Vec<u8>,
}

impl arch::Registers for AllRegisters {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.to_vec();
        Ok(())
    }
}

#[derive(Debug)]
pub struct RegisterIndex(usize);

impl arch::RegId for RegisterIndex {
    fn from_raw_id(index: usize) -> Option<(RegisterIndex, Option<NonZero<usize>>)> {
        Some((RegisterIndex(index), None))
    }
}

fn size(register: &Register) -> usize {
    register.bits.div_ceil(u8::BITS) as usize
}

impl Session<'_> {
    fn description(&self) -> &'static Description {
        self.machine.emulator.description()
    }

    fn register_bytes(&self, index: usize) -> Option<Vec<u8>> {
        let size = size(self.description().registers.get(index)?);
        let mut bytes = self.machine.emulator.processor.register(index).to_le_bytes()[..size].to_vec();
        self.machine.emulator.reorder(&mut bytes);
        Some(bytes)
    }

    fn set_register_bytes(&mut self, index: usize, bytes: &[u8]) -> Option<()> {
        let register = self.description().registers.get(index).filter(|it| size(it) == bytes.len())?;
        self.machine
            .set_register(register.name, value_of(bytes, self.machine.emulator.platform.big_endian))
            .ok()
    }

    pub fn all_registers(&self) -> AllRegisters {
        let bytes = (0..).map_while(|index| self.register_bytes(index)).flatten().collect();
        AllRegisters { pc: self.machine.pc(), bytes }
    }

    pub fn set_all_registers(&mut self, all: &AllRegisters) -> Option<()> {
        let old = Some(self.all_registers()).filter(|old| old.bytes.len() == all.bytes.len())?;
        let mut start = 0;
        for (index, register) in self.description().registers.iter().enumerate() {
            let part = start..start + size(register);
            start = part.end;
            // One register may be a view of others, and its old value must not undo a change to them.
            if all.bytes[part.clone()] != old.bytes[part.clone()] {
                self.set_register_bytes(index, &all.bytes[part])?;
            }
        }
        Some(())
    }
}

impl SingleRegisterAccess<()> for Session<'_> {
    fn read_register(
        &mut self,
        (): (),
        index: RegisterIndex,
        output: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let bytes = self.register_bytes(index.0).ok_or(TargetError::NonFatal)?;
        Ok(copy_some(&bytes, output))
    }

    fn write_register(&mut self, (): (), index: RegisterIndex, bytes: &[u8]) -> TargetResult<(), Self> {
        self.set_register_bytes(index.0, bytes).ok_or(TargetError::NonFatal)
    }
}

impl TargetDescriptionXmlOverride for Session<'_> {
    fn target_description_xml(
        &self,
        _annex: &[u8],
        offset: u64,
        length: usize,
        output: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let xml = xml(&self.machine.target().to_string(), self.description());
        let rest =
            usize::try_from(offset).ok().and_then(|offset| xml.as_bytes().get(offset..)).unwrap_or_default();
        Ok(copy_some(&rest[..length.min(rest.len())], output))
    }
}

/// Copies as much as fits, and says how much that is.
fn copy_some(bytes: &[u8], output: &mut [u8]) -> usize {
    let count = bytes.len().min(output.len());
    output[..count].copy_from_slice(&bytes[..count]);
    count
}

fn xml(architecture: &str, description: &Description) -> String {
    let mut registers = String::new();
    for (index, register) in description.registers.iter().enumerate() {
        let (name, bits) = (register.name, size(register) * u8::BITS as usize);
        let _ = write!(registers, r#"<reg name="{name}" bitsize="{bits}" regnum="{index}" group="general""#);
        let role = role(description, index);
        for (attribute, value) in [("altname", register.alias), ("generic", role.as_deref())] {
            registers.extend(value.map(|value| format!(r#" {attribute}="{value}""#)));
        }
        registers.push_str("/>");
    }
    format!(
        r#"<?xml version="1.0"?><target version="1.0"><architecture>{architecture}</architecture>{}</target>"#,
        format_args!(r#"<feature name="org.gnu.gdb.{architecture}.core">{registers}</feature>"#),
    )
}

/// What LLDB calls a register that has a job on every processor.
fn role(description: &Description, index: usize) -> Option<String> {
    let roles = [
        (description.program_counter, "pc"),
        (description.stack_pointer, "sp"),
        (description.frame_pointer, "fp"),
        (description.return_address, "ra"),
    ];
    let argument = description.arguments.iter().position(|&argument| argument == index);
    let role = roles.into_iter().find(|&(own, _)| own == index).map(|(_, role)| role.to_owned());
    role.or(argument.map(|position| format!("arg{}", position + 1)))
}
