//! gdb's JIT interface: a list of symbol files, and a function on which the debugger keeps a breakpoint.
//!
//! The names and the layouts are fixed by the chapter "JIT Compilation Interface" of gdb's manual.

use std::ptr::null_mut;

use super::lock;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    file_size: u64,
}

#[repr(u32)]
enum Action {
    None,
    Register,
    Unregister,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: Action,
    subject: *mut Entry,
    first: *mut Entry,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor =
    Descriptor { version: 1, action: Action::None, subject: null_mut(), first: null_mut() };

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn tell_debugger() {
    // To the compiler this reads the list, so the call and the stores before it stay.
    std::hint::black_box(&raw const DESCRIPTOR);
}

pub struct Registration {
    entry: *mut Entry,
    _file: Vec<u8>,
}

// SAFETY: the entry is reached only under the lock.
unsafe impl Send for Registration {}
// SAFETY: a shared reference allows nothing.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(file: Vec<u8>) -> Registration {
        let entry = Entry {
            next: null_mut(),
            previous: null_mut(),
            file: file.as_ptr(),
            file_size: file.len() as u64,
        };
        let entry = Box::into_raw(Box::new(entry));
        let _lock = lock();
        // SAFETY: the lock guards the list, whose entries are all live.
        unsafe {
            (*entry).next = DESCRIPTOR.first;
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
            DESCRIPTOR.first = entry;
            announce(Action::Register, entry);
        }
        Registration { entry, _file: file }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = lock();
        // SAFETY: the lock guards the list, and once this entry is out of it nothing else points to its box.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => DESCRIPTOR.first = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            announce(Action::Unregister, self.entry);
            drop(Box::from_raw(self.entry));
        }
    }
}

/// # Safety
/// The caller must hold the lock.
unsafe fn announce(action: Action, subject: *mut Entry) {
    // SAFETY: the lock guards the descriptor.
    unsafe { (DESCRIPTOR.action, DESCRIPTOR.subject) = (action, subject) };
    tell_debugger();
    // SAFETY: likewise.
    unsafe { (DESCRIPTOR.action, DESCRIPTOR.subject) = (Action::None, null_mut()) };
}
