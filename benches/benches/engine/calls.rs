//! What a typed call from Rust costs, beside a call through a C function pointer.

use std::hint::black_box;

use sedge::{Engine, Language, Target};

use crate::harness::{Harness, Table, time};

const CALLS: Table = &["Call", "Typed", "C function pointer", "Difference"];
const TEXT: &str = "func @add(%a: i64, %b: i64) -> i64 {\n%sum = add i64 %a, %b\nret %sum\n}";

pub fn benchmark(harness: &mut Harness) {
    let engine = Engine::new(Target::HOST).expect("the host has a back end");
    let declared = engine.declare::<fn(i64, i64) -> i64>("add");
    let b = declared.builder();
    b.ret(b.add(b.param(0), b.param(1)));
    b.define().expect("Sedge compiles the function");

    // A module's function has no stub before it, so this is the least that a call can cost.
    let module = engine.parse(Language::Sir, "add.sir", TEXT).and_then(|source| source.define());
    let fixed = module.and_then(|it| it.func::<fn(i64, i64) -> i64>("add")).expect("the module has it");
    let address = fixed.as_ptr().expect("it is on the host");
    // SAFETY: that is its signature.
    let raw = unsafe { std::mem::transmute::<*const (), extern "C" fn(i64, i64) -> i64>(address) };

    // A ratio of medians is kept to a nanosecond, so each iteration is many calls.
    const BATCH: u32 = 1000;
    let measured = harness.measure_each("typed call", ["typed", "raw"], |side, iterations| match side {
        0 => time(iterations, || (0..BATCH).fold(0, |sum, _| black_box(&declared).call(sum, 1).unwrap_or(0))),
        _ => time(iterations, || (0..BATCH).fold(0, |sum, _| black_box(raw)(sum, 1))),
    });
    if let Some([typed, raw]) = measured.map(|times| times.map(|it| it.as_nanos() as f64 / f64::from(BATCH)))
    {
        let [typed, raw, difference] = [typed, raw, typed - raw].map(|time| format!("{time:.1} ns"));
        harness.add_row(CALLS, ["Two integers".to_owned(), typed, raw, difference]);
    }
}
