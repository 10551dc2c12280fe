//! How quickly the emulators run Sedge's code, and how quickly one starts.

use std::{array, iter};

use sedge::machine::{Image, Machine, Stop};
use sedge::{Engine, Language, Options, Target, Translation};
use sedge_benches::{SCRIPTS, Script};

use crate::harness::{Harness, Table, time};

const RATES: Table = &["Million instructions a second", "Interpreted", "Translated", "Ratio"];
const STARTS: Table = &["Emulated", "Hexagon", "XCore", "SPU"];

pub const MODES: [Translation; 2] = [Translation::Off, Translation::Hot];
pub const MODE_NAMES: [&str; 2] = ["interpreted", "translated"];

const TARGETS: [Target; 3] = [Target::Hexagon, Target::XCore, Target::Spu];
const ADDERS: [&str; 3] =
    ["sum: { r0 = add(r0,r1); jumpr r31 }", "sum: add r0, r0, r1\n retsp 0", "sum: a $3,$3,$4\n bi $lr"];

pub fn benchmark(harness: &mut Harness) {
    for (target, script) in TARGETS.into_iter().flat_map(|target| SCRIPTS.iter().map(move |it| (target, it)))
    {
        measure_rates(harness, target, script);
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

/// The code is translated before it is timed.
fn measure_rates(harness: &mut Harness, target: Target, script: &Script) {
    const WARMING_INSTRUCTIONS: u64 = 30_000_000;
    let name = format!("emulated/{target}/{}", script.name);
    if !harness.is_wanted(&name) {
        return;
    }
    let sides = MODES.map(|translation| {
        let options = Options::default().budget(u64::MAX).translation(translation);
        let engine = Engine::with_options(target, options).expect("it runs anywhere");
        let source = engine.parse(Language::Sir, script.name, script.text).expect("the script is valid");
        let run =
            source.define().and_then(|module| module.func::<fn(u64) -> u64>("run")).expect("it compiles");
        let result = run.call(script.emulated_argument).expect("it does not trap");
        let instructions = engine.stats().executed_instructions;
        while engine.stats().executed_instructions < WARMING_INSTRUCTIONS {
            assert_eq!(run.call(script.emulated_argument).ok(), Some(result));
        }
        (run, instructions, result)
    });
    assert_eq!((sides[0].1, sides[0].2), (sides[1].1, sides[1].2));
    let work = |side: usize, count| time(count, || sides[side].0.call(script.emulated_argument));
    if let Some(pair) = harness.measure_pair(&name, MODE_NAMES, work) {
        let rates = pair.medians.map(|time| format!("{:.0}", sides[0].1 as f64 / time.as_secs_f64() / 1e6));
        harness.add_row(RATES, row(&name, rates.into_iter().chain([format!("{:.1}", pair.ratio)])));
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
