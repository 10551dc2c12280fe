//! The corners of arithmetic, worked by hand.

use crate::{Guest, load};

const MIN: u32 = 1 << 31;
const ONES: u32 = !0;

/// An instruction, r0 and up before it, and r0 and up after it.
const ROWS: &[(&str, &[u32], &[u32])] = &[
    ("add r0, r0, r1", &[ONES, 2], &[1]),
    ("sub r0, r0, 11", &[MIN], &[0x7fff_fff5]),
    ("neg r0, r1", &[0, MIN], &[MIN]),
    ("mul r0, r0, r1", &[0x1_0001, 0x1_0001], &[0x2_0001]),
    ("divs r0, r0, r1", &[-7_i32 as u32, 2], &[-3_i32 as u32]),
    ("rems r0, r0, r1", &[-7_i32 as u32, 2], &[ONES]),
    ("divu r0, r0, r1", &[ONES, 2], &[MIN - 1]),
    ("divu r0, r0, r1", &[MIN, ONES], &[0]),
    ("remu r0, r0, r1", &[ONES, 10], &[5]),
    ("andnot r0, r1", &[0xff, 0x0f], &[0xf0]),
    ("eq r0, r0, 11", &[11], &[1]),
    ("lss r0, r0, r1", &[MIN, 0], &[1]),
    ("lsu r0, r0, r1", &[MIN, 0], &[0]),
    ("lsu r0, r0, r1", &[MIN - 1, MIN], &[1]),
    ("shl r0, r0, r1", &[3, 31], &[MIN]),
    ("shl r0, r0, r1", &[ONES, 64], &[0]),
    ("shl r0, r0, 32", &[ONES], &[0]),
    ("shr r0, r0, r1", &[MIN, 31], &[1]),
    ("shr r0, r0, r1", &[ONES, ONES], &[0]),
    ("shr r0, r0, 32", &[ONES], &[0]),
    ("ashr r0, r0, r1", &[MIN, 256], &[ONES]),
    ("ashr r0, r0, 32", &[MIN - 1], &[0]),
    ("ashr r0, r0, 4", &[MIN], &[0xf800_0000]),
    ("sext r0, r1", &[0x1234_5680, 8], &[0xffff_ff80]),
    ("sext r0, r1", &[0x1234_5680, 0], &[0x1234_5680]),
    ("sext r0, r1", &[0x1234_5680, 40], &[0x1234_5680]),
    ("sext r0, 1", &[3], &[ONES]),
    ("zext r0, r1", &[ONES, 31], &[MIN - 1]),
    ("zext r0, r1", &[ONES, 0], &[ONES]),
    ("zext r0, 32", &[ONES], &[ONES]),
    ("mkmsk r0, r1", &[7, 0], &[0]),
    ("mkmsk r0, r1", &[7, MIN], &[ONES]),
    ("mkmsk r0, 24", &[], &[0xff_ffff]),
    ("bitrev r0, r0", &[0x8000_0003], &[0xc000_0001]),
    ("byterev r0, r0", &[0x8899_aabb], &[0xbbaa_9988]),
    ("clz r0, r0", &[0], &[32]),
    ("clz r0, r0", &[MIN], &[0]),
    ("crc32 r0, r1, r2", &[ONES, 0x1234_5678, 0xedb8_8320], &[0xcc8f_769b]),
    ("crc8 r0, r1, r1, r2", &[ONES, 0x1234_5678, 0xedb8_8320], &[0x55fd_1072, 0x12_3456]),
    ("ladd r0, r1, r0, r1, r2", &[ONES, ONES, 3], &[1, ONES]),
    ("ladd r0, r1, r0, r1, r2", &[MIN - 1, MIN, 2], &[0, ONES]),
    ("lsub r2, r0, r0, r2, r1", &[5, 1, 5], &[ONES, 1, 1]),
    ("lsub r0, r1, r0, r1, r2", &[ONES, 1, 0], &[0, ONES - 1]),
    ("lmul r0, r1, r0, r1, r2, r3", &[ONES, ONES, ONES, ONES], &[ONES, ONES]),
    ("maccu r0, r1, r2, r3", &[1, ONES, ONES, 2], &[3, ONES - 2]),
    ("maccs r0, r1, r2, r3", &[1, 1, ONES, 2], &[0, ONES]),
    ("ldivu r0, r1, r0, r1, r2", &[ONES - 1, ONES, ONES], &[ONES, ONES - 1]),
    ("ldaw r0, r0[-r1]", &[4, 2], &[ONES - 3]),
    ("lda16 r0, r0[r1]", &[4, ONES], &[2]),
];

#[test]
fn corners() {
    for &(instruction, before, after) in ROWS {
        let loads = before.iter().enumerate().map(|(number, &word)| load(&format!("r{number}"), word));
        let results = Guest::new(&(loads.collect::<String>() + instruction)).finish();
        assert_eq!(results[..after.len()], *after, "{instruction} of {before:x?}");
    }
}
