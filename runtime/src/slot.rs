//! The word through which a function is called, so that it can be defined later and defined again.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::call::{Arguments, Results, Stop};
use crate::heap::{Allocation, Shape};
use crate::{LinkError, host, stack};

/// A named function's current address. A call to an empty slot stops with [`Stop::Undefined`].
#[repr(C)]
pub struct Slot {
    /// Machine code reads this through the slot's own address, so it comes first.
    target: AtomicUsize,
    name: Box<str>,
    stub: OnceLock<Allocation>,
}

impl Slot {
    pub fn new(name: &str) -> Slot {
        Slot {
            target: AtomicUsize::new(host::undefined_function()),
            name: name.into(),
            stub: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sends later calls to this address.
    pub fn set(&self, address: usize) {
        self.target.store(address, Ordering::Release);
    }

    /// The address of code that jumps to the slot's target. It works while the slot is neither moved
    /// nor dropped.
    pub fn stub(&self) -> Result<usize, LinkError> {
        if let Some(stub) = self.stub.get() {
            return Ok(stub.start());
        }
        let code = host::slot_stub(std::ptr::from_ref(self).expose_provenance());
        let size = code.len();
        let shape = Shape { code: 0..size, constants: size..size, size, align: 1 };
        let stub = Allocation::new(&shape, |_, bytes| bytes[..size].copy_from_slice(&code))?;
        Ok(self.stub.get_or_init(|| stub).start())
    }

    /// Calls the target, and comes back here if it traps.
    ///
    /// # Safety
    /// The target must be a C function that is sound to call with these registers and no stack arguments.
    #[inline]
    pub unsafe fn call(&self, arguments: &Arguments) -> Result<Results, Box<Stop>> {
        stack::ensure_bounds();
        // SAFETY: the caller promises it.
        unsafe { host::enter(self, arguments) }
    }
}
