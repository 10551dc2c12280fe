//! Linux's error numbers, which are not those of every host.

use std::io::{self, ErrorKind};

use crate::memory::{Fault, MapError};

pub type Outcome = Result<u32, Errno>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(u32);

impl Errno {
    pub const NOENT: Errno = Errno(2);
    pub const IO: Errno = Errno(5);
    pub const BADF: Errno = Errno(9);
    pub const NOMEM: Errno = Errno(12);
    pub const ACCES: Errno = Errno(13);
    pub const FAULT: Errno = Errno(14);
    pub const EXIST: Errno = Errno(17);
    pub const NODEV: Errno = Errno(19);
    pub const NOTDIR: Errno = Errno(20);
    pub const ISDIR: Errno = Errno(21);
    pub const INVAL: Errno = Errno(22);
    pub const MFILE: Errno = Errno(24);
    pub const NOTTY: Errno = Errno(25);
    pub const NOSPC: Errno = Errno(28);
    pub const SPIPE: Errno = Errno(29);
    pub const PIPE: Errno = Errno(32);
    pub const NAMETOOLONG: Errno = Errno(36);
    pub const NOSYS: Errno = Errno(38);
    pub const NOTEMPTY: Errno = Errno(39);

    pub fn number(self) -> u32 {
        self.0
    }

    /// The error that a system call's result stands for, if it is one.
    pub(super) fn check(result: u32) -> Outcome {
        if (result as i32) < 0 { Err(Errno(result.wrapping_neg())) } else { Ok(result) }
    }

    /// As a system call returns it.
    pub fn negated(self) -> u32 {
        self.0.wrapping_neg()
    }
}

impl From<Fault> for Errno {
    fn from(_: Fault) -> Errno {
        Errno::FAULT
    }
}

impl From<MapError> for Errno {
    fn from(_: MapError) -> Errno {
        Errno::NOMEM
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            ErrorKind::NotFound => Errno::NOENT,
            ErrorKind::PermissionDenied => Errno::ACCES,
            ErrorKind::AlreadyExists => Errno::EXIST,
            ErrorKind::NotADirectory => Errno::NOTDIR,
            ErrorKind::IsADirectory => Errno::ISDIR,
            ErrorKind::DirectoryNotEmpty => Errno::NOTEMPTY,
            ErrorKind::InvalidInput => Errno::INVAL,
            ErrorKind::InvalidFilename => Errno::NAMETOOLONG,
            ErrorKind::StorageFull => Errno::NOSPC,
            ErrorKind::BrokenPipe => Errno::PIPE,
            _ if error.raw_os_error() == Some(libc::EBADF) => Errno::BADF,
            _ => Errno::IO,
        }
    }
}
