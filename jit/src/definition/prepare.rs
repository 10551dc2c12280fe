//! What is done to a definition's IR before it is compiled.

use std::borrow::Cow;
use std::sync::Arc;

use super::Definition;
use crate::Error;
use crate::handle::Handle;

pub struct Prepared<'d> {
    pub definition: Cow<'d, Definition>,
    /// The functions whose present definitions it has taken in.
    pub inlined: Vec<Handle>,
}

pub fn inlines(_definition: &Definition) -> bool {
    false
}

pub fn is_inlinable(definition: &Definition) -> bool {
    definition.draft.is_marked_inline
}

pub fn prepare(definition: &Definition, _may_inline: bool) -> Result<Prepared<'_>, Error> {
    let (engine, mut definition) = (definition.engine(), Cow::Borrowed(definition));
    if engine.0.options.fuel.is_some() {
        engine.charge_fuel(&mut Arc::make_mut(&mut definition.to_mut().draft).module)?;
    }
    Ok(Prepared { definition, inlined: Vec::new() })
}
