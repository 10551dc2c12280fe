//! What a module or a function holds of an emulator's memory.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use crate::callable::Callable;
use crate::guest::Loaded;
use crate::locks::Mutex;

/// A module in the guest's memory.
pub struct Resident {
    /// Of each symbol that the module defines.
    pub addresses: Vec<u32>,
    pub lease: Lease,
}

impl From<Resident> for Loaded {
    fn from(Resident { addresses, lease }: Resident) -> Loaded {
        Loaded { addresses: addresses.into_iter().map(u64::from).collect(), hold: Some(Box::new(lease)) }
    }
}

/// Blocks of guest memory, which are freed after this is dropped.
///
/// The guest frees them when it is next entered, so a drop never waits for another thread's call.
pub struct Lease {
    pub blocks: Vec<u32>,
    pub returned: Arc<Mutex<Vec<u32>>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.returned.lock().append(&mut self.blocks);
    }
}

/// What an emulator keeps for one function. Each part is made when it is first needed.
#[derive(Default)]
pub struct Site {
    /// The latest definition of a declared function, or zero.
    pub body: AtomicU32,
    /// Where the guest calls a declared function or a closure.
    pub entry: OnceLock<(u32, Lease)>,
    /// Where the host calls it, if its arguments are more than registers hold.
    pub adapter: OnceLock<(u32, Lease)>,
}

impl Site {
    pub fn of(callable: &Callable) -> &Site {
        callable.site()
    }
}
