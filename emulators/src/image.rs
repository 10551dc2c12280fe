//! Code and data whose addresses are settled: an executable file, or what the linker makes.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use sedge_isa::object::SymbolKind;

use crate::memory::Permissions;

#[derive(Clone, Debug, Default)]
pub struct Image {
    pub segments: Vec<Segment>,
    pub symbols: Symbols,
    /// Where it starts as a process, which then runs its own constructors.
    pub entry: Option<u32>,
    /// In the order in which they run. An executable file lists none.
    pub constructors: Vec<u32>,
    pub destructors: Vec<u32>,
    /// The address and the number of the ELF program headers, in which a C library looks for thread-local data.
    pub program_headers: Option<(u32, u32)>,
    /// The addresses that have memory, if the file says.
    pub memory: Option<Range<u32>>,
    /// Each is loaded over the one before, and started, when that has finished.
    pub later_stages: Arc<[Image]>,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub address: u32,
    /// What `bytes` leaves is zero.
    pub size: u32,
    pub bytes: Vec<u8>,
    pub permissions: Permissions,
}

#[derive(Clone, Debug, Default)]
pub struct Symbols(Arc<Table>);

#[derive(Debug, Default)]
struct Table {
    by_address: Vec<PlacedSymbol>,
    /// Indices into the above, with a global symbol before a local one of its name.
    by_name: OnceLock<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub struct PlacedSymbol {
    pub name: String,
    pub address: u32,
    pub size: u32,
    pub kind: SymbolKind,
    pub is_local: bool,
}

impl Segment {
    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.address) < self.size
    }
}

impl Symbols {
    /// A symbol with no size, as a label in assembly is, reaches to the end of its segment.
    pub fn new(mut symbols: Vec<PlacedSymbol>, segments: &[Segment]) -> Symbols {
        let is_temporary = |symbol: &PlacedSymbol| symbol.is_local && symbol.name.starts_with(".L");
        symbols.retain(|symbol| !symbol.name.is_empty() && !is_temporary(symbol));
        symbols.sort_by_key(|symbol| (symbol.address, !symbol.is_local));
        for symbol in symbols.iter_mut().filter(|symbol| symbol.size == 0) {
            let segment = segments.iter().find(|segment| segment.contains(symbol.address));
            symbol.size = segment.map_or(0, |segment| segment.size - (symbol.address - segment.address));
        }
        Symbols(Arc::new(Table { by_address: symbols, by_name: OnceLock::new() }))
    }

    /// In the order of their addresses.
    pub fn iter(&self) -> impl Iterator<Item = &PlacedSymbol> {
        self.0.by_address.iter()
    }

    /// A local symbol is found only if no other has its name.
    pub fn named(&self, name: &str) -> Option<&PlacedSymbol> {
        let symbols = &self.0.by_address;
        let order = self.0.by_name.get_or_init(|| {
            let mut order: Vec<_> = (0..symbols.len()).collect();
            order.sort_by_key(|&index| (&symbols[index].name, symbols[index].is_local));
            order
        });
        let first = order.get(order.partition_point(|&index| symbols[index].name.as_str() < name))?;
        Some(&symbols[*first]).filter(|symbol| symbol.name == name)
    }

    pub fn around(&self, address: u32) -> Option<&PlacedSymbol> {
        let symbols = &self.0.by_address;
        let before = &symbols[..symbols.partition_point(|symbol| symbol.address <= address)];
        before.last().filter(|symbol| address - symbol.address < symbol.size)
    }
}
