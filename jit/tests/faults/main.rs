//! What the system may refuse, and forks.
//!
//! The tests run one at a time on the main thread. No thread can start in a child that was forked while a thread of the
//! usual harness was starting or ending, since the standard library then holds a lock.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod cases;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod cases {
    pub const ALL: &[(&str, fn())] = &[];
}

use libtest_mimic::{Arguments, Trial};

fn main() {
    let trials = cases::ALL.iter().map(|&(name, case)| {
        let trial = Trial::test(name, move || {
            case();
            Ok(())
        });
        // QEMU allows no seccomp filter, ignores limits on address space, and can hang in a busy process's child.
        trial.with_ignored_flag(cfg!(under_qemu))
    });
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.collect()).exit()
}
