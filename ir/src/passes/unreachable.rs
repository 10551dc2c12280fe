//! Takes out of a module the symbols that nothing needs.

use std::mem;

use rustc_hash::FxHashMap;

use crate::{Linkage, Module, Symbol};

/// Keeps the exports, the constructors and the destructors, with what they refer to. Symbols get new numbers.
pub fn drop_unreachable(module: &mut Module) {
    let mut old = mem::take(&mut module.symbols);
    let exports = old.iter().filter(|(_, it)| it.linkage != Linkage::Local && !it.is_import());
    let mut pending: Vec<_> = exports.map(|(symbol, _)| symbol).collect();
    pending.extend(module.constructors.iter().chain(&module.destructors));
    let mut is_reached = vec![false; old.len()];
    while let Some(symbol) = pending.pop() {
        if !mem::replace(&mut is_reached[symbol.as_u32() as usize], true) {
            old[symbol].visit_references(|other, _| pending.push(*other));
        }
    }
    let kept = old.into_iter().filter(|(symbol, _)| is_reached[symbol.as_u32() as usize]);
    let images: FxHashMap<_, _> =
        kept.map(|(symbol, declared)| (symbol, module.symbols.push(declared))).collect();
    let rename = |symbol: &mut Symbol| *symbol = images[symbol];
    module.symbols.values_mut().for_each(|declared| declared.visit_references(|symbol, _| rename(symbol)));
    module.constructors.iter_mut().chain(&mut module.destructors).for_each(rename);
}
