//! Keeps intrinsics, assembly and kernels to their own target, and tells the interpreter what an intrinsic means there.

#[cfg(feature = "hexagon")]
mod hexagon;
#[cfg(feature = "ptx")]
mod ptx;
#[cfg(feature = "spu")]
mod spu;

use sedge_ir::text::symbol_name;
use sedge_ir::{Convention, Definition, Error, InstData, Module};

use crate::Target;

pub fn refuse_foreign(definition: Definition, module: &Module, target: Target) -> Result<(), Error> {
    let (body, function) = (definition.body, symbol_name(definition.name));
    let is_gpu = target == Target::Ptx;
    if definition.signature.convention == Convention::Kernel && !is_gpu {
        let cause = format!("{function} is a kernel, which only ptx has, and the target is {target}");
        return Err(Error::at(module.symbols[definition.symbol].text_offset, cause));
    }
    if body.intrinsics.is_empty() && body.assembly_texts.is_empty() && !is_gpu {
        return Ok(());
    }
    for &inst in body.blocks().flat_map(|block| body.insts(block)) {
        let objection = match *body.inst(inst) {
            InstData::Intrinsic { name, .. }
                if let name = &body.intrinsics[name]
                    && name.target() != target.name() =>
            {
                Some(format!("`{name}` is an intrinsic of {}, and the target is {target}", name.target()))
            }
            #[cfg(feature = "ptx")]
            _ if is_gpu => ptx::check(body, inst).err(),
            InstData::Assembly { .. } => Some(format!("`asm` is for ptx alone, and the target is {target}")),
            _ => None,
        };
        if let Some(objection) = objection {
            let (origin, cause) = (body.origin(inst), format!("in {function}, {objection}"));
            return Err(Error { position: origin.position, ..Error::at(origin.text_offset, cause) });
        }
    }
    Ok(())
}

/// The meanings are the emulator's, except on a GPU, where they are those of a thread that runs alone.
#[cfg(feature = "interpreter")]
pub fn meaning(target: Target) -> Option<sedge_ir::interpreter::Intrinsics> {
    match target {
        #[cfg(feature = "hexagon")]
        Target::Hexagon => Some(hexagon::evaluate),
        #[cfg(feature = "spu")]
        Target::Spu => Some(spu::evaluate),
        #[cfg(feature = "ptx")]
        Target::Ptx => Some(ptx::evaluate),
        _ => None,
    }
}
