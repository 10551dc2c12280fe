//! Launches of PTX that Sedge did not compile.

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};

use sedge::{ByValue, Engine, Error, Language, Mut, Options, Ptr, Target, TrapKind};

use super::{line_of, load, read, scale};
use crate::{assert_fails, trap_of};

#[test]
fn each_thread_of_three_dimensions_runs_once() {
    let (engine, module) = load(Options::default());
    let numbers: Vec<f32> = (0..12 * 70).map(|number| number as f32).collect();
    let mut data = engine.buffer(&numbers).unwrap();
    assert_eq!(data.ptr().address() % 256, 0);
    scale(&module).grid([2, 3, 2]).block([5, 7, 2]).launch(&mut data, 1.5).unwrap();
    assert_eq!(data.read(), numbers.iter().map(|number| number * 1.5).collect::<Vec<_>>());
}

#[test]
fn a_reference_is_copied_there_and_back() {
    let kernel = load(Options::default()).1.kernel::<fn(Mut<[f32; 3]>, f32)>("scale").unwrap();
    let mut data = [1.0, 2.0, 3.0];
    kernel.grid(2).launch(&mut data, -2.0).unwrap();
    assert_eq!(data, [-2.0, -4.0, 3.0]);
}

#[test]
fn structs_and_globals_reach_a_kernel() {
    let (_, module) = load(Options::default());
    let (total, mut weights) = (module.data::<i32>("total").unwrap(), module.data::<i32>("weights").unwrap());
    let weigh = module.kernel::<fn(ByValue<[i32; 2]>, u8)>("weigh").unwrap();
    assert_eq!(weights.read(), [10, 1]);
    weigh.grid(2).block(3).launch(&[4, -2], 200).unwrap();
    assert_eq!(total.read(), [6 * 238]);

    weights.write(&[0, 1000]).unwrap();
    module.kernel_dyn("weigh").unwrap().grid(1).launch(&[&[9, 0, 0, 0, 2, 0, 0, 0], &[5]]).unwrap();
    drop((module, weigh, weights));
    assert_eq!(total.read(), [6 * 238 + 2005]);
}

#[test]
fn a_lookup_checks_what_the_text_states() {
    let (_, module) = load(Options::default());
    assert_fails(module.kernel::<fn(Ptr<f32>)>("scale"), "@scale has 2 parameters, not 1");
    assert_fails(module.kernel::<fn(u32, f32)>("scale"), "as parameter 1, not i32");
    assert_fails(module.kernel::<fn(Ptr<f32>, u32)>("scale"), "f32` as parameter 2, not i32");
    assert_fails(
        module.kernel::<fn(ByValue<[i32; 3]>, u8)>("weigh"),
        "8 bytes as parameter 1, not a struct of 12",
    );
    assert_fails(module.kernel::<fn() -> u32>("spin"), "has no results");
    assert_fails(module.kernel_dyn("thread_index"), "is not a kernel: the module has @add_twice, @greet,");
    assert_fails(module.func::<fn()>("spin"), "@spin is a kernel");
    assert_fails(module.func::<fn() -> u64>("thread_index"), "as result 1, not i64");
    assert_fails(module.data::<[u8; 3]>("total"), "@total has 4 bytes");
    assert_fails(module.data::<u8>("scale"), "@scale is not data");
    assert_fails(module.data::<u8>("absent"), "@absent is not exported");
}

#[test]
fn a_bad_launch_runs_nothing() {
    let (engine, module) = load(Options::default());
    let (typed, dynamic) = (scale(&module), module.kernel_dyn("scale").unwrap());
    let mut data = engine.buffer(&[1.0]).unwrap();
    let address = data.ptr().address().to_le_bytes();
    let mut foreign = Engine::new(Target::Ptx).unwrap().buffer(&[1.0]).unwrap();
    for outcome in [
        typed.grid(0).launch(&mut data, 2.0),
        typed.grid([1, 65_536]).launch(&mut data, 2.0),
        typed.grid(1).block(1025).launch(&mut data, 2.0),
        typed.grid(1).block([32, 32, 2]).launch(&mut data, 2.0),
        typed.grid(1).block([1 << 16, 1 << 16]).launch(&mut data, 2.0),
        typed.grid(1).shared(u32::MAX).launch(&mut data, 2.0),
        typed.grid(1).launch(&mut foreign, 2.0),
        dynamic.grid(1).launch(&[&address]),
        dynamic.grid(1).launch(&[&address, &[0; 8]]),
    ] {
        assert!(matches!(outcome, Err(Error::Invalid(_))), "{outcome:?}");
    }
    assert_eq!((data.read(), engine.stats().executed_instructions), (vec![1.0], 0));
}

#[test]
fn an_unknown_instruction_stops_only_its_own_kernel() {
    let (engine, module) = load(Options::default());
    let place = format!("kernels.ptx:{}:5: ", line_of("frobnicate"));
    let warning = module.warnings().map(|it| it.to_string()).find(|it| it.starts_with(&place)).unwrap();
    assert!(warning.contains(": warning: ") && warning.contains("`frobnicate"), "{warning}");
    assert_fails(module.kernel::<fn()>("unknown").unwrap().grid(1).launch(), &format!("{place}error: "));
    assert_eq!(engine.stats().executed_instructions, 0);
    assert_fails(engine.parse(Language::Assembly, "a.ptx", ".version 7.8\n.entry ("), "a.ptx:2:8: error: ");
}

#[test]
fn a_fault_names_its_place_and_harms_no_later_launch() {
    let (engine, module) = load(Options::default());
    let mut data = engine.buffer(&[1.0; 39]).unwrap();
    let Err(Error::Trap(trap)) = scale(&module).grid(2).block([4, 5]).launch(&mut data, 1.0) else {
        panic!()
    };
    assert_eq!((trap.kind(), trap.address()), (TrapKind::Fault, Some(data.ptr().address() + 4 * 39)));
    let line = format!("kernels.ptx:{}", line_of("ld.global.f32"));
    for part in ["out of bounds", "@scale", &line, "block (1,0,0)", "thread (3,4,0)"] {
        assert!(trap.to_string().contains(part), "`{part}` in {trap}");
    }
    scale(&module).grid(1).block(39).launch(&mut data, 2.0).unwrap();
    assert_eq!(data.read(), [2.0; 39]);
}

#[test]
fn checking_finds_races_and_unwritten_memory() {
    for check in [false, true] {
        let (engine, module) = load(Options::default().check(check));
        let reverse = module.kernel::<fn(Ptr<u32>, u32)>("reverse").unwrap();
        let launch = reverse.grid(1).block(64).shared(256);
        let mut data = engine.buffer(&(0..64).collect::<Vec<_>>()).unwrap();
        launch.launch(&mut data, 1).unwrap();
        assert_eq!(data.read(), (0..64).rev().collect::<Vec<_>>());
        assert_eq!(launch.launch(&mut data, 0).is_err(), check);
        assert_eq!(launch.launch(&mut engine.uninit_buffer(64).unwrap(), 1).is_err(), check);
        assert_fails(launch.shared(252).launch(&mut data, 1), "out of bounds");
    }
}

#[test]
fn a_budget_ends_a_launch() {
    let (engine, module) = load(Options::default().budget(10_000).threads(NonZero::<usize>::MIN));
    let spin = module.kernel::<fn()>("spin").unwrap();
    assert_eq!(trap_of(spin.grid(3).block(64).launch()), Some(TrapKind::OutOfBudget));
    assert!(engine.stats().executed_instructions <= 10_000);
}

/// The closure uses the engine from whichever thread runs its block.
#[test]
fn a_kernel_calls_closures_on_many_threads() {
    let (engine, mut source) = read(Options::default().threads(NonZero::new(4).unwrap()));
    let (inner, scale) = (engine.clone(), scale(&source.define().unwrap()));
    let twice = engine.import("twice", move |number: u32| {
        let mut data = inner.buffer(&[number as f32])?;
        scale.grid(1).launch(&mut data, 2.0).map(|()| data.read()[0] as u32)
    });
    let module = source.import(&twice).define().unwrap();
    module.kernel::<fn()>("add_twice").unwrap().grid(10).block(2).launch().unwrap();
    assert_eq!(module.data::<u32>("total").unwrap().read(), [2 * 2 * 45]);
}

#[test]
fn an_error_or_a_panic_of_a_closure_comes_out_of_the_launch() {
    let (engine, mut source) = read(Options::default());
    let twice = engine.import("twice", |number: u32| match number {
        0 => Err("no zeros"),
        _ => Ok(number),
    });
    let kernel = source.import(&twice).define().unwrap().kernel::<fn()>("add_twice").unwrap();
    assert_fails(kernel.grid(4).launch(), "no zeros");

    let twice = engine.import("twice", |_: u32| -> u32 { panic::resume_unwind(Box::new(7_u8)) });
    let kernel = source.import(&twice).define().unwrap().kernel::<fn()>("add_twice").unwrap();
    let payload = panic::catch_unwind(AssertUnwindSafe(|| kernel.grid(4).launch())).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&7_u8));
}
