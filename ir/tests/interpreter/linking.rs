//! Modules that refer to each other and to a host.

use sedge_ir::interpreter::{Datum, Host, Import, Interpreter, Memory, Reason, Stop};
use sedge_ir::{Signature, TrapCode};

use crate::{LITTLE_64, Machine, int};

const USER: &str = "
import func @rate() -> i32
import data @base
const @table = [ptr @rate, @base+4]
func @direct() -> (i32, i32) {
    %rate = call @rate()
    %base = load i32 @base+4
    ret %rate, %base
}
func @indirect() -> (i32, i32) {
    %function = load ptr @table
    %rate = call () -> i32 %function()
    %pointer = load ptr @table+8
    %base = load i32 %pointer
    ret %rate, %base
}";

#[test]
fn symbols_may_be_defined_later_and_again() {
    let mut machine = Machine::empty(LITTLE_64);
    machine.load(USER);
    machine.assert_stops("direct", "@rate is called but not defined");

    machine.load("func @rate() -> i32 { ret 3 }\ndata @base = [i32 0, 10]");
    assert_eq!([machine.results("direct"), machine.results("indirect")], [[3, 10], [3, 10]]);

    machine.load("func @rate() -> i32 { ret 4 }\ndata @base = [i32 0, 20]");
    assert_eq!([machine.results("direct"), machine.results("indirect")], [[4, 20], [4, 10]]);
}

#[test]
fn a_weak_definition_gives_way() {
    let mut machine = Machine::new(LITTLE_64, "weak func @f() -> i32 { ret 1 }");
    assert_eq!(machine.results("f"), [1]);
    machine.load("func @f() -> i32 { ret 2 }");
    machine.load("weak func @f() -> i32 { ret 3 }");
    assert_eq!(machine.results("f"), [2]);
}

#[test]
fn local_symbols_stay_apart() {
    let module = |name, value| {
        format!("local func @own() -> i32 {{ ret {value} }}\nfunc @{name}() -> i32 {{ tailcall @own() }}")
    };
    let mut machine = Machine::new(LITTLE_64, &module("first", 1));
    machine.load(&module("second", 2));
    assert_eq!([machine.results("first"), machine.results("second")], [[1], [2]]);
}

/// Offers `back(function, n)`, which calls `function(n)` and fails if `n` is 13.
struct Callback;

impl Host for Callback {
    fn resolve(&mut self, name: &str, _: &mut Memory) -> Option<Import> {
        (name == "back").then_some(Import::Function(0))
    }

    fn call(
        &mut self,
        _: u32,
        _: &Signature,
        args: &[Datum],
        guest: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        if args[1] == int(13) {
            return Err(Reason::Host("unlucky".into()).into());
        }
        guest.call(args[0].low_u64(), &args[1..], self)
    }
}

#[test]
fn a_host_function_may_call_back_or_fail() {
    let mut machine = Machine { interpreter: Interpreter::new(LITTLE_64), host: Callback };
    machine.load(
        "import func @back(ptr, i32) -> i32
        func @sum(%n: i32) -> i32 {
        entry:
            switch i32 %n, more, [0: done]
        more:
            %less = sub i32 %n, 1
            %below = call @back(@sum, %less) !4
            %r = add i32 %below, %n
            ret %r
        done:
            ret 0
        }",
    );
    let stop = machine.call("sum", &[int(20)]).unwrap_err();
    assert_eq!(stop.to_string(), "in @sum, unlucky");
    assert_eq!(stop.place.unwrap().origin.position, 4);

    let stop = machine.call("sum", &[int(1_000_000)]).unwrap_err();
    assert!(matches!(stop.reason, Reason::Trap(TrapCode::StackOverflow)));
    assert_eq!(machine.call("sum", &[int(10)]).unwrap(), [int(55)]);
}
