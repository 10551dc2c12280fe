//! Names for functions, globals and data, and modules that are defined among them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::thread;

use sedge::types::{I32, I64};
use sedge::{Engine, Error, Item, Mut, Options, Ptr, Scope, Signature, Target, TrapKind};

use crate::data::witness;
use crate::{assert_fails, engines, parse, redefine, trap_of};

struct Session {
    engine: Engine,
    scope: Scope,
}

fn sessions() -> impl Iterator<Item = Session> {
    engines().map(Session::new)
}

impl Session {
    fn new(engine: Engine) -> Session {
        Session { scope: engine.scope(), engine }
    }

    fn try_define(&self, text: &str) -> Result<(), Error> {
        // SAFETY: the tests' modules touch only their own data.
        unsafe { self.scope.define_unchecked(parse(&self.engine, text).import_math()) }
    }

    #[track_caller]
    fn define(&self, text: &str) {
        self.try_define(text).unwrap_or_else(|error| panic!("{:?}: {error}", self.engine));
    }

    #[track_caller]
    fn call(&self, name: &str) -> i32 {
        let outcome = self.scope.func::<fn() -> i32>(name).and_then(|func| func.call());
        outcome.unwrap_or_else(|error| panic!("{:?}: {error}", self.engine))
    }

    fn names(&self) -> Vec<String> {
        self.scope.items().into_iter().map(|(name, _)| name).collect()
    }
}

fn constant(name: &str, value: i32) -> String {
    format!("func @{name}() -> i32 {{\n ret {value}\n}}\n")
}

fn forwarder(name: &str, callee: &str) -> String {
    format!("func @{name}() -> i32 {{\n %x = call @{callee}()\n ret %x\n}}\n")
}

fn loader(name: &str, data: &str) -> String {
    format!("func @{name}() -> i32 {{\n %x = load i32 @{data}\n ret %x\n}}\n")
}

#[test]
fn lookups_say_what_a_name_is() {
    for Session { engine, scope } in sessions() {
        scope.insert_func(&engine.import("twice", |x: i32| x * 2)).unwrap();
        scope.insert_global(&engine.global("rate", 4_i64).unwrap()).unwrap();
        scope.insert_data(&engine.data("block", 2, 2).unwrap()).unwrap();
        assert_eq!(scope.func::<fn(i32) -> i32>("twice").unwrap().call(4).unwrap(), 8);
        assert_fails(scope.func::<fn()>("twice"), "@twice has the signature (i32) -> i32, not ()");
        assert_fails(scope.func_dyn("rate"), "@rate is a global of type i64, not a function");
        assert_fails(scope.global::<f64>("rate"), "not a global of type f64");
        assert_fails(scope.data("twice"), "@twice is a function (i32) -> i32, not data");
        assert_fails(scope.data("absent"), "@absent is not in the scope");
        assert_fails(scope.get::<i32>("block"), "@block is data of 2 bytes, not one i32");

        scope.set("rate", -9_i64).unwrap();
        scope.set("block", -2_i16).unwrap();
        assert_eq!(scope.global::<i64>("rate").unwrap().get(), -9);
        assert_eq!(scope.data("block").unwrap().read::<i16>(0).unwrap(), -2);
        assert_eq!((scope.get::<i64>("rate").unwrap(), scope.get::<i16>("block").unwrap()), (-9, -2));

        assert!(matches!(scope.remove("rate"), Some(Item::Global(I64))));
        assert!(matches!(&scope.items()[..], [(_, Item::Data(_)), (_, Item::Func(_))]));
        let foreign = Engine::new(Target::Interpreter).unwrap();
        assert_fails(scope.insert_func(&foreign.declare::<fn()>("f")), "@f belongs to another engine");
        assert_fails(scope.define(&parse(&foreign, "")), "another engine");
    }
}

#[test]
fn a_declaration_gives_what_fits_and_shadows_what_does_not() {
    for session @ Session { scope, .. } in &sessions().collect::<Vec<_>>() {
        let (f, caller) = (scope.declare::<fn() -> i32>("f"), scope.declare::<fn() -> i32>("caller"));
        redefine(&caller, |b| b.ret(b.call(&f, ())));
        redefine(&scope.declare_dyn("f", Signature::new([], [I32])), |b| b.ret(1));
        assert_eq!(session.call("caller"), 1);
        drop(f);
        redefine(&scope.declare::<fn() -> i64>("f"), |b| b.ret(2));
        assert_eq!((session.call("caller"), scope.func::<fn() -> i64>("f").unwrap().call().unwrap()), (1, 2));

        let old = scope.declare_data("d", 4, 4).unwrap();
        old.write(0, 5).unwrap();
        assert_eq!(scope.declare_data("d", 4, 4).unwrap().read::<i32>(0).unwrap(), 5);
        assert_eq!(scope.declare_data("d", 8, 4).unwrap().read::<i64>(0).unwrap(), 0);
        assert_eq!(old.read::<i32>(0).unwrap(), 5);
    }
}

#[test]
fn references_cannot_be_cast_by_name() {
    let Session { scope, .. } = Session::new(Engine::new(Target::HOST).unwrap());
    redefine(&scope.declare::<fn(Mut<[u8; 64]>)>("f"), |b| b.ret([]));
    scope.func::<fn(Mut<[u8; 64]>)>("f").unwrap().call(&mut [0; 64]).unwrap();
    assert!(scope.func::<fn(Ptr<u8>)>("f").is_ok());
    assert_fails(scope.func::<fn(Mut<u8>)>("f"), "these references");
    assert_fails(scope.declare::<fn(Mut<u8>)>("f").call(&mut 0), "before it was defined");
}

#[test]
fn a_typed_lookup_keeps_to_the_functions_own_convention() {
    for session in sessions().filter(|it| it.engine.target() != Target::Ptx) {
        session.define("func @f(%x: i8 zext) -> i32 tail {\n %y = zext i8 %x to i32\n ret %y\n}");
        assert_eq!(session.scope.func::<fn(i8) -> i32>("f").unwrap().call(-1).unwrap(), 255);
    }
}

#[test]
fn every_caller_sees_a_redefinition() {
    let indirect = "
local const @table = [ptr @f]
func @by_table() -> i32 {
    %f = load ptr @table
    %x = call () -> i32 %f()
    ret %x
}
local alias @other_name = @f
alias @twin = @f
func @by_alias() -> i32 {
    %x = call () -> i32 @other_name()
    ret %x
}";
    for session in sessions() {
        session.define(&(constant("f", 1) + &forwarder("sibling", "f") + indirect));
        session.define(&format!("import func @f() -> i32\n{}", forwarder("later", "f")));
        let handle = session.scope.func::<fn() -> i32>("f").unwrap();
        let results = || ["sibling", "by_table", "by_alias", "later", "twin"].map(|name| session.call(name));
        assert_eq!(results(), [1; 5]);
        session.define(&constant("f", 2));
        assert_eq!((results(), handle.call().unwrap()), ([2, 2, 2, 2, 1], 2), "{:?}", session.engine);
        redefine(&handle, |b| b.ret(3));
        assert_eq!(results(), [3, 3, 3, 3, 1]);
    }
}

#[test]
fn a_group_that_called_a_function_directly_sees_it_replaced() {
    for session in sessions() {
        let [f, g] = ["f", "g"].map(|name| session.scope.declare::<fn() -> i32>(name));
        let (first, second) = (f.builder(), g.builder());
        first.ret(1);
        second.ret(second.call(&f, ()));
        session.engine.define_group([first.finish().unwrap(), second.finish().unwrap()]).unwrap();
        session.define(&constant("f", 2));
        assert_eq!(g.call().unwrap(), 2);
    }
}

#[test]
fn a_function_that_nothing_has_is_declared_for_later() {
    for session in sessions() {
        session.define(&format!("import func @later() -> i32\n{}", forwarder("f", "later")));
        assert_fails(
            session.scope.func_dyn("f").unwrap().call(&[]),
            "@later was called before it was defined",
        );
        session.define(&constant("later", 5));
        assert_eq!(session.call("f"), 5);
        assert_fails(
            session.try_define(&format!("import data @d\n{}", loader("g", "d"))),
            "unknown symbol @d",
        );
    }
}

#[test]
fn imports_come_from_the_scope_before_the_libraries() {
    let text = "import func @cos(f64) -> f64\nfunc @f() -> f64 {\n %x = call @cos(0.0)\n ret %x\n}";
    for session in sessions() {
        let result = || session.scope.func::<fn() -> f64>("f").unwrap().call().unwrap();
        session.define(text);
        assert_eq!((result(), session.names()), (1.0, vec!["f".to_owned()]));
        session.scope.insert_func(&session.engine.import("cos", |_: f64| 9.0)).unwrap();
        session.define(text);
        assert_eq!(result(), 9.0);
    }
}

#[test]
fn data_is_shared_and_refilled_in_place() {
    let pointers = |value| {
        format!("local const @own = [i32 {value}]\nimport data @count\ndata @links = [ptr @own, ptr @count]")
    };
    let sum = "
import data @links
func @sum() -> i32 {
    %second = ptradd @links, sizeof(ptr)
    %p = load ptr @links
    %q = load ptr %second
    %x = load i32 %p
    %y = load i32 %q
    %sum = add i32 %x, %y
    ret %sum
}";
    for session in sessions() {
        session.define(&format!("data @count = [i32 1]\n{}", loader("get", "count")));
        session.define(&pointers(10));
        session.define(sum);
        session.engine.free_unused();
        assert_eq!((session.call("get"), session.call("sum")), (1, 11));
        session.scope.set("count", 2).unwrap();
        assert_eq!((session.call("get"), session.call("sum")), (2, 12));
        session.define("data @count = [i32 3]");
        session.define(&pointers(20));
        session.define(&format!("weak data @count = [i32 4]\nweak {}", constant("get", 4)));
        session.engine.free_unused();
        assert_eq!((session.call("get"), session.call("sum")), (3, 23));
    }
}

#[test]
fn a_misfit_changes_nothing_unless_it_may_shadow() {
    let rest = constant("g", 9) + &constant("new", 9) + "import func @unseen()\n";
    let (wider_f, wider_d) = ("func @f() -> i64 {\n ret 7\n}\n", "data @d = [i64 8]\n");
    for session in sessions() {
        let users = forwarder("calls", "f") + &loader("loads", "d");
        session.define(&(constant("f", 1) + &constant("g", 2) + "data @d = [i32 3]\n" + &users));
        let before = session.names();
        for (text, cause) in [
            (
                wider_f,
                "test.sir:8:6: error: @f is a function () -> i32, so it cannot become a function () -> i64",
            ),
            (wider_d, "@d is data of 4 bytes, so it cannot become data of 8 bytes"),
            ("data @f = [i32 0]", "so it cannot become data of 4 bytes"),
            ("import func @f(i32)", "@f is not declared as the scope has it: a function () -> i32"),
            ("data @e = [i32 0]\nalias @a = @e", "@a is an alias"),
            ("data @e = [i32 @e - @g]", "in a scope, a module imports what it exports"),
        ] {
            assert_fails(session.try_define(&(rest.clone() + text)), cause);
            assert_eq!((session.names(), session.call("g")), (before.clone(), 2));
        }
        let source = parse(&session.engine, &(rest.clone() + wider_f + wider_d));
        assert_eq!(session.scope.define_shadowing(&source).unwrap(), ["f", "d"]);
        session.engine.free_unused();
        assert_eq!(["calls", "loads", "g"].map(|name| session.call(name)), [1, 3, 9]);
        assert_eq!(session.scope.get::<i64>("d").unwrap(), 8);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn unsafe_code_and_a_full_memory_change_nothing() {
    let session =
        Session::new(Engine::with_options(Target::HOST, Options::default().memory(1 << 16)).unwrap());
    session.define(&(constant("f", 1) + "data @d = [i32 1]"));
    let unsafe_code = parse(&session.engine, &(loader("f", "d") + "data @d = [i32 2]"));
    assert_fails(session.scope.define(&unsafe_code), "is unsafe");
    let large = constant("f", 2) + "data @d = [i32 2]\nlocal data @large = [zeros 100000]";
    assert!(matches!(session.try_define(&large), Err(Error::Memory(_))));
    assert_eq!((session.call("f"), session.scope.get::<i32>("d").unwrap()), (1, 1));
}

#[test]
fn a_module_is_started_and_then_freed_with_its_names() {
    let text = "
import func @note(i32)
import func @witness() -> i32
data @table = [ptr @f, ptr @helper, ptr @table]
local func @helper() -> i32 {
    %f = load ptr @table
    %x = call @witness()
    ret %x
}
func @f() -> i32 {
    %x = call @helper()
    ret %x
}
func @start() {
    %x = call @f()
    call @note(%x)
    ret
}
local func @stop() {
    call @note(-1)
    ret
}
constructor @start
destructor @stop";
    for session in sessions() {
        let (noted, (closure, count)) = (Arc::new(AtomicI32::new(0)), witness(&session.engine));
        let note = Arc::clone(&noted);
        let note = session.engine.import("note", move |x: i32| note.store(x, Ordering::SeqCst));
        session.scope.insert_func(&note).unwrap();
        session.scope.insert_func(&closure).unwrap();
        session.define(text);
        assert_eq!(noted.load(Ordering::SeqCst), 7);
        drop((closure, session.scope));
        session.engine.free_unused();
        assert_eq!(
            (noted.load(Ordering::SeqCst), Arc::strong_count(&count)),
            (-1, 1),
            "{:?}",
            session.engine
        );
    }
}

#[test]
fn a_module_pays_fuel() {
    let session = Session::new(Engine::with_options(Target::HOST, Options::default().fuel(1000)).unwrap());
    session.define("func @spin() {\n jump again\nagain:\n jump again\n}");
    assert_eq!(trap_of(session.scope.func_dyn("spin").unwrap().call(&[])), Some(TrapKind::OutOfFuel));
}

#[test]
fn a_caller_on_another_thread_never_meets_half_of_a_module() {
    let (session, is_done) = (Session::new(Engine::new(Target::HOST).unwrap()), AtomicBool::new(false));
    session.define(&constant("f", 0));
    thread::scope(|threads| {
        threads.spawn(|| {
            let mut last = 0;
            while !is_done.load(Ordering::SeqCst) {
                let next = session.call("f");
                assert!(next >= last);
                last = next;
            }
        });
        for round in 1..100 {
            let (callee, data) = (format!("g{round}"), format!("d{round}"));
            session.define(
                &(forwarder("f", &callee)
                    + &loader(&callee, &data)
                    + &format!("data @{data} = [i32 {round}]")),
            );
        }
        is_done.store(true, Ordering::SeqCst);
    });
    assert_eq!(session.call("f"), 99);
}
