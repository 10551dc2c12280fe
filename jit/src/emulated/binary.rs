//! Machine code that someone else has made: assembly, an object file or a static executable.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use sedge_emulators::elf::Contents;
use sedge_emulators::image::PlacedSymbol;
use sedge_emulators::{Image, link};
use sedge_ir::text::symbol_name;
use sedge_isa::object::{Binding, Definition, Object, SymbolKind};

use super::leases::Lease;
use super::loader::{Entry, Space};
use crate::callable::Callable;
use crate::diagnostic::Text;
use crate::instance::Instance;
use crate::module::{Export, ExportKind};
use crate::source::Import;
use crate::{Engine, Error, Module, Source, machine};

impl Engine {
    /// Takes machine code that has been read already, which saves time where many engines use it.
    pub fn read_image(&self, image: &machine::Image) -> Result<Source, Error> {
        let (own, other) = (self.target(), image.target());
        if own != other {
            return Err(image.refuse(format_args!("it is for {other}, and not for {own}")));
        }
        let mut source = Source::from_verified(self, Arc::default(), None);
        source.image = Some(Arc::new(image.clone()));
        Ok(source)
    }

    pub(crate) fn read_elf(&self, path: &Path) -> Result<Source, Error> {
        self.read_image(&machine::Image::read(path)?)
    }

    pub(crate) fn assemble(&self, text: Text) -> Result<Source, Error> {
        let mut source =
            self.read_image(&machine::Image::assemble(self.target(), &text.name, &text.contents)?)?;
        source.text = Some(Arc::new(text));
        Ok(source)
    }
}

impl machine::Image {
    pub(crate) fn object(&self) -> Result<Object, Error> {
        match &self.contents {
            Contents::Relocatable(object) => Ok(object.clone()),
            Contents::Executable(_) => Err(self.refuse("it is an executable already")),
        }
    }

    pub(crate) fn refuse(&self, cause: impl Display) -> Error {
        Error::invalid(format!("{}: {cause}", self.name))
    }

    /// Links it into the source's engine, and runs its constructors.
    pub(crate) fn define(&self, source: &Source) -> Result<Module, Error> {
        let emulated = source.engine.emulated()?;
        let (image, lease, callees) = emulated.with_space(|space| self.load(source, space, Space::entry))?;
        let export =
            |kind, address: u32| Export { kind, address: Some(address as usize), id: 0, text_offset: None };
        let exported = image.symbols.iter().filter(|symbol| !symbol.is_local);
        let exports = exported.map(|it| (it.name.as_str().into(), export(kind_of(&image, it), it.address)));
        let [constructors, destructors] = [&image.constructors, &image.destructors].map(|list| {
            list.iter().map(|&address| (&*self.name, export(ExportKind::Untyped, address))).collect()
        });

        let mut instance = Instance::default();
        instance._hold = Some(Box::new(lease));
        instance.callees = callees;
        Module::start(source, instance, exports.collect(), [constructors, destructors])
    }

    /// Also gives the functions that it imports.
    pub(super) fn load(
        &self,
        source: &Source,
        space: &mut Space,
        entry: Entry,
    ) -> Result<(Image, Lease, Vec<Arc<Callable>>), Error> {
        let mut object = match &self.contents {
            Contents::Relocatable(object) => object.clone(),
            Contents::Executable(image) => {
                let lease = space.load_executable(image).map_err(|cause| self.refuse(cause))?;
                return Ok((image.clone(), lease, Vec::new()));
            }
        };
        let mut callees = Vec::new();
        for id in link::imports(&object) {
            let name = &object[id].name;
            let refuse = |cause| self.refuse(format_args!("{} {cause}", symbol_name(name)));
            let import = match source.find_named(name).map_err(refuse)? {
                Some(import) => import,
                None if object[id].binding == Binding::Weak => Import::Checked(0),
                None => return Err(source.unknown(name)),
            };
            callees.extend(import.callable().cloned());
            if let Some(address) = space.import_address(&import, entry)? {
                object[id].definition = Definition::Absolute(address.into());
            }
        }
        let (linked, lease) =
            space.load_object(&source.engine, object).map_err(|cause| self.refuse(cause))?;
        Ok((linked.image, lease, callees))
    }
}

/// A label that says nothing of itself is a function if it is in code.
fn kind_of(image: &Image, symbol: &PlacedSymbol) -> ExportKind {
    let is_in_code = image.segments.iter().any(|it| it.permissions.execute && it.contains(symbol.address));
    match is_in_code && symbol.kind != SymbolKind::Data {
        true => ExportKind::Untyped,
        false => ExportKind::Data { size: symbol.size.into(), is_constant: false },
    }
}
