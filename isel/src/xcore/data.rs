//! How code reaches a module's data.
//!
//! One instruction reaches 256 KiB above dp or cp, which all the modules of a program share. So only small
//! objects go there. The address of anything else is a word after the function that needs it.

use sedge_ir::{Linkage, Module, Symbol, SymbolKind};

use super::SHAPE;

/// The most bytes of an object that is reached from dp or cp.
const LARGEST_NEAR: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataPlace {
    /// In a `.dp` section, and aligned to a word.
    Dp,
    /// In a `.cp` section, likewise. The ABI keeps these for constants that other modules cannot name.
    Cp,
    Far,
}

pub fn data_place(module: &Module, symbol: Symbol) -> DataPlace {
    near(module, symbol).map_or(DataPlace::Far, |(place, _)| place)
}

/// The place and the size of an object that is not far.
pub(super) fn near(module: &Module, symbol: Symbol) -> Option<(DataPlace, u32)> {
    let symbol = &module.symbols[symbol];
    let SymbolKind::Data(Some(data)) = &symbol.kind else { return None };
    let is_small = |size| size <= LARGEST_NEAR;
    let is_candidate = symbol.linkage != Linkage::Weak
        && is_small(data.items.len() as u64)
        && is_small(data.align.bytes().into());
    let size = is_candidate.then(|| data.size(SHAPE.layout)).filter(|&size| is_small(size))?;
    let is_private_constant = !data.mutable && symbol.linkage == Linkage::Local;
    Some((if is_private_constant { DataPlace::Cp } else { DataPlace::Dp }, size as u32))
}
