//! Bad text gets an error that names its place and its cause.

use crate::common::{assert_refused, damage_example};
use sedge_isa::object::Architecture;

#[track_caller]
fn check(marked: &str, cause: &str) {
    assert_refused(Architecture::Spu, marked, cause);
}

#[test]
fn lines_that_follow_no_row() {
    check("nop\n«add» $3,$4,$5", "expected an instruction, but found `add`");
    check("«brd» 0", "expected an instruction");
    check("«bide» $3", "expected an instruction");
    check("a $3,$4«»\n", "expected `,`, but the line ends");
    check("a $3,$4,«»", "expected a register, but the text ends");
    check("a $3,$4,$5«,»$6", "expected the end of the line");
    check("a $3,«$r4»,$5", "expected a register, but found `$r4`");
    check("a $3,«$128»,$5", "a register must be from 0 to 127, not 128");
    check("a $3,«-1»,$5", "not -1");
    check("ai $3,$4,«$5»", "expected a value, but found `$5`");
    check("lqd $3,«(»$4)", "expected a value");
    check("lqd $3,16«,»$4", "expected `(`");
    check("lqd $3,16($4«»", "expected `)`");
    check("rdch $3,«$SPU_RdNothing»", "expected a channel");
    check("wrch «$ch128»,$3", "a channel must be from 0 to 127");
    check("mfspr $3,«$sp»", "expected a special register");
    check("heqi $3,$4,«$5»", "expected a value");
    check("heqi $3,x@«ha»", "`ha` is not supported");
    check("nop «$200»", "not 200");
    check("stop 1 «2»", "expected the end of the line");
    check(".long x«@»h", "expected the end of the line");
}

#[test]
fn values_that_do_not_fit() {
    check("ai $3,$4,«512»", "from -512 to 511, not 512");
    check("heqi $3,«512»", "from -512 to 511, not 512");
    check("il $3,«0x8000»", "from -32768 to 32767");
    check("il $3,«1 << 32»", "does not fit 32 bits");
    check("ila $3,«-1»", "from 0 to 262143, not -1");
    check("lqd $3,«8193»($4)", "from -8192 to 8191, not 8193");
    check("rothmi $3,$4,«-33»", "from -32 to 31");
    check("cflts $3,$4,«128»", "from 0 to 127");
    check("stop «0x4000»", "from 0 to 16383");
    check("stop «code»", "must be a constant");
    check("ai $3,$4,«x»@l", "cannot hold half of an address");
    check("ila $3,«x + (1 << 32)»", "does not fit 32 bits");
    check("ila $3,«x - .»", "a distance to another section");
    check(".quad «x»", "SPU has no 8-byte address");
    check(".align «25»", "from 0 to 24");
}

#[test]
fn targets_that_cannot_be_reached() {
    check("br «1f»; .space (1 << 18) - 4; 1:", "the distance must be from -262144 to 262143, not 262144");
    check("hbr «1f»,$3; .space 1020; 1:", "the distance must be from -1024 to 1023, not 1024");
    check("br «1f»; .byte 0; 1:", "must be a multiple of 4, not 5");
    check("bra «2»", "must be a multiple of 4, not 2");
    check("br «.Lgone»", "is local, but is not defined");
    check(".byte 1; «nop»", "aligned to 4 bytes");
}

#[test]
fn a_damaged_text_is_assembled_or_refused_at_a_place_in_it() {
    damage_example(Architecture::Spu);
}
