//! Shapes, arguments, budgets, hooks and traces.

use std::ops::ControlFlow;

use sedge_emulators::memory::Access;
use sedge_emulators::ptx::{Counts, Event, Launch, MAX_SHARED_BYTES, Observer, Refusal, Stop, Transfer};

use crate::{Gpu, WARP, shape};

#[test]
fn threads_and_blocks_are_numbered_along_x_first() {
    let fold = |into: &str, register: &str, extent: &str| -> String {
        let step = |axis| {
            format!(
                "mov.u32 a, %{register}.{axis}; mov.u32 b, %{extent}.{axis}; mad.lo.u32 {into}, {into}, b, a;"
            )
        };
        ["z", "y", "x"].map(step).concat()
    };
    let body = format!(
        "mov.u32 r, 0; {} {} mad.wide.u32 d, r, 4, %data; mov.u32 s, %laneid; red.add.u32 [d], s;",
        fold("r", "ctaid", "nctaid"),
        fold("r", "tid", "ntid")
    );
    let expected: Vec<_> = (0..24 * 105).map(|index| index % 105 % WARP).collect();
    for threads in [1, 3] {
        let launch = Launch { grid: [2, 3, 4], block: [5, 7, 3], threads, ..Launch::default() };
        assert!(Gpu::new("", &body).run(launch, &vec![0; expected.len()]) == expected);
    }
}

#[test]
fn the_hosts_threads_lose_no_update() {
    // The bytes of each word are stored by different blocks.
    let body = "red.add.u64 [%data], 0x100000001; red.add.u32 [%data+8], 2; mov.u32 a, %ctaid.x; \
        mad.lo.u32 a, %t, 64, a;
                mad.wide.u32 d, a, 1, %data; st.global.u8 [d+12], 1;";
    let data = Gpu::new("", body).run(Launch { threads: 4, ..shape(64, WARP) }, &[0; 3 + 512]);
    assert_eq!(data[..3], [2048, 2048, 4096]);
    assert_eq!(data[3..], [0x0101_0101; 512]);
}

#[test]
fn dynamic_arrays_start_together() {
    let body = "st.shared.u32 [first+4], 5; ld.shared.u32 r, [second+4]; mov.u32 s, %dynamic_smem_size; \
        st.v2.u32 [%data], {r, s};";
    let gpu = Gpu::new(".extern .shared .align 4 .b8 first[]; .extern .shared .u32 second[];", body);
    assert_eq!(gpu.run(Launch { shared_bytes: 8, ..shape(1, 1) }, &[0; 2]), [5, 8]);
}

#[test]
fn arguments_keep_their_sizes_and_alignments() {
    let gpu = Gpu::load(
        ".version 7.8 .global .u64 sum;
         .entry k(.param .s8 small, .param .align 8 .b8 pair[16], .param .u16 last) { .reg .b64 a, b;
             ld.param.s8 a, [small]; ld.param.u16 b, [last]; add.u64 a, a, b;
             mov.u64 b, pair; ld.param.u64 b, [b+8]; add.u64 a, a, b; st.global.u64 [sum], a; }",
    );
    let arguments: [&[u8]; 3] = [&[0xff], &(100_u128 << 64).to_le_bytes(), &[20, 0]];
    let outcome = gpu
        .device
        .launch(gpu.module.function("k").unwrap(), Launch { arguments: &arguments, ..Launch::default() });
    let mut sum = [0; 8];
    gpu.device.memory().read(gpu.module.symbol("sum").unwrap().address, &mut sum).unwrap();
    assert_eq!((outcome.unwrap().stop, u64::from_le_bytes(sum)), (None, 119));
}

#[test]
fn a_bad_launch_is_refused_before_it_runs() {
    let gpu = Gpu::load(
        ".version 7.8 .func function() {} .entry any() { trap; } .entry one(.param .u32 x) { trap; }
         .entry small() .maxntid 8, 8 { trap; } .entry fixed() .reqntid 128 { trap; }
         .entry tiled() { .shared .b8 tile[1024]; trap; }",
    );
    let refusal = |name, launch| -> Refusal {
        gpu.device.launch(gpu.module.function(name).unwrap(), launch).unwrap_err()
    };
    let block = |block| Launch { block, ..Launch::default() };
    for (name, launch, message) in [
        ("function", shape(1, 1), "`function` is not a kernel"),
        ("one", shape(1, 1), "`one` takes 1 argument, but was given 0"),
        (
            "one",
            Launch { arguments: &[&[0; 8]], ..shape(1, 1) },
            "argument 1 of `one` must have 4 bytes, but has 8",
        ),
        ("any", shape(0, 1), "the grid's x is 0, but must be from 1 to 2147483647"),
        (
            "any",
            Launch { grid: [1, 65_536, 1], ..shape(1, 1) },
            "the grid's y is 65536, but must be from 1 to 65535",
        ),
        ("any", block([1, 1, 65]), "the block's z is 65, but must be from 1 to 64"),
        ("any", block([33, 32, 1]), "the block has 1056 threads, but `any` can have at most 1024"),
        ("small", shape(1, 65), "the block has 65 threads, but `small` can have at most 64"),
        ("fixed", shape(1, 64), "`fixed` requires a block of 128,1,1"),
        (
            "tiled",
            Launch { shared_bytes: MAX_SHARED_BYTES, ..shape(1, 1) },
            "the block needs 233472 bytes of shared memory, but can have at most 232448",
        ),
    ] {
        assert_eq!(refusal(name, launch).to_string(), message);
    }
}

const SHORT: &str = ".version 7.8
    .entry k(.param .u64 data) { .reg .pred p; .reg .b32 t; .reg .b64 at;
        mov.u32 t, %tid.x;
        ld.param.u64 at, [data];
        setp.eq.u32 p, t, 1;
        @p st.global.u32 [at], t;
        ret;
    }";

#[test]
fn a_budget_is_exact() {
    let gpu = Gpu::load(SHORT);
    for check in [false, true] {
        let run = |budget| gpu.launch(Launch { budget, check, ..shape(2, WARP + 1) }, &[0]).0;
        assert_eq!(
            (run(20).stop, run(20).counts),
            (None, Counts { warp_instructions: 20, thread_instructions: 330 })
        );
        let (short, report) = (run(17).counts, run(17).stop.unwrap());
        assert_eq!(
            (short.warp_instructions, report.stop, report.thread[0], report.frames[0].line),
            (17, Stop::Budget, 32, 5)
        );
    }
}

#[test]
fn a_budget_ends_an_endless_launch_on_all_threads() {
    let launch = Launch { budget: 10_000, threads: 2, ..shape(4, 2) };
    assert_eq!(Gpu::new("", "again: bra again;").stop(launch).stop, Stop::Budget);
}

#[derive(Default)]
struct Recorder {
    lines: Vec<(u32, Option<u64>)>,
    stores: Vec<(u32, Vec<u8>)>,
}

impl Observer for Recorder {
    fn instruction(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        self.lines.push((event.line(), event.register("t", 1)));
        if event.text() == "ret;" { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn transfer(&mut self, _: &Event<'_>, transfer: &Transfer) -> ControlFlow<()> {
        self.stores
            .extend((transfer.access == Access::Store).then(|| (transfer.lane, transfer.bytes.to_vec())));
        ControlFlow::Continue(())
    }
}

#[test]
fn an_observer_sees_each_instruction_and_access() {
    let mut recorder = Recorder::default();
    let report = Gpu::load(SHORT).stop(Launch { observer: Some(&mut recorder), ..shape(1, 2) });
    assert_eq!((report.stop, report.frames[0].line), (Stop::Hook, 7));
    assert_eq!(recorder.lines[1..], [4, 5, 6, 7].map(|line| (line, Some(1))));
    assert_eq!(recorder.stores, [(1, vec![1, 0, 0, 0])]);
}

#[test]
fn a_trace_has_a_line_for_each_instruction() {
    let mut trace = Vec::new();
    Gpu::load(SHORT).run(Launch { trace: Some(&mut trace), ..shape(1, 2) }, &[0]);
    let lines: Vec<_> = str::from_utf8(&trace).unwrap().lines().collect();
    assert_eq!((lines.len(), lines[0]), (5, "(0,0,0) w0 00000003 k:3 mov.u32 t, %tid.x;  t=0x0,0x1"));
    assert!(lines[3].ends_with("]<-0x00000001"), "{}", lines[3]);
}
