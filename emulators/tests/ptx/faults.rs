//! The faults that always stop a launch, and what their reports say.

use sedge_emulators::ptx::{Fault, Launch, MemoryError, Report, Stop};

use crate::{Gpu, WARP, checked, shape};

const VARIABLES: &str = ".shared .align 16 .u32 tile[32], next[32]; .const .u32 table[32]; \
    .extern .shared .align 4 .u8 dynamic[];";

/// The report is the same whether or not the launch is checked, and whether or not the allocation has been used.
fn report(body: &str) -> (u32, MemoryError) {
    let touch =
        "st.global.u32 [%own], 0; mov.u32 c, tile; mad.lo.u32 c, %t, 4, c; st.shared.u32 [c], 0; bar.sync 0;";
    let gpu = Gpu::new(VARIABLES, &format!("{touch}\n{body}"));
    let [plain, checked] =
        [shape(1, WARP), checked(1, WARP)].map(|launch| gpu.stop(Launch { shared_bytes: 6, ..launch }));
    assert_eq!(
        (plain.thread, &plain.frames, plain.frames[0].line),
        (checked.thread, &checked.frames, 4),
        "{body}"
    );
    let Stop::Fault(Fault::Memory(error)) = plain.stop else { panic!("{plain}") };
    (plain.thread[0], error)
}

#[test]
fn out_of_bounds() {
    for (body, thread, offset, object) in [
        ("ld.global.u32 r, [%own+8];", 30, 128, "a buffer"),
        ("st.u32 [%own+-4], 1;", 0, -4, "a buffer"),
        ("st.u8 [%own+4], 1;", 31, 128, "a buffer"),
        ("mad.wide.u32 d, %t, 16, %data; ld.global.v4.u32 {r, s, a, b}, [d];", 8, 128, "a buffer"),
        ("mad.wide.u32 d, %t, 12, %data; red.global.add.u32 [d], 1;", 11, 132, "a buffer"),
        ("ld.global.u32 r, [%data+128];", 0, 128, "a buffer"),
        ("st.shared.u32 [c+4], 1;", 31, 128, "the shared variable `tile`"),
        ("st.shared.u32 [next+-4], 1;", 0, -4, "the shared variable `next`"),
        ("st.shared.u32 [dynamic+4], 1;", 0, 4, "the dynamic shared memory"),
        (
            "mov.u64 d, table; mad.wide.u32 d, %t, 8, d; ld.const.u32 r, [d];",
            16,
            128,
            "the constant variable `table`",
        ),
        ("mov.u64 d, data; ld.param.u32 r, [d+8];", 0, 8, "the kernel's parameters"),
        (
            "mov.u32 a, tile; mad.lo.u32 a, %t, 16, a; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r, s}, [a];",
            8,
            128,
            "the shared variable `tile`",
        ),
        ("cp.async.ca.shared.global [c], [%own+4], 4;", 31, 128, "a buffer"),
    ] {
        let (found_thread, MemoryError::OutOfBounds { offset: found_offset, object: found, .. }) =
            report(body)
        else {
            panic!("{body}")
        };
        assert_eq!((found_thread, found_offset, &found[..]), (thread, offset, object), "{body}");
    }
    let body = ".local .u32 x[4]; mov.u64 d, x; mad.wide.u32 d, %t, 4, d; st.local.u32 [d], 1;";
    assert!(matches!(report(body), (4, MemoryError::OutOfBounds { .. })));
}

#[test]
fn misaligned() {
    for (body, thread, size) in [
        ("ld.global.u32 r, [%own+2];", 0, 4),
        ("ld.global.u64 d, [%own];", 1, 8),
        ("st.shared.v4.u32 [c], {a, a, a, a};", 1, 16),
        ("mad.wide.u32 d, %t, 1, %data; st.u16 [d], h;", 1, 2),
        ("mad.wide.u32 d, %t, 2, %data; atom.add.u32 r, [d], 1;", 1, 4),
        (".local .align 8 .b8 x[64]; mov.u64 d, x; mad.wide.u32 d, %t, 2, d; st.local.u32 [d], 1;", 1, 4),
    ] {
        assert!(
            matches!(report(body), (found, MemoryError::Misaligned { bytes, .. }) if (found, bytes) == (thread, size)),
            "{body}"
        );
    }
}

#[test]
fn wild_addresses() {
    assert_eq!(
        report("setp.eq.u32 p, %t, 9; selp.b64 d, 0, %own, p; ld.u32 r, [d];"),
        (9, MemoryError::Unmapped { address: 0 })
    );
    // The low words are in order.
    let body = "setp.eq.u32 p, %t, 9; @p add.u64 %own, %own, 1 << 50; ld.u32 r, [%own];";
    assert!(matches!(report(body), (9, MemoryError::Unmapped { .. })));
    assert!(matches!(
        report("cvta.shared.u64 d, tile; ld.global.u32 r, [d];"),
        (0, MemoryError::NotGlobal { .. })
    ));
    assert!(matches!(
        report("cvta.shared.u64 d, tile; ld.shared.u32 r, [d];"),
        (0, MemoryError::Unmapped { .. })
    ));
    let body = "cvta.const.u64 d, table; ld.u32 r, [d]; st.u32 [d], 1;";
    assert!(matches!(report(body), (0, MemoryError::ReadOnly { .. })));
}

#[test]
fn an_idle_lane_may_hold_any_address() {
    let body =
        "setp.lt.u32 p, %t, 2; @p ld.global.u32 r, [%own]; add.u32 r, r, 1; @p st.global.u32 [%own], r;";
    assert_eq!(Gpu::new("", body).run(shape(1, WARP), &[1, 2]), [2, 3]);
}

#[test]
fn a_report_names_the_place_in_the_grid_the_text_and_the_source() {
    let gpu = Gpu::load(
        ".version 7.8
         .func inner() {
             .loc 2 31 5
             trap;
         }
         .entry k(.param .u64 data) {
             .reg .pred p; .reg .b32 a, b;
             mov.u32 a, %tid.z; mov.u32 b, %ctaid.y; mul.lo.u32 a, a, b; setp.eq.u32 p, a, 6;
             .loc 1 8 1
             @p call inner;
         }
         .file 1 \"main.cu\" .file 2 \"inner.h\"",
    );
    let report: Report = gpu.stop(Launch { grid: [2, 3, 1], block: [4, 4, 4], ..Launch::default() });
    let expected = "kernel k, block (0,2,0), thread (0,0,3): trap
  in inner at PTX line 4 (inner.h:31)
  in k at PTX line 10 (main.cu:8)";
    assert_eq!(report.to_string(), expected);
}

#[test]
fn a_jump_table_has_bounds() {
    let report = Gpu::new("", "list: .branchtargets A, A; brx.idx %t, list; A:").stop(shape(1, 4));
    assert_eq!(
        (report.thread[0], report.stop.to_string()),
        (2, "the index is 2, but there are 2 targets".to_owned())
    );
}
