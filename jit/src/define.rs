//! Turns a [`Source`] into a [`Module`].

use std::borrow::Cow;
use std::sync::Arc;

use sedge_ir::verify::verify_safe;
use sedge_ir::{Symbol, SymbolKind, space};

use crate::inspect::is_export;
use crate::instance::Instance;
use crate::module::{Export, ExportKind};
use crate::source::{Import, Imports};
use crate::{Error, Module, Signature, Source, Target};

/// A module of IR in its target's memory, of which nothing has run.
pub(crate) struct Placed {
    pub instance: Instance,
    id: u64,
    /// Of each symbol.
    pub addresses: Vec<usize>,
}

impl Source {
    /// Compiles and links the module, and runs its constructors.
    ///
    /// On the host it refuses what it cannot show to be safe: any access to memory, a call that passes a
    /// pointer or goes through one, and an import of which only the address is known.
    pub fn define(&self) -> Result<Module, Error> {
        let imports = self.resolve()?;
        self.require_safety(&imports)?;
        self.instantiate(&imports)
    }

    /// The same without those refusals.
    ///
    /// # Safety
    /// The constructors, the destructors and each exported function that takes no pointer must be sound to
    /// call in any order, from any threads, with any arguments. Each import must be what it is declared to be.
    /// Whatever is written into the module's [data](Module::data) must leave all that true.
    pub unsafe fn define_unchecked(&self) -> Result<Module, Error> {
        self.instantiate(&self.resolve()?)
    }

    pub(crate) fn require_safety(&self, imports: &Imports) -> Result<(), Error> {
        if self.engine.guest().is_some() {
            return Ok(());
        }
        for (symbol, declared) in &self.module.symbols {
            if let Some(Import::Unchecked(_)) = imports.get(&symbol) {
                return Err(self.refuse(declared, "is unsafe: only its address is known"));
            }
        }
        let mut definitions = self.module.definitions();
        definitions.try_for_each(|it| verify_safe(&self.module, it)).map_err(|fault| self.explain(fault))
    }

    fn instantiate(&self, imports: &Imports) -> Result<Module, Error> {
        if let Some(image) = &self.image {
            return image.define(self);
        }
        if self.is_ptx {
            return self.engine.simulated()?.define(self);
        }
        let placed = self.with_fuel()?.place(imports)?;
        let named = |symbol| (&*self.module.symbols[symbol].name, self.export(symbol, &placed));
        let symbols = self.module.symbols.iter();
        let exported = symbols.filter(|(_, it)| is_export(it));
        let exports = exported.map(|(symbol, _)| named(symbol)).map(|(name, it)| (name.into(), it)).collect();
        let hooks = [&self.module.constructors, &self.module.destructors]
            .map(|list| list.iter().copied().map(named).collect());
        Module::start(self, placed.instance, exports, hooks)
    }

    /// The same, with payments if the engine has fuel.
    pub(crate) fn with_fuel(&self) -> Result<Cow<'_, Source>, Error> {
        let mut source = Cow::Borrowed(self);
        if self.engine.0.options.fuel.is_some() {
            self.engine.charge_fuel(Arc::make_mut(&mut source.to_mut().module))?;
        }
        Ok(source)
    }

    pub(crate) fn place(&self, imports: &Imports) -> Result<Placed, Error> {
        let (id, mut instance) = (self.engine.new_id(), Instance::default());
        instance.callees = imports.values().filter_map(Import::callable).cloned().collect();
        let addresses = match self.engine.guest() {
            Some(guest) => {
                let loaded =
                    self.engine.exclusively(|| self.as_unit(id, imports, |unit| guest.load(unit)))?;
                instance._hold = loaded.hold;
                loaded.addresses.into_iter().map(|address| address as usize).collect()
            }
            None => {
                let linked = self.link(imports)?;
                let addresses = self.module.symbols.keys().map(|symbol| linked.address(symbol)).collect();
                instance.image = Some(linked.into_resident());
                addresses
            }
        };
        Ok(Placed { instance, id, addresses })
    }

    pub(crate) fn export(&self, symbol: Symbol, placed: &Placed) -> Export {
        let declared = &self.module.symbols[symbol];
        let (place, offset) = match declared.kind {
            SymbolKind::Alias { target, offset } => (&self.module.symbols[target], offset),
            _ => (declared, 0),
        };
        let kind = match place.kind {
            SymbolKind::Function { signature, .. } if offset == 0 => {
                ExportKind::Function(Signature::plain(self.module.signature(signature).clone()))
            }
            _ if place.space == space::SHARED && self.engine.target() == Target::Ptx => ExportKind::PerLaunch,
            SymbolKind::Data(Some(ref data)) if let Ok(skipped) = u64::try_from(offset) => {
                let size = data.size(self.engine.target().layout()).saturating_sub(skipped);
                ExportKind::Data { size, is_constant: !data.mutable }
            }
            _ => ExportKind::Data { size: 0, is_constant: true },
        };
        let address = placed.addresses.get(symbol.as_u32() as usize).copied();
        Export { kind, address, id: placed.id, text_offset: Some(declared.text_offset) }
    }
}
