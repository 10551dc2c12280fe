//! Code that is ready to run, with all that it refers to.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::Func;
use crate::callable::Callable;
use crate::definition::{Kept, Lazy};
use crate::guest::Hold;
use crate::native::Resident;

/// What a function's calls reach.
#[derive(Default)]
pub enum Body {
    #[default]
    None,
    /// Code on the host that refers to nothing. It takes less memory than an instance.
    Bare(Resident),
    /// With the function's place among those that the instance has kept.
    Shared(Arc<Instance>, u32),
}

impl Body {
    pub fn instance(&self) -> Option<&Arc<Instance>> {
        if let Body::Shared(instance, _) = self { Some(instance) } else { None }
    }

    /// Where its code is on the host.
    pub fn addresses(&self) -> Range<usize> {
        let image = match self {
            Body::None => None,
            Body::Bare(image) => Some(image),
            Body::Shared(instance, _) => instance.image.as_ref(),
        };
        image.map_or(0..0, Resident::addresses)
    }
}

/// A module, or the definitions that went in together.
#[derive(Default)]
pub struct Instance {
    /// Run in order on drop.
    pub destructors: Vec<Func<fn()>>,
    /// The code and data on the host, or in an emulator. The interpreter keeps its own.
    pub image: Option<Resident>,
    pub _hold: Option<Hold>,
    /// The only strong references to functions in here, which is how cycles are found.
    pub callees: Vec<Arc<Callable>>,
    pub _globals: Vec<Arc<AtomicU64>>,
    /// Then it may be gone from the stack while its callees still run.
    pub makes_tail_calls: bool,
    /// The IR of each function, if that may be needed again.
    pub kept: Vec<Kept>,
    pub lazy: Option<Box<Lazy>>,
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
        let Some(engine) = callees.first().map(|callee| callee.engine.clone()) else { return };
        while let Some(callee) = callees.pop() {
            let Some(mut last) = engine.lifetimes().release(callee) else { continue };
            callees.extend(last.take_pointees());
            if let Body::Shared(instance, _) = mem::take(last.body.get_mut()) {
                match Arc::try_unwrap(instance) {
                    Ok(mut instance) => callees.extend(instance.retire()),
                    Err(instance) => engine.lifetimes().release_shared(instance),
                }
            }
        }
        engine.lifetimes().tidy();
    }
}
