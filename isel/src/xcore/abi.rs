//! Where the ABI puts arguments and results.
//!
//! Words fill r0 to r3, and then the stack from `sp[1]`. `sp[0]` is the callee's. It usually keeps lr
//! there, but a static chain arrives in it, and a variadic function puts r3 there, next to the rest.

use sedge_ir::{Access, Align, Param, Passing, Signature, Type};

use super::registers::ARGUMENTS;
use super::{SHAPE, WORD_BYTES, XCore};
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val, Vals};
use crate::mir::PReg;
use crate::target::{Part, Place, Placement, Placing};

pub const WORD_ACCESS: Access = Access::plain(Align::dividing(WORD_BYTES as u64));

impl Placing for XCore {
    fn place_arguments(&self, parts: &[Part]) -> Placement {
        const WORD: u64 = WORD_BYTES as u64;
        let (mut placement, mut registers) = (Placement::default(), ARGUMENTS.into_iter());
        for part in parts {
            let mut on_stack = |size: u64| {
                let offset = WORD + placement.stack_bytes;
                placement.stack_bytes += size.next_multiple_of(WORD);
                Place::Stack(offset)
            };
            let place = match part.passing {
                Passing::StaticChain => {
                    placement.reserved_bytes = WORD as u32;
                    Place::Stack(0)
                }
                Passing::ByValue { size, .. } => on_stack(size.into()),
                _ => registers.next().map_or_else(|| on_stack(WORD), Place::Register),
            };
            placement.places.push(place);
        }
        placement
    }

    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        Some(self.place_arguments(parts))
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        let words = |param: &Param| match param.passing {
            Passing::ByValue { .. } | Passing::StructReturn | Passing::StaticChain => None,
            _ if param.ty.is_vector() => None,
            _ => {
                Some(SHAPE.layout.size_of(param.ty).div_ceil(WORD_BYTES as u32).next_power_of_two() as usize)
            }
        };
        let all_fit = |params: &[Param]| {
            params.iter().map(words).sum::<Option<usize>>().is_some_and(|it| it <= ARGUMENTS.len())
        };
        all_fit(&signature.params) && all_fit(&signature.results)
    }
}

/// The argument registers that no named parameter takes, and the offset at which the first is spilled.
fn unnamed_registers(lowerer: &Lowerer<'_>) -> (&'static [PReg], i32) {
    let named = lowerer.incoming.places.iter().filter(|place| matches!(place, Place::Register(_))).count();
    let unnamed = &ARGUMENTS[named..];
    (unnamed, (1 - unnamed.len() as i32) * WORD_BYTES)
}

pub fn spill_unnamed_registers(lowerer: &mut Lowerer<'_>) {
    let (unnamed, first) = unnamed_registers(lowerer);
    if lowerer.frame.reserved_bytes > 0 {
        return lowerer.refuse("a variadic function has no room for a static chain");
    }
    lowerer.frame.reserved_bytes = (unnamed.len() as i32 * WORD_BYTES) as u32;
    let values: Vals = unnamed.iter().map(|&reg| lowerer.add(Node::CopyFromReg { reg }, Type::I32)).collect();
    for (value, index) in values.into_iter().zip(0..) {
        let place = lowerer.address(Base::IncomingArguments, first + index * WORD_BYTES);
        lowerer.store(place, value, WORD_ACCESS);
    }
}

pub fn start_list(lowerer: &mut Lowerer<'_>, list: Val) -> Val {
    let offset = unnamed_registers(lowerer).1 + lowerer.incoming.stack_bytes as i32;
    let first = lowerer.address(Base::IncomingArguments, offset);
    lowerer.store(list, first, WORD_ACCESS)
}
