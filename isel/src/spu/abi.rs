//! Where the ABI puts arguments and results, and how a variadic function finds its own.
//!
//! Each part takes a register, or a quadword of the stack that is laid out as that register would be.
//! A variadic function stores its unnamed registers so that they end at the stack pointer. Its `va_list`
//! is a cursor, and the place at which that must skip the linkage to reach the stack arguments.

use sedge_ir::va_list::spu::{NEXT, SKIP};
use sedge_ir::{Access, Align, BinaryOp, IntCond, Param, Passing, Signature, Type};

use super::frame::LINKAGE_BYTES;
use super::registers::ARGUMENTS;
use super::{QUAD, QUAD_ALIGN, QUAD_BYTES, SHAPE, Spu, WORD_BYTES, slot_of};
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val, Vals};
use crate::mir::PReg;
use crate::target::{Part, Place, Placement, Placing};

const FIELD: Access = Access::plain(Align::dividing(WORD_BYTES as u64));
const WHOLE: Access = Access::plain(QUAD_ALIGN);

impl Placing for Spu {
    fn place_arguments(&self, parts: &[Part]) -> Placement {
        let (mut placement, mut free) = (Placement::default(), ARGUMENTS);
        for part in parts {
            let (size, slot) = match part.passing {
                Passing::ByValue { size, .. } => (size, 0),
                _ if part.group as usize <= free.len() => {
                    placement.places.extend(free.split_off_first().copied().map(Place::Register));
                    continue;
                }
                _ => (QUAD_BYTES, slot_of(part.ty.bytes())),
            };
            // Once one argument is on the stack, so are all later ones.
            free = &[];
            placement.places.push(Place::Stack(placement.stack_bytes + u64::from(slot)));
            placement.stack_bytes += u64::from(size).next_multiple_of(QUAD_BYTES.into());
        }
        placement
    }

    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        (parts.len() <= ARGUMENTS.len()).then(|| self.place_arguments(parts))
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        let is_one_register = |param: &Param| {
            !matches!(param.passing, Passing::ByValue { .. })
                && !param.ty.is_vector()
                && SHAPE.layout.resolve(param.ty).bits() <= u64::BITS
        };
        let all_fit =
            |params: &[Param]| params.len() <= ARGUMENTS.len() && params.iter().all(is_one_register);
        all_fit(&signature.params) && all_fit(&signature.results)
    }
}

/// The registers that may hold extra arguments, and where the first of those is among the stack arguments.
fn unnamed(lowerer: &Lowerer<'_>) -> (&'static [PReg], i32) {
    let Placement { places, stack_bytes, .. } = &lowerer.incoming;
    match &ARGUMENTS[places.len().min(ARGUMENTS.len())..] {
        registers @ [_, ..] if *stack_bytes == 0 => {
            (registers, -LINKAGE_BYTES - (registers.len() as u32 * QUAD_BYTES) as i32)
        }
        _ => (&[], *stack_bytes as i32),
    }
}

pub fn spill_unnamed_registers(lowerer: &mut Lowerer<'_>) {
    let (registers, first) = unnamed(lowerer);
    lowerer.frame.reserved_bytes = registers.len() as u32 * QUAD_BYTES;
    let values: Vals = registers.iter().map(|&reg| lowerer.add(Node::CopyFromReg { reg }, QUAD)).collect();
    let start = lowerer.address(Base::IncomingArguments, first);
    for (value, index) in values.into_iter().zip(0..) {
        lowerer.store_at(start, index * QUAD_BYTES, value, WHOLE);
    }
}

pub fn start_list(lowerer: &mut Lowerer<'_>, list: Val) -> Val {
    let first = lowerer.address(Base::IncomingArguments, unnamed(lowerer).1);
    let skip = lowerer.address(Base::IncomingArguments, -LINKAGE_BYTES);
    lowerer.store_at(list, NEXT, first, FIELD);
    lowerer.store_at(list, SKIP, skip, FIELD)
}

pub fn copy_list(lowerer: &mut Lowerer<'_>, destination: Val, source: Val) -> Val {
    let [cursor, skip] = [NEXT, SKIP].map(|field| lowerer.load_at(source.ty, source, field, FIELD));
    lowerer.store_at(destination, NEXT, cursor, FIELD);
    lowerer.store_at(destination, SKIP, skip, FIELD)
}

pub fn next_argument(lowerer: &mut Lowerer<'_>, list: Val, ty: Type) -> Val {
    let [cursor, skip] = [NEXT, SKIP].map(|field| lowerer.load_at(list.ty, list, field, FIELD));
    let is_at_linkage = lowerer.compare(IntCond::Eq, cursor, skip);
    let past_linkage = lowerer.binary_with(BinaryOp::Add, cursor, LINKAGE_BYTES as u64);
    let place = lowerer.select(is_at_linkage, past_linkage, cursor);
    let next = lowerer.binary_with(BinaryOp::Add, place, QUAD_BYTES.into());
    lowerer.store_at(list, NEXT, next, FIELD);
    lowerer.load(ty, place, WHOLE)
}
