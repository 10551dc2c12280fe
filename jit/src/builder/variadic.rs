//! The extra arguments of variadic calls, beyond the scalars that the IR knows of.
//!
//! `va.arg` takes no struct. So, as C compilers do, we read one from the target's own form of `va_list`.

use sedge_ir::va_list::{aapcs64, spu, system_v};
use sedge_ir::{Type as IrType, VaList};

use super::{Builder, Operand, State, Value};
use crate::abi::aapcs64::GENERAL_BYTES;
use crate::abi::system_v::{EIGHTBYTE, Registers, XMM_BYTES};
use crate::abi::{Abi, Piece, QUADWORD_BYTES, WORD_BYTES};
use crate::types::{F64, I32, I64, PTR};
use crate::{CType, Param, Target, Type};

/// Variadic functions.
impl Builder {
    /// The address of a copy of the next argument of a `va_list`, which is a struct. The copy lasts until this
    /// is reached again, or the function returns.
    pub fn va_arg_struct(&self, ty: &CType, list: Value) -> Value {
        let target = self.with(|s| s.function.engine.target());
        if ty.as_scalar().is_some() {
            return self.value(|s| s.mistake(format!("{ty} is not a struct, so it needs `va_arg`")));
        }
        let pieces = Abi::of(target).argument_pieces(ty).unwrap_or_default();
        let room = self.value(|s| s.room_for(ty, &pieces));
        let copy_from = |source: Value| self.with(|s| s.copy_struct(ty, room.value, source.value));
        let step = |cursor, unit| copy_from(self.step_over(ty, target, list, cursor, unit));
        match target.va_list() {
            VaList::X86_64SystemV if pieces.is_empty() => step(system_v::STACK, EIGHTBYTE),
            VaList::X86_64SystemV => self.either(
                self.has_registers_for(&pieces, list),
                || self.take_pieces(ty, &pieces, list, room),
                || step(system_v::STACK, EIGHTBYTE),
            ),
            VaList::AArch64 if pieces.is_empty() => copy_from(self.va_arg(PTR, list)),
            VaList::AArch64 => {
                self.take_joined(ty, &pieces, list, room, || step(aapcs64::STACK, GENERAL_BYTES))
            }
            VaList::Pointer if pieces.is_empty() => step(0, WORD_BYTES),
            VaList::Pointer => self.take_pieces(ty, &pieces, list, room),
            VaList::XCore => copy_from(self.va_arg(PTR, list)),
            VaList::Ptx => step(0, 1),
            VaList::Spu => {
                self.skip_linkage(ty.size(target), list);
                step(spu::NEXT, QUADWORD_BYTES);
            }
            VaList::HexagonMusl => unreachable!("only a module from outside has that list"),
        }
        room
    }

    fn either(&self, condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let [if_true, if_false, done] = self.blocks();
        self.branch(condition, if_true, if_false);
        self.enter(if_true);
        then();
        self.jump(done);
        self.enter(if_false);
        otherwise();
        self.jump(done);
        self.enter(done);
    }

    /// By the AAPCS64, a struct that finds too few registers uses up those that are left.
    fn take_joined(&self, ty: &CType, pieces: &[Piece], list: Value, room: Value, from_stack: impl FnOnce()) {
        let area = if pieces[0].ty.is_float() { aapcs64::VECTOR } else { aapcs64::GENERAL };
        let stride = area.register_bytes.max(pieces[0].ty.bytes()) as i32;
        let start = self.and(self.add(self.load(I32, list, area.offset as i32), stride - 1), -stride);
        let end = self.add(start, pieces.len() as i32 * stride);
        self.store(self.smin(end, 0), list, area.offset as i32);
        let from_registers = || {
            let first = self.ptr_add(self.load(PTR, list, area.top as i32), start, 1);
            for (piece, index) in pieces.iter().zip(0..) {
                let value = self.load(Type(piece.ty), first, index * stride);
                self.with(|s| s.store_piece(ty, room.value, piece.offset, value.value));
            }
        };
        self.either(self.sle(end, 0), from_registers, from_stack);
    }

    /// Gives the struct that a list's cursor points to, and moves that on by whole units.
    fn step_over(&self, ty: &CType, target: Target, list: Value, cursor: u32, unit: u32) -> Value {
        let (next, align) = (self.load(PTR, list, cursor as i32), ty.align(target).max(unit));
        let padding = self.and(self.neg(self.ptrtoint(I32, next)), align - 1);
        let start = self.ptr_add(next, padding, 1);
        self.store(self.ptr_add(start, ty.size(target).next_multiple_of(unit), 1), list, cursor as i32);
        start
    }

    fn has_registers_for(&self, pieces: &[Piece], list: Value) -> Value {
        let (wanted, all) = (Registers::for_pieces(pieces), Registers::ALL);
        let general_end = all.general * EIGHTBYTE;
        let last_general = general_end - wanted.general * EIGHTBYTE;
        let last_xmm = general_end + (all.xmm - wanted.xmm) * XMM_BYTES;
        let has_general = self.ule(self.load(I32, list, system_v::GENERAL_OFFSET as i32), last_general);
        self.and(has_general, self.ule(self.load(I32, list, system_v::XMM_OFFSET as i32), last_xmm))
    }

    /// Each piece has a place of its own in the list, as a scalar would.
    fn take_pieces(&self, ty: &CType, pieces: &[Piece], list: Value, room: Value) {
        for piece in pieces {
            let value = match piece.ty {
                IrType::PTR => self.va_arg(PTR, list),
                IrType::F32 => self.trunc(I32, self.bitcast(I64, self.va_arg(F64, list))),
                float if float.is_float() => self.va_arg(F64, list),
                int => {
                    let whole = if int.bits() <= i32::BITS { I32 } else { I64 };
                    let value = self.va_arg(whole, list);
                    if Type(int) == whole { value } else { self.trunc(Type(int), value) }
                }
            };
            self.with(|s| s.store_piece(ty, room.value, piece.offset, value.value));
        }
    }

    /// A struct that the SPU's last registers do not hold is on the stack as a whole.
    fn skip_linkage(&self, size: u32, list: Value) {
        let (next, skip) = (self.load(PTR, list, spu::NEXT as i32), self.load(PTR, list, spu::SKIP as i32));
        let left = self.sub(self.ptrtoint(I32, skip), self.ptrtoint(I32, next));
        let straddles = self.ult(left, size.next_multiple_of(QUADWORD_BYTES));
        self.store(
            self.select(straddles, self.ptr_add(skip, spu::LINKAGE_BYTES, 1), next),
            list,
            spu::NEXT as i32,
        );
    }
}

impl State {
    /// What an extra argument is, to go by its type alone.
    pub(super) fn extra_param(&mut self, arg: Operand) -> Param {
        let [value] = self.alike([arg]);
        let ty = Type(self.ir.ty(value));
        if ty.int_bits().is_some_and(|bits| (2..i32::BITS).contains(&bits)) {
            self.ir.fail(format!("C widens a variadic {ty} by its sign: extend it, or use `with_extra`"));
        }
        Param::new(ty)
    }
}
