//! Keeps callers that do not go through a function's slot from missing its next definition.
//!
//! A caller that calls a definition directly, or has inlined it, is its dependent. Before the function is
//! defined again, each dependent is compiled anew to go through the slot, which changes nothing that it does.
//! Definitions that make or have dependents take turns, and all others go on side by side.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashSet;

use super::{Definition, install};
use crate::Error;
use crate::callable::Callable;
use crate::instance::{Body, Instance};
use crate::lifetimes;

pub struct Dependent {
    function: Weak<Callable>,
    /// It depends only while this is its body.
    instance: Weak<Instance>,
}

impl Dependent {
    pub fn add(callee: &Callable, function: &Arc<Callable>, instance: &Arc<Instance>) {
        let mut dependents = callee.rare().dependents.lock();
        if dependents.len() == dependents.capacity() {
            dependents.retain(|dependent| dependent.instance.strong_count() > 0);
        }
        dependents.push(Dependent { function: Arc::downgrade(function), instance: Arc::downgrade(instance) });
    }
}

/// Runs `work`, which gives new bodies to some functions, once those have no dependents but each other.
/// `binds` says whether it would make dependents, and `work` is told whether it may.
pub fn take<'f>(
    functions: impl Iterator<Item = &'f Arc<Callable>> + Clone,
    binds: impl Fn() -> bool,
    work: impl FnOnce(bool) -> Result<(), Error>,
) -> Result<(), Error> {
    let engine = &functions.clone().next().expect("something is defined").engine;
    // These are dropped after the locks, since that can run the embedder's code.
    let (mut met, mut dependents) = (Vec::new(), Vec::new());
    let in_turn = || {
        let shared = engine.0.turn.read();
        if !functions.clone().any(|function| has_dependents(function)) && !binds() {
            return work(false);
        }
        drop(shared);
        let _turn = engine.0.turn.write();
        find_dependents(functions.cloned().collect(), &mut met, &mut dependents);
        dependents.iter().try_for_each(install::unbind)?;
        work(true)
    };
    let outcome = engine.exclusively(|| lifetimes::without_tidying(in_turn));
    drop((met, dependents));
    engine.lifetimes().tidy();
    outcome
}

fn has_dependents(function: &Callable) -> bool {
    function.rare_if_any().is_some_and(|rare| !rare.dependents.lock().is_empty())
}

/// A dependent's own dependents would go on calling its old code, so they are included.
fn find_dependents(
    mut waiting: Vec<Arc<Callable>>,
    met: &mut Vec<Arc<Callable>>,
    found: &mut Vec<Definition>,
) {
    let mut seen: FxHashSet<_> = waiting.iter().map(|function| function.id).collect();
    while let Some(function) = waiting.pop() {
        let Some(rare) = function.rare_if_any() else { continue };
        rare.dependents.lock().retain(|dependent| {
            let Some(function) = dependent.function.upgrade() else { return false };
            met.push(Arc::clone(&function));
            let Body::Shared(instance, index) = &*function.body.lock() else { return false };
            let is_current = Arc::as_ptr(instance) == dependent.instance.as_ptr();
            if is_current && seen.insert(function.id) {
                found.push(instance.kept[*index as usize].revive());
                waiting.push(Arc::clone(&function));
            }
            is_current
        });
    }
}
