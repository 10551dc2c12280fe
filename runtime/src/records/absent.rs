//! Stands in for the records in a build that tells no tool.

mod tools;

pub use tools::Tools;
pub(crate) use tools::lock;

pub enum Records {}
