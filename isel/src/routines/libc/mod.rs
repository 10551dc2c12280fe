//! The C library of executables that stand alone.
//!
//! Each file is a module that is linked whole, as a member of an archive is. What it offers is weak, so that
//! a program's own definition wins. `int` has 32 bits, `long` as many as a pointer, and `long double` is
//! `double`. A `va_list` is passed by its address. The target's start-up code supplies these:
//!
//! | Import | Does |
//! |---|---|
//! | `__sedge_write(i32, ptr, size) -> size` | Writes to a file descriptor, as POSIX's `write` does |
//! | `__sedge_exit(i32)` | Runs the destructors and ends the process |
//! | `__sedge_more_memory(size) -> ptr` | Gives a multiple of 4096 fresh bytes, aligned to 16, or null |

use std::sync::LazyLock;

const FILES: [&str; 8] = [
    include_str!("stdio.sir"),
    include_str!("printf.sir"),
    include_str!("format.sir"),
    include_str!("format_float.sir"),
    include_str!("heap.sir"),
    include_str!("stdlib.sir"),
    include_str!("string.sir"),
    include_str!("atomic_state.sir"),
];

/// Each name that the library offers, with the file that defines it.
static OFFERED: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let weak_name = |line: &'static str| line.strip_prefix("weak ")?.split(['@', '(', ' ']).nth(2);
    FILES.iter().flat_map(|&file| file.lines().filter_map(weak_name).map(move |name| (name, file))).collect()
});

/// A function or a variable of the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LibcSymbol(u16);

impl LibcSymbol {
    pub(super) fn all() -> impl Iterator<Item = LibcSymbol> {
        (0..OFFERED.len() as u16).map(LibcSymbol)
    }

    pub(super) fn name(self) -> &'static str {
        OFFERED[usize::from(self.0)].0
    }

    pub(super) fn file(self) -> &'static str {
        OFFERED[usize::from(self.0)].1
    }
}
