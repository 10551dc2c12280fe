//! Both engines give what Rust computes for the scripts, and Cranelift is refused what it lacks.

use std::sync::Arc;

use sedge_benches::cranelift::{Refusal, Translator, jit_builder};
use sedge_benches::{Engine, SCRIPTS, read_sir};
use sedge_isel::Machine;

fn check(name: &str, expected: fn(u64) -> u64) {
    let script = SCRIPTS.iter().find(|script| script.name == name).unwrap();
    let module = Arc::new(read_sir(script.text));
    let is_available = |engine: &Engine| *engine != Engine::Sedge || Machine::host().is_some();
    for engine in Engine::BOTH.into_iter().filter(is_available) {
        // SAFETY: the module is verified, and imports nothing.
        let loaded = unsafe { engine.load(&module) };
        for n in [0, 1, 2, 7, 27] {
            // SAFETY: a script takes any small argument.
            assert_eq!(unsafe { loaded.call("run", &[n]) }, expected(n), "{name}({n}) on {engine:?}");
        }
    }
}

#[test]
fn fibonacci() {
    check("fibonacci", |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0);
}

#[test]
fn collatz() {
    fn steps(x: u64) -> u64 {
        if x == 1 { 0 } else { 1 + steps(if x.is_multiple_of(2) { x / 2 } else { 3 * x + 1 }) }
    }
    check("collatz", |n| (1..=n).map(steps).sum());
}

#[test]
fn mandelbrot() {
    fn iterations(cx: f64, cy: f64) -> u64 {
        let step = |&(x, y): &(f64, f64)| Some((x * x - y * y + cx, 2.0 * x * y + cy));
        let orbit = std::iter::successors(Some((0.0, 0.0)), step);
        orbit.take(200).take_while(|(x, y)| x * x + y * y <= 4.0).count() as u64
    }
    check("mandelbrot", |n| {
        let coordinate = |index| index as f64 * (4.0 / n as f64) - 2.0;
        (0..n * n).map(|point| iterations(coordinate(point % n), coordinate(point / n))).sum()
    });
}

#[test]
fn bytecode() {
    check("bytecode", |n| (1..=n).rev().fold(0, |hash: u64, n| hash.wrapping_mul(31).wrapping_add(n) ^ n));
}

#[test]
fn refuses_what_cranelift_lacks_and_goes_on() {
    let module = read_sir(
        "import func @setjmp(ptr) -> i32
        func @variadic(%n: i32, ...) {
            ret
        }
        func @threaded(%address: ptr) {
            jump.indirect %address, [done]
        done:
            ret
        }
        func @protected(%buffer: ptr) {
            call returns_twice @setjmp(%buffer)
            ret
        }
        func @plain() {
            ret
        }",
    );
    let mut translator = Translator::new(&module, jit_builder());
    let refusals: Vec<_> = module.definitions().map(|it| translator.translate(it).err()).collect();
    let expected = [Some("variadic definition"), Some("indirect jump"), Some("setjmp"), None];
    assert_eq!(refusals, expected.map(|cause| cause.map(Refusal)));
}
