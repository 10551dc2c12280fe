//! Kernels, address spaces, load hints and inline assembly, in the text form and the verifier.

use sedge_ir::text::print;
use sedge_ir::verify::verify_safe;
use sedge_ir::{AssemblyPiece, assembly_pieces};

use crate::{assert_refused, function_with, load};

#[test]
fn the_text_comes_back_as_it_was() {
    let text = r#"version 1

local data @tile space 3 align 4 = [zeros 64]
alias @half space 3 = @tile+32
import data @dynamic space 3

func @k(%0: ptr1, %1: f32) kernel {
    %2 = load f32 %0, align 4, readonly
    %3 = load f32 %0, align 4, uniform
    %4 = fmuladd f32 %1, %2, %3
    store f32 %4, ptr3 @tile+4, align 4
    %5 = spacecast ptr3 @dynamic to ptr
    %6, %7 = asm "{ op $0|$1, [$2], $3;\n$$L: }"(%5, i16 7) -> (i32, i1)
    ret
}
"#;
    assert_eq!(print(&load(text).unwrap()), text);
    assert_eq!(print(&load(&text.replace("ptr3 @tile+4", "@tile+4")).unwrap()), text);
}

#[test]
fn misuse_is_refused() {
    for (instruction, cause) in [
        ("spacecast ptr %p to ptr", "cannot turn ptr into ptr"),
        ("spacecast ptr1 null to ptr3", "cannot turn ptr1 into ptr3"),
        ("spacecast i32 %a to ptr3", "cannot turn"),
        ("fmuladd i32 %a, %a, %a", "needs a float"),
        ("load i32 %p, volatile, readonly", "takes no hint"),
        ("store i32 %a, %p, uniform", "only a load"),
        ("load i32 ptr3 @f", "as ptr3, but it is a ptr"),
        ("call () kernel %p()", "can only be launched"),
        ("asm \"op $0, $2;\"(%a) -> i32", "names $2, but has 2"),
        ("asm \"bra $L;\"()", "a dollar is written `$$`"),
    ] {
        assert_refused(&function_with(&format!("^{instruction}\nret")), cause);
    }
    assert_refused("import func ^@k() -> i32 kernel", "cannot have results");
    assert_refused("import func ^@k(i32, ...) kernel", "cannot be variadic");
    assert_refused("import func ^@f space 1 ()", "cannot be in space 1");
    assert_refused("data @d space 3 = [i8 0]\nalias ^@a = @d", "in space 3");
}

#[test]
fn assembly_is_unsafe() {
    let module = load(&function_with("asm \"exit;\"()\nret")).unwrap();
    let error = verify_safe(&module, module.definitions().next().unwrap()).unwrap_err();
    assert!(error.cause.contains("is inline assembly"), "{error}");
}

#[test]
fn dollars_part_the_text_of_assembly() {
    use AssemblyPiece::*;
    let pieces: Vec<_> = assembly_pieces("a$12,${3}4$$5${6$").collect();
    assert_eq!(
        pieces,
        [
            Text("a"),
            Operand(12),
            Text(","),
            Operand(3),
            Text("4"),
            Text("$"),
            Text("5"),
            Stray,
            Text("{6"),
            Stray
        ]
    );
}
