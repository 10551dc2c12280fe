//! Passes that rewrite verified IR before it is compiled. `docs/passes.md` says what each does.
//!
//! Each gives verified IR in which instructions keep their positions, but not their numbers.

mod copier;
mod effects;
mod flow;
mod fuel;
mod roots;

pub use fuel::charge_fuel;
pub use roots::{Roots, spill_references};
