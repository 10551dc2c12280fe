//! Each test wrecks a child process of its own.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use sedge::{Definition, Engine, Error, Func, Language, Target};
use sedge_runtime::isolate::{Ending, isolate};

const SECONDS: u32 = 60;

type Constant = Func<fn() -> u32>;

macro_rules! cases {
    ($($name:ident,)*) => {
        pub const ALL: &[(&str, fn())] = &[$((stringify!($name), $name)),*];
    };
}

cases! {
    without_memory_files_or_barriers_functions_are_still_defined_and_replaced,
    without_barriers_another_thread_still_runs_each_new_definition,
    without_executable_memory_a_definition_is_an_error_and_emulators_still_run,
    without_threads_all_is_compiled_on_the_callers,
    past_the_limit_on_address_space_a_definition_is_an_error,
    no_mapping_is_ever_writable_and_executable,
    a_child_goes_on_with_an_engine_that_other_threads_were_compiling_in,
}

#[track_caller]
fn in_child(work: impl FnOnce()) {
    let outcome = isolate(|child| {
        child.limit_time(SECONDS);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let complaint =
            outcome.err().map(|cause| cause.downcast_ref().cloned().unwrap_or(String::from("a panic")));
        child.report(complaint.unwrap_or_default().as_bytes()).unwrap();
    });
    let outcome = outcome.unwrap();
    assert_eq!(
        (outcome.ending, String::from_utf8(outcome.report).unwrap()),
        (Ending::Finished, String::new())
    );
}

fn returning(function: &Constant, value: u32) -> Definition {
    let b = function.builder();
    b.ret(value);
    b.finish().unwrap()
}

fn constant(engine: &Engine, value: u32) -> Result<Constant, Error> {
    let function = engine.declare("constant");
    returning(&function, value).define().map(|()| function)
}

/// Has a system call end so, if each of some masks shares a bit with its third argument.
fn filter(call: libc::c_long, masks: &[i32], action: u32) {
    const THIRD_ARGUMENT: u32 = 32;
    let step = |code: u32, k: u32, skip_unless: usize| sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_unless as u8,
        k,
    };
    let mut steps = vec![
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, call as u32, masks.len() + 2),
        step(BPF_LD | BPF_W | BPF_ABS, THIRD_ARGUMENT, 0),
    ];
    let tests = masks.iter().enumerate();
    steps.extend(
        tests.map(|(index, &mask)| step(BPF_JMP | BPF_JSET | BPF_K, mask as u32, masks.len() - index)),
    );
    steps.extend([action, libc::SECCOMP_RET_ALLOW].map(|verdict| step(BPF_RET | BPF_K, verdict, 0)));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the program is whole, and the kernel copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program), 0);
    }
}

fn refuse(call: libc::c_long, masks: &[i32]) {
    filter(call, masks, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32);
}

/// Defines functions until one is refused, which must harm nothing.
fn exhaust(engine: &Engine, earlier: &Constant) {
    let mut defined = Vec::with_capacity(100_000);
    let error = (0..100_000).find_map(|value| constant(engine, value).map(|it| defined.push(it)).err());
    assert!(matches!(error, Some(Error::Memory(_))), "{error:?}");
    assert!(matches!(returning(earlier, 2).define(), Err(Error::Memory(_))));
    assert_eq!(earlier.call().unwrap(), 1);
    assert!(defined.iter().zip(0..).all(|(function, value)| function.call().unwrap() == value));
}

fn without_memory_files_or_barriers_functions_are_still_defined_and_replaced() {
    in_child(|| {
        refuse(libc::SYS_memfd_create, &[]);
        refuse(libc::SYS_membarrier, &[]);
        let function = constant(&Engine::new(Target::HOST).unwrap(), 0).unwrap();
        for value in 1..20 {
            thread::scope(|scope| _ = scope.spawn(|| function.call().unwrap()));
            returning(&function, value).define().unwrap();
            assert_eq!(function.call().unwrap(), value);
        }
    });
}

fn without_barriers_another_thread_still_runs_each_new_definition() {
    in_child(|| {
        let function = constant(&Engine::new(Target::HOST).unwrap(), 0).unwrap();
        refuse(libc::SYS_membarrier, &[]);
        thread::scope(|scope| {
            scope.spawn(|| while function.call().unwrap() < 20 {});
            (1..=20).for_each(|value| returning(&function, value).define().unwrap());
        });
    });
}

fn without_executable_memory_a_definition_is_an_error_and_emulators_still_run() {
    in_child(|| {
        let engine = Engine::new(Target::HOST).unwrap();
        let earlier = constant(&engine, 1).unwrap();
        [libc::SYS_mmap, libc::SYS_mprotect].into_iter().for_each(|call| refuse(call, &[libc::PROT_EXEC]));
        exhaust(&engine, &earlier);
        for &target in Target::ALL.iter().filter(|&&target| target.can_run() && target != Target::HOST) {
            assert_eq!(constant(&Engine::new(target).unwrap(), 7).unwrap().call().unwrap(), 7);
        }
    });
}

fn without_threads_all_is_compiled_on_the_callers() {
    in_child(|| {
        [libc::SYS_clone, libc::SYS_clone3].into_iter().for_each(|call| refuse(call, &[]));
        let engine = Engine::new(Target::HOST).unwrap();
        let module = engine.parse(Language::Sir, "many.sir", many_functions()).unwrap().define().unwrap();
        assert_eq!(module.func::<fn(u32) -> u32>("f9").unwrap().call(1).unwrap(), 10);
        let function = constant(&engine, 1).unwrap();
        assert!(returning(&function, 2).define_in_background().is_finished());
        assert_eq!(function.call().unwrap(), 2);
    });
}

fn past_the_limit_on_address_space_a_definition_is_an_error() {
    const ROOM: u64 = 256 << 20;
    in_child(|| {
        let pages: u64 =
            fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
        // SAFETY: this only reads a value.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let limit = libc::rlimit { rlim_cur: pages * page_size + ROOM, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the record is valid.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        for &target in Target::ALL.iter().filter(|target| target.can_run()) {
            let engine = Engine::new(target).unwrap();
            let earlier = constant(&engine, 1).unwrap();
            let source =
                engine.parse(Language::Sir, "large.sir", format!("data @large = [zeros {}]", 3 * ROOM));
            // A guest that takes its pages as they are touched has room for it.
            let outcome = source.unwrap().define();
            assert!(outcome.is_err() || target.is_emulated(), "{target}");
            assert!(
                engine.uninit_buffer::<u8>(3 * ROOM as usize).is_err() || target.is_emulated(),
                "{target}"
            );
            assert_eq!([earlier, constant(&engine, 2).unwrap()].map(|it| it.call().unwrap()), [1, 2]);
        }
    });
}

fn no_mapping_is_ever_writable_and_executable() {
    for has_memory_files in [true, false] {
        in_child(|| {
            for call in [libc::SYS_mmap, libc::SYS_mprotect] {
                filter(call, &[libc::PROT_WRITE, libc::PROT_EXEC], libc::SECCOMP_RET_KILL_PROCESS);
            }
            if !has_memory_files {
                refuse(libc::SYS_memfd_create, &[]);
            }
            let engine = Engine::new(Target::HOST).unwrap();
            let text = many_functions() + "data @variable = [i32 1]\nconst @constant = [ptr @f1]";
            engine.parse(Language::Sir, "many.sir", text).unwrap().define().unwrap();
            let function = constant(&engine, 1).unwrap();
            function.as_ptr().unwrap();
            returning(&function, 2).define_lazily().unwrap();
            assert_eq!(function.call().unwrap(), 2);
        });
    }
}

/// Enough for several threads to compile.
fn many_functions() -> String {
    (0..2_000)
        .map(|n| format!("func @f{n}(%x: i32) -> i32 {{\n %y = add i32 %x, {n}\n ret %y\n}}\n"))
        .collect()
}

fn a_child_goes_on_with_an_engine_that_other_threads_were_compiling_in() {
    for target in [Target::HOST, Target::Hexagon, Target::Interpreter].into_iter().filter(|it| it.can_run()) {
        let engine = Engine::new(target).unwrap();
        let (shared, is_over) = (constant(&engine, 1).unwrap(), AtomicBool::new(false));
        let source = engine.parse(Language::Sir, "many.sir", many_functions()).unwrap();
        let chores: [&(dyn Fn() + Sync); 4] = [
            &|| drop(engine.uninit_buffer::<u8>(1).unwrap()),
            &|| returning(&shared, 1).define().unwrap(),
            &|| returning(&shared, 1).define_in_background().wait().unwrap(),
            &|| drop((target == Target::HOST).then(|| source.define().unwrap())),
        ];
        let started = Barrier::new(chores.len() + 1);
        thread::scope(|scope| {
            for chore in chores {
                let (started, is_over) = (&started, &is_over);
                scope.spawn(move || {
                    started.wait();
                    std::iter::repeat_with(chore).find(|()| is_over.load(Ordering::Relaxed))
                });
            }
            started.wait();
            let forks = scope.spawn(|| (0..10).for_each(|_| fork_and_redefine(&shared))).join();
            is_over.store(true, Ordering::Relaxed);
            forks.unwrap();
        });
        assert_eq!(shared.call().unwrap(), 1);
    }
}

fn fork_and_redefine(function: &Constant) {
    let begun = returning(function, 1).define_in_background();
    in_child(|| {
        while !begun.is_finished() {
            thread::yield_now();
        }
        assert_eq!(function.call().unwrap(), 1);
        returning(function, 2).define_in_background().wait().unwrap();
        assert_eq!(function.call().unwrap(), 2);
    });
}
