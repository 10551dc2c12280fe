//! How an embedder supplies what modules import.

use super::stop::fault;
use super::{Datum, Interpreter, Memory, Stop};
use crate::{CleanupStep, Signature};

/// What a host gives for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    /// A number of the host's choice, which comes back in [`Host::call`].
    Function(u32),
    /// An address in guest memory.
    Data(u64),
    /// C's `setjmp`, which the interpreter carries out. It uses 4 bytes of the buffer.
    SetJump,
    /// C's `longjmp`. It cannot leave through a host function.
    LongJump,
    Cleanup(CleanupStep),
}

/// An interpreter must be given the same host, or one with the same numbering, every time.
pub trait Host {
    /// Asked when a module is loaded, for each import that nothing defines yet.
    fn resolve(&mut self, name: &str, memory: &mut Memory) -> Option<Import>;

    /// Runs a function. `signature` is that of the call, and the results must match it.
    /// An error unwinds to the caller of [`Interpreter::call`].
    fn call(
        &mut self,
        function: u32,
        signature: &Signature,
        args: &[Datum],
        interpreter: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop>;
}

/// A host that defines nothing.
pub struct NoHost;

impl Host for NoHost {
    fn resolve(&mut self, _: &str, _: &mut Memory) -> Option<Import> {
        None
    }

    fn call(
        &mut self,
        function: u32,
        _: &Signature,
        _: &[Datum],
        _: &mut Interpreter,
    ) -> Result<Vec<Datum>, Stop> {
        fault!("the host has no function {function}")
    }
}
