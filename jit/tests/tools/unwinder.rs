//! Rust's backtraces, and the life of the tables that they read.

use std::backtrace::Backtrace;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use sedge::{Engine, Func, Options};

use crate::{define, engine};

unsafe extern "C" {
    fn _Unwind_FindEnclosingFunction(address: usize) -> *const c_void;
}

fn with_tables() -> Engine {
    engine(Options::default().unwind_tables(true).gdb(true))
}

fn calling(engine: &Engine, callee: &Func<fn()>) -> Func<fn()> {
    let caller = engine.declare("caller");
    let b = caller.builder();
    b.call(callee, ());
    b.ret(());
    b.define().unwrap();
    caller
}

/// Whether a backtrace from beneath two compiled functions gets back here.
#[inline(never)]
fn is_seen_from_below(engine: &Engine) -> bool {
    let (sender, receiver) = mpsc::channel();
    let capture = engine.import("capture", move || sender.send(Backtrace::force_capture()));
    calling(engine, &calling(engine, &capture)).call().unwrap();
    receiver.recv().unwrap().to_string().lines().any(|line| line.ends_with("is_seen_from_below"))
}

#[test]
fn a_backtrace_passes_compiled_frames_only_with_tables() {
    assert!(is_seen_from_below(&with_tables()));
    assert!(!is_seen_from_below(&engine(Options::default())));
}

/// A function so large that no other test's code takes its place.
#[test]
fn freed_code_is_withdrawn() {
    let engine = with_tables();
    let text =
        "data @room = [zeros 0x1000_0000]\nfunc @f() -> i64 {\n %at = ptrtoint ptr @f to i64\n ret %at\n}";
    let module = define(&engine, text);
    let address = module.func::<fn() -> u64>("f").unwrap().call().unwrap() as usize;
    // SAFETY: this only searches the tables.
    let enclosing = || unsafe { _Unwind_FindEnclosingFunction(address + 1) }.addr();
    assert_eq!(enclosing(), address);
    drop((module, engine));
    assert_eq!(enclosing(), 0);
}

#[test]
fn a_child_can_define_while_its_parents_threads_were_doing_so() {
    let is_over = AtomicBool::new(false);
    let define_and_drop = || drop(define(&with_tables(), "func @f() {\n ret\n}"));
    define_and_drop();
    let statuses: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                define_and_drop();
            }
        });
        let statuses = (0..20).map(|_| status_of_child(define_and_drop)).collect();
        is_over.store(true, Ordering::Relaxed);
        statuses
    });
    assert_eq!(statuses, [0; 20]);
}

fn status_of_child(work: impl Fn()) -> i32 {
    const SECONDS_UNTIL_STUCK: u32 = 60;
    let mut status = -1;
    // SAFETY: the child runs only `work`, and ends without returning.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(SECONDS_UNTIL_STUCK);
                work();
                libc::_exit(0)
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    status
}
