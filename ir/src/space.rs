//! The address spaces that mean something on a GPU. Any other target has one memory for all spaces.

/// Reaches every other space, each through a window of its own.
pub const GENERIC: u8 = 0;
/// The device's memory. Data that is declared in the generic space lives here too.
pub const GLOBAL: u8 = 1;
/// One for each block of threads.
pub const SHARED: u8 = 3;
pub const CONSTANT: u8 = 4;
/// One for each thread.
pub const LOCAL: u8 = 5;

pub const ALL: [u8; 5] = [GENERIC, GLOBAL, SHARED, CONSTANT, LOCAL];
