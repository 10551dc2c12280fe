//! How IR with a clean-up speaks to whatever runs it.

/// The calls that surround one that has a clean-up. Each takes the address of a record in the caller's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanupStep {
    /// Gives an `i32`, which is zero. If a stop comes to the frame before `Leave`, it returns again, with one.
    Enter,
    Leave,
    /// Lets that stop go on. It returns if there is none.
    Resume,
}
