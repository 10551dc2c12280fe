//! The System V `va_list`: two cursors into the saved argument registers, and one into the stack.

use sedge_ir::{Access, Align, BinaryOp, BulkOp, IntCond, Type};

use super::abi::{EIGHTBYTE, registers_used};
use super::registers::{GENERAL_ARGUMENTS, XMM_ARGUMENTS};
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val};

const GENERAL_CURSOR: u32 = 0;
const XMM_CURSOR: u32 = 4;
const STACK_CURSOR: u32 = 8;
const SAVE_AREA: u32 = 16;
const LIST_SIZE: u64 = 24;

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
    let named = registers_used(&lowerer.incoming);
    let fields = [
        (GENERAL_CURSOR, lowerer.int(Type::I32, named.general * EIGHTBYTE)),
        (XMM_CURSOR, lowerer.int(Type::I32, GENERAL_END + named.xmm * XMM_SIZE)),
        (STACK_CURSOR, lowerer.address(Base::IncomingArguments, lowerer.incoming.stack_bytes as i32)),
        (SAVE_AREA, lowerer.address(Base::Slot(lowerer.frame.variadic_registers?), 0)),
    ];
    fields.into_iter().map(|(offset, value)| lowerer.store_at(list, offset, value, ACCESS)).last()
}

pub fn copy(lowerer: &mut Lowerer<'_>, destination: Val, source: Val) -> Val {
    let size = lowerer.int(Type::I64, LIST_SIZE);
    let copy =
        Node::Bulk { op: BulkOp::Copy, destination, source, size, align: ACCESS.align, volatile: false };
    lowerer.emit(copy, Type::UNIT)
}

pub fn next(lowerer: &mut Lowerer<'_>, list: Val, ty: Type) -> Val {
    let (field, step, end) = match ty.is_float() {
        true => (XMM_CURSOR, XMM_SIZE, XMM_END),
        false => (GENERAL_CURSOR, EIGHTBYTE, GENERAL_END),
    };
    let cursor = lowerer.load_at(Type::I32, list, field, ACCESS);
    let on_stack = lowerer.load_at(Type::I64, list, STACK_CURSOR, ACCESS);
    let save_area = lowerer.load_at(Type::I64, list, SAVE_AREA, ACCESS);
    let is_saved = lowerer.compare_with(IntCond::ULt, cursor, end);

    let advanced = lowerer.binary_with(BinaryOp::Add, cursor, step);
    let next_cursor = lowerer.select(is_saved, advanced, cursor);
    lowerer.store_at(list, field, next_cursor, ACCESS);
    let advanced = lowerer.binary_with(BinaryOp::Add, on_stack, EIGHTBYTE);
    let next_on_stack = lowerer.select(is_saved, on_stack, advanced);
    lowerer.store_at(list, STACK_CURSOR, next_on_stack, ACCESS);

    let offset = lowerer.resize(cursor, Type::I64);
    let saved = lowerer.binary(BinaryOp::Add, save_area, offset);
    let address = lowerer.select(is_saved, saved, on_stack);
    lowerer.load(ty, address, ACCESS)
}
