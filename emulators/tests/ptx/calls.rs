//! Calls, parameters and the stack.

use std::ops::ControlFlow;

use sedge_emulators::ptx::{Device, Fault, HostCall, Launch, Stop};

use crate::{Gpu, WARP, assert_results, program, shape};

const THREADS: u32 = WARP + 5;

#[test]
fn recursion_keeps_each_activations_registers_and_frame() {
    let fibonacci = ".func (.param .b32 result) fibonacci(.param .b32 n) {
        .reg .pred p; .reg .b32 n1, sum, term; .local .u32 saved;
        ld.param.b32 sum, [n]; setp.lt.u32 p, sum, 2; @p bra done; sub.u32 n1, sum, 1;
        { .param .b32 in, out; st.param.b32 [in], n1; call.uni (out), fibonacci, (in); \
        ld.param.b32 term, [out]; }
        st.local.u32 [saved], term; sub.u32 n1, n1, 1;
        { .param .b32 in, out; st.param.b32 [in], n1; call.uni (out), fibonacci, (in); \
        ld.param.b32 term, [out]; }
        ld.local.u32 sum, [saved]; add.u32 sum, sum, term;
        done: st.param.b32 [result], sum; ret; }";
    let body = "rem.u32 a, %t, 10; call (r), fibonacci, (a);";
    assert_results(fibonacci, body, THREADS, |t| [0, 1, 1, 2, 3, 5, 8, 13, 21, 34][t as usize % 10]);
}

#[test]
fn a_parameter_is_a_buffer_of_bytes() {
    let swap = ".func (.param .align 8 .b8 out[16]) swap(.param .align 8 .b8 in[16]) {
        .reg .b64 low; .reg .b16 x<4>;
        ld.param.b64 low, [in]; ld.param.v4.u8 {x0, x1, x2, x3}, [in+12];
        st.param.b64 [out+8], low; st.param.v2.b16 [out], {x3, x0}; }";
    let body = "{ .param .align 8 .b8 x[16]; .param .align 8 .b8 y[16]; mov.b32 a, 0;
        st.param.v2.b32 [x+0], {a, %t}; st.param.b32 [x+12], 0x05000007; call (y), swap, (x);
        ld.param.b32 r, [y+0]; ld.param.b32 s, [y+12]; } mad.lo.u32 r, s, 256, r;";
    assert_results(swap, body, THREADS, |t| 0x0007_0005 + 256 * t);
}

#[test]
fn a_parameter_has_a_local_address() {
    let index = ".func (.param .b32 out) index(.param .align 4 .b8 array[8], .reg .b32 nth) {
        .reg .b64 at; .reg .b32 x; mov.b64 at, array; mad.wide.u32 at, nth, 4, at; ld.local.u32 x, [at];
        st.param.b32 [out], x; }";
    let body = ".param .align 4 .b8 x[8]; st.param.b32 [x], %t; st.param.b32 [x+4], 77; and.b32 a, %t, 1; \
        call (r), index, (x, a);";
    assert_results(index, body, THREADS, |t| if t % 2 == 0 { t } else { 77 });
}

#[test]
fn a_callee_reaches_its_callers_frame_and_aligns_its_own() {
    let fill = ".func fill(.reg .b64 at) { .local .align 256 .b8 depot[8]; .reg .b64 own; .reg .b32 x;
        cvta.local.u64 own, depot; cvt.u32.u64 x, own; and.b32 x, x, 255; add.u32 x, x, 5; st.u32 [own], 0; \
        st.u32 [at], x; }";
    assert_results(
        fill,
        ".local .u32 x; cvta.local.u64 d, x; call fill, (d); ld.local.u32 r, [x];",
        THREADS,
        |_| 5,
    );
}

#[test]
fn each_lane_may_call_another_function() {
    let functions = ".func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; }
        .func (.reg .b32 y) square(.reg .b32 x) { mul.lo.u32 y, x, x; }
        .func (.reg .b32 y) both(.reg .b32 x) { call (y), twice, (x); call (y), square, (y); }
        .global .u64 table[3] = {twice, square, both};";
    let body = "rem.u32 a, %t, 3; mov.u64 d, table; mad.wide.u32 d, a, 8, d; ld.global.u64 d, [d];
        signature: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (r), d, (%t), signature;";
    assert_results(functions, body, THREADS, |t| [2 * t, t * t, 4 * t * t][t as usize % 3]);
}

#[test]
fn lanes_return_to_their_own_callers() {
    let total = ".func (.reg .b32 y) total(.reg .b32 x) { redux.sync.add.u32 y, x, -1; }";
    let body = "setp.lt.u32 p, %t, 8; @p bra few; call (r), total, (1); bra done; \
        few: call (r), total, (2); neg.s32 r, r; done:";
    assert_results(total, body, WARP, |t| if t < 8 { -40_i32 as u32 } else { 40 });
}

#[test]
fn the_stack_grows_and_is_restored() {
    let body = "stacksave.u64 f; mad.wide.u32 e, %t, 8, 4; alloca.u64 d, e, 16; st.local.u32 [d], %t;
        alloca.u64 e, 4; st.local.u32 [e], 99; ld.local.u32 r, [d];
        stackrestore.u64 f; alloca.u64 e, 4, 16; setp.ne.u64 p, d, e; @p trap;";
    assert_results("", body, THREADS, |t| t);
}

#[test]
fn endless_recursion_overflows_the_stack() {
    let gpu = Gpu::new(".func again() { call again; }", "call again;");
    for threads in [1, WARP] {
        let report = gpu.stop(Launch { stack_bytes: 1 << 14, ..shape(1, threads) });
        assert_eq!((report.stop, &report.frames[0].function[..]), (Fault::StackOverflow.into(), "again"));
    }
    assert_eq!(Gpu::new("", "alloca.u64 d, -1;").fault(shape(1, 1)), Fault::StackOverflow);
    assert_eq!(Gpu::new("", ".local .b8 x[2000000000];").fault(shape(1, WARP)), Fault::StackOverflow);
}

#[test]
fn a_call_of_no_function_stops() {
    let body = "mov.u64 d, 64; signature: .callprototype _ (); call d, (), signature;";
    assert_eq!(Gpu::new("", body).fault(shape(1, 2)), Fault::NoFunction { address: 64 });
}

#[test]
fn the_host_calls_a_device_function() {
    let gpu = Gpu::new(
        ".visible .func twice(.param .b64 y, .param .b32 x) { .reg .b32 a; .reg .b64 d, place; \
         ld.param.b32 a, [x]; mul.wide.s32 d, a, 2; ld.param.b64 place, [y]; st.global.u64 [place], d; }",
        "",
    );
    let (place, mut result) = (gpu.device.memory().allocate(8).unwrap(), [0; 8]);
    let launch = Launch { arguments: &[&place.to_le_bytes(), &(-3_i32).to_le_bytes()], ..Launch::default() };
    let outcome = gpu.device.call(gpu.module.function("twice").unwrap().address(), launch).unwrap();
    assert!(outcome.stop.is_none());
    gpu.device.memory().read(place, &mut result).unwrap();
    assert_eq!(result, (-6_i64).to_le_bytes());
}

#[test]
fn each_thread_calls_the_host() {
    let device = Device::default();
    let text = program(
        ".extern .func (.param .b32 y) triple(.param .b64 at);",
        ".local .u32 x; st.local.u32 [x], %t; cvta.local.u64 d, x; call (r), triple, (d); \
         st.global.u32 [%own], r;",
    );
    let module = device.load(&text, &mut |_| Some(device.add_host_function())).unwrap();
    let mut host = |call: &mut HostCall<'_>| {
        let (address, mut word) = (bytemuck::pod_read_unaligned(&call.arguments()[0]), [0]);
        call.read(address, &mut word).unwrap();
        call.set_result(&[3 * word[0]]);
        if word == [3] { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let gpu = Gpu { device, module };
    assert_eq!(gpu.run(Launch { host: Some(&mut host), ..shape(1, 3) }, &[9; 3]), [0, 3, 6]);
    let report = gpu.stop(Launch { host: Some(&mut host), ..shape(1, 5) });
    assert_eq!((report.stop, report.thread), (Stop::Host, [3, 0, 0]));
}
