//! Works out what each of a module's variables holds, and an order in which PTX can declare them.

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::text::symbol_name;
use sedge_ir::{Address, Align, Data, DataItem, DataLayout, Error, Module, Symbol, SymbolKind, space};

use crate::compile::BlockOffsets;

pub const POINTER_SIZE: usize = size_of::<u64>();
const LAYOUT: DataLayout = DataLayout::LITTLE_64;
/// PTX can leave out only the zeros at the end of a variable, and writes each other byte as a number.
const MOST_WRITTEN_BYTES: u64 = 64 << 20;
const MOST_CONSTANT_BYTES: u64 = 64 << 10;

pub struct Variable {
    pub symbol: Symbol,
    pub size: u64,
    pub align: Align,
    /// The first of its bytes, in which addresses are zero. The rest are zero too.
    pub bytes: Vec<u8>,
    /// Each with its offset, in order.
    pub pointers: Vec<(usize, Place)>,
}

/// An offset from a symbol that is not an alias. The address of a block is a plain number.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub base: Option<Symbol>,
    pub offset: i64,
}

impl Place {
    pub fn of(module: &Module, symbol: Symbol) -> Place {
        match module.symbols[symbol].kind {
            SymbolKind::Alias { target, offset } => Place { base: Some(target), offset: offset.into() },
            _ => Place { base: Some(symbol), offset: 0 },
        }
    }
}

/// The variables that a module defines, in its own order.
pub fn variables(module: &Module, blocks: &BlockOffsets) -> Result<Vec<Variable>, Error> {
    let mut reader = Reader { module, blocks, written_bytes: 0, constant_bytes: 0 };
    let mut variables = Vec::new();
    for (symbol, declared) in &module.symbols {
        if let SymbolKind::Data(Some(data)) = &declared.kind {
            let refuse = |cause| {
                Error::at(declared.text_offset, format!("on ptx, {} {cause}", symbol_name(&declared.name)))
            };
            variables.push(reader.variable(symbol, data).map_err(refuse)?);
        }
    }
    Ok(variables)
}

struct Reader<'m> {
    module: &'m Module,
    blocks: &'m BlockOffsets,
    written_bytes: u64,
    constant_bytes: u64,
}

impl Reader<'_> {
    fn variable(&mut self, symbol: Symbol, data: &Data) -> Result<Variable, &'static str> {
        // Empty data still has an address of its own.
        let size = data.size(LAYOUT).max(1);
        let (bytes, pointers) = Default::default();
        let mut variable = Variable { symbol, size, align: data.align, bytes, pointers };
        for (offset, item) in data.placed_items(LAYOUT).filter(|(_, item)| !is_zero(item)) {
            let end = offset + item.size(LAYOUT);
            if self.written_bytes + end > MOST_WRITTEN_BYTES {
                return Err("takes the module's initialisers past 64 MiB");
            }
            variable.bytes.resize(end as usize, 0);
            self.add(&mut variable, offset as usize, item)?;
        }
        self.written_bytes += variable.bytes.len() as u64;
        self.check_space(&variable).map(|()| variable)
    }

    /// The item ends where the variable's bytes do.
    fn add(&self, variable: &mut Variable, offset: usize, item: &DataItem) -> Result<(), &'static str> {
        let field = &mut variable.bytes[offset..];
        let (to, from) = match *item {
            DataItem::Zeros(_) => return Ok(()),
            DataItem::Bytes(ref bytes) => {
                field.copy_from_slice(bytes);
                return Ok(());
            }
            DataItem::Scalar { bits, .. } => (Place { base: None, offset: bits as i64 }, Place::default()),
            DataItem::Pointer(address) => (self.place(address)?, Place::default()),
            DataItem::Difference { to, from, .. } => (self.place(to)?, self.place(from)?),
        };
        let is_data = |symbol| matches!(self.module.symbols[symbol].kind, SymbolKind::Data(_));
        if to.base == from.base {
            LAYOUT.byte_order.write(to.offset.wrapping_sub(from.offset) as u64, field);
        } else if let DataItem::Difference { .. } = item {
            return Err("cannot start with the distance between two symbols");
        } else if to.offset == 0 || to.base.is_some_and(is_data) {
            variable.pointers.push((offset, to));
        } else {
            return Err("cannot start with an offset from a function");
        }
        Ok(())
    }

    fn place(&self, address: Address) -> Result<Place, &'static str> {
        let (symbol, offset) = self.blocks.resolve(address);
        if let Address::Block { .. } = address {
            return Ok(Place { base: None, offset });
        }
        if let space::SHARED | space::LOCAL = self.module.symbols[symbol].space {
            return Err("cannot start with the address of shared or local data");
        }
        let start = Place::of(self.module, symbol);
        Ok(Place { offset: start.offset + offset, ..start })
    }

    fn check_space(&mut self, variable: &Variable) -> Result<(), &'static str> {
        match self.module.symbols[variable.symbol].space {
            space::LOCAL => Err("cannot be in the local space, which only functions have"),
            space::SHARED if !variable.bytes.is_empty() => {
                Err("is shared, so it cannot have initial contents")
            }
            space::CONSTANT => {
                let start = self.constant_bytes.next_multiple_of(variable.align.bytes().into());
                self.constant_bytes = start + variable.size;
                let fits = self.constant_bytes <= MOST_CONSTANT_BYTES;
                if fits { Ok(()) } else { Err("takes the constant space past 64 KiB") }
            }
            _ => Ok(()),
        }
    }
}

fn is_zero(item: &DataItem) -> bool {
    match item {
        DataItem::Zeros(_) | DataItem::Scalar { bits: 0, .. } => true,
        DataItem::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        _ => false,
    }
}

/// Puts each variable after those that it points to. That cannot be done in a cycle, so this also gives
/// those that are pointed to before they are defined.
pub fn in_order(variables: &[Variable]) -> (Vec<&Variable>, FxHashSet<Symbol>) {
    let mut unvisited: FxHashMap<_, _> = variables.iter().map(|it| (it.symbol, it)).collect();
    let (mut order, mut early, mut open) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    // A chain of pointers can be longer than the host's stack is deep.
    let mut path = Vec::new();
    for root in variables {
        let mut next = Some(root.symbol);
        loop {
            if let Some(variable) = next.and_then(|symbol| unvisited.remove(&symbol)) {
                open.insert(variable.symbol);
                path.push((variable, variable.pointers.iter().filter_map(|(_, place)| place.base)));
            } else {
                early.extend(next.filter(|symbol| open.contains(symbol)));
            }
            let Some((variable, pointees)) = path.last_mut() else { break };
            next = pointees.next();
            if next.is_none() {
                open.remove(&variable.symbol);
                order.push(*variable);
                path.pop();
            }
        }
    }
    (order, early)
}
