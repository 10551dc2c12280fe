//! Makes the ELF file from which a debugger learns of code that is already in memory.

use std::convert::Infallible;
use std::ops::Range;

use gimli::write::FrameTable;
use object::elf::{FileHeader64, SHF_ALLOC, SHF_EXECINSTR, SectionHeader64};
use object::write::{Object, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, NativeEndian, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};

use super::{Function, dwarf, printable};

const HOST: Architecture =
    if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

/// The file's `.text` has the code's address and size, but no bytes.
pub fn symbol_file(code: Range<usize>, frames: &FrameTable, functions: &[Function]) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, HOST, Endianness::default());
    let text = file.add_section(Vec::new(), ".text".into(), SectionKind::UninitializedData);
    file.section_mut(text).flags = SectionFlags::Elf { sh_flags: (SHF_ALLOC | SHF_EXECINSTR).into() };
    file.append_section_bss(text, code.len() as u64, 1);
    for function in functions {
        file.add_symbol(Symbol {
            name: printable(function.name).into(),
            value: (function.code.start - code.start) as u64,
            size: function.code.len() as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Compilation,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    let Ok(()) = dwarf::debug_sections(&code, frames, functions).for_each_mut(|id, bytes| {
        if !bytes.slice().is_empty() {
            let section = file.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
            file.set_section_data(section, bytes.take(), 1);
        }
        Ok::<_, Infallible>(())
    });
    let mut bytes = file.write().expect("the file is well formed");
    place_first_section(&mut bytes, code.start);
    bytes
}

/// The writer leaves every section at address zero.
fn place_first_section(file: &mut [u8], address: usize) {
    let (header, _) = object::from_bytes::<FileHeader64<NativeEndian>>(file).expect("it is ELF");
    // The table starts with an empty entry.
    let first = header.e_shoff.get(NativeEndian) as usize + size_of::<SectionHeader64<NativeEndian>>();
    let (section, _) = object::from_bytes_mut::<SectionHeader64<NativeEndian>>(&mut file[first..])
        .expect("it has a section");
    section.sh_addr.set(NativeEndian, address as u64);
}
