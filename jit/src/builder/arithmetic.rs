//! Instructions that only compute. All but the vector instructions at the end work lane by lane.

use sedge_ir::{self as ir, BinaryOp, ConvertOp, FloatCond, IntCond, OverflowOp, TernaryOp, UnaryOp};

use super::{Builder, Operand, Value};
use crate::Type;

macro_rules! unary {
    ($($name:ident $op:ident $doc:literal)*) => {$(
        #[doc = $doc]
        pub fn $name(&self, operand: Value) -> Value {
            self.value(|s| {
                let operand = s.own(operand);
                s.ir.unary(UnaryOp::$op, operand)
            })
        }
    )*};
}

/// Methods of two operands of one type, which `$give` makes with the IR builder's `$build`.
macro_rules! binary {
    ($build:ident $ops:ident, $give:ident -> $result:ty: $($name:ident $op:ident $doc:literal)*) => {$(
        #[doc = $doc]
        pub fn $name(&self, lhs: impl Into<Operand>, rhs: impl Into<Operand>) -> $result {
            let operands = [lhs.into(), rhs.into()];
            self.$give(|s| {
                let [lhs, rhs] = s.alike(operands);
                s.ir.$build($ops::$op, lhs, rhs)
            })
        }
    )*};
}

macro_rules! ternary {
    ($($name:ident $op:ident $doc:literal)*) => {$(
        #[doc = $doc]
        pub fn $name(&self, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) -> Value {
            let operands = [a.into(), b.into(), c.into()];
            self.value(|s| {
                let operands = s.alike(operands);
                s.ir.ternary(TernaryOp::$op, operands)
            })
        }
    )*};
}

macro_rules! conversions {
    ($($name:ident $op:ident $doc:literal)*) => {$(
        #[doc = $doc]
        pub fn $name(&self, to: Type, operand: Value) -> Value {
            self.value(|s| {
                let operand = s.own(operand);
                s.ir.convert(ConvertOp::$op, operand, to.0)
            })
        }
    )*};
}

macro_rules! reductions {
    ($($name:ident $op:ident $with:ident)*) => {$(
        #[doc = concat!("Combines all lanes with [`", stringify!($with), "`](Builder::", stringify!($with), ").")]
        pub fn $name(&self, vector: Value) -> Value {
            self.value(|s| {
                let vector = s.own(vector);
                s.ir.reduce(BinaryOp::$op, vector)
            })
        }
    )*};
}

/// Integers. They wrap, and vectors of them are worked on lane by lane.
impl Builder {
    unary! {
        abs Abs "The absolute value. The most negative value stays as it is."
        clz LeadingZeros "The number of leading zeros. Zero gives the width."
        ctz TrailingZeros "The number of trailing zeros. Zero gives the width."
        popcount CountOnes "The number of ones."
        bswap SwapBytes "The bytes in reverse order."
        bitreverse ReverseBits "The bits in reverse order."
    }

    binary! { binary BinaryOp, value -> Value:
        add Add "The sum."
        sub Sub "The difference."
        mul Mul "The low half of the product."
        smulhigh SMulHigh "The high half of the signed product."
        umulhigh UMulHigh "The high half of the unsigned product."
        sdiv SDiv "The signed quotient, rounded towards zero. It traps on a zero divisor and on `MIN / -1`."
        udiv UDiv "The unsigned quotient. It traps on a zero divisor."
        srem SRem "The signed remainder. It traps on a zero divisor."
        urem URem "The unsigned remainder. It traps on a zero divisor."
        and And "Bitwise and."
        or Or "Bitwise or."
        xor Xor "Bitwise exclusive or."
        shl Shl "Shifts left, by a count modulo the width."
        lshr LShr "Shifts zeros in from the left, by a count modulo the width."
        ashr AShr "Shifts the sign in from the left, by a count modulo the width."
        shl_unchecked ShlUnchecked "As `shl`, but a count of the width or more gives an unspecified result."
        lshr_unchecked LShrUnchecked "As `lshr`, but a count of the width or more gives an unspecified result."
        ashr_unchecked AShrUnchecked "As `ashr`, but a count of the width or more gives an unspecified result."
        rotl RotateLeft "Rotates left."
        rotr RotateRight "Rotates right."
        smin SMin "The signed minimum."
        smax SMax "The signed maximum."
        umin UMin "The unsigned minimum."
        umax UMax "The unsigned maximum."
        sadd_sat SAddSat "The signed sum, clamped to the type's range."
        uadd_sat UAddSat "The unsigned sum, clamped to the type's range."
        ssub_sat SSubSat "The signed difference, clamped to the type's range."
        usub_sat USubSat "The unsigned difference, clamped to the type's range."
    }

    binary! { overflow OverflowOp, pair -> (Value, Value):
        sadd_overflow SAdd "The sum, and whether it wrapped as a signed one."
        uadd_overflow UAdd "The sum, and whether it wrapped as an unsigned one."
        ssub_overflow SSub "The difference, and whether it wrapped as a signed one."
        usub_overflow USub "The difference, and whether it wrapped as an unsigned one."
        smul_overflow SMul "The product, and whether it wrapped as a signed one."
        umul_overflow UMul "The product, and whether it wrapped as an unsigned one."
    }

    ternary! {
        fshl FunnelShl "The high half of `a:b` shifted left by `c` modulo the width."
        fshr FunnelShr "The low half of `a:b` shifted right by `c` modulo the width."
    }

    /// Zero minus the operand.
    pub fn neg(&self, operand: Value) -> Value {
        self.sub(0, operand)
    }

    /// Every bit flipped.
    pub fn not(&self, operand: Value) -> Value {
        self.xor(operand, -1)
    }
}

/// Floats. They round to the nearest even.
impl Builder {
    unary! {
        fneg FNeg "Flips the sign."
        fabs FAbs "Clears the sign."
        sqrt Sqrt "The square root."
        floor Floor "Rounds down to an integer."
        ceil Ceil "Rounds up to an integer."
        roundzero RoundToZero "Rounds towards zero to an integer."
        roundeven RoundToEven "Rounds to the nearest integer, and a tie to the even one."
    }

    binary! { binary BinaryOp, value -> Value:
        fadd FAdd "The sum."
        fsub FSub "The difference."
        fmul FMul "The product."
        fdiv FDiv "The quotient."
        fmin FMin "The minimum, or NaN if either operand is."
        fmax FMax "The maximum, or NaN if either operand is."
        fminnum FMinNum "The minimum, ignoring one NaN."
        fmaxnum FMaxNum "The maximum, ignoring one NaN."
        copysign CopySign "The left operand with the sign of the right one."
    }

    ternary! {
        fma Fma "`a * b + c`, rounded once."
        fmuladd FMulAdd "`a * b + c`, rounded once on a GPU and after each step elsewhere."
    }
}

/// Comparisons, which give an `i1`.
impl Builder {
    binary! { int_compare IntCond, value -> Value:
        eq Eq "`==` of integers or pointers."
        ne Ne "`!=` of integers or pointers."
        slt SLt "Signed `<`."
        sle SLe "Signed `<=`."
        sgt SGt "Signed `>`."
        sge SGe "Signed `>=`."
        ult ULt "Unsigned `<`."
        ule ULe "Unsigned `<=`."
        ugt UGt "Unsigned `>`."
        uge UGe "Unsigned `>=`."
    }

    binary! { float_compare FloatCond, value -> Value:
        feq OEq "`==` of floats, which is false for a NaN."
        fne UNe "`!=` of floats, which is true for a NaN."
        flt OLt "`<` of floats, which is false for a NaN."
        fle OLe "`<=` of floats, which is false for a NaN."
        fgt OGt "`>` of floats, which is false for a NaN."
        fge OGe "`>=` of floats, which is false for a NaN."
        ford Ordered "Whether neither is a NaN."
        funo Unordered "Whether either is a NaN."
        fone ONe "As `fne`, but false for a NaN."
        fueq UEq "As `feq`, but true for a NaN."
        fult ULt "As `flt`, but true for a NaN."
        fule ULe "As `fle`, but true for a NaN."
        fugt UGt "As `fgt`, but true for a NaN."
        fuge UGe "As `fge`, but true for a NaN."
    }

    /// One of two operands, by an `i1` or lane by lane by a vector of them.
    pub fn select(&self, cond: Value, if_true: impl Into<Operand>, if_false: impl Into<Operand>) -> Value {
        let operands = [if_true.into(), if_false.into()];
        self.value(|s| {
            let (cond, [if_true, if_false]) = (s.own(cond), s.alike(operands));
            s.ir.select(cond, if_true, if_false)
        })
    }
}

/// Conversions.
impl Builder {
    conversions! {
        trunc Truncate "To a narrower integer."
        zext ZeroExtend "To a wider integer, with zeros."
        sext SignExtend "To a wider integer, with copies of the sign."
        fpext FloatExtend "From `f32` to `f64`."
        fptrunc FloatTruncate "From `f64` to `f32`."
        sitofp SignedToFloat "From a signed integer to a float."
        uitofp UnsignedToFloat "From an unsigned integer to a float."
        fptosi FloatToSigned "From a float to a signed integer, towards zero and saturating. NaN gives 0."
        fptoui FloatToUnsigned "From a float to an unsigned integer, towards zero and saturating. NaN gives 0."
        fptosi_unchecked FloatToSignedUnchecked "As `fptosi`, but what does not fit gives an unspecified result."
        fptoui_unchecked FloatToUnsignedUnchecked "As `fptoui`, but what does not fit gives an unspecified result."
        ptrtoint PointerToInt "From a pointer to an integer of any width."
        inttoptr IntToPointer "From an integer of any width to a pointer."
        bitcast Bitcast "The same bits as another type of that width. Neither holds pointers."
    }
}

/// Vectors.
impl Builder {
    /// A vector with the scalar in each of so many lanes.
    pub fn splat(&self, scalar: Value, lanes: u32) -> Value {
        self.value(|s| {
            let scalar = s.own(scalar);
            s.ir.splat(scalar, lanes)
        })
    }

    /// One lane. Past the last, the result is unspecified.
    pub fn extract_lane(&self, vector: Value, index: impl Into<Operand>) -> Value {
        let index = index.into();
        self.value(|s| {
            let (vector, index) = (s.own(vector), s.typed(index, ir::Type::I32));
            s.ir.extract_lane(vector, index)
        })
    }

    /// The vector with one lane replaced. Past the last, the result is unspecified.
    pub fn insert_lane(&self, vector: Value, index: impl Into<Operand>, scalar: impl Into<Operand>) -> Value {
        let (index, scalar) = (index.into(), scalar.into());
        self.value(|s| {
            let (vector, index) = (s.own(vector), s.typed(index, ir::Type::I32));
            let scalar = s.typed(scalar, s.ir.ty(vector).element());
            s.ir.insert_lane(vector, index, scalar)
        })
    }

    /// A vector with one lane for each entry of the mask, which numbers the lanes of `lhs` and then of `rhs`.
    pub fn shuffle(&self, lhs: Value, rhs: Value, mask: &[u16]) -> Value {
        let mask: Vec<_> = mask.iter().copied().map(Some).collect();
        self.value(|s| {
            let (lhs, rhs) = (s.own(lhs), s.own(rhs));
            s.ir.shuffle(lhs, rhs, &mask)
        })
    }

    reductions! {
        reduce_add Add add
        reduce_mul Mul mul
        reduce_and And and
        reduce_or Or or
        reduce_xor Xor xor
        reduce_smin SMin smin
        reduce_smax SMax smax
        reduce_umin UMin umin
        reduce_umax UMax umax
        reduce_fmin FMin fmin
        reduce_fmax FMax fmax
        reduce_fminnum FMinNum fminnum
        reduce_fmaxnum FMaxNum fmaxnum
    }
}
