//! Gives addresses to the symbols of modules, and joins them by name.
//!
//! Every symbol of a module leads to a binding, which all modules share if the symbol is not local.
//! Code looks at the binding each time, and so sees later definitions. A pointer in data is written
//! once, as soon as its target has an address.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::addresses::Addresses;
use super::memory::RegionKind;
use super::stop::fault;
use super::{Host, Import, Memory, Reason};
use crate::{
    Address, CleanupStep, Data, DataItem, Definition, Error, Linkage, Module, Signature, Symbol, SymbolData,
    SymbolKind,
};

#[derive(Clone, Copy, PartialEq, Eq)]
struct BindingId(u32);
entity_impl!(BindingId);

pub(super) struct Linker {
    pub(super) addresses: Addresses,
    bindings: PrimaryMap<BindingId, Binding>,
    shared: FxHashMap<Box<str>, BindingId>,
    /// Only for the embedder to look up.
    locals: FxHashMap<Box<str>, BindingId>,
    /// In the order of their addresses.
    callees: Vec<Callee>,
}

#[derive(Default)]
struct Binding {
    /// A function has one from its first mention, and data from its definition.
    address: Option<u64>,
    definer: Option<Definer>,
    /// The pointers in data that wait for an address, each with its offset from that address.
    waiting: Vec<(u64, i32)>,
    /// The callee that this name owns. An alias has the address of another name's.
    callee: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Definer {
    Host,
    Module,
}

/// A loaded module.
pub(super) struct Instance {
    pub(super) module: Arc<Module>,
    pub(super) is_hidden: bool,
    bindings: PrimaryMap<Symbol, BindingId>,
}

#[derive(Clone)]
pub(super) struct GuestFunction {
    pub(super) instance: Arc<Instance>,
    symbol: Symbol,
}

/// What a call to an address does.
#[derive(Clone)]
pub(super) enum Callee {
    Guest(GuestFunction),
    Host(u32),
    SetJump,
    LongJump,
    Cleanup(CleanupStep),
    Undefined(Box<str>),
}

impl GuestFunction {
    pub(super) fn definition(&self) -> Definition<'_> {
        self.instance.module.definition(self.symbol).expect("a guest function has a body")
    }
}

fn displaced(address: u64, offset: i32) -> u64 {
    address.wrapping_add_signed(offset.into())
}

impl Linker {
    pub(super) fn new(addresses: Addresses) -> Linker {
        let (bindings, shared, locals, callees) = Default::default();
        Linker { addresses, bindings, shared, locals, callees }
    }

    pub(super) fn load(
        &mut self,
        module: Arc<Module>,
        is_hidden: bool,
        host: &mut dyn Host,
        memory: &mut Memory,
    ) -> Result<(), Error> {
        // Only this can fail, so it comes before any change to the bindings.
        let placed = self.place_data(&module, memory)?;
        let bindings = module.symbols.values().map(|symbol| self.binding_for(symbol)).collect();
        let instance = Arc::new(Instance { module, is_hidden, bindings });
        for &(symbol, address) in &placed {
            self.define(instance.bindings[symbol], address, Definer::Module, memory);
        }
        for (symbol, data) in &instance.module.symbols {
            let id = instance.bindings[symbol];
            if data.is_import() {
                self.import(id, data, host, memory);
            } else if instance.module.definition(symbol).is_some() && self.takes_effect(data) {
                let function = GuestFunction { instance: instance.clone(), symbol };
                let address = self.set_callee(id, Callee::Guest(function));
                self.define(id, address, Definer::Module, memory);
            }
        }
        for (symbol, data) in &instance.module.symbols {
            if let SymbolKind::Alias { target, offset } = data.kind
                && self.takes_effect(data)
                && let Some(address) = self.address(&instance, target)
            {
                self.define(instance.bindings[symbol], displaced(address, offset), Definer::Module, memory);
            }
        }
        for (symbol, address) in placed {
            if let SymbolKind::Data(Some(data)) = &instance.module.symbols[symbol].kind {
                self.initialize(&instance, data, address, memory);
            }
        }
        Ok(())
    }

    /// Finds room for all of a module's data, or for none of it.
    fn place_data(&self, module: &Module, memory: &mut Memory) -> Result<Vec<(Symbol, u64)>, Error> {
        let mut placed = Vec::new();
        let mut symbols: Vec<_> = module.symbols.iter().filter(|(_, it)| self.takes_effect(it)).collect();
        self.addresses.arrange(&mut symbols);
        for (symbol, declared) in symbols {
            let SymbolKind::Data(Some(data)) = &declared.kind else { continue };
            let kind = if data.mutable { RegionKind::Variable } else { RegionKind::Constant };
            let size = data.size(memory.layout());
            let Some(address) = memory.add_region(kind, size, data.align, 0) else {
                placed.into_iter().for_each(|(_, address)| memory.release(address));
                let cause =
                    format!("@{} needs {size} bytes, more than the interpreter has left", declared.name);
                return Err(Error::at(declared.text_offset, cause));
            };
            placed.push((symbol, address));
        }
        Ok(placed)
    }

    /// A weak definition gives way to one that is already loaded.
    fn takes_effect(&self, symbol: &SymbolData) -> bool {
        symbol.linkage != Linkage::Weak || self.definer(&symbol.name) != Some(Definer::Module)
    }

    fn definer(&self, name: &str) -> Option<Definer> {
        self.bindings[*self.shared.get(name)?].definer
    }

    fn binding_for(&mut self, symbol: &SymbolData) -> BindingId {
        let mut fresh = || self.bindings.push(Binding::default());
        if symbol.linkage == Linkage::Local && !symbol.is_import() {
            let id = fresh();
            self.locals.insert(symbol.name.clone(), id);
            id
        } else {
            *self.shared.entry(symbol.name.clone()).or_insert_with(fresh)
        }
    }

    fn import(&mut self, id: BindingId, symbol: &SymbolData, host: &mut dyn Host, memory: &mut Memory) {
        if self.bindings[id].definer.is_some() {
            return;
        }
        let address = match host.resolve(&symbol.name, memory) {
            Some(Import::Data(address)) => address,
            Some(Import::Function(number)) => self.set_callee(id, Callee::Host(number)),
            Some(Import::SetJump) => self.set_callee(id, Callee::SetJump),
            Some(Import::LongJump) => self.set_callee(id, Callee::LongJump),
            Some(Import::Cleanup(step)) => self.set_callee(id, Callee::Cleanup(step)),
            None => {
                if matches!(symbol.kind, SymbolKind::Function { .. }) {
                    self.bindings[id].address =
                        Some(self.set_callee(id, Callee::Undefined(symbol.name.clone())));
                }
                return;
            }
        };
        self.define(id, address, Definer::Host, memory);
    }

    /// Gives the address of the callee, which stays the same for one binding.
    fn set_callee(&mut self, id: BindingId, callee: Callee) -> u64 {
        let index = *self.bindings[id].callee.get_or_insert(self.callees.len());
        match self.callees.get_mut(index) {
            Some(old) => *old = callee,
            None => self.callees.push(callee),
        }
        self.addresses.function(index)
    }

    pub(super) fn redirect(&mut self, name: &str, target: u64, memory: &mut Memory) {
        let callee = self.callee_at(target).expect("a function is there").clone();
        let id = *self.shared.entry(name.into()).or_insert_with(|| self.bindings.push(Binding::default()));
        let address = self.set_callee(id, callee);
        self.define(id, address, Definer::Module, memory);
    }

    fn define(&mut self, id: BindingId, address: u64, definer: Definer, memory: &mut Memory) {
        let binding = &mut self.bindings[id];
        binding.address = Some(address);
        binding.definer = Some(definer);
        let pointer_bytes = memory.layout().address_type().bytes();
        for (place, offset) in binding.waiting.drain(..) {
            write_word(memory, place, pointer_bytes.into(), displaced(address, offset));
        }
    }

    fn initialize(&mut self, instance: &Instance, data: &Data, start: u64, memory: &mut Memory) {
        let layout = memory.layout();
        data.write_constants(layout, memory.initial_bytes(start));
        for (offset, item) in data.placed_items(layout) {
            let place = start + offset;
            let word = match *item {
                DataItem::Pointer(target) => {
                    if let Address::Symbol { symbol, offset } = target {
                        let binding = &mut self.bindings[instance.bindings[symbol]];
                        if binding.definer.is_none() {
                            binding.waiting.push((place, offset));
                        }
                    }
                    self.address_or_null(instance, target)
                }
                DataItem::Difference { to, from, .. } => {
                    self.address_or_null(instance, to).wrapping_sub(self.address_or_null(instance, from))
                }
                DataItem::Bytes(_) | DataItem::Zeros(_) | DataItem::Scalar { .. } => continue,
            };
            write_word(memory, place, item.size(layout), word);
        }
    }

    fn address_or_null(&self, instance: &Instance, address: Address) -> u64 {
        match address {
            Address::Symbol { symbol, offset } => {
                displaced(self.address(instance, symbol).unwrap_or(0), offset)
            }
            Address::Block { block, .. } => self.addresses.block(block),
        }
    }

    fn address(&self, instance: &Instance, symbol: Symbol) -> Option<u64> {
        let binding = &self.bindings[instance.bindings[symbol]];
        if binding.definer.is_none() && instance.module.symbols[symbol].linkage == Linkage::Weak {
            return Some(0);
        }
        binding.address
    }

    /// The address that running code gets for a symbol.
    pub(super) fn symbol_address(
        &self,
        instance: &Instance,
        symbol: Symbol,
        offset: i32,
    ) -> Result<u64, Reason> {
        match self.address(instance, symbol) {
            Some(address) => Ok(displaced(address, offset)),
            None => fault!("@{} is not defined", instance.module.symbols[symbol].name),
        }
    }

    pub(super) fn address_of(&self, name: &str) -> Option<u64> {
        let defined = |id: &BindingId| self.bindings[*id].definer.and(self.bindings[*id].address);
        self.shared.get(name).and_then(defined).or_else(|| self.locals.get(name).and_then(defined))
    }

    pub(super) fn callee_at(&self, address: u64) -> Option<&Callee> {
        self.callees.get(self.addresses.function_index(address)?)
    }

    pub(super) fn signature_at(&self, address: u64) -> Option<&Signature> {
        match self.callee_at(address)? {
            Callee::Guest(function) => Some(function.definition().signature),
            _ => None,
        }
    }
}

fn write_word(memory: &mut Memory, place: u64, size: u64, word: u64) {
    let order = memory.layout().byte_order;
    order.write(word, &mut memory.initial_bytes(place)[..size as usize]);
}
