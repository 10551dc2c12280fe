//! The AAPCS64 `va_list`: a cursor into the stack, and for each kind of register the end of its saved
//! arguments and a negative offset from there.

use sedge_ir::va_list::aapcs64::{self, STACK, Saved};
use sedge_ir::{Access, Align, IntCond, Type};

use super::abi::DOUBLEWORD;
use super::registers::ARGUMENT_REGISTERS;
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, SavedRegisters, Val};

/// The saved registers of one kind.
pub struct Area {
    /// Where it ends in the save area.
    pub end: i32,
    pub step: i32,
    fields: Saved,
}

impl Area {
    const fn after(start: i32, fields: Saved) -> Area {
        let step = fields.register_bytes as i32;
        Area { end: start + step * ARGUMENT_REGISTERS as i32, step, fields }
    }
}

pub const GENERAL_AREA: Area = Area::after(0, aapcs64::GENERAL);
pub const VECTOR_AREA: Area = Area::after(GENERAL_AREA.end, aapcs64::VECTOR);

const ACCESS: Access = Access::plain(Align::dividing(DOUBLEWORD));

/// The entry instruction fills it.
pub fn reserve_save_area(lowerer: &mut Lowerer<'_>) {
    let slot = lowerer.frame.slots.push((VECTOR_AREA.end as u32, Align::dividing(VECTOR_AREA.step as u64)));
    lowerer.frame.variadic_registers = Some(slot);
}

pub fn lower(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    match node {
        Node::VaStart { list } => start(lowerer, list),
        Node::VaCopy { destination, source } => {
            lowerer.copy_bytes(destination, source, aapcs64::SIZE, ACCESS.align);
            Some(destination)
        }
        Node::VaArg { list } => Some(next(lowerer, list, ty)),
        _ => None,
    }
}

fn start(lowerer: &mut Lowerer<'_>, list: Val) -> Option<Val> {
    let save_area = Base::Slot(lowerer.frame.variadic_registers?);
    for (area, named) in [GENERAL_AREA, VECTOR_AREA].into_iter().zip(lowerer.incoming.registers_used) {
        let top = lowerer.address(save_area, area.end);
        lowerer.store_at(list, area.fields.top, top, ACCESS);
        let offset = lowerer.signed(Type::I32, (-i32::from(ARGUMENT_REGISTERS - named) * area.step).into());
        lowerer.store_at(list, area.fields.offset, offset, ACCESS);
    }
    let on_stack = lowerer.address(Base::IncomingArguments, lowerer.incoming.stack_bytes as i32);
    Some(lowerer.store_at(list, STACK, on_stack, ACCESS))
}

fn next(lowerer: &mut Lowerer<'_>, list: Val, ty: Type) -> Val {
    let Saved { top, offset, register_bytes } =
        if ty.is_float() { aapcs64::VECTOR } else { aapcs64::GENERAL };
    let (step, limit) = (register_bytes.into(), (IntCond::SLt, 0));
    lowerer.next_saved_or_on_stack(list, ty, SavedRegisters { area: top, offset, stack: STACK, step, limit })
}
