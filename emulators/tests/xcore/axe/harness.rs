//! Hands a guest's memory to AXE as an `.xe` file, and takes what it writes out.

use std::process::Command;

use object::elf;
use object::write::elf::{FileHeader, ProgramHeader, SectionIndex, Sym, Writer};
use sedge_emulators::xcore::RAM_BASE;

use crate::{Guest, RAM_SIZE, words};

const SYSTEM: &str = r#"<XSystem><System><Nodes><Node number="0" jtagId="0x2633"><Processor number="0">
    <MemoryController><Ram base="0x10000" size="0x10000"/></MemoryController></Processor><Switch sLinks="8"/>
    </Node></Nodes><Connections/><JtagChain><Node id="0"/></JtagChain></System></XSystem>"#;

/// The types of sectors.
const ELF: u16 = 2;
const DESCRIPTION: u16 = 3;
const GOTO: u16 = 5;
const END: u16 = 0x5555;

/// Node 0, core 0 and address 0.
const PLACE: [u8; 12] = [0; 12];

/// The guest has not run yet. Gives what AXE said if it fails.
pub fn run(guest: &Guest) -> Result<Vec<u32>, String> {
    let axe = std::env::var_os("SEDGE_AXE").expect("SEDGE_AXE is the path of the AXE simulator");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, container(&executable(guest))).unwrap();
    let output =
        Command::new(axe).args(["--max-cycles", "1000000"]).arg(file.path()).output().expect("AXE runs");
    match output.status.success() {
        true => Ok(words(&output.stdout)),
        false => Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

fn container(executable: &[u8]) -> Vec<u8> {
    let mut file = b"XMOS\x02\0\0\0".to_vec();
    for (kind, data) in
        [(DESCRIPTION, SYSTEM.as_bytes()), (ELF, &[&PLACE, executable].concat()), (GOTO, &PLACE)]
    {
        let padding = data.len().next_multiple_of(4) - data.len();
        let checksum = [0; 4];
        let body = [&(padding as u32).to_le_bytes(), data, &vec![0; padding], &checksum].concat();
        add_sector(&mut file, kind, &body);
    }
    add_sector(&mut file, END, &[]);
    file
}

fn add_sector(file: &mut Vec<u8>, kind: u16, body: &[u8]) {
    file.extend(u32::from(kind).to_le_bytes());
    file.extend((body.len() as u64).to_le_bytes());
    file.extend(body);
}

fn executable(guest: &Guest) -> Vec<u8> {
    // AXE refuses a segment that reaches the end of memory.
    let image = guest.bytes(RAM_BASE, RAM_SIZE - 4);
    let (address, size) = (u64::from(RAM_BASE), image.len() as u64);
    let mut file = Vec::new();
    let mut writer = Writer::new(object::Endianness::Little, false, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(1);
    let offset = writer.reserve(image.len(), 1) as u64;
    let name = writer.add_string(b"_DoSyscall");
    writer.reserve_symbol_index(None);
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let (e_type, e_machine) = (elf::ET_EXEC, elf::EM_XCORE);
    let header = FileHeader { os_abi: 0, abi_version: 0, e_type, e_machine, e_entry: address, e_flags: 0 };
    writer.write_file_header(&header).unwrap();
    writer.write_program_header(&ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | elf::PF_W | elf::PF_X,
        p_offset: offset,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align: 1,
    });
    writer.write(&image);
    writer.write_null_symbol();
    // AXE ignores an absolute symbol, and any section will do.
    writer.write_symbol(&Sym {
        name: Some(name),
        section: Some(SectionIndex(1)),
        st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
        st_other: 0,
        st_shndx: 0,
        st_value: guest.label("_DoSyscall").into(),
        st_size: 0,
    });
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    file
}
