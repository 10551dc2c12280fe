//! Variables and their initialisers.

use sedge_isa::ptx::syntax::{Constant, Initial};

use crate::module;

#[test]
fn sizes_and_alignments() {
    for (text, expected) in [
        (".global .u16 a;", (2, 2)),
        (".global .v4 .f32 a;", (16, 16)),
        (".const .align 64 .b8 a[3][5];", (15, 64)),
        (".global .u32 a[] = {1, 2, 3};", (12, 4)),
        (".global .u32 a[][2] = {{1}, {2}, {3}};", (24, 4)),
        (".extern .shared .align 16 .b8 a[];", (0, 16)),
        (".global .attribute(.managed) .align 8 .u8 a[2 * WARP_SZ];", (64, 8)),
    ] {
        let variable = module(text).variables.remove(0);
        assert_eq!((variable.bytes, variable.align), expected, "{text}");
    }
}

#[test]
fn short_rows_leave_gaps() {
    let variable = module(".global .s32 a[3][3] = {{1}, {-2, 3}};").variables.remove(0);
    let expected =
        [(0, 1), (3, -2), (4, 3)].map(|(index, value)| (index, Initial::Constant(Constant::Integer(value))));
    assert_eq!(variable.initialiser, expected);
}

#[test]
fn addresses() {
    let variable =
        module(".global .u64 a[] = {f, generic(b)+12, 0xFF00(generic(b)+4), generic};").variables.remove(0);
    let found = variable.initialiser.iter().map(|(_, initial)| match *initial {
        Initial::Address { name, is_generic, offset, mask } => (name.text, is_generic, offset, mask),
        Initial::Constant(_) => panic!(),
    });
    let expected = [
        ("f", false, 0, None),
        ("b", true, 12, None),
        ("b", true, 4, Some(0xff00)),
        ("generic", false, 0, None),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}
