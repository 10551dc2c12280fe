//! Executable memory, linking and traps.
