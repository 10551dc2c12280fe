//! Hexagon V67's scalar core in user mode.
