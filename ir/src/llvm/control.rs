//! Phis and terminators.

use rustc_hash::FxHashSet;

use super::body::{Operand, Values};
use super::types::Ty;
use super::{Importer, Result, error};
use crate::{Constant, EdgeTableData, Function, InstData, IntCond, TrapCode, Type, Value, ValueDef};

impl Importer<'_> {
    pub(super) fn phi(&mut self) -> Result<Operand> {
        let block = self.body.block;
        if block == Function::ENTRY || !self.body.function.insts(block).is_empty() {
            return Err(error(self.body.at, "a phi belongs at the start of a block other than the entry"));
        }
        let ty = self.operand_type(self.cursor.at())?;
        let types = self.part_types(ty, self.body.at)?;
        let params: Values = types.iter().map(|&ty| self.body.function.add_param(block, ty)).collect();

        // The entry dominates every edge, so constant expressions are computed there.
        self.body.block = Function::ENTRY;
        let had_early_operands = self.locals.has_early_operands;
        while self.cursor.eat(b'[') {
            let at = self.cursor.at();
            let operand = self.operand(ty)?;
            let written = self.cursor.since(at);
            self.cursor.expect(b',')?;
            let from = self.label()?;
            self.cursor.expect(b']')?;
            self.add_incoming(from, &self.body.flatten(operand), written, at)?;
            if !self.cursor.eat_operand_comma() {
                break;
            }
        }
        self.locals.has_early_operands = had_early_operands;
        self.body.block = block;
        Ok(self.body.assemble(ty, &params))
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        if self.cursor.peek() == b'l' {
            let edge = self.edge()?;
            self.body.terminate(InstData::Jump { edge });
            return Ok(());
        }
        let cond = self.value_of_type(Type::I1)?;
        self.cursor.expect(b',')?;
        let if_true = self.edge()?;
        self.cursor.expect(b',')?;
        let if_false = self.edge()?;
        self.body.terminate(InstData::Branch { cond, if_true, if_false, likely: self.expected_truth(cond) });
        if let (Some(weights), Some(function)) = (self.attachments()?, self.body.symbol) {
            self.hints.add_branch(function, self.body.block, weights);
        }
        Ok(())
    }

    /// What `llvm.expect` says of a condition, or of the value that it compares with a constant.
    fn expected_truth(&self, cond: Value) -> Option<bool> {
        let (value, bits) = self.body.expectation?;
        if cond == value {
            return Some(bits != 0);
        }
        let ValueDef::Result(inst) = self.body.function.values[cond].def else { return None };
        match *self.body.function.inst(inst) {
            InstData::IntCompare { cond, lhs, rhs } if lhs == value && cond.is_equality() => {
                Some((self.body.bits(rhs)? == bits) == (cond == IntCond::Eq))
            }
            _ => None,
        }
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        self.cursor.expect(b',')?;
        let mut table = EdgeTableData { edges: vec![self.edge()?], keys: Vec::new() };
        self.cursor.expect(b'[')?;
        while !self.cursor.eat(b']') {
            let at = self.cursor.at();
            let key = self.value_of_type(self.body.ty(value))?;
            if !matches!(self.body.function.constant(key), Some(Constant::Bits(_) | Constant::Wide(_))) {
                return Err(error(at, "a case is an integer constant"));
            }
            table.keys.push(key);
            self.cursor.expect(b',')?;
            table.edges.push(self.edge()?);
        }
        let table = self.body.function.tables.push(table);
        self.body.terminate(InstData::Switch { value, table });
        Ok(())
    }

    pub(super) fn indirect_branch(&mut self) -> Result<()> {
        let address = self.value_of_type(Type::PTR)?;
        self.cursor.expect(b',')?;
        self.cursor.expect(b'[')?;
        let (mut table, mut seen) = (EdgeTableData::default(), FxHashSet::default());
        self.list(b']', |this| {
            table.edges.extend(Some(this.edge()?).filter(|edge| seen.insert(edge.block)));
            Ok(())
        })?;
        let data = if table.edges.is_empty() {
            InstData::Trap { code: TrapCode::Unreachable }
        } else {
            InstData::IndirectJump { address, table: self.body.function.tables.push(table) }
        };
        self.body.terminate(data);
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<()> {
        let ty = self.body.result;
        self.expect_type(ty)?;
        let operand = if ty == Ty::Void { Operand::VOID } else { self.operand(ty)? };
        let values = self.body.flatten(operand);
        let values = self.body.function.add_list(&values);
        self.body.terminate(InstData::Return { values });
        Ok(())
    }
}
