//! The contents of global variables.
//!
//! A scalar is read as an operand of a function with no name. If it is an expression, the few
//! instructions that it left there are then evaluated to something that a linker can compute.

use super::types::Ty;
use super::{Importer, Result, unsupported};
use crate::fold::low_mask;
use crate::{
    Address, BinaryOp, ByteOrder, Constant, ConvertOp, DataItem, InstData, Type, Value, ValueDef, space,
};

/// Shorter runs of zeros join the bytes around them.
const LONG_RUN: u64 = 64;

#[derive(Default)]
struct Contents {
    items: Vec<DataItem>,
    /// What comes after the items.
    bytes: Vec<u8>,
    size: u64,
}

impl Contents {
    /// Fills the gap before an offset with zeros.
    fn pad_to(&mut self, offset: u64) {
        match offset - self.size {
            gap @ ..LONG_RUN => self.bytes.resize(self.bytes.len() + gap as usize, 0),
            gap => {
                self.flush();
                self.items.push(DataItem::Zeros(gap));
            }
        }
        self.size = offset;
    }

    fn put_bytes(&mut self, offset: u64, bytes: impl ExactSizeIterator<Item = u8>) {
        self.pad_to(offset);
        self.size += bytes.len() as u64;
        self.bytes.extend(bytes);
    }

    fn put_item(&mut self, offset: u64, size: u32, item: DataItem) {
        self.pad_to(offset);
        self.flush();
        self.items.push(item);
        self.size += u64::from(size);
    }

    fn flush(&mut self) {
        if self.bytes.iter().any(|&byte| byte != 0) {
            self.items.push(DataItem::Bytes(self.bytes[..].into()));
        } else if !self.bytes.is_empty() {
            self.items.push(DataItem::Zeros(self.bytes.len() as u64));
        }
        self.bytes.clear();
    }
}

/// A scalar that is known once the module is linked, modulo its width.
#[derive(Clone, Copy)]
enum Linked {
    Number(i64),
    Address(Address),
    Difference { to: Address, from: Address },
}

impl Linked {
    fn plus(self, number: i64) -> Option<Linked> {
        let moved = |address| match address {
            Address::Symbol { symbol, offset } => {
                Some(Address::Symbol { symbol, offset: offset.checked_add(number.try_into().ok()?)? })
            }
            Address::Block { .. } => None,
        };
        Some(match self {
            Linked::Number(known) => Linked::Number(known.wrapping_add(number)),
            Linked::Address(address) => Linked::Address(moved(address)?),
            Linked::Difference { to, from } => Linked::Difference { to: moved(to)?, from },
        })
    }
}

impl Importer<'_> {
    pub(super) fn initializer(&mut self, ty: Ty, size: u64) -> Result<Vec<DataItem>> {
        let mut contents = Contents::default();
        self.initialize(&mut contents, ty, 0)?;
        contents.pad_to(size);
        contents.flush();
        contents.items.shrink_to_fit();
        Ok(contents.items)
    }

    fn initialize(&mut self, contents: &mut Contents, ty: Ty, offset: u64) -> Result<()> {
        let at = self.cursor.at();
        if ["zeroinitializer", "undef", "poison"].iter().any(|word| self.cursor.eat_word(word)) {
            return Ok(());
        }
        if let Ty::Value(ty) = ty {
            self.body.start(None, at);
            let value = self.value(ty)?;
            return self.put(contents, value, offset).ok_or_else(|| unsupported(at, "this constant in data"));
        }
        if let Some(bytes) = self.byte_string(ty)? {
            contents.put_bytes(offset, bytes.into_iter());
            return Ok(());
        }
        self.nested(|this| {
            this.members(ty, |this, member, start| this.initialize(contents, member, offset + start))
        })
    }

    fn put(&self, contents: &mut Contents, value: Value, offset: u64) -> Option<()> {
        let function = &self.body.function;
        let (ty, size) = (function.ty(value), self.layout.size_of(function.ty(value)));
        match function.constant(value) {
            Some(Constant::Unspecified) => {}
            Some(Constant::Bits(bits)) => self.put_words(contents, &[bits], size, offset),
            Some(Constant::Wide(wide)) => self.put_words(contents, &function.wide_ints[wide], size, offset),
            Some(Constant::Vector(lanes)) => {
                let lane_bits = self.layout.resolve(ty).element_bits();
                if !lane_bits.is_multiple_of(u8::BITS) {
                    return self.put_packed(contents, function.list(lanes), lane_bits, offset);
                }
                for (&lane, index) in function.list(lanes).iter().zip(0..) {
                    self.put(contents, lane, offset + index * u64::from(lane_bits / u8::BITS))?;
                }
            }
            _ => match self.link(value)? {
                Linked::Number(number) => {
                    let bits = number as u64 & low_mask(self.layout.resolve(ty).bits());
                    self.put_words(contents, &[bits], size, offset);
                }
                Linked::Address(address) if self.layout.resolve(ty) == self.layout.address_type() => {
                    contents.put_item(offset, size, DataItem::Pointer(address));
                }
                Linked::Difference { to, from } if ty == Type::I32 || ty == Type::I64 => {
                    contents.put_item(offset, size, DataItem::Difference { ty, to, from });
                }
                _ => return None,
            },
        }
        Some(())
    }

    /// Writes `size` bytes of an integer whose low word comes first, and whose missing words are zero.
    fn put_words(&self, contents: &mut Contents, words: &[u64], size: u32, offset: u64) {
        const WORD: usize = size_of::<u64>();
        let byte = |index: usize| words.get(index / WORD).map_or(0, |word| word.to_le_bytes()[index % WORD]);
        let bytes = (0..size as usize).map(byte);
        match self.layout.byte_order {
            ByteOrder::Little => contents.put_bytes(offset, bytes),
            ByteOrder::Big => contents.put_bytes(offset, bytes.rev()),
        }
    }

    /// Lanes that are not whole bytes are stored as one integer, whose first byte has the first lane.
    fn put_packed(
        &self,
        contents: &mut Contents,
        lanes: &[Value],
        lane_bits: u32,
        offset: u64,
    ) -> Option<()> {
        let total_bits = lanes.len() as u32 * lane_bits;
        let mut words = vec![0_u64; total_bits.div_ceil(u64::BITS) as usize];
        for (&lane, index) in lanes.iter().zip(0..) {
            let bits = match self.body.function.constant(lane)? {
                Constant::Unspecified => 0,
                _ => self.body.bits(lane)?,
            };
            let start = match self.layout.byte_order {
                ByteOrder::Little => index * lane_bits,
                ByteOrder::Big => total_bits - (index + 1) * lane_bits,
            };
            for place in (0..u64::BITS).filter(|bit| bits >> bit & 1 != 0).map(|bit| start + bit) {
                words[(place / u64::BITS) as usize] |= 1 << (place % u64::BITS);
            }
        }
        self.put_words(contents, &words, total_bits.div_ceil(u8::BITS), offset);
        Some(())
    }

    /// Evaluates a constant expression. It recurses no deeper than the expression's text nests.
    fn link(&self, value: Value) -> Option<Linked> {
        let function = &self.body.function;
        let ty = self.layout.resolve(function.ty(value));
        if ty.is_vector() || !ty.is_int() || ty.bits() > u64::BITS {
            return None;
        }
        let inst = match function.values[value].def {
            // In data an address is generic, and only a global one is the same number.
            ValueDef::Constant(Constant::Symbol { symbol, offset }) => {
                let is_generic =
                    matches!(function.ty(value).address_space(), Some(space::GENERIC | space::GLOBAL));
                return is_generic.then_some(Linked::Address(Address::Symbol { symbol, offset }));
            }
            ValueDef::Constant(Constant::BlockAddress(request)) => {
                return Some(Linked::Address(self.symbols.requested_address(request)));
            }
            ValueDef::Result(inst) => inst,
            _ => return self.body.signed(value).map(Linked::Number),
        };
        match *function.inst(inst) {
            InstData::Convert {
                op: ConvertOp::Truncate | ConvertOp::PointerToInt | ConvertOp::IntToPointer,
                operand,
            } => {
                let from_bits = self.layout.resolve(function.ty(operand)).bits();
                match self.link(operand)? {
                    Linked::Number(number) => Some(Linked::Number(number & low_mask(from_bits) as i64)),
                    linked if from_bits >= ty.bits() || function.ty(operand).is_pointer() => Some(linked),
                    _ => None,
                }
            }
            InstData::Convert { op: ConvertOp::CastSpace, operand } => {
                match (function.ty(value).address_space()?, function.constant(operand)) {
                    (space::GENERIC, Some(Constant::Symbol { symbol, offset })) => {
                        Some(Linked::Address(Address::Symbol { symbol, offset }))
                    }
                    (space::GENERIC | space::GLOBAL, _) => self.link(operand),
                    _ => None,
                }
            }
            InstData::PointerAdd { base, index, scale: 1 } => self.link(base)?.plus(self.body.signed(index)?),
            InstData::Binary { op, lhs, rhs } => match (op, self.link(lhs)?, self.link(rhs)?) {
                (BinaryOp::Add, other, Linked::Number(number))
                | (BinaryOp::Add, Linked::Number(number), other) => other.plus(number),
                (BinaryOp::Sub, other, Linked::Number(number)) => other.plus(number.wrapping_neg()),
                (BinaryOp::Sub, Linked::Address(to), Linked::Address(from)) => {
                    Some(Linked::Difference { to, from })
                }
                _ => None,
            },
            _ => None,
        }
    }
}
