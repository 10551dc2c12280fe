//! Gives everything in a module a name that PTX allows, and that nothing else has.
//!
//! A name that is allowed already is kept, and those that other modules see choose first. In any other, each
//! offending byte becomes `$` and two hexadecimal digits, so that two modules agree on the result. No name starts
//! with `%` or `$`, since those that functions make up for themselves do.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::{Linkage, Module};
use sedge_isel::Callee;

use super::{FINISH, START};
use crate::compile::{Compiled, link_name};

/// `ptxas` refuses each of these as the name of a variable.
const RESERVED: [&str; 5] = ["_", "WARP_SZ", "function_name", "inlined_at", "A7"];

pub struct Names(FxHashMap<Callee, String>);

impl Names {
    pub fn new(module: &Module, compiled: &Compiled) -> Names {
        let mut symbols: Vec<_> = module.symbols.iter().collect();
        symbols.sort_by_cached_key(|(_, it)| (it.linkage == Linkage::Local, escape(&it.name) != *it.name));
        let symbols = symbols.into_iter().map(|(symbol, _)| Callee::Symbol(symbol));
        let called = compiled.functions.iter().flat_map(|(_, code)| &code.relocations).map(|it| it.target);

        let mut taken: FxHashSet<_> = RESERVED.into_iter().chain([START, FINISH]).map(String::from).collect();
        let (mut names, mut clashes) = (FxHashMap::default(), 0);
        for callee in symbols.chain(called) {
            names.entry(callee).or_insert_with(|| {
                let stem = escape(&link_name(module, callee));
                let mut name = stem.clone();
                while !taken.insert(name.clone()) {
                    clashes += 1;
                    name = format!("{stem}$${clashes}");
                }
                name
            });
        }
        Names(names)
    }

    pub fn of(&self, callee: Callee) -> &str {
        &self.0[&callee]
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Callee)> {
        self.0.iter().map(|(&callee, name)| (name.as_str(), callee))
    }
}

fn escape(name: &str) -> String {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let mut escaped = String::from(if starts_well { "" } else { "_$" });
    for byte in name.bytes() {
        match byte {
            _ if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            b'_' | b'$' => escaped.push(byte.into()),
            _ => write!(escaped, "${byte:02x}").expect("a string takes any text"),
        }
    }
    escaped
}
