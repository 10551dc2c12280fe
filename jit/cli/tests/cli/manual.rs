//! Keeps the manual true. Its examples in Rust run as doc tests.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub fn blocks<'a>(page: &'a str, fence: &str) -> Vec<&'a str> {
    page.split(fence).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

pub fn read(page: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

/// The README and every page, by their paths from the root.
fn pages() -> Vec<PathBuf> {
    let in_folder = |folder: &'static str| {
        let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
        entries.map(move |entry| Path::new(folder).join(entry.unwrap().file_name()))
    };
    let files = ["docs", "docs/targets"].into_iter().flat_map(in_folder).chain(["README.md".into()]);
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md")).collect()
}

/// Each command of a `console` block, with what is shown after it.
fn steps(console: &str) -> impl Iterator<Item = (&str, &str)> {
    let steps = console.strip_prefix("$ ").expect("a block starts with a command").split("\n$ ");
    steps.map(|step| step.split_once('\n').unwrap_or((step, "")))
}

/// Follows a page as its reader would, and gives the number of commands. A block is saved as a file if the text before
/// it ends with that file's name and a colon.
fn follow(page: &Path, is_wanted: fn(&str) -> bool) -> usize {
    let (text, folder, mut count) = (read(page), Folder::with("unused", ""), 0);
    for [before, block] in text.split("```").collect::<Vec<_>>().as_chunks().0 {
        let (language, contents) = block.split_once('\n').unwrap();
        if language == "console" && is_wanted(contents) {
            count += steps(contents).map(|(line, shown)| check_command(&folder, line, shown)).count();
        } else if let Some((_, name)) =
            before.trim_end().strip_suffix("`:").and_then(|it| it.rsplit_once('`'))
        {
            folder.write(&name.replace('/', "-"), contents);
        }
    }
    count
}

fn check_command(folder: &Folder, line: &str, shown: &str) {
    let status = match shown {
        _ if shown.starts_with("sedge: trap") => 134,
        _ if shown.starts_with("FAILED") => 1,
        _ => 0,
    };
    let ran = folder.run(line);
    let (printed, shown) = (ran.stdout + &ran.stderr, crate::on_this_host(shown));
    assert_eq!((ran.status, printed.trim_end()), (Some(status), shown.trim_end()), "{line}");
}

fn needs_outside_tools(console: &str) -> bool {
    steps(console).any(|(line, _)| !line.starts_with("sedge ") && !line.starts_with("cat "))
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn the_commands_print_what_is_shown() {
    assert!(
        pages().iter().map(|page| follow(page, |console| !needs_outside_tools(console))).sum::<usize>() > 0
    );
}

#[test]
#[ignore = "needs clang-19, aarch64-linux-gnu-gcc and qemu-aarch64"]
fn those_that_need_outside_tools_do_too() {
    assert!(pages().iter().map(|page| follow(page, needs_outside_tools)).sum::<usize>() > 0);
}

#[test]
fn the_first_example_of_the_ir_runs() {
    let page = read("docs/ir.md");
    Folder::with("gcd.sir", blocks(&page, "```sir\n")[0]).run("sedge run gcd.sir").prints(0, "12\n");
}

#[test]
fn the_examples_that_are_files_too_are_the_same() {
    assert_eq!(blocks(&read("README.md"), "```rust\n"), [read("jit/examples/gcd.rs")]);
    assert_eq!(blocks(&read("docs/targets/ptx.md"), "```ptx\n"), [read("jit/examples/reverse.ptx")]);
}

/// The name by which GitHub links to a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let prose: String = read(&page).split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section =
                || read(&file).lines().any(|line| line.starts_with('#') && anchor(line) == section);
            let is_sound = Path::new(ROOT).join(&file).exists() && (section.is_empty() || has_section());
            assert!(is_sound, "{} links to {link}", page.display());
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = read("README.md");
    for page in pages().iter().filter(|page| page.starts_with("docs")) {
        assert!(readme.contains(&format!("({})", page.display())), "{}", page.display());
    }
}
