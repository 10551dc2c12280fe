//! Writes the commands' output files.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::Failure;

/// As for any new file, the user's mask narrows this.
pub const READ_WRITE_FOR_ALL: u32 = 0o666;
pub const EXECUTE_FOR_ALL: u32 = 0o111;

/// `-` stands for standard output.
pub fn write_output(path: &Path, mode: u32, bytes: &[u8]) -> Result<(), Failure> {
    // The link may lead to a file that the shell is adding to.
    if path != Path::new("-") && path != Path::new("/dev/stdout") {
        return replace(path, mode, |file| file.write_all(bytes))
            .map_err(|cause| Failure::io("write", path, cause));
    }
    fail_past_the_size_limit();
    let written = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
    written.map_err(Failure::Output)
}

/// Refuses an output that would take the place of its own source.
pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Failure> {
    match (fs::canonicalize(input), fs::canonicalize(output)) {
        (Ok(read), Ok(written)) if read == written && read.is_file() => {
            Err(Failure::Other(format!("{} is the input, and would be overwritten", output.display())))
        }
        _ => Ok(()),
    }
}

/// Past the limit on a file's size, a write then fails and we can clean up.
fn fail_past_the_size_limit() {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Leaves either the old file or the whole new one. A device or a pipe is written to, and a link is followed.
pub fn replace(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    fail_past_the_size_limit();
    let has_no_file_to_keep = fs::metadata(path).map_or(path.is_symlink(), |metadata| !metadata.is_file());
    if has_no_file_to_keep {
        return write(&mut File::options().write(true).create(true).truncate(true).mode(mode).open(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    // This says best what is wrong with a folder.
    fs::metadata(folder)?;
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder);
    // The whole error would name the temporary file.
    let mut file = file.map_err(|error| error.kind())?;
    if let Ok(old) = fs::metadata(&path) {
        let execute = file.as_file().metadata()?.permissions().mode() & EXECUTE_FOR_ALL;
        file.as_file().set_permissions(Permissions::from_mode(old.permissions().mode() | execute))?;
    }
    write(file.as_file_mut())?;
    file.persist(&path)?;
    Ok(())
}

/// Prints a line on standard output. `println!` would panic on a full disk.
pub fn say(line: impl Display) -> Result<(), Failure> {
    write_output(Path::new("-"), 0, format!("{line}\n").as_bytes())
}
