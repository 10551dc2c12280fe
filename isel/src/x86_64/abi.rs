//! Where the System V ABI puts arguments and results.

use sedge_ir::{Passing, Signature, Type};

use super::registers::{GENERAL_ARGUMENTS, GENERAL_RESULTS, XMM_ARGUMENTS, XMM_RESULTS, is_xmm};
use super::{SHAPE, X86};
use crate::target::{Part, Place, Placement, Placing};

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
        placement
    }

    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        let (mut general, mut xmm) = (GENERAL_RESULTS.into_iter(), XMM_RESULTS.into_iter());
        let place =
            |part: &Part| if uses_xmm(part.ty) { xmm.next() } else { general.next() }.map(Place::Register);
        Some(Placement { places: parts.iter().map(place).collect::<Option<_>>()?, ..Placement::default() })
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        let is_one_word = |param: &sedge_ir::Param| {
            let by_address = matches!(param.passing, Passing::ByValue { .. } | Passing::StructReturn);
            !by_address && !param.ty.is_vector() && SHAPE.layout.size_of(param.ty) <= EIGHTBYTE as u32
        };
        let floats = signature.params.iter().filter(|param| param.ty.is_float()).count();
        signature.params.iter().chain(&signature.results).all(is_one_word)
            && signature.results.len() <= GENERAL_RESULTS.len()
            && floats <= XMM_ARGUMENTS.len()
            && signature.params.len() - floats <= GENERAL_ARGUMENTS.len()
    }
}

fn push(placement: &mut Placement, size: u64, align: u64) {
    placement.push_on_stack(size.next_multiple_of(EIGHTBYTE), align);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RegistersUsed {
    pub general: u64,
    pub xmm: u64,
}

pub fn registers_used(placement: &Placement) -> RegistersUsed {
    let mut used = RegistersUsed::default();
    for &place in &placement.places {
        match place {
            Place::Register(reg) if is_xmm(reg) => used.xmm += 1,
            Place::Register(_) => used.general += 1,
            Place::Stack(_) => {}
        }
    }
    used
}
