//! Reads operands, and notes where the run comes to depend on unspecified bits.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::Activation;
use crate::interpreter::calls::Values;
use crate::interpreter::stop::fault;
use crate::interpreter::{Datum, Int, Lane, Reason, UnspecifiedUse, Usage};
use crate::{Align, Constant, Type, Value, ValueList};

impl Activation<'_, '_> {
    #[inline]
    pub(super) fn get(&self, value: Value) -> Result<Cow<'_, Datum>, Reason> {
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
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.layout.resolve(self.body.ty(value))
    }

    pub(super) fn scalar(&self, value: Value) -> Result<Lane, Reason> {
        Ok(self.get(value)?.lanes()[0].clone())
    }

    pub(super) fn list(&self, list: ValueList) -> Result<Values, Reason> {
        let mut values = Values::with_capacity(self.body.list(list).len());
        for &value in self.body.list(list) {
            values.push(self.get(value)?.into_owned());
        }
        Ok(values)
    }

    /// The bits of a scalar on which the course of the run depends.
    pub(super) fn decide(&mut self, value: Value, usage: Usage) -> Result<Int, Reason> {
        let lane = self.scalar(value)?;
        if !lane.is_exact() {
            self.note_unspecified(usage);
        }
        Ok(lane.bits)
    }

    pub(super) fn note_unspecified(&mut self, usage: Usage) {
        self.log
            .unspecified_use
            .get_or_insert_with(|| UnspecifiedUse { usage, place: Some(self.frame.place()) });
    }

    pub(super) fn holds(&mut self, cond: Value) -> Result<bool, Reason> {
        Ok(!self.decide(cond, Usage::Branch)?.is_zero())
    }

    /// An address or a size.
    pub(super) fn address(&mut self, value: Value) -> Result<u64, Reason> {
        Ok(self.decide(value, Usage::Address)?.saturating_u64())
    }

    pub(super) fn aligned_address(&mut self, value: Value, align: Align) -> Result<u64, Reason> {
        let address = self.address(value)?;
        if Align::dividing(address) < align {
            fault!(
                "the address {address:#x} is not aligned to {} bytes, as the access promises",
                align.bytes()
            );
        }
        Ok(address)
    }

    pub(super) fn atomic_address(&mut self, address: Value, operand: Value) -> Result<u64, Reason> {
        self.aligned_address(address, self.layout.natural_align(self.body.ty(operand)))
    }
}
