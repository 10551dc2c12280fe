//! Kernels that Sedge compiles, from a builder or from text.

use std::num::NonZero;
use std::sync::atomic::Ordering;
use std::sync::mpsc;

use sedge::gpu::Kernel;
use sedge::types::*;
use sedge::{Axis, Builder, ByValue, Engine, Error, Options, Ptr, Target, TrapKind, Value};

use crate::{assert_fails, parse};

fn engine() -> Engine {
    Engine::with_options(Target::Ptx, Options::default().check(true)).unwrap()
}

/// Each thread stores what `compute` gives for its index, in a grid of one dimension.
fn tabulate(engine: &Engine, compute: impl FnOnce(&Builder, Value) -> Value) -> Kernel<fn(Ptr<i32>)> {
    let kernel = engine.declare_kernel("tabulate");
    let b = kernel.builder();
    let index = b.add(b.mul(b.block_index(Axis::X), b.block_size(Axis::X)), b.thread_index(Axis::X));
    b.store(compute(&b, index), b.ptr_add(b.param(0), index, 4), 0);
    b.ret([]);
    b.define().unwrap();
    kernel
}

#[track_caller]
fn assert_gives(compute: impl FnOnce(&Builder, Value) -> Value, expected: impl Fn(i32) -> i32) {
    let engine = engine();
    let mut results = engine.uninit_buffer(128).unwrap();
    tabulate(&engine, compute).grid(2).block(64).shared(256).launch(&mut results).unwrap();
    assert_eq!(results.read(), (0..128).map(expected).collect::<Vec<_>>());
}

#[test]
fn a_thread_knows_its_place() {
    assert_gives(|b, _| b.lane_index(), |index| index % 32);
    assert_gives(|b, _| b.add(b.grid_size(Axis::X), b.block_size(Axis::Z)), |_| 3);
}

#[test]
fn the_threads_of_a_warp_exchange_values() {
    assert_gives(|b, own| b.warp_shuffle(own, 3, -1), |index| index / 32 * 32 + 3);
    assert_gives(
        |b, own| b.warp_shuffle_up(own, 2, -1),
        |index| if index % 32 < 2 { index } else { index - 2 },
    );
    assert_gives(|b, own| b.warp_shuffle_down(own, 1, -1), |index| index + i32::from(index % 32 < 31));
    assert_gives(|b, own| b.bitcast(I32, b.warp_shuffle_xor(b.bitcast(F32, own), 5, -1)), |index| index ^ 5);
    assert_gives(|b, own| b.warp_ballot(b.ult(own, 36), -1), |index| [-1, 0xf, 0, 0][index as usize / 32]);
    assert_gives(|b, own| b.zext(I32, b.warp_all(b.ult(own, 36), -1)), |index| (index < 32).into());
    assert_gives(|b, own| b.zext(I32, b.warp_any(b.ult(own, 36), -1)), |index| (index < 64).into());
}

#[test]
fn the_threads_of_a_block_share_memory() {
    let memories: [fn(&Builder) -> Value; 2] = [|b| b.shared_memory(256, 4), Builder::dynamic_shared_memory];
    for memory in memories {
        let reverse = |b: &Builder, own| {
            let (tile, thread) = (memory(b), b.thread_index(Axis::X));
            b.store(own, b.ptr_add(tile, thread, 4), 0);
            b.barrier();
            b.load(I32, b.ptr_add(b.space_cast(PTR, tile), b.sub(63, thread), 4), 0)
        };
        assert_gives(reverse, |index| index ^ 63);
    }
}

#[test]
fn assembly_runs_and_its_mistakes_have_a_place() {
    assert_gives(|b, own| b.assembly("mad.lo.s32 $0, $1, $1, $2;", (own, 7), &[I32])[0], |it| it * it + 7);
    let text = r#"
        func @f(%x: i32) {
            %y = asm "neg.s32 $0, $1;"(%x) -> i32
            %z = asm "neg.s32 $0, $1, $1;"(%y) -> i32
            ret
        }"#;
    assert_fails(parse(&engine(), text).define(), "test.sir:4:13: error: in the compiled PTX, at `neg.s32 ");
}

#[test]
fn a_trap_names_its_thread() {
    let engine = engine();
    let kernel = tabulate(&engine, |b, own| {
        b.position(9);
        b.sdiv(100, b.sub(own, 70))
    });
    let outcome = kernel.grid(2).block(64).launch(&mut engine.uninit_buffer(128).unwrap());
    let Err(Error::Trap(trap)) = outcome else { panic!("{outcome:?}") };
    assert_eq!((trap.kind(), trap.position()), (TrapKind::DivisionByZero, Some(9)));
    assert!(trap.to_string().contains("in kernel @tabulate, block (1,0,0), thread (6,0,0)"), "{trap}");
}

#[test]
fn a_kernel_and_its_callees_can_be_defined_again() {
    let engine = engine();
    let (step, mut results) = (engine.declare::<fn(i32) -> i32>("step"), engine.uninit_buffer(2).unwrap());
    let kernel = tabulate(&engine, |b, own| b.call(&step, own)[0]);
    assert_fails(kernel.grid(2).launch(&mut results), "@step was called before it was defined");
    for amount in [10, 20] {
        crate::redefine(&step, |b| b.ret(b.add(b.param(0), amount)));
        kernel.grid(2).launch(&mut results).unwrap();
        assert_eq!(results.read(), [amount, amount + 1]);
    }
    let b = kernel.builder();
    b.store(b.constant(I32, -1), b.param(0), 0);
    b.ret([]);
    b.define().unwrap();
    kernel.grid(1).launch(&mut results).unwrap();
    assert_eq!(results.read(), [-1, 21]);
    assert_fails(engine.declare_kernel::<fn()>("late").grid(1).launch(), "before it was defined");
}

#[test]
fn a_struct_argument_may_hold_a_pointer() {
    sedge::c_struct! {
        struct Job {
            total: Ptr<i32>,
            step: i32,
            start: i32,
        }
    }

    let engine = engine();
    let kernel = engine.declare_kernel::<fn(i8, ByValue<Job>)>("add");
    let b = kernel.builder();
    let amount =
        b.add(b.mul(b.sext(I32, b.param(0)), b.load(I32, b.param(1), 8)), b.load(I32, b.param(1), 12));
    b.atomic_add(b.load(PTR, b.param(1), 0), amount, Ordering::Relaxed);
    b.ret([]);
    b.define().unwrap();
    let total = engine.buffer(&[0_i32]).unwrap();
    kernel.grid(5).block(40).launch(-2, &Job { total: total.ptr(), step: 3, start: 10 }).unwrap();
    assert_eq!(total.read(), [200 * 4]);
}

#[test]
fn one_thread_of_the_host_runs_blocks_in_order() {
    let engine =
        Engine::with_options(Target::Ptx, Options::default().threads(NonZero::<usize>::MIN)).unwrap();
    let (sender, seen) = mpsc::channel();
    let note = engine.import("note", move |index: i32| sender.send(index).map(|()| 0));
    let kernel = tabulate(&engine, |b, own| b.call(&note, own)[0]);
    kernel.grid(50).launch(&mut engine.uninit_buffer(50).unwrap()).unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), (0..50).collect::<Vec<_>>());
}

#[test]
fn a_module_offers_its_kernels_and_its_data() {
    let text = "
        data @count align 4 = [i32 5]
        data @tile space 3 align 4 = [zeros 4]
        func @bump(%by: i32) kernel {
            %old = atomic add i32 @count, %by, relaxed
            ret
        }";
    let module = parse(&engine(), text).define().unwrap();
    module.kernel::<fn(i32)>("bump").unwrap().grid([2, 2]).block(3).launch(10).unwrap();
    assert_eq!(module.data::<i32>("count").unwrap().read(), [125]);
    assert_fails(module.data::<i32>("tile"), "@tile is shared");
    assert_fails(module.func::<fn(i32)>("bump"), "@bump is a kernel");
    assert_fails(module.kernel::<fn(i64)>("bump"), "as parameter 1, not i64");
}

#[test]
fn other_targets_refuse_what_only_a_gpu_has() {
    for engine in crate::engines().filter(|engine| engine.target() != Target::Ptx) {
        let kernel = engine.declare_kernel::<fn()>("k");
        let b = kernel.builder();
        b.ret([]);
        assert_fails(b.define(), "@k is a kernel, which only ptx has");
        assert_fails(kernel.grid(1).launch(), "is not a GPU");

        let uses: [fn(&Builder); 2] = [Builder::barrier, |b| _ = b.dynamic_shared_memory()];
        for use_gpu in uses {
            let b = engine.declare::<fn()>("f").builder();
            use_gpu(&b);
            b.ret([]);
            assert_fails(b.define(), "ptx");
        }
    }
}
