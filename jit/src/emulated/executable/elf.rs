//! Writes an image as a static ELF executable.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{elf, write};
use sedge_emulators::Platform;
use sedge_emulators::cell::QUADWORD_SIZE;
use sedge_emulators::emulator::WORD_SIZE;
use sedge_emulators::image::{Image, Segment};
use sedge_emulators::memory::Permissions;
use sedge_emulators::platform::System;
use sedge_isa::object::SymbolKind;

use super::layout::PAGE_ALIGN;
use crate::output::elf::Format;

/// Each segment is a section too, for debuggers and disassemblers.
pub fn write(platform: &Platform, image: &Image) -> write::Result<Vec<u8>> {
    let (mut bytes, format) = (Vec::new(), Format::of(platform.architecture));
    let mut writer = Writer::new(format.endianness, false, &mut bytes);
    // A segment's offset and its address agree below this.
    let align = match platform.system {
        System::Linux => PAGE_ALIGN,
        System::Xmos => WORD_SIZE,
        // A loader may move it by DMA.
        System::Cell => QUADWORD_SIZE,
    };
    writer.reserve_file_header();
    writer.reserve_program_headers(image.segments.len() as u32);
    writer.reserve_null_section_index();
    let mut segments = Vec::new();
    for segment in &image.segments {
        let padding = segment.address.wrapping_sub(writer.reserved_len() as u32) % align;
        let offset = writer.reserve(padding as usize + segment.bytes.len(), 1) + padding as usize;
        let name = writer.add_section_name(describe(segment).0.as_bytes());
        segments.push((segment, offset, name, writer.reserve_section_index()));
    }

    let mut symbols: Vec<_> = image.symbols.iter().filter(|symbol| !symbol.name.contains('\0')).collect();
    symbols.sort_by_key(|symbol| !symbol.is_local);
    writer.reserve_null_symbol_index();
    let mut entries = Vec::new();
    for symbol in &symbols {
        let section = segments.iter().find(|(segment, ..)| segment.contains(symbol.address)).map(|it| it.3);
        writer.reserve_symbol_index(section);
        let binding = if symbol.is_local { elf::STB_LOCAL } else { elf::STB_GLOBAL };
        let kind = match symbol.kind {
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            SymbolKind::Unknown => elf::STT_NOTYPE,
        };
        entries.push(Sym {
            name: Some(writer.add_string(symbol.name.as_bytes())),
            section,
            st_info: binding << 4 | kind,
            st_other: elf::STV_DEFAULT,
            st_shndx: elf::SHN_ABS,
            st_value: symbol.address.into(),
            st_size: if symbol.kind == SymbolKind::Unknown { 0 } else { symbol.size.into() },
        });
    }
    reserve_tables(&mut writer);

    writer.write_file_header(&FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: platform.elf_machines[0],
        e_entry: image.entry.unwrap_or_default().into(),
        e_flags: format.flags,
    })?;
    writer.write_align_program_headers();
    for &(segment, offset, ..) in &segments {
        writer.write_program_header(&program_header(segment, offset, align));
    }
    for &(segment, offset, ..) in &segments {
        writer.pad_until(offset);
        writer.write(&segment.bytes);
    }
    writer.write_null_symbol();
    entries.iter().for_each(|entry| writer.write_symbol(entry));
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for &(segment, offset, name, _) in &segments {
        writer.write_section_header(&SectionHeader { name: Some(name), ..section_header(segment, offset) });
    }
    writer.write_symtab_section_header(1 + symbols.iter().filter(|symbol| symbol.is_local).count() as u32);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
}

fn reserve_tables(writer: &mut Writer) {
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();
}

/// The section's name and flags, and the segment's flags.
fn describe(segment: &Segment) -> (&'static str, u32, u32) {
    match segment.permissions {
        Permissions { execute: true, .. } => (".text", elf::SHF_EXECINSTR, elf::PF_X),
        Permissions { write: true, .. } => (".data", elf::SHF_WRITE, elf::PF_W),
        _ => (".rodata", 0, 0),
    }
}

fn program_header(segment: &Segment, offset: usize, align: u32) -> ProgramHeader {
    ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | describe(segment).2,
        p_offset: offset as u64,
        p_vaddr: segment.address.into(),
        p_paddr: segment.address.into(),
        p_filesz: segment.bytes.len() as u64,
        p_memsz: segment.size.into(),
        p_align: align.into(),
    }
}

fn section_header(segment: &Segment, offset: usize) -> SectionHeader {
    SectionHeader {
        name: None,
        sh_type: elf::SHT_PROGBITS,
        sh_flags: (elf::SHF_ALLOC | describe(segment).1).into(),
        sh_addr: segment.address.into(),
        sh_offset: offset as u64,
        sh_size: segment.bytes.len() as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    }
}
