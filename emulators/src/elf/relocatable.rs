//! An object file's loaded sections, with their symbols and relocations.

use object::read::elf::{Rela, SectionHeader, SectionTable, Sym};
use object::{Endianness, elf};
use sedge_isa::object::{Architecture, Binding, Definition, Object, Relocation};
use sedge_isa::object::{Section, SectionId, SectionKind, Symbol, SymbolId};

use super::{ElfError, File, Header, error, symbol_kind};

type Sections<'f> = SectionTable<'f, Header>;

/// Padding takes memory, though it takes no room in the file.
const MOST_ALIGN: u32 = 1 << 20;
/// The indices that a processor defines. Hexagon's are for small common symbols.
const SMALL_COMMON: std::ops::RangeInclusive<u16> = elf::SHN_LOPROC..=elf::SHN_HIPROC;

impl<'f> File<'f> {
    pub(super) fn relocatable(&self, architecture: Architecture) -> Result<Object, ElfError> {
        let (sections, mut object) = (self.sections()?, Object::new(architecture));
        let mut ids = Vec::new();
        for (index, header) in sections.iter().enumerate() {
            let name =
                self.name(sections.section_name(self.endian, header), format_args!("in section {index}"))?;
            let section = self.section(name, header)?;
            ids.push(section.is_some().then_some(SectionId(object.sections.len() as u32)));
            object.sections.extend(section);
        }
        self.add_symbols(&sections, &ids, &mut object)?;
        for header in sections.iter() {
            if matches!(header.sh_type(self.endian), elf::SHT_RELA | elf::SHT_REL)
                && let Some(&Some(id)) = ids.get(header.sh_info(self.endian) as usize)
            {
                let relocations = self.relocations(header, &object[id].name, object.symbols.len())?;
                object[id].relocations.extend(relocations);
            }
        }
        object.convert_old_hooks();
        Ok(object)
    }

    fn section(
        &self,
        name: String,
        header: &elf::SectionHeader32<Endianness>,
    ) -> Result<Option<Section>, ElfError> {
        let has = |flag| header.sh_flags(self.endian) & flag != 0;
        let place = format!("in section {name} at {:#x}", header.sh_offset(self.endian));
        let kind = match header.sh_type(self.endian) {
            _ if !has(elf::SHF_ALLOC) => return Ok(None),
            _ if has(elf::SHF_TLS) => {
                return Err(error(place, "only an executable can have thread-local data"));
            }
            elf::SHT_NOBITS => SectionKind::Zeroed,
            elf::SHT_INIT_ARRAY => SectionKind::Constructors,
            elf::SHT_FINI_ARRAY => SectionKind::Destructors,
            _ if has(elf::SHF_EXECINSTR) => SectionKind::Code,
            _ if has(elf::SHF_WRITE) => SectionKind::Variable,
            _ => SectionKind::Constant,
        };
        let align = alignment(header.sh_addralign(self.endian), &place)?;
        let bytes =
            self.copy(header.data(self.endian, self.bytes).map_err(|it| self.malformed(&place, it))?)?;
        let zeros = u64::from(header.sh_size(self.endian)) - bytes.len() as u64;
        Ok(Some(Section { name, kind, align, bytes, zeros, relocations: Vec::new() }))
    }

    /// Every symbol keeps its index.
    fn add_symbols(
        &self,
        sections: &Sections<'f>,
        ids: &[Option<SectionId>],
        object: &mut Object,
    ) -> Result<(), ElfError> {
        let (endian, table) = (self.endian, self.symbols(sections)?);
        for (index, symbol) in table.enumerate() {
            let place = format!("in symbol {index}");
            let name = self.name(table.symbol_name(endian, symbol), &place)?;
            let (value, size) = (symbol.st_value(endian), symbol.st_size(endian).into());
            let mut binding = match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            };
            let section =
                table.symbol_section(endian, symbol, index).map_err(|it| self.malformed(&place, it))?;
            let definition = match section.map(|section| ids.get(section.0)) {
                Some(Some(&Some(section))) => Definition::InSection { section, offset: value.into() },
                Some(None) => return Err(error(place, "its section does not exist")),
                None if symbol.is_common(endian) || SMALL_COMMON.contains(&symbol.st_shndx(endian)) => {
                    binding = Binding::Weak;
                    let section = object.add_section(".bss", SectionKind::Zeroed);
                    let offset = object[section].append_zeros(size, alignment(value, &place)?);
                    Definition::InSection { section, offset }
                }
                None if index.0 == 0 || symbol.is_absolute(endian) => Definition::Absolute(value.into()),
                None | Some(Some(None)) => Definition::Undefined,
            };
            object.add_symbol(Symbol { name, binding, kind: symbol_kind(symbol), definition, size });
        }
        Ok(())
    }

    fn relocations(
        &self,
        header: &elf::SectionHeader32<Endianness>,
        section: &str,
        symbol_count: usize,
    ) -> Result<Vec<Relocation>, ElfError> {
        let (endian, place) = (self.endian, format!("in the relocations for {section}"));
        let table = header.rela(endian, self.bytes).map_err(|cause| self.malformed(&place, cause))?;
        let (entries, _) = table.ok_or_else(|| error(&place, "they have no addends"))?;
        self.spend(size_of_val(entries))?;
        let relocation = |entry: &elf::Rela32<Endianness>| match entry.r_sym(endian) {
            symbol if symbol as usize >= symbol_count => {
                Err(error(&place, format_args!("there is no symbol {symbol}")))
            }
            symbol => Ok(Relocation {
                offset: Rela::r_offset(entry, endian).into(),
                kind: entry.r_type(endian),
                symbol: SymbolId(symbol),
                addend: Rela::r_addend(entry, endian).into(),
            }),
        };
        // Type 0 does nothing, on every machine.
        entries.iter().filter(|entry| entry.r_type(endian) != 0).map(relocation).collect()
    }
}

fn alignment(field: u32, place: &str) -> Result<u64, ElfError> {
    match field.max(1) {
        align @ ..=MOST_ALIGN if align.is_power_of_two() => Ok(align.into()),
        align => {
            Err(error(place, format_args!("the alignment {align} is not a power of two up to {MOST_ALIGN}")))
        }
    }
}
