//! Compiles a module to a relocatable object.

use object::elf;
use rustc_hash::FxHashMap;
use sedge_ir::text::symbol_name;
use sedge_ir::{Address, Data, DataItem, DataLayout, Error, Linkage, Module, Symbol, SymbolKind, Type};
use sedge_isa::object::{self as model, Binding, Definition, Object, Relocation};
use sedge_isa::object::{SectionId, SectionKind, SymbolId};
use sedge_isel::{Callee, Code, Machine, RelocationKind};

use super::elf::{DataRelocations, Format};
use super::sections::Placement;
use super::unwind;
use crate::Engine;
use crate::compile::{BlockOffsets, Compiled, Compilers, link_name};

/// An object, and the symbol that stands in it for each thing that the module defines or uses.
pub struct Built {
    pub object: Object,
    pub ids: FxHashMap<Callee, SymbolId>,
    pub compiled: Compiled,
}

pub fn compile(engine: &Engine, compilers: &Compilers, module: &Module) -> Result<Built, Error> {
    let (compiled, machine) = (compilers.compile(engine, module)?, compilers.machine);
    let architecture = machine.architecture().expect("text has no object file");
    let mut builder = Builder {
        object: Object::new(architecture),
        relocations: Format::of(architecture).relocations,
        module,
        machine,
        layout: machine.layout(),
        blocks: compiled.block_offsets(),
        ids: FxHashMap::default(),
    };
    compiled.functions.iter().for_each(|(callee, code)| builder.add_function(*callee, code));
    builder.add_data_and_aliases()?;
    compiled.functions.iter().for_each(|(callee, code)| builder.relocate_function(*callee, code));
    for (symbol, declared) in &module.symbols {
        if let SymbolKind::Data(Some(data)) = &declared.kind {
            builder.relocate_data(symbol, data)?;
        }
    }
    builder.add_array(".init_array", SectionKind::Constructors, module.constructors.iter());
    builder.add_array(".fini_array", SectionKind::Destructors, module.destructors.iter().rev());
    builder.pad_sections();
    builder.add_unwind_table(&compiled.functions);
    Ok(Built { object: builder.object, ids: builder.ids, compiled })
}

struct Builder<'m> {
    object: Object,
    relocations: DataRelocations,
    module: &'m Module,
    machine: Machine,
    layout: DataLayout,
    blocks: BlockOffsets,
    ids: FxHashMap<Callee, SymbolId>,
}

/// A section, and an offset in it.
type Place = (SectionId, u64);

impl Builder<'_> {
    fn add_function(&mut self, callee: Callee, code: &Code) {
        let text = self.section(".text", SectionKind::Code);
        let align = code.align.bytes().into();
        self.pad_section(text, align);
        let offset = self.object[text].append(&code.bytes, align);
        self.define(callee, model::SymbolKind::Function, (text, offset), code.bytes.len() as u64);
    }

    fn add_data_and_aliases(&mut self) -> Result<(), Error> {
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Data(Some(data)) = &declared.kind {
                let place = self
                    .append_data(symbol, data)
                    .ok_or_else(|| self.refuse(symbol, "makes the data too large"))?;
                self.define(Callee::Symbol(symbol), model::SymbolKind::Data, place, data.size(self.layout));
            }
        }
        for (symbol, declared) in &self.module.symbols {
            if let SymbolKind::Alias { target, offset } = declared.kind {
                let model::Symbol { kind, size, .. } = self.object[self.ids[&Callee::Symbol(target)]];
                let place = self.place(Address::Symbol { symbol: target, offset });
                self.define(Callee::Symbol(symbol), kind, place, size.saturating_sub(offset as u64));
            }
        }
        Ok(())
    }

    /// `None` if the section would outgrow what code can reach.
    fn append_data(&mut self, symbol: Symbol, data: &Data) -> Option<Place> {
        let Placement { section, kind, align, .. } = Placement::of(self.machine, self.module, symbol, data);
        // Empty data still has an address of its own.
        let (size, align) = (data.size(self.layout).max(1), align.into());
        let section = self.section(section, kind);
        i32::try_from(self.object[section].size().saturating_add(size)).ok()?;
        if kind == SectionKind::Zeroed {
            return Some((section, self.object[section].append_zeros(size, align)));
        }
        let mut bytes = vec![0; size as usize];
        data.write_constants(self.layout, &mut bytes);
        Some((section, self.object[section].append(&bytes, align)))
    }

    fn relocate_function(&mut self, callee: Callee, code: &Code) {
        let (section, start) = self.start(callee);
        for relocation in &code.relocations {
            let kind = match relocation.kind {
                RelocationKind::Relative32 => elf::R_X86_64_PC32,
                RelocationKind::Call32 => elf::R_X86_64_PLT32,
                RelocationKind::Indirect32 => elf::R_X86_64_GOTPCREL,
                RelocationKind::Elf(kind) => kind,
                RelocationKind::Name => unreachable!("text has no object file"),
            };
            let field = (section, start + u64::from(relocation.offset));
            self.relocate(field, kind, (relocation.target, relocation.addend.into()));
        }
    }

    fn relocate_data(&mut self, symbol: Symbol, data: &Data) -> Result<(), Error> {
        let (section, start) = self.start(Callee::Symbol(symbol));
        for (offset, item) in data.placed_items(self.layout) {
            let field = (section, start + offset);
            match *item {
                DataItem::Pointer(address) => self.point(field, self.target(address)),
                DataItem::Difference { ty, to, from } => {
                    self.difference(field, ty, to, from).ok_or_else(|| {
                        self.refuse(symbol, "holds a difference between two sections that ELF cannot express")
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
            let bytes = &mut self.object[section].bytes[offset as usize..][..ty.bytes() as usize];
            self.layout.byte_order.write(to_offset.wrapping_sub(from_offset), bytes);
            return Some(());
        }
        let kind = match ty {
            _ if from_section != section => return None,
            Type::I32 => self.relocations.distance_32,
            _ => self.relocations.distance_64?,
        };
        let (target, addend) = self.target(to);
        self.relocate(field, kind, (target, addend + offset.wrapping_sub(from_offset) as i64));
        Some(())
    }

    fn add_array<'s>(&mut self, name: &str, kind: SectionKind, functions: impl Iterator<Item = &'s Symbol>) {
        let pointer = vec![0; self.layout.size_of(Type::PTR) as usize];
        for &function in functions {
            let section = self.section(name, kind);
            let offset = self.object[section].append(&pointer, pointer.len() as u64);
            self.point((section, offset), (Callee::Symbol(function), 0));
        }
    }

    fn pad_sections(&mut self) {
        for section in (0..self.object.sections.len() as u32).map(SectionId) {
            self.pad_section(section, self.object[section].align);
        }
    }

    /// The SPU's assemblers fill the gaps in a section with instructions, and end it at a multiple of its alignment.
    #[cfg_attr(not(feature = "spu"), expect(unused_variables))]
    fn pad_section(&mut self, section: SectionId, align: u64) {
        #[cfg(feature = "spu")]
        if let Machine::Spu(_) = self.machine {
            sedge_isa::spu::pad_section(&mut self.object[section], align);
        }
    }

    fn add_unwind_table(&mut self, functions: &[(Callee, Code)]) {
        let (Some(entry), Some(&(first, _))) = (self.machine.unwind_entry(), functions.first()) else {
            return;
        };
        let placed: Vec<_> = functions.iter().map(|(callee, code)| (self.start(*callee).1, code)).collect();
        let (text, _) = self.start(first);
        unwind::add_section(
            &mut self.object,
            entry.into(),
            (text, self.relocations.distance_32),
            placed.into_iter(),
        );
    }

    fn section(&mut self, name: &str, kind: SectionKind) -> SectionId {
        let known = self.object.sections.iter().position(|section| section.name == name);
        known.map_or_else(|| self.object.add_section(name, kind), |index| SectionId(index as u32))
    }

    fn point(&mut self, field: Place, target: (Callee, i64)) {
        self.relocate(field, self.relocations.pointer, target);
    }

    fn relocate(&mut self, (section, offset): Place, kind: u32, (target, addend): (Callee, i64)) {
        let symbol = self.id(target);
        self.object[section].relocations.push(Relocation { offset, kind, symbol, addend });
    }

    fn define(&mut self, callee: Callee, kind: model::SymbolKind, (section, offset): Place, size: u64) {
        let definition = Definition::InSection { section, offset };
        let symbol = model::Symbol { kind, size, definition, ..self.undefined(callee) };
        self.ids.insert(callee, self.object.add_symbol(symbol));
    }

    /// Imports are added as they are used. The C library's functions may be the module's symbols too.
    fn id(&mut self, callee: Callee) -> SymbolId {
        if let Some(&id) = self.ids.get(&callee) {
            return id;
        }
        let import = self.undefined(callee);
        let namesake = matches!(callee, Callee::Library(_)).then(|| {
            self.module.symbols.iter().find(|(_, it)| it.linkage != Linkage::Local && *it.name == import.name)
        });
        let id = match namesake.flatten() {
            Some((symbol, _)) => self.id(Callee::Symbol(symbol)),
            None => self.object.add_symbol(import),
        };
        self.ids.insert(callee, id);
        id
    }

    fn undefined(&self, callee: Callee) -> model::Symbol {
        let binding = match callee {
            Callee::Symbol(symbol) => match self.module.symbols[symbol].linkage {
                Linkage::Local => Binding::Local,
                Linkage::Global => Binding::Global,
                Linkage::Weak => Binding::Weak,
            },
            Callee::Routine(_) => Binding::Local,
            Callee::Library(_) | Callee::TrapHandler | Callee::PollHandler => Binding::Global,
        };
        model::Symbol::undefined(link_name(self.module, callee), binding)
    }

    fn refuse(&self, symbol: Symbol, cause: &str) -> Error {
        let declared = &self.module.symbols[symbol];
        Error::at(declared.text_offset, format!("{} {cause}", symbol_name(&declared.name)))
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
        match self.object[self.ids[&defined]].definition {
            Definition::InSection { section, offset } => (section, offset),
            _ => unreachable!("the symbol is defined"),
        }
    }
}
