//! What is left to the linker, and how it is filled in.

use crate::{assemble, bytes_of, code, instructions, relocated};
use sedge_isa::object::RelocationError;
use sedge_isa::xcore::Relocation;

#[test]
fn a_symbol_from_elsewhere_gets_the_widest_field() {
    // The ELF types are those in objects from XMOS's assembler, which have no example of type 7.
    for (text, kind, value, result) in [
        ("ldw r0, dp[x+8]", 3, 400, "ldw r0, dp[102]"),
        ("stw lr, dp[x]", 3, 4 * 65535, "stw lr, dp[65535]"),
        ("ldaw r1, dp[x-4]", 3, 4, "ldaw r1, dp[0]"),
        ("ldw r2, cp[x]", 5, 8, "ldw r2, cp[2]"),
        ("ldaw r11, cp[x]", 5, 8, "ldaw r11, cp[2]"),
        ("ldw r11, cp[x]", 7, 4 << 16, "ldw r11, cp[65536]"),
        ("bla cp[x]", 7, 12, "bla cp[3]"),
        ("bt r1, x", 9, 0x1004 + 6, "bt r1, 3"),
        ("bu x+2", 9, 0x1000, "bu -1"),
        ("bl x", 11, 0, "bl -2050"),
        ("ldap r11, x", 11, 0x1004 + 2 * 70000, "ldap r11, 70000"),
        ("ldc r3, x", 12, 65535, "ldc r3, 65535"),
        (".jmptable32 x", 9, 0x1004, "bu 0"),
    ] {
        let object = assemble(text);
        let kinds: Vec<_> = object.sections[0].relocations.iter().map(|relocation| relocation.kind).collect();
        let [(_, linked)] = instructions(&relocated(&object, 0, 0x1000, |_| value))[..] else {
            panic!("{text}")
        };
        assert_eq!((kinds, &*linked.to_string(), linked.is_prefixed), (vec![kind], result, true));
    }
}

#[test]
fn a_branch_to_a_weak_label_or_another_section_is_left_to_the_linker() {
    let object = assemble(".weak w; w: bl w; bl g; .globl g; g: bl cold; .section .text.cold; cold: retsp 0");
    let links = object.sections[0].relocations.iter().map(|it| (it.offset, &*object[it.symbol].name));
    assert_eq!(links.collect::<Vec<_>>(), [(0, "w"), (6, "cold")]);
}

#[test]
fn a_short_table_reaches_an_import_through_a_stub() {
    let linked = relocated(&assemble(".jmptable 1f, x; 1:"), 0, 0, |_| 8 + 2 * 64);
    assert_eq!(linked, bytes_of(&[0x7303, 0x7300, 0xf001, 0x7300]));
}

#[test]
fn data_holds_an_address() {
    let object = assemble(".section .dp.data; .long x + 1");
    assert_eq!(object.sections[1].relocations[0].kind, 1);
    assert_eq!(relocated(&object, 1, 0, |_| 0x1234_5677), 0x1234_5678_u32.to_le_bytes());
}

#[test]
fn a_short_field_can_change_its_direction() {
    let mut field = code("bf r2, 5");
    assert_eq!(Relocation::Relative6.apply(&mut field, 0x102 - 2 * 63, 0x100), Ok(()));
    assert_eq!(field, code("bf r2, -63"));
}

#[test]
fn a_field_is_left_alone_if_it_cannot_hold_the_value() {
    use RelocationError::*;
    for (text, kind, value, error) in [
        ("ldw r0, dp[x]", Relocation::FromDp16, 2, Misaligned),
        ("ldw r0, dp[x]", Relocation::FromDp16, 4 << 16, OutOfRange),
        ("ldw r0, dp[x]", Relocation::FromDp16, -4, OutOfRange),
        ("ldw r0, dp[0]", Relocation::FromDp6, 4 * 64, OutOfRange),
        ("ldc r0, x", Relocation::Absolute16, 1 << 16, OutOfRange),
        ("bl x", Relocation::Relative20, 7, Misaligned),
        ("bl x", Relocation::Relative20, 4 + (2 << 20), OutOfRange),
        ("bu 0", Relocation::Relative6, 2 - 2 * 64, OutOfRange),
        ("bu 0", Relocation::Relative16, 0, BadField),
        ("ldw r0, cp[x]", Relocation::FromDp16, 0, BadField),
        ("clre", Relocation::Data32, 0, BadField),
    ] {
        let mut field = code(text);
        assert_eq!(kind.apply(&mut field, i32::cast_unsigned(value), 0), Err(error), "{text}");
        assert_eq!(field, code(text));
    }
    assert_eq!(sedge_isa::xcore::relocate(99, &mut [0; 4], 0, 0), Err(UnknownKind));
}
