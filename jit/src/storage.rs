//! Bytes at a fixed address on an engine's target: what a buffer holds, and what a guest is lent for a call.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::{iter, mem, ptr, slice};

use sedge_ir::{Align, ByteOrder};
use smallvec::SmallVec;

use crate::callable::Callable;
use crate::cells::Cell;
use crate::instance::Instance;
use crate::typed::sealed::Kind;
use crate::{Engine, Error, Plain, Target, Trap};

/// Suits the numbers and the vectors of every target.
const LEAST_ALIGN: usize = 16;
/// Where there are no faults to go by, this many bytes on each side hold a pattern.
pub const GUARD_SIZE: usize = 64;
pub const GUARD_BYTE: u8 = 0xa5;
pub const IS_READ_ONLY: &str = "the buffer is a constant, so it cannot be written";

/// What must be known of plain data in order to copy it to a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub size: usize,
    align: usize,
    number_size: Option<usize>,
}

impl Shape {
    pub const fn of<T: Plain>(count: usize) -> Shape {
        Shape {
            size: size_of::<T>().saturating_mul(count),
            align: align_of::<T>(),
            number_size: T::NUMBER_SIZE,
        }
    }

    pub fn of_bytes(size: usize, align: usize) -> Shape {
        Shape { align, ..Shape::of::<u8>(size) }
    }

    /// The length of the runs of bytes that are the other way round on a target.
    fn reversed_run(self, order: ByteOrder) -> Option<usize> {
        if (order == ByteOrder::Big) == cfg!(target_endian = "big") { Some(1) } else { self.number_size }
    }

    pub fn reversed_run_on(self, target: Target) -> Result<usize, Error> {
        self.reversed_run(target.layout().byte_order).ok_or_else(|| {
            Error::invalid(format!("{target} has the other byte order, so it takes only numbers and arrays"))
        })
    }
}

pub struct Storage {
    engine: Engine,
    address: u64,
    size: usize,
    reversed_run: usize,
    /// On the host, the contents with their guards. Compiled code writes them behind a shared reference.
    host_bytes: Box<[AtomicU8]>,
    /// The module whose data it is, if it has no allocation of its own.
    module: Option<Arc<Instance>>,
    pub is_read_only: bool,
}

impl Storage {
    pub fn new(engine: &Engine, shape: Shape, contents: &[u8]) -> Result<Storage, Error> {
        Storage::allocate(engine, shape).inspect(|storage| storage.write(0, contents))
    }

    pub fn allocate(engine: &Engine, shape: Shape) -> Result<Storage, Error> {
        let (target, size, align) = (engine.target(), shape.size, shape.align.max(LEAST_ALIGN));
        let (reversed_run, no_room) = (shape.reversed_run_on(target)?, || {
            Error::invalid(format!("{target} has no room for {size} more bytes"))
        });
        let (address, host_bytes) = match engine.guest() {
            Some(guest) => {
                let address = Align::new(align as u64).and_then(|align| guest.allocate(size, align));
                (address.ok_or_else(no_room)?, Box::default())
            }
            None => {
                engine.compilers()?;
                let (mut bytes, total) = (Vec::new(), size.saturating_add(align + 2 * GUARD_SIZE));
                bytes.try_reserve_exact(total).map_err(|_| no_room())?;
                bytes.resize_with(total, || AtomicU8::new(GUARD_BYTE));
                let bytes = bytes.into_boxed_slice();
                ((bytes.as_ptr().expose_provenance() + GUARD_SIZE).next_multiple_of(align) as u64, bytes)
            }
        };
        Ok(Storage {
            engine: engine.clone(),
            address,
            size,
            reversed_run,
            host_bytes,
            module: None,
            is_read_only: false,
        })
    }

    /// Data that a module has.
    pub fn of_module(
        engine: &Engine,
        shape: Shape,
        address: u64,
        module: Arc<Instance>,
    ) -> Result<Storage, Error> {
        let (size, reversed_run) = (shape.size, shape.reversed_run_on(engine.target())?);
        Ok(Storage {
            engine: engine.clone(),
            address,
            size,
            reversed_run,
            host_bytes: Box::default(),
            module: Some(module),
            is_read_only: false,
        })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// Fills `bytes` with whole elements, in the host's byte order.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        assert!(offset + bytes.len() <= self.size);
        match self.engine.guest() {
            Some(guest) => guest.read(self.address + offset as u64, bytes),
            None => {
                iter::zip(&mut *bytes, &self.host_contents()[offset..])
                    .for_each(|(to, from)| *to = from.load(Ordering::Relaxed));
            }
        }
        reverse_runs(bytes, self.reversed_run);
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.size && !self.is_read_only);
        let mut bytes = Cow::from(bytes);
        if self.reversed_run > 1 {
            reverse_runs(bytes.to_mut(), self.reversed_run);
        }
        match self.engine.guest() {
            Some(guest) => guest.write(self.address + offset as u64, &bytes),
            None => {
                iter::zip(&self.host_contents()[offset..], &*bytes)
                    .for_each(|(to, &from)| to.store(from, Ordering::Relaxed));
            }
        }
    }

    /// Says why it cannot be an argument of this kind, for a function of this engine.
    fn check_fit(&self, engine: &Engine, kind: Kind) -> Result<(), String> {
        match kind {
            _ if !self.engine.is(engine) => Err("a buffer belongs to another engine".into()),
            Kind::Reference { shape, .. } if shape.size > self.size => {
                Err(format!("expected a buffer of {} bytes, found one of {}", shape.size, self.size))
            }
            Kind::Reference { is_mutable: true, .. } if self.is_read_only => Err(IS_READ_ONLY.into()),
            Kind::Reference { shape, .. } if !self.address.is_multiple_of(shape.align as u64) => {
                Err(format!("expected a buffer that is aligned to {} bytes", shape.align))
            }
            _ => Ok(()),
        }
    }

    /// Fails if code on the host has written just outside it since the last check.
    pub fn check_guards(&self) -> Result<(), Error> {
        if self.host_bytes.is_empty() {
            return Ok(());
        }
        let [before, after] = self.host_guards();
        let mend = |guard: &[AtomicU8]| {
            guard.iter().filter(|byte| byte.swap(GUARD_BYTE, Ordering::Relaxed) != GUARD_BYTE).count()
        };
        overrun([mend(before) > 0, mend(after) > 0], self.size)
    }

    fn host_contents(&self) -> &[AtomicU8] {
        // SAFETY: the bytes are our own or our module's, and Rust reaches them in no other way.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.address as usize), self.size) }
    }

    /// The guard before the contents, and the one after them.
    fn host_guards(&self) -> [&[AtomicU8]; 2] {
        let (before, rest) =
            self.host_bytes.split_at(self.address as usize - self.host_bytes.as_ptr().addr());
        [before, &rest[self.size..]]
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let (Some(guest), None) = (self.engine.guest(), &self.module) {
            guest.free(self.address);
        }
    }
}

/// Fails if the guard before a buffer has changed, or the one after it.
pub fn overrun(has_changed: [bool; 2], size: usize) -> Result<(), Error> {
    let side = match has_changed {
        [false, false] => return Ok(()),
        [true, false] => "before the start",
        [_, true] => "past the end",
    };
    Err(Error::Trap(Trap::fault(format!("a store went {side} of a buffer of {size} bytes"), 0)))
}

pub fn reverse_runs(bytes: &mut [u8], run: usize) {
    if run > 1 {
        bytes.chunks_mut(run).for_each(<[u8]>::reverse);
    }
}

/// The kinds of a call's parameters, once each buffer among the arguments has become a bare address.
pub fn fit(
    callee: &Callable,
    buffers: &[Option<Arc<Storage>>],
    kinds: &[Kind],
) -> Result<SmallVec<[Kind; 4]>, Error> {
    let fit_one = |(buffer, &kind): (&Option<Arc<Storage>>, &Kind)| match buffer {
        Some(buffer) => buffer.check_fit(&callee.engine, kind).map(|()| Kind::Address),
        None => Ok(kind),
    };
    iter::zip(buffers, kinds)
        .map(fit_one)
        .collect::<Result<_, _>>()
        .map_err(|cause| callee.refuse_arguments(cause))
}

/// A copy in guest memory of what a reference points to. It is copied back when it is dropped.
pub struct Loan<'a> {
    copy: Storage,
    original: Option<&'a mut [u8]>,
}

/// Replaces each reference by the address of a copy.
///
/// # Safety
/// Where `kinds` has a reference, the cell must hold one that is valid while the loans last.
pub unsafe fn lend<'a>(engine: &Engine, cells: &mut [Cell], kinds: &[Kind]) -> Result<Vec<Loan<'a>>, Error> {
    let mut loans = Vec::new();
    for (cell, kind) in cells.iter_mut().zip(kinds) {
        let Kind::Reference { shape, is_mutable } = *kind else { continue };
        let start = ptr::with_exposed_provenance_mut::<u8>(mem::take(cell) as usize);
        // SAFETY: the reference is valid, and to plain data, whose bytes are all initialised.
        let copy = Storage::new(engine, shape, unsafe { slice::from_raw_parts(start, shape.size) })?;
        // SAFETY: the reference is also exclusive, and any bytes are valid plain data.
        let original = is_mutable.then(|| unsafe { slice::from_raw_parts_mut(start, shape.size) });
        *cell = copy.address.into();
        loans.push(Loan { copy, original });
    }
    Ok(loans)
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.original.iter_mut().for_each(|original| self.copy.read(0, original));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_takes_the_targets_byte_order() {
        for (order, expected) in [(ByteOrder::Big, [1, 2, 3, 4]), (ByteOrder::Little, [2, 1, 4, 3])] {
            let mut bytes = [0x0102_u16, 0x0304].map(u16::to_ne_bytes).concat();
            reverse_runs(&mut bytes, Shape::of::<[u16; 2]>(1).reversed_run(order).unwrap());
            assert_eq!(bytes, expected);
        }
    }
}
