//! Random calls in both directions between Sedge's code and a C compiler's.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use sedge::types::{I32, PTR};
use sedge::{Engine, Ptr, Signature, Target};

use super::cases::{Case, Sample, UNION_BYTE, define};

const EMULATED_CASES: u64 = 40;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const HOST_CASES: u64 = 400;

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[ignore = "needs cc"]
fn the_host_agrees_with_its_c_compiler() {
    let folder = tempfile::tempdir().unwrap();
    let cases: Vec<_> = (0..HOST_CASES).map(Case::for_host).collect();
    let watch = cfg_select! {
        target_arch = "x86_64" => include_str!("watch_x86_64.h"),
        _ => include_str!("watch_aarch64.h"),
    };
    let command = format!("{} -shared -fPIC", option_env!("SEDGE_TEST_CC").unwrap_or("cc"));
    let library = compile(&cases, watch, folder.path(), &command, "a.so");
    let library = std::ffi::CString::new(library.to_str().unwrap()).unwrap();
    // SAFETY: the library has no constructors, is never closed, and has this function.
    let entry = unsafe {
        let entry = libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_NOW), c"entry".as_ptr());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn(i32) -> u64>(entry)
    };
    check(&cases, &Engine::new(Target::HOST).unwrap(), |index| entry(index));
}

#[test]
#[ignore = "needs clang-19"]
fn emulated_targets_agree_with_clang() {
    let cases: Vec<_> = (0..EMULATED_CASES).map(Case::new).collect();
    for (target, command, file) in [
        (Target::Hexagon, "clang-19 --target=hexagon-unknown-elf -mcpu=hexagonv67 -G0 -fno-pic -c", "a.o"),
        (Target::XCore, "clang-19 --target=xcore -S", "a.s"),
        (Target::Ptx, "clang-19 --target=nvptx64 -march=sm_80 -S", "a.ptx"),
    ] {
        let (folder, engine) = (tempfile::tempdir().unwrap(), Engine::new(target).unwrap());
        let source =
            engine.read(compile(&cases, "#define WATCHED(function) function", folder.path(), command, file));
        let module = source.unwrap().import_process().define().unwrap();
        let entry = module.func::<fn(i32) -> Ptr<()>>("entry").unwrap();
        check(&cases, &engine, |index| entry.call(index).unwrap().address());
    }
}

/// `entry` gives the address of each case's callee, and then of its caller.
fn check(cases: &[Case], engine: &Engine, entry: impl Fn(i32) -> u64) {
    for (case, index) in cases.iter().zip(0..) {
        let context = format!("case {index}, {} on {}", case.call_signature(), engine.target());
        let results = case.caller(engine, |b| b.constant(PTR, entry(2 * index))).call(&case.args());
        assert_eq!(
            results.expect(&context),
            std::slice::from_ref(&case.result.value),
            "calling C in {context}"
        );

        // There clang passes a variadic struct field by field, which even its own `va_arg` misreads.
        if engine.target() == Target::Ptx && case.is_variadic() {
            continue;
        }
        let (callee, start) = (case.callee(engine), engine.declare::<fn() -> i32>("start"));
        define(&start, |b| {
            let caller = b.constant(PTR, entry(2 * index + 1));
            b.ret(b.call_indirect(&Signature::new([PTR], [I32]), caller, b.func_address(&callee)));
        });
        assert_eq!(start.call().expect(&context), 0, "called by C in {context}");
    }
}

/// The prelude defines `WATCHED`, which gives the address to call in place of a function.
fn compile(cases: &[Case], prelude: &str, folder: &Path, command: &str, output: &str) -> PathBuf {
    let mut text = format!("{prelude}\n");
    text.extend(cases.iter().zip(0..).map(|(case, number)| in_c(case, number)));
    let entries: String = (0..cases.len()).map(|seed| format!("callee{seed}, caller{seed}, ")).collect();
    writeln!(text, "static void *const entries[] = {{ {entries} }};").unwrap();
    text += "void *entry(int index) { return index % 2 ? entries[index] : WATCHED(entries[index]); }\n";
    std::fs::write(folder.join("a.c"), text).unwrap();
    let mut words = command.split(' ');
    let mut compiler = Command::new(words.next().unwrap());
    assert!(
        compiler
            .args(words)
            .args(["-O1", "a.c", "-o", output])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
    folder.join(output)
}

/// A callee that gives the result only if its arguments are right, and a caller that counts wrong fields.
fn in_c(case: &Case, number: u64) -> String {
    let type_of = |index: usize| format!("t{number}_{index}");
    let (count, result) = (case.params.len(), type_of(case.params.len()));
    let for_params = |range: std::ops::Range<usize>, separator, text: &dyn Fn(usize, &Sample) -> String| {
        range.map(|index| text(index, &case.params[index])).collect::<Vec<_>>().join(separator)
    };
    let types =
        for_params(0..count, "", &|at, it| format!("typedef {} {};\n", it.declaration.0, type_of(at)));
    let mut named = for_params(0..case.named, ", ", &|at, _| format!("{} p{at}", type_of(at)));
    let mut extra = String::new();
    if case.is_variadic() {
        named += ", ...";
        extra = format!("__builtin_va_list list; __builtin_va_start(list, p{});\n", case.named - 1);
        let take = |at, _: &Sample| format!("{0} p{at} = __builtin_va_arg(list, {0});\n", type_of(at));
        extra += &for_params(case.named..count, "", &take);
    }
    let checks = for_params(0..count, "", &|at, it| compare(&format!("p{at}"), it));
    let values = for_params(0..count, "", &|at, it| {
        format!("{} p{at};\n{}", type_of(at), fill(&format!("p{at}"), it))
    });
    let args = for_params(0..count, ", ", &|at, _| format!("p{at}"));
    let (declaration, filled, compared) =
        (&case.result.declaration.0, fill("r", &case.result), compare("r", &case.result));
    format!(
        "{types}typedef {declaration} {result};
        static {result} callee{number}({named}) {{
            int wrong = 0; {extra}{checks}{result} r; {filled}
            *(unsigned char *)&r ^= wrong != 0;
            return r;
        }}
        static int caller{number}({result} (*callee)({named})) {{
            int wrong = 0; {values}{result} r = WATCHED(callee)({args}); {compared}
            return wrong;
        }}\n"
    )
}

fn fill(name: &str, sample: &Sample) -> String {
    sample.leaves.iter().map(|(path, value)| format!("{} = {value};\n", place(name, path))).collect()
}

fn compare(name: &str, sample: &Sample) -> String {
    sample
        .leaves
        .iter()
        .map(|(path, value)| format!("wrong += {} != {value};\n", place(name, path)))
        .collect()
}

fn place(name: &str, path: &str) -> String {
    match path.split_once(UNION_BYTE) {
        Some((union, index)) => format!("((char *)&{name}{union})[{index}]"),
        None => format!("{name}{path}"),
    }
}
