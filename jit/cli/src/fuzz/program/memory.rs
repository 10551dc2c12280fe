//! Loads, stores, copies and atomic updates, and memory on the stack.

use sedge_ir::Ordering::{self, *};
use sedge_ir::{
    Access, Align, AtomicOp, BulkOp, ConvertOp, InstData, LoadHint, SlotData, Type, Value, space,
};
use sedge_ir::{Constant, DataItem};

use super::addresses::{Need, Object};
use super::function::Writer;
use super::{MEMORY_ALIGN, MEMORY_BYTES, add_data};

const ATOMIC_INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

fn natural_align(size: u32) -> Align {
    Align::dividing(size.next_power_of_two().into()).min(MEMORY_ALIGN)
}

impl Writer<'_> {
    pub fn some_align(&mut self) -> Align {
        Align::dividing(1 << self.dice.between(0..=MEMORY_ALIGN.bytes().ilog2()))
    }

    fn need(&mut self, ty: Type, writes: bool) -> Need {
        let align = if self.dice.one_in(3) { self.some_align() } else { natural_align(ty.bytes()) };
        Need { size: ty.bytes(), align, writes }
    }

    /// It may promise less than is so.
    fn access(&mut self, ty: Type, need: Need, orderings: &[Ordering]) -> Access {
        let can_be_atomic = !ty.is_vector() && ATOMIC_INTEGERS.iter().any(|it| it.bits() == ty.bits());
        let plain = Access::plain(need.align);
        match self.dice.below(20) {
            0 => Access { volatile: true, ..plain },
            1 if can_be_atomic && need.align.bytes() >= need.size => {
                Access { ordering: Some(self.dice.pick(orderings)), ..plain }
            }
            2 | 3 => Access::plain(self.some_align().min(need.align)),
            _ => plain,
        }
    }

    pub fn load(&mut self, ty: Type) -> Value {
        let need = self.need(ty, false);
        if self.dice.one_in(12) {
            return self.load_from_space(ty, need);
        }
        let (address, access) = (self.address(need), self.access(ty, need, &[Relaxed, Acquire, Sequential]));
        self.b.load(ty, address, access)
    }

    fn load_from_space(&mut self, ty: Type, need: Need) -> Value {
        let object = self.object(need);
        let mut address = self.address_in(object, need);
        if object.space != space::GENERIC && !self.dice.one_in(3) {
            address = self.b.convert(ConvertOp::CastSpace, address, Type::pointer_in(object.space));
        }
        let hints = [LoadHint::None, LoadHint::ReadOnly, LoadHint::Uniform];
        let hint = if object.is_writable { LoadHint::None } else { self.dice.pick(&hints) };
        self.b.load(ty, address, Access { hint, ..Access::plain(need.align) })
    }

    pub fn store(&mut self, value: Value) {
        let ty = self.b.ty(value);
        let need = self.need(ty, true);
        let (address, access) = (self.address(need), self.access(ty, need, &[Relaxed, Release, Sequential]));
        self.b.store(value, address, access);
    }

    /// Loads, computes and stores back, at times with a store between that may alias.
    pub fn update(&mut self) {
        let ty = self.some_type();
        let need = self.need(ty, true);
        let (address, access, op) = (self.address(need), Access::plain(need.align), self.binary_operator(ty));
        let operand = self.right_operand(op, ty);
        let old = self.b.load(ty, address, access);
        if self.dice.one_in(4) {
            self.store(operand);
        }
        let new = if self.dice.one_in(4) {
            self.b.binary(op, operand, old)
        } else {
            self.b.binary(op, old, operand)
        };
        self.b.store(new, address, access);
        self.known.extend([old, new]);
    }

    pub fn bulk(&mut self) {
        let most = self.dice.pick(&[4, 16, 16, 40, MEMORY_BYTES / 2]);
        let (size, align) = (self.dice.between(0..=most), self.some_align());
        let (need, op) = (Need { size, align, writes: true }, self.dice.pick(BulkOp::ALL));
        let destination = self.address(need);
        let source = match op {
            BulkOp::Fill => self.value_or_constant(Type::I8),
            BulkOp::Copy => self.address_in(self.table(), need),
            BulkOp::Move => self.address(Need { writes: false, ..need }),
        };
        let size_type = self.dice.pick(&[Type::I8, Type::I32, Type::I64]);
        let size = match self.dice.one_in(4) {
            true => self.value_below(size_type, 1 << (size + 1).ilog2()),
            false => self.b.int(size_type, size.into()),
        };
        self.b.bulk(
            op,
            destination,
            source,
            size,
            Access { volatile: self.dice.one_in(10), ..Access::plain(align) },
        );
    }

    pub fn atomic(&mut self) {
        let (ty, ordering) = (self.dice.pick(&ATOMIC_INTEGERS), self.dice.pick(Ordering::ALL));
        let need = Need { size: ty.bytes(), align: natural_align(ty.bytes()), writes: true };
        // A GPU has no atomic access to a thread's own memory.
        let address = self.address_in(self.memory(), need);
        let operand = self.value_or_constant(ty);
        match self.dice.below(8) {
            0 => {
                _ = self
                    .b
                    .append(InstData::Fence { ordering: Some(ordering).filter(|&it| it != Relaxed) }, &[])
            }
            1 | 2 => {
                let present = self.b.load(ty, address, Access::plain(need.align));
                let expected = if self.dice.one_in(2) { present } else { self.value_or_constant(ty) };
                let (old, has_stored) = self.b.compare_exchange(address, expected, operand, ordering);
                self.observe(old);
                self.observe(has_stored);
            }
            3 if ty.bits() >= u32::BITS => {
                let float = self.bitcast(operand, if ty == Type::I32 { Type::F32 } else { Type::F64 });
                let old = self.b.atomic_update(AtomicOp::Exchange, address, float, ordering);
                self.observe(old);
            }
            _ => {
                let old = self.b.atomic_update(self.dice.pick(AtomicOp::ALL), address, operand, ordering);
                if !self.dice.one_in(3) {
                    self.observe(old);
                }
            }
        }
    }

    /// A few are so large that offsets outgrow their fields, and pages must be probed.
    pub fn add_slot(&mut self) {
        let size = self.dice.pick(&[4, 8, 16, 24, 64]);
        let most_spare = self.dice.weigh(&[(300, 0), (60, 300), (30, 5_000), (4, 70_000), (1, 300_000)]);
        let (spare, align) = (self.dice.between(0..=most_spare), self.stack_align());
        if self.dice.one_in(8) {
            return self.add_shared(size);
        }
        let slot = self.b.slot(SlotData { element: Type::I8, count: size + spare, align });
        let align = align.min(MEMORY_ALIGN);
        let offset = self.dice.pick(&[0, spare / 2, spare]) / align.bytes() * align.bytes();
        let start = self.b.pointer_offset(slot, offset as i32);
        self.add_filled(start, size, align, space::LOCAL);
    }

    /// Takes memory from the stack for some statements.
    pub fn with_alloca(&mut self) {
        let saved = (!self.dice.one_in(3)).then(|| self.b.append_value(InstData::StackSave, Type::PTR));
        let (least, align) = (self.dice.pick(&[4, 16, 20]), self.stack_align());
        let (ty, limit) =
            (self.dice.pick(&[Type::I16, Type::I32, Type::I64]), self.dice.pick(&[1, 16, 64, 8192]));
        let (more, size) = (self.value_below(ty, limit), self.b.int(ty, least.into()));
        let size = self.b.binary(sedge_ir::BinaryOp::Add, more, size);
        let start = self.b.alloca(size, align);
        self.scoped(|w| {
            w.add_filled(start, least, align.min(MEMORY_ALIGN), space::LOCAL);
            w.statements();
        });
        if let Some(saved) = saved {
            self.b.append(InstData::StackRestore { saved }, &[]);
        }
    }

    fn stack_align(&mut self) -> Align {
        if self.dice.one_in(8) { Align::dividing(self.dice.pick(&[32, 64, 512])) } else { self.some_align() }
    }

    /// On a GPU it starts unspecified, as a slot does.
    fn add_shared(&mut self, size: u32) {
        let symbol = add_data(self.module, "shared", vec![DataItem::Zeros(size.into())], true);
        self.module.symbols[symbol].space = space::SHARED;
        let own = self.b.constant(Type::pointer_in(space::SHARED), Constant::Symbol { symbol, offset: 0 });
        let start = self.b.convert(ConvertOp::CastSpace, own, Type::PTR);
        self.add_filled(start, size, MEMORY_ALIGN, space::SHARED);
    }

    fn add_filled(&mut self, start: Value, size: u32, align: Align, space: u8) {
        let source = self.address_in(self.table(), Need { size, align, writes: false });
        let length = self.b.int(Type::I32, size.into());
        self.b.bulk(BulkOp::Copy, start, source, length, Access::plain(align));
        self.objects.push(Object { start, size, align, is_writable: true, space });
    }
}
