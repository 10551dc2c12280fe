//! Modules that are read from text.

use std::num::NonZero;
use std::sync::mpsc;

use sedge::{Engine, Error, Language, Mut, Options, Target};

use crate::{assert_fails, engines, parse};

const SCALE: &str = "\
import func @factor() -> i8
func @scale(%x: i8) -> i8 {
    %factor = call @factor()
    %y = mul i8 %x, %factor
    ret %y
}
local func @hidden(%p: ptr) {
    ret
}
func @ignore(%p: ptr) {
    ret
}
const @bytes = [i8 1]
";

#[test]
fn a_function_outlives_its_module_and_reaches_its_imports() {
    for engine in engines() {
        let module = parse(&engine, SCALE).import(&engine.import("factor", || -3_i8)).define().unwrap();
        let scale = module.func::<fn(i8) -> i8>("scale").unwrap();
        drop((module, engine));
        assert_eq!(scale.call(5).unwrap(), -15);
    }
}

#[test]
fn a_lookup_checks_what_it_finds() {
    for engine in engines() {
        let module = parse(&engine, SCALE).import(&engine.import("factor", || 1_i8)).define().unwrap();
        let mismatch = "test.sir:2:6: error: @scale has the signature (i8) -> i8, not (i16) -> i8";
        assert_fails(module.func::<fn(i16) -> i8>("scale"), mismatch);
        assert_fails(module.func::<fn(Mut<u8>)>("ignore"), "takes a bare pointer");
        assert_fails(module.func_dyn("hidden"), "@hidden is not exported");
        assert_fails(module.func_dyn("bytes"), "@bytes is not a function");
    }
}

#[test]
fn an_import_must_be_given_and_must_match() {
    for engine in engines() {
        assert_fails(parse(&engine, SCALE).define(), "test.sir:1:13: error: unknown symbol @factor");
        assert_fails(parse(&engine, SCALE).import(&engine.import("factor", || 1_i32)).define(), "() -> i32");
        let stranger = engines().next().unwrap().import("factor", || 1_i8);
        assert_fails(parse(&engine, SCALE).import(&stranger).define(), "another engine");
        assert_fails(parse(&engine, "import func @sin(i64) -> i64").import_math().define(), "(f64) -> f64");
    }
}

#[test]
fn an_error_shows_its_line_and_the_definition_behind_it() {
    let text =
        "func @f(%a: i32, %b: i64) -> i32 {\n    %p = mul i64 %b, %b\n    %r = sub i32 %a, %p\n    ret %r\n}";
    let Err(Error::Invalid(fault)) = engines().next().unwrap().parse(Language::Sir, "f.sir", text) else {
        panic!()
    };
    let (location, shown) = (fault.location().unwrap(), fault.to_string());
    assert_eq!((location.file(), location.line(), location.column()), ("f.sir", 3, 22));
    assert!(
        shown.contains("\n    %r = sub i32 %a, %p\n                     ^^\nf.sir:2:5: note: "),
        "{shown}"
    );
}

#[test]
fn constructors_run_first_and_destructors_with_the_last_handle() {
    let hook = |name, event| format!("func @{name}() {{\n call @log({event})\n ret\n}}\n");
    let hooks = [hook("start", 1), hook("work", 2), hook("stop", 3)].concat();
    let text = format!("import func @log(i32)\n{hooks}constructor @start\ndestructor @stop\n");
    for engine in engines() {
        let (sender, events) = mpsc::channel();
        let log = engine.import("log", move |event: i32| sender.send(event));
        let work = parse(&engine, &text).import(&log).define().unwrap().func::<fn()>("work").unwrap();
        drop(log);
        work.call().unwrap();
        assert_eq!(events.try_iter().collect::<Vec<_>>(), [1, 2]);
        drop(work);
        assert_eq!(events.try_iter().collect::<Vec<_>>(), [3]);
    }
}

#[test]
fn llvm_text_is_read_too() {
    let text = "define signext i8 @negate(i8 signext %x) {\n  %y = sub i8 0, %x\n  ret i8 %y\n}\n";
    for engine in engines() {
        let module = engine.parse(Language::Llvm, "negate.ll", text).unwrap().define().unwrap();
        assert_eq!(module.func::<fn(i8) -> i8>("negate").unwrap().call(-5).unwrap(), 5);
        assert_eq!(module.func::<fn(u8) -> u8>("negate").unwrap().call(251).unwrap(), 5);
    }
}

#[test]
fn a_missing_file_is_named() {
    assert_fails(engines().next().unwrap().load("absent.sir"), "cannot read absent.sir");
}

fn large_module(instruction: &str) -> String {
    let body: String = (0..100).map(|n| format!(" %v{} = {instruction} i64 %v{n}, %v0\n", n + 1)).collect();
    (0..90).map(|n| format!("func @f{n}(%v0: i64) -> i64 {{\n{body} ret %v{}\n}}\n", n + 10)).collect()
}

#[test]
fn threads_change_neither_the_code_nor_the_first_error() {
    let [one, four] = [1, 4].map(|threads| {
        let options = Options::default().threads(NonZero::new(threads).unwrap());
        let engine = Engine::with_options(Target::X86_64, options).unwrap();
        assert_fails(engine.parse(Language::Sir, "test.sir", large_module("fadd")), "test.sir:2:");
        let object = parse(&engine, &large_module("mul")).to_object().unwrap();
        assert_eq!(engine.stats().ir_instructions, 90 * 101);
        object
    });
    assert!(one == four);
}

#[test]
fn an_error_has_the_same_place_with_any_line_ends() {
    let engine = Engine::new(Target::HOST).unwrap();
    for line_end in ["\n", "\r\n", "\r"] {
        let text = ["; A comment.", "func @f() {", "  nonsense", "}"].join(line_end);
        assert_fails(engine.parse(Language::Sir, "a.sir", text), "a.sir:3:3: error");
    }
}

#[test]
fn a_source_lists_its_symbols_and_gives_up_a_part() {
    let text = "import func @sin(f64) -> f64\r
data @count = [i32 1]\r
local func @fail() {\r
    trap 1\r
}\r
func @f(%x: i32) -> i32 {\r
    call @fail() !99\r
    call @g()\r
    ret %x\r
}\r
func @g() {\r
    ret\r
}";
    let engine = Engine::new(Target::HOST).unwrap();
    let shown = |symbols: &mut dyn Iterator<Item = (&str, Option<sedge::Signature>)>| -> Vec<_> {
        symbols.map(|(name, it)| name.to_owned() + &it.map_or(String::new(), |it| it.to_string())).collect()
    };
    let mut source = parse(&engine, text);
    assert_eq!(shown(&mut source.imports()), ["sin(f64) -> f64"]);
    assert_eq!(shown(&mut source.exports()), ["count", "f(i32) -> i32", "g()"]);
    assert_fails(source.extract("sin"), "@sin is not defined by the module");

    let mut part = source.mark_lines().extract("f").unwrap();
    assert_eq!([shown(&mut part.imports()), shown(&mut part.exports())], [["g()"], ["f(i32) -> i32"]]);
    assert!(part.to_ir().contains("call @fail() !99"));
    let module = part.import(&engine.import("g", || ())).define().unwrap();
    let outcome = module.func::<fn(i32) -> i32>("f").unwrap().call(0);
    assert!(matches!(outcome, Err(sedge::Error::Trap(trap)) if trap.position() == Some(4)));
}
