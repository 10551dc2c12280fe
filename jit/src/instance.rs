//! Code that is ready to run, with all that it refers to.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use sedge_runtime::Image;

use crate::Func;
use crate::callable::Callable;
use crate::guest::Hold;

/// A module, or one definition of a function.
#[derive(Default)]
pub struct Instance {
    /// Run in order on drop.
    pub destructors: Vec<Func<fn()>>,
    /// The code and data on the host, or in an emulator. The interpreter keeps its own.
    pub _image: Option<Image>,
    pub _hold: Option<Hold>,
    pub callees: Vec<Arc<Callable>>,
    pub _globals: Vec<Arc<AtomicU64>>,
}

impl Instance {
    /// Runs the destructors, and hands over the callees.
    fn retire(&mut self) -> Vec<Arc<Callable>> {
        for destructor in mem::take(&mut self.destructors) {
            // There is no one to tell of a trap.
            let _ = destructor.call();
        }
        mem::take(&mut self.callees)
    }
}

/// Frees a chain of callees in a loop, since it can be longer than the stack is deep.
impl Drop for Instance {
    fn drop(&mut self) {
        let mut callees = self.retire();
        while let Some(callee) = callees.pop() {
            let bodies = Arc::into_inner(callee).map(|callee| callee.bodies.into_inner());
            for mut body in bodies.into_iter().flatten().filter_map(Arc::into_inner) {
                callees.extend(body.retire());
            }
        }
    }
}
