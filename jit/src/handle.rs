//! A reference to a function from outside compiled code. The last of them to go starts a search for garbage.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::callable::Callable;

pub struct Handle(ManuallyDrop<Arc<Callable>>);

impl Handle {
    pub fn new(function: impl Into<Arc<Callable>>) -> Handle {
        let function = function.into();
        if function.handles.fetch_add(1, Ordering::SeqCst) == 0 {
            function.engine.lifetimes().note_held();
        }
        Handle(ManuallyDrop::new(function))
    }

    /// A reference that does not count as a handle, as code has.
    pub fn shared(&self) -> Arc<Callable> {
        Arc::clone(&self.0)
    }
}

impl Deref for Handle {
    type Target = Arc<Callable>;

    #[inline]
    fn deref(&self) -> &Arc<Callable> {
        &self.0
    }
}

impl Clone for Handle {
    fn clone(&self) -> Handle {
        Handle::new(self.shared())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let function = unsafe { ManuallyDrop::take(&mut self.0) };
        let engine = function.engine.clone();
        if function.handles.fetch_sub(1, Ordering::SeqCst) == 1 {
            engine.lifetimes().let_go(function);
        } else {
            // The last handle may go before this reference does, and its search would then find it held.
            drop(engine.lifetimes().release(function));
        }
    }
}
