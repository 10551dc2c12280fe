//! Typed memory on an engine's target.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, mem, slice};

use crate::cells::Cell;
use crate::storage::{IS_READ_ONLY, Shape, Storage};
use crate::typed::sealed;
use crate::{Argument, Engine, Error, Mut, Plain, Ptr, Ref};

/// Elements in the target's memory and in its byte order. Unless they are a module's [data](crate::Module::data),
/// their address is aligned to 16 bytes, and on PTX to 256.
///
/// `&mut Buffer<T>` is an argument for a `Ptr<T>` or a `Mut<[T; N]>`, and `&Buffer<T>` for a `Ref<[T; N]>`.
/// In an emulator or the interpreter, an access just outside it is a [fault](crate::TrapKind::Fault). On the
/// host and the SPU only a store is, within 64 bytes, when the call that was given the buffer returns.
pub struct Buffer<T> {
    storage: Arc<Storage>,
    len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl Engine {
    /// A buffer that starts as a copy of these elements.
    pub fn buffer<T: Plain>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let storage = Storage::new(self, Shape::of::<T>(elements.len()), bytes_of(elements))?;
        Ok(Buffer::new(storage, elements.len()))
    }

    /// A buffer whose elements are unspecified until they are written. With
    /// [`Options::check`](crate::Options::check), a kernel that reads one sooner is stopped.
    pub fn uninit_buffer<T: Plain>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Storage::allocate(self, Shape::of::<T>(len)).map(|storage| Buffer::new(storage, len))
    }
}

impl<T: Plain> Buffer<T> {
    pub(crate) fn new(storage: Storage, len: usize) -> Buffer<T> {
        Buffer { storage: Arc::new(storage), len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its address on the target, which stays the same until it is dropped.
    pub fn ptr(&self) -> Ptr<T> {
        Ptr::new(self.storage.address())
    }

    /// A copy of the elements.
    pub fn read(&self) -> Vec<T> {
        // SAFETY: every pattern of bits is valid plain data.
        let mut elements = vec![unsafe { mem::zeroed::<T>() }; self.len];
        self.storage.read(0, bytes_of_mut(&mut elements));
        elements
    }

    /// Fills `elements` with those from an index on. It is an error if there are not so many.
    pub fn read_at(&self, start: usize, elements: &mut [T]) -> Result<(), Error> {
        self.storage.read(self.offset(start, elements.len())?, bytes_of_mut(elements));
        Ok(())
    }

    /// Replaces all the elements. It is an error to give more or fewer.
    pub fn write(&mut self, elements: &[T]) -> Result<(), Error> {
        if elements.len() != self.len {
            return Err(Error::invalid(format!(
                "the buffer has {} elements, not {}",
                self.len,
                elements.len()
            )));
        }
        self.write_at(0, elements)
    }

    /// Replaces the elements from an index on. It is an error if there are not so many.
    pub fn write_at(&mut self, start: usize, elements: &[T]) -> Result<(), Error> {
        if self.storage.is_read_only {
            return Err(Error::invalid(IS_READ_ONLY));
        }
        self.storage.write(self.offset(start, elements.len())?, bytes_of(elements));
        Ok(())
    }

    /// In bytes, of the first of `count` elements.
    fn offset(&self, start: usize, count: usize) -> Result<usize, Error> {
        if start.checked_add(count).is_none_or(|end| end > self.len) {
            return Err(Error::invalid(format!(
                "the buffer has {} elements, and so not {count} from index {start}",
                self.len
            )));
        }
        Ok(start * size_of::<T>())
    }
}

pub(crate) fn bytes_of_mut<T: Plain>(elements: &mut [T]) -> &mut [u8] {
    // SAFETY: these are the elements' own bytes, which are all initialised and may take any values.
    unsafe { slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), size_of_val(elements)) }
}

pub(crate) fn bytes_of<T: Plain>(elements: &[T]) -> &[u8] {
    // SAFETY: plain data has no padding, so all of its bytes are initialised.
    unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} elements at {:#x})", self.len, self.storage.address())
    }
}

macro_rules! arguments {
    ($($parameter:ty $(where $length:ident)? => $argument:ty;)*) => {$(
        impl<T: Plain $(, const $length: usize)?> Argument<$parameter> for $argument {}

        impl<T: Plain $(, const $length: usize)?> sealed::Argument<$parameter> for $argument {
            fn into_cell(self) -> Cell {
                self.storage.address().into()
            }

            fn storage(&self) -> Option<Arc<Storage>> {
                Some(Arc::clone(&self.storage))
            }
        }
    )*};
}

arguments! {
    Ptr<T> => &mut Buffer<T>;
    Mut<[T; N]> where N => &mut Buffer<T>;
    Ref<[T; N]> where N => &Buffer<T>;
}
