//! Makes a module as small as it can while some property of it still holds.
//!
//! Each step tries a verified module that has less in it, and keeps that if the property holds. Large cuts come
//! first, since most of a failing program has nothing to do with its failure.

mod cuts;

use std::mem;

use super::drop_unreachable;
use super::numbering::{Numbering, functions_with_blocks_in_data};
use super::sweep::sweep;
use crate::verify::verify_module;
use crate::{Constant, DataItem, DataLayout, Function, Linkage, Module, Signature, Symbol, SymbolKind};
use cuts::{Cut, StandIn};

/// `holds` is true of the module, and so also of the result.
pub fn shrink(module: Module, layout: DataLayout, holds: impl FnMut(&Module) -> bool) -> Module {
    let mut shrinker = Shrinker { module, layout, holds, has_shrunk: true };
    // A function that shows the fault by itself then stays when its callers go.
    shrinker.attempt(|module| {
        let locals = module.symbols.values_mut().filter(|it| it.linkage == Linkage::Local);
        locals.for_each(|it| it.linkage = Linkage::Global);
    });
    while mem::take(&mut shrinker.has_shrunk) {
        shrinker.drop_symbols();
        for symbol in shrinker.module.definitions().map(|it| it.symbol).collect::<Vec<_>>() {
            shrinker.tidy(symbol);
            shrinker.cut_edges(symbol);
            shrinker.cut_instructions(symbol);
            shrinker.cut_signature(symbol);
        }
    }
    shrinker.clear_data();
    shrinker.module
}

struct Shrinker<H> {
    module: Module,
    layout: DataLayout,
    holds: H,
    has_shrunk: bool,
}

impl<H: FnMut(&Module) -> bool> Shrinker<H> {
    fn attempt(&mut self, change: impl FnOnce(&mut Module)) -> bool {
        let mut candidate = self.module.clone();
        change(&mut candidate);
        let is_better = verify_module(&candidate, self.layout).is_ok() && (self.holds)(&candidate);
        if is_better {
            (self.module, self.has_shrunk) = (candidate, true);
        }
        is_better
    }

    fn body(&self, symbol: Symbol) -> &Function {
        self.module.definition(symbol).expect("the function is defined").body
    }

    fn signature(&self, symbol: Symbol) -> &Signature {
        self.module.definition(symbol).expect("the function is defined").signature
    }

    fn swept(&self, symbol: Symbol, body: &Function) -> Function {
        let mut swept = body.clone();
        sweep(&mut swept, Numbering::of(body, functions_with_blocks_in_data(&self.module).contains(&symbol)));
        swept
    }

    fn tidy(&mut self, symbol: Symbol) {
        let swept = self.swept(symbol, self.body(symbol));
        if swept.inst_count() < self.body(symbol).inst_count() {
            self.attempt(|module| *module.body_mut(symbol).expect("the function is defined") = swept);
        }
    }

    /// Tries the cut with what it leaves dead swept away, and then without.
    fn try_cut(&mut self, symbol: Symbol, cut: &Cut) -> bool {
        let Some((body, signature)) = cut.apply(self.body(symbol), self.signature(symbol)) else {
            return false;
        };
        let swept = self.swept(symbol, &body);
        let unswept = (swept.inst_count() < body.inst_count()).then_some(body);
        [Some(swept), unswept].into_iter().flatten().any(|body| {
            self.attempt(|module| {
                let (signature, body) = (module.intern(&signature), Some(Box::new(body)));
                module.symbols[symbol].kind = SymbolKind::Function { signature, body };
            })
        })
    }

    fn cut_edges(&mut self, symbol: Symbol) {
        let mut index = 0;
        while let Some(block) = self.body(symbol).blocks().nth(index) {
            let body = self.body(symbol);
            let edges = body.terminator(block).map_or(0, |last| body.edges(last).count());
            let mut cuts =
                [Cut::Return(block)].into_iter().chain((0..edges).map(|edge| Cut::Jump(block, edge)));
            index += usize::from(!cuts.any(|cut| self.try_cut(symbol, &cut)));
        }
    }

    fn cut_instructions(&mut self, symbol: Symbol) {
        let mut length = self.body(symbol).inst_count().next_power_of_two();
        while length > 0 {
            let stand_ins = if length == 1 { StandIn::ALL } else { &[StandIn::Zero] };
            let mut start = 0;
            while start < self.body(symbol).inst_count() {
                let mut cuts =
                    stand_ins.iter().map(|&stand_in| Cut::Instructions(start..start + length, stand_in));
                if !cuts.any(|cut| self.try_cut(symbol, &cut)) {
                    start += length;
                }
            }
            length /= 2;
        }
    }

    fn cut_signature(&mut self, symbol: Symbol) {
        let is_named = |body: &Function| {
            let mut constants = body.values.keys().filter_map(|value| body.constant(value));
            constants.any(|it| matches!(it, Constant::Symbol { symbol: named, .. } if named == symbol))
        };
        if self.module.definitions().any(|it| is_named(it.body)) {
            return;
        }
        for index in (0..self.signature(symbol).results.len()).rev() {
            self.try_cut(symbol, &Cut::Result(index));
        }
        for index in (0..self.signature(symbol).params.len()).rev() {
            self.try_cut(symbol, &Cut::Parameter(index));
        }
    }

    fn drop_symbols(&mut self) {
        if !self.module.constructors.is_empty() || !self.module.destructors.is_empty() {
            self.attempt(|module| (module.constructors, module.destructors) = Default::default());
        }
        let mut index = 0;
        while let Some(symbol) = self.module.symbols.keys().nth(index) {
            let mut smaller = self.module.clone();
            if !smaller.symbols[symbol].is_import() {
                smaller.symbols[symbol].linkage = Linkage::Local;
            }
            drop_unreachable(&mut smaller);
            let is_smaller = smaller.symbols.len() < self.module.symbols.len();
            index += usize::from(!(is_smaller && self.attempt(|module| *module = smaller)));
        }
    }

    fn clear_data(&mut self) {
        let layout = self.layout;
        for symbol in self.module.symbols.keys() {
            if let SymbolKind::Data(Some(data)) = &self.module.symbols[symbol].kind {
                let zeros = crate::Data { items: vec![DataItem::Zeros(data.size(layout))], ..*data };
                self.attempt(|module| module.symbols[symbol].kind = SymbolKind::Data(Some(zeros)));
            }
        }
    }
}
