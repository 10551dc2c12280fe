//! The types that have names, to import with `use sedge::types::*`.

use std::fmt;

use sedge_ir as ir;

/// A truth value.
pub const I1: Type = Type(ir::Type::I1);
/// An integer of 8 bits.
pub const I8: Type = Type(ir::Type::I8);
/// An integer of 16 bits.
pub const I16: Type = Type(ir::Type::I16);
/// An integer of 32 bits.
pub const I32: Type = Type(ir::Type::I32);
/// An integer of 64 bits.
pub const I64: Type = Type(ir::Type::I64);
/// An integer of 128 bits.
pub const I128: Type = Type(ir::Type::I128);
/// An IEEE float of 32 bits.
pub const F32: Type = Type(ir::Type::F32);
/// An IEEE float of 64 bits.
pub const F64: Type = Type(ir::Type::F64);
/// An address, as wide as the target's.
pub const PTR: Type = Type(ir::Type::PTR);
/// A pointer that a collector may [move](crate::Engine::visit_roots) during any call.
pub const REF: Type = Type(ir::Type::REFERENCE);
/// An address in a GPU's global memory.
pub const GLOBAL_PTR: Type = Type(ir::Type::pointer_in(ir::space::GLOBAL));
/// An address in the memory that a block of threads shares.
pub const SHARED_PTR: Type = Type(ir::Type::pointer_in(ir::space::SHARED));
/// An address in a GPU's constant memory.
pub const CONSTANT_PTR: Type = Type(ir::Type::pointer_in(ir::space::CONSTANT));
/// An address in the memory of one thread of a GPU.
pub const LOCAL_PTR: Type = Type(ir::Type::pointer_in(ir::space::LOCAL));

/// An integer of any width, a float, a pointer, or a vector of one of those. Integers have no sign:
/// operations do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) ir::Type);

impl Type {
    /// The integer of this width, if that is from 1 to 1024.
    pub fn int(bits: u32) -> Option<Type> {
        ir::Type::checked_int(bits).map(Type)
    }

    /// The vector of this scalar, if the lane count is from 1 to 1024.
    pub fn vector(self, lanes: u32) -> Option<Type> {
        self.0.checked_by(lanes).map(Type)
    }

    /// A vector's lane type. A scalar is its own element.
    pub fn element(self) -> Type {
        Type(self.0.element())
    }

    /// How many lanes a vector has, or `None` for a scalar.
    pub fn lanes(self) -> Option<u32> {
        self.0.is_vector().then(|| self.0.lanes())
    }

    /// The width of a scalar integer, or `None` for any other type.
    pub fn int_bits(self) -> Option<u32> {
        (self.0.is_int() && !self.0.is_vector()).then(|| self.0.bits())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
