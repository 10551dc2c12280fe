//! Stands in for the interpreter in a build that has none. Its type has no values.

use crate::guest::{Guest, Unit};
use crate::{Error, Source, Target};

pub enum Interpreted {}

pub fn library_has(_: &str, _: Target) -> bool {
    false
}

impl Interpreted {
    pub fn new() -> Result<Interpreted, Error> {
        Err(Error::Unavailable(Target::Interpreter))
    }

    pub fn as_guest(&self) -> &dyn Guest {
        match *self {}
    }

    pub fn load_with_id(&self, _: Unit<'_>, _: Option<u64>) -> Result<Vec<u64>, Error> {
        match *self {}
    }

    pub fn run_main(&self, _: &Source, _: &[&[u8]]) -> Result<i32, Error> {
        match *self {}
    }
}
