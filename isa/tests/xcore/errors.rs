//! Bad text gets an error that names its place and its cause.

use crate::common::{assert_refused, damage_example};
use sedge_isa::object::Architecture;

#[track_caller]
fn check(marked: &str, cause: &str) {
    assert_refused(Architecture::XCore, marked, cause);
}

#[test]
fn lines_that_follow_no_row() {
    check("clre\n«frob» r0", "expected an instruction, but found `frob`");
    check("«]»", "expected an instruction");
    check("«\u{1b}»[1m", "but found `\\u{1b}`");
    check("add «r12», r0, r0", "expected a register from r0 to r11, but found `r12`");
    check("add r0, r0, «sp»", "expected a register from r0 to r11 or a constant, but found `sp`");
    check("add r0, r0«»\n", "expected `,`, but the line ends");
    check("add r0, r1, r2«,» r3", "expected the end of the line");
    check("entsp 1 «2»", "expected the end of the line");
    check("ldc «5», r0", "expected a register, but");
    check("ldw r0, sp[«r1»]", "expected a constant");
    check("ldw r0, sp[1«»", "expected `]`, but the text ends");
    check("ldw r0, dp[«]»", "expected a value");
    check("ld8u r0, r1[«0»]", "a register from r0 to r11");
    check("ldap «r0», x", "expected `r11`");
    check("bt «lr», x", "a register from r0 to r11");
    check("get r11, «pc»", "`id` or `kep`");
    check("in r0, «r1»", "expected `res`");
}

#[test]
fn values_that_do_not_fit() {
    check("add r0, r1, «12»", "from 0 to 11, not 12");
    check("ldaw r0, r1[«-12»]", "from -11 to 11, not -12");
    check("ldaw r0, r1[«1 << 63»]", "from -11 to 11");
    check("shl r0, r1, «9»", "from 1 to 8, 16, 24 or 32, not 9");
    check("zext r0, «0»", "not 0");
    check("ldc r0, «65536»", "from 0 to 65535, not 65536");
    check("ldc r0, «-1»", "from 0 to 65535, not -1");
    check("ldc r0, «1 << 32»", "not 4294967296");
    check("ldw r11, cp[«1 << 20»]", "from 0 to 1048575");
    check("entsp «words»", "must be a constant");
    check("ldw r0, dp[«x + (1 << 32)»]", "does not fit 32 bits");
    check("ldc r0, «x - .»", "a distance to another section");
    check(".short «x»", "XCore has no 2-byte address");
}

#[test]
fn targets_that_cannot_be_reached() {
    check("bu «1f»; .space 2 << 16; 1:", "from -65535 to 65535 halfwords, not 65536");
    check("1: .space (2 << 20) - 4; bl «1b»", "from -1048575 to 1048575 halfwords, not -1048576");
    check("ldap r11, «1f»; .byte 0; 1:", "3 bytes away, which is not a multiple of 2");
    check("bu «.Lgone»", "is local, but is not defined");
    check(".byte 1; «clre»", "aligned to 2 bytes");
    check(".jmptable«»", "expected a value");
    check(".jmptable 1f, «2f»; 1: .space 1 << 20; 2:", "the distance must be");
    check(&format!("x: .jmptable {}«x»", "x,".repeat(32)), "at most 32 entries; use `.jmptable32`");
}

#[test]
fn a_damaged_text_is_assembled_or_refused_at_a_place_in_it() {
    damage_example(Architecture::XCore);
}
