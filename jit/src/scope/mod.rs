//! Names for an engine's functions, globals and data.

mod bind;
mod define;
mod split;
mod values;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::ReentrantMutex;
use sedge_ir::text::symbol_name;

use crate::callable::Kind;
use crate::locks::RwLock;
use crate::typed::{sealed, signature_of};
use crate::{Data, Engine, Error, FnType, Func, Global, Scalar, Signature, Type};

/// Gives names to functions, globals and data, and holds a handle to each. A clone is the same scope.
///
/// A name stands for one thing at a time. When it is given to another, the first is shadowed: code that refers
/// to that goes on doing so, and keeps it alive.
#[derive(Clone)]
pub struct Scope(Arc<Shared>);

struct Shared {
    engine: Engine,
    entries: RwLock<BTreeMap<Box<str>, Entry>>,
    /// Changes take turns, while lookups go on.
    turn: ReentrantMutex<()>,
}

/// What a name in a [`Scope`] stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Item {
    /// A function, which may be only declared.
    Func(Func),
    /// A [global](Scope::global) of this type.
    Global(Type),
    /// Data.
    Data(Data),
}

#[derive(Clone)]
enum Entry {
    /// With the Rust signature that it came with, which alone says what its references point to.
    Func(Func, TypeId),
    Global(Global<u64>, Type),
    Data(Data),
}

impl Engine {
    /// A new scope, with no names.
    pub fn scope(&self) -> Scope {
        let (entries, turn) = Default::default();
        Scope(Arc::new(Shared { engine: self.clone(), entries, turn }))
    }
}

/// Each of these shadows whatever had the name. It is an error to insert something of another engine.
impl Scope {
    /// Has a function's label stand for it.
    pub fn insert_func<S: 'static>(&self, func: &Func<S>) -> Result<(), Error> {
        self.insert(&func.callable.engine, func.name(), Entry::of(func))
    }

    /// Has a global's label stand for it.
    pub fn insert_global<T: Scalar>(&self, global: &Global<T>) -> Result<(), Error> {
        self.insert(&global.engine, global.name(), Entry::Global(global.cast(), Type(T::PARAM.0.ty)))
    }

    /// Has the label of some data stand for it.
    pub fn insert_data(&self, data: &Data) -> Result<(), Error> {
        self.insert(&data.callable.engine, data.name(), Entry::Data(data.clone()))
    }

    fn insert(&self, owner: &Engine, name: &str, entry: Entry) -> Result<(), Error> {
        self.engine().require_own(owner, name)?;
        drop(self.in_turn(|| self.replace(name, entry)));
        Ok(())
    }
}

/// Each of these gives what has the name if that fits, so that it can be redefined in place. Otherwise it makes
/// something new, which shadows that.
impl Scope {
    /// A [declared](Engine::declare) function with the signature `S`.
    pub fn declare<S: FnType>(&self, name: &str) -> Func<S> {
        let fitting = |entry: &Entry| {
            entry.declared_as(&signature_of::<S>())?;
            entry.typed(name).ok()
        };
        self.find_or_add(name, fitting, || Ok(self.engine().declare(name)), Entry::of)
            .expect("it cannot fail")
    }

    /// The same for a signature that is known only at run time.
    pub fn declare_dyn(&self, name: &str, signature: Signature) -> Func {
        let fitting = |entry: &Entry| entry.declared_as(&signature).cloned();
        let make = || Ok(self.engine().declare_dyn(name, signature.clone()));
        self.find_or_add(name, fitting, make, Entry::of).expect("it cannot fail")
    }

    /// [Data](Engine::data) of this size and alignment. If it is not new, it keeps its contents.
    pub fn declare_data(&self, name: &str, size: usize, align: usize) -> Result<Data, Error> {
        let fitting = |entry: &Entry| entry.data_of(size, align).cloned();
        let make = || self.engine().data(name, size, align);
        self.find_or_add(name, fitting, make, |data| Entry::Data(data.clone()))
    }

    fn find_or_add<T>(
        &self,
        name: &str,
        fitting: impl FnOnce(&Entry) -> Option<T>,
        make: impl FnOnce() -> Result<T, Error>,
        to_entry: impl FnOnce(&T) -> Entry,
    ) -> Result<T, Error> {
        let (found, _shadowed) = self.in_turn(|| match self.entry(name).as_ref().and_then(fitting) {
            Some(found) => Ok::<_, Error>((found, None)),
            None => {
                let new = make()?;
                let shadowed = self.replace(name, to_entry(&new));
                Ok((new, shadowed))
            }
        })?;
        Ok(found)
    }
}

/// Lookups.
impl Scope {
    /// What a name stands for.
    pub fn item(&self, name: &str) -> Option<Item> {
        self.entry(name).map(Entry::into_item)
    }

    /// Every name in order, with what it stands for.
    pub fn items(&self) -> Vec<(String, Item)> {
        let entries = self.0.entries.read();
        entries.iter().map(|(name, entry)| (name.to_string(), entry.clone().into_item())).collect()
    }

    /// Forgets a name, and gives what it stood for. Code that refers to that goes on working.
    pub fn remove(&self, name: &str) -> Option<Item> {
        self.in_turn(|| self.0.entries.write().remove(name)).map(Entry::into_item)
    }

    /// A function, if it has the types of `S`. One that takes references must have come in with that very `S`.
    pub fn func<S: FnType>(&self, name: &str) -> Result<Func<S>, Error> {
        self.known(name)?.typed(name)
    }

    /// A function of any signature.
    pub fn func_dyn(&self, name: &str) -> Result<Func, Error> {
        match self.known(name)? {
            Entry::Func(func, _) => Ok(func),
            other => Err(other.is_not(name, "a function")),
        }
    }

    /// A global, if it has the type of `T`.
    pub fn global<T: Scalar>(&self, name: &str) -> Result<Global<T>, Error> {
        self.known(name)?.global(name)
    }

    /// Data of any size.
    pub fn data(&self, name: &str) -> Result<Data, Error> {
        match self.known(name)? {
            Entry::Data(data) => Ok(data),
            other => Err(other.is_not(name, "data")),
        }
    }

    fn engine(&self) -> &Engine {
        &self.0.engine
    }

    fn entry(&self, name: &str) -> Option<Entry> {
        self.0.entries.read().get(name).cloned()
    }

    fn known(&self, name: &str) -> Result<Entry, Error> {
        self.entry(name).ok_or_else(|| refuse(name, "is not in the scope"))
    }

    /// Gives the old entry, which is best dropped outside every lock, since that can run the embedder's code.
    fn replace(&self, name: &str, entry: Entry) -> Option<Entry> {
        self.0.entries.write().insert(name.into(), entry)
    }

    fn in_turn<T>(&self, change: impl FnOnce() -> T) -> T {
        // A guest's lock comes before every other.
        self.engine().exclusively(|| {
            let _turn = self.0.turn.lock();
            change()
        })
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.items()).finish()
    }
}

impl Entry {
    fn of<S: 'static>(func: &Func<S>) -> Entry {
        Entry::Func(func.to_dyn(), TypeId::of::<S>())
    }

    fn into_item(self) -> Item {
        match self {
            Entry::Func(func, _) => Item::Func(func),
            Entry::Global(_, ty) => Item::Global(ty),
            Entry::Data(data) => Item::Data(data),
        }
    }

    /// The function, if it can be given a definition with this signature.
    fn declared_as(&self, signature: &Signature) -> Option<&Func> {
        let Entry::Func(func, _) = self else { return None };
        (matches!(func.callable.kind, Kind::Declared) && func.signature() == signature).then_some(func)
    }

    fn data_of(&self, size: usize, align: usize) -> Option<&Data> {
        let Entry::Data(data) = self else { return None };
        (data.size() == size && data.address().is_multiple_of(align as u64)).then_some(data)
    }

    fn typed<S: FnType>(&self, name: &str) -> Result<Func<S>, Error> {
        let wanted = signature_of::<S>();
        let has_references = S::KINDS.iter().any(|kind| matches!(kind, sealed::Kind::Reference { .. }));
        match self {
            Entry::Func(func, _) if !func.signature().has_types_of(&wanted) => {
                Err(refuse(name, format_args!("has the signature {}, not {wanted}", func.signature())))
            }
            Entry::Func(_, origin) if has_references && *origin != TypeId::of::<S>() => {
                Err(refuse(name, "did not come into the scope with these references"))
            }
            Entry::Func(func, _) => Ok(Func::with_types(func.callable.shared())),
            _ => Err(self.is_not(name, "a function")),
        }
    }

    fn global<T: Scalar>(&self, name: &str) -> Result<Global<T>, Error> {
        match (self, Type(T::PARAM.0.ty)) {
            (Entry::Global(global, ty), wanted) if *ty == wanted => Ok(global.cast()),
            (_, wanted) => Err(self.is_not(name, format_args!("a global of type {wanted}"))),
        }
    }

    fn is_not(&self, name: &str, wanted: impl fmt::Display) -> Error {
        refuse(name, format_args!("is {self}, not {wanted}"))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Entry::Func(func, _) => write!(f, "a function {:#}", func.signature()),
            Entry::Global(_, ty) => write!(f, "a global of type {ty}"),
            Entry::Data(data) => write!(f, "data of {} bytes", data.size()),
        }
    }
}

fn refuse(name: &str, cause: impl fmt::Display) -> Error {
    Error::invalid(format!("{} {cause}", symbol_name(name)))
}
