//! The operations, each with its name in the text form. `docs/ir.md` gives their meanings.

/// Declares an enum whose variants each have a keyword.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                match name {
                    $($text => Some($name::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

keywords! {
    /// Lane by lane, from a type to itself.
    UnaryOp {
        /// The most negative value stays as it is.
        Abs = "abs",
        /// Zero gives the width.
        LeadingZeros = "clz",
        /// Zero gives the width.
        TrailingZeros = "ctz",
        CountOnes = "popcount",
        /// The width is a multiple of 8.
        SwapBytes = "bswap",
        ReverseBits = "bitreverse",
        /// Flips the sign bit, also of a NaN.
        FNeg = "fneg",
        /// Clears the sign bit, also of a NaN.
        FAbs = "fabs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        RoundToZero = "roundzero",
        RoundToEven = "roundeven",
    }
}

impl UnaryOp {
    pub const fn is_float(self) -> bool {
        use UnaryOp::*;
        matches!(self, FNeg | FAbs | Sqrt | Floor | Ceil | RoundToZero | RoundToEven)
    }
}

keywords! {
    /// Lane by lane, from two values of one type to that type. Integers wrap.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SMulHigh = "smulhigh",
        UMulHigh = "umulhigh",
        /// Traps on a zero divisor and on `MIN / -1`.
        SDiv = "sdiv",
        /// Traps on a zero divisor.
        UDiv = "udiv",
        /// Traps on a zero divisor. `MIN % -1` is 0.
        SRem = "srem",
        /// Traps on a zero divisor.
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Shift and rotate counts are unsigned, and taken modulo the width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        /// A count of the width or more gives an unspecified result.
        ShlUnchecked = "shl.unchecked",
        LShrUnchecked = "lshr.unchecked",
        AShrUnchecked = "ashr.unchecked",
        RotateLeft = "rotl",
        RotateRight = "rotr",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        SAddSat = "sadd.sat",
        UAddSat = "uadd.sat",
        SSubSat = "ssub.sat",
        USubSat = "usub.sat",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// NaN if either operand is. -0 is below +0.
        FMin = "fmin",
        FMax = "fmax",
        /// Ignores one NaN operand. -0 is below +0.
        FMinNum = "fminnum",
        FMaxNum = "fmaxnum",
        /// The left operand with the sign of the right one.
        CopySign = "copysign",
    }
}

impl BinaryOp {
    pub const fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax | FMinNum | FMaxNum | CopySign)
    }

    pub const fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | SAddSat | UAddSat)
            || matches!(self, SMin | SMax | UMin | UMax | FAdd | FMul | FMin | FMax | FMinNum | FMaxNum)
    }

    pub const fn can_trap(self) -> bool {
        matches!(self, BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)
    }

    /// Whether `reduce` takes it: the order of the lanes must not matter.
    pub const fn can_reduce(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | FMin | FMax | FMinNum | FMaxNum
        )
    }
}

keywords! {
    /// Lane by lane, from three values of one type to that type.
    TernaryOp {
        /// `a * b + c`, rounded once.
        Fma = "fma",
        /// `a * b + c`, which the target may contract: rounded once, or after each step.
        FMulAdd = "fmuladd",
        /// The high half of `a:b` shifted left by `c` modulo the width.
        FunnelShl = "fshl",
        /// The low half of `a:b` shifted right by `c` modulo the width.
        FunnelShr = "fshr",
    }
}

impl TernaryOp {
    pub const fn is_float(self) -> bool {
        matches!(self, TernaryOp::Fma | TernaryOp::FMulAdd)
    }
}

keywords! {
    /// Gives the wrapped result, and an `i1` in each lane that is set if it wrapped.
    OverflowOp {
        SAdd = "sadd.overflow",
        UAdd = "uadd.overflow",
        SSub = "ssub.overflow",
        USub = "usub.overflow",
        SMul = "smul.overflow",
        UMul = "umul.overflow",
    }
}

impl OverflowOp {
    /// The operation that gives the first result.
    pub const fn wrapping(self) -> BinaryOp {
        match self {
            OverflowOp::SAdd | OverflowOp::UAdd => BinaryOp::Add,
            OverflowOp::SSub | OverflowOp::USub => BinaryOp::Sub,
            OverflowOp::SMul | OverflowOp::UMul => BinaryOp::Mul,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, OverflowOp::SAdd | OverflowOp::SSub | OverflowOp::SMul)
    }
}

keywords! {
    /// From one type to another. All but `Bitcast` work lane by lane.
    ConvertOp {
        /// To a strictly narrower integer.
        Truncate = "trunc",
        /// To a strictly wider integer.
        ZeroExtend = "zext",
        SignExtend = "sext",
        FloatExtend = "fpext",
        FloatTruncate = "fptrunc",
        SignedToFloat = "sitofp",
        UnsignedToFloat = "uitofp",
        /// Rounds towards zero and saturates. NaN gives 0.
        FloatToSigned = "fptosi",
        FloatToUnsigned = "fptoui",
        /// NaN, or a value that does not fit once rounded, gives an unspecified result.
        FloatToSignedUnchecked = "fptosi.unchecked",
        FloatToUnsignedUnchecked = "fptoui.unchecked",
        /// To an integer of any width, by truncation or zero extension.
        PointerToInt = "ptrtoint",
        /// From an integer of any width, by truncation or zero extension.
        IntToPointer = "inttoptr",
        /// To a pointer to the same place, from the generic address space to another or back.
        CastSpace = "spacecast",
        /// Between types of one width that hold no pointers, as a store and a load would.
        Bitcast = "bitcast",
    }
}

keywords! {
    /// Compares integers or pointers.
    IntCond {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        SGt = "sgt",
        SGe = "sge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
    }
}

impl IntCond {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            SLt => SGe,
            SLe => SGt,
            SGt => SLe,
            SGe => SLt,
            ULt => UGe,
            ULe => UGt,
            UGt => ULe,
            UGe => ULt,
        }
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq | Ne => self,
            SLt => SGt,
            SLe => SGe,
            SGt => SLt,
            SGe => SLe,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
        }
    }

    /// The same order among unsigned values.
    pub const fn unsigned(self) -> IntCond {
        use IntCond::*;
        match self {
            SLt => ULt,
            SLe => ULe,
            SGt => UGt,
            SGe => UGe,
            _ => self,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, IntCond::SLt | IntCond::SLe | IntCond::SGt | IntCond::SGe)
    }

    pub const fn is_equality(self) -> bool {
        matches!(self, IntCond::Eq | IntCond::Ne)
    }
}

keywords! {
    /// Compares floats. With a NaN operand, the `O` forms are false and the `U` forms true.
    FloatCond {
        OEq = "oeq",
        ONe = "one",
        OLt = "olt",
        OLe = "ole",
        OGt = "ogt",
        OGe = "oge",
        Ordered = "ord",
        UEq = "ueq",
        UNe = "une",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
        Unordered = "uno",
    }
}

impl FloatCond {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> FloatCond {
        use FloatCond::*;
        match self {
            OEq => UNe,
            ONe => UEq,
            OLt => UGe,
            OLe => UGt,
            OGt => ULe,
            OGe => ULt,
            Ordered => Unordered,
            UEq => ONe,
            UNe => OEq,
            ULt => OGe,
            ULe => OGt,
            UGt => OLe,
            UGe => OLt,
            Unordered => Ordered,
        }
    }

    /// The same test with the operands exchanged.
    pub const fn swapped(self) -> FloatCond {
        use FloatCond::*;
        match self {
            OLt => OGt,
            OLe => OGe,
            OGt => OLt,
            OGe => OLe,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
            OEq | ONe | Ordered | UEq | UNe | Unordered => self,
        }
    }
}

keywords! {
    /// What an atomic read-modify-write stores, given the old value and its operand.
    AtomicOp {
        Exchange = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
    }
}

keywords! {
    /// The memory orders of C11.
    Ordering {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        Sequential = "seq_cst",
    }
}

keywords! {
    BulkOp {
        /// The two ranges are the same or do not overlap.
        Copy = "memcpy",
        Move = "memmove",
        Fill = "memset",
    }
}

/// Why a program stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TrapCode {
    Unreachable,
    DivisionByZero,
    IntegerOverflow,
    StackOverflow,
    OutOfFuel,
    /// The embedder's own code.
    User(u16),
}

impl TrapCode {
    const BUILT_IN: [TrapCode; 5] = [
        TrapCode::Unreachable,
        TrapCode::DivisionByZero,
        TrapCode::IntegerOverflow,
        TrapCode::StackOverflow,
        TrapCode::OutOfFuel,
    ];
    const FIRST_USER: u32 = 1 << 16;

    /// The number that compiled code hands to the run time.
    pub fn to_bits(self) -> u32 {
        match self {
            TrapCode::Unreachable => 0,
            TrapCode::DivisionByZero => 1,
            TrapCode::IntegerOverflow => 2,
            TrapCode::StackOverflow => 3,
            TrapCode::OutOfFuel => 4,
            TrapCode::User(code) => TrapCode::FIRST_USER + u32::from(code),
        }
    }

    pub fn from_bits(bits: u32) -> Option<TrapCode> {
        match bits.checked_sub(TrapCode::FIRST_USER) {
            Some(code) => code.try_into().ok().map(TrapCode::User),
            None => TrapCode::BUILT_IN.into_iter().find(|code| code.to_bits() == bits),
        }
    }
}
