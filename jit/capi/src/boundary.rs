//! The pointers that C hands us, and the guard that keeps panics from it.
//!
//! Rust cannot make a value of these types, so each is as the header describes it.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use crate::error::{Failure, Outcome, Result, misuse};

/// Runs the body of a function that returns an error.
pub fn attempt(work: impl FnOnce() -> Result) -> Outcome {
    catch(work).err()
}

pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Failure::of_panic(&*panic)))
}

/// The same for a function that gives a new handle.
pub fn create<T>(out: Out<'_, Option<Box<T>>>, make: impl FnOnce() -> Result<T>) -> Outcome {
    attempt(|| {
        let out = given(out, "out")?.write(None);
        *out = Some(Box::new(make()?));
        Ok(())
    })
}

/// The same for one that gives a plain value.
pub fn answer<T>(out: Out<'_, T>, find: impl FnOnce() -> Result<T>) -> Outcome {
    attempt(|| {
        given(out, "out")?.write(find()?);
        Ok(())
    })
}

pub fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| misuse(format!("`{name}` is null")))
}

/// Finds what a constant stands for, in a table whose rows count up from `first`.
pub fn look_up<T: Copy>(table: &[T], first: u32, constant: u32, noun: &str) -> Result<T> {
    let row = constant.checked_sub(first).and_then(|index| table.get(index as usize));
    row.copied().ok_or_else(|| misuse(format!("{constant} is not {noun}")))
}

/// Defines functions that each free one kind of handle.
macro_rules! frees {
    ($($name:ident: $type:ty),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Option<Box<$type>>) {
            // There is no way to report a panic.
            _ = $crate::boundary::catch(|| Ok(drop(handle)));
        }
    )*};
}
pub(crate) use frees;

pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;
pub type NewHandle<'a, T> = Out<'a, Option<Box<T>>>;

/// Text that ends with a zero.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: C promises that it is null or such text.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn get(&self, name: &str) -> Result<&str> {
        given(self.as_c_str(), name)?.to_str().map_err(|_| misuse(format!("`{name}` is not UTF-8")))
    }
}

/// The start of an array.
#[repr(transparent)]
pub struct Array<T>(*mut T);

/// The length that comes with an array.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Count(usize);

impl<T> Array<T> {
    pub fn get(&self, count: Count, name: &str) -> Result<&[T]> {
        // SAFETY: C promises that the array has this length.
        self.start(count, name).map(|start| unsafe { slice::from_raw_parts(start, count.0) })
    }

    /// For an array that the header does not declare `const`.
    pub fn room(&mut self, count: Count, name: &str) -> Result<&mut [MaybeUninit<T>]> {
        // SAFETY: C promises that the array has this length, and that it may be written.
        self.start(count, name).map(|start| unsafe { slice::from_raw_parts_mut(start.cast(), count.0) })
    }

    fn start(&self, count: Count, name: &str) -> Result<*mut T> {
        match count.0 {
            0 => Ok(std::ptr::dangling_mut()),
            count if count > isize::MAX as usize / size_of::<T>() => {
                Err(misuse(format!("`{name}` cannot have {count} elements")))
            }
            _ => given((!self.0.is_null()).then_some(self.0), name),
        }
    }
}

impl<'a, T> Array<Option<&'a T>> {
    pub fn handles(&self, count: Count, name: &str) -> Result<Vec<&'a T>> {
        let check = |(index, &handle)| given(handle, &format!("{name}[{index}]"));
        self.get(count, name)?.iter().enumerate().map(check).collect()
    }
}

pub type Destructor = Option<extern "C" fn(*mut c_void)>;

/// A pointer of the embedder's, which we destroy once.
pub struct User {
    pointer: *mut c_void,
    destructor: Destructor,
}

// SAFETY: the header says that callbacks and destructors may run on any thread.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    pub fn new(pointer: *mut c_void, destructor: Destructor) -> User {
        User { pointer, destructor }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            destructor(self.pointer);
        }
    }
}
