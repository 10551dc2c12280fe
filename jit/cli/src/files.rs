//! Writes the commands' output files.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Failure;

/// As for any new file, the user's mask narrows this.
pub const READ_WRITE_FOR_ALL: u32 = 0o666;
pub const EXECUTE_FOR_ALL: u32 = 0o111;

/// `-` stands for standard output.
pub fn write_output(path: &Path, mode: u32, bytes: &[u8]) -> Result<(), Failure> {
    if path != Path::new("-") {
        return replace(path, mode, |file| file.write_all(bytes))
            .map_err(|cause| Failure::io("write", path, cause));
    }
    let written = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
    written.map_err(|cause| Failure::Other(format!("cannot write to standard output: {cause}")))
}

/// Leaves either the old file or the whole new one. A device or a pipe is written to, and a link is followed.
pub fn replace(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return write(&mut File::create(path)?);
    }
    // SAFETY: this installs no handler. Past the limit on a file's size, a write now fails and we can clean up.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        let execute = file.as_file().metadata()?.permissions().mode() & EXECUTE_FOR_ALL;
        file.as_file().set_permissions(Permissions::from_mode(old.permissions().mode() | execute))?;
    }
    write(&mut file)?;
    file.persist(&path)?;
    Ok(())
}

/// Prints a line on standard output. `println!` would panic on a full disk.
pub fn say(line: impl Display) -> Result<(), Failure> {
    write_output(Path::new("-"), 0, format!("{line}\n").as_bytes())
}
