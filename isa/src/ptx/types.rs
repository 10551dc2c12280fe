//! The types of values, and the state spaces that hold them.

use std::fmt;

/// How an instruction reads a type's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
}

macro_rules! types {
    ($($variant:ident $name:literal $class:ident $bits:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $($variant,)*
        }

        impl Type {
            /// The name has no dot.
            pub fn named(name: &str) -> Option<Type> {
                match name {
                    $($name => Some(Type::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Type::$variant => $name,)*
                }
            }

            #[inline]
            pub fn class(self) -> Class {
                match self {
                    $(Type::$variant => Class::$class,)*
                }
            }

            #[inline]
            pub fn bits(self) -> u32 {
                match self {
                    $(Type::$variant => $bits,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" Predicate 1;
    B8 "b8" Bits 8;
    B16 "b16" Bits 16;
    B32 "b32" Bits 32;
    B64 "b64" Bits 64;
    B128 "b128" Bits 128;
    U8 "u8" Unsigned 8;
    U16 "u16" Unsigned 16;
    U32 "u32" Unsigned 32;
    U64 "u64" Unsigned 64;
    S8 "s8" Signed 8;
    S16 "s16" Signed 16;
    S32 "s32" Signed 32;
    S64 "s64" Signed 64;
    E4m3 "e4m3" Float 8;
    E4m3x2 "e4m3x2" Float 16;
    E5m2 "e5m2" Float 8;
    E5m2x2 "e5m2x2" Float 16;
    F16 "f16" Float 16;
    F16x2 "f16x2" Float 32;
    Bf16 "bf16" Float 16;
    Bf16x2 "bf16x2" Float 32;
    Tf32 "tf32" Float 32;
    F32 "f32" Float 32;
    F64 "f64" Float 64;
}

impl Type {
    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self.class() == Class::Signed
    }

    /// The type of each half, if this is a pair.
    pub fn half(self) -> Option<Type> {
        match self {
            Type::E4m3x2 => Some(Type::E4m3),
            Type::E5m2x2 => Some(Type::E5m2),
            Type::F16x2 => Some(Type::F16),
            Type::Bf16x2 => Some(Type::Bf16),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Register,
    Parameter,
    Local,
    Shared,
    Constant,
    Global,
}

impl Space {
    /// The name has no dot.
    pub fn named(name: &str) -> Option<Space> {
        Some(match name {
            "reg" => Space::Register,
            "param" | "param::entry" | "param::func" => Space::Parameter,
            "local" => Space::Local,
            "shared" | "shared::cta" => Space::Shared,
            "const" => Space::Constant,
            "global" => Space::Global,
            _ => return None,
        })
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Space::Register => "register",
            Space::Parameter => "parameter",
            Space::Local => "local",
            Space::Shared => "shared",
            Space::Constant => "constant",
            Space::Global => "global",
        })
    }
}
