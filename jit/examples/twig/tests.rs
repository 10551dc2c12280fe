//! Each test has a thread, and so a run time, of its own.

use std::time::Duration;

use crate::runtime::RUNTIME;
use crate::{answer, repl};

const GUIDE: &str = include_str!("../../../docs/twig.md");

fn blocks(language: &str) -> impl Iterator<Item = &str> {
    GUIDE.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_guide_shows_what_the_repl_does() {
    let (typed, shown): (Vec<_>, Vec<_>) =
        blocks("twig").flat_map(str::lines).partition(|it| it.starts_with("> "));
    let (input, mut output) =
        (typed.iter().map(|line| &line[2..]).collect::<Vec<_>>().join("\n"), Vec::new());
    repl(input.as_bytes(), &mut output, "").unwrap();
    assert_eq!(String::from_utf8(output).unwrap().lines().collect::<Vec<_>>(), shown);
}

#[test]
fn the_guide_quotes_the_source() {
    let words = |text: &str| text.split_whitespace().collect::<String>();
    let files = [
        include_str!("compile.rs"),
        include_str!("runtime.rs"),
        include_str!("interpret.rs"),
        include_str!("main.rs"),
    ];
    let source = words(&files.concat());
    assert!(blocks("rust").count() > 0);
    blocks("rust").for_each(|quote| assert!(source.contains(&words(quote)), "{quote}"));
}

#[test]
fn a_wrong_guess_is_corrected_once() {
    let compiled = || RUNTIME.with(|runtime| runtime.engine.stats().ir_instructions);
    answer("let double = fn(x) { x + x }; let twice = fn(x) { double(x); double(x) }", 1);
    assert_eq!(answer("twice(2305843009213693952)", 1), "4.611686018427388e18\n");
    let costs = ["twice(3)", "twice(4)"].map(|text| (compiled(), answer(text, 1), compiled()));
    assert_eq!((&*costs[0].1, costs[0].2 - costs[0].0), ("6\n", costs[1].2 - costs[1].0));
}

#[test]
fn the_collector_keeps_what_compiled_and_interpreted_frames_hold() {
    answer("let churn = fn() { let i = 0; while i < 5000 { i = i + 1; 0.5 } }", 1);
    answer("let hold = fn(n) { let s = \"n\" + n; let f = fn() { s + 1.5 }; churn(); f() + s }", 1);
    assert_eq!([answer("hold(1)", 1), answer("hold(2)", 1)], ["n11.5n1\n", "n21.5n2\n"]);
}

#[test]
fn a_deadline_stops_both_kinds_of_loop() {
    for text in ["while true {}", "0.5 + 1; while true {}"] {
        let _deadline = sedge::Deadline::after(Duration::from_millis(200)).unwrap();
        let outcome = RUNTIME.with(|runtime| runtime.evaluate(text, 1));
        assert!(outcome.is_err_and(|error| error.to_string().contains("interrupted")));
    }
}
