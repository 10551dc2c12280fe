//! Imported programs, run by the interpreter.

use crate::{BIG_32, run, run_for};

pub const TOUR: &str = include_str!("tour.ll");

/// Checks the `%r` that some instructions compute.
#[track_caller]
fn check(ty: &str, instructions: &str, wanted: u64) {
    let text = format!("define {ty} @main() {{\n{instructions}\nret {ty} %r\n}}");
    assert_eq!(run(&text), wanted, "{instructions}");
}

#[test]
fn the_tour_runs_however_it_is_saved() {
    let saved_on_windows = format!("\u{feff}{}", TOUR.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(run(TOUR), 654_321);
    assert_eq!(run(&saved_on_windows), 654_321);
    assert_eq!(run(&TOUR.replace('\n', "\r")), 654_321);
}

#[test]
fn literals() {
    check("i8", "%r = add i8 -128, 255", 127);
    check("i64", "%r = add i64 18446744073709551615, -9223372036854775808", i64::MAX as u64);
    check("i64", "%a = lshr i136 -2, 100 %r = trunc i136 %a to i64", (1 << 36) - 1);
    check("i64", "%a = lshr i128 55340232221128654848, 64 %r = trunc i128 %a to i64", 3);
    check("i32", "%r = bitcast float 0x7FF4000020000000 to i32", 0x7fa0_0001);
    check("i32", "%r = bitcast float -1.500000e+00 to i32", 0xbfc0_0000);
    check("i32", "%r = bitcast <2 x i16> splat (i16 258) to i32", 0x0102_0102);
    check("i16", "%a = freeze <2 x i8> <i8 undef, i8 1> %r = bitcast <2 x i8> %a to i16", 0x100);
    check("i8", "%r = extractvalue [2 x i8] c\"\\\\\\41\", 1", 0x41);
}

#[test]
fn integer_intrinsics() {
    check("i8", "%r = call i8 @llvm.scmp.i8.i32(i32 -1, i32 1)", 0xff);
    check("i8", "%r = call i8 @llvm.ucmp.i8.i32(i32 -1, i32 1)", 1);
    check("i8", "%r = call i8 @llvm.ushl.sat.i8(i8 65, i8 2)", 0xff);
    check("i8", "%r = call i8 @llvm.sshl.sat.i8(i8 64, i8 1)", 0x7f);
    check("i8", "%r = call i8 @llvm.sshl.sat.i8(i8 -65, i8 1)", 0x80);
    check("i8", "%r = call i8 @llvm.sshl.sat.i8(i8 -3, i8 2)", 0xf4);
    check("i8", "%r = call i8 @llvm.fshl.i8(i8 1, i8 128, i8 9)", 3);
    check("i8", "%r = call i8 @llvm.fshr.i8(i8 1, i8 1, i8 1)", 0x80);
    check("i8", "%r = call i8 @llvm.ctlz.i8(i8 1, i1 true)", 7);
    check("i8", "%r = call i8 @llvm.fptosi.sat.i8.f32(float 512.0)", 127);
    check("i8", "%r = call i8 @llvm.vector.reduce.umax.v2i8(<2 x i8> <i8 -1, i8 1>)", 0xff);
    check(
        "i1",
        "%a = call {i8, i1} @llvm.umul.with.overflow.i8(i8 16, i8 16)\n%r = extractvalue {i8, i1} %a, 1",
        1,
    );
    check("i32", "%r = call i32 @llvm.objectsize.i32.p0(ptr null, i1 false, i1 true, i1 false)", 0xffff_ffff);
    check("ptr", "%r = call ptr @llvm.ptrmask.p0.i64(ptr inttoptr (i64 77 to ptr), i64 -16)", 64);
}

#[test]
fn float_intrinsics() {
    let check_double = |instructions, wanted: f64| check("double", instructions, wanted.to_bits());
    check_double("%r = frem fast double -7.5, 2.0", -1.5);
    check_double("%r = call double @llvm.round.f64(double 2.5)", 3.0);
    check_double("%r = call double @llvm.rint.f64(double 2.5)", 2.0);
    check_double("%r = call nnan double @llvm.fmuladd.f64(double 2.0, double 3.0, double 1.0)", 7.0);
    check_double("%r = call double @llvm.ldexp.f64.i32(double 3.0, i32 -1)", 1.5);
    check_double(
        "%r = call double @llvm.vector.reduce.fadd.v2f64(double 1.0, <2 x double> <double 1.0e30, double -1.0e30>)",
        0.0,
    );
    check_double(
        "%a = frem <2 x double> <double 1.0, double 8.0>, splat (double 3.0)\n%r = extractelement <2 x double> %a, i64 1",
        2.0,
    );
    check(
        "float",
        "%r = call float @llvm.powi.f32.i32(float -1.0, i32 16777217)",
        (-1.0_f32).to_bits().into(),
    );
    check("i32", "%r = call i32 @llvm.lround.i32.f64(double -2.5)", u64::from(-3_i32 as u32));
    check(
        "i32",
        "%a = call {double, i32} @llvm.frexp.f64.i32(double 8.0)\n%r = extractvalue {double, i32} %a, 1",
        4,
    );
}

#[test]
fn each_float_is_in_one_class() {
    // In the order of the mask's bits: two NaNs, then from negative infinity up.
    let floats: [u32; 10] = [
        0xff80_0001,
        0x7fc0_0000,
        0xff80_0000,
        0x8080_0000,
        0x807f_ffff,
        1 << 31,
        0,
        1,
        0x7f7f_ffff,
        0x7f80_0000,
    ];
    let lanes = floats.map(|bits| format!("i32 {bits}")).join(", ");
    for mask in (0..10).map(|bit| 1 << bit).chain([0, 0b10_0110_0100, 0x3ff]) {
        let instructions = format!(
            "%f = bitcast <10 x i32> <{lanes}> to <10 x float>
             %c = call <10 x i1> @llvm.is.fpclass.v10f32(<10 x float> %f, i32 {mask})
             %r = bitcast <10 x i1> %c to i10"
        );
        check("i10", &instructions, mask);
    }
}

#[test]
fn atomics() {
    let update = |operation: &str, wanted: f32| {
        let instructions = format!(
            "%p = alloca float store float 1.5, ptr %p
             %old = atomicrmw {operation} ptr %p, float 4.0 seq_cst
             %new = load float, ptr %p
             br label %end
             end: %kept = phi float [ %old, %0 ]
             %r = fmul float %kept, %new"
        );
        check("float", &instructions, (1.5 * wanted).to_bits().into());
    };
    update("fadd", 5.5);
    update("fmin", 1.5);
    update("xchg", 4.0);
    let exchange = "%p = alloca i8 store i8 1, ptr %p
        %a = cmpxchg weak ptr %p, i8 1, i8 -2 release acquire
        %b = atomicrmw max ptr %p, i8 5 monotonic
        %r = load i8, ptr %p";
    check("i8", exchange, 5);
}

#[test]
fn masked_accesses_leave_other_lanes_alone() {
    let instructions = "%p = alloca [2 x i8] store i16 513, ptr %p
        call void @llvm.masked.store.v4i8.p0(<4 x i8> splat (i8 9), ptr %p, i32 1, <4 x i1> <i1 0, i1 1, i1 0, i1 0>)
        %places = getelementptr i8, ptr %p, <4 x i64> <i64 1, i64 99999999, i64 0, i64 1>
        %v = call <4 x i8> @llvm.masked.gather.v4i8.v4p0(<4 x ptr> %places, <4 x i1> <i1 1, i1 0, i1 1, i1 0>, <4 x i8> splat (i8 7))
        %r = bitcast <4 x i8> %v to i32";
    check("i32", instructions, 0x0701_0709);
}

#[test]
fn empty_assembly_passes_tied_values_on() {
    check("i32", r#"%r = call i32 asm sideeffect "", "=r,r,0,~{memory}"(i32 1, i32 2)"#, 2);
    let through_memory = r#"%p = alloca i32
        call void asm "", "=*r|m,0"(ptr elementtype(i32) %p, i32 3)
        %r = load i32, ptr %p"#;
    check("i32", through_memory, 3);
}

#[test]
fn a_phi_takes_constant_expressions() {
    let text = "@g = global [8 x i8] zeroinitializer
        define i64 @main() {
          br label %end
        end:
          %a = phi i64 [ ptrtoint (ptr getelementptr (i8, ptr @g, i64 5) to i64), %0 ]
          %b = phi i64 [ ptrtoaddr (ptr @g to i64), %0 ]
          %r = sub i64 %a, %b
          ret i64 %r
        }";
    assert_eq!(run(text), 5);
}

#[test]
fn the_data_layout_places_fields_and_orders_bytes() {
    let read = |layout: &str, offset: u32| {
        let text = format!(
            "target datalayout = \"{layout}\"
             @g = global {{ i8, i64, i24, <8 x i1> }}
                  {{ i8 1, i64 2, i24 66051, <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0> }}
             define i8 @main() {{ %r = load i8, ptr getelementptr (i8, ptr @g, i32 {offset}) ret i8 %r }}"
        );
        run_for(&text, BIG_32)
    };
    assert_eq!([11, 12, 14, 16].map(|offset| read("E-p:32:32", offset)), [2, 1, 3, 0xc0]);
    assert_eq!([11, 15].map(|offset| read("E-p:32:32-i64:64", offset)), [0, 2]);
    assert_eq!(read("", 15), 2);
}

#[test]
fn aggregates_pass_through_memory_and_calls() {
    let text = "%s = type { i8, {}, i32 }
        define void @spoil(ptr byval(%s) align 4 %copy, ptr sret(%s) %out) {
          %v = load %s, ptr %copy
          store %s zeroinitializer, ptr %copy
          %w = select i1 false, %s poison, %s %v
          store %s %w, ptr %out
          ret void
        }
        define i32 @main() {
          %n = add i32 1, 1
          %p = alloca %s, i32 %n
          store %s { i8 1, {} {}, i32 21 }, ptr %p
          %q = getelementptr %s, ptr %p, i32 1
          call void @spoil(ptr byval(%s) align 4 %p, ptr sret(%s) %q)
          %pa = getelementptr %s, ptr %q, i8 -1, i32 2
          %pb = getelementptr i32, ptr %p, i32 3
          %a = load i32, ptr %pa
          %b = load i32, ptr %pb
          %r = add i32 %a, %b
          ret i32 %r
        }";
    assert_eq!(run(text), 42);
}

#[test]
fn variadic_calls() {
    let text = "define i64 @second(i32 %first, ...) {
          %list = alloca ptr
          call void @llvm.va_start.p0(ptr %list)
          %r = va_arg ptr %list, i64
          call void @llvm.va_end(ptr %list)
          ret i64 %r
        }
        define i64 @main() { %r = call i64 (i32, ...) @second(i32 1, i64 2) ret i64 %r }";
    assert_eq!(run(text), 2);
}
