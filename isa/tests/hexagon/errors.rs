//! Bad text gets an error that names its place and its cause.

use crate::common::{assert_refused, damage_example};
use crate::{assemble, try_assemble};
use sedge_isa::object::Architecture;

#[track_caller]
fn check(marked: &str, cause: &str) {
    assert_refused(Architecture::Hexagon, marked, cause);
}

#[test]
fn bad_instructions() {
    check("nop\n«r0 = frob(r1)» // A comment.", "`r0 = frob(r1)` is not an instruction");
    check("«r2:1 = combine(r0,r1)»", "is not an instruction");
    check("«r0 = add(r32,r1)»", "is not an instruction");
    check("r0 = asl(r1,#«32»)", "from 0 to 31, not 32");
    check("r0 = memw(r1++#«6»)", "a multiple of 4 from -32 to 28, not 6");
    check("r0 = #«1 << 32»", "does not fit 32 bits");
    check("r0 = asl(r1,##«3»)", "cannot have an extender");
    check("r0 = asl(r1,#«shift»)", "must be a constant");
    check("r0 = or(r1,and(«r2»,#3))", "the register that the instruction writes");
    check("«p0» = sp1loop0(0,r1)", "this operand is fixed, as in `p3 = sp1loop0(...,...)`");
    check("r0 = «c20»", "no such register");
    check("r0 = #«»\n", "expected a value, but the line ends");
    check("r0 = add(pc,##«x»)", "symbol@PCREL");
    check("r0 = ##x@«GOT»", "-fno-pic");
    check("jump «6»", "not a multiple of 4");
    check("if (r0==#0) jump:t «1f»; .space 1 << 14; 1:", "the distance must be");
    check(".byte 1; «nop»", "aligned to 4 bytes");
    check("«é»", "but found `é`");
    check("«}»", "expected an instruction");
}

#[test]
fn bad_packets() {
    check("«{ r0 = r1\n r1:0 = r3:2 }»", "r0 is written twice");
    check("«{ nop; nop; nop; nop; nop }»", "at most four instructions");
    check("«{ r8 = ##1; r9 = ##2; r10 = r0 }»", "at most four words");
    check("«{ r0 = mpyi(r0,r0); r1 = abs(r0); r2 = abs(r0) }»", "a slot");
    check("«memw(r0) = r1.new»", "supply r1.new");
    check("«{ jump 0; call 0 }»", "two branches");
    check("«{ jumpr r31 }:endloop0»", "cannot branch");
    check("{ nop }:«endloop2»", "expected `endloop0`");
    check("«{» nop\n", "no `}`");
}

#[test]
fn bad_directives() {
    check("«.macro» twice", "`.macro` is not a directive that is supported");
    check(".byte «256»", "does not fit 8 bits");
    check(".byte 1 «2»", "expected the end of the line");
    check(".word «09»", "is not a number");
    check(".quad «0x10000000000000000»", "does not fit 64 bits");
    check(".word «1 / 0»", "divides by zero");
    check(".word «1 << 64»", "0 to 63");
    check(".ascii «\"»open\n\"", "not closed");
    check(".ascii \"a«\\»q\"", "escape");
    check("nop «/»* open", "the comment has no end");
    check(".balign «3»", "not a power of two");
    check(".space «later»; later = 4", "defined above");
    check(".space «-1»", "must be from 0");
    check(".bss; .byte 0, «1»", "only zeros");
    check(".section «.tdata»", "not supported");
    check(".section .comment; «nop»", "not loaded");
    check("«.popsection»", "no section has been pushed");
}

#[test]
fn bad_symbols() {
    check("a: «a»:", "`a` is defined twice");
    check("jump «.Lgone»", "`.Lgone` is local, but is not defined");
    check("jump «1b»; 1:", "no label `1:` above");
    check("1: jump «1f»", "no such label below");
    check("a = «b + 1»; b = a", "in terms of itself");
    check(".word «a + b»", "two addresses");
    check(".word «a * 2»", "only be added to");
    check("a: .word «a - b»", "what is subtracted");
    check(".quad «a»", "no 8-byte address");
    check(".section .comment; a: .data; .word «a»", "no section that is loaded");
}

#[test]
fn limits() {
    let nested = |depth| format!(".byte {}«1»{}", "(".repeat(depth), ")".repeat(depth));
    assemble(&nested(64).replace(['«', '»'], ""));
    check(&nested(65), "nested more than 64 deep");
    check(".data; .space 200 << 20; .space «100 << 20»", "past 268435456 bytes");
    check(".bss; .space 1 << 31; .space «1»", "past 2147483648 bytes");
    check(".p2align «25»", "from 0 to 24");
    let definitions: Vec<_> =
        (0..5000).map(|index| format!("a{index} = a{0} + a{0} - a{0};", index + 1)).collect();
    assert!(
        try_assemble(&definitions.concat()).is_err_and(|error| error.message.contains("nested more than 64"))
    );
    // Length alone is no nesting.
    let reversed: String = definitions.into_iter().rev().collect();
    assemble(&format!("a: b: a5000 = b - a; {reversed} .byte a0 {}", "+ a - b".repeat(20_000)));
}

#[test]
fn a_damaged_text_is_assembled_or_refused_at_a_place_in_it() {
    damage_example(Architecture::Hexagon);
}
