//! Describes compiled code to the tools that look at a running process: the system's unwinder, gdb and perf.

mod dwarf;
mod elf;
mod gdb;
mod perf;
mod tools;
mod unwinder;

use std::io;
use std::ops::Range;

use gimli::write::{CallFrameInstruction, CommonInformationEntry};

pub use tools::Tools;
pub(crate) use tools::lock;

pub struct Function<'a> {
    pub name: &'a str,
    /// The addresses of its instructions.
    pub code: Range<usize>,
    /// Rising offsets in the code, each with a change to the way to the caller.
    pub unwind_steps: Vec<(u32, CallFrameInstruction)>,
    pub file: &'a str,
    /// Rising offsets in the code, each with the line of the code from there on.
    pub lines: &'a [(u32, u32)],
}

/// Dropping it withdraws what the unwinder and gdb were told, and must come before the code is freed.
/// A profile is read after the fact, so perf's names stay.
pub struct Records {
    _unwinder: Option<unwinder::Registration>,
    _gdb: Option<gdb::Registration>,
}

impl Records {
    /// Describes the functions of one image, in rising order. `entry` is the state that their unwind steps start
    /// from. It also serves the stubs after them, which only jump.
    ///
    /// # Safety
    /// The unwinder reads the stack as the steps say, so they must be true while the records last.
    pub unsafe fn publish(
        tools: Tools,
        image: Range<usize>,
        entry: &CommonInformationEntry,
        functions: &[Function],
    ) -> io::Result<Records> {
        if functions.is_empty() {
            return Ok(Records { _unwinder: None, _gdb: None });
        }
        crate::fork::guard()?;
        if tools.perf {
            perf::append(functions)?;
        }
        let frames = dwarf::frame_table(&image, entry, functions);
        Ok(Records {
            // SAFETY: the caller vouches for the steps.
            _unwinder: tools.unwinder.then(|| unsafe { unwinder::Registration::new(&frames) }),
            _gdb: tools.gdb.then(|| gdb::Registration::new(elf::symbol_file(image, &frames, functions))),
        })
    }
}

/// A user's name in a form that cannot end a string or a line early, or be taken for a missing one.
fn printable(name: &str) -> String {
    if name.is_empty() {
        return "<unnamed>".into();
    }
    let mut text = String::with_capacity(name.len());
    for character in name.chars() {
        if character.is_control() { text.extend(character.escape_default()) } else { text.push(character) }
    }
    text
}
