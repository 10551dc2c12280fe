//! The ways that a program may be written.

use crate::common::manual_example;
use crate::{assemble, code};
use sedge_isa::object::Architecture;

/// Texts that GNU's assembler takes, each with a plainer one that means the same.
pub const SPELLINGS: [(&str, &str); 27] = [
    ("LQD $3 , 2 * 8 ( $SP ) # A comment; nop", "lqd $3,16($1)"),
    ("a $lr,$rp,$fp", "a $0,$0,$127"),
    ("a 3,sp,010", "a $3,$1,$10"),
    (".set count,5; ai $count,count+1,count", "ai $5,$6,5"),
    ("lr $3,$4", "ori $3,$4,0"),
    ("bit $3,$4; bif $3,$4; bihtd $3,$4; bihfe $3,$4", "binz $3,$4; biz $3,$4; bihnzd $3,$4; bihze $3,$4"),
    ("heq $3,$4; hgti $3,4; hlgti 3,4,5", "heq $0,$3,$4; hgti $0,$3,4; hlgti $3,$4,5"),
    ("fscrwr $3", "fscrwr $0,$3"),
    ("nop $127", "nop"),
    ("stop; iret; iretd", "stop 0; iret $0; iretd $0"),
    ("rdch $3,$spu_rdinmbox; rdch $3,29; rdch $3,ch29", "rdch $3,$ch29; rdch $3,$ch29; rdch $3,$ch29"),
    ("mtspr 7,$3", "mtspr $sp7,$3"),
    ("andi $3,$4,0xfffffff0", "andi $3,$4,-16"),
    ("ilh $3,-1", "ilh $3,0xffff"),
    ("ilhu $3,0x87654321@h; iohl $3,0x87654321@l", "ilhu $3,0x8765; iohl $3,0x4321"),
    ("il $3,0x87654321@h", "il $3,-0x789b"),
    ("lqd $3,17($4); stqd $3,-1($4); lqa $3,7", "lqd $3,16($4); stqd $3,-16($4); lqa $3,4"),
    ("cwd $3,200($sp)", "cwd $3,-56($sp)"),
    ("1: lnop; br 1b", "lnop; br -4"),
    ("hbrr 1f,2f; 1: br 2f; 2:", "hbrr 4,8; br 4"),
    ("ai $3,$4,later; .set later,7", "ai $3,$4,7"),
    ("a: nop; ai $3,$4,.-a", "nop; ai $3,$4,4"),
    ("sync; .align 4; sync", "sync; lnop; nop; lnop; sync; lnop; nop; lnop"),
    (".byte 1; .balign 16", ".long 1 << 24; lnop; nop; lnop"),
    (".half 1,2; .word 3; .quad 4", ".long 0x10002,3,0,4"),
    (".float 1.5; .double -2", ".long 0x3fc00000,0xc0000000,0"),
    (".brinfo 0,0; bi $lr", "bi $0"),
];

#[test]
fn spellings_of_the_same_words() {
    for (text, plain) in SPELLINGS {
        assert_eq!(code(text), code(plain), "{text}");
    }
}

#[test]
fn the_way_the_example_was_saved_does_not_matter() {
    let example = manual_example(Architecture::Spu);
    let saved = format!("\u{feff}{}", example.trim_end().replace('\n', " \r\n").replace("    ", "\t"));
    assert_eq!(assemble(&saved), assemble(example));
    assert!(!code(example).is_empty());
}

#[test]
fn a_symbol_may_be_named_like_a_register_or_an_instruction() {
    let object = assemble(r#"lr: ila $3,sp; brsl lr,lr; lqr $3,größe; lqa $3,"$4"; ilhu $3,h@h"#);
    let names: Vec<_> = object.sections[0].relocations.iter().map(|it| &*object[it.symbol].name).collect();
    assert_eq!(names, ["sp", "lr", "größe", "$4", "h"]);
}

#[test]
fn sections_end_at_a_multiple_of_their_alignment() {
    let object = assemble(".data; .align 4; .byte 1; .section .bss; .align 3; .zero 9");
    assert_eq!(object.sections.iter().map(|section| section.size()).collect::<Vec<_>>(), [0, 16, 16]);
}
