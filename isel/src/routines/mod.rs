//! The run-time routines, written once in Sedge IR and compiled for the target that needs them.
//!
//! A routine that stands in for an operation is one function with no data, so that it can join any
//! module's code. It uses only integer operations, and never one that would lead back to itself.
//! The atomic lock must be one for a whole program, so it imports its state from the C library.
//! C's `size_t` is written `ptr`, since no integer type follows the target's width.

mod libatomic;
mod libc;
mod wide;

use std::borrow::Cow;

use sedge_ir::builder::Builder;
use sedge_ir::{DataLayout, Module, Signature, SymbolData, SymbolKind, Type, text};

use crate::{Callee, Code};
use libatomic::AtomicFunction;
use libc::LibcSymbol;

/// What is known of a routine that is written as text.
struct Source {
    name: &'static str,
    text: &'static str,
    /// What C and LLVM call it, with C's name first.
    aliases: &'static [&'static str],
}

macro_rules! routines {
    ($($file:literal { $($variant:ident = $name:literal $aliases:tt,)* })*) => {
        /// A function that Sedge supplies as IR. Divisions leave a zero divisor to their callers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine {
            $($($variant,)*)*
            /// The unsigned quotient of two integers of this width, which is too wide for a register.
            WideDivide { bits: u16 },
            /// What other compilers call for an atomic access.
            Atomic(AtomicFunction),
            /// Part of the C library of executables.
            Libc(LibcSymbol),
        }

        const WRITTEN: &[Routine] = &[$($(Routine::$variant,)*)*];

        impl Routine {
            fn origin(self) -> Origin {
                match self {
                    $($(Routine::$variant => Origin::Written(Source {
                        name: concat!("__sedge_", $name),
                        text: include_str!($file),
                        aliases: &$aliases,
                    }),)*)*
                    Routine::WideDivide { bits } => Origin::WideDivide { bits },
                    Routine::Atomic(function) => Origin::Atomic(function),
                    Routine::Libc(symbol) => Origin::Libc(symbol),
                }
            }
        }
    };
}

enum Origin {
    Written(Source),
    WideDivide { bits: u16 },
    Atomic(AtomicFunction),
    Libc(LibcSymbol),
}

routines! {
    "divide_i32.sir" {
        UDiv32 = "udiv32" ["__udivsi3", "__hexagon_udivsi3"],
        URem32 = "urem32" ["__umodsi3", "__hexagon_umodsi3"],
        SDiv32 = "sdiv32" ["__divsi3", "__hexagon_divsi3"],
        SRem32 = "srem32" ["__modsi3", "__hexagon_modsi3"],
    }
    "divide_i64.sir" {
        UDiv64 = "udiv64" ["__udivdi3", "__hexagon_udivdi3"],
        URem64 = "urem64" ["__umoddi3", "__hexagon_umoddi3"],
        SDiv64 = "sdiv64" ["__divdi3", "__hexagon_divdi3"],
        SRem64 = "srem64" ["__moddi3", "__hexagon_moddi3"],
    }
    "long.sir" {
        Shl64 = "shl64" ["__ashldi3"],
        LShr64 = "lshr64" ["__lshrdi3"],
        AShr64 = "ashr64" ["__ashrdi3"],
        SMulOverflow64 = "smul_overflow64" ["__mulodi4"],
    }
    "estimates.sir" {
        Reciprocal = "reciprocal" [],
        ReciprocalRoot = "reciprocal_root" [],
    }
    "pack.sir" {
        PackF = "packf" [],
        Pack = "pack" [],
    }
    "add_float.sir" {
        FAddF = "faddf" ["__addsf3"],
        FAdd = "fadd" ["__adddf3"],
        FSubF = "fsubf" ["__subsf3"],
        FSub = "fsub" ["__subdf3"],
    }
    "multiply_float.sir" {
        FMulF = "fmulf" ["__mulsf3"],
        FMul = "fmul" ["__muldf3"],
    }
    "compare_float.sir" {
        CompareF = "comparef" ["__lesf2", "__ltsf2", "__eqsf2", "__nesf2"],
        Compare = "compare" ["__ledf2", "__ltdf2", "__eqdf2", "__nedf2"],
        CompareGeF = "compare_gef" ["__gesf2", "__gtsf2"],
        CompareGe = "compare_ge" ["__gedf2", "__gtdf2"],
        UnorderedF = "unorderedf" ["__unordsf2"],
        Unordered = "unordered" ["__unorddf2"],
    }
    "resize_float.sir" {
        FloatExtend = "float_extend" ["__extendsfdf2"],
        FloatTruncate = "float_truncate" ["__truncdfsf2"],
    }
    "from_integer.sir" {
        FromI32F = "from_i32f" ["__floatsisf"],
        FromI32 = "from_i32" ["__floatsidf"],
        FromU32F = "from_u32f" ["__floatunsisf"],
        FromU32 = "from_u32" ["__floatunsidf"],
        FromI64F = "from_i64f" ["__floatdisf"],
        FromI64 = "from_i64" ["__floatdidf"],
        FromU64F = "from_u64f" ["__floatundisf"],
        FromU64 = "from_u64" ["__floatundidf"],
    }
    "to_integer.sir" {
        ToI32F = "to_i32f" ["__fixsfsi"],
        ToI32 = "to_i32" ["__fixdfsi"],
        ToU32F = "to_u32f" ["__fixunssfsi"],
        ToU32 = "to_u32" ["__fixunsdfsi"],
        ToI64F = "to_i64f" ["__fixsfdi"],
        ToI64 = "to_i64" ["__fixdfdi"],
        ToU64F = "to_u64f" ["__fixunssfdi"],
        ToU64 = "to_u64" ["__fixunsdfdi"],
    }
    "divide_float.sir" {
        FDivF = "fdivf" ["__divsf3", "__hexagon_divsf3", "__hexagon_fast_divsf3"],
        FDiv = "fdiv" ["__divdf3", "__hexagon_divdf3", "__hexagon_fast_divdf3"],
    }
    "power.sir" {
        PowerF = "powerf" ["__powisf2"],
        Power = "power" ["__powidf2"],
    }
    "sqrt.sir" {
        SqrtF = "sqrtf" ["sqrtf", "__hexagon_sqrtf", "__hexagon_fast2_sqrtf"],
        Sqrt = "sqrt" ["sqrt", "__hexagon_sqrtdf2", "__hexagon_fast2_sqrtdf2"],
    }
    "fma.sir" {
        FmaF = "fmaf" ["fmaf"],
        Fma = "fma" ["fma"],
    }
    "whole.sir" {
        TruncF = "truncf" ["truncf"],
        FloorF = "floorf" ["floorf"],
        CeilF = "ceilf" ["ceilf"],
        RintF = "rintf" ["rintf", "nearbyintf", "roundevenf"],
        Trunc = "trunc" ["trunc"],
        Floor = "floor" ["floor"],
        Ceil = "ceil" ["ceil"],
        Rint = "rint" ["rint", "nearbyint", "roundeven"],
    }
    "memory.sir" {
        Memcpy = "memcpy" ["memcpy", "__memcpy_4", "__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes"],
        Memmove = "memmove" ["memmove"],
        Memset = "memset" ["memset"],
        Memcmp = "memcmp" ["memcmp", "bcmp"],
    }
    "misaligned.sir" {
        MisalignedLoad = "misaligned_load" ["__misaligned_load"],
        MisalignedStore = "misaligned_store" ["__misaligned_store"],
    }
    "atomic.sir" {
        AtomicLock = "atomic_lock" [],
        AtomicUnlock = "atomic_unlock" [],
    }
}

impl Routine {
    /// Every routine that can be found by name.
    pub fn all() -> impl Iterator<Item = Routine> {
        WRITTEN
            .iter()
            .copied()
            .chain(LibcSymbol::all().map(Routine::Libc))
            .chain(AtomicFunction::all().map(Routine::Atomic))
    }

    /// The routine with this link name, or the one that C or LLVM knows by it.
    pub fn named(name: &str) -> Option<Routine> {
        Routine::all().find(|routine| routine.name() == name || routine.aliases().contains(&name))
    }

    /// The name that [`Routine::module`] defines it by.
    pub fn name(self) -> Cow<'static, str> {
        match self.origin() {
            Origin::Written(source) => source.name.into(),
            Origin::WideDivide { bits } => format!("__sedge_udiv_i{bits}").into(),
            Origin::Atomic(function) => function.name().into(),
            Origin::Libc(symbol) => symbol.name().into(),
        }
    }

    /// Its name in the C library, if that has it or a function that does the same.
    pub fn c_name(self) -> Option<&'static str> {
        match self {
            Routine::Libc(symbol) => Some(symbol.name()),
            _ => self.aliases().first().copied().filter(|name| !name.starts_with('_')),
        }
    }

    fn aliases(self) -> &'static [&'static str] {
        match self.origin() {
            Origin::Written(source) => source.aliases,
            Origin::WideDivide { .. } | Origin::Atomic(_) | Origin::Libc(_) => &[],
        }
    }

    /// Whether it is part of the C library of executables, which a guest in this process gets from the host.
    pub fn is_for_executables(self) -> bool {
        matches!(self, Routine::Libc(_))
    }

    /// A module that defines the routine, and nothing else unless it is for executables.
    /// [`Routine::named`] finds its imports, except those that start-up code supplies.
    pub fn module(self, layout: DataLayout) -> Module {
        let parse = |file| text::parse(file, layout).expect("the routines are well formed");
        match self.origin() {
            Origin::Written(source) => {
                let mut module = parse(source.text);
                for symbol in module.symbols.values_mut().filter(|symbol| *symbol.name != *source.name) {
                    if let SymbolKind::Function { body, .. } = &mut symbol.kind {
                        *body = None;
                    }
                }
                module
            }
            Origin::WideDivide { bits } => wide::division(&self.name(), Type::int(bits.into())),
            Origin::Atomic(function) => function.module(layout.address_type()),
            Origin::Libc(symbol) => parse(symbol.file()),
        }
    }

    /// Makes code that was compiled from a routine's module refer to routines in place of that module's symbols.
    pub fn detach(code: &mut Code, module: &Module) {
        for relocation in &mut code.relocations {
            if let Callee::Symbol(symbol) = relocation.target {
                let routine = Routine::named(&module.symbols[symbol].name);
                relocation.target = match routine.expect("a routine refers only to routines") {
                    shared @ Routine::Libc(_) => Callee::Library(shared),
                    routine => Callee::Routine(routine),
                };
            }
        }
    }
}

/// A module that defines only what was built.
fn one_function(name: &str, signature: &Signature, builder: Builder) -> Module {
    let body = builder.finish().expect("the routine is well formed");
    let mut module = Module::default();
    let kind = SymbolKind::Function { signature: module.intern(signature), body: Some(Box::new(body)) };
    module.symbols.push(SymbolData::global(name, kind));
    module
}
