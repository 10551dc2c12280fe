//! Which functions are kernels, and which of their loads read memory that cannot change.
//!
//! Before LLVM 20 only metadata at the end of the text marks a kernel, so both are settled last.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::symbols::body_mut;
use super::{Importer, Result};
use crate::{
    Convention, ConvertOp, Function, InstData, LoadHint, Module, Signature, Symbol, SymbolKind, Value,
};

#[derive(Default)]
pub struct Kernels {
    annotated: Vec<Symbol>,
    /// Functions with their parameters that are both `noalias` and `readonly`.
    unchanging: Vec<(Symbol, Vec<Value>)>,
}

impl Kernels {
    pub fn add_unchanging(&mut self, function: Symbol, params: Vec<Value>) {
        self.unchanging.push((function, params));
    }

    pub fn apply(&self, module: &mut Module) {
        for &symbol in &self.annotated {
            if let Some(signature) = module.function_sig(symbol) {
                let kernel =
                    Signature { convention: Convention::Kernel, ..module.signature(signature).clone() };
                let kernel = module.intern(&kernel);
                if let SymbolKind::Function { signature, .. } = &mut module.symbols[symbol].kind {
                    *signature = kernel;
                }
            }
        }
        // The attributes hold for one call. Only a kernel's lasts the whole launch, and has global pointers.
        for (symbol, params) in &self.unchanging {
            if module.definition(*symbol).is_some_and(|it| it.signature.convention == Convention::Kernel) {
                mark_read_only(body_mut(module, *symbol), params);
            }
        }
    }
}

/// Marks the loads whose address can only have come from one of these parameters.
fn mark_read_only(function: &mut Function, params: &[Value]) {
    let mut derived = SecondaryMap::<Value, Vec<Value>>::new();
    let mut has_known_origin: FxHashSet<Value> = params.iter().copied().collect();
    for (source, pointer) in derivations(function) {
        derived[source].push(pointer);
        has_known_origin.insert(pointer);
    }
    let mut pending: Vec<_> =
        function.values.keys().filter(|&value| !has_known_origin.contains(&value)).collect();
    let mut may_change = EntitySet::new();
    while let Some(pointer) = pending.pop() {
        if may_change.insert(pointer) {
            pending.extend(&derived[pointer]);
        }
    }
    let insts: Vec<_> = function.blocks().flat_map(|block| function.insts(block)).copied().collect();
    for inst in insts {
        if let InstData::Load { address, access } = function.inst_mut(inst)
            && !may_change.contains(*address)
            && access.is_plain()
            && access.hint == LoadHint::None
        {
            access.hint = LoadHint::ReadOnly;
        }
    }
}

/// Pairs of a value, and one that may point into the same object because it is made from the first.
fn derivations(function: &Function) -> Vec<(Value, Value)> {
    let mut pairs = Vec::new();
    for &inst in function.blocks().flat_map(|block| function.insts(block)) {
        match *function.inst(inst) {
            InstData::PointerAdd { base: source, .. }
            | InstData::Convert { op: ConvertOp::CastSpace, operand: source } => {
                pairs.push((source, function.result(inst)));
            }
            InstData::Select { if_true, if_false, .. } => {
                pairs.extend([if_true, if_false].map(|source| (source, function.result(inst))));
            }
            _ => {}
        }
        for edge in function.edges(inst) {
            pairs.extend(
                function.list(edge.args).iter().copied().zip(function.params(edge.block).iter().copied()),
            );
        }
    }
    pairs
}

impl Importer<'_> {
    /// Looks ahead for a node such as `!{ptr @f, !"maxntidx", i32 64, !"kernel", i32 1}`.
    pub(super) fn annotation(&mut self) -> Result<()> {
        let start = self.cursor;
        if self.cursor.eat(b'!') && self.cursor.eat(b'{') && matches!(self.cursor.peek_word(), "ptr" | "void")
        {
            self.ty()?;
            let at = self.cursor.at();
            if let Ok(name) = self.cursor.name_after(b'@')
                && self.has_kernel_mark()
            {
                self.kernels.annotated.push(self.symbols.symbol(&mut self.module, name, at));
            }
        }
        self.cursor = start;
        Ok(())
    }

    fn has_kernel_mark(&mut self) -> bool {
        let cursor = &mut self.cursor;
        while cursor.eat(b',') && cursor.eat(b'!') {
            let is_mark = cursor.string().is_ok_and(|key| key == "kernel");
            cursor.eat(b',');
            if cursor.eat_word("i32") {
                if cursor.word() == "1" && is_mark {
                    return true;
                }
            } else if cursor.skip_metadata().is_err() {
                break;
            }
        }
        false
    }
}
