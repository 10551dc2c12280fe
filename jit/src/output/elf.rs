//! Writes ELF files: an object for a linker, or an image for a loader.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::write::{self, SymbolSection};
use object::{BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags};
use object::{SymbolFlags, SymbolScope, elf};
use sedge_emulators::image::{Image, Segment};
use sedge_emulators::{Platform, memory::Permissions};
use sedge_isa::object::{
    Architecture, Binding, Definition, Object, Section, SectionKind, Symbol, SymbolKind,
};

/// The largest page that a loader may use. A segment's offset and address agree below it.
pub const SEGMENT_ALIGN: u32 = 1 << 16;
/// Room for the file's header and the program headers.
pub const HEADERS_SIZE: u32 = 0x100;

fn endianness(platform: Option<&Platform>) -> Endianness {
    if platform.is_some_and(|platform| platform.big_endian) { Endianness::Big } else { Endianness::Little }
}

pub fn relocatable(object: &Object) -> write::Result<Vec<u8>> {
    let architecture = match object.architecture {
        Architecture::X86_64 => object::Architecture::X86_64,
        Architecture::Hexagon => object::Architecture::Hexagon,
    };
    let platform = Platform::of(object.architecture);
    let mut file = write::Object::new(BinaryFormat::Elf, architecture, endianness(platform));
    let e_flags = platform.map_or(0, |platform| platform.elf_flags);
    file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };

    let sections: Vec<_> = object.sections.iter().map(|section| add_section(&mut file, section)).collect();
    let symbols: Vec<_> = object.symbols.iter().map(|it| file.add_symbol(symbol(it, &sections))).collect();
    for (section, &id) in object.sections.iter().zip(&sections) {
        for field in &section.relocations {
            let (symbol, flags) =
                (symbols[field.symbol.0 as usize], RelocationFlags::Elf { r_type: field.kind });
            file.add_relocation(
                id,
                write::Relocation { offset: field.offset, symbol, addend: field.addend, flags },
            )?;
        }
    }
    // Without this section, linkers make the stack executable.
    file.add_section(Vec::new(), b".note.GNU-stack".into(), object::SectionKind::Other);
    file.write()
}

fn add_section(file: &mut write::Object, section: &Section) -> write::SectionId {
    let kind = match section.kind {
        SectionKind::Code => object::SectionKind::Text,
        SectionKind::Constant => object::SectionKind::ReadOnlyData,
        SectionKind::Variable => object::SectionKind::Data,
        SectionKind::Zeroed => object::SectionKind::UninitializedData,
        SectionKind::Constructors => object::SectionKind::Elf(elf::SHT_INIT_ARRAY),
        SectionKind::Destructors => object::SectionKind::Elf(elf::SHT_FINI_ARRAY),
    };
    let id = file.add_section(Vec::new(), section.name.clone().into(), kind);
    if let object::SectionKind::Elf(_) = kind {
        file.section_mut(id).flags = SectionFlags::Elf { sh_flags: (elf::SHF_ALLOC | elf::SHF_WRITE).into() };
    }
    if section.kind == SectionKind::Zeroed {
        file.append_section_bss(id, section.size(), section.align);
    } else {
        let mut bytes = section.bytes.clone();
        bytes.resize(section.size() as usize, 0);
        file.set_section_data(id, bytes, section.align);
    }
    id
}

fn symbol(symbol: &Symbol, sections: &[write::SectionId]) -> write::Symbol {
    let (section, value) = match symbol.definition {
        Definition::Undefined => (SymbolSection::Undefined, 0),
        Definition::Absolute(value) => (SymbolSection::Absolute, value),
        Definition::InSection { section, offset } => {
            (SymbolSection::Section(sections[section.0 as usize]), offset)
        }
    };
    write::Symbol {
        name: symbol.name.clone().into(),
        value,
        size: symbol.size,
        kind: match symbol.kind {
            SymbolKind::Function => object::SymbolKind::Text,
            SymbolKind::Data => object::SymbolKind::Data,
            SymbolKind::Unknown => object::SymbolKind::Label,
        },
        scope: if symbol.binding == Binding::Local { SymbolScope::Compilation } else { SymbolScope::Dynamic },
        weak: symbol.binding == Binding::Weak,
        section,
        flags: SymbolFlags::None,
    }
}

/// Each segment is a section too, for debuggers and disassemblers.
pub fn executable(platform: &Platform, image: &Image) -> write::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(endianness(Some(platform)), false, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(image.segments.len() as u32);
    writer.reserve_null_section_index();
    let mut segments = Vec::new();
    for segment in &image.segments {
        let padding = segment.address.wrapping_sub(writer.reserved_len() as u32) % SEGMENT_ALIGN;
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
        e_machine: platform.elf_machine,
        e_entry: image.entry.unwrap_or_default().into(),
        e_flags: platform.elf_flags,
    })?;
    writer.write_align_program_headers();
    for &(segment, offset, ..) in &segments {
        writer.write_program_header(&program_header(segment, offset));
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

fn program_header(segment: &Segment, offset: usize) -> ProgramHeader {
    ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | describe(segment).2,
        p_offset: offset as u64,
        p_vaddr: segment.address.into(),
        p_paddr: segment.address.into(),
        p_filesz: segment.bytes.len() as u64,
        p_memsz: segment.size.into(),
        p_align: SEGMENT_ALIGN.into(),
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
