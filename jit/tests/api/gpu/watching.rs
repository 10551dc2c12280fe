//! Hooks, traces, counts and output.

use std::fs;
use std::ops::ControlFlow;
use std::sync::mpsc;

use sedge::{Engine, Options, Target};
use tempfile::NamedTempFile;

use super::{line_of, load, scale};
use crate::assert_fails;

/// `weigh` has so many instructions, and no branch.
const WEIGH_LENGTH: u64 = 9;

#[test]
fn a_trace_has_a_line_for_each_warp_instruction() {
    let (engine, module) = load(Options::default());
    let (weigh, trace) = (module.kernel_dyn("weigh").unwrap(), NamedTempFile::new().unwrap());
    engine.with_gpu(|gpu| gpu.start_trace(trace.reopen().unwrap())).unwrap();
    weigh.grid(1).block(40).launch(&[&[0; 8], &[0]]).unwrap();
    let stats = engine.stats();
    assert_eq!(
        (stats.executed_instructions, stats.thread_instructions),
        (2 * WEIGH_LENGTH, 40 * WEIGH_LENGTH)
    );

    engine.with_gpu(|gpu| gpu.end_trace()).unwrap();
    weigh.grid(1).launch(&[&[0; 8], &[0]]).unwrap();
    let trace = fs::read_to_string(trace).unwrap();
    assert_eq!(
        (trace.lines().count() as u64, trace.matches("red.global.add").count()),
        (2 * WEIGH_LENGTH, 2)
    );
}

#[test]
fn an_instruction_hook_sees_registers_and_can_stop_the_launch() {
    let (engine, module) = load(Options::default());
    let (sender, seen) = mpsc::channel();
    let hook = engine.with_gpu(|gpu| {
        gpu.hook_instructions(move |warp| {
            if !warp.instruction().starts_with("st.global.f32") {
                return ControlFlow::Continue(());
            }
            let threads = [2, 3, 99].map(|lane| warp.thread(lane));
            let place = (warp.function().to_owned(), warp.line(), warp.block(), warp.lanes());
            sender.send((place, threads, warp.register("%x", 2), warp.register("%absent", 2))).unwrap();
            ControlFlow::Break(())
        })
    });
    let mut data = engine.buffer(&[1.0, 2.0, 3.0]).unwrap();
    assert_fails(scale(&module).grid(1).block([1, 3]).launch(&mut data, 2.0), "a hook");
    let place = ("scale".to_owned(), line_of("st.global.f32"), [0; 3], 0b111);
    let expected = (place, [Some([0, 2, 0]), None, None], Some(6_f32.to_bits().into()), None);
    assert_eq!((seen.try_iter().collect(), data.read()), (vec![expected], vec![1.0, 2.0, 3.0]));

    engine.with_gpu(|gpu| gpu.remove_hook(hook.unwrap())).unwrap();
    scale(&module).grid(1).block(3).launch(&mut data, 2.0).unwrap();
}

#[test]
fn a_memory_hook_sees_only_its_own_bytes() {
    let (engine, module) = load(Options::default());
    let mut data = engine.buffer(&[1.0, 2.0, 3.0]).unwrap();
    let (second, (sender, seen)) = (data.ptr().address() + 4, mpsc::channel());
    let hooked = engine.with_gpu(|gpu| {
        gpu.hook_memory(second + 3, 1, move |_, it| {
            sender.send((it.lane, it.is_store, it.address, it.bytes.to_vec())).unwrap();
            ControlFlow::Continue(())
        })
    });
    hooked.unwrap();
    scale(&module).grid(1).block(3).launch(&mut data, 4.0).unwrap();
    let expected =
        [(false, 2_f32), (true, 8.0)].map(|(is_store, it)| (1, is_store, second, it.to_le_bytes().into()));
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), expected);
}

#[test]
fn output_can_be_sent_elsewhere() {
    let ((engine, module), printed) = (load(Options::default()), NamedTempFile::new().unwrap());
    engine.with_gpu(|gpu| gpu.set_stdout(printed.reopen().unwrap())).unwrap();
    module.kernel::<fn()>("greet").unwrap().grid(1).block(2).launch().unwrap();
    assert_eq!(fs::read_to_string(printed).unwrap(), "thread 0\nthread 1\n");
}

#[test]
fn only_ptx_has_a_gpu_and_it_has_no_machine() {
    assert_fails(Engine::new(Target::Hexagon).unwrap().with_gpu(|_| ()), "hexagon is not a GPU");
    assert_fails(Engine::new(Target::Ptx).unwrap().with_machine(|_| ()), "ptx is only text");
}
