//! Long functions and deep call chains, and the limits that keep the work on them in bounds.

use sedge_ir::passes::{charge_fuel, spill_references};

use crate::{LAYOUT, bodies, count, load, optimized, outline, verified};

const LENGTH: usize = 2000;
const STACK_BYTES: usize = 128 << 10;

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_deep_chain_of_calls_collapses() {
    on_small_stack(|| {
        let chain: String =
            (0..LENGTH).map(|n| format!("func @g{n}() {{\ncall @g{}()\nret\n}}\n", n + 1)).collect();
        let source =
            format!("func @f() {{\ncall @g0()\nret\n}}\n{chain}func @g{LENGTH}() {{\nfence\nret\n}}");
        assert_eq!(outline(&optimized(&source)), "fence ret");
    });
}

#[test]
fn a_long_chain_of_derived_pointers_costs_the_same_at_each_call() {
    on_small_stack(|| {
        let link =
            |n| format!("b{n}:\n%p{0} = ptradd ptr64 %p{n}, 1\ncall @g()\nbranch %c, b{0}, exit\n", n + 1);
        let chain: String = (0..LENGTH).map(link).collect();
        let mut module = optimized(&format!(
            "import func @g()
            func @f(%p0: ptr64, %c: i1) -> ptr64 {{\njump b0\n{chain}b{LENGTH}:\nret %p{LENGTH}\nexit:\nret %p0\n}}"
        ));
        let f = bodies(&mut module).next().unwrap();
        charge_fuel(f, 8);
        let roots = spill_references(f, LAYOUT).unwrap().unwrap();
        assert_eq!(f.slots[roots.slot].count, 1);
        assert_eq!(count(&verified(module, LAYOUT), "ptradd"), 2 * LENGTH);
    });
}

#[test]
fn too_many_references_across_too_many_calls_are_refused() {
    // The square of this is just past the limit.
    const COUNT: usize = 4097;
    let lines = |line: fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let mut module = load(&format!(
        "import func @g()\nfunc @f(%p: ptr) {{\n{}{}{}ret\n}}",
        lines(|n| format!("%r{n} = load ptr64 %p\n")),
        lines(|_| "call @g()\n".into()),
        lines(|n| format!("store ptr64 %r{n}, %p\n")),
    ));
    let error = spill_references(bodies(&mut module).next().unwrap(), LAYOUT).unwrap_err();
    assert!(error.cause.contains("more than 16777216 calls and edges"), "{error}");
}
