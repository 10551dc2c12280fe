//! A static executable's segments and symbols.

use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{Endianness, elf};

use super::{ElfError, File, error, symbol_kind};
use crate::image::{Image, PlacedSymbol, Segment, Symbols};
use crate::memory::Permissions;

/// Linux has a like limit.
const MOST_PROGRAM_HEADERS: usize = 128;

impl File<'_> {
    pub(super) fn executable(&self) -> Result<Image, ElfError> {
        let (endian, table_offset) = (self.endian, self.header.e_phoff(self.endian));
        let place = format!("in the program headers at {table_offset:#x}");
        let headers =
            self.header.program_headers(endian, self.bytes).map_err(|it| self.malformed(&place, it))?;
        if headers.len() > MOST_PROGRAM_HEADERS {
            return Err(error(place, format_args!("there are more than {MOST_PROGRAM_HEADERS}")));
        }
        let mut image = Image { entry: Some(self.header.e_entry(endian)), ..Image::default() };
        for (index, header) in headers.iter().enumerate() {
            match header.p_type(endian) {
                elf::PT_INTERP => {
                    return Err(error(
                        format_args!("in segment {index}"),
                        "the program must be linked statically",
                    ));
                }
                elf::PT_LOAD => image.segments.push(self.segment(index, header)?),
                _ => continue,
            }
            let offset = table_offset.wrapping_sub(header.p_offset(endian));
            if offset < header.p_filesz(endian) {
                image.program_headers = Some((header.p_vaddr(endian) + offset, headers.len() as u32));
            }
        }
        image.symbols = Symbols::new(self.placed_symbols()?, &image.segments);
        Ok(image)
    }

    fn segment(&self, index: usize, header: &elf::ProgramHeader32<Endianness>) -> Result<Segment, ElfError> {
        let endian = self.endian;
        let (address, size, flags) = (header.p_vaddr(endian), header.p_memsz(endian), header.p_flags(endian));
        let place = format!("in segment {index} at {:#x}", header.p_offset(endian));
        let bytes =
            header.data(endian, self.bytes).map_err(|()| self.malformed(&place, "it runs past the end"))?;
        if bytes.len() > size as usize || address.checked_add(size).is_none() {
            return Err(error(place, "its size in memory is too small or too large"));
        }
        let [read, write, execute] = [elf::PF_R, elf::PF_W, elf::PF_X].map(|flag| flags & flag != 0);
        Ok(Segment {
            address,
            size,
            bytes: self.copy(bytes)?,
            permissions: Permissions { read, write, execute },
        })
    }

    fn placed_symbols(&self) -> Result<Vec<PlacedSymbol>, ElfError> {
        let (endian, table) = (self.endian, self.symbols(&self.sections()?)?);
        let has_address = |it: &elf::Sym32<_>| !matches!(it.st_type(), elf::STT_FILE | elf::STT_TLS);
        let symbols =
            table.enumerate().filter(|(_, symbol)| has_address(symbol) && !symbol.is_undefined(endian));
        let placed = symbols.map(|(index, symbol)| {
            Ok(PlacedSymbol {
                name: self.name(table.symbol_name(endian, symbol), format_args!("in symbol {index}"))?,
                address: symbol.st_value(endian),
                size: symbol.st_size(endian),
                kind: symbol_kind(symbol),
                is_local: symbol.is_local(),
            })
        });
        placed.collect()
    }
}
