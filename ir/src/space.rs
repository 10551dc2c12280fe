//! The address spaces that mean something: a GPU's, and that of references. A CPU has one memory for all.

/// Reaches every other space, each through a window of its own.
pub const GENERIC: u8 = 0;
/// The device's memory. Data that is declared in the generic space lives here too.
pub const GLOBAL: u8 = 1;
/// One for each block of threads.
pub const SHARED: u8 = 3;
pub const CONSTANT: u8 = 4;
/// One for each thread.
pub const LOCAL: u8 = 5;

/// The spaces of a GPU.
pub const ALL: [u8; 5] = [GENERIC, GLOBAL, SHARED, CONSTANT, LOCAL];

/// Holds the objects that a collector may move during any call. LLVM's targets and collectors use lower numbers.
pub const MOVABLE: u8 = 64;
