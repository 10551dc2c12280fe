//! Branches and calls.

use std::sync::Arc;

use sedge_isa::ptx::Type;
use sedge_isa::ptx::syntax::{Name, Operand, Statement};

use super::{Decoder, Modifiers, Operands, Result};
use crate::ptx::instruction::{Action, Argument, header};

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn flow(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        // Producers promise it even in divergent code.
        m.take("uni");
        match (m.mnemonic, operands) {
            ("bra", &[Operand::Name(label)]) => Ok(Action::Jump(self.target(label)?)),
            ("brx", [index, Operand::Name(list)]) if m.take("idx") => Ok(Action::JumpTable {
                index: self.source(index, Type::U32)?,
                targets: self.jump_table(*list)?,
            }),
            ("call", _) => self.call(operands),
            ("ret", []) => Ok(Action::Return),
            ("exit", []) => Ok(Action::Exit),
            ("trap" | "brkpt", []) => Ok(Action::Trap),
            _ => Err(m.unsupported("it does not take these operands")),
        }
    }

    fn target(&self, label: Name<'a>) -> Result<u32> {
        match self.labels.find(label.text) {
            Some((Statement::Label(_), index)) => Ok(index),
            _ => Err(label.span.error(format!("there is no label `{}`", label.text))),
        }
    }

    fn jump_table(&mut self, list: Name<'a>) -> Result<Arc<[u32]>> {
        let Some((Statement::BranchTargets { name, labels }, _)) = self.labels.find(list.text) else {
            return Err(list.span.error(format!("`{}` is not a list of .branchtargets", list.text)));
        };
        if !self.jump_tables.contains_key(&name.span.start) {
            let targets = labels.iter().map(|&label| self.target(label)).collect::<Result<_>>()?;
            self.jump_tables.insert(name.span.start, targets);
        }
        Ok(self.jump_tables[&name.span.start].clone())
    }

    fn call(&mut self, operands: Operands<'a>) -> Result<Action> {
        let (results, rest) = match operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        let (name, arguments) = match rest {
            [Operand::Name(name), Operand::List(arguments), ..] => (*name, &arguments[..]),
            [Operand::Name(name), ..] => (*name, &[][..]),
            _ => return Err(self.span.error("expected a function or a register to call")),
        };
        let callee = self.source(&Operand::Name(name), Type::U64)?;
        if callee.row == header::ZERO {
            self.linker.check_call(name, arguments.len(), results.len())?;
        }
        let (arguments, results) = (self.arguments(arguments)?, self.arguments(results)?);
        if results.iter().any(|result| result.first.row == header::ZERO) {
            return Err(self.span.error("a result must go to a register or a .param variable"));
        }
        Ok(Action::Call { callee, arguments, results })
    }

    fn arguments(&mut self, operands: Operands<'a>) -> Result<Vec<Argument>> {
        operands.iter().map(|operand| self.argument(operand)).collect()
    }
}
