//! Stands in for the descriptions of code in a build that tells no tool.

use sedge_runtime::{Image, Slot, Stub};

use super::link::Placed;
use crate::{Engine, Error};

pub fn describe_image<'a>(_: &Engine, _: &Image, _: impl Iterator<Item = Placed<'a>>) -> Result<(), Error> {
    Ok(())
}

pub fn stub(engine: &Engine, slot: &Slot, _: &str) -> Result<Stub, Error> {
    Stub::new(slot, engine.0.options.tools).map_err(Error::from_link)
}
