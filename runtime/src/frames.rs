//! What each compiled function keeps where in its frame, so that a trap or a collector can walk the stack.

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use crate::MOST_FRAMES;

/// The shape of a function's frame wherever it makes a call or traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The frame pointer points to the caller's, and the return address is the word above that.
    Linked,
    /// The stack pointer stays put.
    Fixed {
        /// How far the return address is above the stack pointer.
        return_address: u32,
        /// How far the caller's frame pointer is above it, unless that is still in its register.
        frame_pointer: Option<u32>,
    },
}

/// What a walk needs to know of a function.
#[derive(Clone, Debug)]
pub struct Description {
    pub rule: FrameRule,
    /// Backtraces leave out one that has none.
    pub name: Option<Arc<str>>,
    /// Both in the order of their calls.
    pub sites: Box<[CallSite]>,
    pub roots: Box<[Root]>,
}

/// A call that has a position.
#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub return_offset: u32,
    pub position: u32,
}

/// A word of the frame that holds a reference during a call.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub return_offset: u32,
    pub base: Base,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Base {
    StackPointer,
    FramePointer,
    /// So far below the frame pointer, and rounded down.
    Realigned {
        below: u32,
        align: u32,
    },
}

/// One line of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: Arc<str>,
    /// Zero if it has none.
    pub position: u32,
}

/// The registers of a function that is waiting for a call to return.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Activation {
    pub resume_at: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
}

/// The descriptions of all live functions that make calls.
pub struct Frames {
    ends_and_descriptions_by_start: BTreeMap<usize, (usize, Box<Description>)>,
}

impl Frames {
    pub const fn new() -> Frames {
        Frames { ends_and_descriptions_by_start: BTreeMap::new() }
    }

    pub fn add(&mut self, function: Range<usize>, description: Description) {
        self.ends_and_descriptions_by_start.insert(function.start, (function.end, Box::new(description)));
    }

    pub fn remove(&mut self, addresses: Range<usize>) {
        self.ends_and_descriptions_by_start.extract_if(addresses, |_, _| true).for_each(drop);
    }

    /// This activation and those outside it. The last is the first that is not of a function of ours.
    ///
    /// # Safety
    /// The activation must be live on this thread's stack, for as long as the walk goes on.
    pub unsafe fn walk(&self, activation: Activation) -> impl Iterator<Item = Activation> {
        iter::successors(Some(activation), |&activation| {
            let (description, _) = self.find(activation)?;
            // SAFETY: the activation is live, and this is its rule.
            Some(unsafe { activation.caller(description.rule) })
        })
    }

    /// Adds to a backtrace. `position` is the first activation's, if that is not at a call with a site.
    ///
    /// # Safety
    /// As for [`Frames::walk`].
    pub unsafe fn trace(&self, activation: Activation, mut position: Option<u32>, frames: &mut Vec<Frame>) {
        let frame = |activation| {
            let (Description { name, sites, .. }, offset) = self.find(activation)?;
            let site = sites.binary_search_by_key(&offset, |site| site.return_offset);
            let position = position.take().unwrap_or(site.map_or(0, |index| sites[index].position));
            Some(Frame { function: Arc::clone(name.as_ref()?), position })
        };
        let room = MOST_FRAMES.saturating_sub(frames.len());
        // SAFETY: the caller promises it.
        frames.extend(unsafe { self.walk(activation) }.filter_map(frame).take(room));
    }

    /// # Safety
    /// As for [`Frames::walk`].
    pub unsafe fn find_roots(&self, activation: Activation, addresses: &mut Vec<usize>) {
        // SAFETY: the caller promises it.
        for activation in unsafe { self.walk(activation) } {
            let Some((Description { roots, .. }, offset)) = self.find(activation) else { break };
            let first = roots.partition_point(|root| root.return_offset < offset);
            let live = roots[first..].iter().take_while(|root| root.return_offset == offset);
            addresses.extend(
                live.map(|root| activation.base(root.base).wrapping_add_signed(root.offset as isize)),
            );
        }
    }

    /// An activation's function, and the offset in it.
    fn find(&self, Activation { resume_at, .. }: Activation) -> Option<(&Description, u32)> {
        // A call can be a function's last instruction, but never ends at its first.
        let (start, (end, description)) =
            self.ends_and_descriptions_by_start.range(..resume_at).next_back()?;
        (resume_at <= *end).then(|| (&**description, (resume_at - start) as u32))
    }
}

impl Activation {
    fn base(self, base: Base) -> usize {
        match base {
            Base::StackPointer => self.stack_pointer,
            Base::FramePointer => self.frame_pointer,
            Base::Realigned { below, align } => (self.frame_pointer - below as usize) & !(align as usize - 1),
        }
    }

    /// # Safety
    /// The activation must be live, and the rule must be that of its function.
    unsafe fn caller(self, rule: FrameRule) -> Activation {
        const WORD: usize = size_of::<usize>();
        // SAFETY: the rule says that the function has stored this word.
        let read = |address| unsafe { *std::ptr::with_exposed_provenance::<usize>(address) };
        let (return_address, frame_pointer) = match rule {
            FrameRule::Linked => (self.frame_pointer + WORD, read(self.frame_pointer)),
            FrameRule::Fixed { return_address, frame_pointer } => {
                let above = |offset| self.stack_pointer + offset as usize;
                (
                    above(return_address),
                    frame_pointer.map_or(self.frame_pointer, |offset| read(above(offset))),
                )
            }
        };
        Activation { resume_at: read(return_address), stack_pointer: return_address + WORD, frame_pointer }
    }
}
