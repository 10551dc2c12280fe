//! Writes an object as a relocatable ELF file.

use object::write::{self, SymbolSection};
use object::{BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags};
use object::{SymbolFlags, SymbolScope, elf};
use sedge_isa::object::{
    Architecture, Binding, Definition, Object, Section, SectionKind, Symbol, SymbolKind,
};
#[cfg(feature = "emulators")]
use sedge_isa::{hexagon, spu, xcore};

use crate::Error;

const EF_HEXAGON_MACH_V67: u32 = 0x67;
/// The sections that XCore's code reaches from dp, and from cp.
const XCORE_SHF_DP_SECTION: u32 = 0x1000_0000;
const XCORE_SHF_CP_SECTION: u32 = 0x2000_0000;

/// What an architecture's ELF files say in their headers and their data.
pub struct Format {
    architecture: object::Architecture,
    pub endianness: Endianness,
    pub flags: u32,
    /// For one that the writer does not know, whose files differ from the above only in this number.
    machine: Option<u16>,
    pub(super) relocations: DataRelocations,
}

/// The relocations that data needs.
pub(super) struct DataRelocations {
    pub pointer: u32,
    pub distance_32: u32,
    pub distance_64: Option<u32>,
}

impl Format {
    pub fn of(architecture: Architecture) -> Format {
        use object::Architecture::*;
        let plain = |architecture, pointer, distance_32, distance_64| {
            let relocations = DataRelocations { pointer, distance_32, distance_64 };
            Format { architecture, endianness: Endianness::Little, flags: 0, machine: None, relocations }
        };
        match architecture {
            Architecture::X86_64 => {
                plain(X86_64, elf::R_X86_64_64, elf::R_X86_64_PC32, Some(elf::R_X86_64_PC64))
            }
            Architecture::AArch64 => {
                plain(Aarch64, elf::R_AARCH64_ABS64, elf::R_AARCH64_PREL32, Some(elf::R_AARCH64_PREL64))
            }
            #[cfg(feature = "emulators")]
            Architecture::Hexagon => Format {
                flags: EF_HEXAGON_MACH_V67,
                ..plain(Hexagon, elf::R_HEX_32, hexagon::Relocation::RelativeData32 as u32, None)
            },
            #[cfg(feature = "emulators")]
            Architecture::XCore => Format {
                machine: Some(elf::EM_XCORE),
                ..plain(
                    Hexagon,
                    xcore::Relocation::Data32 as u32,
                    xcore::Relocation::RelativeData32 as u32,
                    None,
                )
            },
            #[cfg(feature = "emulators")]
            Architecture::Spu => Format {
                endianness: Endianness::Big,
                machine: Some(elf::EM_SPU),
                ..plain(PowerPc, spu::Relocation::Data32 as u32, spu::Relocation::RelativeData32 as u32, None)
            },
            #[cfg(not(feature = "emulators"))]
            _ => unreachable!("no engine has a target whose feature is off"),
        }
    }
}

pub fn unwritable(cause: write::Error) -> Error {
    Error::invalid(format!("the ELF file cannot be written: {cause}"))
}

pub fn write(object: &Object) -> write::Result<Vec<u8>> {
    let format = Format::of(object.architecture);
    let mut file = write::Object::new(BinaryFormat::Elf, format.architecture, format.endianness);
    file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags: format.flags };

    let add = |section| add_section(&mut file, object.architecture, section);
    let sections: Vec<_> = object.sections.iter().map(add).collect();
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
    let mut bytes = file.write()?;
    if let Some(machine) = format.machine {
        let (header, _) =
            object::from_bytes_mut::<elf::FileHeader32<Endianness>>(&mut bytes).expect("it is ELF");
        header.e_machine.set(format.endianness, machine);
    }
    Ok(bytes)
}

fn add_section(file: &mut write::Object, architecture: Architecture, section: &Section) -> write::SectionId {
    let kind = match section.kind {
        SectionKind::Code => object::SectionKind::Text,
        SectionKind::Constant => object::SectionKind::ReadOnlyData,
        SectionKind::Variable => object::SectionKind::Data,
        SectionKind::Zeroed => object::SectionKind::UninitializedData,
        SectionKind::Constructors => object::SectionKind::Elf(elf::SHT_INIT_ARRAY),
        SectionKind::Destructors => object::SectionKind::Elf(elf::SHT_FINI_ARRAY),
    };
    let id = file.add_section(Vec::new(), section.name.clone().into(), kind);
    let access = match section.kind {
        SectionKind::Code => elf::SHF_EXECINSTR,
        SectionKind::Constant => 0,
        _ => elf::SHF_WRITE,
    };
    let base = match architecture {
        Architecture::XCore if section.name.starts_with(".dp.") => XCORE_SHF_DP_SECTION,
        Architecture::XCore if section.name.starts_with(".cp.") => XCORE_SHF_CP_SECTION,
        _ => 0,
    };
    file.section_mut(id).flags = SectionFlags::Elf { sh_flags: (elf::SHF_ALLOC | access | base).into() };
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
