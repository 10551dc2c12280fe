//! Value types, and the facts about a target that give them a size.

use std::fmt;

/// An integer of any width, a float, a pointer, or a vector of one of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    /// An integer's width, `FLOAT` plus a float's width, or `POINTER` plus an address space.
    scalar: u16,
    /// Zero for a scalar.
    lanes: u16,
}

const FLOAT: u16 = 0x8000;
const POINTER: u16 = 0x4000;
const PAYLOAD: u16 = POINTER - 1;

impl Type {
    pub const MAX_INT_BITS: u32 = 1024;
    pub const MAX_LANES: u32 = 1024;

    /// The type of what has no value, such as a store in a back end's graph. No IR value has it.
    pub const UNIT: Type = Type::scalar(0);
    pub const I1: Type = Type::scalar(1);
    pub const I8: Type = Type::scalar(8);
    pub const I16: Type = Type::scalar(16);
    pub const I32: Type = Type::scalar(32);
    pub const I64: Type = Type::scalar(64);
    pub const I128: Type = Type::scalar(128);
    pub const F32: Type = Type::scalar(FLOAT | 32);
    pub const F64: Type = Type::scalar(FLOAT | 64);
    pub const PTR: Type = Type::scalar(POINTER);
    /// A pointer that a collector may change during any call.
    pub const REFERENCE: Type = Type::pointer_in(crate::space::MOVABLE);

    const fn scalar(scalar: u16) -> Type {
        Type { scalar, lanes: 0 }
    }

    /// The integer type of that width, if it is within the limit.
    pub const fn checked_int(bits: u32) -> Option<Type> {
        if bits >= 1 && bits <= Type::MAX_INT_BITS { Some(Type::scalar(bits as u16)) } else { None }
    }

    /// The integer type of a width that the caller has chosen. Back ends may go past the IR's limit.
    pub const fn int(bits: u32) -> Type {
        debug_assert!(bits >= 1 && bits <= PAYLOAD as u32);
        Type::scalar(bits as u16)
    }

    /// A pointer into an address space. Space 0 is [`Type::PTR`].
    pub const fn pointer_in(space: u8) -> Type {
        Type::scalar(POINTER | space as u16)
    }

    /// A vector of this scalar, if the lane count is within the limit.
    pub const fn checked_by(self, lanes: u32) -> Option<Type> {
        if !self.is_vector() && lanes >= 1 && lanes <= Type::MAX_LANES { Some(self.by(lanes)) } else { None }
    }

    /// A vector with this type's element and a lane count that the caller has chosen.
    pub const fn by(self, lanes: u32) -> Type {
        debug_assert!(lanes >= 1 && lanes <= u16::MAX as u32);
        Type { scalar: self.scalar, lanes: lanes as u16 }
    }

    /// A vector's lane type. A scalar is its own element.
    pub const fn element(self) -> Type {
        Type::scalar(self.scalar)
    }

    /// The same shape, scalar or vector, with another element.
    pub const fn with_element(self, element: Type) -> Type {
        Type { scalar: element.scalar, lanes: self.lanes }
    }

    /// The number of lanes, which is 1 for a scalar.
    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 { 1 } else { self.lanes as u32 }
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether this is an integer, or a vector of them.
    pub const fn is_int(self) -> bool {
        self.scalar != 0 && self.scalar < POINTER
    }

    /// Whether this is a float, or a vector of them.
    pub const fn is_float(self) -> bool {
        self.scalar & FLOAT != 0
    }

    /// Whether this is a pointer, or a vector of them.
    pub const fn is_pointer(self) -> bool {
        self.scalar & POINTER != 0
    }

    pub const fn address_space(self) -> Option<u8> {
        if self.is_pointer() { Some((self.scalar & PAYLOAD) as u8) } else { None }
    }

    /// The width of one lane. For a pointer, ask [`DataLayout::resolve`] first.
    pub const fn element_bits(self) -> u32 {
        debug_assert!(!self.is_pointer());
        (self.scalar & PAYLOAD) as u32
    }

    /// The width of the whole value. For a pointer, ask [`DataLayout::resolve`] first.
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bytes that a load or a store touches. For a pointer, ask [`DataLayout::size_of`].
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let payload = self.scalar & PAYLOAD;
        match *self {
            ty if ty.is_vector() => write!(f, "<{} x {}>", ty.lanes, ty.element()),
            Type::UNIT => f.write_str("unit"),
            Type::PTR => f.write_str("ptr"),
            ty if ty.is_pointer() => write!(f, "ptr{payload}"),
            ty if ty.is_float() => write!(f, "f{payload}"),
            _ => write!(f, "i{payload}"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align {
    log2: u8,
}

impl Align {
    pub const BYTE: Align = Align { log2: 0 };
    pub const MAX: Align = Align { log2: 16 };

    /// `None` unless `bytes` is a power of two no larger than [`Align::MAX`].
    pub const fn new(bytes: u64) -> Option<Align> {
        if bytes.is_power_of_two() && bytes <= Align::MAX.bytes() as u64 {
            Some(Align { log2: bytes.trailing_zeros() as u8 })
        } else {
            None
        }
    }

    /// The largest alignment that divides `offset`.
    pub const fn dividing(offset: u64) -> Align {
        Align { log2: (offset | Align::MAX.bytes() as u64).trailing_zeros() as u8 }
    }

    pub const fn bytes(self) -> u32 {
        1 << self.log2
    }

    /// What remains of this alignment `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Align {
        self.min(Align::dividing(offset))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// What a module leaves to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub pointer_bits: u32,
    pub byte_order: ByteOrder,
}

impl DataLayout {
    pub const LITTLE_64: DataLayout = DataLayout { pointer_bits: 64, byte_order: ByteOrder::Little };
    pub const LITTLE_32: DataLayout = DataLayout { pointer_bits: 32, byte_order: ByteOrder::Little };
    pub const BIG_32: DataLayout = DataLayout { pointer_bits: 32, byte_order: ByteOrder::Big };

    /// The integer type as wide as a pointer.
    pub const fn address_type(self) -> Type {
        Type::int(self.pointer_bits)
    }

    /// Replaces pointers by integers of their width.
    pub const fn resolve(self, ty: Type) -> Type {
        if ty.is_pointer() { ty.with_element(self.address_type()) } else { ty }
    }

    /// The bytes that a load or a store touches.
    pub const fn size_of(self, ty: Type) -> u32 {
        self.resolve(ty).bytes()
    }

    /// The size rounded up to a power of two, and at most 16.
    pub fn natural_align(self, ty: Type) -> Align {
        const LARGEST: u32 = 16;
        Align::dividing(self.size_of(ty).next_power_of_two().min(LARGEST).into())
    }
}
