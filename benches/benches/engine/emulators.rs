//! How quickly the emulators run Sedge's code, and how quickly one starts.

use sedge::machine::{Image, Machine, Stop};
use sedge::{Engine, Language, Options, Target};
use sedge_benches::SCRIPTS;

use crate::harness::{Harness, Table, time};

const RATES: Table = &["Million instructions a second", "Hexagon", "XCore"];
const STARTS: Table = &["Emulated", "Hexagon", "XCore"];

const TARGETS: [Target; 2] = [Target::Hexagon, Target::XCore];
const ADDERS: [&str; 2] = ["sum: { r0 = add(r0,r1); jumpr r31 }", "sum: add r0, r0, r1\n retsp 0"];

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
        let pair = harness.measure_pair(&format!("emulated/{}", script.name), TARGETS, |side, iterations| {
            time(iterations, || sides[side].0.call(script.emulated_argument))
        });
        if let Some(pair) = pair {
            let [first, second] =
                [0, 1].map(|side| sides[side].1 as f64 / pair.medians[side].as_secs_f64() / 1e6);
            harness.add_row(RATES, [script.name.to_owned(), format!("{first:.0}"), format!("{second:.0}")]);
        }
    }

    let images =
        [0, 1].map(|side| Image::assemble(TARGETS[side], "sum.s", ADDERS[side]).expect("it assembles"));
    let pair = harness.measure_pair("emulated/fresh machine", TARGETS, |side, iterations| {
        time(iterations, || {
            assert_eq!(sum_in_fresh_machine(TARGETS[side], &images[side]).ok(), Some(Stop::Returned(42)))
        })
    });
    if let Some(pair) = pair {
        harness.add_row(STARTS, &pair.row("A fresh machine, a call and its result")[..STARTS.len()]);
    }
}

fn sum_in_fresh_machine(target: Target, image: &Image) -> Result<Stop, sedge::Error> {
    const BUDGET: u64 = 100;
    let mut machine = Machine::new(target)?;
    machine.load(image)?;
    machine.enter("sum", &[40, 2])?;
    machine.run(BUDGET)
}
