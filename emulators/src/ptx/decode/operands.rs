//! Resolves operands to rows and constants, and checks that registers are wide enough.

use sedge_isa::ptx::syntax::{Constant, Name, Operand, Span};
use sedge_isa::ptx::{Space, Type, WARP_SIZE};

use super::frame::rows_of;
use super::names::Meaning;
use super::{Decoder, Result};
use crate::ptx::instruction::{Argument, Destination, Source, Special, header};
use crate::ptx::lanes::WORD_BYTES;
use crate::ptx::memory::address::{RESERVED_SHARED_BYTES, RESERVED_SHARED_SLOT, SHARED, slot_start};
use crate::ptx::program::{Binding, Target, constant_bits};
use crate::ptx::{MAX_BLOCK_THREADS, MAX_SHARED_BYTES};

/// An operand, or one element of a vector.
#[derive(Clone, Copy)]
pub enum Scalar {
    Sink,
    Constant(Constant),
    Register {
        source: Source,
        ty: Type,
        name: Span,
    },
    /// An address within a space, or a function's. Its high word can always be read.
    Address {
        source: Source,
        space: Option<Space>,
    },
    Special(Source),
}

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn source(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Source> {
        let scalar = self.scalar(operand)?;
        self.read(scalar, ty)
    }

    pub(super) fn destination(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Destination> {
        let scalar = self.scalar(operand)?;
        Ok(Destination { is_wide: ty.bits() == 64, ..self.written(scalar, ty)? })
    }

    /// The two results of `d|p`, of which the second may be left out.
    pub(super) fn destinations(
        &mut self,
        operand: &Operand<'a>,
        ty: Type,
    ) -> Result<(Destination, Option<Destination>)> {
        match operand {
            Operand::Pair(pair) => {
                Ok((self.destination(&pair[0], ty)?, Some(self.destination(&pair[1], Type::Pred)?)))
            }
            _ => Ok((self.destination(operand, ty)?, None)),
        }
    }

    pub(super) fn read(&mut self, scalar: Scalar, ty: Type) -> Result<Source> {
        let is_wide = ty.bits() == 64;
        match scalar {
            Scalar::Constant(constant) if ty != Type::B128 => {
                Ok(Source::constant(constant_bits(constant, ty), is_wide))
            }
            Scalar::Register { source, .. } => {
                self.check_register(scalar, ty).map(|()| Source { is_wide, ..source })
            }
            Scalar::Address { source, .. } if ty.bits() <= 64 => Ok(Source { is_wide, ..source }),
            Scalar::Special(source) if ty.bits() <= 32 || source.row == header::ZERO => {
                Ok(Source { is_wide, ..source })
            }
            _ => Err(self.span.error(format!("an operand cannot be read as {ty}"))),
        }
    }

    /// The whole register, which may be wider than the type.
    pub(super) fn written(&mut self, scalar: Scalar, ty: Type) -> Result<Destination> {
        match scalar {
            Scalar::Sink if ty != Type::B128 => {
                Ok(Destination { is_wide: ty.bits() == 64, ..Destination::SINK })
            }
            Scalar::Register { source: Source { row, constant: 0, .. }, ty: own, .. } => {
                self.check_register(scalar, ty).map(|()| Destination { row, is_wide: own.bits() == 64 })
            }
            _ => Err(self.span.error("a result must go to a register")),
        }
    }

    fn check_register(&self, scalar: Scalar, wanted: Type) -> Result<()> {
        match scalar {
            Scalar::Register { ty, name, .. }
                if ty.bits() < wanted.bits() || (ty == Type::Pred) != (wanted == Type::Pred) =>
            {
                let text = self.linker.text(name);
                Err(name.error(format!("a {wanted} is needed here, but `{text}` is a {ty}")))
            }
            _ => Ok(()),
        }
    }

    /// The elements of a vector, which may be written out or be a vector register.
    pub(super) fn elements(&mut self, operand: &Operand<'a>, count: u32) -> Result<Vec<Scalar>> {
        let elements = match *operand {
            Operand::Vector(ref elements) => {
                elements.iter().map(|element| self.scalar(element)).collect::<Result<_>>()?
            }
            Operand::Name(name) if let Some(length @ 2..) = self.vector_length(operand) => {
                (0..length).map(|index| self.named(name, Some(index))).collect::<Result<_>>()?
            }
            _ => vec![self.scalar(operand)?],
        };
        if elements.len() != count as usize {
            return Err(self.span.error(format!("expected {count} elements, found {}", elements.len())));
        }
        Ok(elements)
    }

    pub(super) fn vector_length(&self, operand: &Operand<'a>) -> Option<u32> {
        match operand {
            Operand::Vector(elements) => Some(elements.len() as u32),
            Operand::Name(name)
                if let Some((Meaning::Register { vector, .. }, _)) = self.names.find(name.text) =>
            {
                Some(vector)
            }
            _ => None,
        }
    }

    /// What a call passes or receives.
    pub(super) fn argument(&mut self, operand: &Operand<'a>) -> Result<Argument> {
        match *operand {
            Operand::Name(name) => match self.names.find(name.text) {
                Some((Meaning::Rows { rows, .. }, _)) => Ok(rows),
                Some((Meaning::Register { declaration, ty, vector }, number)) => {
                    let first =
                        Source::register(self.frame.register(name, (declaration, number), ty, vector), false);
                    let bytes = if vector == 1 { ty.bytes() } else { rows_of(ty) * vector * WORD_BYTES };
                    Ok(Argument { first, bytes })
                }
                _ => Err(name
                    .span
                    .error(format!("`{}` is neither a register nor a .param variable", name.text))),
            },
            Operand::Constant(constant) => {
                let ty = if matches!(constant, Constant::Single(_)) { Type::B32 } else { Type::B64 };
                Ok(Argument {
                    first: Source::constant(constant_bits(constant, ty), false),
                    bytes: ty.bytes(),
                })
            }
            _ => Err(self.span.error("an argument must be a register, a .param variable or a constant")),
        }
    }

    pub(super) fn scalar(&mut self, operand: &Operand<'a>) -> Result<Scalar> {
        match *operand {
            Operand::Sink => Ok(Scalar::Sink),
            Operand::Constant(constant) => Ok(Scalar::Constant(constant)),
            Operand::Name(name) => self.named(name, None),
            Operand::Not(name) => {
                let predicate = self.named(name, None)?;
                self.check_register(predicate, Type::Pred)?;
                self.displaced(predicate, 1)
            }
            Operand::Offset(name, offset) => {
                self.named(name, None).and_then(|base| self.displaced(base, offset))
            }
            Operand::Element(name, index) => {
                let element = match self.meaning(name)? {
                    Some((Meaning::Local { element, .. }, _)) => element,
                    Some((Meaning::Static(Binding { target: Target::Variable { element, .. }, .. }), _)) => {
                        element
                    }
                    _ => return Err(name.span.error(format!("`{}` is not an array", name.text))),
                };
                self.named(name, None)
                    .and_then(|base| self.displaced(base, index.wrapping_mul(element.bytes().into())))
            }
            Operand::Component(name, component) => {
                let index = ["xr", "yg", "zb", "wa"]
                    .iter()
                    .position(|names| component.len() == 1 && names.contains(component));
                let index =
                    index.ok_or_else(|| name.span.error(format!("there is no component `.{component}`")))?;
                self.named(name, Some(index as u32))
            }
            Operand::Vector(ref elements) if let [only] = &elements[..] => self.scalar(only),
            _ => Err(self.span.error("expected a register or a constant")),
        }
    }

    pub(super) fn displaced(&self, mut scalar: Scalar, offset: i64) -> Result<Scalar> {
        match &mut scalar {
            Scalar::Register { source, .. } | Scalar::Address { source, .. } => {
                *source = source.plus(offset as u64)
            }
            _ => return Err(self.span.error("only a register or a variable can take an offset")),
        }
        Ok(scalar)
    }

    fn meaning(&mut self, name: Name<'a>) -> Result<Option<(Meaning, u32)>> {
        match self.names.find(name.text) {
            Some(found) => Ok(Some(found)),
            None => Ok(self.linker.refer(name)?.map(|binding| (Meaning::Static(binding), 0))),
        }
    }

    pub(super) fn named(&mut self, name: Name<'a>, component: Option<u32>) -> Result<Scalar> {
        let Some((meaning, number)) = self.meaning(name)? else { return self.special(name, component) };
        let refusal = |reason: &str| Err(name.span.error(format!("`{}` {reason}", name.text)));
        match (meaning, component) {
            (Meaning::Register { vector: 2.., .. }, None) => refusal("is a vector"),
            (Meaning::Register { declaration, ty, vector }, _) if component.unwrap_or(0) < vector => {
                let row = self.frame.register(name, (declaration, number), ty, vector);
                let source = Source::register(row + component.unwrap_or(0) * rows_of(ty), ty.bits() == 64);
                Ok(Scalar::Register { source, ty, name: name.span })
            }
            (_, Some(_)) | (Meaning::Register { .. }, _) => refusal("has no such component"),
            (Meaning::Rows { .. }, _) => {
                refusal("is a .param variable, which only `ld.param`, `st.param` and `call` can use")
            }
            (Meaning::Local { offset, .. }, _) => {
                let source = Source::register(header::LOCAL_BASE, true).plus(offset.into());
                Ok(Scalar::Address { source, space: Some(Space::Local) })
            }
            (Meaning::Static(binding), _) => Ok(Scalar::Address {
                source: Source::constant(binding.address, true),
                space: binding.space(),
            }),
        }
    }

    /// The device has one multiprocessor, and no clusters.
    fn special(&mut self, name: Name<'a>, component: Option<u32>) -> Result<Scalar> {
        let lanes = |below, own, above| Special::LaneMask { below, own, above };
        let fixed = |value: u32| Ok(Scalar::Special(Source::constant(value.into(), false)));
        let reserved = slot_start(SHARED, RESERVED_SHARED_SLOT) as u32;
        let special = match (name.text, component.map(|axis| axis as usize)) {
            ("%tid" | "%ntid" | "%ctaid" | "%nctaid", Some(3)) => return fixed(0),
            ("%tid", Some(axis)) => Special::Thread(axis),
            ("%ntid", Some(axis)) => Special::BlockSize(axis),
            ("%ctaid" | "%clusterid", Some(axis @ ..3)) => Special::Block(axis),
            ("%nctaid" | "%nclusterid", Some(axis @ ..3)) => Special::GridSize(axis),
            ("%laneid", None) => Special::Lane,
            ("%warpid", None) => Special::Warp,
            ("%lanemask_eq", None) => lanes(false, true, false),
            ("%lanemask_lt", None) => lanes(true, false, false),
            ("%lanemask_le", None) => lanes(true, true, false),
            ("%lanemask_gt", None) => lanes(false, false, true),
            ("%lanemask_ge", None) => lanes(false, true, true),
            ("%dynamic_smem_size", None) => Special::DynamicSharedBytes,
            // CUDA's cooperative groups expect these of a driver.
            ("%envreg1", None) => Special::Workspace { shift: u32::BITS },
            ("%envreg2", None) => Special::Workspace { shift: 0 },
            ("%reserved_smem_offset_begin" | "%reserved_smem_offset_0" | "%reserved_smem_offset_1", None) => {
                return fixed(reserved);
            }
            ("%reserved_smem_offset_cap", None) => return fixed(RESERVED_SHARED_BYTES),
            ("%reserved_smem_offset_end", None) => return fixed(reserved + RESERVED_SHARED_BYTES),
            ("%total_smem_size", None) => return fixed(MAX_SHARED_BYTES),
            ("%nwarpid", None) => return fixed(MAX_BLOCK_THREADS / WARP_SIZE as u32),
            ("%smid" | "%gridid" | "%cluster_ctarank", None) | ("%cluster_ctaid", Some(_)) => {
                return fixed(0);
            }
            ("%nsmid" | "%cluster_nctarank", None) | ("%cluster_nctaid", Some(_)) => return fixed(1),
            _ => return Err(name.span.error(format!("`{}` is not declared", name.text))),
        };
        Ok(Scalar::Special(Source::register(self.frame.special(special), false)))
    }
}
