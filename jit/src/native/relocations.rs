//! What the host's relocations ask of the linker.

use sedge_isel::RelocationKind;
use sedge_runtime::{Field, Reach};

#[cfg(target_arch = "x86_64")]
pub fn meaning(kind: RelocationKind) -> (Field, Reach) {
    let reach = match kind {
        RelocationKind::Relative32 => Reach::Itself,
        RelocationKind::Call32 => Reach::Call,
        RelocationKind::Indirect32 => Reach::Word,
        RelocationKind::Elf(_) | RelocationKind::Name => unreachable!("{kind:?} is another target's"),
    };
    (Field::Displacement, reach)
}

#[cfg(target_arch = "aarch64")]
pub fn meaning(kind: RelocationKind) -> (Field, Reach) {
    use sedge_isa::aarch64::Relocation::{self, *};
    let RelocationKind::Elf(number) = kind else { unreachable!("{kind:?} is another target's") };
    let low_bits = |unit| Field::PageOffset { unit };
    match Relocation::from_number(number).expect("the back end made it") {
        Call | Jump => (Field::Branch, Reach::Call),
        Page => (Field::Page, Reach::Itself),
        AddOffset | ByteOffset => (low_bits(1), Reach::Itself),
        HalfOffset => (low_bits(2), Reach::Itself),
        WordOffset => (low_bits(4), Reach::Itself),
        DoubleOffset => (low_bits(8), Reach::Itself),
        QuadOffset => (low_bits(16), Reach::Itself),
        GotPage => (Field::Page, Reach::Word),
        GotOffset => (low_bits(8), Reach::Word),
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn meaning(_: RelocationKind) -> (Field, Reach) {
    unreachable!("no code is compiled for this host")
}
