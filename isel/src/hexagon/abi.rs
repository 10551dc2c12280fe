//! Where the ABI puts arguments and results.

use sedge_ir::{Param, Passing, Signature, Type};

use super::registers::{ARGUMENT_NAMES, RESULT_COUNT};
use super::{Hexagon, SHAPE};
use crate::mir::PReg;
use crate::target::{Part, Place, Placement, Placing};

const WORD_BYTES: u32 = 4;
/// A struct on the stack takes at least this, but a larger one is not rounded up.
const SMALLEST_STRUCT: u32 = 8;

/// Hands out registers from r0 on. A pair starts at an even one, and one that is skipped stays unused.
struct Cursor {
    next: u32,
    end: u32,
}

impl Cursor {
    fn over(count: usize) -> Cursor {
        Cursor { next: 0, end: count as u32 }
    }

    fn take(&mut self, ty: Type) -> Option<Place> {
        let words = ty.bytes().div_ceil(WORD_BYTES);
        let first = self.next.next_multiple_of(words);
        self.next = first + words;
        (self.next <= self.end).then_some(Place::Register(PReg(first as u8)))
    }
}

impl Placing for Hexagon {
    fn place_arguments(&self, parts: &[Part]) -> Placement {
        let (mut placement, mut registers) = (Placement::default(), Cursor::over(ARGUMENT_NAMES.len()));
        for part in parts {
            match part.passing {
                Passing::ByValue { size, align } => {
                    placement.push_on_stack(size.max(SMALLEST_STRUCT).into(), align.bytes().into())
                }
                _ if !part.is_extra
                    && let Some(place) = registers.take(part.ty) =>
                {
                    placement.places.push(place);
                }
                _ => placement.push_on_stack(part.ty.bytes().into(), part.ty.bytes().into()),
            }
        }
        placement
    }

    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        let mut registers = Cursor::over(RESULT_COUNT);
        let places = parts.iter().map(|part| registers.take(part.ty)).collect::<Option<_>>()?;
        Some(Placement { places, ..Placement::default() })
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        let all_fit = |params: &[Param], count| {
            let mut registers = Cursor::over(count);
            params.iter().all(|param| {
                let ty = SHAPE.layout.resolve(param.ty);
                let by_address = matches!(param.passing, Passing::ByValue { .. } | Passing::StructReturn);
                !by_address && !ty.is_vector() && ty.bits() <= u64::BITS && registers.take(ty).is_some()
            })
        };
        signature.variadic_after.is_none()
            && all_fit(&signature.params, ARGUMENT_NAMES.len())
            && all_fit(&signature.results, RESULT_COUNT)
    }
}
