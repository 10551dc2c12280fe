//! Where AAPCS64 puts arguments and results. Each rule has its number in the standard's "Parameter passing".

use sedge_ir::{Passing, Signature, Type};

use super::registers::{ARGUMENT_REGISTERS, STRUCT_RETURN, general, vector};
use super::{AArch64, SHAPE};
use crate::target::{Part, Place, Placement, Placing, fits_word_registers};

/// Every stack argument takes a multiple of this.
pub const DOUBLEWORD: u64 = 8;

fn uses_vector_register(ty: Type) -> bool {
    ty.is_vector() || ty.is_float()
}

/// A vector of 8 bytes travels as a double does, also on the stack.
pub fn passed_as(ty: Type) -> Type {
    let is_short = ty.is_vector() && ty.bits() == u64::BITS && ty.element_bits() >= u8::BITS;
    if is_short { Type::F64 } else { ty }
}

/// How many argument registers of each kind are taken.
#[derive(Clone, Copy, Debug, Default)]
struct RegistersUsed {
    general: u8,
    vector: u8,
}

impl RegistersUsed {
    /// Gives each of these parts the next register, or else none of them.
    fn take(&mut self, parts: &[Part], placement: &mut Placement) -> bool {
        let is_vector = uses_vector_register(parts[0].ty);
        let next = if is_vector { &mut self.vector } else { &mut self.general };
        let (first, count) = (*next, parts.len().min(usize::from(ARGUMENT_REGISTERS) + 1) as u8);
        // C.3 and C.13: once an argument does not fit, no later one takes a register of that kind.
        *next = (first + count).min(ARGUMENT_REGISTERS);
        let fits = first + count <= ARGUMENT_REGISTERS;
        if fits {
            let regs = (first..first + count).map(if is_vector { vector } else { general });
            placement.places.extend(regs.map(Place::Register));
        }
        fits
    }
}

impl Placing for AArch64 {
    fn place_arguments(&self, parts: &[Part]) -> Placement {
        let (mut used, mut placement, mut has_struct_return) =
            (RegistersUsed::default(), Placement::default(), false);
        let mut rest = parts;
        while let Some(first) = rest.first() {
            let joined =
                rest[first.group as usize..].iter().take_while(|part| part.passing == Passing::Joined);
            let argument;
            (argument, rest) = rest.split_at(first.group as usize + joined.count());
            match first.passing {
                Passing::ByValue { size, align } => {
                    placement.push_on_stack(size.into(), DOUBLEWORD.max(align.bytes().into()));
                }
                Passing::StructReturn if !has_struct_return => {
                    placement.places.push(Place::Register(STRUCT_RETURN));
                    has_struct_return = true;
                }
                _ => place_whole(argument, &mut used, &mut placement),
            }
            placement.stack_bytes = placement.stack_bytes.next_multiple_of(DOUBLEWORD);
        }
        placement.registers_used = [used.general, used.vector];
        placement
    }

    /// C needs two general registers and four of the others. The rest are for functions with several results.
    fn place_results(&self, parts: &[Part]) -> Option<Placement> {
        let (mut used, mut placement) = (RegistersUsed::default(), Placement::default());
        parts.chunks(1).all(|part| used.take(part, &mut placement)).then_some(placement)
    }

    fn passes_in_registers(&self, signature: &Signature) -> bool {
        fits_word_registers(signature, SHAPE.layout, [ARGUMENT_REGISTERS.into(); 3])
    }
}

/// A scalar, a wide integer or an array goes wholly in registers, or wholly and packed on the stack.
fn place_whole(parts: &[Part], used: &mut RegistersUsed, placement: &mut Placement) {
    let first = parts[0];
    if first.group > 1 {
        // C.10 and C.14: an integer that is aligned to 16 starts at an even register, or at such an offset.
        used.general = used.general.next_multiple_of(2);
    }
    if used.take(parts, placement) {
        return;
    }
    let size = u64::from(first.ty.bytes());
    let align = (size * u64::from(first.group)).min(SHAPE.stack_align.bytes().into());
    (0..parts.len()).for_each(|index| placement.push_on_stack(size, if index == 0 { align } else { size }));
}
