//! Tells the run time how to walk through a function's frame, and where its references are.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use sedge_ir::passes::{Roots, spill_references};
use sedge_ir::text::symbol_name;
use sedge_ir::{self as ir, DataLayout, Module, Symbol, SymbolKind, Type};
use sedge_isel::{Callee, Code, FrameShape, SlotPlace};
use sedge_runtime::{Base, CallSite, Description, FrameRule, Root};

use super::Part;

/// A module whose references are in its frames during calls.
pub struct Mapped<'a> {
    pub module: Cow<'a, Module>,
    roots: FxHashMap<Symbol, Roots>,
    is_bridge: bool,
}

impl<'a> Mapped<'a> {
    pub fn new(part: &Part<'a>, layout: DataLayout) -> Result<Mapped<'a>, ir::Error> {
        let (mut module, mut roots) = (Cow::Borrowed(part.module), FxHashMap::default());
        let has_references =
            |body: &ir::Function| body.values.values().any(|it| it.ty.element() == Type::REFERENCE);
        for ir::Definition { symbol, name, .. } in
            part.module.definitions().filter(|it| has_references(it.body))
        {
            let in_function =
                |it: ir::Error| ir::Error { cause: format!("in {}, {}", symbol_name(name), it.cause), ..it };
            if let SymbolKind::Function { body: Some(body), .. } = &mut module.to_mut().symbols[symbol].kind {
                roots.extend(
                    spill_references(body, layout).map_err(in_function)?.map(|found| (symbol, found)),
                );
            }
        }
        Ok(Mapped { module, roots, is_bridge: part.is_bridge })
    }

    /// `None` for a function that no walk can meet.
    pub fn describe(&self, callee: Callee, code: &Code) -> Option<Description> {
        if !code.has_calls() {
            return None;
        }
        let symbol = if let Callee::Symbol(symbol) = callee { Some(symbol) } else { None };
        let placed = code.sites.iter().filter(|site| site.position != 0);
        let roots = symbol.and_then(|symbol| self.roots.get(&symbol));
        Some(Description {
            rule: frame_rule(code.frame),
            name: symbol
                .filter(|_| !self.is_bridge)
                .map(|symbol| self.module.symbols[symbol].name.clone().into()),
            sites: placed
                .map(|it| CallSite { return_offset: it.return_offset, position: it.position })
                .collect(),
            roots: roots.map(|roots| stack_maps(roots, code)).unwrap_or_default(),
        })
    }
}

fn stack_maps(roots: &Roots, code: &Code) -> Box<[Root]> {
    let Some(&slot) = code.slots.get(roots.slot.as_u32() as usize) else { return Box::default() };
    let (base, start) = match slot {
        SlotPlace::StackPointer(offset) => (Base::StackPointer, offset),
        SlotPlace::FramePointer(offset) => (Base::FramePointer, offset),
        SlotPlace::Realigned { below, align, offset } => {
            (Base::Realigned { below, align: align.bytes() }, offset)
        }
    };
    let mut found = Vec::new();
    for site in &code.sites {
        let words = site.inst.into_iter().flat_map(|call| roots.words_at(call));
        let offsets = words.map(|word| start + word as i32 * size_of::<usize>() as i32);
        found.extend(offsets.map(|offset| Root { return_offset: site.return_offset, base, offset }));
    }
    found.into()
}

fn frame_rule(shape: FrameShape) -> FrameRule {
    match shape {
        FrameShape::Linked => FrameRule::Linked,
        FrameShape::Unknown | FrameShape::Anchored(_) => unreachable!("a host's frames can be walked"),
        FrameShape::Fixed { return_address, frame_pointer } => {
            FrameRule::Fixed { return_address, frame_pointer }
        }
    }
}
