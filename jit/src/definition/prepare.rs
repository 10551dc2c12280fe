//! What is done to a definition's IR before it is compiled: it takes in its callees, and pays for fuel.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_ir::{Module, Symbol, SymbolData, SymbolKind, passes};

use super::{Definition, Draft, Kept};
use crate::Error;
use crate::callable::Callable;
use crate::handle::Handle;
use crate::instance::Body;

/// Inlining stops once it has added so many instructions.
const MOST_GROWTH: usize = 10_000;
/// How many of the callees of callees are looked at. Without this, each link of a chain would take in all the rest.
const MOST_BROUGHT: usize = 64;

pub struct Prepared<'d> {
    pub definition: Cow<'d, Definition>,
    /// The functions whose present definitions it has taken in.
    pub inlined: Vec<Handle>,
}

/// The definitions that go in together, by the ids of their functions. They come before the present ones.
pub type Mates<'d> = FxHashMap<u64, &'d Definition>;

/// Whether its IR is kept for its callers.
pub fn is_inlinable(definition: &Definition) -> bool {
    let Draft { module, is_marked_inline, .. } = &*definition.draft;
    let is_small = || definition.draft.body().inst_count() <= passes::SMALL_SIZE;
    (*is_marked_inline || definition.engine().0.options.optimizes && is_small())
        && module.symbols.values().all(|symbol| matches!(symbol.kind, SymbolKind::Function { .. }))
}

pub fn has_inlinable_callee(definition: &Definition) -> bool {
    definition.callees.iter().any(|(_, callee)| with_inlinable(callee, |_| ()).is_some())
}

/// Without mates it inlines nothing.
pub fn prepare<'d>(definition: &'d Definition, mates: Option<&Mates<'_>>) -> Result<Prepared<'d>, Error> {
    let engine = definition.engine();
    let mut prepared = Prepared { definition: Cow::Borrowed(definition), inlined: Vec::new() };
    mates.inspect(|mates| prepared.inline_callees(mates));
    if engine.0.options.fuel.is_some() {
        engine.charge_fuel(&mut Arc::make_mut(&mut prepared.definition.to_mut().draft).module)?;
    }
    Ok(prepared)
}

fn with_inlinable<T>(function: &Callable, work: impl FnOnce(&Kept) -> T) -> Option<T> {
    let Body::Shared(instance, index) = &*function.body.lock() else { return None };
    instance.kept.get(*index as usize).filter(|kept| kept.is_inlinable).map(work)
}

fn inlinable_definition(function: &Callable, mates: &Mates<'_>) -> Option<Definition> {
    match mates.get(&function.id) {
        Some(&mate) => is_inlinable(mate).then(|| mate.clone()),
        None => with_inlinable(function, Kept::revive),
    }
}

impl Prepared<'_> {
    /// What a callee brings with it joins the list, and has its turn.
    fn inline_callees(&mut self, mates: &Mates<'_>) {
        let most = self.definition.draft.body().inst_count() + MOST_GROWTH;
        let (mut next, end) = (0, self.definition.callees.len() + MOST_BROUGHT);
        while let Some((symbol, callee)) = self.definition.callees.get(next).filter(|_| next < end)
            && self.definition.draft.body().inst_count() <= most
        {
            next += 1;
            if callee.id != self.definition.function.id
                && let Some(inner) = inlinable_definition(callee, mates)
                && let symbol = *symbol
                && self.definition.to_mut().take_in(symbol, &inner)
            {
                self.inlined.push(inner.function);
            }
        }
        if !self.inlined.is_empty() {
            let layout = self.definition.engine().target().layout();
            passes::optimize(&mut Arc::make_mut(&mut self.definition.to_mut().draft).module, layout, |_| {
                false
            });
        }
    }
}

impl Definition {
    /// Inlines the calls of an import, and tells whether there were any.
    fn take_in(&mut self, import: Symbol, inner: &Definition) -> bool {
        let layout = self.engine().target().layout();
        let (draft, callees, kept) = (Arc::make_mut(&mut self.draft), &mut self.callees, &inner.draft.module);
        let bring_over = |module: &mut Module, symbol| {
            let Some(callee) = inner.callee(symbol) else { return import };
            if let Some(&(known, _)) = callees.iter().find(|(_, known)| Arc::ptr_eq(known, callee)) {
                return known;
            }
            let kind = SymbolKind::Function { signature: module.intern(&callee.signature.0), body: None };
            let added = module.symbols.push(SymbolData { kind, ..kept.symbols[symbol].clone() });
            callees.push((added, callee.clone()));
            added
        };
        let has_inlined =
            passes::inline_from(&mut draft.module, layout, import, kept, Draft::own_symbol(), bring_over);
        draft.globals.extend(inner.draft.globals.iter().filter(|_| has_inlined).cloned());
        has_inlined
    }
}
