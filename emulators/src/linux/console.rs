//! A guest's standard streams.

use std::io::{self, ErrorKind, Read, Write};
use std::mem;

/// The most that a sink keeps. To the guest, a write past it finds the disk full.
const MOST_CAPTURED: usize = 64 << 20;

/// By default there is no input, and output is captured.
pub struct Console {
    pub stdin: Box<dyn Read + Send>,
    pub stdout: Sink,
    pub stderr: Sink,
}

pub enum Sink {
    Captured(Vec<u8>),
    Forwarded(Box<dyn Write + Send>),
}

impl Console {
    /// The streams of this process.
    pub fn inherited() -> Console {
        Console {
            stdin: Box::new(io::stdin()),
            stdout: Sink::Forwarded(Box::new(io::stdout())),
            stderr: Sink::Forwarded(Box::new(io::stderr())),
        }
    }
}

impl Default for Console {
    fn default() -> Console {
        let [stdout, stderr] = [Vec::new(), Vec::new()].map(Sink::Captured);
        Console { stdin: Box::new(io::empty()), stdout, stderr }
    }
}

impl Sink {
    /// What has been captured since the last time.
    pub fn take(&mut self) -> Vec<u8> {
        match self {
            Sink::Captured(bytes) => mem::take(bytes),
            Sink::Forwarded(_) => Vec::new(),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Captured(kept) if kept.len() + bytes.len() > MOST_CAPTURED => {
                Err(ErrorKind::StorageFull.into())
            }
            Sink::Captured(kept) => kept.write(bytes),
            Sink::Forwarded(output) => output.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Sink::Captured(_) => Ok(()),
            Sink::Forwarded(output) => output.flush(),
        }
    }
}
