//! Blocks of memory that are made one at a time, and that code and other data refer to.
//!
//! To the search for garbage, data is a function of fixed address whose body holds the memory, and whose
//! pointees are its callees.

mod pieces;

use std::borrow::Cow;
use std::sync::Arc;
use std::{fmt, mem, slice};

use rustc_hash::FxHashMap;
use sedge_ir::Align;
use sedge_ir::text::symbol_name;
use sedge_ir::verify::MAX_DATA_BYTES;

use crate::buffer::{bytes_of, bytes_of_mut};
use crate::callable::{Callable, Kind};
use crate::handle::Handle;
use crate::instance::{Body, Instance};
use crate::locks::Mutex;
use crate::storage::{Shape, Storage, reverse_runs};
use crate::{Engine, Error, Func, Plain, Signature};

/// A block of the target's memory, which code can [refer to](crate::Builder::data_address) before or after its
/// contents are written. A clone is the same block.
///
/// It lasts while it has a handle, or while code or data that is alive refers to it. Offsets are in bytes, and
/// numbers are in the target's byte order. Running code never sees half of an aligned number or pointer that the
/// host writes. Whoever vouches for code that reads it also vouches for what is written here.
#[derive(Clone)]
pub struct Data {
    pub(crate) callable: Handle,
    address: u64,
    size: usize,
    /// The host's accesses take turns.
    turn: Arc<Mutex<()>>,
}

/// An offset in some data, with what the pointer there keeps alive.
pub(crate) type Pointee = (u64, Option<Arc<Callable>>);

impl Engine {
    /// New data that is all zeros. Its name is only a label. It has at most 1 GiB, and its alignment is a power
    /// of two up to 65,536.
    pub fn data(&self, name: &str, size: usize, align: usize) -> Result<Data, Error> {
        let refuse = |cause: String| Err(Error::invalid(format!("{} {cause}", symbol_name(name))));
        if Align::new(align as u64).is_none() {
            let most = Align::MAX.bytes();
            return refuse(format!("has the alignment {align}, which is not a power of two up to {most}"));
        }
        if size as u64 > MAX_DATA_BYTES {
            return refuse(format!("has {size} bytes, and the limit is {MAX_DATA_BYTES}"));
        }
        // Empty data still has an address of its own.
        let storage = Storage::allocate(self, Shape::of_bytes(size.max(1), align))?;
        storage.write(0, &vec![0; size]);
        let (address, mut instance) = (storage.address(), Instance::default());
        instance._hold = Some(Box::new(storage));
        let callable = Handle::new(place_in(self, name, address, Arc::new(instance)));
        Ok(Data { callable, address, size, turn: Arc::default() })
    }
}

/// Stands for an address that lasts as long as an instance.
pub(crate) fn place_in(engine: &Engine, name: &str, address: u64, instance: Arc<Instance>) -> Callable {
    let mut place = Callable::new(engine, name, Signature::new([], []), Kind::Fixed(Some(address as usize)));
    *place.body.get_mut() = Body::Shared(instance, 0);
    place
}

/// Copies bytes out of the target's memory.
///
/// # Safety
/// They must be allocated, and no other Rust code may be writing them.
pub(crate) unsafe fn load(engine: &Engine, address: u64, bytes: &mut [u8]) {
    match engine.guest() {
        Some(guest) => guest.read(address, bytes),
        // SAFETY: the caller promises it.
        None => unsafe { pieces::load(address as usize, bytes) },
    }
}

/// It is an error to go past the end.
impl Data {
    /// The label that it was given.
    pub fn name(&self) -> &str {
        self.callable.name()
    }

    /// How many bytes it has.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its address on the target, which never changes.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Reads one value.
    pub fn read<T: Plain>(&self, offset: usize) -> Result<T, Error> {
        // SAFETY: every pattern of bits is valid plain data.
        let mut value = unsafe { mem::zeroed::<T>() };
        self.read_slice(offset, slice::from_mut(&mut value)).map(|()| value)
    }

    /// Writes one value.
    pub fn write<T: Plain>(&self, offset: usize, value: T) -> Result<(), Error> {
        self.write_slice(offset, &[value])
    }

    /// Fills `values`, which may be bytes.
    pub fn read_slice<T: Plain>(&self, offset: usize, values: &mut [T]) -> Result<(), Error> {
        let (run, bytes) = (self.reversed_run::<T>()?, bytes_of_mut(values));
        self.check_bounds(offset, bytes.len())?;
        // SAFETY: the bytes are ours, and it is our turn.
        self.in_turn(|| unsafe { load(self.engine(), self.address + offset as u64, bytes) });
        reverse_runs(bytes, run);
        Ok(())
    }

    /// Writes values end to end. What a pointer that was there kept alive stays so.
    pub fn write_slice<T: Plain>(&self, offset: usize, values: &[T]) -> Result<(), Error> {
        let (run, mut bytes) = (self.reversed_run::<T>()?, Cow::from(bytes_of(values)));
        if run > 1 {
            reverse_runs(bytes.to_mut(), run);
        }
        self.store(offset, &bytes, Vec::new())
    }

    /// Writes a [pointer](crate::Target::pointer_size) to a function, which reaches each new definition of it.
    ///
    /// The data keeps the function alive until another pointer is written at this offset, and then until the
    /// calls that were under way have ended.
    pub fn point_to_func<S>(&self, offset: usize, function: &Func<S>) -> Result<(), Error> {
        let function = self.own(&function.callable)?;
        let address = match self.engine().guest() {
            Some(guest) => guest.address(&function)?,
            None => function.address()? as u64,
        };
        self.point(offset, address, Some(function))
    }

    /// The same for a pointer to the byte at `data_offset` in some data, which may be this.
    pub fn point_to_data(&self, offset: usize, data: &Data, data_offset: usize) -> Result<(), Error> {
        data.check_bounds(data_offset, 0)?;
        self.point(offset, data.address + data_offset as u64, Some(self.own(&data.callable)?))
    }

    /// Writes a null pointer, which keeps nothing alive.
    pub fn clear_pointer(&self, offset: usize) -> Result<(), Error> {
        self.point(offset, 0, None)
    }

    /// Gives it new contents, and new pointees in place of all that it has. Nothing is freed yet.
    pub(crate) fn refill(&self, bytes: &[u8], new: Vec<Pointee>) {
        let mut changes: FxHashMap<_, _> =
            self.callable.rare().pointees.lock().keys().map(|&offset| (offset, None)).collect();
        changes.extend(new);
        self.store(0, bytes, changes.into_iter().collect()).expect("the contents are of its size");
    }

    fn point(&self, offset: usize, address: u64, pointee: Option<Arc<Callable>>) -> Result<(), Error> {
        let target = self.engine().target();
        let word = &mut [0; size_of::<u64>()][..target.pointer_size()];
        target.layout().byte_order.write(address, word);
        self.store(offset, word, vec![(offset as u64, pointee)])?;
        self.engine().lifetimes().tidy();
        Ok(())
    }

    /// The bytes go first, so that no call which starts after an old pointee is let go can find it.
    fn store(&self, offset: usize, bytes: &[u8], pointees: Vec<Pointee>) -> Result<(), Error> {
        self.check_bounds(offset, bytes.len())?;
        let (engine, address) = (self.engine(), self.address + offset as u64);
        self.in_turn(|| {
            match engine.guest() {
                Some(guest) => guest.write(address, bytes),
                // SAFETY: the bytes are ours, and it is our turn.
                None => unsafe { pieces::store(address as usize, bytes) },
            }
            for (offset, pointee) in pointees {
                engine.lifetimes().repoint(&self.callable, offset, pointee);
            }
        });
        Ok(())
    }

    fn in_turn(&self, work: impl FnOnce()) {
        // A guest's lock comes before every other.
        self.engine().exclusively(|| {
            let _turn = self.turn.lock();
            work();
        });
    }

    fn engine(&self) -> &Engine {
        &self.callable.engine
    }

    fn own(&self, pointee: &Handle) -> Result<Arc<Callable>, Error> {
        self.engine().require_own(&pointee.engine, pointee.name()).map(|()| pointee.shared())
    }

    fn reversed_run<T: Plain>(&self) -> Result<usize, Error> {
        Shape::of::<T>(1).reversed_run_on(self.engine().target())
    }

    fn check_bounds(&self, offset: usize, length: usize) -> Result<(), Error> {
        if offset.checked_add(length).is_some_and(|end| end <= self.size) {
            return Ok(());
        }
        let (name, size) = (symbol_name(self.name()), self.size);
        Err(Error::invalid(format!("{name} has {size} bytes, and so not {length} from offset {offset}")))
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({} bytes at {:#x})", symbol_name(self.name()), self.size, self.address)
    }
}
