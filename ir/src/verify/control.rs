//! Checks calls, terminators and the arguments on edges.

use super::body::Body;
use super::operations::Kind;
use super::symbols::checked_signature;
use super::{Check, fail, require};
use crate::{
    Constant, Convention, Edge, EdgeTableData, InstData, Sig, Signature, Type, Value, ValueDef, ValueList,
    WideInt,
};

/// Room to sort a table's keys or targets, which brings equal ones together.
#[derive(Debug, Default)]
pub(super) struct KeySet {
    /// Each key's low word, and its others if it has any.
    keys: Vec<(u64, Option<WideInt>)>,
}

impl Body<'_> {
    pub(super) fn check_terminator(&self, data: &InstData, keys: &mut KeySet) -> Check {
        match *data {
            InstData::Jump { edge } => self.check_edge(edge),
            InstData::Branch { cond, if_true, if_false, .. } => {
                self.of_type(cond, Type::I1)?;
                self.check_edge(if_true)?;
                self.check_edge(if_false)
            }
            InstData::Switch { value, table } => {
                self.check_switch(self.of_kind(value, Kind::ScalarInt)?, &self.function.tables[table], keys)
            }
            InstData::IndirectJump { address, table } => {
                self.of_type(address, Type::PTR)?;
                self.check_indirect_jump(&self.function.tables[table], keys)
            }
            InstData::Return { values } => {
                self.check_list(values, self.signature.results.iter().map(|r| r.ty))
            }
            InstData::TailCall { callee, signature, args } => {
                let callee = self.check_call(callee, signature, args)?;
                require!(
                    callee.results == self.signature.results,
                    "needs a callee with its caller's results"
                );
                require!(
                    callee.convention == self.signature.convention,
                    "needs a callee with its caller's convention"
                );
                Ok(())
            }
            InstData::EhReturn { offset, handler } => {
                self.of_type(offset, Type::I32)?;
                self.of_type(handler, Type::PTR).map(drop)
            }
            InstData::Trap { .. } => Ok(()),
            _ => unreachable!("`{}` is not a terminator", data.mnemonic()),
        }
    }

    pub(super) fn check_call(&self, callee: Value, sig: Sig, args: ValueList) -> Check<&Signature> {
        self.of_type(callee, Type::PTR)?;
        let signature = checked_signature(self.module, self.layout, sig)?;
        require!(signature.convention != Convention::Kernel, "calls a kernel, which can only be launched");
        self.check_list(args, signature.params.iter().map(|param| param.ty))?;
        Ok(signature)
    }

    #[inline]
    fn check_edge(&self, edge: Edge) -> Check {
        self.check_list(
            edge.args,
            self.function.params(edge.block).iter().map(|&param| self.function.ty(param)),
        )
    }

    #[inline]
    fn check_list(&self, list: ValueList, types: impl ExactSizeIterator<Item = Type>) -> Check {
        let values = self.function.list(list);
        let (found, wanted) = (values.len(), types.len());
        require!(found == wanted, "passes the wrong number of values: {found} instead of {wanted}");
        values.iter().zip(types).try_for_each(|(&value, ty)| self.of_type(value, ty).map(drop))
    }

    fn check_switch(&self, ty: Type, table: &EdgeTableData, set: &mut KeySet) -> Check {
        require!(table.edges.len() == table.keys.len() + 1, "needs a default edge, and one for each key");
        set.keys.clear();
        for &key in &table.keys {
            set.keys.push(match self.function.values.get(key).map(|data| data.def) {
                Some(ValueDef::Constant(Constant::Bits(bits))) => (bits, None),
                Some(ValueDef::Constant(Constant::Wide(wide))) => {
                    (self.function.wide_ints[wide][0], Some(wide))
                }
                _ => fail!("needs keys that are integer literals"),
            });
            self.of_type(key, ty)?;
        }
        if let Some(low_word) = self.repeated_key(set) {
            let words = if ty.bits() > u64::BITS { " in their low word" } else { "" };
            fail!("has two equal keys, with {low_word}{words}");
        }
        table.edges.iter().try_for_each(|&edge| self.check_edge(edge))
    }

    fn check_indirect_jump(&self, table: &EdgeTableData, set: &mut KeySet) -> Check {
        require!(table.keys.is_empty() && !table.edges.is_empty(), "needs at least one target, and no keys");
        set.keys.clear();
        set.keys.extend(table.edges.iter().map(|edge| (edge.block.as_u32().into(), None)));
        require!(self.repeated_key(set).is_none(), "lists a block twice");
        table.edges.iter().try_for_each(|&edge| self.check_edge(edge))
    }

    /// The low word of a key that the set has twice.
    fn repeated_key(&self, set: &mut KeySet) -> Option<u64> {
        let words = |&(low, wide): &(u64, Option<_>)| {
            // A wide constant whose high words are zero equals a narrow one.
            let high = wide.map(|wide| &self.function.wide_ints[wide][1..]);
            (low, high.filter(|high| high.iter().any(|&word| word != 0)))
        };
        set.keys.sort_unstable_by_key(words);
        set.keys.array_windows().find(|[a, b]| words(a) == words(b)).map(|[(low, _), _]| *low)
    }
}
