//! Lua on Hexagon: beside QEMU, and what translation costs a run that ends early.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use sedge::machine::{Image, Machine};
use sedge::{Target, Translation};

use crate::commands::sedge_command;
use crate::emulators::{MODE_NAMES, MODES};
use crate::harness::{Harness, Table, time};
use crate::process::run;
use crate::programs::Programs;

const WHOLE: Table = &["Lua on Hexagon", "Interpreted", "Translated", "QEMU"];
const SHORT: Table =
    &["Lua on Hexagon, stopped after", "Interpreted", "Translated", "Translated / interpreted"];

const SCRIPT: &str = "mixture.lua";
const BUDGETS: [u64; 6] = [10_000, 1_000_000, 3_000_000, 10_000_000, 30_000_000, 100_000_000];
const ROUNDS: usize = 3;

pub fn benchmark(harness: &mut Harness, programs: &Programs) {
    let executable = programs.path("hexagon/lua").map(|path| path.with_extension("elf"));
    let Some(executable) = executable.filter(|path| path.exists() && harness.is_wanted("guest/lua")) else {
        return;
    };
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts");
    compare_commands(harness, &executable, &scripts);

    let image = Image::read(&executable).expect("it is an executable");
    for budget in BUDGETS {
        let work = |side: usize, count| {
            time(count, || start(&image, MODES[side], &scripts, budget).expect("it runs"))
        };
        if let Some(pair) = harness.measure_pair(&format!("guest/lua/{budget}"), MODE_NAMES, work) {
            let [interpreted, translated] = pair.medians.map(|time| format!("{time:.1?}"));
            let ratio = format!("{:.2}", pair.ratio.recip());
            harness.add_row(SHORT, [format!("{budget} instructions"), interpreted, translated, ratio]);
        }
    }
}

fn start(image: &Image, translation: Translation, scripts: &Path, budget: u64) -> Result<(), sedge::Error> {
    let mut machine = Machine::new(Target::Hexagon)?;
    machine.set_translation(translation);
    machine.load(image)?;
    machine.grant(scripts)?;
    machine.start(["lua", SCRIPT])?;
    machine.run(budget).map(drop)
}

fn compare_commands(harness: &mut Harness, executable: &Path, scripts: &Path) {
    let [interpreted, translated] = [&["--no-translate"][..], &[]].map(|flags| {
        let mut command = sedge_command();
        command.arg("run").args(flags).args(["--grant", "."]).arg(executable).args(["--", SCRIPT]);
        command
    });
    let mut qemu = Command::new("qemu-hexagon");
    qemu.arg(executable).arg(SCRIPT);
    let (mut commands, mut best) = ([interpreted, translated, qemu], [Duration::MAX; 3]);
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            *best = run(command.current_dir(scripts)).cpu.min(*best);
        }
    }
    let times = best.map(|time| format!("{time:.2?}"));
    harness.add_row(WHOLE, [SCRIPT.to_owned()].into_iter().chain(times).collect::<Vec<_>>());
}
