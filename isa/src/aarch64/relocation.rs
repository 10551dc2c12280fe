//! The relocations of "ELF for the Arm 64-bit Architecture" that compiled code has.

use super::Size;

/// Each has its ELF number. An address is made of its 4 KiB page and its offset in that, whatever the system's pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Page = 275,
    AddOffset = 277,
    ByteOffset = 278,
    HalfOffset = 284,
    WordOffset = 285,
    DoubleOffset = 286,
    QuadOffset = 299,
    Jump = 282,
    Call = 283,
    /// These two lead to a word that holds the address.
    GotPage = 311,
    GotOffset = 312,
}

impl Relocation {
    pub fn from_number(number: u32) -> Option<Relocation> {
        use Relocation::*;
        let offsets = [AddOffset, ByteOffset, HalfOffset, WordOffset, DoubleOffset, QuadOffset, GotOffset];
        [Call, Jump, Page, GotPage].into_iter().chain(offsets).find(|&known| known as u32 == number)
    }

    /// The offset in a load or a store, of an address that is aligned for it.
    pub fn access_offset(size: Size) -> Relocation {
        use Relocation::*;
        [ByteOffset, HalfOffset, WordOffset, DoubleOffset, QuadOffset][size as usize]
    }
}
