//! The ways that a program may be written.

use crate::common::manual_example;
use crate::{assemble, code};
use sedge_isa::object::{Architecture, Binding, Definition, SectionKind};

#[test]
fn the_way_the_example_was_saved_does_not_matter() {
    let example = manual_example(Architecture::XCore);
    let saved = format!("\u{feff}{}", example.trim_end().replace('\n', " \r\n").replace("    ", "\t"));
    assert_eq!(assemble(&saved), assemble(example));
    assert!(!code(example).is_empty());
}

#[test]
fn spellings_of_one_instruction() {
    for (text, plain) in [
        ("LDW R0 , SP [ 1 + 2 ] # A comment; clre", "ldw r0, sp[3]"),
        ("init t [r2] : pc,r1", "init t[r2]:pc, r1"),
        ("mov r1, r2", "add r1, r2, 0"),
        ("nop", "add r0, r0, 0"),
        ("ldaw r0, r1[-1 + 3]", "ldaw r0, r1[2]"),
        ("ldaw r0, r1[1 - 3]", "ldaw r0, r1[-2]"),
        ("ldc r0, '#'", "ldc r0, 35"),
        ("1: bu 1b", "bu -1"),
        ("bu .", "bu -1"),
    ] {
        assert_eq!(code(text), code(plain), "{text}");
    }
}

#[test]
fn a_symbol_may_be_named_like_a_register_or_an_instruction() {
    let object = assemble("add: ldw r0, dp[r1]; bl sp; ldap r11, res; ldaw r11, cp[größe]; bu add");
    let names: Vec<_> = object.sections[0].relocations.iter().map(|it| &*object[it.symbol].name).collect();
    assert_eq!(names, ["r1", "sp", "res", "größe"]);
}

#[test]
fn the_directives_that_llvm_writes() {
    let object = assemble(
        r##"    .section .cp.rodata.string,"aMSc",@progbits,1
                .cc_top .L.str.data,.L.str
        .L.str: .asciiz"#\303\n"
                .cc_bottom .L.str.data
                .section .dp.bss,"awd",@nobits
                .weak g.globound
                .set g.globound, 3
                .p2align 2, 0x0
        g:      .space 12
                .section .dp.rodata
                .section ".note.GNU-stack","",@progbits"##,
    );
    let sections: Vec<_> = object.sections.iter().map(|it| (&*it.name, it.kind, it.size())).collect();
    let wanted = [
        (".text", SectionKind::Code, 0),
        (".cp.rodata.string", SectionKind::Constant, 4),
        (".dp.bss", SectionKind::Zeroed, 12),
        (".dp.rodata", SectionKind::Variable, 0),
    ];
    assert_eq!(sections, wanted);
    assert_eq!(object.sections[1].bytes, b"#\xc3\n\0");
    let bound = object.symbols.iter().find(|symbol| symbol.name == "g.globound").unwrap();
    assert_eq!((bound.binding, bound.definition), (Binding::Weak, Definition::Absolute(3)));
}
