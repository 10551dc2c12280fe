//! Writes a compiled module as a relocatable ELF file.

use object::write::{self, Object, Relocation, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind};
use object::{SymbolFlags, SymbolScope, elf};
use rustc_hash::FxHashMap;
use sedge_ir::text::symbol_name;
use sedge_ir::{Address, Data, DataItem, DataLayout, Error, Linkage, Module, Symbol, SymbolKind, Type};
use sedge_isel::{Callee, Code, Machine, RelocationKind};

use super::{DataSection, link_name};
use crate::compile::{BlockOffsets, Compiled};

pub fn write(module: &Module, compiled: &Compiled, machine: Machine) -> Result<Vec<u8>, Error> {
    assert!(matches!(machine, Machine::X86_64(_)));
    let mut writer = Writer {
        object: Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little),
        module,
        layout: machine.layout(),
        blocks: compiled.block_offsets(),
        ids: FxHashMap::default(),
    };
    compiled.functions.iter().for_each(|(callee, code)| writer.add_function(*callee, code));
    writer.add_data_and_aliases();
    compiled.functions.iter().for_each(|(callee, code)| writer.relocate_function(*callee, code));
    for (symbol, declared) in &module.symbols {
        if let SymbolKind::Data(Some(data)) = &declared.kind {
            writer.relocate_data(symbol, data)?;
        }
    }
    writer.add_array(".init_array", elf::SHT_INIT_ARRAY, module.constructors.iter());
    // The loader runs this array backwards.
    writer.add_array(".fini_array", elf::SHT_FINI_ARRAY, module.destructors.iter().rev());
    // Without this section, linkers make the stack executable.
    writer.object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    writer.object.write().map_err(|error| Error::at(0, format!("the object file cannot be written: {error}")))
}

struct Writer<'m> {
    object: Object<'static>,
    module: &'m Module,
    layout: DataLayout,
    blocks: BlockOffsets,
    ids: FxHashMap<Callee, SymbolId>,
}

/// A section, and an offset in it.
type Place = (SectionId, u64);

impl Writer<'_> {
    fn add_function(&mut self, callee: Callee, code: &Code) {
        let text = self.object.section_id(StandardSection::Text);
        let offset = self.object.append_section_data(text, &code.bytes, code.align.bytes().into());
        self.define(callee, object::SymbolKind::Text, (text, offset), code.bytes.len() as u64);
    }

    fn add_data_and_aliases(&mut self) {
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Data(Some(data)) = &declared.kind {
                let place = self.append_data(data);
                self.define(Callee::Symbol(symbol), object::SymbolKind::Data, place, data.size(self.layout));
            }
        }
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Alias { target, offset } = declared.kind {
                let &write::Symbol { kind, size, .. } = self.object.symbol(self.ids[&Callee::Symbol(target)]);
                let place = self.place(Address::Symbol { symbol: target, offset });
                self.define(Callee::Symbol(symbol), kind, place, size.saturating_sub(offset as u64));
            }
        }
    }

    fn append_data(&mut self, data: &Data) -> Place {
        // Empty data still has an address of its own.
        let (size, align) = (data.size(self.layout).max(1), data.align.bytes().into());
        let standard = match DataSection::of(data) {
            DataSection::Constant => StandardSection::ReadOnlyData,
            DataSection::Relocated => StandardSection::ReadOnlyDataWithRel,
            DataSection::Variable => StandardSection::Data,
            DataSection::Zeroed => StandardSection::UninitializedData,
        };
        let section = self.object.section_id(standard);
        if standard == StandardSection::UninitializedData {
            return (section, self.object.append_section_bss(section, size, align));
        }
        let mut bytes = vec![0; size as usize];
        data.write_constants(self.layout, &mut bytes);
        (section, self.object.append_section_data(section, &bytes, align))
    }

    fn relocate_function(&mut self, callee: Callee, code: &Code) {
        let (section, start) = self.start(callee);
        for relocation in &code.relocations {
            let r_type = match relocation.kind {
                RelocationKind::Relative32 => elf::R_X86_64_PC32,
                RelocationKind::Call32 => elf::R_X86_64_PLT32,
                RelocationKind::Indirect32 => elf::R_X86_64_GOTPCREL,
                RelocationKind::Elf(number) => number,
            };
            let field = (section, start + u64::from(relocation.offset));
            self.relocate(field, r_type, (relocation.target, relocation.addend.into()));
        }
    }

    fn relocate_data(&mut self, symbol: Symbol, data: &Data) -> Result<(), Error> {
        let (section, start) = self.start(Callee::Symbol(symbol));
        for (offset, item) in data.placed_items(self.layout) {
            let field = (section, start + offset);
            match *item {
                DataItem::Pointer(address) => self.relocate(field, elf::R_X86_64_64, self.target(address)),
                DataItem::Difference { ty, to, from } => {
                    self.difference(field, ty, to, from).ok_or_else(|| {
                        let declared = &self.module.symbols[symbol];
                        let cause = "holds a difference between two other sections, which ELF cannot express";
                        Error::at(declared.text_offset, format!("{} {cause}", symbol_name(&declared.name)))
                    })?
                }
                DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => {}
            }
        }
        Ok(())
    }

    /// `from` must share a section with `to`, which makes a constant, or with the field, which makes a distance.
    fn difference(&mut self, field: Place, ty: Type, to: Address, from: Address) -> Option<()> {
        let ((to_section, to_offset), (from_section, from_offset)) = (self.place(to), self.place(from));
        let (section, offset) = field;
        if from_section == to_section {
            let bytes =
                &mut self.object.section_mut(section).data_mut()[offset as usize..][..ty.bytes() as usize];
            self.layout.byte_order.write(to_offset.wrapping_sub(from_offset), bytes);
        } else if from_section == section {
            let (target, addend) = self.target(to);
            let r_type = if ty == Type::I32 { elf::R_X86_64_PC32 } else { elf::R_X86_64_PC64 };
            self.relocate(field, r_type, (target, addend + offset.wrapping_sub(from_offset) as i64));
        } else {
            return None;
        }
        Some(())
    }

    fn add_array<'s>(
        &mut self,
        name: &str,
        sh_type: u32,
        functions: impl ExactSizeIterator<Item = &'s Symbol>,
    ) {
        if functions.len() == 0 {
            return;
        }
        let section = self.object.add_section(Vec::new(), name.into(), SectionKind::Elf(sh_type));
        let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE).into();
        self.object.section_mut(section).flags = object::SectionFlags::Elf { sh_flags };
        let pointer = vec![0; self.layout.size_of(Type::PTR) as usize];
        for &function in functions {
            let offset = self.object.append_section_data(section, &pointer, pointer.len() as u64);
            self.relocate((section, offset), elf::R_X86_64_64, (Callee::Symbol(function), 0));
        }
    }

    fn relocate(&mut self, (section, offset): Place, r_type: u32, (target, addend): (Callee, i64)) {
        let relocation =
            Relocation { offset, symbol: self.id(target), addend, flags: RelocationFlags::Elf { r_type } };
        self.object
            .add_relocation(section, relocation)
            .expect("ELF takes any relocation that is given by number");
    }

    fn define(&mut self, callee: Callee, kind: object::SymbolKind, (section, value): Place, size: u64) {
        let symbol = write::Symbol {
            kind,
            value,
            size,
            section: SymbolSection::Section(section),
            ..self.undefined(callee)
        };
        self.ids.insert(callee, self.object.add_symbol(symbol));
    }

    /// Imports are added as they are used. The C library's functions may be the module's imports too.
    fn id(&mut self, callee: Callee) -> SymbolId {
        if let Some(&id) = self.ids.get(&callee) {
            return id;
        }
        let import = self.undefined(callee);
        let same_name = self.object.symbol_id(&import.name).filter(|&id| !self.object.symbol(id).is_local());
        let id = same_name.unwrap_or_else(|| self.object.add_symbol(import));
        self.ids.insert(callee, id);
        id
    }

    fn undefined(&self, callee: Callee) -> write::Symbol {
        let linkage = match callee {
            Callee::Symbol(symbol) => self.module.symbols[symbol].linkage,
            Callee::Routine(_) => Linkage::Local,
            Callee::Library(_) | Callee::TrapHandler => Linkage::Global,
        };
        write::Symbol {
            name: link_name(self.module, callee).into(),
            value: 0,
            size: 0,
            // An undefined symbol is written without a type, whatever its kind.
            kind: object::SymbolKind::Text,
            scope: if linkage == Linkage::Local { SymbolScope::Compilation } else { SymbolScope::Dynamic },
            weak: linkage == Linkage::Weak,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        }
    }

    fn target(&self, address: Address) -> (Callee, i64) {
        let (symbol, offset) = self.blocks.resolve(address);
        (Callee::Symbol(symbol), offset)
    }

    /// Where an address is, if the module defines it.
    fn place(&self, address: Address) -> Place {
        let (callee, offset) = self.target(address);
        let (section, start) = self.start(callee);
        (section, start.wrapping_add_signed(offset))
    }

    fn start(&self, defined: Callee) -> Place {
        let symbol = self.object.symbol(self.ids[&defined]);
        (symbol.section.id().expect("the symbol is defined"), symbol.value)
    }
}
