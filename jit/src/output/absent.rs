//! Stands in for the writers in a build that has none.

use crate::{Error, Source};

/// Each of these fails, since it needs the Cargo feature `output`.
impl Source {
    /// Each function's selection DAG.
    pub fn to_dag(&self) -> Result<String, Error> {
        Err(Error::needs_feature("writing a DAG", "output"))
    }

    /// The same as Graphviz graphs.
    pub fn to_graphviz(&self) -> Result<String, Error> {
        self.to_dag()
    }

    /// The code and data as assembly.
    pub fn to_assembly(&self) -> Result<String, Error> {
        Err(Error::needs_feature("writing assembly", "output"))
    }

    /// An ELF object file.
    pub fn to_object(&self) -> Result<Vec<u8>, Error> {
        Err(Error::needs_feature("writing an object file", "output"))
    }
}
