//! Finds the functions whose blocks must keep their numbers, because code or data holds the address of one.

use rustc_hash::FxHashSet;

use crate::{Address, Constant, DataItem, Function, InstData, Module, Symbol, SymbolKind, ValueDef};

/// What happens to the numbers of blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    /// Every block stays, as something may hold its address.
    Keep,
    Compact,
}

impl Numbering {
    pub fn of(function: &Function, has_blocks_in_data: bool) -> Numbering {
        let jumps_indirectly = |inst| matches!(function.inst(inst), InstData::IndirectJump { .. });
        if has_blocks_in_data || has_block_address(function) || function.all_insts().any(jumps_indirectly) {
            Numbering::Keep
        } else {
            Numbering::Compact
        }
    }
}

pub(super) fn has_block_address(function: &Function) -> bool {
    function.values.values().any(|value| matches!(value.def, ValueDef::Constant(Constant::BlockAddress(_))))
}

pub(super) fn functions_with_blocks_in_data(module: &Module) -> FxHashSet<Symbol> {
    let items = module.symbols.values().flat_map(|symbol| match &symbol.kind {
        SymbolKind::Data(Some(data)) => &data.items[..],
        _ => &[],
    });
    let addresses = items.flat_map(|item| match *item {
        DataItem::Pointer(address) => [Some(address), None],
        DataItem::Difference { to, from, .. } => [Some(to), Some(from)],
        _ => [None, None],
    });
    let owner = |address| match address? {
        Address::Block { function, .. } => Some(function),
        Address::Symbol { .. } => None,
    };
    addresses.filter_map(owner).collect()
}
