//! Whole programs through the `sedge` command, beside LLVM's back end.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{array, env, fs};

use object::{Object, ObjectSection};

use crate::harness::{Harness, Table, geometric_mean};
use crate::process::{self, Run, llc, run};
use crate::programs::{self, Programs};

const ROUNDS: usize = 3;
/// For commands that only compile.
const SHORT_ROUNDS: usize = 15;

const RATIOS: Table = &[
    "Program",
    "Compile time / llc -O0",
    "Run time / LLVM -O2",
    "On the baseline CPU",
    "Code size / LLVM -O2",
];
const AARCH64: Table = &["For AArch64", "Compile time / that for x86-64", "Code size / LLVM -O2"];
const THREADS: Table = &["Compiling SQLite", "One thread", "Two threads", "One / two"];

pub fn benchmark(harness: &mut Harness, programs: &Programs) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let mut all = Vec::new();
    for name in programs::ALL {
        let Some(module) = programs.path(name).filter(|_| harness.is_wanted(&format!("commands/{name}")))
        else {
            continue;
        };
        let ratios = compare(&module, programs::input(name), folder.path());
        harness.add_row(RATIOS, row(name, ratios));
        all.push(ratios);
    }
    if !all.is_empty() {
        let means: [_; 4] = array::from_fn(|column| geometric_mean(all.iter().map(|ratios| ratios[column])));
        harness.add_row(RATIOS, row("Geometric mean", means));
    }
    if let Some(module) = programs.path("sqlite").filter(|_| harness.is_wanted("threads")) {
        compare_threads(harness, &module, &folder.path().join("threads.o"));
    }
    for name in ["lua", "sqlite"] {
        let modules = programs.path(name).zip(programs.path(&format!("aarch64/{name}")));
        if let Some((x86_64, aarch64)) = modules.filter(|it| it.1.exists() && harness.is_wanted("aarch64")) {
            harness.add_row(AARCH64, row(name, compare_hosts(&x86_64, &aarch64, folder.path())));
        }
    }
}

fn row<const N: usize>(name: &str, ratios: [f64; N]) -> Vec<String> {
    [name.to_owned()].into_iter().chain(ratios.map(|ratio| format!("{ratio:.2}"))).collect()
}

pub fn sedge_command() -> Command {
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/sedge");
    Command::new(env::var_os("SEDGE").unwrap_or(built.into()))
}

fn sedge(action: &str, threads: usize, module: &Path) -> Command {
    let mut command = sedge_command();
    command.args([action, "--threads", &threads.to_string()]).arg(module);
    command
}

fn sedge_compile(threads: usize, module: &Path, object: &Path) -> Command {
    let mut command = sedge("compile", threads, module);
    command.args(["--emit", "obj", "-o"]).arg(object);
    command
}

/// Takes the commands in turn, and gives the quickest run of each.
fn quickest<const N: usize>(
    rounds: usize,
    mut commands: [Command; N],
    time: fn(&Run) -> Duration,
) -> [Run; N] {
    let mut best = commands.each_mut().map(run);
    for _ in 1..rounds {
        for (best, command) in best.iter_mut().zip(&mut commands) {
            let next = run(command);
            if time(&next) < time(best) {
                *best = next;
            }
        }
    }
    best
}

fn compare(module: &Path, input: Option<PathBuf>, folder: &Path) -> [f64; 4] {
    let [ours, plain, optimized, program] = ["sedge.o", "O0.o", "O2.o", "O2"].map(|name| folder.join(name));
    run(&mut llc("-O2", module, &optimized));
    process::link(&[], &optimized, &program);
    // LLVM's code is for the CPU that the module names, which is the baseline.
    let [jit, baseline] = ["host", "baseline"].map(|cpu| {
        let mut command = sedge("run", 1, module);
        command.args(["--cpu", cpu, "--"]).args(&input);
        command
    });
    let mut native = Command::new(program);
    native.args(&input);
    let commands = [sedge_compile(1, module, &ours), llc("-O0", module, &plain), jit, baseline, native];
    let [compiling, llc, jit, baseline, native] = quickest(ROUNDS, commands, |run| run.cpu);
    let run_time = |run: Run| {
        assert!(run.output == native.output, "Sedge and LLVM agree on {}", module.display());
        (run.cpu - compiling.cpu).div_duration_f64(native.cpu)
    };
    let size = code_bytes(&ours) / code_bytes(&optimized);
    [compiling.cpu.div_duration_f64(llc.cpu), run_time(jit), run_time(baseline), size]
}

/// The modules are one program, as clang makes it for each.
fn compare_hosts(x86_64: &Path, aarch64: &Path, folder: &Path) -> [f64; 2] {
    let [ours, optimized] = ["sedge.o", "O2.o"].map(|name| folder.join(name));
    let commands = [(x86_64, "x86_64"), (aarch64, "aarch64")].map(|(module, target)| {
        let mut command = sedge_compile(1, module, &ours);
        command.args(["--target", target]);
        command
    });
    let [for_x86_64, for_aarch64] = quickest(SHORT_ROUNDS, commands, |run| run.cpu);
    run(&mut llc("-O2", aarch64, &optimized));
    [for_aarch64.cpu.div_duration_f64(for_x86_64.cpu), code_bytes(&ours) / code_bytes(&optimized)]
}

fn code_bytes(object: &Path) -> f64 {
    let bytes = fs::read(object).expect("the object was written");
    let file = object::File::parse(&*bytes).expect("it is an ELF file");
    let code = file.sections().filter(|section| section.kind() == object::SectionKind::Text);
    code.map(|section| section.size() as f64).sum()
}

fn compare_threads(harness: &mut Harness, module: &Path, object: &Path) {
    let commands = [1, 2].map(|threads| sedge_compile(threads, module, object));
    let [one, two] = quickest(SHORT_ROUNDS, commands, |run| run.wall);
    let ratio = format!("{:.2}", one.wall.div_duration_f64(two.wall));
    let [alone, shared] = [&one, &two].map(|run| format!("{:.0?}", run.wall));
    harness.add_row(THREADS, ["Wall time".into(), alone, shared, ratio]);
    let [alone, shared] = [&one, &two].map(|run| format!("{} MB", run.peak_bytes / 1_000_000));
    harness.add_row(THREADS, ["Peak memory".into(), alone, shared, String::new()]);
}
