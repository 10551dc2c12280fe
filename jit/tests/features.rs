//! What a Cargo feature adds works if it is on, and is refused by that feature's name if it is off.

use sedge::{Engine, Error, Language, Options, Target};

const SIR: &str = "func @next(%x: i32) -> i32 {\n %y = add i32 %x, 1\n ret %y\n}";
const LLVM: &str = "define i32 @next(i32 %x) {\n %y = add i32 %x, 1\n ret i32 %y\n}";

#[track_caller]
fn check<T>(feature: &str, is_on: bool, outcome: Result<T, Error>) {
    match outcome {
        Ok(_) => assert!(is_on, "it works without `{feature}`"),
        Err(error) if is_on => panic!("{error}"),
        Err(error) => assert!(error.to_string().contains(&format!("feature `{feature}`")), "{error}"),
    }
}

fn compile_and_call(target: Target, options: Options, language: Language, text: &str) -> Result<(), Error> {
    let source = Engine::with_options(target, options)?.parse(language, "next", text)?;
    if target.can_run() {
        assert_eq!(source.define()?.func::<fn(u32) -> u32>("next")?.call(41)?, 42);
    }
    Ok(())
}

#[test]
fn each_target_is_a_feature_but_the_host_needs_none() {
    for (target, is_on) in [
        (Target::X86_64, cfg!(any(feature = "x86_64", target_arch = "x86_64"))),
        (Target::AArch64, cfg!(any(feature = "aarch64", target_arch = "aarch64"))),
        (Target::Interpreter, cfg!(feature = "interpreter")),
        (Target::Hexagon, cfg!(feature = "hexagon")),
        (Target::XCore, cfg!(feature = "xcore")),
        (Target::Spu, cfg!(feature = "spu")),
        (Target::Ptx, cfg!(feature = "ptx")),
    ] {
        check(&target.to_string(), is_on, compile_and_call(target, Options::default(), Language::Sir, SIR));
    }
}

#[test]
fn reading_llvm_is_a_feature() {
    let outcome = compile_and_call(Target::HOST, Options::default(), Language::Llvm, LLVM);
    check("llvm", cfg!(feature = "llvm"), outcome);
}

#[test]
fn telling_tools_is_a_feature() {
    for options in [Options::default().unwind_tables(true), Options::default().gdb(true)] {
        let outcome = compile_and_call(Target::HOST, options, Language::Sir, SIR);
        check("debug-info", cfg!(feature = "debug-info"), outcome);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn writing_code_out_is_a_feature() -> Result<(), Error> {
    let source = Engine::new(Target::HOST)?.parse(Language::Sir, "next", SIR)?;
    for outcome in [source.to_dag(), source.to_graphviz(), source.to_assembly()] {
        check("output", cfg!(feature = "output"), outcome);
    }
    check("output", cfg!(feature = "output"), source.to_object());
    Ok(())
}
