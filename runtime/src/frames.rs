//! Where each compiled function keeps its return address, so that a trap can walk the stack.

use std::collections::BTreeMap;
use std::ops::Range;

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

/// The registers of a function that is waiting for a call to return.
#[derive(Clone, Copy)]
pub struct Activation {
    pub resume_at: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
}

/// The rules of all live functions.
pub struct Frames {
    ends_and_rules_by_start: BTreeMap<usize, (usize, FrameRule)>,
}

impl Frames {
    pub const fn new() -> Frames {
        Frames { ends_and_rules_by_start: BTreeMap::new() }
    }

    pub fn add(&mut self, function: Range<usize>, rule: FrameRule) {
        self.ends_and_rules_by_start.insert(function.start, (function.end, rule));
    }

    pub fn remove(&mut self, addresses: Range<usize>) {
        self.ends_and_rules_by_start.extract_if(addresses, |_, _| true).for_each(drop);
    }

    /// The innermost activation, from this one outwards, that is not of a function of ours.
    ///
    /// # Safety
    /// The activation must be live on this thread's stack.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub unsafe fn first_foreign(&self, mut activation: Activation) -> Activation {
        // A call can be a function's last instruction, but never ends at its first.
        while let Some((_, &(end, rule))) =
            self.ends_and_rules_by_start.range(..activation.resume_at).next_back()
            && activation.resume_at <= end
        {
            // SAFETY: the activation is live, and this is its rule.
            activation = unsafe { activation.caller(rule) };
        }
        activation
    }
}

impl Activation {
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
