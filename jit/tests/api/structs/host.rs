//! Calls between Sedge's code and that of rustc or of the C library.

use sedge::types::*;
use sedge::{ByValue, CValue, Engine, Func, Mut, Param, Signature, Target, Val, c_struct};

use super::cases::define;
use super::{Log, Reading};

c_struct! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Mixed {
        place: [f32; 2],
        colour: [u8; 3],
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Complex {
        real: f64,
        imaginary: f64,
    }
}

const READING: Reading = Reading { channel: 9, level: -1 << 50 };
const MIXED: Mixed = Mixed { place: [1.5, -2.5], colour: [1, 2, 3] };
const COMPLEX: Complex = Complex { real: 0.25, imaginary: -8.0 };

/// Has an `extern "C"` function called with these arguments, and Rust call a closure with them as C would.
macro_rules! both_ways {
    (($($name:ident: $type:ty = $value:expr),*) -> $result_type:ty = $result:expr) => {{
        extern "C" fn outside($($name: $type),*) -> $result_type {
            $(assert_eq!($name, $value);)*
            $result
        }
        let engine = Engine::new(Target::HOST).unwrap();
        let inside = engine.import("inside", |$(ByValue($name): ByValue<$type>),*| ByValue(outside($($name),*)));
        // SAFETY: it has this signature, and the handle lives.
        let pointer: extern "C" fn($($type),*) -> $result_type = unsafe { std::mem::transmute(inside.as_ptr().unwrap()) };
        assert_eq!(pointer($($value),*), $result);

        // SAFETY: it has this signature.
        let outside = unsafe { engine.import_address("outside", inside.signature().clone(), outside as *const ()) };
        let args = [$(<$type>::to_val(&$value)),*];
        assert_eq!(outside.unwrap().call(&args).unwrap(), [$result.to_val()]);
    }};
}

#[test]
fn small_structs_travel_in_registers_of_their_classes() {
    both_ways!((a: Mixed = MIXED, b: Complex = COMPLEX, c: Reading = READING) -> Mixed = MIXED);
    both_ways!((a: f64 = 1.0, b: Mixed = MIXED) -> Complex = COMPLEX);
}

#[test]
fn a_struct_that_finds_too_few_registers_goes_on_the_stack_as_a_whole() {
    both_ways!((a: Reading = READING, b: Reading = READING, c: i64 = 1, d: Reading = READING, e: i64 = 2) -> Reading = READING);
    both_ways!(
        (a: Reading = READING, b: Reading = READING, c: Reading = READING, d: i64 = 1,
         e: Reading = READING, f: i64 = 2)
            -> Reading = READING
    );
    both_ways!(
        (a: Complex = COMPLEX, b: Complex = COMPLEX, c: Complex = COMPLEX, d: f64 = 1.0,
         e: Complex = COMPLEX, f: f64 = 2.0)
            -> Mixed = MIXED
    );
}

#[test]
fn a_large_struct_goes_in_memory_both_ways() {
    const LOG: Log = Log { is_full: true, readings: [READING; 2] };
    both_ways!((a: Log = LOG, b: Reading = READING, c: Reading = READING, d: Reading = READING, e: i64 = 3) -> Log = LOG);
}

fn from_libc(engine: &Engine, name: &str, signature: Signature) -> Func {
    // SAFETY: each test gives the C library's own signature.
    unsafe { engine.import_symbol(name, signature) }.unwrap()
}

#[test]
fn the_c_library_returns_a_struct() {
    let (engine, int) = (Engine::new(Target::HOST).unwrap(), Param::new(I32));
    let quotient = Param::by_value(&<[i32; 2]>::c_type());
    let div = from_libc(&engine, "div", Signature::from_params([int.clone(), int], [quotient]));
    assert_eq!(div.call(&[Val::I32(-17), Val::I32(5)]).unwrap(), [[-3, -2].to_val()]);
}

#[test]
fn variadic_arguments_get_the_default_promotions() {
    let engine = Engine::new(Target::HOST).unwrap();
    let sprintf = from_libc(&engine, "sprintf", Signature::new([PTR, PTR], [I32]).variadic());
    let print = engine.declare::<fn(Mut<[u8; 32]>, i8, f32, bool) -> i32>("print");
    define(&print, |b| {
        let [text, narrow, float, truth] = [0, 1, 2, 3].map(|index| b.param(index));
        let format = |text: &std::ffi::CStr| b.constant(PTR, text.as_ptr().expose_provenance() as u64);
        let length = b.call(&sprintf, [text, format(c"%.2f %d "), float, truth])[0];
        let signature = sprintf.signature().with_extra([Param::sign_extended(I8), Param::zero_extended(I8)]);
        let args = [b.ptr_add(text, length, 1), format(c"%d %d"), narrow, narrow];
        b.ret(b.add(length, b.call_indirect(&signature, b.func_address(&sprintf), args)[0]));
    });
    let mut text = [0; 32];
    let length = print.call(&mut text, -2, 1.25, true).unwrap();
    assert_eq!(&text[..length as usize], b"1.25 1 -2 254");
}

#[test]
fn a_wide_integer_takes_two_registers_or_an_aligned_place_on_the_stack() {
    type Wide = [i128; 1];
    const WIDE: Wide = [-3 << 100];
    c_struct! {
        #[derive(Debug, PartialEq)]
        struct Holder { wide: Wide }
    }
    const HOLDER: Holder = Holder { wide: WIDE };
    both_ways!(
        (a: Holder = HOLDER, b: Holder = HOLDER, c: i64 = 1, d: Reading = READING, e: i64 = 2,
         f: i64 = 3, g: Holder = HOLDER) -> Holder = HOLDER
    );
}
