//! Joins objects by their symbols' names.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use sedge_isa::object::{Binding, Definition, Object, Symbol, SymbolId};

use super::LinkError;

/// Adds one object to another.
pub fn merge(object: &mut Object, other: Object) -> Result<(), LinkError> {
    let shared = (0..).zip(&object.symbols).filter(|(_, symbol)| symbol.binding != Binding::Local);
    let mut by_name: FxHashMap<_, _> =
        shared.map(|(id, symbol)| (symbol.name.clone(), SymbolId(id))).collect();
    let mut ids = Vec::new();
    for mut symbol in other.symbols {
        if let Definition::InSection { section, .. } = &mut symbol.definition {
            section.0 += object.sections.len() as u32;
        }
        ids.push(match by_name.entry(symbol.name.clone()) {
            _ if symbol.binding == Binding::Local => object.add_symbol(symbol),
            Entry::Vacant(vacant) => *vacant.insert(object.add_symbol(symbol)),
            Entry::Occupied(known) => join(&mut object[*known.get()], symbol).map(|()| *known.get())?,
        });
    }
    for mut section in other.sections {
        section.relocations.iter_mut().for_each(|field| field.symbol = ids[field.symbol.0 as usize]);
        object.sections.push(section);
    }
    Ok(())
}

fn join(known: &mut Symbol, new: Symbol) -> Result<(), LinkError> {
    let strength = |it: &Symbol| (it.definition != Definition::Undefined, it.binding == Binding::Global);
    if (strength(known), strength(&new)) == ((true, true), (true, true)) {
        return Err(LinkError::Duplicate(new.name));
    }
    if strength(&new) > strength(known) {
        *known = new;
    }
    Ok(())
}
