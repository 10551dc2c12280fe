//! Gives an object file its `.eh_frame`, so that debuggers and profilers can pass through its functions.

use gimli::LittleEndian;
use gimli::write::{
    Address, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable, RelocateWriter,
};
use sedge_isa::object::{Binding, Definition, Object, Relocation, SectionId, SectionKind, Symbol};
use sedge_isel::Code;

/// A section's bytes, with the fields that refer to the code.
struct Writer {
    bytes: EndianVec<LittleEndian>,
    fields: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, field: gimli::write::Relocation) {
        self.fields.push(field);
    }
}

/// Each function comes with its offset in `text`. `distance_32` is the relocation for a 32-bit distance.
pub fn add_section<'a>(
    object: &mut Object,
    mut entry: CommonInformationEntry,
    (text, distance_32): (SectionId, u32),
    functions: impl Iterator<Item = (u64, &'a Code)>,
) {
    entry.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    let mut table = FrameTable::default();
    let common = table.add_cie(entry);
    for (start, code) in functions {
        let address = Address::Symbol { symbol: 0, addend: start as i64 };
        let mut description = FrameDescriptionEntry::new(address, code.text_size);
        code.unwind_steps.iter().for_each(|&(offset, step)| description.add_instruction(offset, step.into()));
        table.add_fde(common, description);
    }
    let mut writer = EhFrame(Writer { bytes: EndianVec::new(LittleEndian), fields: Vec::new() });
    table.write_eh_frame(&mut writer).expect("the steps are well formed");

    // A function's own symbol will not do, since a linker may bind that to another definition.
    let definition = Definition::InSection { section: text, offset: 0 };
    let symbol =
        object.add_symbol(Symbol { definition, ..Symbol::undefined(".Ltext".to_owned(), Binding::Local) });
    let section = object.add_section(".eh_frame", SectionKind::Constant);
    object[section].append(writer.bytes.slice(), size_of::<u64>() as u64);
    for field in &writer.fields {
        let (offset, addend) = (field.offset as u64, field.addend);
        object[section].relocations.push(Relocation { offset, kind: distance_32, symbol, addend });
    }
}
