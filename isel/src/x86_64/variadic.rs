//! The System V `va_list`: two cursors into the saved argument registers, and one into the stack.

use sedge_ir::va_list::system_v::{GENERAL_OFFSET, SAVE_AREA, SIZE, STACK, XMM_OFFSET};
use sedge_ir::{Access, Align, IntCond, Type};

use super::abi::EIGHTBYTE;
use super::registers::{GENERAL_ARGUMENTS, XMM_ARGUMENTS};
use crate::dag::Base;
use crate::lower::{Lowerer, SavedRegisters, Val};

const XMM_SIZE: u64 = 16;
const GENERAL_END: u64 = GENERAL_ARGUMENTS.len() as u64 * EIGHTBYTE;
const XMM_END: u64 = GENERAL_END + XMM_ARGUMENTS.len() as u64 * XMM_SIZE;

const ACCESS: Access = Access::plain(Align::dividing(EIGHTBYTE));

/// The entry instruction fills it.
pub fn reserve_save_area(lowerer: &mut Lowerer<'_>) {
    let slot = lowerer.frame.slots.push((XMM_END as u32, Align::dividing(XMM_SIZE)));
    lowerer.frame.variadic_registers = Some(slot);
}

pub fn start(lowerer: &mut Lowerer<'_>, list: Val) -> Option<Val> {
    let [general, xmm] = lowerer.incoming.registers_used.map(u64::from);
    let fields = [
        (GENERAL_OFFSET, lowerer.int(Type::I32, general * EIGHTBYTE)),
        (XMM_OFFSET, lowerer.int(Type::I32, GENERAL_END + xmm * XMM_SIZE)),
        (STACK, lowerer.address(Base::IncomingArguments, lowerer.incoming.stack_bytes as i32)),
        (SAVE_AREA, lowerer.address(Base::Slot(lowerer.frame.variadic_registers?), 0)),
    ];
    fields.into_iter().map(|(offset, value)| lowerer.store_at(list, offset, value, ACCESS)).last()
}

pub fn copy(lowerer: &mut Lowerer<'_>, destination: Val, source: Val) -> Val {
    lowerer.copy_bytes(destination, source, SIZE, ACCESS.align);
    destination
}

pub fn next(lowerer: &mut Lowerer<'_>, list: Val, ty: Type) -> Val {
    let (offset, step, end) = match ty.is_float() {
        true => (XMM_OFFSET, XMM_SIZE, XMM_END),
        false => (GENERAL_OFFSET, EIGHTBYTE, GENERAL_END),
    };
    let saved = SavedRegisters { area: SAVE_AREA, offset, stack: STACK, step, limit: (IntCond::ULt, end) };
    lowerer.next_saved_or_on_stack(list, ty, saved)
}
