//! Code and data on the host, which count towards their engine's limit until they are freed.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sedge_runtime::Image;

use crate::{Engine, Error};

pub struct Resident {
    image: Image,
    total: Arc<AtomicU64>,
}

impl Resident {
    /// A bridge is never refused, or a function that is defined could not be called.
    pub fn new(engine: &Engine, image: Image, is_bridge: bool) -> Result<Resident, Error> {
        let (size, total) = (image.addresses().len() as u64, Arc::clone(&engine.0.resident_bytes));
        let used = total.fetch_add(size, Ordering::Relaxed);
        let resident = Resident { image, total };
        match engine.0.options.memory {
            Some(limit) if used + size > limit && !is_bridge => Err(Error::Memory(io::Error::new(
                io::ErrorKind::QuotaExceeded,
                format!("it takes {size} bytes, and {used} of the engine's {limit} are in use"),
            ))),
            _ => Ok(resident),
        }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.image.addresses()
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.total.fetch_sub(self.addresses().len() as u64, Ordering::Relaxed);
    }
}
