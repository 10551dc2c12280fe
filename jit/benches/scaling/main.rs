//! How the compiler's work and memory grow, when one function goes from 10,000 instructions to a million.
//!
//! Time would also measure the caches, so this program runs itself under valgrind to count instructions.
//! Its arguments are any of the targets and of the shapes' names. The default is every shape, for x86-64.

mod shapes;

use std::env;
use std::process::Command;

use sedge::{Engine, Target};
use shapes::{SHAPES, Shape};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];
/// The argument of a run that is being counted. The target and a file follow it.
const COUNTED: &str = "--counted";

fn main() {
    let arguments: Vec<_> = env::args().skip(1).filter(|it| it != "--bench").collect();
    if let [flag, target, file] = &arguments[..]
        && flag == COUNTED
    {
        return compile(target.parse().unwrap(), file);
    }
    let (targets, names): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.parse::<Target>().is_ok());
    println!("| Shape | Target | Executed for each instruction | Growth | Bytes for each | Growth |");
    for target in
        if targets.is_empty() { vec!["x86_64"] } else { targets.iter().map(|it| it.as_str()).collect() }
    {
        let is_wanted =
            |shape: &&Shape| names.is_empty() || names.iter().any(|&name| shape.name.contains(name));
        SHAPES.iter().filter(is_wanted).for_each(|shape| print_row(shape, target));
    }
}

/// Prints how many instructions the file has, and the most memory that was resident.
fn compile(target: Target, file: &str) {
    let engine = Engine::new(target).unwrap();
    let source = engine.read(file).unwrap();
    if target == Target::Ptx {
        drop(source.to_assembly().unwrap())
    } else {
        drop(source.to_object().unwrap())
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes: u64 =
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    println!("{} {}", engine.stats().ir_instructions, kibibytes << 10);
}

fn print_row(shape: &Shape, target: &str) {
    const FEW_PARTS: usize = 100;
    let [least, few] = [1, FEW_PARTS].map(|parts| measure(shape, target, parts));
    let instructions_per_part = (few[0] - least[0]) / (FEW_PARTS - 1) as f64;
    let rows = SIZES.map(|size| measure(shape, target, (size as f64 / instructions_per_part) as usize));
    let cells = [1, 2].map(|column| {
        let each = rows.map(|row| (row[column] - least[column]) / row[0]);
        format!("{:.0}, {:.0}, {:.0} | {:.2}", each[0], each[1], each[2], each[2] / each[0])
    });
    println!("| {} | {target} | {} |", shape.name, cells.join(" | "));
}

/// The IR's instructions, the compiler's, and its bytes.
fn measure(shape: &Shape, target: &str, parts: usize) -> [f64; 3] {
    let file = tempfile::Builder::new().suffix(".sir").tempfile().unwrap();
    let text: String = shape.text(parts).lines().flat_map(|line| [line.trim_start(), "\n"]).collect();
    std::fs::write(&file, text).unwrap();
    let run = |command: &mut Command| {
        let output = command.args([COUNTED, target]).arg(file.path()).output().expect("this needs valgrind");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{stderr}");
        (stdout, stderr)
    };
    let program = env::current_exe().unwrap();
    let counting = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"];
    let ((counts, _), (_, report)) =
        (run(&mut Command::new(&program)), run(Command::new("valgrind").args(counting).arg(&program)));
    let (instructions, bytes) = counts.split_once(' ').unwrap();
    let executed = report.split_once("refs:").unwrap().1.lines().next().unwrap().replace(',', "");
    [instructions, &executed, bytes].map(|number| number.trim().parse().unwrap())
}
