//! Locks that no fork copies while another thread holds them, so that the child can go on using an engine.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use sedge_runtime::fork::{self, Postponement};

#[derive(Debug, Default)]
pub struct Mutex<T>(parking_lot::Mutex<T>);

#[derive(Default)]
pub struct RwLock<T>(parking_lot::RwLock<T>);

/// A guest's lock. A call may hold it for ever, so no fork waits for a call, or for a thread that waits for one.
#[derive(Default)]
pub struct GuestLock<T>(ReentrantMutex<T>);

pub struct Guard<G> {
    inner: G,
    /// It is dropped last.
    _fork: Postponement,
}

#[inline]
fn guarded<G>(lock: impl FnOnce() -> G) -> Guard<G> {
    let _fork = fork::postpone();
    Guard { inner: lock(), _fork }
}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Mutex<T> {
        Mutex(parking_lot::Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<parking_lot::MutexGuard<'_, T>> {
        guarded(|| self.0.lock())
    }

    pub fn try_lock(&self) -> Option<Guard<parking_lot::MutexGuard<'_, T>>> {
        let Guard { inner, _fork } = guarded(|| self.0.try_lock());
        Some(Guard { inner: inner?, _fork })
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T> RwLock<T> {
    pub fn read(&self) -> Guard<parking_lot::RwLockReadGuard<'_, T>> {
        guarded(|| self.0.read())
    }

    pub fn write(&self) -> Guard<parking_lot::RwLockWriteGuard<'_, T>> {
        guarded(|| self.0.write())
    }
}

impl<T> GuestLock<T> {
    pub fn new(value: T) -> GuestLock<T> {
        GuestLock(ReentrantMutex::new(value))
    }

    pub fn lock(&self) -> Guard<ReentrantMutexGuard<'_, T>> {
        const PATIENCE: Duration = Duration::from_millis(10);
        loop {
            if let Guard { inner: Some(inner), _fork } = guarded(|| self.0.try_lock_for(PATIENCE)) {
                return Guard { inner, _fork };
            }
        }
    }

    pub fn lock_for_call(&self) -> ReentrantMutexGuard<'_, T> {
        self.0.lock()
    }

    pub fn try_lock(&self) -> Option<Guard<ReentrantMutexGuard<'_, T>>> {
        let Guard { inner, _fork } = guarded(|| self.0.try_lock());
        Some(Guard { inner: inner?, _fork })
    }
}

impl<G: Deref> Deref for Guard<G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.inner
    }
}

impl<G: DerefMut> DerefMut for Guard<G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.inner
    }
}
