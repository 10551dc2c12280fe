//! The parts of instructions that say where something is.

/// `adrp` counts in these, whatever the size of the system's pages.
const PAGE_BITS: u32 = 12;
const INSTRUCTION_BYTES: isize = 4;

/// A field of an instruction. Its bits start as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The distance of `b` and `bl`.
    Branch,
    /// The distance in pages of `adrp`.
    Page,
    /// The rest of that address, in an `add`, or in a load or a store of `unit` bytes.
    PageOffset { unit: u8 },
}

impl Field {
    /// The bytes are at `from`. If the field cannot lead to `to`, this gives `None` and leaves them alone.
    pub(crate) fn fill(self, bytes: &mut [u8; 4], from: usize, to: usize) -> Option<()> {
        let distance = to.wrapping_sub(from) as isize;
        let bits = match self {
            Field::Branch => signed(exact_quotient(distance, INSTRUCTION_BYTES)?, 26)?,
            Field::Page => {
                let pages = signed((to >> PAGE_BITS).wrapping_sub(from >> PAGE_BITS) as isize, 21)?;
                let (immlo, immhi) = (pages & 0b11, pages >> 2);
                immlo << 29 | immhi << 5
            }
            Field::PageOffset { unit } => {
                let imm12 = exact_quotient((to % (1 << PAGE_BITS)) as isize, unit.into())?;
                (imm12 as u32) << 10
            }
        };
        *bytes = (u32::from_le_bytes(*bytes) | bits).to_le_bytes();
        Some(())
    }
}

fn exact_quotient(value: isize, unit: isize) -> Option<isize> {
    (value % unit == 0).then(|| value / unit)
}

/// A value in two's complement, if it fits so many bits.
fn signed(value: isize, bits: u32) -> Option<u32> {
    let half = 1 << (bits - 1);
    (-half..half).contains(&value).then(|| value as u32 & ((1 << bits) - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FROM: usize = 0x2_0000_0ffc;

    fn filled(field: Field, instruction: u32, distance: isize) -> Option<u32> {
        let mut bytes = instruction.to_le_bytes();
        field.fill(&mut bytes, FROM, FROM.wrapping_add_signed(distance)).map(|()| u32::from_le_bytes(bytes))
    }

    /// The expected words are `llvm-mc`'s.
    #[test]
    fn fields_hold_the_ends_of_their_ranges_and_no_more() {
        let bl = |distance| filled(Field::Branch, 0x9400_0000, distance);
        assert_eq!([bl((1 << 27) - 4), bl(-1 << 27)], [Some(0x95ff_ffff), Some(0x9600_0000)]);
        assert_eq!([bl(1 << 27), bl((-1 << 27) - 4), bl(2)], [None; 3]);

        let adrp = |distance| filled(Field::Page, 0x9000_0000, distance);
        assert_eq!([adrp(3), adrp(4), adrp(-1 << 32)], [0x9000_0000, 0xb000_0000, 0x9080_0000].map(Some));
        assert_eq!([adrp((1 << 32) - 4096), adrp(1 << 32)], [Some(0xf07f_ffe0), None]);

        let ldr = |distance| filled(Field::PageOffset { unit: 8 }, 0xf940_0000, distance);
        assert_eq!([ldr(-4), ldr(4), ldr(0)], [Some(0xf947_fc00), Some(0xf940_0000), None]);
    }
}
