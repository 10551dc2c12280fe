//! Emulated processors, under the user's control.
