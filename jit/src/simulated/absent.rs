//! Stands in for the simulated GPU in a build that has none. Its types have no values.

use crate::diagnostic::Text;
use crate::guest::Guest;
use crate::source::Imports;
use crate::{Error, Module, Options, Signature, Source, Target};

pub enum Simulated {}
pub enum Process {}

pub fn check_syntax(_: &Text) -> Result<(), Error> {
    Err(Error::Unavailable(Target::Ptx))
}

pub fn is_from_driver(_: &str) -> bool {
    false
}

impl Simulated {
    pub fn new(_: &Options) -> Result<Simulated, Error> {
        Err(Error::Unavailable(Target::Ptx))
    }

    pub fn as_guest(&self) -> &dyn Guest {
        match *self {}
    }

    pub fn capture_output<T>(&self, _: impl FnOnce() -> T) -> (T, [Vec<u8>; 2]) {
        match *self {}
    }

    pub fn define(&self, _: &Source) -> Result<Module, Error> {
        match *self {}
    }

    pub fn check_call(&self, _: u64, _: &Signature) -> Result<(), String> {
        match *self {}
    }
}

impl Process {
    pub fn new(_: &Source, _: &Imports) -> Result<Process, Error> {
        Err(Error::Unavailable(Target::Ptx))
    }

    pub fn run(self, _: &[&[u8]]) -> Result<i32, Error> {
        match self {}
    }
}
