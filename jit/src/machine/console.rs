//! What a guest can reach of the host: its standard streams, and a folder.

use std::io::{Read, Write};
use std::path::Path;

use sedge_emulators::linux::Sink;

use super::Machine;
use crate::Error;

/// A machine that a [`Program`](crate::Program) or an [`Engine`](crate::Engine) made starts with the streams of
/// this process. A [new](Machine::new) one has no input, and captures its output.
impl Machine {
    /// Gives the guest its standard input. A run waits while a read does.
    pub fn set_stdin(&mut self, input: impl Read + Send + 'static) {
        self.emulator.linux.console.stdin = Box::new(input);
    }

    /// Passes on the guest's standard output, and no longer [captures](Machine::take_stdout) it.
    pub fn set_stdout(&mut self, output: impl Write + Send + 'static) {
        self.emulator.linux.console.stdout = Sink::Forwarded(Box::new(output));
    }

    /// The same for standard error.
    pub fn set_stderr(&mut self, output: impl Write + Send + 'static) {
        self.emulator.linux.console.stderr = Sink::Forwarded(Box::new(output));
    }

    /// The standard output that has been captured since the last time. Past 64 MiB, the guest's writes fail.
    pub fn take_stdout(&mut self) -> Vec<u8> {
        self.emulator.linux.console.stdout.take()
    }

    /// The same for standard error.
    pub fn take_stderr(&mut self) -> Vec<u8> {
        self.emulator.linux.console.stderr.take()
    }

    /// Lets the guest read, write, make and remove files in a folder, which becomes its root and its working
    /// folder. Neither `..` nor a symbolic link leads out of it.
    pub fn grant(&mut self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let path = folder.as_ref();
        self.emulator.linux.grant(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
    }
}
