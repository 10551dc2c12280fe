//! Instructions that use raw memory.

use std::sync::atomic::Ordering;

use sedge_ir::{self as ir, Align, AtomicOp, BulkOp, InstData, LoadHint, SlotData};

use super::{Builder, Operand, State, Value};
use crate::Type;

/// How memory is read or written. The default is a plain access, aligned to the size of one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    align: Option<u32>,
    volatile: bool,
    ordering: Option<Ordering>,
    hint: LoadHint,
}

impl Access {
    /// Promises this alignment instead, which is a power of two. With 1, any address will do.
    #[must_use]
    pub fn align(self, bytes: u32) -> Access {
        Access { align: Some(bytes), ..self }
    }

    /// Keeps the access from being merged, moved past another such, or dropped.
    #[must_use]
    pub fn volatile(self) -> Access {
        Access { volatile: true, ..self }
    }

    /// Makes it atomic. The value is then a scalar of 8, 16, 32 or 64 bits, or a pointer.
    #[must_use]
    pub fn atomic(self, ordering: Ordering) -> Access {
        Access { ordering: Some(ordering), ..self }
    }

    /// Promises that a load reads a GPU's global memory, and that nothing writes it while the kernel runs.
    #[must_use]
    pub fn read_only(self) -> Access {
        Access { hint: LoadHint::ReadOnly, ..self }
    }

    /// Promises the same, and that every thread of the warp loads from the same address.
    #[must_use]
    pub fn uniform(self) -> Access {
        Access { hint: LoadHint::Uniform, ..self }
    }
}

macro_rules! atomic_updates {
    ($($name:ident $op:ident $stored:literal)*) => {$(
        #[doc = concat!("Atomically stores ", $stored, ", and gives the old value.")]
        pub fn $name(&self, address: Value, value: Value, ordering: Ordering) -> Value {
            self.value(|s| {
                let (address, value) = (s.own(address), s.own(value));
                s.ir.atomic_update(AtomicOp::$op, address, value, ir_ordering(ordering))
            })
        }
    )*};
}

/// Memory. On the host, a function that reads or writes it needs [`define_unchecked`](Builder::define_unchecked).
impl Builder {
    /// The address of stack memory for `count` values, which lasts until the function returns.
    /// Its contents start unspecified.
    pub fn slot(&self, element: Type, count: u32, align: u32) -> Value {
        self.value(|s| {
            let align = s.align(align);
            s.ir.slot(SlotData { element: element.0, count, align })
        })
    }

    /// `base + index * scale` bytes. The index is a signed integer of any width.
    pub fn ptr_add(&self, base: Value, index: impl Into<Operand>, scale: u32) -> Value {
        let index = index.into();
        self.value(|s| {
            let base = s.own(base);
            let index = s.typed(index, s.ir.ty(base).with_element(ir::Type::I64));
            s.ir.pointer_add(base, index, scale)
        })
    }

    /// Reads the value that is `offset` bytes past an address, with the default [`Access`].
    pub fn load(&self, ty: Type, address: Value, offset: i32) -> Value {
        self.load_with(Access::default(), ty, address, offset)
    }

    /// The same with any access.
    pub fn load_with(&self, access: Access, ty: Type, address: Value, offset: i32) -> Value {
        self.value(|s| {
            let (address, access) = (s.offset(address, offset), s.access(access, ty.0));
            s.ir.load(ty.0, address, access)
        })
    }

    /// Writes a value `offset` bytes past an address, with the default [`Access`].
    pub fn store(&self, value: Value, address: Value, offset: i32) {
        self.store_with(Access::default(), value, address, offset);
    }

    /// The same with any access.
    pub fn store_with(&self, access: Access, value: Value, address: Value, offset: i32) {
        self.with(|s| {
            let (value, address) = (s.own(value), s.offset(address, offset));
            let access = s.access(access, s.ir.ty(value));
            s.ir.store(value, address, access);
        });
    }

    /// Copies `size` bytes between ranges that are the same or do not overlap.
    pub fn memcpy(&self, destination: Value, source: Value, size: impl Into<Operand>) {
        self.bulk(BulkOp::Copy, destination, source.into(), size.into());
    }

    /// Copies `size` bytes between ranges that may overlap.
    pub fn memmove(&self, destination: Value, source: Value, size: impl Into<Operand>) {
        self.bulk(BulkOp::Move, destination, source.into(), size.into());
    }

    /// Fills `size` bytes with an `i8`.
    pub fn memset(&self, destination: Value, byte: impl Into<Operand>, size: impl Into<Operand>) {
        self.bulk(BulkOp::Fill, destination, byte.into(), size.into());
    }

    fn bulk(&self, op: BulkOp, destination: Value, source: Operand, size: Operand) {
        self.with(|s| {
            let (source, size) = (s.typed(source, ir::Type::I8), s.typed(size, ir::Type::I64));
            let destination = s.own(destination);
            s.ir.bulk(op, destination, source, size, ir::Access::plain(Align::BYTE));
        });
    }

    atomic_updates! {
        atomic_xchg Exchange "the value"
        atomic_add Add "the sum"
        atomic_sub Sub "the difference"
        atomic_and And "the bitwise and"
        atomic_nand Nand "the inverse of the bitwise and"
        atomic_or Or "the bitwise or"
        atomic_xor Xor "the bitwise exclusive or"
        atomic_smin SMin "the signed minimum"
        atomic_smax SMax "the signed maximum"
        atomic_umin UMin "the unsigned minimum"
        atomic_umax UMax "the unsigned maximum"
    }

    /// Atomically stores the replacement if the expected value is there. Gives the old value, and whether
    /// it was replaced.
    pub fn compare_exchange(
        &self,
        address: Value,
        expected: impl Into<Operand>,
        replacement: impl Into<Operand>,
        ordering: Ordering,
    ) -> (Value, Value) {
        let operands = [expected.into(), replacement.into()];
        self.pair(|s| {
            let (address, [expected, replacement]) = (s.own(address), s.alike(operands));
            s.ir.compare_exchange(address, expected, replacement, ir_ordering(ordering))
        })
    }

    /// Orders memory accesses between threads.
    pub fn fence(&self, ordering: Ordering) {
        self.effect(|_| InstData::Fence { ordering: Some(ir_ordering(ordering)) });
    }

    /// Only keeps the compiler from moving memory accesses across this point.
    pub fn compiler_fence(&self) {
        self.effect(|_| InstData::Fence { ordering: None });
    }

    /// Takes `size` bytes of stack, until the function returns or restores an older stack pointer.
    pub fn alloca(&self, size: impl Into<Operand>, align: u32) -> Value {
        let size = size.into();
        self.value(|s| {
            let (size, align) = (s.typed(size, ir::Type::I64), s.align(align));
            s.ir.alloca(size, align)
        })
    }

    /// The stack pointer, for [`stack_restore`](Builder::stack_restore).
    pub fn stack_save(&self) -> Value {
        self.value(|s| s.ir.append_value(InstData::StackSave, ir::Type::PTR))
    }

    /// Frees what [`alloca`](Builder::alloca) has taken since the pointer was saved.
    pub fn stack_restore(&self, saved: Value) {
        self.effect(|s| InstData::StackRestore { saved: s.own(saved) });
    }

    /// Starts a `va_list` of this function's variadic arguments. 32 bytes aligned to 8 always hold one.
    pub fn va_start(&self, list: Value) {
        self.effect(|s| InstData::VaStart { list: s.own(list) });
    }

    /// Copies a `va_list`.
    pub fn va_copy(&self, destination: Value, source: Value) {
        self.effect(|s| InstData::VaCopy { destination: s.own(destination), source: s.own(source) });
    }

    /// The next argument of a `va_list`: an `i32`, an `i64`, an `f64` or a pointer.
    pub fn va_arg(&self, ty: Type, list: Value) -> Value {
        self.value(|s| {
            let list = s.own(list);
            s.ir.append_value(InstData::VaArg { list }, ty.0)
        })
    }

    fn effect(&self, make: impl FnOnce(&mut State) -> InstData) {
        self.with(|s| {
            let inst = make(s);
            s.ir.append(inst, &[]);
        });
    }
}

impl State {
    pub(super) fn align(&mut self, bytes: u32) -> Align {
        Align::new(bytes.into()).unwrap_or_else(|| {
            self.ir.fail(format!("the alignment {bytes} is not a power of two up to {}", Align::MAX.bytes()));
            Align::BYTE
        })
    }

    fn access(&mut self, access: Access, ty: ir::Type) -> ir::Access {
        let align = match access.align {
            Some(bytes) => self.align(bytes),
            None => self.function.engine.target().layout().natural_align(ty.element()),
        };
        ir::Access {
            align,
            volatile: access.volatile,
            ordering: access.ordering.map(ir_ordering),
            hint: access.hint,
        }
    }

    fn offset(&mut self, address: Value, offset: i32) -> ir::Value {
        let address = self.own(address);
        self.ir.pointer_offset(address, offset)
    }
}

fn ir_ordering(ordering: Ordering) -> ir::Ordering {
    match ordering {
        Ordering::Relaxed => ir::Ordering::Relaxed,
        Ordering::Acquire => ir::Ordering::Acquire,
        Ordering::Release => ir::Ordering::Release,
        Ordering::AcqRel => ir::Ordering::AcquireRelease,
        _ => ir::Ordering::Sequential,
    }
}
