//! Keeps each intrinsic to its own target, and tells the interpreter what it means there.

#[cfg(feature = "hexagon")]
mod hexagon;
#[cfg(feature = "spu")]
mod spu;

use sedge_ir::interpreter::Intrinsics;
use sedge_ir::text::symbol_name;
use sedge_ir::{Definition, Error, InstData};

use crate::Target;

pub fn refuse_foreign(definition: Definition, target: Target) -> Result<(), Error> {
    let body = definition.body;
    if body.intrinsics.is_empty() {
        return Ok(());
    }
    for &inst in body.blocks().flat_map(|block| body.insts(block)) {
        if let InstData::Intrinsic { name, .. } = *body.inst(inst)
            && body.intrinsics[name].target() != target.name()
        {
            let (function, name, origin) =
                (symbol_name(definition.name), &body.intrinsics[name], body.origin(inst));
            let cause = format!(
                "in {function}, `{name}` is an intrinsic of {}, and the target is {target}",
                name.target()
            );
            return Err(Error { position: origin.position, ..Error::at(origin.text_offset, cause) });
        }
    }
    Ok(())
}

/// The meanings are the emulator's.
pub fn meaning(target: Target) -> Option<Intrinsics> {
    match target {
        #[cfg(feature = "hexagon")]
        Target::Hexagon => Some(hexagon::evaluate),
        #[cfg(feature = "spu")]
        Target::Spu => Some(spu::evaluate),
        _ => None,
    }
}
