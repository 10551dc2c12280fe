//! The register that holds a pointer of the embedder's.

use super::{Builder, Value};
use crate::types::PTR;

/// The context register. It is a mistake to use it without [`Options::pin_context`](crate::Options::pin_context).
impl Builder {
    /// The pointer in the context register. It is unspecified in a call from the host, until that sets it.
    pub fn context(&self) -> Value {
        self.intrinsic(&self.context_operation("get"), (), &[PTR])[0]
    }

    /// Changes it, for this function's callees and for its callers too.
    ///
    /// C expects that register to be kept. So a function that C calls must set it back before it returns.
    pub fn set_context(&self, pointer: Value) {
        self.intrinsic(&self.context_operation("set"), pointer, &[]);
    }

    fn context_operation(&self, verb: &str) -> String {
        self.with(|s| format!("{}.context.{verb}", s.function.engine.target()))
    }
}
