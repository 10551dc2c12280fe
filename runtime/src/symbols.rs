//! The host's functions and data, by name.

use std::ffi::CString;

use crate::system;

/// Looks in the process's loaded libraries, and then at what is linked into this program.
pub fn process(name: &str) -> Option<usize> {
    system::loaded_symbol(&CString::new(name).ok()?)
        .or_else(|| math(name).map(|function| function.address))
        .or_else(|| linked(name))
}

/// A function of libm, which is safe to call with any arguments.
#[derive(Clone, Copy)]
pub struct MathFunction {
    pub address: usize,
    /// How many floats it takes. It gives one.
    pub arity: usize,
    /// Whether they are `f32`, and not `f64`.
    pub is_single: bool,
}

macro_rules! math_functions {
    ($($arity:literal: $($double:ident $single:ident),*;)*) => {
        #[link(name = "m")]
        unsafe extern "C" {
            // Only their addresses are taken, so their parameters are left out.
            $($(fn $double(); fn $single();)*)*
        }

        /// Looks in a table of libm's functions. A Rust program has no libm to search unless it links one.
        pub fn math(name: &str) -> Option<MathFunction> {
            let (function, arity, is_single): (unsafe extern "C" fn(), _, _) = match name {
                $($(
                    stringify!($double) => ($double, $arity, false),
                    stringify!($single) => ($single, $arity, true),
                )*)*
                _ => return None,
            };
            Some(MathFunction { address: function as usize, arity, is_single })
        }
    };
}

math_functions! {
    1: sin sinf, cos cosf, tan tanf, asin asinf, acos acosf, atan atanf,
       sinh sinhf, cosh coshf, tanh tanhf, asinh asinhf, acosh acoshf, atanh atanhf,
       exp expf, exp2 exp2f, expm1 expm1f, log logf, log2 log2f, log10 log10f, log1p log1pf,
       sqrt sqrtf, cbrt cbrtf, erf erff, erfc erfcf, tgamma tgammaf, fabs fabsf,
       floor floorf, ceil ceilf, trunc truncf, round roundf, rint rintf, nearbyint nearbyintf;
    2: pow powf, atan2 atan2f, hypot hypotf, fmod fmodf, remainder remainderf,
       fmin fminf, fmax fmaxf, fdim fdimf, copysign copysignf, nextafter nextafterf;
    3: fma fmaf;
}

/// What a search cannot find: functions that glibc links statically into each program, and those that
/// compiled code needs even in a static executable.
pub fn linked(name: &str) -> Option<usize> {
    unsafe extern "C" {
        fn at_quick_exit(function: extern "C" fn()) -> i32;
        static __dso_handle: u8;
    }
    let address = match name {
        "memcpy" => libc::memcpy as *const (),
        "memmove" => libc::memmove as *const (),
        "memset" => libc::memset as *const (),
        "atexit" => libc::atexit as *const (),
        "at_quick_exit" => at_quick_exit as *const (),
        "pthread_atfork" => libc::pthread_atfork as *const (),
        "__dso_handle" => (&raw const __dso_handle).cast(),
        _ => return None,
    };
    Some(address.expose_provenance())
}
