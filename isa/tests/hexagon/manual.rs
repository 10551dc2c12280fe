//! Keeps `docs/assembly.md` true.

use crate::assemble;

#[test]
fn every_example_assembles() {
    let examples: Vec<_> =
        include_str!("../../../docs/assembly.md").split("```").skip(1).step_by(2).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let object = assemble(example.strip_prefix("asm").expect("every example is assembly"));
        assert!(!object.sections[0].bytes.is_empty());
    }
}
