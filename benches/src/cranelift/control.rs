//! Calls, branches and switches.

use std::collections::BTreeMap;

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use cranelift_frontend::Switch;
use sedge_ir::{
    CallHints, Constant, Edge, EdgeTable, Function, Sig, Symbol, SymbolKind, TrapCode, Value, ValueList,
};

use super::function::Translation;
use super::{Refusal, signature};

/// `Switch` makes tables only of runs with no gaps, so we fill the gaps between keys that are dense enough.
const FEWEST_KEYS_FOR_TABLE: usize = 4;
const MOST_ENTRIES_PER_KEY: u64 = 10;

impl Translation<'_> {
    pub fn call(
        &mut self,
        callee: Value,
        sig: Sig,
        args: ValueList,
        hints: CallHints,
    ) -> Result<Vec<clif::Value>, Refusal> {
        if hints.returns_twice {
            return Err(Refusal("setjmp"));
        }
        if hints.cold {
            self.mark_cold();
        }
        let args = self.values(self.body.list(args))?;
        let call = match self.direct_callee(callee, sig) {
            Some(symbol) => {
                let function = self.function(symbol)?;
                self.builder.ins().call(function, &args)
            }
            // A variadic call comes this way too, since its signature is its own.
            None => {
                let (signature, address) = (self.signature(sig)?, self.value(callee)?);
                self.builder.ins().call_indirect(signature, address, &args)
            }
        };
        Ok(self.builder.inst_results(call).to_vec())
    }

    fn direct_callee(&self, callee: Value, sig: Sig) -> Option<Symbol> {
        let Constant::Symbol { symbol, offset: 0 } = self.body.constant(callee)? else { return None };
        let SymbolKind::Function { signature, .. } = self.module.symbols[symbol].kind else { return None };
        (signature == sig).then_some(symbol)
    }

    fn signature(&mut self, sig: Sig) -> Result<clif::SigRef, Refusal> {
        let translated = signature(self.jit, self.module.signature(sig))?;
        Ok(*self.signatures.entry(sig).or_insert_with(|| self.builder.import_signature(translated)))
    }

    /// Has the current block placed last, unless it is the entry.
    pub fn mark_cold(&mut self) {
        let block = self.builder.current_block().expect("a block is being filled");
        if block != self.blocks[&Function::ENTRY] {
            self.builder.set_cold_block(block);
        }
    }

    pub fn edge_args(&mut self, edge: Edge) -> Result<Vec<BlockArg>, Refusal> {
        Ok(self.values(self.body.list(edge.args))?.into_iter().map(BlockArg::Value).collect())
    }

    pub fn branch(&mut self, cond: Value, yes: Edge, no: Edge, likely: Option<bool>) -> Result<(), Refusal> {
        if let Some(rare) = likely.map(|is_likely| if is_likely { no.block } else { yes.block })
            && self.predecessors.targets(rare.as_u32()).len() == 1
        {
            self.builder.set_cold_block(self.blocks[&rare]);
        }
        let (cond, yes_args, no_args) = (self.value(cond)?, self.edge_args(yes)?, self.edge_args(no)?);
        self.builder.ins().brif(cond, self.blocks[&yes.block], &yes_args, self.blocks[&no.block], &no_args);
        Ok(())
    }

    pub fn switch(&mut self, value: Value, table: EdgeTable) -> Result<(), Refusal> {
        let (value, table) = (self.value(value)?, &self.body.tables[table]);
        // `Switch` passes no arguments, so each distinct edge that has some gets a block to jump from.
        let mut relays = BTreeMap::new();
        let mut targets = Vec::new();
        for &edge in &table.edges {
            let (block, args) = (self.blocks[&edge.block], self.values(self.body.list(edge.args))?);
            targets.push(if args.is_empty() {
                block
            } else {
                *relays.entry((block, args)).or_insert_with(|| self.builder.create_block())
            });
        }
        let keys = table.keys.iter().map(|&key| self.bits(key).expect("a key fits in 64 bits"));
        let default = targets[0];
        let mut cases = keys.zip(targets[1..].iter().copied()).collect();
        fill_gaps(&mut cases, default);

        let mut switch = Switch::new();
        cases.into_iter().for_each(|(key, block)| switch.set_entry(key.into(), block));
        switch.emit(&mut self.builder, value, default);
        for ((block, args), relay) in relays {
            self.builder.switch_to_block(relay);
            self.builder.ins().jump(block, &args.into_iter().map(BlockArg::Value).collect::<Vec<_>>());
        }
        Ok(())
    }
}

fn fill_gaps(cases: &mut BTreeMap<u64, clif::Block>, default: clif::Block) {
    if let (Some(&first), Some(&last)) = (cases.keys().next(), cases.keys().next_back())
        && cases.len() >= FEWEST_KEYS_FOR_TABLE
        && last - first < cases.len() as u64 * MOST_ENTRIES_PER_KEY
    {
        for key in first..last {
            cases.entry(key).or_insert(default);
        }
    }
}

pub fn trap_code(code: TrapCode) -> clif::TrapCode {
    match code {
        TrapCode::DivisionByZero => clif::TrapCode::INTEGER_DIVISION_BY_ZERO,
        TrapCode::IntegerOverflow => clif::TrapCode::INTEGER_OVERFLOW,
        TrapCode::StackOverflow => clif::TrapCode::STACK_OVERFLOW,
        TrapCode::Unreachable | TrapCode::OutOfFuel | TrapCode::User(_) => clif::TrapCode::unwrap_user(1),
    }
}
