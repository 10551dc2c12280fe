//! Sample ELF files.

use object::write::elf::{FileHeader, ProgramHeader, Sym, Writer};
use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, elf};
use object::{SectionFlags, SymbolFlags, SymbolKind, SymbolScope};

/// `{ jumpr r31 }` and `{ call 0 }`, as `llvm-mc` encodes them.
pub const RETURN: u32 = 0x529f_c000;
pub const CALL: u32 = 0x5a00_c000;
pub const R_HEX_B22_PCREL: u32 = 1;
pub const R_HEX_32: u32 = 6;

pub const CODE: u32 = 0x2_0010;
pub const DATA: u32 = 0x3_0000;
pub const DATA_SIZE: u32 = 0x1800;

/// `_start` is the code's second word. The data is the word 7, and then zeros.
pub fn executable() -> Vec<u8> {
    let code = [RETURN; 2].map(u32::to_le_bytes);
    let segments = [
        (CODE, code.as_flattened(), 8, elf::PF_R | elf::PF_X),
        (DATA, &7_u32.to_le_bytes()[..], DATA_SIZE, elf::PF_R | elf::PF_W),
    ];
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(2);
    let offsets = segments.map(|(_, bytes, ..)| writer.reserve(bytes.len(), 1));
    let name = writer.add_string(b"_start");
    writer.reserve_symbol_index(None);
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let (e_type, e_machine, e_entry) = (elf::ET_EXEC, elf::EM_HEXAGON, u64::from(CODE + 4));
    writer
        .write_file_header(&FileHeader {
            os_abi: 0,
            abi_version: 0,
            e_type,
            e_machine,
            e_entry,
            e_flags: 0x67,
        })
        .unwrap();
    for ((address, bytes, size, p_flags), offset) in segments.into_iter().zip(offsets) {
        writer.write_program_header(&ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags,
            p_offset: offset as u64,
            p_vaddr: address.into(),
            p_paddr: address.into(),
            p_filesz: bytes.len() as u64,
            p_memsz: size.into(),
            p_align: 1,
        });
    }
    segments.iter().for_each(|(_, bytes, ..)| writer.write(bytes));
    writer.write_null_symbol();
    let (st_info, st_shndx) = (elf::STB_GLOBAL << 4 | elf::STT_FUNC, elf::SHN_ABS);
    writer.write_symbol(&Sym {
        name: Some(name),
        section: None,
        st_info,
        st_other: 0,
        st_shndx,
        st_value: e_entry,
        st_size: 4,
    });
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    file
}

pub struct Builder(Object<'static>);

impl Builder {
    pub fn new() -> Builder {
        Builder(Object::new(BinaryFormat::Elf, Architecture::Hexagon, Endianness::Little))
    }

    pub fn section(&mut self, name: &str, kind: SectionKind, words: &[u32]) -> SectionId {
        let section = self.0.add_section(Vec::new(), name.into(), kind);
        if let SectionKind::Elf(_) = kind {
            self.0.section_mut(section).flags = SectionFlags::Elf { sh_flags: elf::SHF_ALLOC.into() };
        }
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.0.append_section_data(section, &bytes, 4);
        section
    }

    pub fn symbol(&mut self, name: &str, section: SymbolSection, value: u64, weak: bool) -> SymbolId {
        let (name, kind, scope) = (name.into(), SymbolKind::Data, SymbolScope::Dynamic);
        self.0.add_symbol(Symbol {
            name,
            value,
            size: 4,
            kind,
            scope,
            weak,
            section,
            flags: SymbolFlags::None,
        })
    }

    pub fn relocate(&mut self, section: SectionId, offset: u64, r_type: u32, symbol: SymbolId, addend: i64) {
        let flags = RelocationFlags::Elf { r_type };
        self.0.add_relocation(section, Relocation { offset, symbol, addend, flags }).unwrap();
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.write().unwrap()
    }
}

/// Defines `callee`.
pub fn callee() -> Vec<u8> {
    let mut file = Builder::new();
    let text = file.section(".text", SectionKind::Text, &[RETURN]);
    file.symbol("callee", SymbolSection::Section(text), 0, false);
    file.finish()
}

/// `caller` calls `callee`. `table` holds `caller + 4`, and the address of a weak symbol that is missing.
pub fn caller() -> Vec<u8> {
    let mut file = Builder::new();
    let text = file.section(".text", SectionKind::Text, &[CALL, RETURN]);
    let data = file.section(".data", SectionKind::Data, &[1, 1]);
    let caller = file.symbol("caller", SymbolSection::Section(text), 0, false);
    let callee = file.symbol("callee", SymbolSection::Undefined, 0, false);
    let missing = file.symbol("missing", SymbolSection::Undefined, 0, true);
    file.symbol("table", SymbolSection::Section(data), 0, false);
    file.symbol("common", SymbolSection::Common, 16, false);
    file.relocate(text, 0, R_HEX_B22_PCREL, callee, 0);
    file.relocate(data, 0, R_HEX_32, caller, 4);
    file.relocate(data, 4, R_HEX_32, missing, 0);
    file.finish()
}
