//! Remembers what the last few plain loads and stores found or left, so that a later load need not look.
//!
//! An address is a base and a constant offset. Bases that are computed alike share a name, but the computations
//! are not merged, so no value lives longer for it. Memory and names are both forgotten at a call and at the head
//! of a loop, which also keeps apart whatever was computed from a reference before and after it moved.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::passes::constants::offset_after;
use crate::passes::effects::only_computes;
use crate::{BinaryOp, Constant, ConvertOp, DataLayout, Function, Inst, InstData, Linkage, Module, Slot};
use crate::{Symbol, SymbolKind, Type, Value};

/// These bound the time that an access takes, and that forgetting does.
const MAX_FACTS: usize = 16;
const MAX_RECIPES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Slot(Slot),
    Symbol(Symbol),
    /// The first value that was computed in some way.
    Value(Value),
}

/// Equal names are equal numbers. For an address, the offset is in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name {
    base: Base,
    offset: i32,
}

#[derive(PartialEq, Eq, Hash)]
enum Recipe {
    Binary(BinaryOp, Name, Name),
    Convert(ConvertOp, Name, Type),
    PointerAdd(Name, Name, u32),
}

/// Memory holds `value` at `address`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    address: Name,
    size: u32,
    value: Value,
}

/// The oldest fact comes first.
#[derive(Clone, Default)]
pub(super) struct Contents(Vec<Fact>);

pub(super) struct Memory<'m> {
    module: &'m Module,
    layout: DataLayout,
    contents: Contents,
    names: SecondaryMap<Value, Option<Name>>,
    recipes: FxHashMap<Recipe, Value>,
}

impl<'m> Memory<'m> {
    pub fn new(module: &'m Module, layout: DataLayout) -> Memory<'m> {
        let (contents, names, recipes) = Default::default();
        Memory { module, layout, contents, names, recipes }
    }

    /// Starts a block, with what is known to be there.
    pub fn enter(&mut self, contents: Option<Contents>) {
        match contents {
            Some(contents) => self.contents = contents,
            None => self.forget(),
        }
    }

    /// Leaves in `arrival` only what also holds here.
    pub fn pass_on(&self, arrival: &mut Option<Contents>) {
        match arrival {
            Some(Contents(facts)) => facts.retain(|fact| self.contents.0.contains(fact)),
            None => *arrival = Some(self.contents.clone()),
        }
    }

    /// Takes note of the next instruction. For a redundant load, gives the value that it would find.
    pub fn visit(&mut self, function: &Function, inst: Inst) -> Option<Value> {
        match *function.inst(inst) {
            InstData::Load { address, access } if access.is_plain() => {
                let loaded = self.fact(function, address, function.result(inst));
                let is_same = |fact: &&Fact| {
                    fact.address == loaded.address && function.ty(fact.value) == function.ty(loaded.value)
                };
                if let Some(known) = self.contents.0.iter().find(is_same) {
                    return Some(known.value);
                }
                self.remember(loaded);
            }
            InstData::Store { address, value, access } if access.is_plain() => {
                let (stored, module) = (self.fact(function, address, value), self.module);
                self.contents.0.retain(|&fact| are_apart(module, fact, stored));
                self.remember(stored);
            }
            InstData::TrapIf { .. } => {}
            ref data if only_computes(data) => self.name_result(function, inst),
            _ => self.forget(),
        }
        None
    }

    fn forget(&mut self) {
        self.contents.0.clear();
        self.recipes.clear();
    }

    fn fact(&self, function: &Function, address: Value, value: Value) -> Fact {
        Fact { address: self.name(function, address), size: self.layout.size_of(function.ty(value)), value }
    }

    fn remember(&mut self, fact: Fact) {
        if self.contents.0.len() == MAX_FACTS {
            self.contents.0.remove(0);
        }
        self.contents.0.push(fact);
    }

    fn name(&self, function: &Function, value: Value) -> Name {
        match function.constant(value) {
            Some(Constant::Slot(slot)) => Name { base: Base::Slot(slot), offset: 0 },
            Some(Constant::Symbol { symbol, offset }) => Name { base: Base::Symbol(symbol), offset },
            _ => self.names[value].unwrap_or(Name { base: Base::Value(value), offset: 0 }),
        }
    }

    fn name_result(&mut self, function: &Function, inst: Inst) {
        let (name, result) = (|value| self.name(function, value), function.result(inst));
        let recipe = match *function.inst(inst) {
            InstData::PointerAdd { base, index, scale } => {
                let start = name(base);
                if let Some(offset) = offset_after(function, start.offset, index, scale) {
                    self.names[result] = Some(Name { offset, ..start });
                    return;
                }
                Recipe::PointerAdd(start, name(index), scale)
            }
            InstData::Binary { op, lhs, rhs } if !op.is_float() => Recipe::Binary(op, name(lhs), name(rhs)),
            InstData::Convert { op, operand } => Recipe::Convert(op, name(operand), function.ty(result)),
            _ => return,
        };
        if self.recipes.len() == MAX_RECIPES {
            self.recipes.clear();
        }
        let first = *self.recipes.entry(recipe).or_insert(result);
        self.names[result] = Some(Name { base: Base::Value(first), offset: 0 });
    }
}

/// Whether two accesses surely share no byte.
fn are_apart(module: &Module, a: Fact, b: Fact) -> bool {
    // An import or an alias may be another name for anything, and so may what a linker can replace.
    let is_own_object = |symbol| {
        let symbol = &module.symbols[symbol];
        matches!(symbol.kind, SymbolKind::Data(Some(_))) && symbol.linkage != Linkage::Weak
    };
    match (a.address.base, b.address.base) {
        (x, y) if x == y => {
            let distance = b.address.offset.wrapping_sub(a.address.offset);
            distance.unsigned_abs() >= if distance < 0 { b.size } else { a.size }
        }
        (Base::Value(_), _) | (_, Base::Value(_)) => false,
        (Base::Symbol(x), Base::Symbol(y)) => is_own_object(x) && is_own_object(y),
        (Base::Slot(_), _) | (_, Base::Slot(_)) => true,
    }
}
