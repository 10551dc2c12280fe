//! Stands in for the writers in a build that has none.

use crate::{Error, Source};

#[expect(missing_docs, reason = "the real methods have them")]
impl Source {
    pub fn to_dag(&self) -> Result<String, Error> {
        Err(Error::needs_feature("writing a DAG", "output"))
    }

    pub fn to_graphviz(&self) -> Result<String, Error> {
        self.to_dag()
    }

    pub fn to_assembly(&self) -> Result<String, Error> {
        Err(Error::needs_feature("writing assembly", "output"))
    }

    pub fn to_object(&self) -> Result<Vec<u8>, Error> {
        Err(Error::needs_feature("writing an object file", "output"))
    }
}
