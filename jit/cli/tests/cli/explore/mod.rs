//! `sedge explore`, as far as the data in its page shows. `browser` tests what a reader sees.

mod browser;
mod runs;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Folder;
use crate::manual;

const TARGETS: [&str; 6] = ["x86_64", "aarch64", "hexagon", "xcore", "spu", "ptx"];
const STAGES: [&str; 6] = ["source", "ir", "built", "lowered", "selected", "code"];

/// A page, as text.
struct Page(String);

/// One function on one target.
struct Stages {
    stages: Value,
    sites: Value,
}

fn explore(text: &str, options: &str) -> Page {
    let folder = Folder::with("input.sir", text);
    folder.run(format!("sedge explore input.sir -o page.html {options}").trim_end()).prints(0, "");
    Page(folder.read("page.html"))
}

fn misaligned_load() -> Page {
    let page = manual::read("docs/explore.md");
    explore(manual::blocks(&page, "```sir\n")[0], "--target xcore --target spu --target x86_64")
}

fn on_all_targets() -> String {
    TARGETS.map(|target| format!("--target {target}")).join(" ")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn texts<'v>(items: impl IntoIterator<Item = &'v Value>, field: &str) -> Vec<&'v str> {
    items.into_iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
}

impl Page {
    fn data(&self, id: &str) -> Value {
        let (_, rest) =
            self.0.split_once(&format!("<script type=\"application/json\" id=\"{id}\">")).unwrap();
        serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
    }

    fn stages(&self, function: usize, target: usize) -> Stages {
        let sites = self.data("index")["sites"].take();
        Stages { stages: self.data(&format!("stages-{function}-{target}")), sites }
    }
}

impl Stages {
    fn items(&self, stage: &str) -> &[Value] {
        list(&self.stages[stage])
    }

    /// What the line of the source that has some text became in a later stage.
    fn became(&self, line: &str, last: &str) -> Vec<&Value> {
        let start = texts(self.items("source"), "text").iter().position(|text| text.contains(line));
        self.follow("source", start.unwrap(), last)
    }

    fn follow(&self, first: &str, index: usize, last: &str) -> Vec<&Value> {
        let place = |wanted| STAGES.iter().position(|&stage| stage == wanted).unwrap();
        let mut indices = BTreeSet::from([index]);
        for stage in &STAGES[place(first) + 1..=place(last)] {
            let is_heir =
                |item: &Value| list(&item["from"]).iter().any(|from| indices.contains(&number(from)));
            indices = (0..).zip(self.items(stage)).filter(|(_, it)| is_heir(it)).map(|(at, _)| at).collect();
        }
        indices.into_iter().map(|index| &self.items(last)[index]).collect()
    }

    /// Each as its action and the name of its function.
    fn rules(&self, line: &str, stage: &str) -> BTreeSet<String> {
        let numbers = self.became(line, stage).into_iter().flat_map(|item| list(&item["rules"]));
        let describe = |rule: &Value| {
            let site = rule["site"].as_u64().map(|site| &self.sites[site as usize]);
            [texts([rule], "action"), texts(site, "function")].concat().join(" ")
        };
        numbers.map(|rule| describe(&self.stages["rules"][number(rule)])).collect()
    }

    fn mnemonics(&self, line: &str) -> Vec<&str> {
        texts(self.became(line, "code"), "text").iter().map(|text| text.split(' ').next().unwrap()).collect()
    }
}

#[test]
fn a_misaligned_load_is_followed_on_three_targets() {
    let page = misaligned_load();
    let [xcore, spu, x86] = [0, 1, 2].map(|target| page.stages(0, target));

    assert_eq!(texts(xcore.became("load", "code"), "text"), ["bl __sedge_misaligned_load"]);
    assert!(xcore.rules("load", "lowered").contains("custom load"));
    let in_spu = spu.mnemonics("load");
    assert_eq!(in_spu.iter().filter(|&&it| it == "lqd").count(), 2);
    assert!(in_spu.ends_with(&["selb", "rotqby"]), "{in_spu:?}");
    assert!(texts(spu.became("load", "lowered"), "kind").contains(&"target"));
    // `mov r32, r/m32` is 8B, and its ModRM for eax and [rdi] is 07.
    assert_eq!(texts(x86.became("load", "code"), "bytes"), ["8b07"]);
    assert_eq!(texts(x86.became("ret", "code"), "bytes"), ["c3"]);
}

#[test]
fn a_rule_is_named_and_quoted() {
    let text = "func @f(%x: i32) -> i32 {\n%q = udiv i32 %x, 10\n%r = mul i32 %q, 4\nret %r\n}";
    let x86 = explore(text, "--target x86_64").stages(0, 0);
    assert!(x86.rules("udiv", "lowered").contains("combine unsigned_quotient"));
    assert_eq!(x86.rules("mul", "lowered"), BTreeSet::from(["combine combine_with_constant".into()]));
    assert!(x86.rules("udiv", "selected").contains("select multiply"));

    for site in list(&x86.sites) {
        let path = format!("isel/src/{}", site["path"].as_str().unwrap());
        let (source, line) = (manual::read(path), number(&site["line"]));
        let quoted = site["lines"][line - number(&site["firstLine"])].as_str().unwrap();
        assert_eq!(quoted.trim(), source.lines().nth(line - 1).unwrap().trim());
    }
}

#[test]
fn what_is_folded_or_absorbed_leads_to_the_instruction_that_does_its_work() {
    let text = "func @f(%p: ptr, %x: i32) -> i32 {
        %first = ptradd %p, 4
        %second = ptradd %first, 8
        %word = load i32 %second
        %sum = add i32 %x, %word
        %unused = mul i32 %x, %x
        ret %sum
    }";
    let x86 = explore(text, "--target x86_64").stages(0, 0);
    for line in ["%first =", "%second =", "%word =", "%sum ="] {
        let code = texts(x86.became(line, "code"), "text");
        assert!(code.iter().any(|it| it.starts_with("add") && it.ends_with("[rdi+0xc]")), "{line} {code:?}");
    }
    assert!(x86.became("%unused", "built").is_empty());
}

#[test]
fn a_pair_and_a_packet_come_from_each_of_their_parts() {
    let text =
        "func @f(%p: ptr, %a: i32, %b: i32) {\n%q = ptradd %p, 4\nstore i32 %a, %p\nstore i32 %b, %q\nret\n}";
    let page = explore(text, "--target aarch64 --target hexagon");
    let (aarch64, hexagon) = (page.stages(0, 0), page.stages(0, 1));
    for line in ["store i32 %a", "store i32 %b"] {
        assert_eq!(aarch64.mnemonics(line), ["stp"]);
        assert_eq!(texts(hexagon.became(line, "code"), "text").concat().matches("memw").count(), 2);
    }
}

#[test]
fn a_parameter_leads_to_the_code_that_receives_it() {
    let ptx = explore("func @f(%x: i32) -> i32 {\nret %x\n}", "--target ptx").stages(0, 0);
    let heading = ptx.follow("ir", 0, "code");
    assert!(matches!(texts(heading, "text")[..], [only] if only.starts_with("ld.param")));
}

#[test]
fn the_rules_of_a_loop_are_named() {
    let text = "func @clear(%p: ptr, %n: i32) {
        jump again(0)
    again(%i: i32):
        %at = ptradd %p, i32 %i * 4
        store i32 0, %at
        %next = add i32 %i, 1
        %done = icmp eq i32 %next, %n
        branch %done, exit, again(%next)
    exit:
        ret
    }";
    let hexagon = explore(text, "--target hexagon").stages(0, 0);
    assert!(texts(list(&hexagon.sites), "function").contains(&"access_by_pointer"), "{}", hexagon.sites);
}

#[test]
fn chains_and_glue_are_told_apart() {
    let text =
        "import func @g(i32)\nfunc @f(%p: ptr) {\nstore i32 1, %p\ncall @g(2)\nstore i32 3, %p\nret\n}";
    let stages = explore(text, "--target xcore").stages(0, 0);
    let links_into = |user: &str| -> Vec<&Value> {
        let user = texts(stages.items("lowered"), "text").iter().position(|text| text.starts_with(user));
        let edges = list(&stages.stages["drawings"]["lowered"][0]["edges"]).iter();
        edges
            .filter(|edge| Some(number(&edge["ends"][1])) == user)
            .flat_map(|it| list(&it["links"]))
            .collect()
    };
    assert_eq!(links_into("call @g"), ["glue"]);
    assert_eq!(links_into("copy_to_reg r0 2"), ["chain"]);
    assert_eq!(links_into("store"), ["operand", "chain"]);
}

#[test]
fn every_stage_of_every_target_is_accounted_for() {
    let files = [&manual::read("tests/calls/pressure.sir"), runs::SUM];
    for page in files.map(|text| explore(text, &format!("--no-run {}", on_all_targets()))) {
        for function in 0..list(&page.data("index")["functions"]).len() {
            (0..TARGETS.len()).for_each(|target| check_accounts(&page.stages(function, target)));
        }
    }
}

fn check_accounts(function: &Stages) {
    for &[before, stage] in STAGES.array_windows() {
        let sources = function.items(stage).iter().flat_map(|item| list(&item["from"]));
        assert!(sources.map(number).all(|from| from < function.items(before).len()), "{stage}");
    }
    for stage in ["built", "lowered"] {
        let drawings = list(&function.stages["drawings"][stage]);
        assert_eq!(
            drawings.iter().map(|it| list(&it["boxes"]).len()).sum::<usize>(),
            function.items(stage).len()
        );
    }
    for item in function.items("selected") {
        assert!(function.stages["rules"][number(&item["rules"][0])]["site"].is_number(), "{item}");
    }
    for line in function.items("code").iter().filter(|line| line["block"].is_number()) {
        let is_filler = line["text"].as_str().is_some_and(|it| it.starts_with("nop") || it.ends_with(':'));
        assert!(line["from"].is_array() || line["kind"].is_string() || is_filler, "{line}");
    }
}

#[test]
fn the_page_refers_to_nothing_outside_it() {
    let Page(html) = explore(runs::SUM, "");
    for reference in ["://", "src=", "href=", "@import"] {
        assert!(!html.contains(reference), "{reference}");
    }
}

#[test]
fn what_cannot_be_explored_is_refused() {
    let folder = Folder::with("sum.sir", runs::SUM);
    folder.write("data.sir", "data @x = [i32 1]");
    folder.write("wide.ll", "target datalayout = \"e-p:64:64\"\ndefine void @f() {\n ret void\n}");
    for (arguments, cause) in [
        ("sum.sir --target interpreter", "the interpreter runs IR, and makes no machine code"),
        ("sum.sir --function absent", "sum.sir defines no function @absent"),
        ("data.sir", "data.sir defines no function"),
        ("wide.ll --target xcore", "wide.ll:1:"),
        ("code.s", "code.s: only a .sir or .ll file has stages"),
        ("absent.sir", "cannot read absent.sir"),
    ] {
        folder.run(&format!("sedge explore -o page.html {arguments}")).prints(125, "").complains(cause);
    }
    assert!(!folder.0.path().join("page.html").exists());
    for command in ["explore", "compile --emit asm"] {
        folder
            .run(&format!("sedge {command} sum.sir -o ./sum.sir"))
            .prints(125, "")
            .complains("is the input");
    }
    assert_eq!(folder.read("sum.sir"), runs::SUM);
}

#[test]
fn a_malformed_directive_gets_a_warning() {
    let folder = Folder::with("a.sir", "func @f() {\n ret\n}\n; run: @f() = 1");
    folder.run("sedge explore a.sir --function @f -o a.html").prints(0, "").complains("a.sir:4: warning: ");
}
