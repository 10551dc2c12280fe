//! Data, expressions, sections and symbols, which every dialect shares.

use crate::assemble;
use sedge_isa::object::{Binding, Definition, Object, Section, SectionId, SectionKind, Symbol, SymbolKind};

#[track_caller]
fn data(text: &str) -> Vec<u8> {
    let Section { mut bytes, zeros, .. } = assemble(&format!(".data\n{text}")).sections.remove(1);
    bytes.resize(bytes.len() + zeros as usize, 0);
    bytes
}

#[track_caller]
fn symbol<'a>(object: &'a Object, name: &str) -> &'a Symbol {
    object.symbols.iter().find(|symbol| symbol.name == name).unwrap()
}

#[test]
fn data_has_the_bytes_that_it_spells() {
    let cases: [(&str, &[u8]); 10] = [
        (".byte 255, -128, 0x1f, 0b11, 017, 'a', '\\n', ';'", &[255, 128, 31, 3, 15, 97, 10, 59]),
        (".half 0x1234; .word -2", &[0x34, 0x12, 0xfe, 0xff, 0xff, 0xff]),
        (".quad 0xff00000000000001", &[1, 0, 0, 0, 0, 0, 0, 0xff]),
        (".float -1.5; .double 2", &[0, 0, 0xc0, 0xbf, 0, 0, 0, 0, 0, 0, 0, 0x40]),
        (r#".ascii "a\"\\\1012", "\x7f//;"; .asciz "é""#, b"a\"\\A2\x7f//;\xc3\xa9\0"),
        (".space 2, 7; .zero 1; .fill 2, 2, 0x102", &[7, 7, 0, 2, 1, 2, 1]),
        (".byte 1; .balign 4; .byte 2; .p2align 1, 9", &[1, 0, 0, 0, 2, 9]),
        (".byte 1; .p2align 3,,2; .byte 2; .p2align 2,,2", &[1, 2, 0, 0]),
        (".byte 1 /* , 2 \n */, 3 // , 4\n# 5 \"file.S\"", &[1, 3]),
        (".byte", &[]),
    ];
    for (text, bytes) in cases {
        assert_eq!(data(text), bytes, "{text}");
    }
}

#[test]
fn operators_bind_as_they_do_in_other_assemblers() {
    assert_eq!(data(".byte 1 + 2 * 3, (1 + 2) * 3, 1 << 2 + 1, 6 - 3 & 1, 9 - 3 - 2"), [7, 9, 5, 5, 4]);
    assert_eq!(data(".byte ~5 & 15, -7 / 2, 7 % 4, -8 >> 1, 5 ^ 1 | 2"), [10, 253, 3, 252, 6]);
}

#[test]
fn symbols_may_be_used_before_they_are_defined() {
    assert_eq!(
        data("a: .byte size, (b - a) / 2, . - a; .balign 8; b: size = half * 2; .equ half, b - a"),
        [16, 4, 2, 0, 0, 0, 0, 0]
    );
    assert_eq!(data("1: .byte 1f - 1b; 1: .byte 1b - ., 1f - ., 0; 1:"), [1, 0, 2, 0]);
}

#[test]
fn a_symbol_that_is_set_again_keeps_its_earlier_values() {
    assert_eq!(data(".byte n; .set n, 1; .set n, n + 1; .byte n; n = n * 5; .byte n"), [1, 2, 10]);
    assert_eq!(data("a: m = .; .byte 0, m - a; m = .; .byte m - a"), [0, 0, 2]);
}

#[test]
fn a_section_takes_its_kind_from_its_flags_or_its_name() {
    use SectionKind::*;
    let object = assemble(
        r#".section .rodata.str1.1,"aMS",@progbits,1; .section .data.rel.ro; .section fast,"ax"; .section "a b","aw"
           .section .noinit,"aw",@nobits; .section .init_array.101,"aw"; .section .fini_array
           .section .debug_info,"",@progbits; .word elsewhere; .uleb128 300; .section ".note.GNU-stack","",@progbits"#,
    );
    let kinds: Vec<_> = object.sections.iter().map(|section| section.kind).collect();
    assert_eq!(kinds, [Code, Constant, Variable, Code, Variable, Zeroed, Constructors, Destructors]);
    assert_eq!(object.symbols, []);
    assert_eq!(
        data(".byte 1; .pushsection .rodata; .byte 7; .popsection; .byte 2; .text; .previous; .byte 3"),
        [1, 2, 3]
    );
}

#[test]
fn old_lists_of_constructors_are_turned_round() {
    let object = assemble(".section .ctors.65434,\"aw\",@progbits; .word second, first");
    let section = &object.sections[1];
    assert_eq!((section.name.as_str(), section.kind), (".init_array.101", SectionKind::Constructors));
    let entries: Vec<_> =
        section.relocations.iter().map(|it| (it.offset, object[it.symbol].name.as_str())).collect();
    assert_eq!(entries, [(4, "second"), (0, "first")]);
}

#[test]
fn symbols_have_what_is_declared_of_them() {
    let object = assemble(
        r#".globl f, unused; .type f,@function; nop; f: jump .Lend; .Lend: .size f, . - f
           .weak "a \"b\"", absent; .set "a \"b\"", f + 2; r0: call absent; größe = 77
           .lcomm small, 3; .comm shared, 16, 8; .local own; .comm own, 1 << 30, 4"#,
    );
    let at = |section, offset| Definition::InSection { section: SectionId(section), offset };
    let expected = [
        ("f", Binding::Global, SymbolKind::Function, at(0, 4), 4),
        ("a \"b\"", Binding::Weak, SymbolKind::Unknown, at(0, 6), 0),
        ("absent", Binding::Weak, SymbolKind::Unknown, Definition::Undefined, 0),
        ("r0", Binding::Local, SymbolKind::Unknown, at(0, 8), 0),
        ("größe", Binding::Local, SymbolKind::Unknown, Definition::Absolute(77), 0),
        ("small", Binding::Local, SymbolKind::Data, at(1, 0), 3),
        ("shared", Binding::Weak, SymbolKind::Data, at(1, 8), 16),
        ("own", Binding::Local, SymbolKind::Data, at(1, 24), 1 << 30),
    ];
    assert_eq!(object.symbols.len(), expected.len());
    for (name, binding, kind, definition, size) in expected {
        assert_eq!(*symbol(&object, name), Symbol { name: name.into(), binding, kind, definition, size });
    }
    assert_eq!((object.sections[1].bytes.len(), object.sections[1].align), (0, 8));
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let clean = "f: // One.\n  { r0 = add(r0, #1)\n    jump f }\n  .asciz \"é\" // Two.\n";
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\n\n"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "\u{a0}"),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
    ];
    for variant in variants {
        assert_eq!(assemble(&variant), assemble(clean), "{variant:?}");
    }
}
