//! How Sedge's compile time grows when one function becomes ten times larger.

use sedge_benches::read_sir;

use crate::compile::jit_compiler;
use crate::harness::{Harness, Table, time};
use crate::shapes::SHAPES;

const GROWTH: Table = &["Scaling", "5,000 parts", "500 parts", "Growth"];
const PARTS: [usize; 2] = [5_000, 500];

pub fn benchmark(harness: &mut Harness) {
    for shape in SHAPES {
        let mut sides = PARTS.map(|parts| (read_sir(&shape.text(parts)), jit_compiler()));
        let pair = harness.measure_pair(&format!("scaling/{}", shape.name), PARTS, |side, iterations| {
            let (module, compiler) = &mut sides[side];
            let definition = module.definitions().next().expect("a shape is one function");
            time(iterations, || compiler.compile(module, definition).expect("Sedge compiles the function"))
        });
        if let Some(pair) = pair {
            harness.add_row(GROWTH, pair.row(shape.name));
        }
    }
}
