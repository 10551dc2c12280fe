//! Passes that rewrite verified IR before it is compiled.
