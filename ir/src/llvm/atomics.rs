//! Fences, and the accesses that read and write at once.

use super::body::{Body, Operand};
use super::nvvm::Half;
use super::types::{Kind, Ty};
use super::{Importer, Result, unsupported};
use crate::{
    Access, Align, AtomicOp, BinaryOp, ConvertOp, Edge, InstData, IntCond, Ordering, Type, VaList, Value,
};

/// An update that the IR has no instruction for.
#[derive(Clone, Copy)]
pub enum Computed {
    Float(BinaryOp),
    Half(Half, BinaryOp),
    /// Counts up to the operand, and then starts again at zero.
    Increment,
    /// Counts down to zero, and then starts again at the operand.
    Decrement,
}

impl Computed {
    fn from_name(name: &str, half: Option<Half>) -> Option<Computed> {
        let float = |op| half.map_or(Computed::Float(op), |half| Computed::Half(half, op));
        Some(match name {
            "fadd" => float(BinaryOp::FAdd),
            "fsub" => float(BinaryOp::FSub),
            "fmin" => float(BinaryOp::FMinNum),
            "fmax" => float(BinaryOp::FMaxNum),
            "fminimum" => float(BinaryOp::FMin),
            "fmaximum" => float(BinaryOp::FMax),
            "uinc_wrap" => Computed::Increment,
            "udec_wrap" => Computed::Decrement,
            _ => return None,
        })
    }
}

/// The update that the IR does have. LLVM's `min` and `max` are signed.
pub fn atomic_op(name: &str) -> Option<AtomicOp> {
    match name {
        "min" => Some(AtomicOp::SMin),
        "max" => Some(AtomicOp::SMax),
        _ => AtomicOp::from_name(name),
    }
}

impl Importer<'_> {
    /// Reads an ordering. Its scope is taken to be all threads, which is never too weak.
    pub(super) fn ordering(&mut self) -> Result<Ordering> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.skip_group()?;
        }
        let start = self.cursor;
        match self.cursor.word() {
            "unordered" | "monotonic" => Ok(Ordering::Relaxed),
            word => Ordering::from_name(word).ok_or_else(|| start.expected("a memory ordering")),
        }
    }

    /// Takes the alignment of an atomic access, and checks that the access can be one.
    pub(super) fn atomic_alignment(&mut self, ty: Ty) -> Result<Align> {
        let natural = match ty {
            Ty::Value(ty)
                if !ty.is_vector() && matches!(self.layout.resolve(ty).bits(), 8 | 16 | 32 | 64) =>
            {
                self.layout.natural_align(ty)
            }
            _ => return Err(unsupported(self.body.at, format_args!("an atomic {}", self.types.show(ty)))),
        };
        // XCore's ABI aligns nothing to more than a word, and its atomics need no more.
        let needed =
            if self.va_list == Some(VaList::XCore) { natural.min(Align::dividing(4)) } else { natural };
        match self.access_alignment()? {
            Some(align) if align < needed => Err(unsupported(self.body.at, "a misaligned atomic access")),
            _ => Ok(natural),
        }
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let is_for_signals = self.cursor.starts_with("syncscope(\"singlethread\")");
        let ordering = Some(self.ordering()?).filter(|_| !is_for_signals);
        self.body.effect(InstData::Fence { ordering });
        Ok(())
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Operand> {
        self.cursor.eat_word("weak");
        self.cursor.eat_word("volatile");
        let (address, expected, replacement) = (self.address()?, self.next_value()?, self.next_value()?);
        let ordering = match (self.ordering()?, self.ordering()?) {
            (_, Ordering::Sequential) => Ordering::Sequential,
            (Ordering::Relaxed, on_failure) => on_failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (on_success, _) => on_success,
        };
        let results = [self.body.ty(expected), Type::I1];
        self.atomic_alignment(Ty::Value(results[0]))?;
        let values = self
            .body
            .emit_many(InstData::CompareExchange { address, expected, replacement, ordering }, &results);
        let ty = self.types.intern(Kind::Struct { fields: results.map(Ty::Value)[..].into(), packed: false });
        Ok(self.body.assemble(ty, &values))
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        self.cursor.eat_word("volatile");
        let at = self.cursor.at();
        let name = self.cursor.word();
        let address = self.address()?;
        self.cursor.expect(b',')?;
        let (half, value, ordering) = (self.half_ahead(), self.typed_value()?, self.ordering()?);
        let ty = self.body.ty(value);
        let align = self.atomic_alignment(Ty::Value(ty))?;
        if let Some(update) = Computed::from_name(name, half) {
            match update {
                Computed::Float(_) => self.require(value, Type::is_float, "a float")?,
                _ => self.require(value, Type::is_int, "an integer")?,
            }
            if self.is_for_gpu()
                && let Some(old) = self.body.gpu_update(update, address, value, ordering)
            {
                return Ok(old);
            }
            return Ok(self.body.update_in_loop(update, address, value, align, ordering));
        }
        let op = atomic_op(name).ok_or_else(|| unsupported(at, format_args!("`atomicrmw {name}`")))?;
        let is_float_exchange = ty.is_float() && op == AtomicOp::Exchange;
        let stored = if is_float_exchange { Type::int(ty.bits()) } else { ty };
        let value = self.body.convert(ConvertOp::Bitcast, value, stored);
        let old = self.body.emit(InstData::AtomicUpdate { op, address, value, ordering }, stored);
        Ok(self.body.convert(ConvertOp::Bitcast, old, ty))
    }
}

impl Body {
    /// Computes a value from the one in memory, and tries again until no other thread came between.
    fn update_in_loop(
        &mut self,
        update: Computed,
        address: Value,
        value: Value,
        align: Align,
        ordering: Ordering,
    ) -> Value {
        let ty = self.ty(value);
        let bits = Type::int(ty.bits());
        let access = Access { ordering: Some(Ordering::Relaxed), ..Access::plain(align) };
        let first = self.emit(InstData::Load { address, access }, bits);
        let args = self.function.add_list(&[first]);
        self.terminate(InstData::Jump { edge: Edge { block: self.next_block(), args } });

        let attempt = self.open_block();
        let expected = self.function.add_param(attempt, bits);
        let old = self.convert(ConvertOp::Bitcast, expected, ty);
        let new = self.updated(update, old, value);
        let replacement = self.convert(ConvertOp::Bitcast, new, bits);
        let outcome = self.emit_many(
            InstData::CompareExchange { address, expected, replacement, ordering },
            &[bits, Type::I1],
        );
        let if_true = Edge::to(self.next_block());
        let if_false = Edge { block: attempt, args: self.function.add_list(&outcome[..1]) };
        self.terminate(InstData::Branch { cond: outcome[1], if_true, if_false, likely: Some(true) });
        self.open_block();
        old
    }

    fn updated(&mut self, update: Computed, old: Value, operand: Value) -> Value {
        match update {
            Computed::Float(op) => self.binary(op, old, operand),
            Computed::Half(half, op) => {
                let [old, operand] = [old, operand].map(|value| self.widen(half, value));
                let new = self.binary(op, old, operand);
                self.narrow(half, new)
            }
            Computed::Increment => {
                let (next, zero) = (self.binary_with(BinaryOp::Add, old, 1), self.int(self.ty(old), 0));
                let is_below = self.compare(IntCond::ULt, old, operand);
                self.select(is_below, next, zero)
            }
            // One less than zero is the greatest number, so both ways out of range give the operand.
            Computed::Decrement => {
                let previous = self.binary_with(BinaryOp::Sub, old, 1);
                self.binary(BinaryOp::UMin, previous, operand)
            }
        }
    }
}
