//! Runs the instructions of one frame, until control leaves it.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::calls::{Call, Frame, Position, Values};
use super::intrinsics::{self, Intrinsics};
use super::link::{Instance, Linker};
use super::stop::fault;
use super::{
    Datum, Int, Interrupts, Lane, Log, Memory, RECENT, Reason, UnspecifiedUse, Usage, VaList, float, integer,
};
use crate::{
    Access, Align, BinaryOp, Block, BulkOp, Constant, ConvertOp, DataLayout, Edge, EdgeTable, Function, Inst,
    InstData, IntCond, Intrinsic, Param, Passing, Sig, TernaryOp, Type, Value, ValueList,
};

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

/// Control flow.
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

/// Operands.
impl Activation<'_, '_> {
    #[inline]
    fn get(&self, value: Value) -> Result<Cow<'_, Datum>, Reason> {
        match self.body.constant(value) {
            None => Ok(Cow::Borrowed(&self.values[value.index()])),
            Some(constant) => self.constant(constant, self.type_of(value)).map(Cow::Owned),
        }
    }

    fn constant(&self, constant: Constant, ty: Type) -> Result<Datum, Reason> {
        let width = ty.element_bits();
        let bits = match constant {
            Constant::Bits(bits) => bits,
            Constant::Symbol { symbol, offset } => {
                self.linker.symbol_address(self.instance, symbol, offset)?
            }
            Constant::Slot(slot) => self.frame.slots[slot],
            Constant::BlockAddress(block) => self.linker.addresses.block(block),
            Constant::SizeOf(measured) => self.layout.size_of(measured).into(),
            Constant::Unspecified => return Ok(Datum::from_lanes(ty, |_| Lane::any(width))),
            Constant::Wide(wide) => {
                return Ok(Datum::Scalar(Lane::exact(Int::from_words(width, &self.body.wide_ints[wide]))));
            }
            Constant::Vector(lanes) => {
                let lanes = self.body.list(lanes).iter().map(|&lane| self.scalar(lane));
                return lanes.collect::<Result<_, _>>().map(Datum::Vector);
            }
        };
        Ok(Datum::scalar(width, bits.into()))
    }

    /// The type of a value, with pointers as integers.
    fn type_of(&self, value: Value) -> Type {
        self.layout.resolve(self.body.ty(value))
    }

    fn scalar(&self, value: Value) -> Result<Lane, Reason> {
        Ok(self.get(value)?.lanes()[0].clone())
    }

    fn list(&self, list: ValueList) -> Result<Values, Reason> {
        let mut values = Values::with_capacity(self.body.list(list).len());
        for &value in self.body.list(list) {
            values.push(self.get(value)?.into_owned());
        }
        Ok(values)
    }

    /// The bits of a scalar on which the course of the run depends.
    fn decide(&mut self, value: Value, usage: Usage) -> Result<Int, Reason> {
        let lane = self.scalar(value)?;
        if !lane.is_exact() {
            self.note_unspecified(usage);
        }
        Ok(lane.bits)
    }

    fn note_unspecified(&mut self, usage: Usage) {
        self.log
            .unspecified_use
            .get_or_insert_with(|| UnspecifiedUse { usage, place: Some(self.frame.place()) });
    }

    fn holds(&mut self, cond: Value) -> Result<bool, Reason> {
        Ok(!self.decide(cond, Usage::Branch)?.is_zero())
    }

    /// An address or a size.
    fn address(&mut self, value: Value) -> Result<u64, Reason> {
        Ok(self.decide(value, Usage::Address)?.saturating_u64())
    }

    fn aligned_address(&mut self, value: Value, align: Align) -> Result<u64, Reason> {
        let address = self.address(value)?;
        if Align::dividing(address) < align {
            fault!(
                "the address {address:#x} is not aligned to {} bytes, as the access promises",
                align.bytes()
            );
        }
        Ok(address)
    }

    fn atomic_address(&mut self, address: Value, operand: Value) -> Result<u64, Reason> {
        self.aligned_address(address, self.layout.natural_align(self.body.ty(operand)))
    }
}

/// Instructions that go on to the next one.
impl Activation<'_, '_> {
    fn execute(&mut self, inst: Inst) -> Result<(), Reason> {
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
