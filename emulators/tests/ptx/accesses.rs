//! Loads, stores and atomics in each state space, and in each pattern that has a way of its own.

use crate::{Gpu, WARP, assert_results, checked, shape};

const THREADS: u32 = WARP + 7;
const BYTES: usize = 4096;

/// How a thread's number becomes the index of an element, in PTX and in Rust. The last leaves every third thread idle.
type Pattern = (&'static str, fn(u32) -> Option<u32>);
const PATTERNS: [Pattern; 6] = [
    ("mov.u32 a, %t;", Some),
    ("add.u32 a, %t, 1;", |t| Some(t + 1)),
    ("mul.lo.u32 a, %t, 3;", |t| Some(3 * t)),
    ("sub.u32 a, 70, %t;", |t| Some(70 - t)),
    // The first and last lanes are as far apart as consecutive ones.
    ("sub.u32 b, %t, 2; setp.lt.u32 p, b, 2; selp.b32 b, 1, 0, p; xor.b32 a, %t, b;", |t| {
        Some(t ^ u32::from(t / 2 == 1))
    }),
    ("rem.u32 b, %t, 3; setp.eq.u32 p, b, 0; @p ret; mov.u32 a, %t;", |t| (t % 3 != 0).then_some(t)),
];
const SAME: Pattern = ("mov.u32 a, 5;", |_| Some(5));
const SHAPES: [(usize, &str, &str); 7] = [
    (1, "u8", "h"),
    (2, "u16", "h"),
    (4, "u32", "r"),
    (4, "v2.u16", "{h, g}"),
    (8, "u64", "d"),
    (16, "v4.u32", "{r, s, b, c}"),
    (16, "v2.u64", "{d, f}"),
];

/// Each thread copies an element from the first half of the buffer to the second.
fn copy(from: Pattern, to: Pattern, access: impl Fn(&str, &str, usize) -> String) {
    let original: Vec<u8> = (0..BYTES).map(|index| (index * 7 + index / 256) as u8).collect();
    for (bytes, ty, registers) in SHAPES {
        let body = format!(
            ".reg .b64 from, to; .reg .b32 index; {} mad.wide.u32 from, a, {bytes}, %data; mov.b32 index, a;
             {} mad.wide.u32 to, a, {bytes}, %data; add.u64 to, to, {}; {}",
            from.0,
            to.0,
            BYTES / 2,
            access(ty, registers, bytes)
        );
        let mut expected = original.clone();
        for (from, to) in (0..THREADS).filter_map(|thread| from.1(thread).zip(to.1(thread))) {
            expected.copy_within(
                from as usize * bytes..(from as usize + 1) * bytes,
                BYTES / 2 + to as usize * bytes,
            );
        }
        let found = Gpu::new("", &body).run(shape(1, THREADS), &bytemuck::pod_collect_to_vec(&original));
        assert!(bytemuck::cast_slice::<_, u8>(&found) == expected, "{body}");
    }
}

/// The first access to an allocation takes its lanes in turn, so each is made twice.
fn twice(statements: String) -> String {
    statements.repeat(2)
}

#[test]
fn global_memory() {
    let direct = |ty: &str, values: &str, _| {
        twice(format!("ld.global.nc.{ty} {values}, [from]; st.{ty} [to], {values};"))
    };
    for pattern in PATTERNS {
        copy(pattern, pattern, direct);
    }
    copy(SAME, PATTERNS[0], direct);
}

#[test]
fn by_way_of_shared_and_local_memory() {
    for (space, patterns) in [("shared", &PATTERNS[..]), ("local", &[SAME, PATTERNS[0], PATTERNS[5]])] {
        for &pattern in patterns {
            copy(pattern, PATTERNS[0], |ty, values, bytes| {
                format!(".{space} .align 16 .b8 x[{BYTES}]; mov.u32 a, x; mad.lo.u32 a, index, {bytes}, a;")
                    + &twice(format!(
                        "ld.global.{ty} {values}, [from]; st.{space}.{ty} [a], {values}; ld.global.{ty} \
                         {values}, [to];
                         cvt.u64.u32 e, a; cvta.{space}.u64 e, e; ld.{ty} {values}, [e]; st.global.{ty} \
                         [to], {values};"
                    ))
            });
        }
    }
}

#[test]
fn lanes_may_reach_different_spaces() {
    let declarations = ".const .u32 c5 = 5; .global .u32 g6 = 6;";
    let body =
        ".local .u32 own; st.local.u32 [own], %t; cvta.local.u64 d, own; cvta.const.u64 e, c5; mov.u64 f, g6;
                setp.lt.u32 p, %t, 10; selp.b64 e, e, f, p; setp.lt.u32 p, %t, 20; selp.b64 d, e, d, p;
                ld.u32 r, [d]; ld.u32 r, [d];";
    assert_results(declarations, body, WARP, |t| [5, 6, t, t][t as usize / 10]);
}

#[test]
fn a_load_may_replace_its_own_address() {
    let declarations = ".global .u64 leaf = 9; .global .align 16 .u64 node[2] = {generic(leaf), 3};";
    let body = "mov.u64 d, node; ld.global.u64 e, [d]; ld.global.v2.u64 {d, e}, [d]; ld.u64 d, [d]; \
        add.u64 d, d, e; cvt.u32.u64 r, d;";
    assert_results(declarations, body, WARP, |_| 12);
}

#[test]
fn atomics_return_the_old_value() {
    for (operation, old, operands, new) in [
        ("add.u32", u32::MAX, "3", 2),
        ("min.s32", 5, "-1", u32::MAX),
        ("min.u32", 5, "-1", 5),
        ("max.s32", u32::MAX, "1", 1),
        ("and.b32", 6, "3", 2),
        ("or.b32", 6, "3", 7),
        ("xor.b32", 6, "3", 5),
        ("exch.b32", 6, "3", 3),
        ("inc.u32", 2, "3", 3),
        ("inc.u32", 3, "3", 0),
        ("dec.u32", 3, "3", 2),
        ("dec.u32", 0, "3", 3),
        ("dec.u32", 4, "3", 3),
        ("cas.b32", 6, "6, 3", 3),
        ("cas.b32", 6, "5, 3", 6),
        ("add.f32", 1.5_f32.to_bits(), "2.0", 3.5_f32.to_bits()),
        ("add.noftz.f16x2", 0x3c00_0001, "b", 0x4000_0002),
    ] {
        let body = format!(
            "ld.global.u32 b, [%data]; atom.global.gpu.acq_rel.{operation} r, [%data], {operands}; \
             st.global.u32 [%data+4], r;"
        );
        for launch in [shape(1, 1), checked(1, 1)] {
            assert_eq!(Gpu::new("", &body).run(launch, &[old, 0]), [new, old], "{operation}");
        }
    }
}

#[test]
fn atomics_of_other_sizes() {
    let run = |body, data: &[u32]| Gpu::new("", body).run(shape(2, WARP), data);
    assert_eq!(run("red.add.u64 [%data], 0x80000000;", &[0, 0]), [0, 32]);
    assert_eq!(
        run("cvt.s64.s32 d, %i; neg.s64 d, d; red.min.s64 [%data], d;", &[0, 0]),
        [-63_i32 as u32, u32::MAX]
    );
    assert_eq!(run("atom.cas.b16 h, [%data+2], 1, 7;", &[0x0001_0001]), [0x0007_0001]);
    assert_eq!(run("mov.b16 h, 0x3f80; red.add.noftz.bf16 [%data+2], h;", &[5]), [0x4280_0005]);
    let sums =
        run("mov.f32 a, 1.0; mov.f32 b, 2.0; atom.global.add.v2.f32 {r, s}, [%data], {a, b};", &[0, 0]);
    assert_eq!(sums, [64_f32.to_bits(), 128_f32.to_bits()]);
}

#[test]
fn an_atomic_sum_flushes_only_in_global_memory() {
    let body =
        ".shared .u32 x; st.shared.u32 [x], 1; red.shared.add.f32 [x], 0f00000001; ld.shared.u32 r, [x];
                st.global.u32 [%data+4], r; red.global.add.f32 [%data], 0f00000001;";
    assert_eq!(Gpu::new("", body).run(shape(1, 1), &[1, 0]), [0, 2]);
}

#[test]
fn a_swap_may_reach_the_word_in_which_a_variable_ends() {
    let body = "ld.relaxed.gpu.u32 a, [bytes+4]; add.u32 b, a, 1; atom.cas.b32 a, [bytes+4], a, b; \
        ld.u8 r, [bytes+4];";
    assert_results(".global .align 4 .u8 bytes[5] = {1, 2, 3, 4, 5};", body, 1, |_| 6);
}

#[test]
fn an_asynchronous_copy_fills_with_zeros() {
    let declarations = ".global .align 16 .u32 ones[4] = {-1, -1, -1, -1}; .shared .align 16 .b8 tile[512];";
    // Where nothing is read, the source is invalid.
    let body =
        "mov.u32 a, tile; mad.lo.u32 a, %t, 16, a; st.shared.v4.u32 [a], {1, 1, 1, 1}; min.u32 b, %t, 16;
                setp.eq.u32 p, b, 0; mov.u64 d, ones; @p mov.u64 d, 0;
                cp.async.cg.shared.global.L2::128B [a], [d], 16, b; cp.async.commit_group; \
                cp.async.wait_group 0;
                ld.shared.v2.u64 {d, e}, [a]; popc.b64 r, d; popc.b64 s, e; add.u32 r, r, s;";
    assert_results(declarations, body, WARP, |t| 8 * t.min(16));
    let body = "mov.u32 a, tile; mad.lo.u32 a, %t, 4, a; setp.lt.u32 p, %t, 9;
                cp.async.ca.shared.global [a], [ones], 4, p; cp.async.wait_all; ld.shared.u32 r, [a];";
    assert_results(declarations, body, WARP, |t| if t < 9 { 0 } else { u32::MAX });
}
