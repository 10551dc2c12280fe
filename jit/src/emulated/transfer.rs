//! Moves arguments and results between [cells](crate::cells) and the guest.
//!
//! Every target passes its first few words in registers, and gives one back in the first of those. Any other
//! signature goes through a [bridge](crate::bridge), which takes the address of cells on the guest's stack.

use sedge_emulators::Emulator;
use sedge_emulators::memory::Access;
use sedge_ir::{Align, Param, Passing, Signature, Type};

use super::traps;
use crate::Error;
use crate::cells::{self, Cell, Cells};

/// What bridges may assume. More would have them realign the stack.
pub const CELL_ALIGN: Align = Align::dividing(8);
/// As much as any target aligns its stack to.
const STACK_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub enum Carrier {
    Registers,
    Memory(u32),
}

pub fn fits_registers(emulator: &Emulator, signature: &Signature) -> bool {
    let is_word = |param: &Param| {
        let is_in_memory = matches!(param.passing, Passing::ByValue { .. } | Passing::StructReturn);
        !is_in_memory && !param.ty.is_vector() && (param.ty.is_pointer() || param.ty.bits() <= u32::BITS)
    };
    signature.params.iter().chain(&signature.results).all(is_word)
        && signature.params.len() <= emulator.description().arguments.len()
        && signature.results.len() <= 1
        && signature.variadic_after.is_none()
}

impl Carrier {
    /// Makes room on the stack if that is needed, and passes its address.
    pub fn for_host_call(emulator: &mut Emulator, signature: &Signature) -> Carrier {
        if fits_registers(emulator, signature) {
            return Carrier::Registers;
        }
        let size = (cells::count(signature) * size_of::<Cell>()) as u32;
        let address = emulator.stack_pointer().wrapping_sub(size) & !(STACK_ALIGN - 1);
        emulator.set_stack_pointer(address);
        emulator.set_argument(0, address);
        Carrier::Memory(address)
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
            (0..params.len()).for_each(|index| cells[index] = emulator.argument(index).into());
            return Ok(());
        };
        let mut bytes = vec![0; size_of_val(cells)];
        emulator.memory.read(address, &mut bytes).map_err(|fault| traps::refused_cells(emulator, fault))?;
        cells
            .iter_mut()
            .zip(bytes.chunks(size_of::<Cell>()))
            .for_each(|(cell, it)| *cell = cells::from_le_bytes(it));
        if emulator.platform.big_endian {
            cells::placed(params).for_each(|(ty, first)| from_big_endian(ty, &mut cells[first..]));
        }
        Ok(())
    }

    pub fn write(self, emulator: &mut Emulator, params: &[Param], cells: &[Cell]) -> Result<(), Error> {
        let Carrier::Memory(address) = self else {
            params
                .iter()
                .enumerate()
                .for_each(|(index, &it)| emulator.set_argument(index, word(it, cells[index])));
            return Ok(());
        };
        let mut cells = Cells::from_slice(cells);
        if emulator.platform.big_endian {
            cells::placed(params).for_each(|(ty, first)| to_big_endian(ty, &mut cells[first..]));
        }
        let bytes: Vec<_> = cells.iter().flat_map(|cell| cell.to_le_bytes()).collect();
        let allowed = emulator.memory.check(Access::Store, address, bytes.len());
        let written = allowed.and_then(|()| emulator.memory.write(address, &bytes));
        written.map_err(|fault| traps::refused_cells(emulator, fault))
    }
}

/// A value as a register holds it.
fn word(param: Param, cell: Cell) -> u32 {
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
