//! Keeps the examples in the manual true.

use crate::Folder;

pub fn blocks<'a>(page: &'a str, fence: &str) -> Vec<&'a str> {
    page.split(fence).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

/// Runs each `console` block in a folder that has the `sir` block before it under this name.
fn replay(page: &str, file_name: &str) {
    let examples = page.split("```sir\n").skip(1).map(|rest| rest.split_once("```").unwrap());
    let consoles =
        |(file, rest)| blocks(rest, "```console\n").into_iter().map(move |console| (file, console));
    let sessions: Vec<_> = examples.flat_map(consoles).collect();
    assert_eq!(sessions.len(), blocks(page, "```console\n").len());
    assert!(!sessions.is_empty());
    for (file, console) in sessions {
        let folder = Folder::with(file_name, file);
        for (line, output) in console.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            // The pages show an x86-64 host, and no other has a verdict for that target.
            let is_shown = |line: &&str| cfg!(target_arch = "x86_64") || !line.starts_with("x86_64: ");
            folder.run(line).prints(0, &output.split_inclusive('\n').filter(is_shown).collect::<String>());
        }
    }
}

#[test]
fn the_commands_print_what_is_shown() {
    replay(include_str!("../../../../docs/cli.md"), "hello.sir");
    replay(include_str!("../../../../docs/architecture.md"), "example.sir");
}

/// The example itself runs as a doc test.
#[test]
fn the_readme_shows_the_example() {
    let shown = blocks(include_str!("../../../../README.md"), "```rust\n");
    assert_eq!(shown, [include_str!("../../../examples/gcd.rs")]);
}
