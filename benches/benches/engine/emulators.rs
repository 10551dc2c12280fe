//! How quickly the emulators run Sedge's code, and how quickly one starts.

use std::{array, iter};

use sedge::machine::{Image, Machine, Stop};
use sedge::{Engine, Language, Options, Target};
use sedge_benches::SCRIPTS;

use crate::harness::{Harness, Table, time};

const RATES: Table = &["Million instructions a second", "Hexagon", "XCore", "SPU"];
const STARTS: Table = &["Emulated", "Hexagon", "XCore", "SPU"];

const TARGETS: [Target; 3] = [Target::Hexagon, Target::XCore, Target::Spu];
const ADDERS: [&str; 3] =
    ["sum: { r0 = add(r0,r1); jumpr r31 }", "sum: add r0, r0, r1\n retsp 0", "sum: a $3,$3,$4\n bi $lr"];

pub fn benchmark(harness: &mut Harness) {
    for script in SCRIPTS {
        let sides = TARGETS.map(|target| {
            let engine =
                Engine::with_options(target, Options::default().budget(u64::MAX)).expect("it runs anywhere");
            let source = engine.parse(Language::Sir, script.name, script.text).expect("the script is valid");
            let run =
                source.define().and_then(|module| module.func::<fn(u64) -> u64>("run")).expect("it compiles");
            run.call(script.emulated_argument).expect("it does not trap");
            (run, engine.stats().executed_instructions)
        });
        let times =
            harness.measure_each(&format!("emulated/{}", script.name), TARGETS, |side, iterations| {
                time(iterations, || sides[side].0.call(script.emulated_argument))
            });
        if let Some(times) = times {
            let rates =
                iter::zip(&sides, times).map(|((_, count), time)| *count as f64 / time.as_secs_f64() / 1e6);
            harness.add_row(RATES, row(script.name, rates.map(|rate| format!("{rate:.0}"))));
        }
    }

    let images: [_; TARGETS.len()] =
        array::from_fn(|side| Image::assemble(TARGETS[side], "sum.s", ADDERS[side]).expect("it assembles"));
    let times = harness.measure_each("emulated/fresh machine", TARGETS, |side, iterations| {
        time(iterations, || {
            assert_eq!(sum_in_fresh_machine(TARGETS[side], &images[side]).ok(), Some(Stop::Returned(42)))
        })
    });
    if let Some(times) = times {
        let times = times.map(|time| format!("{time:.1?}"));
        harness.add_row(STARTS, row("A fresh machine, a call and its result", times));
    }
}

fn row(name: &str, figures: impl IntoIterator<Item = String>) -> Vec<String> {
    iter::once(name.to_owned()).chain(figures).collect()
}

fn sum_in_fresh_machine(target: Target, image: &Image) -> Result<Stop, sedge::Error> {
    const BUDGET: u64 = 100;
    let mut machine = Machine::new(target)?;
    machine.load(image)?;
    machine.enter("sum", &[40, 2])?;
    machine.run(BUDGET)
}
