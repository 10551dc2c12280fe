//! Passes that rewrite verified IR before it is compiled. `docs/ir.md` says what each does.
//!
//! Each gives verified IR in which instructions keep their positions, but not their numbers.

mod constants;
mod copier;
mod effects;
mod flow;
mod fuel;
mod inline;
mod numbering;
mod optimize;
mod promote;
mod roots;
mod shrink;
mod simplify;
mod sweep;
mod unreachable;

pub use fuel::charge_fuel;
pub use inline::{SMALL_SIZE, inline_from};
pub use optimize::optimize;
pub use roots::{Roots, spill_references};
pub use shrink::shrink;
pub use unreachable::drop_unreachable;
