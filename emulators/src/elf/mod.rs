//! Reads 32-bit ELF files: static executables, and relocatable objects.

mod executable;
mod relocatable;

use std::cell::Cell;
use std::fmt::Display;

use object::read::elf::{FileHeader, SectionTable, SymbolTable};
use object::{Endianness, elf};
use sedge_isa::object::{Object, SymbolKind};

use crate::{Image, Platform};

type Header = elf::FileHeader32<Endianness>;

/// How many times its own size may be copied out of a file, whose parts could all overlap.
const MOST_EXPANSION: usize = 16;
/// Where the header has the byte order and the machine, in files of either width.
const BYTE_ORDER_OFFSET: usize = 5;
const MACHINE_OFFSET: usize = 18;

#[derive(Clone, Debug)]
pub enum Contents {
    Executable(Image),
    Relocatable(Object),
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ElfError {
    place: String,
    cause: String,
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// The target that a file is for.
pub fn platform(bytes: &[u8]) -> Result<&'static Platform, ElfError> {
    if !is_elf(bytes) {
        return Err(error("at its start", "this is not an ELF file"));
    }
    let Some(&field) = bytes.get(MACHINE_OFFSET..).and_then(<[u8]>::first_chunk) else {
        return Err(error("in the ELF header", format_args!("the file ends after {} bytes", bytes.len())));
    };
    let is_big_endian = bytes[BYTE_ORDER_OFFSET] == elf::ELFDATA2MSB;
    let machine = if is_big_endian { u16::from_be_bytes(field) } else { u16::from_le_bytes(field) };
    let name = match machine {
        elf::EM_X86_64 => " (x86-64)",
        elf::EM_AARCH64 => " (AArch64)",
        _ => "",
    };
    let platform = Platform::for_elf_machine(machine).filter(|platform| platform.big_endian == is_big_endian);
    platform
        .ok_or_else(|| error("in the ELF header", format_args!("no emulator runs machine {machine}{name}")))
}

pub fn read(bytes: &[u8]) -> Result<(&'static Platform, Contents), ElfError> {
    let platform = platform(bytes)?;
    let header = Header::parse(bytes).map_err(|cause| error("in the ELF header", cause))?;
    let endian = if platform.big_endian { Endianness::Big } else { Endianness::Little };
    let allowance = Cell::new(bytes.len().saturating_mul(MOST_EXPANSION));
    let file = File { bytes, header, endian, allowance };
    let contents = match header.e_type(endian) {
        elf::ET_EXEC => Contents::Executable(file.executable()?),
        elf::ET_REL => Contents::Relocatable(file.relocatable(platform.architecture)?),
        _ => {
            return Err(error("in the ELF header", "this is neither a static executable nor an object file"));
        }
    };
    Ok((platform, contents))
}

struct File<'f> {
    bytes: &'f [u8],
    header: &'f Header,
    endian: Endianness,
    /// How many more bytes may be copied.
    allowance: Cell<usize>,
}

fn error(place: impl Display, cause: impl Display) -> ElfError {
    ElfError { place: place.to_string(), cause: cause.to_string() }
}

impl<'f> File<'f> {
    fn sections(&self) -> Result<SectionTable<'f, Header>, ElfError> {
        let offset = self.header.e_shoff(self.endian);
        let sections = self.header.sections(self.endian, self.bytes);
        sections.map_err(|cause| self.malformed(format_args!("in the section headers at {offset:#x}"), cause))
    }

    fn symbols(&self, sections: &SectionTable<'f, Header>) -> Result<SymbolTable<'f, Header>, ElfError> {
        let symbols = sections.symbols(self.endian, self.bytes, elf::SHT_SYMTAB);
        symbols.map_err(|cause| self.malformed("in the symbol table", cause))
    }

    /// The size helps the reader to see that the file was cut short.
    fn malformed(&self, place: impl Display, cause: impl Display) -> ElfError {
        error(place, format_args!("{cause} (the file has {:#x} bytes)", self.bytes.len()))
    }

    fn spend(&self, size: usize) -> Result<(), ElfError> {
        let left = self.allowance.get().checked_sub(size);
        left.map(|left| self.allowance.set(left))
            .ok_or_else(|| error("in its tables", "too many parts overlap"))
    }

    fn copy(&self, bytes: &[u8]) -> Result<Vec<u8>, ElfError> {
        self.spend(bytes.len()).map(|()| bytes.to_vec())
    }

    /// Control characters are replaced, since names end up on terminals.
    fn name(&self, name: object::Result<&[u8]>, place: impl Display) -> Result<String, ElfError> {
        let name = name.map_err(|cause| self.malformed(place, cause))?;
        self.spend(name.len())?;
        Ok(String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}"))
    }
}

fn symbol_kind(symbol: &elf::Sym32<Endianness>) -> SymbolKind {
    match symbol.st_type() {
        elf::STT_FUNC => SymbolKind::Function,
        elf::STT_OBJECT => SymbolKind::Data,
        _ => SymbolKind::Unknown,
    }
}
