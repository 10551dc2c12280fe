//! Records which rule made each instruction, when a function is being explained.

#![cfg_attr(not(feature = "explain"), allow(dead_code))]

use std::panic::Location;

use crate::dag::NodeId;

#[derive(Default)]
pub struct Trace {
    /// One for each instruction, from the last to the first.
    pub makers: Vec<Maker>,
    /// Each node that another's instruction gives on the side, and that other.
    pub delegated: Vec<(NodeId, NodeId)>,
}

#[derive(Clone, Copy)]
pub struct Maker {
    pub purpose: Purpose,
    /// Where the instruction was emitted.
    pub site: &'static Location<'static>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Node(NodeId),
    /// To go on to the block's only successor, with its arguments.
    Jump,
    /// Such as a constant for a loop, or a poll.
    Other,
}

impl Trace {
    #[cold]
    #[track_caller]
    pub(super) fn add_instruction(&mut self) {
        self.makers.push(Maker { purpose: Purpose::Other, site: Location::caller() });
    }

    /// The rule's instructions start at `start`, and have just been turned round.
    #[cold]
    pub(super) fn end_rule(&mut self, start: usize, purpose: Purpose) {
        self.makers[start..].reverse();
        self.makers[start..].iter_mut().for_each(|maker| maker.purpose = purpose);
    }
}
