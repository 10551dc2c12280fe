//! Where the System V ABI puts arguments and results.

use sedge_ir::{Passing, Signature, Type};

use super::registers::{GENERAL_ARGUMENTS, GENERAL_RESULTS, XMM_ARGUMENTS, XMM_RESULTS};
use super::{SHAPE, X86};
use crate::target::{Part, Place, Placement, Placing, fits_word_registers};

/// Every stack argument takes a multiple of this.
pub const EIGHTBYTE: u64 = 8;

fn uses_xmm(ty: Type) -> bool {
    ty.is_vector() || ty.is_float()
}

impl Placing for X86 {
    fn place_arguments(&self, parts: &[Part]) -> Placement {
        let (mut general, mut xmm) = (&GENERAL_ARGUMENTS[..], &XMM_ARGUMENTS[..]);
        let mut placement = Placement::default();
        let mut rest = parts;
        while let Some(first) = rest.first() {
            // A wide integer goes wholly in registers or wholly on the stack.
            let group;
            (group, rest) = rest.split_at(first.group as usize);
            let free = if uses_xmm(first.ty) { &mut xmm } else { &mut general };
            if let Passing::ByValue { size, align } = first.passing {
                push(&mut placement, size.into(), align.bytes().into());
            } else if let Some(taken) = free.split_off(..group.len()) {
                placement.places.extend(taken.iter().copied().map(Place::Register));
            } else {
                let size = u64::from(first.ty.bytes());
                let whole = (size * group.len() as u64).min(SHAPE.stack_align.bytes().into());
                (0..group.len())
                    .for_each(|index| push(&mut placement, size, if index == 0 { whole } else { size }));
            }
        }
        placement.registers_used = [GENERAL_ARGUMENTS.len() - general.len(), XMM_ARGUMENTS.len() - xmm.len()]
            .map(|count| count as u8);
        placement
    }

    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        let (mut general, mut xmm) = (GENERAL_RESULTS.into_iter(), XMM_RESULTS.into_iter());
        let place =
            |part: &Part| if uses_xmm(part.ty) { xmm.next() } else { general.next() }.map(Place::Register);
        Some(Placement { places: parts.iter().map(place).collect::<Option<_>>()?, ..Placement::default() })
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        let available = [GENERAL_ARGUMENTS.len(), XMM_ARGUMENTS.len(), GENERAL_RESULTS.len()];
        fits_word_registers(signature, SHAPE.layout, available)
    }
}

fn push(placement: &mut Placement, size: u64, align: u64) {
    placement.push_on_stack(size.next_multiple_of(EIGHTBYTE), align);
}
