//! How arguments and results are laid out in the `.param` space, and how that is declared.
//!
//! A scalar is a parameter of its own type. Anything else is an array of bytes, which holds it as memory
//! would. All the results share one parameter, and the extra arguments of a variadic call are in a buffer
//! whose address comes last.

use std::ops::Range;

use sedge_ir::{Align, Convention, Param, Passing, Signature, Type};

use super::SHAPE;
use super::print::INDENT;
use crate::lower::Prototype;

const LARGEST_ALIGN: u32 = 128;
/// The most that one instruction moves.
const LARGEST_ACCESS: u32 = 16;
pub const ADDRESS: Layout = Layout { size: 8, align: None };

/// Which list of parameters one is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    Incoming,
    Result,
    Argument,
    Returned,
}

impl Buffer {
    pub fn name(self, number: u64) -> String {
        match self {
            Buffer::Incoming => format!("$param{number}"),
            Buffer::Result => "$result".into(),
            Buffer::Argument => format!("$argument{number}"),
            Buffer::Returned => "$returned".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u32,
    /// `None` for a scalar.
    pub align: Option<Align>,
}

/// A scalar that fits a register, and its offset. Its type is as wide as its bytes in memory.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
}

impl Layout {
    /// Only a kernel's scalars can be narrower than a word.
    pub fn of_param(param: Param, is_kernel: bool) -> Layout {
        match (param.passing, is_scalar(param.ty)) {
            (Passing::ByValue { size, align }, _) => {
                Layout { size: size.max(1), align: Some(align.min(Align::dividing(LARGEST_ALIGN.into()))) }
            }
            (_, true) if is_kernel => Layout { size: natural(param.ty).0, align: None },
            _ => Layout::of_values(&[param]),
        }
    }

    pub fn of_values(values: &[Param]) -> Layout {
        if let [only] = values
            && is_scalar(only.ty)
        {
            return Layout { size: natural(only.ty).0.max(Type::I32.bytes()), align: None };
        }
        let align = values.iter().map(|value| natural(value.ty).1).max().unwrap_or_default();
        let end = pieces_of(values).last().map_or(0, |last| last.offset + last.ty.bytes());
        Layout { size: end.next_multiple_of(align.bytes()), align: Some(align) }
    }

    pub fn alignment(self) -> Align {
        self.align.unwrap_or(Align::dividing(self.size.into()))
    }

    pub fn declaration(self, name: &str) -> String {
        match self.align {
            None => format!(".param .b{} {name}", self.size * u8::BITS),
            Some(align) => format!(".param .align {} .b8 {name}[{}]", align.bytes(), self.size),
        }
    }
}

/// The layouts of a function's parameters, and that of its results if it has any.
pub fn layouts(prototype: Prototype<'_>, is_kernel: bool) -> (Vec<Layout>, Option<Layout>) {
    let named = prototype.variadic_after.map_or(prototype.params.len(), |count| count as usize);
    let params = prototype.params[..named].iter().map(|&param| Layout::of_param(param, is_kernel));
    let results = (!prototype.results.is_empty()).then(|| Layout::of_values(prototype.results));
    (params.chain(prototype.variadic_after.map(|_| ADDRESS)).collect(), results)
}

/// A function's heading, from `.func` or `.entry` to the end of its parameters.
pub fn declaration(name: &str, signature: &Signature) -> String {
    let is_kernel = signature.convention == Convention::Kernel;
    let (params, results) = layouts(signature.into(), is_kernel);
    let on_a_line = |(layout, number): (&Layout, u64)| {
        format!("\n{INDENT}{}", layout.declaration(&Buffer::Incoming.name(number)))
    };
    let params = params.iter().zip(0..).map(on_a_line);
    let results = results.map(|layout| format!("({}) ", layout.declaration(&Buffer::Result.name(0))));
    let kind = if is_kernel { ".entry" } else { ".func" };
    format!("{kind} {}{name}({})", results.unwrap_or_default(), params.collect::<Vec<_>>().join(","))
}

fn is_scalar(ty: Type) -> bool {
    !ty.is_vector() && piece_types(ty).1 == 1
}

/// The type of a value's pieces, and how many there are. They are in the order of its parts in registers.
fn piece_types(ty: Type) -> (Type, u32) {
    let element = SHAPE.layout.resolve(ty).element();
    let bits = element.bits().next_power_of_two().max(u8::BITS);
    let piece = if element.is_float() { element } else { Type::int(bits.min(u64::BITS)) };
    (piece, ty.lanes() * bits.div_ceil(u64::BITS))
}

/// The size and the alignment of a value.
pub fn natural(ty: Type) -> (u32, Align) {
    let (piece, count) = piece_types(ty);
    let size = piece.bytes() * count;
    (size, Align::dividing(size.next_power_of_two().min(LARGEST_ALIGN).into()))
}

/// The pieces of values that follow each other, each at its natural alignment.
pub fn pieces_of(values: &[Param]) -> Vec<Piece> {
    let (mut pieces, mut end) = (Vec::new(), 0_u32);
    for value in values {
        let ((ty, count), (size, align)) = (piece_types(value.ty), natural(value.ty));
        let start = end.next_multiple_of(align.bytes());
        pieces.extend((0..count).map(|index| Piece { offset: start + index * ty.bytes(), ty }));
        end = start + size;
    }
    pieces
}

/// The widest integers that cover a struct.
pub fn pieces_of_struct(size: u32, align: Align) -> Vec<Piece> {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < size {
        let bytes = align.bytes().min(Type::I64.bytes()).min(1 << (size - offset).ilog2());
        pieces.push(Piece { offset, ty: Type::int(bytes * u8::BITS) });
        offset += bytes;
    }
    pieces
}

/// Groups pieces into fours and twos, where they are alike and aligned as a whole.
pub fn runs(pieces: &[Piece], align: Align) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let first = *pieces.get(start)?;
        let limit = align.at_offset(first.offset.into()).bytes().min(LARGEST_ACCESS);
        let follows = |(piece, index): (&Piece, u32)| {
            piece.ty == first.ty && piece.offset == first.offset + index * first.ty.bytes()
        };
        let is_run = |&count: &usize| {
            count as u32 * first.ty.bytes() <= limit
                && pieces.get(start..start + count).is_some_and(|run| run.iter().zip(0..).all(follows))
        };
        let count = [4, 2].into_iter().find(is_run).unwrap_or(1);
        start += count;
        Some(start - count..start)
    })
}
