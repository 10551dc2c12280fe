//! Links an object with start-up code and the routines that it needs, so that it stands alone.

mod elf;
mod layout;

use std::iter;

use sedge_emulators::link::{self, LinkError};
use sedge_emulators::platform::System;
use sedge_emulators::{Image, Platform};
use sedge_isa::object::{Binding, Definition, Object, Relocation, SectionKind, Symbol, SymbolKind};

use super::archive;
use super::loader::not_linked;
use crate::compile::Compilers;
use crate::output::elf::unwritable;
use crate::{Error, Source};

const POINTER: [u8; 4] = [0; 4];

impl Source {
    /// For an emulated target, a static ELF executable that runs `main` and makes Linux's system calls, on
    /// XCore those of XMOS's simulator, and on the SPU those of libspe2. Its imports are Sedge's routines and its small C library.
    pub fn to_executable(&self) -> Result<Vec<u8>, Error> {
        let platform = self.engine.target().platform().ok_or_else(|| self.engine.target().not_emulated())?;
        let main_gives_status = !self.is_ir() || self.main()?.gives_status;
        let (object, compilers) = (self.output_object()?, self.output_compilers()?);
        let image = Linker { source: self, compilers, platform, object }.link(main_gives_status)?;
        elf::write(platform, &image).map_err(unwritable)
    }
}

struct Linker<'a> {
    source: &'a Source,
    compilers: Compilers,
    platform: &'static Platform,
    object: Object,
}

impl Linker<'_> {
    fn link(mut self, main_gives_status: bool) -> Result<Image, Error> {
        let is_start =
            |symbol: &Symbol| symbol.name == "_start" && symbol.definition != Definition::Undefined;
        if !self.object.symbols.iter().any(is_start) {
            self.add_start_up(main_gives_status)?;
        }
        archive::add_routines(&self.source.engine, &self.compilers, &mut self.object, |_| true)?;
        let linked = match self.platform.system {
            System::Linux => layout::link_process(self.platform, &self.object),
            System::Xmos => {
                let memory_size = self.source.engine.0.options.memory.unwrap_or(self.platform.memory_size);
                layout::link_on_chip(self.platform, self.object, memory_size)
            }
            System::Cell => layout::link_in_store(self.platform, self.object),
        };
        linked.map_err(|error| match error {
            LinkError::Undefined(name) => self.source.unknown(&name),
            _ => not_linked(error),
        })
    }

    fn add_start_up(&mut self, main_gives_status: bool) -> Result<(), Error> {
        self.add_list("__sedge_constructors", SectionKind::Constructors);
        self.add_list("__sedge_destructors", SectionKind::Destructors);
        self.add_constant("__sedge_main_gives_status", &[main_gives_status.into()], Vec::new());
        let (system, entry) = match self.platform.system {
            System::Linux => (Some(include_str!("linux.sir")), include_str!("hexagon.s")),
            System::Xmos => (Some(include_str!("xmos.sir")), include_str!("xcore.s")),
            System::Cell => (None, include_str!("spu.s")),
        };
        for text in iter::once(include_str!("start_up.sir")).chain(system) {
            let module = sedge_ir::text::parse(text, self.compilers.machine.layout());
            let module = module.expect("the start-up code is well formed");
            archive::add_module(&self.source.engine, &self.compilers, &mut self.object, &module)?;
        }
        let assembled = sedge_isa::assembler::assemble(self.platform.architecture, entry);
        link::merge(&mut self.object, assembled.expect("the start-up code assembles")).map_err(not_linked)
    }

    /// The functions in the order in which they run, and then a null pointer.
    fn add_list(&mut self, name: &str, kind: SectionKind) {
        let mut pointers = link::listed(&self.object, kind);
        (0..).step_by(POINTER.len()).zip(&mut pointers).for_each(|(offset, field)| field.offset = offset);
        self.add_constant(name, &POINTER.repeat(pointers.len() + 1), pointers);
    }

    fn add_constant(&mut self, name: &str, bytes: &[u8], relocations: Vec<Relocation>) {
        let section = self.object.add_section(".rodata", SectionKind::Constant);
        let offset = self.object[section].append(bytes, POINTER.len() as u64);
        self.object[section].relocations = relocations;
        let (definition, size) = (Definition::InSection { section, offset }, bytes.len() as u64);
        let symbol = Symbol::undefined(name, Binding::Global);
        self.object.add_symbol(Symbol { kind: SymbolKind::Data, definition, size, ..symbol });
    }
}
