//! Keeps `docs/assembly.md` true.

use crate::assemble;
use crate::common::manual_example;
use sedge_isa::object::Architecture;

#[test]
fn the_example_assembles() {
    assert!(!assemble(manual_example(Architecture::Hexagon)).sections[0].bytes.is_empty());
}
