//! Makes this process a fit home for a C program.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::{mem, ptr};

use sedge::Interrupter;

/// The exit status after a trap or a fault of the program.
pub const TRAPPED: i32 = 134;
/// The exit status after an error of our own, such as bad input.
pub const OWN_ERROR: i32 = 125;

/// The usual 8 MiB, and as much again for our frames and the stack limit's margin.
const LEAST_STACK: libc::rlim_t = 16 << 20;

const FAULTS: [(i32, &str); 5] = [
    (libc::SIGSEGV, "invalid memory access"),
    (libc::SIGBUS, "bus error"),
    (libc::SIGILL, "illegal instruction"),
    (libc::SIGFPE, "arithmetic exception"),
    (libc::SIGABRT, "the program aborted"),
];

/// Rust ignores `SIGPIPE`, where C programs and pipelines expect it to end the process.
pub fn end_on_broken_pipe() {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Lets the main thread's stack grow, as far as the hard limit allows. The program runs there, because
/// the C library's allocator is faster on the main thread.
pub fn enlarge_stack() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a valid record. If either fails, the stack stays as it is.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 && limit.rlim_cur < LEAST_STACK {
            limit.rlim_cur = LEAST_STACK.min(limit.rlim_max);
            libc::setrlimit(libc::RLIMIT_STACK, &limit);
        }
    }
}

/// Turns a crash of the program into a message and the status [`TRAPPED`].
pub fn report_faults() {
    extern "C" fn on_fault(signal: i32) {
        let cause = FAULTS.iter().find(|&&(fault, _)| fault == signal).map_or("", |&(_, cause)| cause);
        ["sedge: fault: ", cause, "\n"].into_iter().for_each(complain_at_once);
        exit_at_once(TRAPPED)
    }

    for (signal, _) in FAULTS {
        // SAFETY: the handler only writes and exits.
        unsafe { handle(signal, on_fault) };
    }
}

/// Has Ctrl-C interrupt this thread's calls, and any system call that one of them waits in.
pub fn interrupt_on_ctrl_c() {
    static INTERRUPTER: OnceLock<Interrupter> = OnceLock::new();

    extern "C" fn on_ctrl_c(_: i32) {
        INTERRUPTER.get().into_iter().for_each(Interrupter::interrupt);
    }

    INTERRUPTER.get_or_init(Interrupter::for_this_thread);
    // SAFETY: the handler neither locks nor allocates.
    unsafe { handle(libc::SIGINT, on_ctrl_c) };
}

/// # Safety
/// The handler must do only what a signal's handler may.
unsafe fn handle(signal: i32, handler: extern "C" fn(i32)) {
    // SAFETY: zeros make an empty action, and the caller vouches for the handler.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

/// Writes out what the program has printed, natively or in the interpreter.
pub fn flush_output() {
    let _ = io::stdout().flush();
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// It neither locks nor allocates, so a signal's handler may call it.
pub fn complain_at_once(text: &str) {
    // SAFETY: the bytes are valid.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

/// Ends the process without running the program's destructors.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: this may be called at any time.
    unsafe { libc::_exit(status) }
}
