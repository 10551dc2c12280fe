//! The results and the counts of a run.

use sedge::Target;
use serde_json::Value;

use super::{Page, explore, list, texts};

pub const SUM: &str = "
func @sum(%n: i32) -> i32 {
    jump again(1, 0)
again(%i: i32, %total: i32):
    %square = mul i32 %i, %i
    %more = xor i32 %total, %square
    %next = add i32 %i, 1
    %done = icmp ugt i32 %next, %n
    branch %done, exit, again(%next, %more)
exit:
    ret %more
}
func @main() -> i32 {
    %status = call @sum(3)
    ret %status
}
";

fn emulated() -> impl Iterator<Item = Target> {
    crate::runnable_targets().filter(|target| target.is_emulated())
}

fn run(page: &Page) -> Value {
    page.data("index")["targets"][0]["run"].take()
}

fn outcomes(page: &Page) -> Vec<String> {
    let describe = |it| [texts([it], "call"), texts([it], "outcome")].concat().join(": ");
    list(&run(page)["results"]).iter().map(describe).collect()
}

/// The most often that any code for a line has run.
fn count(page: &Page, line: &str) -> Option<u64> {
    page.stages(0, 0).became(line, "code").iter().filter_map(|item| item["count"].as_u64()).max()
}

#[test]
fn main_is_run_and_counted() {
    for target in emulated() {
        let page = explore(SUM, &format!("--target {target}"));
        // 1 ^ 4 ^ 9
        assert_eq!(outcomes(&page), ["@main: exited with status 12"], "{target}");
        assert_eq!([count(&page, "mul"), count(&page, "ret")], [Some(3), Some(1)], "{target}");
    }
}

#[test]
fn tests_are_run_in_place_of_main() {
    let text = format!("{SUM}; run: @sum(2) == 5\n; run: @sum(4) == 0\n");
    for target in crate::runnable_targets().filter(|&target| target != Target::Interpreter) {
        let page = explore(&text, &format!("--target {target}"));
        assert_eq!(
            outcomes(&page),
            ["@sum(2) == 5: holds", "@sum(4) == 0: expected 0, found 28"],
            "{target}"
        );
        assert_eq!(count(&page, "mul"), target.is_emulated().then_some(2 + 4), "{target}");
    }
    assert!(run(&explore(&text, "--no-run")).is_null());
}

#[test]
fn an_endless_program_ends_with_its_budget() {
    for target in emulated() {
        let page = explore(
            "func @main() {\njump again\nagain:\njump again\n}",
            &format!("--target {target} --budget 500"),
        );
        assert!(outcomes(&page)[0].contains("budget"), "{target}: {:?}", outcomes(&page));
        assert!(run(&page)["executed"].as_u64().is_some_and(|count| (500..510).contains(&count)), "{target}");
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_program_on_the_host_may_print_exit_or_crash() {
    let program = |ending| {
        format!(
            "import func @puts(ptr) -> i32\nimport func @exit(i32)\nimport func @getchar() -> i32
            const @text = [\"hello\\0\"]
            func @main(%count: i32, %words: ptr) -> i32 {{\n%end = call @getchar()\n%n = call @puts(@text)\n{ending}\n}}"
        )
    };
    let returned = explore(&program("ret %count"), "-- a b");
    assert_eq!(outcomes(&returned), ["@main: exited with status 3"]);
    assert_eq!(run(&returned)["output"], "hello\n");
    assert_eq!(
        outcomes(&explore(&program("call @exit(%end)\nret 0"), "")),
        ["@main: exited with status 255"]
    );
    let crashed = explore(&program("store i32 1, null, volatile\nret 0"), "");
    assert_eq!(outcomes(&crashed), [format!("@main: crashed with signal: {} (SIGSEGV)", libc::SIGSEGV)]);
}
