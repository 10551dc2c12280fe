//! Checks one function's structure and dominance, and turns faults into errors with a place.
//!
//! The order matters, since each step relies on those before it: blocks and edges, then values, then
//! for each instruction its operands' definitions, and only then their types.

use cranelift_entity::EntityRef;

use super::control::KeySet;
use super::{Check, Fault, fail, require};
use crate::dominance::Dominance;
use crate::graph::refill;
use crate::text::symbol_name;
use crate::{
    Block, DataLayout, Definition, Error, Function, Inst, InstData, Module, Signature, Value, ValueDef,
};

/// Checks the bodies of functions. It keeps its memory from one to the next.
#[derive(Debug, Default)]
pub struct Verifier {
    dominance: Dominance,
    block_of_inst: Vec<Block>,
    keys: KeySet,
}

/// The function that is being checked.
pub(super) struct Body<'a> {
    pub module: &'a Module,
    pub layout: DataLayout,
    pub function: &'a Function,
    pub signature: &'a Signature,
    name: &'a str,
    text_offset: u32,
}

impl Verifier {
    /// Checks one function of a module that [`verify_symbols`](super::verify_symbols) accepts.
    pub fn verify(
        &mut self,
        module: &Module,
        layout: DataLayout,
        definition: Definition<'_>,
    ) -> Result<(), Error> {
        let Definition { symbol, name, signature, body: function } = definition;
        let text_offset = module.symbols.get(symbol).map_or(0, |data| data.text_offset);
        let body = Body { module, layout, function, signature, name, text_offset };
        super::check_instruction_count(function.inst_count(), text_offset)?;
        body.check_entry().and_then(|()| body.check_slots()).map_err(|fault| body.error(None, fault))?;
        self.build_graph(&body)?;
        for (value, &data) in &function.values {
            body.check_value(value, data).map_err(|fault| body.error(body.first_mention(value), fault))?;
        }
        for block in function.blocks() {
            for &inst in function.insts(block) {
                self.check_inst(&body, block, inst).map_err(|fault| body.error(Some(inst), fault))?;
            }
        }
        Ok(())
    }

    fn build_graph(&mut self, body: &Body<'_>) -> Result<(), Error> {
        let function = body.function;
        refill(&mut self.block_of_inst, function.inst_count(), Function::ENTRY);
        for block in function.blocks() {
            let Some((&last, others)) = function.insts(block).split_last() else {
                return Err(body.empty_block(block));
            };
            self.block_of_inst[last.index()] = block;
            for (index, &inst) in others.iter().enumerate() {
                self.block_of_inst[inst.index()] = block;
                if function.inst(inst).is_terminator() {
                    let ender = function.inst(inst).mnemonic();
                    let fault =
                        Fault::new(format_args!("comes after the `{ender}` that ends its block"), None);
                    return Err(body.error(Some(function.insts(block)[index + 1]), fault));
                }
            }
            body.check_targets(last).map_err(|fault| body.error(Some(last), fault))?;
        }
        self.dominance.compute(function);
        Ok(())
    }

    #[inline]
    fn check_inst(&mut self, body: &Body<'_>, block: Block, inst: Inst) -> Check {
        let mut unavailable = None;
        body.function.visit_operands(inst, |operand| {
            if !self.is_available(body.function, operand, block, inst) {
                unavailable.get_or_insert(operand);
            }
        });
        let Some(operand) = unavailable else { return body.check_operation(inst, &mut self.keys) };
        match body.function.values.get(operand).map(|data| data.def) {
            None => fail!("uses a value of another function"),
            Some(ValueDef::Placeholder) => fail!("uses a value that has no definition here"),
            Some(_) => fail!(about operand, "uses a value whose definition does not dominate it"),
        }
    }

    /// In a block that cannot be reached, every definition is available.
    #[inline]
    fn is_available(&self, function: &Function, operand: Value, block: Block, user: Inst) -> bool {
        match function.values.get(operand).map(|data| data.def) {
            None | Some(ValueDef::Placeholder) => false,
            Some(ValueDef::Constant(_)) => true,
            Some(ValueDef::Param(home)) => self.dominance.allows(home, block, false),
            // Instructions are only ever appended, so their numbers rise within a block.
            Some(ValueDef::Result(inst)) => {
                self.dominance.allows(self.block_of_inst[inst.index()], block, user <= inst)
            }
        }
    }
}

impl Body<'_> {
    fn check_entry(&self) -> Check {
        require!(self.function.block_count() > 0, "has no blocks");
        let found = self.function.params(Function::ENTRY).iter().map(|&param| self.function.ty(param));
        let wanted = self.signature.params.iter().map(|param| param.ty);
        require!(found.eq(wanted), "has an entry block whose parameters differ from its signature's");
        Ok(())
    }

    fn check_targets(&self, last: Inst) -> Check {
        let data = self.function.inst(last);
        require!(
            data.is_terminator(),
            "is the last in its block, which needs a terminator such as `ret` or `jump`"
        );
        if let InstData::Switch { table, .. } | InstData::IndirectJump { table, .. } = *data {
            require!(self.function.tables.is_valid(table), "uses another function's {table}");
        }
        for edge in self.function.edges(last) {
            require!(edge.block != Function::ENTRY, "leads to the entry block");
            require!(
                edge.block.index() < self.function.block_count(),
                "leads to a block of another function"
            );
        }
        Ok(())
    }

    /// The first instruction that defines or uses a value, to give a bad value a place.
    #[cold]
    fn first_mention(&self, value: Value) -> Option<Inst> {
        let function = self.function;
        function.blocks().flat_map(|block| function.insts(block)).copied().find(|&inst| {
            let mut found = function.results(inst).any(|result| result == value);
            function.visit_operands(inst, |operand| found |= operand == value);
            found
        })
    }

    #[cold]
    fn empty_block(&self, block: Block) -> Error {
        self.error(None, Fault::new(format_args!("has no instructions in {block}"), None))
    }

    #[cold]
    fn error(&self, inst: Option<Inst>, Fault(fault): Fault) -> Error {
        let name = symbol_name(self.name);
        let Some(inst) = inst else { return Error::at(self.text_offset, format!("{name} {}", fault.cause)) };
        let cause = format!("in {name}, `{}` {}", self.function.inst(inst).mnemonic(), fault.cause);
        let note = fault.operand.and_then(|operand| self.definition_note(operand));
        Error { note, ..Error::at_origin(self.function.origin(inst), cause) }
    }

    fn definition_note(&self, value: Value) -> Option<(u32, String)> {
        let (inst, note) = match self.function.values[value].def {
            ValueDef::Result(inst) => {
                (inst, format!("is defined here by `{}`", self.function.inst(inst).mnemonic()))
            }
            ValueDef::Param(home) => {
                (self.function.insts(home)[0], "is a parameter of this block".to_owned())
            }
            ValueDef::Constant(_) | ValueDef::Placeholder => return None,
        };
        Some((self.function.origin(inst).text_offset, format!("that value {note}")))
    }
}
