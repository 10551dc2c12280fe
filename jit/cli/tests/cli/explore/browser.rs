//! Opens pages in headless Chromium. `reader.js` uses them as a reader would, and says what it sees.

use std::process::Command;

use serde_json::{Value, json};

use super::{Page, explore, list, misaligned_load, number, on_all_targets};
use crate::Folder;

const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --window-size=1500,1000 --dump-dom";

/// Gives the value of a JavaScript expression.
fn read(Page(html): &Page, expression: &str) -> Value {
    let reader = include_str!("reader.js");
    let folder =
        Folder::with("page.html", format!("{html}<script>{reader}\nreport(() => {expression});</script>"));
    let path = folder.0.path().display();
    let mut chromium = Command::new("chromium");
    // SAFETY: this only reads the user's number.
    let is_root = unsafe { libc::geteuid() } == 0;
    chromium.args(QUIET.split(' ')).args(is_root.then_some("--no-sandbox"));
    let ran = folder.run_command(
        chromium.arg(format!("--user-data-dir={path}/profile")).arg(format!("file://{path}/page.html")),
    );
    let report = ran.stdout.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let mut report: Value =
        serde_json::from_str(report.unwrap_or_else(|| panic!("{}", ran.stderr)).0).unwrap();
    assert_eq!(report["errors"], json!([]));
    report["value"].take()
}

#[test]
#[ignore = "needs chromium"]
fn a_selection_is_followed_in_both_directions_and_across_targets() {
    let seen = read(
        &misaligned_load(),
        r#"({
            down: (click(".ir", "load"), [0, 2].map((target) => related(".code .text", target))),
            rules: visible(".rules summary", 0),
            up: (click(".code", "rotqby"), [related(".source .text"), related(".lowered span", 1), related(".code .text", 2)]),
            cleared: (press("Escape"), related(".text")),
            strokes: ["operand", "chain", "glue"].map(strokeOf),
            overlaps: overlappingNodes(),
            hidden: (click("header", "spu"), visible("h2").map((name) => name.slice(0, 3))),
        })"#,
    );
    assert_eq!(seen["down"], json!([["bl __sedge_misaligned_load"], ["mov eax, dword ptr [rdi]"]]));
    assert!(list(&seen["rules"]).contains(&json!("xcore::lower::misaligned::load")), "{seen}");
    assert_eq!(seen["up"][0], json!(["%word = load i32 %p, align 1"]));
    assert!(seen["up"][1][0].as_str().unwrap().starts_with("spu.rotqby"), "{seen}");
    assert_eq!(seen["up"][2], seen["down"][1]);
    assert_eq!(seen["cleared"], json!([]));
    let [operand, chain, glue] = list(&seen["strokes"]) else { panic!("{seen}") };
    assert!(operand != chain && chain != glue && glue != operand, "{seen}");
    assert_eq!((&seen["overlaps"], &seen["hidden"]), (&json!(0), &json!(["xco", "x86"])));
}

#[test]
#[ignore = "needs chromium"]
fn names_stay_text() {
    let name = "</script><img src=x onerror=alert(1)><!-- scripts -->'\"&amp; größe 関数";
    let quoted = name.replace('"', "\\\"");
    let text = format!(
        "import func @puts(ptr) -> i32\nconst @text = [\"{quoted}\\0\"]
        func @\"{quoted}\"() {{\n%n = call @puts(@text)\nret\n}}
        func @main() {{\ncall @\"{quoted}\"() ; <b>\nret\n}}"
    );
    let seen = read(
        &explore(&text, &on_all_targets()),
        r##"({
            names: visible("#function option"),
            output: visible(".run pre", 3),
            source: (pick("function", 1), click(".ir", "call"), related(".source .text")),
            elements: document.querySelectorAll("img, .item b").length,
        })"##,
    );
    assert_eq!(seen["names"], json!([format!("@{name}"), "@main"]));
    assert_eq!(seen["output"], json!([format!("{name}\n")]));
    assert_eq!(seen["source"], json!([format!("call @\"{quoted}\"() ; <b>")]));
    assert_eq!(seen["elements"], 0);
}

#[test]
#[ignore = "needs chromium"]
fn a_large_function_is_shown_a_block_at_a_time() {
    const BLOCKS: usize = 1000;
    let block = |n: usize| {
        let next = n + 1;
        format!(
            "b{n}:\n%v{next} = mul i32 %v{n}, %x\n%c{n} = icmp eq i32 %v{next}, {n}\nbranch %c{n}, out, b{next}\n"
        )
    };
    let body: String = (0..BLOCKS).map(block).collect();
    let text =
        format!("func @f(%x: i32, %v0: i32) -> i32 {{\njump b0\n{body}b{BLOCKS}:\nret 1\nout:\nret 0\n}}");
    let seen = read(
        &explore(&text, "--target x86_64"),
        r##"({
            blocks: visible("#block option").length,
            source: (pick("block", 500), press("]"), click(".code", "imul"), related(".source .text")),
            items: visible(".item").length,
        })"##,
    );
    assert!(number(&seen["blocks"]) > BLOCKS && number(&seen["items"]) < 40, "{seen}");
    assert_eq!(seen["source"], json!(["%v501 = mul i32 %v500, %x"]));
}
