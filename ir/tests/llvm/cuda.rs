//! What CUDA's device IR becomes, in the spellings of several versions of LLVM.

use sedge_ir::{VaList, llvm, text};

use crate::errors::check;
use crate::{BIG_32, import, run};

const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

fn function_with(instructions: &str) -> String {
    format!(
        "{TRIPLE}define void @f(i32 %0, i32 %1, float %2, ptr %3, i1 %4) {{\n{instructions}\nret void\n}}"
    )
}

/// Each line must be in the module's text, in this order.
#[track_caller]
fn assert_becomes(module: &str, lines: &[&str]) {
    let printed = text::print(&import(module));
    let mut rest = printed.lines();
    for line in lines {
        assert!(rest.any(|found| found.ends_with(line)), "no `{line}` in\n{printed}");
    }
}

#[test]
fn kernels_are_marked_by_convention_or_by_metadata() {
    let module = r#"
        define ptx_kernel void @new() { ret void }
        define void @old() { ret void }
        define void @typed(i32* %p) { ret void }
        define ptx_device void @bounded() { ret void }
        !nvvm.annotations = !{!0, !1, !2}
        !0 = !{ptr @old, !"maxntidx", i32 64, !"kernel", i32 1}
        !1 = !{void (i32*)* @typed, !"kernel", i32 1}
        !2 = !{ptr @bounded, !"maxnreg", i32 1}"#;
    assert_becomes(
        module,
        &["@new() kernel {", "@old() kernel {", "@typed(%0: ptr) kernel {", "@bounded() {"],
    );
}

#[test]
fn globals_keep_their_address_spaces() {
    let module = "
        @tile = internal addrspace(3) global [4 x i32] undef, align 4
        @dynamic = external addrspace(3) global [0 x float], align 4
        @table = addrspace(4) externally_initialized global [2 x i32] [i32 7, i32 9], align 4
        @second = addrspace(1) global ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(4) @table to ptr), i64 1)
        @llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @second to ptr)]
        define ptr @unused() { ret ptr addrspacecast (float addrspace(3)* @dynamic to float*) }
        define i32 @main() {
            %p = load ptr, ptr addrspace(1) @second
            %x = load i32, ptr %p
            store i32 %x, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i64 2)
            %q = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 2
            %y = load i32, ptr %q
            ret i32 %y
        }";
    assert_eq!(run(module), 9);
    assert_becomes(
        module,
        &["@tile space 3 align 4 = [zeros 16]", "[ptr @table+4]", "import data @dynamic space 3"],
    );
    check("@a = addrspace(3) global i8 0\n@p = global ptr addrspace(3) ^@a", "this constant in data");
}

#[test]
fn a_struct_is_one_argument() {
    let module = format!(
        "{TRIPLE}define i32 @pick({{ i8, [2 x i32] }} %s, i32 %more) {{
            %last = extractvalue {{ i8, [2 x i32] }} %s, 1, 1
            %sum = add i32 %last, %more
            ret i32 %sum
        }}
        define i32 @main() {{
            %a = call i32 @pick({{ i8, [2 x i32] }} {{ i8 1, [2 x i32] [i32 2, i32 30] }}, i32 4)
            ret i32 %a
        }}"
    );
    assert_eq!(run(&module), 34);
    assert_becomes(&module, &["@pick(%0: ptr byval(12, align 4), %1: i32) -> i32 {"]);
}

#[test]
fn only_a_kernels_unchanging_parameters_give_read_only_loads() {
    let function = |convention: &str| {
        format!(
            "{TRIPLE}define {convention} void @f(ptr noalias readonly %in, ptr readonly %other, i1 %c) {{
            entry:
                br label %loop
            loop:
                %p = phi ptr [ %in, %entry ], [ %next, %loop ]
                %q = phi ptr [ %in, %entry ], [ %other, %loop ]
                %next = getelementptr i8, ptr %p, i64 8
                %either = select i1 %c, ptr %in, ptr %q
                %a = load i8, ptr %next, align 1
                %b = load i16, ptr %either, align 2
                %d = load volatile i32, ptr %in, align 4
                br label %loop
            }}"
        )
    };
    assert_becomes(&function("ptx_kernel"), &["align 1, readonly", "align 2", "align 4, volatile"]);
    assert_becomes(&function(""), &["align 1", "align 2", "align 4, volatile"]);
}

#[test]
fn intrinsics_take_the_names_and_operand_order_of_ptx() {
    for (call, line) in [
        ("i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()", "ptx.nctaid.z() -> i32"),
        ("i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()", "ptx.lanemask_lt() -> i32"),
        ("void @llvm.nvvm.barrier0()", "ptx.bar.sync(0)"),
        ("void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", "ptx.bar.sync(0)"),
        ("i32 @llvm.nvvm.barrier0.or(i32 %0)", "ptx.bar.red.or.pred(0, %5) -> i1"),
        (
            "float @llvm.nvvm.shfl.sync.up.f32(i32 %0, float %2, i32 %1, i32 0)",
            "up.b32(%5, %1, 0, %0) -> i32",
        ),
        ("i32 @llvm.nvvm.vote.ballot.sync(i32 %0, i1 %4)", "ptx.vote.sync.ballot.b32(%4, %0) -> i32"),
        ("{i32, i1} @llvm.nvvm.match.all.sync.i32p(i32 %0, i32 %1)", "all.sync.b32.p(%1, %0) -> (i32, i1)"),
        ("i32 @llvm.nvvm.redux.sync.umin(i32 %0, i32 %1)", "ptx.redux.sync.min.u32(%0, %1) -> i32"),
        ("i64 @llvm.nvvm.f2ull.rm.ftz(float %2)", "ptx.cvt.rmi.ftz.u64.f32(%2) -> i64"),
        ("double @llvm.nvvm.ui2d.rz(i32 %0)", "ptx.cvt.rz.f64.u32(%0) -> f64"),
        ("float @llvm.nvvm.ex2.approx.ftz.f(float %2)", "ptx.ex2.approx.ftz.f32(%2) -> f32"),
        ("float @llvm.nvvm.saturate.ftz.f(float %2)", "ptx.cvt.ftz.sat.f32.f32(%2) -> f32"),
        ("i32 @llvm.nvvm.mulhi.ui(i32 %0, i32 %1)", "umulhigh i32 %0, %1"),
        ("i32 @llvm.nvvm.atomic.load.inc.32.p0(ptr %3, i32 %0)", "ptx.atom.inc.u32(%3, %0) -> i32"),
        ("<2 x i8> @llvm.nvvm.ldg.global.i.v2i8.p0(ptr %3, i32 2)", "load <2 x i8> %3, align 2, readonly"),
        ("float @llvm.nvvm.ldu.global.f.f32.p0(ptr %3, i32 4)", "load f32 %3, align 4, uniform"),
    ] {
        assert_becomes(&function_with(&format!("call {call}")), &[line]);
    }
    check(&function_with("call i32 ^@llvm.nvvm.txq.width(i64 0)"), "@llvm.nvvm.txq.width is not supported");
    check(&function_with("call i32 ^@llvm.nvvm.shfl.sync.up.i32()"), "is not supported");
}

#[test]
fn instructions_keep_what_a_gpu_can_use() {
    let cases: [(&str, &[&str]); 5] = [
        (
            "%a = fmul contract float %2, 2.0\n%b = fsub contract float %a, %2",
            &["fneg f32 %2", "fmuladd f32 %2, 2.0, %6"],
        ),
        (
            "%a = fmul fast float %2, 2.0\n%b = fsub fast float 1.0, %a",
            &["fneg f32 %2", "fmuladd f32 %6, 2.0, 1.0"],
        ),
        ("%a = fmul float %2, 2.0\n%b = fadd contract float %a, %2", &["fadd f32 %5, %2"]),
        (
            "%a = atomicrmw fadd ptr %3, float %2 syncscope(\"device\") seq_cst",
            &["fence seq_cst", "ptx.atom.add.f32(%3, %2) -> f32", "fence acquire"],
        ),
        (
            "%g = addrspacecast ptr %3 to ptr addrspace(1)\n%a = load i8, ptr addrspace(1) %g, !tbaa !0, !invariant.load !{}",
            &["spacecast ptr %3 to ptr1", "load i8 %5, align 1, readonly"],
        ),
    ];
    for (instructions, lines) in cases {
        assert_becomes(&function_with(instructions), lines);
    }
}

#[test]
fn halves_are_integers_that_widen_to_compute() {
    let cases: [(&str, &[&str]); 5] = [
        (
            "%a = fptrunc float %2 to half\n%b = fdiv half %a, 0xH4200",
            &["cvt.rn.f16.f32(%2) -> i16", "cvt.f32.f16(i16 16896) -> f32", "fdiv f32 %6, %7", "(%8) -> i16"],
        ),
        (
            "%a = load <2 x bfloat>, ptr %3\n%b = fcmp olt <2 x bfloat> %a, zeroinitializer",
            &["cvt.f32.bf16(%6) -> f32", "cvt.f32.bf16(i16 0) -> f32"],
        ),
        ("%a = sitofp i32 %0 to bfloat", &["cvt.rm.f32.s64(%5) -> f32", "cvt.rp.f32.s64(%5) -> f32"]),
        (
            "%a = call bfloat @llvm.fma.bf16(bfloat 0xR3F80, bfloat 0xR0000, bfloat 0xR0000)",
            &["(i16 16256, i16 0, i16 0) -> i16"],
        ),
        ("%a = atomicrmw fadd ptr %3, half 0xH3C00 monotonic", &["atom.add.noftz.f16(%3, i16 15360) -> i16"]),
    ];
    for (instructions, lines) in cases {
        assert_becomes(&function_with(instructions), lines);
    }
    check(&function_with("^uitofp i128 1 to half"), "this conversion to a 16-bit float");
    check(&function_with("fneg half ^0xH12345"), "a 16-bit float");
}

#[test]
fn rounding_needs_no_library() {
    for (call, expected) in [
        ("lround.i32.f32(float -2.5)", -3_i32),
        ("lround.i32.f32(float 0x3FDFFFFFE0000000)", 0),
        ("lround.i32.f32(float 8388609.0)", 8_388_609),
        ("lround.i32.f64(double 0.5)", 1),
        ("lrint.i32.f64(double 2.5)", 2),
    ] {
        let module = format!("{TRIPLE}define i32 @main() {{\n%a = call i32 @llvm.{call}\nret i32 %a\n}}");
        assert_eq!((run(&module) as i32, import(&module).symbols.len()), (expected, 1), "{call}");
    }
}

#[test]
fn wrapping_counters_work_on_any_target() {
    for (op, old, new) in [
        ("uinc", 4, 5),
        ("uinc", 5, 0),
        ("uinc", 9, 0),
        ("udec", 5, 4),
        ("udec", 0, 5),
        ("udec", 6, 5),
        ("udec", 9, 5),
    ] {
        let module = format!(
            "@n = global i32 {old}
            define i32 @main() {{
                %old = atomicrmw {op}_wrap ptr @n, i32 5 monotonic
                %new = load i32, ptr @n
                ret i32 %new
            }}"
        );
        assert_eq!(run(&module), new, "{op} of {old}");
    }
}

#[test]
fn reflection_tells_the_architecture() {
    for (question, answer) in [("__CUDA_ARCH", 800), ("__CUDA_FTZ", 0)] {
        let module = format!(
            "@q = private addrspace(4) constant [{} x i8] c\"{question}\\00\"
            declare i32 @__nvvm_reflect(ptr)
            define i32 @main() {{
                %a = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @q to ptr))
                ret i32 %a
            }}",
            question.len() + 1
        );
        assert_eq!(run(&module), answer);
    }
}

#[test]
fn assembly_loses_its_immediates_and_ties() {
    let call = r#"call { i32, float } asm "op $0, $1, $2, $3, $4, $$L;", "=r,=&r,n,h,0,~{memory}"(i32 -3, i8 1, i32 %1)"#;
    let assembly = r#"asm "mov.b32 $0, ${3};\n\top ${0}, ${1}, -3, ${2}, ${0}, $$L;"(%5, %1) -> (i32, i32)"#;
    assert_becomes(&function_with(call), &["zext i8 1 to i16", assembly, "bitcast i32 %7 to f32"]);
    for (call, cause) in [
        (r#"void asm "op $0;", "n"(i32 %0)"#, "not an integer constant"),
        (r#"void asm "op $1;", "r"(i32 %0)"#, "do not fit"),
        (r#"i32 asm "op $0;", "=r,1"(i32 %0)"#, "do not fit"),
        (r#"void asm "op $0;", "*m"(ptr %3)"#, "the constraint `*m`"),
        (r#"void asm "op ${0:x};", "r"(i32 %0)"#, "a modifier"),
    ] {
        check(&function_with(&format!("^call {call}")), cause);
    }
}

#[test]
fn any_use_of_a_va_list_ties_a_module_to_its_triple() {
    for usage in [
        "%struct.__va_list_tag = type { i8 }",
        "define void @f(ptr %p) { call void @llvm.va_copy(ptr %p, ptr %p) ret void }",
    ] {
        let module =
            llvm::import(&format!("target triple = \"powerpc-unknown-elf\"\n{usage}"), BIG_32).unwrap();
        assert!(module.va_list.is_some_and(|(shape, _)| shape != VaList::Spu));
    }
}
