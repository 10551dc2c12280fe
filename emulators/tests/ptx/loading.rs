//! Modules: their variables, their imports, and what is wrong with them.

use sedge_emulators::ptx::{Device, Launch, MemoryError, Refusal, imports};

use crate::{Gpu, assert_results, program, shape};

#[test]
fn initialisers() {
    let declarations =
        ".global .s16 short[4] = {-2, 3}; .const .f32 half = 0.5; .global .u64 pointer = generic(short)+2;
        .global .align 8 .u8 packed[8] = {0xff(generic(half)), 0xff00(generic(half)), 0xff0000(generic(half)),
            0xff000000(generic(half)), 0xff00000000(generic(half)), 0xff0000000000(generic(half))};";
    for (body, expected) in [
        ("ld.global.u32 r, [short];", 0x0003_fffe),
        ("ld.global.u32 r, [short+4];", 0),
        ("ld.global.u64 d, [pointer]; ld.s16 r, [d];", 3),
        ("ld.global.u64 d, [packed]; ld.f32 r, [d];", 0.5_f32.to_bits()),
    ] {
        assert_results(declarations, body, 2, |_| expected);
    }
}

#[test]
fn the_host_reaches_variables_by_name_until_they_are_unloaded() {
    let gpu = Gpu::new(".const .u32 scale;", "ld.const.u32 r, [scale]; st.global.u32 [%own], r;");
    let (memory, scale) = (gpu.device.memory(), gpu.module.symbol("scale").unwrap());
    memory.write(scale.address, &[7]).unwrap();
    assert_eq!((scale.bytes, gpu.run(shape(1, 1), &[0])), (4, vec![7]));
    assert!(matches!(memory.write(scale.address, &[0; 5]), Err(MemoryError::OutOfBounds { .. })));
    gpu.device.unload(&gpu.module);
    assert_eq!(memory.write(scale.address, &[7]), Err(MemoryError::Unmapped { address: scale.address }));
}

#[test]
fn one_module_imports_from_another() {
    let Gpu { device, module: library } = Gpu::load(
        ".version 7.8 .visible .global .u32 x = 4; \
         .visible .func (.reg .b32 y) next(.reg .b32 a) { add.u32 y, a, 1; }",
    );
    let text = program(
        ".extern .global .u32 x; .extern .func (.reg .b32 y) next(.reg .b32 a); .func own() {} \
         .func same(); .alias same, own;",
        "call same; ld.global.u32 a, [x]; call (r), next, (a); st.global.u32 [%own], r;",
    );
    assert_eq!(imports(&text).unwrap(), ["x", "next"]);
    let module = device.load(&text, &mut |name| Some(library.symbol(name)?.address)).unwrap();
    assert_eq!(Gpu { device, module }.run(shape(1, 1), &[0]), [5]);
}

#[test]
fn a_problem_stops_only_the_kernels_that_can_reach_it() {
    let gpu = Gpu::load(
        ".version 8.0 .func unused() { frobnicate.b32; }
         .func helper() { wgmma.fence.sync.aligned; }
         .global .u64 table[1] = {helper};
         .entry direct() { call helper; }
         .entry indirect() { .reg .b64 d; ld.global.u64 d, [table]; }
         .entry sound() { ret; }",
    );
    let problems: Vec<_> =
        gpu.module.problems().iter().map(|problem| (problem.line, &problem.message[..])).collect();
    let expected = [
        (1, "unknown or unsupported instruction `frobnicate.b32`"),
        (2, "unknown or unsupported instruction `wgmma.fence.sync.aligned`"),
    ];
    assert_eq!(problems, expected);
    let launch = |name| gpu.device.launch(gpu.module.function(name).unwrap(), Launch::default());
    for name in ["direct", "indirect"] {
        assert_eq!(launch(name).unwrap_err(), Refusal::Unsupported(gpu.module.problems()[1].clone()));
    }
    assert_eq!(launch("sound").unwrap().stop, None);
}

#[test]
fn each_problem_has_a_line_and_a_cause() {
    let declarations = ".extern .func missing(); .func pair(.reg .b32 a, .reg .b32 b) {} .shared .u32 tile; \
        .entry other() {}";
    for (body, cause) in [
        ("tex.1d.v4.f32.s32 {a, b, c, r}, [d, {s}];", "unsupported instruction `tex.1d.v4.f32.s32`"),
        ("mbarrier.init.shared.b64 [a], 1;", "unsupported instruction `mbarrier.init.shared.b64`"),
        ("add.fancy.u32 r, a, b;", "`.fancy` is not supported here"),
        ("add.u8 h, h, h;", "it cannot have the type .u8"),
        ("mul.u32 r, a, b;", "it needs one of .lo, .hi, .wide"),
        ("cvt.s32.f32 r, a;", "it needs .rni"),
        ("setp.ltu.s32 p, a, b;", "only for floats"),
        ("add.u32 r, a;", "expected 3 operands, found 2"),
        ("add.u32 r, a, %r9;", "`%r9` is not declared"),
        ("add.u64 d, d, a;", "a .u64 is needed here, but `a` is a .b32"),
        ("@a ret;", "a .pred is needed here"),
        ("mov.u32 %tid.x, 1;", "a result must go to a register"),
        ("ld.v2.u32 {a, b, c}, [d];", "expected 2 elements, found 3"),
        ("ld.global.u32 r, [tile];", "not one of the instruction's state space"),
        (".param .b32 x; st.param.b64 [x], d;", "outside `x`"),
        ("{ inner: } bra inner;", "there is no label `inner`"),
        ("call missing;", "`missing` is declared, but nothing defines it"),
        ("call pair, (a);", "`pair` takes 2 arguments, but is given 1"),
        ("call other;", "`other` is a kernel"),
    ] {
        let gpu = Gpu::load(&program(declarations, body));
        let [problem] = gpu.module.problems() else { panic!("{body}: {:?}", gpu.module.problems()) };
        assert!(problem.line == 3 && problem.message.contains(cause), "{body}: {problem}");
    }
}

#[test]
fn a_failed_load_leaves_nothing_behind() {
    let device = Device::default();
    device.memory().set_limit(1 << 20);
    for (text, message) in [
        (".global .u8 x;", "`x` is defined twice"),
        (".global .u8 y[600000];", "`y` does not fit in global memory"),
        (".shared .u8 y[600000];", "`y` does not fit in shared memory"),
        (".entry k() { a: a: }", "the label `a` is defined twice"),
        (".entry k() { .reg .b32 a, a; }", "`a` is declared twice"),
        (".entry k(.param .b8 p[2000000]) {}", "the parameters take more than"),
    ] {
        let error = device
            .load(&format!(".version 7.8 .global .u8 x[600000];\n{text}"), &mut |_| None)
            .err()
            .unwrap();
        assert!(error.line == 2 && error.message.contains(message), "{text}: {error}");
    }
}

#[test]
fn registers_that_are_never_used_cost_nothing() {
    assert_results(
        "",
        ".reg .b32 %r<4000000000>; mov.b32 %r3999999999, 7; mov.b32 r, %r3999999999;",
        2,
        |_| 7,
    );
}
