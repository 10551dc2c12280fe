//! Texts that are refused, each with the place and the cause.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use sedge_ir::verify::verify_module;
use sedge_ir::{DataLayout, Error, llvm};

use crate::programs::TOUR;

fn refusal(text: &str) -> Error {
    llvm::import(text, DataLayout::LITTLE_64).expect_err(text)
}

/// `^` marks where the error is, and is not part of the text.
#[track_caller]
pub fn check(marked: &str, cause: &str) {
    let error = refusal(&marked.replace('^', ""));
    assert!(error.cause.contains(cause), "{marked}: {error}");
    assert_eq!(Some(error.text_offset as usize), marked.find('^'), "{marked}: {error}");
}

#[track_caller]
fn check_body(instructions: &str, cause: &str) {
    check(&format!("define void @f(i32 %x, ptr %p) {{\n{instructions}\nret void\n}}"), cause);
}

#[test]
fn unsupported_constructs() {
    check_body("%a = load ^ppc_fp128, ptr %p", "ppc_fp128 is not supported");
    check_body("%a = load ^x86_fp80, ptr %p", "x86_fp80 is not supported");
    check_body("%a = sitofp i32 %x to ^half", "half is not supported");
    check_body("%a = load ^<vscale x 4 x i32>, ptr %p", "scalable vector");
    check_body("%a = zext i32 %x to ^i2048", "more than 1024 bits");
    check_body("^invoke void @f() to label %a unwind label %b", "`invoke` is not supported");
    check_body("call void ^asm \"nop\", \"\"()", "inline assembly");
    check_body("call ^x86_stdcallcc void %p()", "calling convention `x86_stdcallcc`");
    check_body("call void %p(ptr ^inalloca(i8) %p)", "`inalloca`");
    check_body("call void %p() ^[ \"deopt\"() ]", "operand bundle");
    check_body("call void ^@llvm.memcpy.element.unordered.atomic.p0()", "is not supported");
    check_body("call void ^@llvm.hexagon.V6.vhist()", "is not supported");
    check_body("call void ^@llvm.xcore.clre()", "is not supported");
    check_body("^%a = call ptr @llvm.frameaddress.p0(i32 1)", "a depth other than 0");
    check_body("^%a = call ptr @llvm.returnaddress(i32 %x)", "a depth other than 0");
    check_body("^call void @llvm.eh.return.i64(i64 0, ptr %p)", "not an i32");
    check_body("^%a = load atomic i128, ptr %p acquire, align 16", "an atomic i128");
    check("@a = ^thread_local global i32 0", "`thread_local` is not supported");
    check("@a = external ^thread_local global i32\n@b = global ptr @a", "`thread_local`");
    check("@a = ^ifunc void (), ptr @b", "`ifunc`");
    check("@a = global ptr null, ^section \".init_array\"", ".init_array");
    check("@a = global i8 ^ptrtoint (ptr @a to i8)", "this constant");
    check("^module asm \"nop\"", "assembly");
    check("define ^fp128 @f() { unreachable }", "fp128 is not supported");
    check("^target datalayout = \"e-p:32:32\"", "32-bit little-endian");
    check("^target datalayout = \"E\"", "64-bit big-endian");
}

#[test]
fn syntax_and_type_errors() {
    check_body("%a = add i32 %x ^%x", "expected `,`");
    check_body("%a = ^plus i32 %x, %x", "expected an instruction, but found `plus`");
    check_body("%a = add i64 ^%x, 1", "%x is used as i64, but is i32");
    check_body("%a = add i64 ^%b, 1\n%b = add i32 1, 1", "%b is used as i64, but is i32");
    check_body("^%a = fadd i32 %x, %x", "needs floats");
    check_body("%a = add i8 ^256, 1", "not a number of type i8");
    check_body("%a = fadd float ^0.1, 1.0", "not a number of type float");
    check_body("%a = add i128 ^-170141183460469231731687303715884105729, 1", "not a number");
    check_body("%a = extractvalue { i8 } undef, ^1", "has no member 1");
    check_body("^%a = store i32 %x, ptr %p", "no result");
    check_body("br label ^%x", "%x is used as a label");
    check_body("ret ^i32 %x", "expected void, but found i32");
    check_body("^musttail call void %p()\nfence acquire", "musttail");
    check("@a = global [2 x i8] ^[i8 1]", "too few");
    check("@a = global [2 x i8] ^c\"abc\"", "expected [2 x i8], but found [3 x i8]");
    check("@a = global i8 0, section ^\"open", "never ends");
    check("define void @f() { ret void^", "the end of the text");
}

#[test]
fn undefined_and_repeated_names() {
    check_body("%a = add i32 ^%nothing, 1", "%nothing is not defined");
    check_body("%a = add i32 ^%4000000000, 1", "%4000000000 is not defined");
    check_body("br label ^%nowhere", "%nowhere is not defined");
    check_body("call void ^@g()", "@g is not defined");
    check_body("^%x = add i32 1, 1", "%x is defined twice");
    check_body("store ptr blockaddress(@f, ^%a), ptr %p", "@f has no block %a");
    check("%a = type { ^%b }", "%b is not defined");
    check("%a = type {}\n^%a = type {}", "defined twice");
    check("@a = global i8 0\ndeclare void ^@a()", "@a is defined twice");
    check("^@a = alias i8, ptr @a", "leads to itself");
    assert_eq!(refusal("@a = global i8 0 @a = global i8 0").note, Some((0, "first here".into())));
}

#[test]
fn instructions_that_only_rename_must_dominate_their_uses() {
    let check_uses = |instructions: &str| check_body(instructions, "does not dominate this use");
    check_uses("%a = freeze i8 ^%a");
    check_uses("store i8 0, ptr ^%a\n%a = alloca i8");
    check_uses("%a = freeze i8 ^%b\n%b = freeze i8 %a");
    let definitions = [
        ("bitcast i32 %x to i32", "i32"),
        ("getelementptr i8, ptr %p, i32 0", "ptr"),
        ("insertvalue { i32 } undef, i32 7, 0", "{ i32 }"),
    ];
    for (definition, ty) in definitions {
        let diamond = format!("br i1 true, label %a, label %b\na: %7 = {definition}\nbr label %b\nb:");
        check_uses(&format!("{diamond} %v = freeze {ty} ^%7"));
        check_uses(&format!("{diamond} %v = phi {ty} [ %7, %a ], [ ^%7, %0 ]"));
    }
    let unreached = "define void @f() { ret void\na: %v = freeze i8 %v\n%w = add i8 %v, 1\nbr label %a }";
    let module = llvm::import(unreached, DataLayout::LITTLE_64).unwrap();
    verify_module(&module, DataLayout::LITTLE_64).unwrap();
}

#[test]
fn what_shares_a_line_with_something_skipped_is_read() {
    for skipped in ["!0 = !{}", "$c = comdat any", "!1 = distinct !DIFile(filename: \")\")"] {
        check(&format!("{skipped} define void @f() {{ ret ^i8 0 }}"), "expected void");
    }
    check_body("call void %p() nounwind ^1", "expected an attribute");
}

#[test]
fn phis_match_their_edges() {
    check_body("^br label %a\na: %v = phi i8 [ 1, %b ]\nret void\nb:", "no value for %0");
    check_body("br label %a\na: %v = phi i8 [ 1, %0 ], [ ^2, %a ]", "does not lead to it");
    check_body("br label %a\na: %v = phi i8 [ 1, %0 ], [ ^2, %0 ]", "two different values");
    check_body("br label %a\na: fence acquire\n^%v = phi i8 [ 1, %0 ]", "start of a block");
    check_body("^br label %0", "entry block");
}

#[test]
fn limits() {
    check_body("%a = load ^[1025 x i8], ptr %p", "more than 1024 parts");
    check("%a = type { %a }\n@g = global ^%a undef", "contains itself");
    check("@g = global ^[9999999999 x [9999999999 x i8]] undef", "too large");
    for opening in ["[1 x ", "void (", "ptr getelementptr (i8, "] {
        let cause = refusal(&format!("@g = global {}", opening.repeat(100_000))).cause;
        assert!(cause.contains("more than 64 deep"), "{cause}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each edit copies one token of the tour over another, or cuts the text short.
    #[test]
    fn a_damaged_text_is_imported_or_refused_at_a_place_in_it(
        edits in prop::collection::vec(any::<(Index, Index)>(), 1..3),
        end in prop::option::weighted(0.1, any::<Index>()),
    ) {
        let mut tokens: Vec<_> = TOUR.split_inclusive([' ', '\n', '(', ',']).collect();
        for (to, from) in edits {
            *to.get_mut(&mut tokens) = *from.get(&tokens);
        }
        tokens.truncate(end.map_or(tokens.len(), |end| end.index(tokens.len())));
        let text = tokens.concat();
        let layout = DataLayout::LITTLE_64;
        if let Err(error) = llvm::import(&text, layout).and_then(|module| verify_module(&module, layout)) {
            prop_assert!(text.is_char_boundary(error.text_offset as usize));
        }
    }
}
