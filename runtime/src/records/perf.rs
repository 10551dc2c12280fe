//! Adds to the file in which perf looks for the names of a process's anonymous code.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use super::{Function, printable};

const OWNER_ONLY: u32 = 0o600;

/// The file is opened each time, so a forked child has its own. One write keeps threads' lines apart.
pub fn append(functions: &[Function]) -> io::Result<()> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let line = |Function { code, name, .. }: &Function| {
        format!("{:x} {:x} {}\n", code.start, code.len(), printable(name))
    };
    let lines: String = functions.iter().map(line).collect();
    let written = open(&path).and_then(|mut file| file.write_all(lines.as_bytes()));
    written.map_err(|error| io::Error::new(error.kind(), format!("cannot write {path}: {error}")))
}

/// Anyone can guess the name, and put a link, a pipe or a file of their own there first.
fn open(path: &str) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file =
        OpenOptions::new().append(true).create(true).mode(OWNER_ONLY).custom_flags(flags).open(path)?;
    // SAFETY: the call has no precondition.
    let (found, user) = (file.metadata()?, unsafe { libc::geteuid() });
    if found.is_file() && found.uid() == user && found.nlink() == 1 {
        Ok(file)
    } else {
        Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is not a plain file of this user's"))
    }
}
