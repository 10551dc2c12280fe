//! Reads a function's blocks, and sends each instruction to what lowers it.

use super::body::Operand;
use super::cursor::Name;
use super::opcodes::{Opcode, allows_contraction};
use super::types::Ty;
use super::{Importer, Result, error, unsupported};
use crate::{BinaryOp, InstData, TrapCode, Type, UnaryOp};

impl<'t> Importer<'t> {
    /// Reads from after a function's opening brace to its closing one.
    pub(super) fn blocks(&mut self) -> Result<()> {
        loop {
            let at = self.cursor.at();
            let name = self.cursor.eat_label();
            self.define_label(name, at)?;
            while self.body.is_open {
                self.statement()?;
            }
            self.locals.record_exit(self.body.block);
            while self.cursor.eat_word("uselistorder") {
                self.cursor.skip_line();
            }
            if self.cursor.eat(b'}') {
                self.body.close_entry();
                return self.resolve_locals();
            }
            self.body.open_block();
        }
    }

    fn statement(&mut self) -> Result<()> {
        self.skip_debug_records()?;
        let at = self.cursor.at();
        crate::verify::check_instruction_count(self.body.function.inst_count(), at)?;
        self.body.start_instruction(at);
        let mut name = None;
        if self.cursor.peek() == b'%' {
            name = Some(self.cursor.local_name()?);
            self.cursor.expect(b'=')?;
        }
        let result = self.instruction(name)?;
        match (name, result) {
            (None, Operand::Flattened { ty: Ty::Void, .. }) => {}
            (Some(name), Operand::Flattened { ty: Ty::Void, .. }) => {
                return Err(error(at, format!("this instruction has no result to call {name}")));
            }
            _ => self.define_value(name, result, at)?,
        }
        self.attachments().map(drop)
    }

    #[inline(always)]
    pub(super) fn skip_debug_records(&mut self) -> Result<()> {
        while self.cursor.starts_with("#dbg_") {
            self.cursor.name_after(b'#')?;
            self.cursor.skip_group()?;
        }
        Ok(())
    }

    fn instruction(&mut self, result_name: Option<Name<'t>>) -> Result<Operand> {
        let at = self.cursor.at();
        let opcode = Opcode::read(&mut self.cursor)?;
        self.skip_flags()?;
        let value = match opcode {
            _ if opcode.is_float_arithmetic()
                && let Some(half) = self.half_ahead() =>
            {
                self.half_arithmetic(opcode, half)?
            }
            Opcode::Binary(op @ (BinaryOp::FMul | BinaryOp::FAdd | BinaryOp::FSub))
                if self.is_for_gpu() && allows_contraction(self.cursor.since(at)) =>
            {
                let (lhs, rhs) = self.pair()?;
                self.require(lhs, Type::is_float, "floats")?;
                self.body.contract(op, lhs, rhs)
            }
            Opcode::Binary(op) => {
                let (lhs, rhs) = self.pair()?;
                self.arithmetic(op, lhs, rhs)?
            }
            Opcode::FloatRemainder => {
                let (lhs, rhs) = self.pair()?;
                self.call_libm("fmod", &[lhs, rhs], self.body.ty(lhs))?
            }
            Opcode::IntCompare | Opcode::FloatCompare => {
                let predicate = (self.cursor.at(), self.cursor.word());
                let (lhs, rhs) = match self.half_ahead().filter(|_| opcode == Opcode::FloatCompare) {
                    Some(half) => self.widened_pair(half)?,
                    None => self.pair()?,
                };
                self.comparison(opcode, predicate, lhs, rhs)?
            }
            Opcode::FloatNegate => {
                let operand = self.typed_value()?;
                self.body.emit(InstData::Unary { op: UnaryOp::FNeg, operand }, self.body.ty(operand))
            }
            Opcode::Cast(op) => self.cast(op)?,
            Opcode::GetElementPtr => self.element_pointer()?,
            Opcode::Alloca => self.alloca()?,
            Opcode::AtomicUpdate => self.atomic_update()?,
            Opcode::VaArg => self.va_arg()?,
            Opcode::ExtractElement => {
                let (vector, index) = (self.typed_value()?, self.next_value()?);
                self.body.emit(InstData::ExtractLane { vector, index }, self.body.ty(vector).element())
            }
            Opcode::InsertElement => {
                let (vector, scalar, index) = (self.typed_value()?, self.next_value()?, self.next_value()?);
                self.body.emit(InstData::InsertLane { vector, index, scalar }, self.body.ty(vector))
            }
            Opcode::ShuffleVector => self.shuffle()?,
            Opcode::Load => return self.load(),
            Opcode::Call(tail) => return self.call(tail, result_name),
            Opcode::Phi => return self.phi(),
            Opcode::Select => return self.select(),
            Opcode::Freeze => return self.freeze(),
            Opcode::ExtractValue => return self.extract_value(),
            Opcode::InsertValue => return self.insert_value(),
            Opcode::CompareExchange => return self.compare_exchange(),
            Opcode::Store => return self.store().and(Ok(Operand::VOID)),
            Opcode::Fence => return self.fence().and(Ok(Operand::VOID)),
            Opcode::Branch => return self.branch().and(Ok(Operand::VOID)),
            Opcode::Switch => return self.switch().and(Ok(Operand::VOID)),
            Opcode::IndirectBranch => return self.indirect_branch().and(Ok(Operand::VOID)),
            Opcode::Return => return self.ret().and(Ok(Operand::VOID)),
            // rustc leaves `resume` in dead blocks. With `invoke` refused, there is never anything to resume.
            Opcode::Unreachable | Opcode::Resume => {
                if opcode == Opcode::Resume {
                    self.typed_operand()?;
                }
                self.body.terminate(InstData::Trap { code: TrapCode::Unreachable });
                return Ok(Operand::VOID);
            }
            Opcode::Unsupported(name) => return Err(unsupported(at, format_args!("`{name}`"))),
        };
        Ok(Operand::Single(value))
    }
}
