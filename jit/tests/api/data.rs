//! Data that is made one at a time, and a module's data on the host.

use std::sync::Arc;

use sedge::types::{I8, I32, PTR};
use sedge::{Data, Engine, Error, Func, Mut, Signature, Target};

use crate::{assert_fails, engines, parse};

type Number = fn() -> i32;

/// Each body touches only the data that it is given.
fn vouch<S>(func: &Func<S>, build: impl FnOnce(&sedge::Builder)) {
    let b = func.builder();
    build(&b);
    // SAFETY: every test keeps its accesses inside its data, and its pointers valid.
    unsafe { b.define_unchecked() }.unwrap();
}

/// A function that calls the one whose pointer starts the table.
fn dispatcher(engine: &Engine, table: &Data) -> Func<Number> {
    let func = engine.declare("dispatch");
    vouch(&func, |b| {
        let callee = b.load(PTR, b.data_address(table), 0);
        b.ret(b.call_indirect(&Signature::new([], [I32]), callee, ()));
    });
    func
}

/// A closure that gives 7, with a count that falls to one when it is freed.
pub fn witness(engine: &Engine) -> (Func<Number>, Arc<i32>) {
    let count = Arc::new(7);
    let held = Arc::clone(&count);
    (engine.import("witness", move || *held), count)
}

#[test]
fn code_and_the_host_see_each_others_writes() {
    for engine in engines() {
        let data = engine.data("counts", 12, 4).unwrap();
        let step = engine.declare::<fn() -> u8>("step");
        vouch(&step, |b| {
            let start = b.data_address(&data);
            b.store(b.add(b.load(I32, start, 4), 1), start, 8);
            b.ret(b.load(I8, start, 4));
        });
        assert_eq!(data.read::<[u32; 3]>(0).unwrap(), [0; 3]);
        data.write(4, 0x0102_0304_u32).unwrap();
        let first_byte = if engine.target() == Target::Spu { 1 } else { 4 };
        assert_eq!(step.call().unwrap(), first_byte, "{engine:?}");
        assert_eq!(data.read::<u8>(4).unwrap(), first_byte);
        assert_eq!(data.read::<u32>(8).unwrap(), 0x0102_0305);

        data.write_slice(1, b"odd").unwrap();
        let mut bytes = [9_u8; 4];
        data.read_slice(0, &mut bytes).unwrap();
        assert_eq!(&bytes, b"\0odd");
        drop(data);
        assert_eq!(step.call().unwrap(), first_byte);
    }
}

#[test]
fn bad_sizes_offsets_and_owners_are_errors() {
    for engine in engines() {
        assert_fails(engine.data("d", 8, 3), "@d has the alignment 3");
        assert_fails(engine.data("d", usize::MAX, 1), "the limit is");
        for align in [256, 4096, 65_536] {
            assert_eq!(engine.data("d", 0, align).unwrap().address() % align as u64, 0);
        }
        let data = engine.data("d", 8, 8).unwrap();
        assert_fails(data.read::<u32>(5), "@d has 8 bytes, and so not 4 from offset 5");
        assert_fails(data.write(usize::MAX, 1_u8), "@d has 8 bytes");
        assert_fails(data.clear_pointer(7), "@d has 8 bytes");
        assert_fails(data.point_to_data(0, &data, 9), "from offset 9");

        let other = Engine::new(Target::Interpreter).unwrap();
        assert_fails(data.point_to_func(0, &other.declare::<fn()>("f")), "@f belongs to another engine");
        let b = other.declare::<fn()>("f").builder();
        b.data_address(&data);
        b.ret([]);
        assert_fails(b.define(), "@d belongs to another engine");
        assert_eq!(data.read::<u64>(0).unwrap(), 0);
    }
}

#[test]
fn a_pointer_reaches_a_later_function_and_each_definition_of_it() {
    for engine in engines() {
        let table = engine.data("table", engine.target().pointer_size(), 8).unwrap();
        let (dispatch, later) = (dispatcher(&engine, &table), engine.declare::<fn() -> i32>("later"));
        table.point_to_func(0, &later).unwrap();
        assert!(matches!(dispatch.call(), Err(Error::Undefined(name)) if name == "later"), "{engine:?}");
        for answer in [1, 2] {
            vouch(&later, |b| b.ret(answer));
            assert_eq!(dispatch.call().unwrap(), answer);
        }
        let module = parse(&engine, "func @three() -> i32 {\n ret 3\n}").define().unwrap();
        table.point_to_func(0, &module.func_dyn("three").unwrap()).unwrap();
        drop((module, table));
        engine.free_unused();
        assert_eq!(dispatch.call().unwrap(), 3);
    }
}

#[test]
fn a_pointer_keeps_data_alive() {
    for engine in engines() {
        let (first, second) = (engine.data("first", 8, 8).unwrap(), engine.data("second", 8, 4).unwrap());
        first.point_to_data(0, &second, 4).unwrap();
        second.write(4, 42).unwrap();
        let follow = engine.declare::<fn() -> i32>("follow");
        vouch(&follow, |b| b.ret(b.load(I32, b.load(PTR, b.data_address(&first), 0), 0)));
        drop((first, second));
        engine.free_unused();
        let _reuse = engine.data("reuse", 8, 4).unwrap();
        assert_eq!(follow.call().unwrap(), 42, "{engine:?}");
    }
}

#[test]
fn what_is_no_longer_pointed_to_is_freed() {
    for engine in engines() {
        let (table, (closure, count)) = (engine.data("table", 8, 8).unwrap(), witness(&engine));
        table.point_to_func(0, &closure).unwrap();
        drop(closure);
        engine.free_unused();
        assert_eq!(dispatcher(&engine, &table).call().unwrap(), 7);
        table.clear_pointer(0).unwrap();
        // On the host, the calls of other tests may still be under way.
        while Arc::strong_count(&count) > 1 {
            engine.free_unused();
        }
    }
}

#[test]
fn a_table_of_functions_that_use_it_is_freed() {
    for engine in engines() {
        let _bystander = engine.declare::<fn()>("bystander");
        let (table, (closure, count)) = (engine.data("table", 16, 8).unwrap(), witness(&engine));
        let dispatch = dispatcher(&engine, &table);
        table.point_to_func(0, &closure).unwrap();
        table.point_to_func(8, &dispatch).unwrap();
        let outer = engine.data("outer", 8, 8).unwrap();
        outer.point_to_data(0, &table, 0).unwrap();
        assert_eq!(dispatch.call().unwrap(), 7);
        drop((table, closure, dispatch));
        engine.free_unused();
        assert_eq!(Arc::strong_count(&count), 2);
        drop(outer);
        engine.free_unused();
        assert_eq!((Arc::strong_count(&count), engine.stats().resident_bytes), (1, 0), "{engine:?}");
    }
}

#[test]
fn a_long_list_is_freed_without_recursion() {
    let engine = Engine::new(Target::HOST).unwrap();
    let (mut head, (closure, count)) = (engine.data("last", 8, 8).unwrap(), witness(&engine));
    head.point_to_func(0, &closure).unwrap();
    drop(closure);
    for _ in 0..20_000 {
        let link = engine.data("link", 8, 8).unwrap();
        link.point_to_data(0, &head, 0).unwrap();
        head = link;
    }
    drop(head);
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn a_modules_data_is_a_buffer_on_every_target() {
    let text = "
data @total = [i32 5]
const @steps = [i32 1, 2]
func @step() -> i32 {
    %total = load i32 @total
    %next = add i32 %total, 1
    store i32 %next, @total
    ret %next
}";
    for engine in engines() {
        // SAFETY: the function touches only its own variable.
        let module = unsafe { parse(&engine, text).define_unchecked() }.unwrap();
        let (mut total, mut steps) =
            (module.data::<i32>("total").unwrap(), module.data::<i32>("steps").unwrap());
        total.write(&[41]).unwrap();
        assert_eq!(module.func::<fn() -> i32>("step").unwrap().call().unwrap(), 42);
        drop(module);
        assert_eq!((total.read(), steps.read()), (vec![42], vec![1, 2]));
        if !engine.target().is_emulated() {
            assert_fails(steps.write(&[3, 4]), "is a constant");
            assert_fails(engine.declare::<fn(Mut<[i32; 2]>)>("f").call(&mut steps), "is a constant");
        }
    }
}
