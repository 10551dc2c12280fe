//! Lends an `.eh_frame` section to libgcc's unwinder, which Rust's and C's backtraces use.

use gimli::NativeEndian;
use gimli::write::{EhFrame, FrameTable};

use super::dwarf::Bytes;
use super::lock;

unsafe extern "C" {
    fn __register_frame(section: *const u8);
    fn __deregister_frame(section: *const u8);
}

/// An entry of length zero.
const END_OF_SECTION: [u8; 4] = [0; 4];

pub struct Registration {
    section: Vec<u8>,
}

impl Registration {
    /// # Safety
    /// The table must be true of the code at its addresses.
    pub unsafe fn new(frames: &FrameTable) -> Registration {
        let mut writer = EhFrame(Bytes::new(NativeEndian::default()));
        frames.write_eh_frame(&mut writer).expect("the steps are well formed");
        let section = [writer.slice(), &END_OF_SECTION].concat();
        let _lock = lock();
        // SAFETY: the section is whole, and stays in place until it is withdrawn.
        unsafe { __register_frame(section.as_ptr()) };
        Registration { section }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = lock();
        // SAFETY: `new` registered this address.
        unsafe { __deregister_frame(self.section.as_ptr()) };
    }
}
