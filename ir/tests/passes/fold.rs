//! Compares what is folded with what the interpreter computes, at the edges of each width.

use sedge_ir::fold::low_mask;
use sedge_ir::{BinaryOp, IntCond, OverflowOp};

use crate::{LAYOUT, Machine, load, optimized};

/// `@f` gives `%r`, which is of type `result`.
fn compare(instruction: &str, result: &str) {
    let widen = if result == "i64" { "or i64 %r, 0".into() } else { format!("zext {result} %r to i64") };
    let source = format!("func @f() -> i64 {{\n{instruction}\n%wide = {widen}\nret %wide\n}}");
    let [before, after] =
        [load(&source), optimized(&source)].map(|it| Machine::new(LAYOUT).run(&it, &[]).ending);
    assert_eq!(after, before, "{instruction}");
}

#[test]
fn folding_agrees_with_the_interpreter() {
    for width in [1, 7, 64] {
        let (ty, sign) = (format!("i{width}"), 1 << (width - 1));
        let edges = [0, 1, 3 & low_mask(width), sign - 1, sign, low_mask(width)];
        for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
            let is_decided = |op: &&BinaryOp| b < width.into() || !op.to_string().ends_with("unchecked");
            for op in BinaryOp::ALL.iter().filter(|op| !op.is_float()).filter(is_decided) {
                compare(&format!("%r = {op} {ty} {a}, {b}"), &ty);
            }
            for op in OverflowOp::ALL {
                compare(&format!("%r, %wraps = {op} {ty} {a}, {b}"), &ty);
                compare(&format!("%wrapped, %r = {op} {ty} {a}, {b}"), "i1");
            }
            for cond in IntCond::ALL {
                compare(&format!("%r = icmp {cond} {ty} {a}, {b}"), "i1");
                compare(&format!("%r = icmp {cond} i65 {a}, {b}"), "i1");
            }
            compare(&format!("%long = sext {ty} {a} to i128\n%r = icmp slt i128 %long, {b}"), "i1");
        }
    }
}
