//! Variables that the host and compiled code share.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Engine, Error, Func, Scalar};

/// A variable that the host and compiled code share. Every access is atomic and sequentially consistent.
/// A clone is the same variable.
#[derive(Clone)]
pub struct Global<T> {
    name: Arc<str>,
    /// Holds the value in its low bits, and is always accessed whole.
    pub(crate) word: Arc<AtomicU64>,
    pub(crate) engine: Engine,
    /// How a guest, which cannot reach the word, gets and sets it.
    pub(crate) accessors: Option<Accessors>,
    value: PhantomData<T>,
}

#[derive(Clone)]
pub(crate) struct Accessors {
    pub get: Func<fn() -> u64>,
    pub set: Func<fn(u64)>,
}

impl Engine {
    /// A new variable, for a builder to [get](crate::Builder::get) and [set](crate::Builder::set).
    /// It is an error if the value has more than 64 bits.
    pub fn global<T: Scalar>(&self, name: &str, value: T) -> Result<Global<T>, Error> {
        if size_of::<T>() > size_of::<AtomicU64>() {
            return Err(Error::invalid(format!("@{name} has more than 64 bits, so it cannot be atomic")));
        }
        let word = Arc::new(AtomicU64::new(value.into_cell() as u64));
        let accessors = self.guest().map(|_| {
            let (read, written) = (Arc::clone(&word), Arc::clone(&word));
            Accessors {
                get: self.import(name, move || read.load(Ordering::SeqCst)),
                set: self.import(name, move |bits: u64| written.store(bits, Ordering::SeqCst)),
            }
        });
        Ok(Global { name: name.into(), word, engine: self.clone(), accessors, value: PhantomData })
    }
}

impl<T: Scalar> Global<T> {
    /// The label that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same variable, seen as another type.
    pub(crate) fn cast<U>(&self) -> Global<U> {
        let Global { name, word, engine, accessors, .. } = self.clone();
        Global { name, word, engine, accessors, value: PhantomData }
    }

    /// Reads it.
    pub fn get(&self) -> T {
        T::from_cell(self.word.load(Ordering::SeqCst).into())
    }

    /// Writes it.
    pub fn set(&self, value: T) {
        self.word.store(value.into_cell() as u64, Ordering::SeqCst);
    }
}

impl<T: Scalar + fmt::Debug> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{} = {:?}", self.name, self.get())
    }
}
