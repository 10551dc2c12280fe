//! Checks types, constants and slots.

use cranelift_entity::EntityRef;

use super::body::Body;
use super::symbols::find_symbol;
use super::{Check, MAX_SLOT_BYTES, MAX_VALUE_BITS, fail, require};
use crate::{Constant, DataLayout, Function, Type, Value, ValueData, ValueDef};

/// The code of a multiplication grows with the square of a lane's width.
const MAX_BITS_IN_WIDE_LANES: u32 = 4096;

/// Refuses the types that only back ends may use.
#[inline]
pub(super) fn check_type(ty: Type) -> Check {
    let has_valid_element = ty.is_pointer() || (1..=Type::MAX_INT_BITS).contains(&ty.element_bits());
    require!(has_valid_element && ty.lanes() <= Type::MAX_LANES, "uses {ty}, which is not a type of the IR");
    if !ty.is_pointer() {
        let most = if ty.element_bits() > u128::BITS { MAX_BITS_IN_WIDE_LANES } else { MAX_VALUE_BITS };
        require!(ty.bits() <= most, "uses {ty}, which has more than {most} bits");
    }
    Ok(())
}

/// Checks that a scalar type has room for `bits`.
pub(super) fn check_bits(layout: DataLayout, ty: Type, bits: u64) -> Check {
    let width = u64::BITS - bits.leading_zeros();
    require!(width <= layout.resolve(ty).bits(), "has the constant {bits:#x}, which does not fit in {ty}");
    Ok(())
}

impl Body<'_> {
    #[inline]
    pub(super) fn check_value(&self, value: Value, ValueData { ty, def }: ValueData) -> Check {
        let is_consistent = match def {
            ValueDef::Placeholder => return Ok(()),
            ValueDef::Constant(constant) => return self.check_constant(ty, constant),
            ValueDef::Param(block) => block.index() < self.function.block_count(),
            ValueDef::Result(inst) => inst.index() < self.function.inst_count(),
        };
        require!(is_consistent, "uses {value}, whose definition is in another function");
        check_type(ty)
    }

    fn check_constant(&self, ty: Type, constant: Constant) -> Check {
        check_type(ty)?;
        let function = self.function;
        let is_scalar_int = ty.is_int() && !ty.is_vector();
        match constant {
            Constant::Unspecified => {}
            Constant::Bits(bits) => {
                require!(!ty.is_vector(), "has a scalar constant of type {ty}");
                check_bits(self.layout, ty, bits)?;
            }
            Constant::Wide(wide) => {
                require!(is_scalar_int && ty.bits() > u64::BITS, "has a wide constant of type {ty}");
                let Some(words) = function.wide_ints.get(wide) else {
                    fail!("uses another function's {wide}")
                };
                let spare_bits = ty.bits().next_multiple_of(u64::BITS) - ty.bits();
                let fits = words.len() == ty.bits().div_ceil(u64::BITS) as usize
                    && words[words.len() - 1].leading_zeros() >= spare_bits;
                require!(fits, "has a wide constant whose words do not match {ty}");
            }
            Constant::Vector(lanes) => self.check_lanes(ty, function.list(lanes))?,
            Constant::SizeOf(measured) => {
                check_type(measured)?;
                require!(is_scalar_int, "uses a size as {ty}, which is not an integer");
                check_bits(self.layout, ty, self.layout.size_of(measured).into())?;
            }
            Constant::Symbol { symbol, .. } => {
                let wanted = find_symbol(self.module, symbol)?.address_type();
                require!(ty == wanted, "uses a symbol's address as {ty}, but it is a {wanted}");
            }
            Constant::Slot(slot) => {
                require!(ty == Type::PTR, "uses a slot's address as {ty}");
                require!(function.slots.is_valid(slot), "uses another function's {slot}");
            }
            Constant::BlockAddress(block) => {
                require!(ty == Type::PTR, "uses a block's address as {ty}");
                require!(block.index() < function.block_count(), "uses another function's {block}");
                require!(block != Function::ENTRY, "takes the address of the entry block");
            }
        }
        Ok(())
    }

    fn check_lanes(&self, ty: Type, lanes: &[Value]) -> Check {
        let count = lanes.len();
        require!(
            ty.is_vector() && count == ty.lanes() as usize,
            "has a constant of type {ty} with {count} lanes"
        );
        for &lane in lanes {
            let is_element =
                |data: &ValueData| data.ty == ty.element() && matches!(data.def, ValueDef::Constant(_));
            require!(
                self.function.values.get(lane).is_some_and(is_element),
                "has a constant of type {ty} with a lane that is not a constant of type {}",
                ty.element()
            );
        }
        Ok(())
    }

    pub(super) fn check_slots(&self) -> Check {
        let mut bytes = 0_u64;
        for slot in self.function.slots.values() {
            check_type(slot.element)?;
            bytes = bytes.next_multiple_of(slot.align.bytes().into()) + slot.size(self.layout);
            require!(bytes <= MAX_SLOT_BYTES, "has more than {MAX_SLOT_BYTES} bytes of slots");
        }
        Ok(())
    }
}
