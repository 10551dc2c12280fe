//! Which operands are left to the linker, and what it puts there.

use crate::{assemble, code, words_of};
use sedge_isa::object::RelocationError;
use sedge_isa::spu::relocate;

/// Where the code is linked.
pub const PLACE: u32 = 0x1000;

/// A line that names `x`, its ELF type, a value for `x`, and the line that it then comes to.
pub const CASES: [(&str, u32, u32, &str); 20] = [
    ("lqd $3,x+16($4)", 1, 0x1fe5, "lqd $3,0x1ff0($4)"),
    ("stqa $3,x", 2, 0x3fff7, "stqa $3,0x3fff4"),
    ("brasl $lr,x-8", 2, 4, "brasl $lr,0x3fffc"),
    ("ilhu $3,x@h", 3, 0x1234_ffff, "ilhu $3,0x1234"),
    ("ilhu $3,x+1@H", 3, 0x2ffff, "ilhu $3,3"),
    ("iohl $3,(x+2)@l", 4, 0x1234_8000, "iohl $3,0x8002"),
    ("ila $3,x", 5, 0x3ffff, "ila $3,0x3ffff"),
    ("ila $3,x-8", 5, 4, "ila $3,0x3fffc"),
    (".long x+4", 6, 0x8000_0000, ".long 0x80000004"),
    ("brsl $lr,x", 7, 0x800, "brsl $lr,-0x800"),
    ("br x", 7, 0x3fffc, "br -0x1004"),
    ("lqr $3,x+3", 7, 0x1010, "lqr $3,0x10"),
    ("hbrr 8,x", 7, 0x1100, "hbrr 8,0x100"),
    ("rotqbyi $3,$4,x+13", 8, 0x12345, "rotqbyi $3,$4,0x52"),
    ("hbra x,0x40", 9, 0x11fc, "hbra 508,0x40"),
    ("hbr x,$3", 10, 0xe00, "hbr -512,$3"),
    ("ai $3,$4,x-512", 11, 0, "ai $3,$4,-512"),
    ("il $3,x", 12, 0x7fff, "il $3,0x7fff"),
    ("fsmbi $3,x", 12, 0x100, "fsmbi $3,0x100"),
    (".long x-.", 13, 0x10, ".long -0xff0"),
];

/// The type of a line's one relocation, and the word that it makes.
fn link(text: &str, value: u32) -> Result<(u32, u32), RelocationError> {
    let mut section = assemble(text).sections.remove(0);
    let [relocation] = section.relocations[..] else { panic!("{text} has {:?}", section.relocations) };
    relocate(relocation.kind, &mut section.bytes, value.wrapping_add(relocation.addend as u32), PLACE)?;
    Ok((relocation.kind, words_of(&section.bytes)[0]))
}

#[test]
fn each_type_fills_its_field() {
    for (text, kind, value, linked) in CASES {
        assert_eq!(link(text, value), Ok((kind, code(linked)[0])), "{text}");
    }
}

/// These are not among the cases because GNU's linker gets the top two bits wrong.
#[test]
fn a_hint_reaches_as_far_by_a_relocation_as_without() {
    assert_eq!(link("hbra x,0", PLACE + 1020), Ok((9, code("hbra 1020,0")[0])));
    assert_eq!(link("hbr x,$3", PLACE - 1024), Ok((10, code("hbr -1024,$3")[0])));
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    for (text, value) in [
        ("lqd $3,x($4)", 0x2000),
        ("lqa $3,x", 0x40000),
        ("ila $3,x", 0x40000),
        ("ila $3,x-0x40001", 0),
        ("br x", PLACE + 0x40000),
        ("hbrr x,0", PLACE + 1024),
        ("hbr x,$3", PLACE - 1028),
        ("ai $3,$4,x", 512),
        ("il $3,x", 0x8000),
    ] {
        assert_eq!(link(text, value), Err(RelocationError::OutOfRange), "{text}");
    }
    assert_eq!(relocate(6, &mut [0; 3], 0, 0), Err(RelocationError::BadField));
    assert_eq!(relocate(15, &mut [0; 4], 0, 0), Err(RelocationError::UnknownKind));
}

#[test]
fn only_calls_and_what_others_can_see_keep_a_relocation_within_a_section() {
    for (text, count) in [
        ("x: br x; brz $3,x; lqr $3,x; hbrr x,x", 0),
        (".type x,@function; x: brz $3,x; lqr $3,x", 0),
        (".type x,@function; x: br x", 1),
        ("x: brsl $lr,x", 1),
        (".globl x; x: brz $3,x; hbrr x,x", 3),
        (".weak x; x: lqr $3,x", 1),
        ("lqr $3,x; .data; x:", 1),
    ] {
        assert_eq!(assemble(text).sections[0].relocations.len(), count, "{text}");
    }
}
