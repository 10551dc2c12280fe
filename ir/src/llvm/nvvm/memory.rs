//! NVIDIA's intrinsics that use memory.

use smallvec::smallvec;

use super::Half;
use crate::llvm::atomics::{Computed, atomic_op};
use crate::llvm::body::{Body, Values};
use crate::{Access, Align, BinaryOp, InstData, LoadHint, Ordering, Type, Value, space};

impl Body {
    pub(super) fn gpu_memory(&mut self, words: &[&str], args: &[Value], results: &[Type]) -> Option<Values> {
        let value = match (words, args, results) {
            (&[kind @ ("ldg" | "ldu"), "global", ..], &[address, align], &[ty]) => {
                let hint = if kind == "ldg" { LoadHint::ReadOnly } else { LoadHint::Uniform };
                let align = Align::new(self.bits(align)?).unwrap_or(self.layout.natural_align(ty));
                self.emit(InstData::Load { address, access: Access { hint, ..Access::plain(align) } }, ty)
            }
            (["ptr", _, "to", ..], &[pointer], &[ty]) => self.cast_space(pointer, ty),
            (["isspacep", _], ..) => return self.ptx(&words.join("."), args, results),
            (&["atomic", "load", op, ..] | &["atomic", op, "gen", ..], _, &[ty]) => {
                self.relaxed_atomic(op, args, ty)?
            }
            (["cp", "async", cache, "shared", "global", size, partial @ ..], [to, from, rest @ ..], _) => {
                let size = self.int(Type::I32, size.parse().ok()?);
                let name = format!(
                    "cp.async.{cache}.shared.global{}",
                    if partial.is_empty() { "" } else { ".partial" }
                );
                return self.ptx(&name, &[&[*to, *from, size], rest].concat(), results);
            }
            (["cp", "async", verb, object], ..) => {
                return self.ptx(&format!("cp.async.{verb}_{object}"), args, results);
            }
            (["ldmatrix", form @ .., "b16", _], &[address], _) => {
                let name = format!("ldmatrix.{}{}.b16", form.join("."), state_space(self.ty(address))?);
                return self.ptx(&name, args, results);
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    /// Its scope is taken to be the widest, as that of any other atomic access is.
    fn relaxed_atomic(&mut self, op: &str, args: &[Value], ty: Type) -> Option<Value> {
        let ordering = Ordering::Relaxed;
        match (op, args) {
            ("cas", &[address, expected, replacement]) => {
                let exchange = InstData::CompareExchange { address, expected, replacement, ordering };
                Some(self.emit_many(exchange, &[ty, Type::I1])[0])
            }
            ("inc", &[address, value]) => self.gpu_update(Computed::Increment, address, value, ordering),
            ("dec", &[address, value]) => self.gpu_update(Computed::Decrement, address, value, ordering),
            ("add", &[address, value]) if ty.is_float() => {
                self.gpu_update(Computed::Float(BinaryOp::FAdd), address, value, ordering)
            }
            (_, &[address, value]) => {
                let op = atomic_op(if op == "exch" { "xchg" } else { op })?;
                Some(self.emit(InstData::AtomicUpdate { op, address, value, ordering }, ty))
            }
            _ => None,
        }
    }

    /// Gives the old value, if PTX has an instruction for the update. That is relaxed, so fences give it its order.
    pub fn gpu_update(
        &mut self,
        update: Computed,
        address: Value,
        value: Value,
        ordering: Ordering,
    ) -> Option<Value> {
        let ty = self.ty(value);
        let operation = match (update, ty) {
            (Computed::Float(BinaryOp::FAdd), Type::F32) => "add.f32",
            (Computed::Float(BinaryOp::FAdd), Type::F64) => "add.f64",
            (Computed::Half(Half::Ieee, BinaryOp::FAdd), Type::I16) => "add.noftz.f16",
            (Computed::Increment, Type::I32) => "inc.u32",
            (Computed::Decrement, Type::I32) => "dec.u32",
            _ => return None,
        };
        let name = format!("atom{}.{operation}", state_space(self.ty(address))?);
        if !matches!(ordering, Ordering::Relaxed | Ordering::Acquire) {
            self.effect(InstData::Fence { ordering: Some(ordering) });
        }
        let old = self.ptx(&name, &[address, value], &[ty])?[0];
        if !matches!(ordering, Ordering::Relaxed | Ordering::Release) {
            self.effect(InstData::Fence { ordering: Some(Ordering::Acquire) });
        }
        Some(old)
    }
}

/// The modifier for the spaces that threads can write together.
fn state_space(pointer: Type) -> Option<&'static str> {
    match pointer.address_space()? {
        space::GENERIC => Some(""),
        space::GLOBAL => Some(".global"),
        space::SHARED => Some(".shared"),
        _ => None,
    }
}
