//! The instructions that go on to the next one.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Activation;
use crate::interpreter::stop::fault;
use crate::interpreter::{Datum, Lane, Reason, Usage, float, integer, intrinsics};
use crate::{
    Access, BinaryOp, BulkOp, Constant, ConvertOp, Inst, InstData, IntCond, Intrinsic, TernaryOp, Type,
    Value, ValueList,
};

impl Activation<'_, '_> {
    pub(super) fn execute(&mut self, inst: Inst) -> Result<(), Reason> {
        match *self.body.inst(inst) {
            InstData::Store { address, value, access } => {
                let address = self.aligned_address(address, access.align)?;
                let value = self.get(value)?.into_owned();
                self.memory.store(address, &value)
            }
            InstData::Bulk { op, destination, source, size, access } => {
                self.bulk(op, destination, source, size, access)
            }
            // Only one thread runs, so every order holds already.
            InstData::Fence { .. } => Ok(()),
            InstData::TrapIf { cond, code } => {
                if self.holds(cond)? {
                    Err(code.into())
                } else {
                    Ok(())
                }
            }
            InstData::StackRestore { saved } => self.restore_stack(saved),
            InstData::VaStart { list } => {
                let Some(cursor) = self.frame.variadic else { fault!("the function is not variadic") };
                self.va_list.write(self.address(list)?, cursor, self.memory)
            }
            InstData::VaCopy { destination, source } => {
                let cursor = self.va_list.read(self.address(source)?, self.memory)?;
                self.va_list.write(self.address(destination)?, cursor, self.memory)
            }
            InstData::Overflow { op, lhs, rhs } => {
                let flag = self.lanewise([lhs, rhs], |[a, b]| integer::overflow_flag(op, a, b))?;
                let wrapped = self.binary(op.wrapping(), lhs, rhs)?;
                self.define(inst, [wrapped, flag]);
                Ok(())
            }
            InstData::CompareExchange { address, expected, replacement, .. } => {
                let results = self.compare_exchange(address, expected, replacement)?;
                self.define(inst, results);
                Ok(())
            }
            ref data @ (InstData::FrameAddress
            | InstData::ReturnAddress
            | InstData::EntryStack
            | InstData::SaveAllRegisters
            | InstData::InitTrampoline { .. }
            | InstData::Assembly { .. }
            | InstData::EhReturn { .. }) => fault!("the interpreter cannot run `{}`", data.mnemonic()),
            InstData::Intrinsic { name, args } => self.intrinsic(inst, name, args),
            ref data => {
                let result = self.body.result(inst);
                self.values[result.index()] = self.evaluate(data, self.type_of(result))?;
                Ok(())
            }
        }
    }

    fn intrinsic(&mut self, inst: Inst, name: Intrinsic, args: ValueList) -> Result<(), Reason> {
        let is_constant = |&value| matches!(self.body.constant(value), Some(Constant::Bits(_)));
        let operands: Vec<_> =
            self.list(args)?.into_iter().zip(self.body.list(args).iter().map(is_constant)).collect();
        let types: Vec<_> = self.body.results(inst).map(|result| self.type_of(result)).collect();
        let name = &self.body.intrinsics[name];
        let run = |meaning| intrinsics::run(meaning, name, &operands, &types, self.layout.byte_order);
        let Some(results) = self.intrinsics.and_then(run) else {
            fault!("the interpreter cannot run `{name}`")
        };
        self.define(inst, results);
        Ok(())
    }

    fn define(&mut self, inst: Inst, results: impl IntoIterator<Item = Datum>) {
        for (value, result) in self.body.results(inst).zip(results) {
            self.values[value.index()] = result;
        }
    }

    /// Carries out an instruction whose one result has type `ty`.
    fn evaluate(&mut self, data: &InstData, ty: Type) -> Result<Datum, Reason> {
        match *data {
            InstData::Unary { op, operand } if op.is_float() => {
                self.lanewise([operand], |[a]| float::unary(op, a))
            }
            InstData::Unary { op, operand } => self.lanewise([operand], |[a]| integer::unary(op, a)),
            InstData::Binary { op, lhs, rhs } if op.can_trap() => self.divide(op, lhs, rhs),
            InstData::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs),
            InstData::Ternary { op, operands } => self.lanewise(operands, |[a, b, c]| match op {
                TernaryOp::FMulAdd if !self.contracts => {
                    float::binary(BinaryOp::FAdd, &float::binary(BinaryOp::FMul, a, b), c)
                }
                TernaryOp::Fma | TernaryOp::FMulAdd => float::fused_multiply_add([a, b, c]),
                TernaryOp::FunnelShl => integer::funnel_left(a, b, c),
                TernaryOp::FunnelShr => integer::funnel_right(a, b, c),
            }),
            InstData::IntCompare { cond, lhs, rhs } => {
                self.lanewise([lhs, rhs], |[a, b]| integer::compare(cond, a, b))
            }
            InstData::FloatCompare { cond, lhs, rhs } => {
                self.lanewise([lhs, rhs], |[a, b]| float::compare(cond, a, b))
            }
            InstData::Convert { op: ConvertOp::Bitcast, operand } => {
                let order = self.layout.byte_order;
                Ok(Datum::unpack(self.get(operand)?.pack(order), ty, order))
            }
            InstData::Convert { op, operand } => {
                self.lanewise([operand], |[a]| float::convert(op, a, ty.element_bits()))
            }
            InstData::Select { cond, if_true, if_false } => {
                self.lanewise([if_true, if_false, cond], |[a, b, cond]| integer::select(cond, a, b))
            }
            InstData::PointerAdd { base, index, scale } => {
                self.lanewise([base, index], |[base, index]| integer::pointer_add(base, index, scale))
            }

            InstData::Splat { scalar } => {
                let lane = self.scalar(scalar)?;
                Ok(Datum::from_lanes(ty, |_| lane.clone()))
            }
            InstData::ExtractLane { vector, index } => {
                Ok(Datum::Scalar(match self.lane_index(vector, index)? {
                    Some(index) => self.get(vector)?.lanes()[index].clone(),
                    None => Lane::any(ty.element_bits()),
                }))
            }
            InstData::InsertLane { vector, index, scalar } => {
                let (place, old, new) =
                    (self.lane_index(vector, index)?, self.get(vector)?, self.scalar(scalar)?);
                Ok(Datum::from_lanes(ty, |index| {
                    let lane = if place == Some(index) { &new } else { &old.lanes()[index] };
                    lane.clone().only_if(place.is_some())
                }))
            }
            InstData::Shuffle { lhs, rhs, mask } => {
                let lanes = [self.get(lhs)?.lanes(), self.get(rhs)?.lanes()].concat();
                Ok(Datum::from_lanes(ty, |index| match self.body.masks[mask][index] {
                    Some(source) => lanes[usize::from(source)].clone(),
                    None => Lane::any(ty.element_bits()),
                }))
            }
            InstData::Reduce { op, vector } => {
                let vector = self.get(vector)?;
                let total = vector.lanes().iter().cloned().reduce(|a, b| binary_lane(op, &a, &b));
                Ok(Datum::Scalar(total.expect("a vector has a lane")))
            }

            InstData::Load { address, access } => {
                let address = self.aligned_address(address, access.align)?;
                self.memory.load(address, ty)
            }
            InstData::AtomicUpdate { op, address, value, .. } => {
                let address = self.atomic_address(address, value)?;
                let old = self.memory.load(address, ty)?;
                let new = integer::atomic(op, &old.lanes()[0], &self.scalar(value)?);
                self.memory.store(address, &Datum::Scalar(new))?;
                Ok(old)
            }
            InstData::Alloca { size, align } => {
                let size = self.address(size)?;
                Ok(Datum::pointer(self.layout, self.memory.push_stack(size, align)?))
            }
            InstData::StackSave => Ok(Datum::pointer(self.layout, self.memory.stack_pointer())),
            InstData::VaArg { list } => self.va_list.next_argument(self.address(list)?, ty, self.memory),
            _ => unreachable!("{data:?} does not have one result"),
        }
    }

    /// The result has the shape of the first operand. A scalar among vectors goes with every lane.
    #[inline]
    fn lanewise<const N: usize>(
        &self,
        operands: [Value; N],
        operation: impl Fn([&Lane; N]) -> Lane,
    ) -> Result<Datum, Reason> {
        let mut data = [const { None }; N];
        for (datum, value) in data.iter_mut().zip(operands) {
            *datum = Some(self.get(value)?);
        }
        Ok(Datum::from_lanes(self.body.ty(operands[0]), |index| {
            operation(data.each_ref().map(|datum| match datum.as_deref().expect("every operand was read") {
                Datum::Scalar(lane) => lane,
                Datum::Vector(lanes) => &lanes[index],
            }))
        }))
    }

    fn binary(&self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Datum, Reason> {
        self.lanewise([lhs, rhs], |[a, b]| binary_lane(op, a, b))
    }

    /// A division that might trap, for some choice of the unspecified bits, goes on.
    fn divide(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Datum, Reason> {
        let (dividends, divisors) = (self.get(lhs)?.into_owned(), self.get(rhs)?.into_owned());
        let mut lanes: SmallVec<[_; 1]> = dividends.lanes().iter().zip(divisors.lanes()).collect();
        // A zero divisor in any lane traps before an overflow in another.
        lanes.sort_by_key(|(_, divisor)| !divisor.bits.is_zero());
        for (a, b) in lanes {
            if !integer::division_is_decided(op, a, b) {
                self.note_unspecified(Usage::Divisor);
            } else if let Some(code) = integer::division_trap(op, &a.bits, &b.bits) {
                return Err(code.into());
            }
        }
        self.lanewise([lhs, rhs], |[a, b]| {
            if b.bits.is_zero() { Lane::any(b.width()) } else { integer::binary(op, a, b) }
        })
    }

    /// `None` if the index is past the last lane, or unspecified.
    fn lane_index(&self, vector: Value, index: Value) -> Result<Option<usize>, Reason> {
        let index = self.scalar(index)?;
        let number = index.bits.saturating_u64();
        Ok((index.is_exact() && number < self.body.ty(vector).lanes().into()).then_some(number as usize))
    }

    fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
    ) -> Result<[Datum; 2], Reason> {
        let address = self.atomic_address(address, expected)?;
        let old = self.memory.load(address, self.body.ty(expected))?;
        let same = integer::compare(IntCond::Eq, &old.lanes()[0], &self.scalar(expected)?);
        let stored = integer::select(&same, &self.scalar(new)?, &old.lanes()[0]);
        self.memory.store(address, &Datum::Scalar(stored))?;
        Ok([old, Datum::Scalar(same)])
    }

    fn bulk(
        &mut self,
        op: BulkOp,
        to: Value,
        from: Value,
        size: Value,
        access: Access,
    ) -> Result<(), Reason> {
        let size = self.address(size)?;
        if size == 0 {
            return Ok(());
        }
        let destination = self.aligned_address(to, access.align)?;
        if op == BulkOp::Fill {
            return self.memory.fill(destination, &self.scalar(from)?, size);
        }
        let source = self.aligned_address(from, access.align)?;
        if op == BulkOp::Copy && (1..size).contains(&source.abs_diff(destination)) {
            fault!("a memcpy of {size} bytes from {source:#x} to {destination:#x} overlaps");
        }
        self.memory.copy(destination, source, size)
    }

    fn restore_stack(&mut self, saved: Value) -> Result<(), Reason> {
        let saved = self.address(saved)?;
        if !(self.frame.fixed_stack_end..=self.memory.stack_pointer()).contains(&saved) {
            fault!("{saved:#x} is not a stack pointer that this call has saved");
        }
        self.memory.set_stack_pointer(saved);
        Ok(())
    }
}

fn binary_lane(op: BinaryOp, lhs: &Lane, rhs: &Lane) -> Lane {
    if op.is_float() { float::binary(op, lhs, rhs) } else { integer::binary(op, lhs, rhs) }
}
