//! Stands in for the directive that launches a kernel, in a build that has no GPU to run one.

use crate::{Engine, Error, Module, Target};

pub struct Launch {
    pub line: usize,
    pub kernel: Box<str>,
}

impl Launch {
    pub fn read(line: usize, text: &str) -> Result<Launch, String> {
        Ok(Launch { line, kernel: text.into() })
    }

    pub fn check(&self, _: &Engine, _: &Module) -> Result<(), String> {
        Err(Error::Unavailable(Target::Ptx).to_string())
    }
}
