//! The interpreter's own count of instructions says what a run must cost.

use sedge_ir::interpreter::Datum;
use sedge_ir::passes::charge_fuel;
use sedge_ir::{Align, DataLayout, Module, TrapCode, Type};

use crate::machine::{Machine, Outcome};
use crate::programs::random_program;
use crate::{LAYOUT, LAYOUTS, bodies, count, load, verified};

fn charged(module: &Module, layout: DataLayout, counter: u64) -> Module {
    let mut module = module.clone();
    bodies(&mut module).for_each(|body| charge_fuel(body, counter));
    verified(module, layout)
}

/// Also gives the fuel that is left.
fn run_on(fuel: i64, module: &Module, layout: DataLayout, args: &[u64]) -> (Outcome, i64) {
    let mut machine = Machine::new(layout);
    let memory = machine.interpreter.memory_mut();
    let counter = memory.allocate(8, Align::dividing(8)).unwrap();
    memory.store(counter, &Datum::scalar(u64::BITS, fuel as u128)).unwrap();
    let outcome = machine.run(&charged(module, layout, counter), args);
    (outcome, machine.interpreter.memory().load(counter, Type::I64).unwrap().low_u64() as i64)
}

#[test]
fn a_run_takes_exactly_as_much_fuel_as_it_has_instructions() {
    for (seed, layout) in (0..60).zip(LAYOUTS.into_iter().cycle()) {
        let (module, args) = (random_program(seed, layout), [seed, 9]);
        let mut machine = Machine::new(layout);
        let wanted = machine.run(&module, &args);
        let cost = machine.interpreter.executed_instructions() as i64;
        assert_eq!(run_on(cost, &module, layout, &args), (wanted, 0), "seed {seed}");
    }
}

#[test]
fn nothing_runs_for_ever() {
    let endless = [
        "jump again\nagain:\njump again !7",
        "branch true, a, b\na:\njump b !7\nb:\njump a !7",
        "jump again\nagain:\njump.indirect blockaddress(again), [again] !7",
        "tailcall @f() !7",
        "call @f() !7\nret",
    ];
    for body in endless {
        let (outcome, left) = run_on(50, &load(&format!("func @f() {{\n{body}\n}}")), LAYOUT, &[]);
        assert_eq!(outcome.ending, Err((TrapCode::OutOfFuel, 7)), "{body}");
        assert!((-2..0).contains(&left), "{body}: {left}");
    }
}

#[test]
fn branches_and_harmless_divisions_pay_nothing_until_the_return() {
    let module = load(
        "func @f(%x: i64) -> i64 {
            %small = icmp ult i64 %x, 10
            branch %small, done(%x), large
        large:
            %tenth = sdiv i64 %x, 10
            jump done(%tenth)
        done(%r: i64):
            ret %r
        }",
    );
    assert_eq!(count(&charged(&module, LAYOUT, 8), "store"), 1);
    assert_eq!([3, 30].map(|x| run_on(100, &module, LAYOUT, &[x]).1), [97, 95]);
}

#[test]
fn straight_code_may_overdraw_but_cannot_start_overdrawn() {
    let module =
        load("import func @observe(i64)\nfunc @f() {\ncall @observe(1) !7\ncall @observe(2)\nret\n}");
    let (outcome, left) = run_on(0, &module, LAYOUT, &[]);
    assert_eq!((outcome.ending, outcome.observed, left), (Ok(vec![]), vec![1, 2], -3));
    let (outcome, left) = run_on(-1, &module, LAYOUT, &[]);
    assert_eq!((outcome.ending, outcome.observed, left), (Err((TrapCode::OutOfFuel, 7)), vec![], -1));
}
