//! Moves arguments and results between [cells](crate::cells) and the guest.
//!
//! Every target passes its first few scalars in registers, and gives one back in the first of those. Any other
//! signature goes through a [bridge](crate::bridge), which takes the address of cells on the guest's stack.

use std::ops::Range;

use sedge_emulators::Emulator;
use sedge_emulators::memory::Access;
use sedge_emulators::platform::Arguments;
use sedge_ir::{Align, Param, Passing, Signature, Type};

use super::traps;
use crate::cells::{self, Cell, Cells};
use crate::{Error, TrapKind};

/// As much as any target aligns its stack to.
const STACK_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub enum Carrier {
    Registers,
    Memory(u32),
}

/// What bridges may assume. More would have them realign the stack.
pub fn cell_align(emulator: &Emulator) -> Align {
    match emulator.platform.arguments {
        Arguments::Words { .. } => Align::dividing(8),
        Arguments::Quadwords => Align::dividing(16),
    }
}

/// Which of the argument registers each value takes. It ends before the first that they do not hold.
fn registers<'p>(emulator: &Emulator, params: &'p [Param]) -> impl Iterator<Item = Range<usize>> + use<'p> {
    let (count, arguments) = (emulator.description().arguments.len(), emulator.platform.arguments);
    params.iter().scan(0_usize, move |next, param| {
        let is_word = !param.ty.is_vector() && (param.ty.is_pointer() || param.ty.bits() <= u32::BITS);
        let is_special =
            matches!(param.passing, Passing::ByValue { .. } | Passing::StructReturn | Passing::StaticChain);
        let (start, taken) = match arguments {
            _ if is_special || !(is_word || is_pair(param.ty)) => return None,
            Arguments::Words { pair_alignment } if is_pair(param.ty) => {
                (next.next_multiple_of(pair_alignment as usize), 2)
            }
            _ => (*next, 1),
        };
        *next = start + taken;
        (*next <= count).then_some(start..*next)
    })
}

fn is_pair(ty: Type) -> bool {
    matches!(ty, Type::I64 | Type::F64)
}

fn read_registers(emulator: &Emulator, ty: Type, taken: Range<usize>) -> Cell {
    match emulator.platform.arguments {
        Arguments::Quadwords if is_pair(ty) => {
            emulator.processor.register(emulator.description().arguments[taken.start]) >> u64::BITS
        }
        _ => taken.rev().fold(0, |high, index| high << u32::BITS | Cell::from(emulator.argument(index))),
    }
}

fn write_registers(emulator: &mut Emulator, param: Param, taken: Range<usize>, cell: Cell) {
    match emulator.platform.arguments {
        Arguments::Quadwords if is_pair(param.ty) => {
            emulator.processor.set_register(emulator.description().arguments[taken.start], cell << u64::BITS);
        }
        _ => {
            let words = [low_word(param, cell), (cell >> u32::BITS) as u32];
            taken.zip(words).for_each(|(index, word)| emulator.set_argument(index, word));
        }
    }
}

pub fn fits_registers(emulator: &Emulator, signature: &Signature) -> bool {
    let all_fit = |params: &[Param]| registers(emulator, params).count() == params.len();
    all_fit(&signature.params)
        && all_fit(&signature.results)
        && signature.results.len() <= 1
        && signature.variadic_after.is_none()
}

impl Carrier {
    /// Makes room on the stack if that is needed, and passes its address.
    pub fn for_host_call(emulator: &mut Emulator, signature: &Signature) -> Result<Carrier, Error> {
        if fits_registers(emulator, signature) {
            return Ok(Carrier::Registers);
        }
        let size = (cells::count(signature) * size_of::<Cell>()) as u32;
        if !emulator.stack_has_room(size) {
            return Err(TrapKind::StackOverflow.into());
        }
        let address = emulator.stack_pointer().wrapping_sub(size) & !(STACK_ALIGN - 1);
        emulator.set_stack_top(address);
        emulator.set_argument(0, address);
        Ok(Carrier::Memory(address))
    }

    /// What the guest has just passed to a gate.
    pub fn at_gate(emulator: &Emulator, signature: &Signature) -> Carrier {
        if fits_registers(emulator, signature) {
            Carrier::Registers
        } else {
            Carrier::Memory(emulator.argument(0))
        }
    }

    pub fn read(self, emulator: &Emulator, params: &[Param], cells: &mut [Cell]) -> Result<(), Error> {
        let Carrier::Memory(address) = self else {
            for ((taken, param), cell) in registers(emulator, params).zip(params).zip(cells) {
                *cell = read_registers(emulator, param.ty, taken);
            }
            return Ok(());
        };
        let mut bytes = vec![0; size_of_val(cells)];
        emulator.memory.read(address, &mut bytes).map_err(|fault| traps::refused_cells(emulator, fault))?;
        cells::from_bytes(&bytes, cells);
        if emulator.platform.big_endian {
            cells::placed(params).for_each(|(ty, first)| from_big_endian(ty, &mut cells[first..]));
        }
        Ok(())
    }

    pub fn write(self, emulator: &mut Emulator, params: &[Param], cells: &[Cell]) -> Result<(), Error> {
        let Carrier::Memory(address) = self else {
            for ((taken, &param), &cell) in registers(emulator, params).zip(params).zip(cells) {
                write_registers(emulator, param, taken, cell);
            }
            return Ok(());
        };
        let mut cells = Cells::from_slice(cells);
        if emulator.platform.big_endian {
            cells::placed(params).for_each(|(ty, first)| to_big_endian(ty, &mut cells[first..]));
        }
        let bytes = cells::to_bytes(&cells);
        let allowed = emulator.memory.check(Access::Store, address, bytes.len());
        let written = allowed.and_then(|()| emulator.memory.write(address, &bytes));
        written.map_err(|fault| traps::refused_cells(emulator, fault))
    }
}

/// A narrow integer is extended.
fn low_word(param: Param, cell: Cell) -> u32 {
    let spare = u32::BITS.saturating_sub(cells::lane_bits(param.ty));
    let raised = (cell as u32) << spare;
    if param.passing == Passing::SignExtended { (raised as i32 >> spare) as u32 } else { raised >> spare }
}

/// A big-endian store takes a value as one integer whose highest bits are lane 0, and writes its high byte first.
fn to_big_endian(ty: Type, cells: &mut [Cell]) {
    reverse_fields(cells, ty.lanes(), cells::lane_bits(ty));
    reverse_fields(cells, byte_count(ty), u8::BITS);
}

fn from_big_endian(ty: Type, cells: &mut [Cell]) {
    reverse_fields(cells, byte_count(ty), u8::BITS);
    reverse_fields(cells, ty.lanes(), cells::lane_bits(ty));
}

fn byte_count(ty: Type) -> u32 {
    (ty.lanes() * cells::lane_bits(ty)).div_ceil(u8::BITS)
}

fn reverse_fields(cells: &mut [Cell], count: u32, width: u32) {
    let fields: Vec<_> = (0..count).map(|index| cells::read(cells, index * width, width)).collect();
    (0..)
        .zip(fields.iter().rev())
        .for_each(|(index, field)| cells::write(cells, index * width, width, field));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn big_endian_values_keep_their_lanes_in_order() {
        let samples: [(Type, Cell, &[u8]); 3] = [
            (Type::int(24), 0x01_0203, &[1, 2, 3]),
            (Type::I16.by(2), 0x0304_0102, &[1, 2, 3, 4]),
            (Type::int(4).by(3), 0x321, &[0x01, 0x23]),
        ];
        for (ty, value, stored) in samples {
            let mut cells = [value];
            to_big_endian(ty, &mut cells);
            assert_eq!(&cells[0].to_le_bytes()[..stored.len()], stored);
            from_big_endian(ty, &mut cells);
            assert_eq!(cells[0] & ((1 << ty.bits()) - 1), value);
        }
    }
}
