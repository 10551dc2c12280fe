//! Keeps `docs/ir.md` true.

use sedge_ir::{
    AtomicOp, BinaryOp, BulkOp, ConvertOp, FloatCond, IntCond, Ordering, OverflowOp, TernaryOp, UnaryOp,
};

use crate::load;

const MANUAL: &str = include_str!("../../../docs/ir.md");

#[test]
fn every_example_verifies() {
    let examples: Vec<_> = MANUAL.split("```").skip(1).step_by(2).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let source = example.strip_prefix("sir").expect("every example is in the text form");
        load(source).unwrap_or_else(|error| panic!("{error} in {source}"));
    }
}

#[test]
fn every_operation_is_described() {
    macro_rules! names {
        ($($family:ty),*) => { [$(<$family>::ALL.iter().map(|op| op.name()).collect::<Vec<_>>()),*].concat() };
    }
    let operations = names!(UnaryOp, BinaryOp, TernaryOp, OverflowOp, ConvertOp, AtomicOp, BulkOp);
    for name in operations.into_iter().chain(names!(IntCond, FloatCond, Ordering)) {
        assert!(MANUAL.contains(&format!("`{name}`")) || MANUAL.contains(&format!("`{name} ")), "{name}");
    }
}
