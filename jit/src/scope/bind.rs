//! Decides what each name of a module will stand for in a scope, and changes nothing yet.

use sedge_ir::{self as ir, Linkage, Symbol, SymbolData, SymbolKind, space};

use super::{Entry, Scope};
use crate::callable::Kind;
use crate::handle::Handle;
use crate::inspect::is_export;
use crate::instance::Body;
use crate::source::{Import, Imports};
use crate::{Data, Error, Func, Signature, Source, Target};

/// What is done with a definition that does not fit what has its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    Refuse,
    Shadow,
}

/// Something that a module exports.
pub struct Export {
    pub symbol: Symbol,
    pub place: Place,
    pub change: Change,
}

pub enum Place {
    Func(Func),
    Data(Data),
}

/// In the order in which the changes are made, so that running code meets nothing that is still to come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    New,
    /// The function was only declared.
    First,
    Refill,
    Redefine,
    /// The definition is weak, and gives way.
    Nothing,
}

pub struct Bindings {
    pub imports: Imports,
    pub exports: Vec<Export>,
    /// What the scope will gain.
    pub entries: Vec<(Box<str>, Entry)>,
}

struct Binder<'a> {
    scope: &'a Scope,
    source: &'a Source,
    misfit: Misfit,
    entries: Vec<(Box<str>, Entry)>,
}

pub fn bind(scope: &Scope, source: &Source, misfit: Misfit) -> Result<Bindings, Error> {
    let mut binder = Binder { scope, source, misfit, entries: Vec::new() };
    let imports = source.resolve_by(|declared| binder.import(declared))?;
    let mut exports = Vec::new();
    for (symbol, declared) in
        source.module.symbols.iter().filter(|(_, it)| is_export(it) && is_in_reach(source, it))
    {
        let (place, change) = binder.export(declared)?;
        exports.push(Export { symbol, place, change });
    }
    exports.sort_by_key(|export| export.change);
    Ok(Bindings { imports, exports, entries: binder.entries })
}

impl Place {
    pub fn callable(&self) -> &Handle {
        match self {
            Place::Func(func) => &func.callable,
            Place::Data(data) => &data.callable,
        }
    }
}

impl Binder<'_> {
    fn import(&mut self, declared: &SymbolData) -> Result<Option<Import>, Error> {
        let signature = self.source.signature_of(declared);
        let callable = match (self.scope.entry(&declared.name), signature) {
            _ if !is_in_reach(self.source, declared) => return self.source.find(declared),
            (Some(Entry::Func(func, _)), Some(wanted)) if func.callable.accepts(&wanted.0) => func.callable,
            (Some(Entry::Data(data)), None) => data.callable,
            (Some(Entry::Global(..)), _) => {
                return Err(self.source.refuse(declared, "is a global, which only a builder can use"));
            }
            (Some(other), _) => {
                let cause = format_args!("is not declared as the scope has it: {other}");
                return Err(self.source.refuse(declared, cause));
            }
            (None, _) if let Some(import) = self.source.find(declared)? => return Ok(Some(import)),
            (None, Some(wanted)) if declared.linkage != Linkage::Weak => {
                self.declare(declared, wanted).callable
            }
            (None, _) => return Ok(None),
        };
        Ok(Some(Import::Func(callable)))
    }

    fn export(&mut self, declared: &SymbolData) -> Result<(Place, Change), Error> {
        let old = self.scope.entry(&declared.name);
        let (place, change) = match (self.source.signature_of(declared), &declared.kind) {
            (Some(signature), _) => self.function(declared, signature, old)?,
            (None, SymbolKind::Data(Some(contents))) => self.data(declared, contents, old)?,
            (None, _) => {
                return Err(self
                    .source
                    .refuse(declared, "is an alias, and a scope takes only those of functions"));
            }
        };
        let gives_way = declared.linkage == Linkage::Weak && change > Change::First;
        Ok((place, if gives_way { Change::Nothing } else { change }))
    }

    fn function(
        &mut self,
        declared: &SymbolData,
        signature: Signature,
        old: Option<Entry>,
    ) -> Result<(Place, Change), Error> {
        match &old {
            Some(old) if let Some(func) = old.declared_as(&signature) => {
                let is_first = matches!(*func.callable.body.lock(), Body::None);
                return Ok((
                    Place::Func(func.clone()),
                    if is_first { Change::First } else { Change::Redefine },
                ));
            }
            Some(Entry::Func(func, _)) if !matches!(func.callable.kind, Kind::Declared) => {
                self.permit_shadow(declared, "was not made by `declare`, so it cannot be defined".into())?;
            }
            Some(old) => self
                .permit_shadow(declared, format!("is {old}, so it cannot become a function {signature:#}"))?,
            None => {}
        }
        Ok((Place::Func(self.declare(declared, signature)), Change::New))
    }

    fn data(
        &mut self,
        declared: &SymbolData,
        contents: &ir::Data,
        old: Option<Entry>,
    ) -> Result<(Place, Change), Error> {
        let engine = self.scope.engine();
        let (size, align) =
            (contents.size(engine.target().layout()) as usize, contents.align.bytes() as usize);
        match &old {
            Some(old) if let Some(data) = old.data_of(size, align) => {
                return Ok((Place::Data(data.clone()), Change::Refill));
            }
            Some(Entry::Data(data)) if data.size() == size => {
                self.permit_shadow(
                    declared,
                    format!("is at an address that is not aligned to {align} bytes"),
                )?;
            }
            Some(old) => {
                self.permit_shadow(declared, format!("is {old}, so it cannot become data of {size} bytes"))?
            }
            None => {}
        }
        let data = engine.data(&declared.name, size, align);
        let data =
            data.map_err(|error| self.source.refuse(declared, format_args!("does not fit: {error}")))?;
        self.entries.push((declared.name.clone(), Entry::Data(data.clone())));
        Ok((Place::Data(data), Change::New))
    }

    fn declare(&mut self, declared: &SymbolData, signature: Signature) -> Func {
        let func = self.scope.engine().declare_dyn(&declared.name, signature);
        self.entries.push((declared.name.clone(), Entry::of(&func)));
        func
    }

    fn permit_shadow(&self, declared: &SymbolData, objection: String) -> Result<(), Error> {
        match self.misfit {
            Misfit::Refuse => Err(self.source.refuse(declared, objection)),
            Misfit::Shadow => Ok(()),
        }
    }
}

/// What is in a GPU's shared or constant memory stays with its module.
fn is_in_reach(source: &Source, declared: &SymbolData) -> bool {
    source.engine.target() != Target::Ptx || matches!(declared.space, space::GENERIC | space::GLOBAL)
}
