//! The video instructions that work on all the elements of their words, in order. CUDA's intrinsics use no others.

use sedge_isa::ptx::Type::{self, *};

use super::float::relations;
use super::{Decoder, Modifiers, Operands, Result};
use crate::ptx::operation::{Elementwise, Operation, Packed};

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn packed(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<()> {
        let (name, [unsigned, signed]) = match (m.mnemonic.strip_suffix('2'), m.mnemonic.strip_suffix('4')) {
            (Some(name), _) => (name, [U16, S16]),
            (_, Some(name)) => (name, [U8, S8]),
            _ => return Err(m.unknown()),
        };
        let operation = match name {
            "vadd" => Elementwise::Add,
            "vsub" => Elementwise::Subtract,
            "vavrg" => Elementwise::Average,
            "vabsdiff" => Elementwise::Difference,
            "vmin" => Elementwise::Minimum,
            "vmax" => Elementwise::Maximum,
            "vset" if let Some((relations, _)) = m.find(relations) => Elementwise::Compare(relations),
            _ => return Err(m.unknown()),
        };
        let mut element =
            || -> Result<Type> { Ok(if m.ty(&[&[U32, S32]])? == S32 { signed } else { unsigned }) };
        let types = [if name == "vset" { unsigned } else { element()? }, element()?, element()?];
        let packed = Packed { operation, types, saturates: m.take("sat"), accumulates: m.take("add") };
        self.simple(Operation::Packed(packed), &[B32; 4], operands)
    }
}
