//! Runs the instructions of one frame, until control leaves it.

mod execute;
mod operands;

use cranelift_entity::EntityRef;

use super::calls::{Call, Frame, Position, Values};
use super::intrinsics::Intrinsics;
use super::link::{Instance, Linker};
use super::stop::fault;
use super::{Datum, Interrupts, Log, Memory, RECENT, Reason, Usage, VaList};
use crate::{Block, DataLayout, Edge, EdgeTable, Function, InstData, Param, Passing, Sig, Value, ValueList};

/// How control leaves a frame.
pub(super) enum Transfer<'f> {
    Call(Call<'f>),
    Return(Values),
}

pub(super) struct Activation<'i, 'f> {
    pub(super) instance: &'f Instance,
    pub(super) body: &'f Function,
    pub(super) layout: DataLayout,
    pub(super) va_list: VaList,
    pub(super) intrinsics: Option<Intrinsics>,
    pub(super) contracts: bool,
    pub(super) interrupts: Option<Interrupts>,
    pub(super) frame: &'i mut Frame,
    pub(super) values: &'i mut [Datum],
    pub(super) memory: &'i mut Memory,
    pub(super) linker: &'i Linker,
    pub(super) log: &'i mut Log,
}

impl<'f> Activation<'_, 'f> {
    pub(super) fn run(&mut self) -> Result<Transfer<'f>, Reason> {
        if self.frame.position == (Position { block: Function::ENTRY, index: 0 }) {
            self.take_interrupt()?;
        }
        loop {
            if self.log.executed >= self.log.limit {
                return Err(Reason::OutOfBudget);
            }
            let Position { block, index } = self.frame.position;
            let inst = self.body.insts(block)[index];
            self.log.recent[(self.log.executed % RECENT) as usize] = self.body.origin(inst).text_offset;
            self.log.executed += 1;
            let edge = match *self.body.inst(inst) {
                InstData::Call { callee, signature, args, .. } => {
                    return self.call(callee, signature, args, false);
                }
                InstData::TailCall { callee, signature, args } => {
                    return self.call(callee, signature, args, true);
                }
                InstData::Return { values } => return Ok(Transfer::Return(self.list(values)?)),
                InstData::Trap { code } => return Err(code.into()),
                InstData::Jump { edge } => edge,
                InstData::Branch { cond, if_true, if_false, .. } => {
                    if self.holds(cond)? {
                        if_true
                    } else {
                        if_false
                    }
                }
                InstData::Switch { value, table } => self.switch_edge(value, table)?,
                InstData::IndirectJump { address, table } => self.indirect_edge(address, table)?,
                _ => {
                    self.execute(inst)?;
                    self.frame.position.index += 1;
                    continue;
                }
            };
            if edge.block <= block {
                self.jump_back(edge.block)?;
            }
            self.follow(edge)?;
        }
    }

    /// Every loop has such a jump, and one that is made twice is in a loop.
    fn jump_back(&mut self, target: Block) -> Result<(), Reason> {
        if !self.interrupts.is_some_and(|interrupts| (interrupts.is_waiting)()) {
            self.frame.revisited.clear();
        } else if self.frame.revisited.contains(&target) {
            self.take_interrupt()?;
        } else {
            self.frame.revisited.push(target);
        }
        Ok(())
    }

    fn take_interrupt(&self) -> Result<(), Reason> {
        if self.interrupts.is_some_and(|interrupts| (interrupts.take)()) {
            Err(Reason::Interrupted)
        } else {
            Ok(())
        }
    }

    fn call(
        &mut self,
        callee: Value,
        sig: Sig,
        args: ValueList,
        is_tail: bool,
    ) -> Result<Transfer<'f>, Reason> {
        let (address, signature) = (self.address(callee)?, self.instance.module.signature(sig));
        let args = self.list(args)?;
        let is_read = |param: &Param| matches!(param.passing, Passing::ByValue { .. });
        if signature.params.iter().zip(&args).any(|(param, arg)| is_read(param) && !arg.lanes()[0].is_exact())
        {
            self.note_unspecified(Usage::Address);
        }
        Ok(Transfer::Call(Call { address, signature, args, is_tail }))
    }

    fn switch_edge(&mut self, value: Value, table: EdgeTable) -> Result<Edge, Reason> {
        let (wanted, table) = (self.decide(value, Usage::Branch)?, &self.body.tables[table]);
        for (&key, &edge) in table.keys.iter().zip(&table.edges[1..]) {
            if self.get(key)?.lanes()[0].bits == wanted {
                return Ok(edge);
            }
        }
        Ok(table.edges[0])
    }

    fn indirect_edge(&mut self, address: Value, table: EdgeTable) -> Result<Edge, Reason> {
        let address = self.address(address)?;
        match self.body.tables[table]
            .edges
            .iter()
            .find(|edge| self.linker.addresses.block(edge.block) == address)
        {
            Some(&edge) => Ok(edge),
            None => fault!("an indirect jump to {address:#x}, which is not one of its targets"),
        }
    }

    /// All arguments are read before any parameter is written.
    fn follow(&mut self, edge: Edge) -> Result<(), Reason> {
        if !edge.args.is_empty() {
            for (&param, value) in self.body.params(edge.block).iter().zip(self.list(edge.args)?) {
                self.values[param.index()] = value;
            }
        }
        self.frame.position = Position { block: edge.block, index: 0 };
        Ok(())
    }
}
