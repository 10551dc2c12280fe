//! How Sedge's compile time grows when one function becomes ten times larger.

use std::time::Duration;

use sedge_benches::read_sir;

use crate::compile::jit_compiler;
use crate::harness::{Harness, Table, time};
use crate::shapes::{SHAPES, Shape};

const GROWTH: Table = &["Scaling", "500 parts", "5,000 parts", "Growth"];
const PARTS: [usize; 2] = [500, 5_000];

pub fn benchmark(harness: &mut Harness) {
    for shape in SHAPES {
        if let [Some(small), Some(large)] = PARTS.map(|parts| measure(harness, &shape, parts)) {
            let growth = format!("{:.1}", large.div_duration_f64(small));
            harness.add_row(
                GROWTH,
                [shape.name.to_owned(), format!("{small:.1?}"), format!("{large:.1?}"), growth],
            );
        }
    }
}

fn measure(harness: &mut Harness, shape: &Shape, parts: usize) -> Option<Duration> {
    let module = read_sir(&shape.text(parts));
    let definition = module.definitions().next().expect("a shape is one function");
    let mut compiler = jit_compiler();
    harness.measure(&format!("scaling/{}", shape.name), &parts.to_string(), |iterations| {
        time(iterations, || compiler.compile(&module, definition).expect("Sedge compiles the function"))
    })
}
