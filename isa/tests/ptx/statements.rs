//! Functions, their statements and the operands of instructions.

use sedge_isa::ptx::syntax::{Constant, Instruction, Linkage, Operand, Position, Statement};
use sedge_isa::ptx::{Space, Type, parse};

use crate::module;

fn body(text: &str) -> Vec<Statement<'static>> {
    module(&format!(".entry k() {{{text}}}")).functions.remove(0).body.unwrap()
}

fn instructions(text: &str) -> Vec<Instruction<'static>> {
    let instruction = |statement| if let Statement::Instruction(it) = statement { Some(it) } else { None };
    body(text).into_iter().filter_map(instruction).collect()
}

/// Says what kind each part is, and leaves out where it was.
fn describe(operand: &Operand<'_>) -> String {
    let all = |operands: &[Operand<'_>]| operands.iter().map(describe).collect::<Vec<_>>().join(" ");
    match operand {
        Operand::Sink => "sink".to_owned(),
        Operand::Constant(constant) => format!("{constant:?}"),
        Operand::Name(name) => name.text.to_owned(),
        Operand::Not(name) => format!("not({})", name.text),
        Operand::Component(name, component) => format!("component({} {component})", name.text),
        Operand::Offset(name, offset) => format!("offset({} {offset})", name.text),
        Operand::Element(name, index) => format!("element({} {index})", name.text),
        Operand::Address(base, offset) => format!("address({} {offset})", base.map_or("none", |it| it.text)),
        Operand::Vector(elements) => format!("vector({})", all(elements)),
        Operand::List(elements) => format!("list({})", all(elements)),
        Operand::Pair(pair) => format!("pair({})", all(&pair[..])),
    }
}

#[test]
fn operands() {
    for (text, expected) in [
        ("mov low, $str$1, _$_str, %alu_s32_7", "low $str$1 _$_str %alu_s32_7"),
        ("ld {%r1, _}, [a]", "vector(%r1 sink) address(a 0)"),
        ("ld { %r1 }, [ %rd1 + 0 ]", "vector(%r1) address(%rd1 0)"),
        (
            "st [sym+8], [reg+-4], [reg-4], [0x100]",
            "address(sym 8) address(reg -4) address(reg -4) address(none 256)",
        ),
        ("setp p|q, a, !c", "pair(p q) a not(c)"),
        ("mov %tid.x, local0[2], table+4*2", "component(%tid x) element(local0 2) offset(table 8)"),
        ("mov WARP_SZ, -858993459, !0", "Integer(32) Integer(-858993459) Integer(1)"),
        ("mov 0f3F800000, 0dC004000000000000, 1.5e-1", "Single(1.0) Double(-2.5) Double(0.15)"),
        ("call (ret), %rd7, (a0, a1), sig", "list(ret) %rd7 list(a0 a1) sig"),
        ("call max, ()", "max list()"),
    ] {
        let operands = instructions(&format!("{text};")).remove(0).operands.unwrap();
        assert_eq!(operands.iter().map(describe).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn constant_expressions() {
    for (text, expected) in [
        ("0x1F + 017 + 0b11 + 2U", 51),
        ("1 + 2 * 3 - 8 / 2", 3),
        ("(1 << 4 | 3) ^ 1 & 3", 18),
        ("-7 / 2", -3),
        ("-8 >> 1", -4),
        ("(.u64) -8 >> 61", 7),
        ("-1 < 1", 1),
        ("-1 < 1U", 0),
        ("~0", -1),
        ("0 ? 1 : 2 > 1 && 1.5 < 2.0 ? 4 : 5", 4),
        ("0xFFFFFFFFFFFFFFFF", -1),
    ] {
        let operands = instructions(&format!("mov a, {text};")).remove(0).operands.unwrap();
        assert_eq!(operands[1], Operand::Constant(Constant::Integer(expected)), "{text}");
    }
}

#[test]
fn guards_and_modifiers() {
    let [copy, branch] = &instructions("@!p cp.async.shared::cta.L2::128B [a];@%p1 bra.uni L;")[..] else {
        panic!()
    };
    assert_eq!((copy.mnemonic, &copy.modifiers[..]), ("cp", &["async", "shared::cta", "L2::128B"][..]));
    assert_eq!([copy, branch].map(|it| describe(it.guard.as_ref().unwrap())), ["not(p)", "%p1"]);
}

#[test]
fn statements_span_and_share_lines() {
    let text = "a; /* one\ntwo */ b\n x,\n y; c; // d;\n{add.f16x2 %r4,%r1,%r2;\n}.pragma \"nounroll\";e;";
    let found: Vec<_> = instructions(text).iter().map(|it| (it.mnemonic, it.span.line)).collect();
    assert_eq!(found, [("a", 2), ("b", 3), ("c", 5), ("add", 6), ("e", 7)]);
}

#[test]
fn scopes_labels_and_declarations() {
    use Statement::*;
    let text = "{ .reg .b32 %r<9>, low; $L__BB0_2: sig: .callprototype (.param .b32 _) _ (.param .b8 _[16]);
                list: .branchtargets a, b; }";
    let [
        OpenScope,
        Variable(numbered),
        Variable(low),
        Label(label),
        BranchTargets { labels, .. },
        CloseScope,
    ] = &body(text)[..]
    else {
        panic!()
    };
    assert_eq!((numbered.name.text, numbered.count, numbered.space), ("%r", Some(9), Space::Register));
    assert_eq!((low.count, low.ty, label.text, labels.len()), (None, Type::B32, "$L__BB0_2", 2));
}

#[test]
fn debug_data() {
    let module = module(
        r#".entry k() { .loc 2 216 16, function_name $L__info_string0+4, inlined_at 1 12 27
           ret; }
           .file 1 "C:\\größe.cu", 1700000000, 120
           .file 2 "/usr/include" "a.h"
           .section .debug_str { $L__info_string0: .b8 95,90
           .b32 .debug_abbrev+4 }"#,
    );
    let [Statement::Position(position), Statement::Instruction(_)] =
        module.functions[0].body.as_deref().unwrap()
    else {
        panic!()
    };
    assert_eq!(*position, Position { file: 2, line: 216, column: 16 });
    assert_eq!(module.files, [(1, r"C:\größe.cu".to_owned()), (2, "/usr/include/a.h".to_owned())]);
}

#[test]
fn signatures() {
    let module = module(
        ".extern .func (.param .b32 status) vprintf(.param .b64 a, .param .b64 b);
         .weak .func (.reg .u32 a, .reg .u32 b) max .noreturn {}
         .visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 16 .b8 s[24])
         .maxntid 128, 2 .reqntid 64 .minnctapersm 2 {}
         .alias min, max;",
    );
    let [print, max, kernel] = &module.functions[..] else { panic!() };
    assert_eq!((print.linkage, print.body.is_none(), print.parameters.len()), (Linkage::External, true, 2));
    assert_eq!((max.linkage, max.is_kernel, max.results.len()), (Linkage::Weak, false, 2));
    assert_eq!((kernel.largest_block, kernel.required_block), (Some([128, 2, 1]), Some([64, 1, 1])));
    assert_eq!(
        kernel.parameters.iter().map(|it| (it.bytes, it.align)).collect::<Vec<_>>(),
        [(8, 8), (24, 16)]
    );
    assert_eq!((module.aliases[0].0.text, module.aliases[0].1.text), ("min", "max"));
}

#[test]
fn operands_of_a_new_form_spoil_one_instruction() {
    let found = instructions("tex.1d.v4.f32.s32 {a, b, c, d}, [image, {x}]; ret;");
    assert_eq!(found[0].operands.as_ref().unwrap_err().message, "expected `]`, found `,`");
    assert_eq!((found[1].mnemonic, found[1].operands.is_ok()), ("ret", true));
}

#[test]
fn files_as_other_systems_save_them() {
    let clean = ".version 7.8\n.entry größe()\n{\n ret; // done\n}\n";
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        format!("\u{feff}{clean}"),
        format!("{clean}\0"),
    ];
    for text in variants.iter().map(String::as_str).chain([clean, clean.trim_end()]) {
        let function = parse(text).unwrap().functions.remove(0);
        let [Statement::Instruction(only)] = function.body.as_deref().unwrap() else { panic!() };
        assert_eq!((function.name.text, &text[only.span.range()], only.span.line), ("größe", "ret;", 4));
    }
}
