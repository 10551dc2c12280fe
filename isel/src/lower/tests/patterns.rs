//! The functions that are checked. Between them they reach each shared combine and expansion of arithmetic.
//!
//! Each is a list of instructions, of which the last gives the result. Instruction `N` defines `%N`.
//!
//! | Word | Stands for |
//! |---|---|
//! | `%x`, `%y`, `%z` | Parameters of the type `T`. `%f` and `%g` are of the type `F` |
//! | `K` | Every input as a constant |
//! | `MASK`, `COUNT` | Each of a few masks, and of the shift counts that matter |
//! | `T`, `WIDE`, `FLAG`, `F` | The type, one of twice its width, its comparisons' type, and each float |
//! | `a\|b` | Each of the two. The names below stand for longer lists |

use sedge_ir::{BinaryOp, FloatCond, IntCond, OverflowOp, UnaryOp};

pub const INTEGERS: &[&str] = &[
    "UNARY T %x|K",
    "BINARY T %x, %x|%y|K",
    "BINARY T K, %x|MASK",
    "OVERFLOW T %x, %y|K; zext FLAG %0.flag to T",
    "and T %x, MASK; and T %y, 15; OVERFLOW T %0, %1; zext FLAG %2.flag to T",
    "ashr T %x, COUNT; ashr T %y, 4; OVERFLOW T %0, %1; zext FLAG %2.flag to T",
    "fshl|fshr T %x, %y, %z",
    "fshl|fshr T %x|MASK, %x|%y|MASK, COUNT",
    "icmp COND T %x|MASK, %x|%y|K; sext FLAG %0 to T",
    "add|mul|and|or|xor T %x, MASK; add|sub|mul|and|or|xor T %0, K",
    "sub T 0, %y; add T %x, %0",
    "sdiv|udiv T %x, %y; srem|urem T %x, %y; xor T %0, %1",
    "SHIFT T %x, COUNT; SHIFT T %0, COUNT",
    "and T %x, MASK; SHIFT T %0, COUNT",
    "and T %x, MASK; sdiv|udiv|srem|urem|umulhigh T %0, K",
    "ashr T %x, COUNT; sdiv|srem T %0, K",
    "and T %x, MASK; icmp COND T %0, K; zext FLAG %1 to T",
    "ashr T %x, COUNT; icmp COND T %0, K; zext FLAG %1 to T",
    "shl T %x, 4; ashr T %0, 4; and T %1, K",
    "icmp COND T %x, %y; zext FLAG %0 to T; xor T %1, 1",
    "icmp slt T %x, %y; zext FLAG %0 to T; icmp COND T %1, 0|1; zext FLAG %2 to T",
    "icmp COND T %x, %y; select T %0, %x|%y, %x|%y",
    "icmp COND T %x, K; select T %0, %x, K",
    "icmp ult T %x, 7; select T %0, MASK, K",
    "icmp slt T %x, %y; and T %x, 1; select T %0, %1|1, %1|0",
    "zext|sext T %x|K to WIDE; lshr WIDE %0, COUNT; trunc WIDE %1 to T",
    "zext|sext T %x to WIDE; icmp COND WIDE %0, K; zext FLAG %1 to T",
    "and T %x, MASK; zext|sext T %0 to WIDE; shl WIDE %1, COUNT; trunc WIDE %2 to T; zext|sext T %3 to WIDE; \
     lshr WIDE %4, COUNT; trunc WIDE %5 to T",
];

pub const FLOATS: &[&str] = &[
    "fneg|fabs F %f|-2.5",
    "copysign|fmin|fmax|fminnum|fmaxnum F %f, %g",
    "fcmp FLOAT_COND F %f, %g; select T %0, 1, 0",
    "sitofp|uitofp T %x|K to F",
    "and T %x, MASK; uitofp T %0 to F",
    "fptosi|fptoui|fptosi.unchecked|fptoui.unchecked F %f to T",
];

/// For vectors of 16 lanes.
pub const LANES: &[&str] = &[
    "reduce add|mul|and|or|xor|smin|smax|umin|umax T %x; splat T %0",
    "shuffle T %x|K, %y|MASK, [0, 17, 2, 2, 31, 5, 9, 8, 7, 16, 30, 1, 12, 13, 14, 3]",
    "extract T %y, i32 3; insert T %x|K, i32 5, %0; extract T %1, i32 5|6; splat T %2",
];

/// The words that stand for lists of operations.
pub fn operations(word: &str) -> Option<Vec<&'static str>> {
    Some(match word {
        "UNARY" => UnaryOp::ALL.iter().filter(|op| !op.is_float()).map(|op| op.name()).collect(),
        "BINARY" => BinaryOp::ALL.iter().filter(|op| !op.is_float()).map(|op| op.name()).collect(),
        "OVERFLOW" => OverflowOp::ALL.iter().map(|op| op.name()).collect(),
        "COND" => IntCond::ALL.iter().map(|cond| cond.name()).collect(),
        "FLOAT_COND" => FloatCond::ALL.iter().map(|cond| cond.name()).collect(),
        "SHIFT" => vec!["shl", "lshr", "ashr"],
        _ => return None,
    })
}
