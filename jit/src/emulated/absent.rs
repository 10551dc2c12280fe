//! Stands in for the emulators in a build that has none. Its types have no values.

use std::path::Path;

use crate::diagnostic::Text;
use crate::guest::Guest;
use crate::source::Imports;
use crate::{Engine, Error, Module, Options, Source, Target};

pub enum Emulated {}
pub enum Process {}
pub enum Image {}

pub fn has_routine(_: Target, _: &str) -> bool {
    false
}

impl Emulated {
    pub fn new(target: Target, _: &Options) -> Result<Emulated, Error> {
        Err(target.not_emulated())
    }

    pub fn as_guest(&self) -> &dyn Guest {
        match *self {}
    }

    pub fn capture_output<T>(&self, _: impl FnOnce() -> T) -> (T, [Vec<u8>; 2]) {
        match *self {}
    }
}

impl Process {
    pub fn new(source: &Source, _: &Imports) -> Result<Process, Error> {
        Err(source.engine.target().not_emulated())
    }

    pub fn run(self, _: &[&[u8]]) -> Result<i32, Error> {
        match self {}
    }
}

impl Image {
    pub fn object(&self) -> Result<sedge_isa::object::Object, Error> {
        match *self {}
    }

    pub fn refuse(&self, _: impl std::fmt::Display) -> Error {
        match *self {}
    }

    pub fn define(&self, _: &Source) -> Result<Module, Error> {
        match *self {}
    }
}

impl Engine {
    pub(crate) fn read_elf(&self, _: &Path) -> Result<Source, Error> {
        Err(self.target().not_emulated())
    }

    pub(crate) fn assemble(&self, _: Text) -> Result<Source, Error> {
        Err(self.target().not_emulated())
    }
}
