//! What a checked launch finds, and what it must let pass.

use sedge_emulators::memory::Access::{self, Load, Store};
use sedge_emulators::ptx::{Fault, Launch, Stop};

use crate::{Gpu, WARP, checked, shape};

const DECLARATIONS: &str = ".shared .align 4 .u32 tile[64], flag; \
    .extern .func (.param .b64 block) malloc(.param .b64 size); \
    .func ignore(.param .b64 x) {}";
/// `a` is the thread's word of the tile, `b` its neighbour's, and `c` that of a thread in the other warp.
const ADDRESSES: &str =
    "mov.u32 a, tile; mad.lo.u32 a, %t, 4, a; xor.b32 b, a, 4; xor.b32 c, a, 128; setp.eq.u32 p, %t, 0;";
const CLEAR: &str = "st.shared.u32 [a], 0; @p st.shared.u32 [flag], 0; bar.sync 0;";

/// The body starts on line 4.
fn gpu(start: &str, body: &str) -> Gpu {
    Gpu::new(DECLARATIONS, &format!("{ADDRESSES} {start}\n{body}"))
}

/// The thread, line and kind of each access of a race, the later first.
fn race(start: &str, body: &str) -> [(u32, u32, Access); 2] {
    let report = gpu(start, body).stop(checked(1, 2 * WARP));
    let Stop::Fault(Fault::Race { access, other_access, other, .. }) = report.stop else {
        panic!("{report}")
    };
    gpu(start, body).run(shape(1, 2 * WARP), &[0; 64]);
    [(report.thread[0], report.frames[0].line, access), (other.thread[0], other.location.line, other_access)]
}

#[test]
fn races() {
    let (write, read_other) = ("st.shared.u32 [a], 1;", "ld.shared.u32 r, [c];");
    assert_eq!(race(CLEAR, &format!("{write}\nld.shared.u32 r, [b];")), [(0, 5, Load), (1, 4, Store)]);
    assert_eq!(race(CLEAR, &format!("{read_other}\n{write}")), [(32, 4, Load), (0, 5, Store)]);
    assert_eq!(
        race(CLEAR, &format!("{write}\nbar.warp.sync -1; {read_other}")),
        [(32, 4, Store), (0, 5, Load)]
    );
    assert_eq!(race("", "st.shared.u32 [flag], %t;"), [(1, 4, Store), (0, 4, Store)]);
    assert_eq!(race(CLEAR, "st.shared.u8 [a+3], 1;\nld.shared.u32 r, [b];"), [(0, 5, Load), (1, 4, Store)]);
    assert_eq!(race(CLEAR, "red.shared.add.u32 [flag], 1;\n@p ld.shared.u32 r, [flag];")[0], (0, 5, Load));
}

#[test]
fn a_read_that_comes_before_the_first_write_is_a_race() {
    assert_eq!(race("", "st.shared.u32 [a], 0;\nld.shared.u32 r, [c];"), [(32, 4, Store), (0, 5, Load)]);
}

#[test]
fn a_second_round_needs_a_second_barrier() {
    let body = "st.shared.u32 [a], 1; bar.sync 0;\nld.shared.u32 r, [c];\nst.shared.u32 [a], 2;";
    assert_eq!(race("", body), [(32, 5, Load), (0, 6, Store)]);
}

#[test]
fn no_races() {
    for body in [
        "st.shared.u32 [a], 1; bar.sync 0; ld.shared.u32 r, [c]; bar.sync 0; st.shared.u32 [a], 2;",
        "st.shared.u32 [a], 1; bar.warp.sync -1; ld.shared.u32 r, [b];",
        "ld.shared.u32 r, [flag]; ld.shared.u32 r, [c];",
        "mov.u32 a, tile; add.u32 a, a, %t; st.shared.u8 [a], %t;",
        "red.shared.add.u32 [flag], 1; ld.volatile.shared.u32 r, [flag];",
        "st.shared.u32 [flag], 1; ld.shared.u32 r, [flag];",
        "@p st.shared.u32 [tile], 7; @p st.release.cta.shared.u32 [flag], 1;
         wait: ld.acquire.cta.shared.u32 r, [flag]; setp.eq.u32 q, r, 0; @q bra wait; ld.shared.u32 r, [tile];",
    ] {
        gpu(CLEAR, body).run(checked(2, 2 * WARP), &[]);
    }
}

#[test]
fn reads_of_what_was_never_written() {
    for (start, body, thread, space) in [
        ("setp.ne.u32 q, %t, 37; @q st.shared.u32 [a], 1; bar.sync 0;", "ld.shared.u32 r, [c];", 5, "shared"),
        ("", "red.shared.add.u32 [flag], 1;", 0, "shared"),
        (
            ".local .u32 x[2]; st.local.u32 [x], 1; @p st.local.u32 [x+4], 1;",
            "ld.local.u32 r, [x+4]; st.global.u32 [%own], r;",
            1,
            "local",
        ),
        (".local .u8 x;", "ld.local.s8 r, [x]; mov.b32 s, r; setp.eq.u32 q, s, 0;", 0, "local"),
        ("call (d), malloc, (8); st.u32 [d], 1;", "ld.u32 r, [d+4];", 0, "global"),
    ] {
        let report = gpu(start, body).stop(checked(1, 2 * WARP));
        assert_eq!((report.thread[0], report.frames[0].line), (thread, 4), "{body}");
        assert!(
            report.stop.to_string().starts_with(&format!("read of uninitialised {space} memory")),
            "{report}"
        );
    }
}

#[test]
fn a_block_or_a_call_inherits_nothing() {
    let body = "mov.u32 s, %ctaid.x; setp.eq.u32 q, s, 0; @q st.shared.u32 [a], 1; ld.shared.u32 r, [a];";
    assert_eq!(gpu("", body).stop(checked(2, WARP)).block, [1, 0, 0]);
    let functions = ".func write() { .local .u32 x; st.local.u32 [x], 1; }
                     .func read() { .local .u32 x; .reg .b32 r; ld.local.u32 r, [x]; add.u32 r, r, 1; }";
    assert_eq!(Gpu::new(functions, "call write; call read;").stop(checked(1, 2)).frames[0].function, "read");
}

#[test]
fn compilers_copy_padding_and_set_bit_fields() {
    for body in [
        ".local .align 8 .b8 x[8]; st.local.u8 [x], 1; ld.local.u64 d, [x]; st.global.u64 [%data], d;",
        ".local .u8 x, y; ld.local.u8 h, [x]; st.local.u8 [y], h;",
        ".local .u32 x; ld.local.u32 r, [x]; and.b32 s, r, -8; or.b32 s, s, 5; st.local.u32 [x], s;",
        ".local .u64 x; ld.local.u64 e, [x]; { .param .b64 a; st.param.b64 [a], e; call ignore, (a); }
         { .param .b64 b; call (b), malloc, (4); ld.param.b64 d, [b]; } st.u32 [d], 1;",
        "atom.shared.exch.b32 r, [flag], 0;",
    ] {
        gpu("", body).run(checked(1, WARP), &[0; 2]);
    }
}

#[test]
fn a_buffer_remembers_what_has_been_written() {
    let gpu = Gpu::new("", "ld.global.u32 r, [%own]; st.global.u32 [%own+8], r;");
    let (memory, kernel) = (gpu.device.memory(), gpu.module.function("k").unwrap());
    let buffer = memory.allocate_aligned(24, 1, false).unwrap();
    let stop = |threads| {
        let launch = Launch {
            arguments: &[&buffer.to_le_bytes()],
            block: [threads, 1, 1],
            check: true,
            ..Launch::default()
        };
        gpu.device.launch(kernel, launch).unwrap().stop.map(|report| report.stop)
    };
    assert_eq!(stop(2), Some(Fault::Uninitialised { address: buffer }.into()));
    memory.write(buffer, &[1; 8]).unwrap();
    assert_eq!((stop(2), stop(4)), (None, None));
}

#[test]
fn a_lane_must_be_in_its_own_mask() {
    let report = Gpu::new("", "bar.warp.sync 0xffff;").stop(checked(1, WARP));
    assert!(report.thread[0] == 16 && report.stop.to_string().contains("not among the members"), "{report}");
}
