//! `sedge test`.

use std::env;

use sedge::{FileTests, Options, Target};

use crate::{Folder, command_for};

const FUNCTIONS: &str = "
func @imul(%a: i32, %b: i32) -> i32 {
    %q = udiv i32 %a, %b
    ret %q
}
func @negate(%x: <2 x f32>) -> <2 x f32> {
    %y = fneg <2 x f32> %x
    ret %y
}
func @product(%a: i32, %b: i32) -> i32 {
    %p = mul i32 %a, %b
    ret %p
}
";

#[test]
fn a_file_as_windows_saves_it_passes() {
    let directives = "; run: @negate(<nan, 0.0>) == <nan, -0.0>\n;\trun: @imul(1, 0) traps division_by_zero";
    let folder = Folder::with("é.sir", format!("\u{feff}{directives}{FUNCTIONS}").replace('\n', "\r\n"));
    folder.run("sedge test --target interpreter .").prints(0, "1 passed, 0 failed\n");
}

#[test]
fn a_search_covers_the_next_function_or_else_the_file() {
    let folder = Folder::with("a.sir", format!("; reject x86_64: imul{FUNCTIONS}; expect x86_64: imul"));
    folder.run("sedge test .").prints(0, "1 passed, 0 failed\n");
}

#[test]
fn every_directive_can_fail() {
    for (directive, complaint) in [
        ("; run: @imul(7, 2) == 4", "expected 4, found 3"),
        ("; run: @imul(7, 0) == 4", "found trap: division by zero"),
        ("; run: @imul(7, 1) traps division_by_zero", "found 7"),
        ("; run: @imul(7, 0) traps user 1", "expected trap: user code 1"),
        ("; run: @negate(<1.0, 0.0>) == <-1.0, 0.0>", "found <-1.0, -0.0>"),
        ("; run: @negate(<1.0, 1.0>) == <nan, -1.0>", "expected <nan, -1.0>"),
        ("; run: @imul(7, 2)", "has 1 result,"),
        ("; run: @imul(7) == 3", "has 2 arguments"),
        ("; run: @imul(7, x) == 3", "`x` is not a value of type i32"),
        ("; run: @absent()", "@absent is not exported"),
        ("; run: @imul(7, 2) = 3", "expected `== RESULTS`"),
        ("; run @imul(7, 2) == 3", "needs a colon"),
        ("; rnu: @imul(7, 2) == 3", "unknown directive"),
        ("; expect x86_64: imul", "is not in the assembly"),
        ("; reject x86_64: div", "is in the assembly"),
        ("; expect vax: div", "no target `vax`"),
        ("; targets: vax", "none of the targets"),
        ("; error: anything", "it was accepted"),
        ("; error: something else\nnonsense", "expected an error with `something else`"),
        ("data @d = [i32 1] ; run: @imul(7, 2) == 4", "a line of its own"),
        ("; Only a comment.", "checks nothing"),
    ] {
        let ran = Folder::with("a.sir", format!("{directive}{FUNCTIONS}")).run("sedge test a.sir");
        let is_reported = ran.stdout.starts_with("FAILED a.sir")
            && ran.stdout.contains("\na.sir:1: ")
            && ran.stdout.contains(complaint);
        assert!(
            ran.status == Some(1) && is_reported && ran.stdout.contains("\n0 passed, "),
            "{directive}: {ran:#?}"
        );
    }
}

#[test]
fn tests_are_listed_and_chosen_by_name() {
    let folder = Folder::with("a.sir", format!("; run: @imul(7, 2) == 3\n; verify{FUNCTIONS}"));
    folder.write("b.sir", format!("; run: @imul(7, 2) == 4\n; expect xcore: divu{FUNCTIONS}"));
    let names = "a.sir::xcore\na.sir::xcore::verify\na.sir::xcore::verify::optimized\n\
                 b.sir::xcore\nb.sir::xcore::assembly\n";
    folder.run("sedge test --list --target xcore .").prints(0, names);
    folder.run("sedge test --filter a.sir::xcore .").prints(0, "3 passed, 0 failed\n");
    folder.run("sedge test --filter vax .").prints(125, "").complains("no test has `vax` in its name");
    folder.write("c.sir", format!("; targets: xcore\n; run: @imul(7, 2) == 3{FUNCTIONS}"));
    folder
        .run("sedge test --target spu c.sir")
        .prints(125, "")
        .complains("no test that this machine can run");
}

#[test]
fn a_data_layout_chooses_the_targets() {
    let file =
        |layout| format!("target datalayout = \"{layout}\"\n; run: @f()\ndefine void @f() {{\n ret void\n}}");
    let folder = Folder::with("big.ll", file("E-p:32:32"));
    let listed = folder.run("sedge test --list big.ll").stdout;
    assert!(listed.contains("::spu") && !listed.contains("::xcore") && !listed.contains("::ptx"), "{listed}");
    assert_eq!(folder.run("sedge test big.ll").status, Some(0));
    folder.write("odd.ll", file("e-p:16:16"));
    assert_eq!(folder.run("sedge test odd.ll").status, Some(1));
}

#[test]
fn a_failure_ends_with_the_last_instructions() {
    // The first call changes what the second does, and the second is too long to be traced whole.
    let text = "
data @rounds align 4 = [zeros 4]
func @set(%n: i32) {
    store i32 %n, @rounds
    ret
}
func @spin(%divisor: i32) -> i32 {
    %rounds = load i32 @rounds
    jump again(%rounds, 0)
again(%left: i32, %sum: i32):
    %next = sub i32 %left, 1
    %more = xor i32 %sum, %left
    %goes_on = icmp ne i32 %next, 0
    branch %goes_on, again(%next, %more), done
done:
    %result = mul i32 %more, %divisor
    ret %result
}
; run: @set(50000)
; run: @spin(3) == 1";
    let folder = Folder::with("a.sir", text);
    // The exclusive or of 1 to n is n, if four divides n.
    let complaint = "a.sir:20: @spin(3): expected 1, found 150000\n  the last instructions executed:\n";
    for (target, last) in
        [("interpreter", "16: %result = mul"), ("hexagon", "mpyi("), ("xcore", "mul r"), ("ptx", "mul.lo")]
    {
        let ran = folder.run(&format!("sedge test --target {target} a.sir"));
        let history = ran.stdout.split_once(complaint).map_or("", |(_, history)| history);
        let lines = history.lines().take_while(|line| line.starts_with("    ")).count();
        assert!(history.contains(last) && lines == 16, "{}", ran.stdout);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_test_that_crashes_hangs_or_exits_fails_alone() {
    let folder = Folder::with("sound.sir", format!("; run: @imul(7, 2) == 3{FUNCTIONS}"));
    let cases = [
        ("crash", "call @write(2, @word, 4)\n store i64 0, %p\n ret", "crashed with signal: 11 (SIGSEGV)"),
        ("exit", "call @exit(0)\n ret", "ended the process"),
        ("hang", "jump again\nagain:\n jump again", "did not finish in 3 s"),
    ];
    let imports = "import func @exit(i32)\nimport func @write(i32, ptr, i64)\nconst @word = [\"last\"]";
    for (name, body, _) in cases {
        folder.write(
            &format!("{name}.sir"),
            format!("; run: @f(8)\n{imports}\nfunc @f(%p: ptr) {{\n{body}\n}}"),
        );
    }
    let ran = folder.run(&format!("sedge test --timeout 3 --filter {}::host .", Target::HOST));
    assert!(ran.status == Some(1) && ran.stdout.ends_with("\n1 passed, 3 failed\n"), "{ran:#?}");
    for (name, _, ending) in cases {
        assert!(ran.stdout.contains(&format!("{name}.sir:1: @f(8): {ending}")), "{}", ran.stdout);
    }
    assert!(ran.stdout.contains("  standard error:\n    last\n"), "{}", ran.stdout);
}

/// This test runs its own program again, and there becomes the harness. Both harnesses take its name as their filter.
#[test]
fn cargos_harness_reports_each_test() {
    const NAME: &str = "cargos_harness_reports_each_test";
    const IS_HARNESS: &str = "SEDGE_TEST_IS_HARNESS";
    if env::var_os(IS_HARNESS).is_some() {
        FileTests::new(".").options(Options::default().budget(1000)).run();
    }
    let run = |call: &str| format!("; targets: xcore interpreter\n; run: {call}{FUNCTIONS}");
    let folder = Folder::with("left_out.sir", run("@imul(7, 2) == 4"));
    folder.write(&format!("{NAME}_1.sir"), run("@imul(7, 2) == 4"));
    folder.write(&format!("{NAME}_2.sir"), run("@imul(7, 2) == 3"));
    let spin = "\nfunc @spin() {\n jump again\nagain:\n jump again\n}";
    folder.write(&format!("{NAME}_3.sir"), run("@spin()") + spin);
    let mut command = command_for(env::current_exe().unwrap().to_str().unwrap());
    let ran = folder.run_command(command.args([NAME, "--nocapture"]).env(IS_HARNESS, ""));
    assert_eq!(ran.status, Some(101), "{ran:#?}");
    for text in [
        "_1.sir::xcore ----\n",
        "_1.sir:2: @imul(7, 2): expected 4, found 3\n",
        "_2.sir::interpreter ... ok\n",
        "_3.sir:2: @spin(): expected a return, found trap: out of budget",
        "2 passed; 4 failed; 0 ignored; 0 measured; 2 filtered out",
    ] {
        assert!(ran.stdout.contains(text), "expected `{text}` in {}", ran.stdout);
    }
}
