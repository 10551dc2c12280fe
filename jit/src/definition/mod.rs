//! Finished definitions, and the ways to put them in.

mod background;
mod install;
mod lazy;
mod prepare;
pub(crate) mod turn;

use std::fmt;
use std::slice;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashSet;
use sedge_ir::{self as ir, Symbol};

pub use self::background::{Pending, Queue};
pub use self::install::switch_to;
pub use self::lazy::{Lazy, fill};
pub use self::turn::Dependent;
use crate::callable::Callable;
use crate::handle::Handle;
use crate::{Engine, Error};

/// A function's verified IR, from [`Builder::finish`](crate::Builder::finish). Nothing has changed until it is defined.
#[must_use = "a definition does nothing until it is defined"]
#[derive(Clone)]
pub struct Definition {
    pub(crate) function: Handle,
    pub(crate) draft: Arc<Draft>,
    /// In the order of their symbols.
    pub(crate) callees: Vec<(Symbol, Handle)>,
}

/// The part of a definition that holds no function alive.
#[derive(Clone)]
pub(crate) struct Draft {
    /// The function is its first symbol.
    pub module: ir::Module,
    pub globals: Vec<Arc<AtomicU64>>,
    pub is_marked_inline: bool,
    pub source_file: Option<Box<str>>,
}

/// A definition inside an instance, which holds its callees.
pub struct Kept {
    function: Weak<Callable>,
    draft: Arc<Draft>,
    callees: Vec<(Symbol, Weak<Callable>)>,
    is_inlinable: bool,
}

impl Definition {
    /// Compiles it, and replaces any earlier definition for all callers. Calls under way finish in the old code,
    /// which is freed once no thread is in it. After an error nothing has changed.
    pub fn define(self) -> Result<(), Error> {
        install::define(slice::from_ref(&self), self.engine().new_id())
    }

    fn engine(&self) -> &Engine {
        &self.function.engine
    }

    fn callee(&self, symbol: Symbol) -> Option<&Handle> {
        let index = self.callees.binary_search_by_key(&symbol, |&(symbol, _)| symbol).ok()?;
        Some(&self.callees[index].1)
    }

    fn shared_callees(&self) -> impl Iterator<Item = Arc<Callable>> {
        self.callees.iter().map(|(_, callee)| callee.shared())
    }

    fn keep(&self) -> Kept {
        let callees = self.callees.iter().map(|(symbol, callee)| (*symbol, Arc::downgrade(callee))).collect();
        let (function, draft) = (Arc::downgrade(&self.function), Arc::clone(&self.draft));
        Kept { function, draft, callees, is_inlinable: prepare::is_inlinable(self) }
    }
}

impl Draft {
    pub fn own_symbol() -> Symbol {
        Symbol::from_u32(0)
    }

    fn body(&self) -> &ir::Function {
        self.module.definition(Draft::own_symbol()).expect("a draft defines its function").body
    }
}

impl Kept {
    /// The instance and the function must be alive.
    fn revive(&self) -> Definition {
        let handle = |weak: &Weak<Callable>| Handle::new(weak.upgrade().expect("it is held"));
        let callees = self.callees.iter().map(|(symbol, callee)| (*symbol, handle(callee))).collect();
        Definition { function: handle(&self.function), draft: Arc::clone(&self.draft), callees }
    }
}

impl Engine {
    /// Defines all of some functions, or after an error none. On the host they call each other directly.
    ///
    /// Such a group keeps its IR. When one member is defined again, those that call it are compiled again,
    /// so that they too see the new definition.
    pub fn define_group(&self, definitions: impl IntoIterator<Item = Definition>) -> Result<(), Error> {
        let (definitions, mut seen): (Vec<_>, _) = (definitions.into_iter().collect(), FxHashSet::default());
        for Definition { function, .. } in &definitions {
            self.require_own(&function.engine, function.name())?;
            if !seen.insert(function.id) {
                let name = ir::text::symbol_name(function.name());
                return Err(Error::invalid(format!("{name} is defined twice in one group")));
            }
        }
        if definitions.is_empty() { Ok(()) } else { install::define(&definitions, self.new_id()) }
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Definition").field(&self.function.name()).finish()
    }
}
