//! What a translator is given, in order to compile a kernel's hot code for the host.
//!
//! The unit is a *stretch*: consecutive instructions, with no way into their middle, that only compute and load.
//! No lane of those can affect another, so translated code may take each lane through all of them in turn, and keep
//! its values in the host's registers. Whatever lanes do to each other is still the interpreter's, in the same order.

pub use super::instruction::{Action, Address, Computation, Instruction, Place, Source, header};
pub use super::lanes::Mask;
pub use super::memory::{Strength, View, Views};
pub use super::operation::{Bits, Float, Integer, Operation, Relations, Style};

pub trait Translator: Send + Sync {
    /// Whether an instruction may be part of a stretch.
    fn takes(&self, instruction: &Instruction) -> bool;

    /// Whether some that it takes would be quicker as a stretch, for rows of so many words.
    fn is_worthwhile(&self, instructions: &[Instruction], width: usize) -> bool;

    /// It is asked for a translation each time that a stretch has been interpreted so often.
    fn patience(&self) -> u32;

    fn translate(&self, request: &Request<'_>) -> Answer;
}

pub struct Request<'a> {
    pub instructions: &'a [Instruction],
    /// How many words a row has.
    pub width: usize,
    /// By row, whether anything may read what a stretch leaves there.
    pub is_read_elsewhere: &'a [bool],
    /// Where it should start to number its [views](Views::index), so that it has them to itself.
    pub first_view: usize,
}

pub enum Answer {
    Translated(Box<dyn Translated>),
    NotYet,
    Never,
}

pub trait Translated: Send + Sync {
    /// Takes the lanes through the stretch, the lowest first, until it meets one that it cannot do.
    fn run(&self, frame: &mut [u32], lanes: Mask, views: &Views) -> Unfinished;
}

pub struct Unfinished {
    /// Nothing of these has changed.
    pub lanes: Mask,
    /// The index of a view, and an address that it did not show, if that was the reason.
    pub miss: Option<(usize, u64)>,
}
