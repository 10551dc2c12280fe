//! One row for each family of intrinsics. All of them exist on `sm_80` in PTX 7.8.

pub(super) struct Row {
    /// The words of the name. `a|b` is a choice, `a?` may be left out, and a last `+a` is not in the instruction.
    pub pattern: &'static str,
    /// As PTX writes them, with a type for each and `=` before a result's. `D` is the name's first type, `T` its last.
    pub operands: &'static str,
    pub effect: Effect,
    pub is_register: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Pure,
    /// It involves memory, time or other threads, so it stays where it is.
    Ordered,
}

const fn pure(pattern: &'static str, operands: &'static str) -> Row {
    Row { pattern, operands, effect: Effect::Pure, is_register: false }
}

const fn ordered(pattern: &'static str, operands: &'static str) -> Row {
    Row { effect: Effect::Ordered, ..pure(pattern, operands) }
}

const fn register(row: Row) -> Row {
    Row { is_register: true, ..row }
}

const UNARY: &str = "=T, T";
const BINARY: &str = "=T, T, T";
const TERNARY: &str = "=T, T, T, T";
const CONVERSION: &str = "=D, T";
const ATOMIC: &str = "=T, [ptr], T";

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // Special registers.
    register(pure("tid|ntid|ctaid|nctaid x|y|z", "=u32")),
    register(pure("laneid|nwarpid|nsmid|dynamic_smem_size|total_smem_size", "=u32")),
    register(pure("lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge", "=u32")),
    register(pure("gridid", "=u64")),
    register(ordered("warpid|smid|clock", "=u32")),
    register(ordered("clock64|globaltimer", "=u64")),

    // Barriers and fences.
    ordered("bar|barrier sync", "u32"),
    ordered("bar|barrier sync +count", "u32, u32"),
    ordered("bar|barrier arrive", "u32, u32"),
    ordered("bar|barrier red popc u32", "=u32, u32, pred"),
    ordered("bar|barrier red and|or pred", "=pred, u32, pred"),
    ordered("bar warp sync", "b32"),
    ordered("membar cta|gl|sys", ""),
    ordered("fence sc|acq_rel cta|gpu|sys", ""),
    ordered("nanosleep u32", "u32"),
    ordered("exit", ""),

    // Warps. The mask of the members comes last.
    ordered("activemask b32", "=b32"),
    ordered("shfl sync up|down|bfly|idx b32", "=b32, b32, b32, b32, b32"),
    ordered("shfl sync up|down|bfly|idx b32 +p", "=b32|=pred, b32, b32, b32, b32"),
    ordered("vote sync all|any|uni pred", "=pred, pred, b32"),
    ordered("vote sync ballot b32", "=b32, pred, b32"),
    ordered("match any|all sync b32|b64", "=b32, T, b32"),
    ordered("match all sync b32|b64 +p", "=b32|=pred, T, b32"),
    ordered("redux sync add|min|max u32|s32", "=T, T, b32"),
    ordered("redux sync and|or|xor b32", "=T, T, b32"),

    // Memory.
    ordered("atom cta|sys? global|shared? add u32|u64|f32|f64", ATOMIC),
    ordered("atom cta|sys? global|shared? inc|dec u32", ATOMIC),
    ordered("atom cta|sys? global|shared? min|max u32|s32|u64|s64", ATOMIC),
    ordered("atom cta|sys? global|shared? and|or|xor|exch b32|b64", ATOMIC),
    ordered("atom cta|sys? global|shared? cas b16|b32|b64", "=T, [ptr], T, T"),
    ordered("atom cta|sys? global|shared? add noftz f16|f16x2", ATOMIC),
    pure("isspacep global|shared|const|local", "=pred, ptr"),
    ordered("cp async ca|cg shared global", "[ptr], [ptr], imm"),
    ordered("cp async ca|cg shared global +partial", "[ptr], [ptr], imm, u32"),
    ordered("cp async commit_group|wait_all", ""),
    ordered("cp async wait_group", "imm"),

    // Matrices.
    ordered("ldmatrix sync aligned m8n8 x1 trans? shared? b16", "{=b32}, [ptr]"),
    ordered("ldmatrix sync aligned m8n8 x2 trans? shared? b16", "{=b32, =b32}, [ptr]"),
    ordered("ldmatrix sync aligned m8n8 x4 trans? shared? b16", "{=b32, =b32, =b32, =b32}, [ptr]"),
    ordered("mma sync aligned m16n8k16.row.col.f32.f16.f16|m16n8k16.row.col.f32.bf16.bf16|m16n8k8.row.col.f32.tf32.tf32 f32",
        "{=f32, =f32, =f32, =f32}, {b32, b32, b32, b32}, {b32, b32}, {f32, f32, f32, f32}"),

    // Integers.
    pure("mul24 lo|hi u32|s32", BINARY),
    pure("mad24 lo|hi u32|s32", TERNARY),
    pure("sad u16|s16|u32|s32|u64|s64", TERNARY),
    pure("dp4a|dp2a.lo|dp2a.hi u32|s32 u32|s32", TERNARY),
    pure("prmt b32", TERNARY),
    pure("shf l|r wrap|clamp b32", TERNARY),
    pure("lop3 b32", "=T, T, T, T, imm"),
    pure("bfe u32|s32|u64|s64", "=T, T, u32, u32"),
    pure("bfi b32|b64", "=T, T, T, u32, u32"),
    pure("bfind shiftamt? u32|s32|u64|s64", "=u32, T"),
    pure("fns b32", TERNARY),

    // Floats in every rounding mode.
    pure("add|sub|mul rn|rz|rm|rp ftz? sat? f32", BINARY),
    pure("fma rn|rz|rm|rp ftz? sat? f32", TERNARY),
    pure("div rn|rz|rm|rp|approx|full ftz? f32", BINARY),
    pure("rcp|sqrt rn|rz|rm|rp|approx ftz? f32", UNARY),
    pure("add|sub|mul|div rn|rz|rm|rp f64", BINARY),
    pure("fma rn|rz|rm|rp f64", TERNARY),
    pure("rcp|sqrt rn|rz|rm|rp f64", UNARY),
    pure("min|max ftz? NaN? f32", BINARY),
    pure("abs|neg ftz f32", UNARY),

    // Approximations.
    pure("rsqrt|sin|cos|lg2|ex2 approx ftz? f32", UNARY),
    pure("tanh approx f32|f16|f16x2", UNARY),
    pure("ex2 approx f16|f16x2", UNARY),
    pure("rcp approx ftz f64", UNARY),
    pure("rsqrt approx ftz? f64", UNARY),

    // Halves.
    pure("add|sub|mul rn ftz? sat? f16|f16x2", BINARY),
    pure("fma rn ftz? sat|relu? f16|f16x2", TERNARY),
    pure("fma rn relu? bf16|bf16x2", TERNARY),
    pure("min|max ftz? NaN? f16|f16x2", BINARY),
    pure("min|max NaN? bf16|bf16x2", BINARY),
    pure("abs|neg f16|f16x2|bf16|bf16x2", UNARY),

    // Conversions.
    pure("cvt rni|rzi|rmi|rpi ftz? u16|s16|u32|s32|u64|s64 f32", CONVERSION),
    pure("cvt rni|rzi|rmi|rpi u16|s16|u32|s32|u64|s64 f16|f64", CONVERSION),
    pure("cvt rn|rz|rm|rp f16|f32|f64 u16|s16|u32|s32|u64|s64", CONVERSION),
    pure("cvt rni|rzi|rmi|rpi? ftz? sat? f32 f32", CONVERSION),
    pure("cvt rni|rzi|rmi|rpi? sat? f64 f64", CONVERSION),
    pure("cvt rn|rz|rm|rp ftz? f32.f64|f16.f32", CONVERSION),
    pure("cvt rn|rz|rm|rp f16 f64", CONVERSION),
    pure("cvt rn|rz relu.f16|relu.bf16|bf16 f32", CONVERSION),
    pure("cvt rn|rz relu? f16x2|bf16x2 f32", "=D, T, T"),
    pure("cvt rna tf32 f32", CONVERSION),
    pure("cvt f32.f16|f64.f16|f32.bf16", CONVERSION),
];
