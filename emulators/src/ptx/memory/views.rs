//! The allocation that each load in translated code reached last, with its address on the host.

use std::sync::Arc;

use super::address::GLOBAL;
use super::{Allocation, MAX_ACCESS_WORDS};

const COUNT: usize = 512;

/// It starts where any load is aligned. One that shows nothing has no size.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct View {
    pub start: u64,
    pub size: u64,
    pub host: usize,
}

pub struct Views {
    views: [View; COUNT],
    /// Keeps alive what each view shows.
    shown: [Option<Arc<Allocation>>; COUNT],
    /// How many allocations the device had released when these were made.
    pub(super) releases: u64,
}

impl Views {
    /// Loads that say `.global` have views of their own, which never show another space.
    pub fn index(number: usize, is_global: bool) -> usize {
        (2 * number + usize::from(is_global)) % COUNT
    }

    /// Each shows bytes that stay allocated while this is borrowed.
    pub fn as_ptr(&self) -> *const View {
        self.views.as_ptr()
    }

    pub(super) fn new(releases: u64) -> Views {
        Views { views: [View::default(); COUNT], shown: [const { None }; COUNT], releases }
    }

    /// Returns whether the view has changed.
    pub(super) fn show(&mut self, index: usize, allocation: Arc<Allocation>) -> bool {
        let (start, host) = (allocation.start, allocation.words.as_ptr().expose_provenance());
        let view = View { start, size: allocation.size().into(), host };
        let is_for_global = index == Views::index(index / 2, true);
        let is_aligned = start.is_multiple_of(size_of::<[u32; MAX_ACCESS_WORDS]>() as u64);
        if view == self.views[index] || is_for_global && start < GLOBAL || !is_aligned {
            return false;
        }
        (self.views[index], self.shown[index]) = (view, Some(allocation));
        true
    }
}
