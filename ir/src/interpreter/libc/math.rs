//! `<math.h>`. A name that ends in `f` is the `float` form, which is computed as a `double` and rounded.

use super::{CType, Guest, INT_BITS, Outcome, Returned};

#[derive(Clone, Copy)]
pub(super) struct Function {
    form: Form,
    float_bits: u32,
}

#[derive(Clone, Copy)]
enum Form {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    ToInt(fn(f64) -> f64, CType),
    Fma,
    Ldexp,
    Frexp,
    Modf,
}

impl Function {
    pub(super) fn named(name: &str) -> Option<Function> {
        match Form::named(name) {
            Some(form) => Some(Function { form, float_bits: u64::BITS }),
            None => Some(Function { form: Form::named(name.strip_suffix('f')?)?, float_bits: u32::BITS }),
        }
    }

    /// The result and the parameters.
    pub(super) fn prototype(self) -> (CType, Vec<CType>) {
        let float = if self.float_bits == u32::BITS { CType::Float } else { CType::Double };
        match self.form {
            Form::Unary(_) => (float, vec![float]),
            Form::Binary(_) => (float, vec![float; 2]),
            Form::ToInt(_, result) => (result, vec![float]),
            Form::Fma => (float, vec![float; 3]),
            Form::Ldexp => (float, vec![float, CType::Int]),
            Form::Frexp | Form::Modf => (float, vec![float, CType::Word]),
        }
    }

    pub(super) fn formula(self) -> Option<impl Fn(f64, f64) -> f64 + Send + Sync + use<>> {
        matches!(self.form, Form::Unary(_) | Form::Binary(_)).then_some(move |x, y| match self.form {
            Form::Unary(function) => function(x),
            Form::Binary(function) => function(x, y),
            _ => unreachable!("only those two have a formula"),
        })
    }

    pub(super) fn call(self, guest: &mut dyn Guest) -> Outcome {
        let bits = self.float_bits;
        let x = guest.next_float(bits)?;
        Ok(Returned::Float(match self.form {
            Form::Unary(function) => function(x),
            Form::Binary(function) => function(x, guest.next_float(bits)?),
            Form::ToInt(round, _) => return Ok(Returned::Int(round(x) as i64 as u64)),
            Form::Fma => {
                let (y, z) = (guest.next_float(bits)?, guest.next_float(bits)?);
                if bits == u32::BITS {
                    (x as f32).mul_add(y as f32, z as f32).into()
                } else {
                    x.mul_add(y, z)
                }
            }
            Form::Ldexp => libm::ldexp(x, guest.next_signed(INT_BITS)? as i32),
            Form::Frexp => {
                let ((fraction, exponent), place) = (libm::frexp(x), guest.next_word()?);
                guest.write_int(place, INT_BITS, exponent as u64)?;
                fraction
            }
            Form::Modf => {
                let ((fraction, whole), place) = (libm::modf(x), guest.next_word()?);
                let whole = if bits == u32::BITS { (whole as f32).to_bits().into() } else { whole.to_bits() };
                guest.write_int(place, bits, whole)?;
                fraction
            }
        }))
    }
}

impl Form {
    /// Where Rust's methods call the platform's library, they round as compiled code on this host does.
    fn named(name: &str) -> Option<Form> {
        use Form::*;
        Some(match name {
            "sin" => Unary(f64::sin),
            "cos" => Unary(f64::cos),
            "tan" => Unary(f64::tan),
            "asin" => Unary(f64::asin),
            "acos" => Unary(f64::acos),
            "atan" => Unary(f64::atan),
            "sinh" => Unary(f64::sinh),
            "cosh" => Unary(f64::cosh),
            "tanh" => Unary(f64::tanh),
            "asinh" => Unary(libm::asinh),
            "acosh" => Unary(libm::acosh),
            "atanh" => Unary(libm::atanh),
            "exp" => Unary(f64::exp),
            "exp2" => Unary(f64::exp2),
            "exp10" => Unary(libm::exp10),
            "expm1" => Unary(f64::exp_m1),
            "log" => Unary(f64::ln),
            "log2" => Unary(f64::log2),
            "log10" => Unary(f64::log10),
            "log1p" => Unary(f64::ln_1p),
            "sqrt" => Unary(f64::sqrt),
            "cbrt" => Unary(f64::cbrt),
            "erf" => Unary(libm::erf),
            "erfc" => Unary(libm::erfc),
            "tgamma" => Unary(libm::tgamma),
            "lgamma" => Unary(libm::lgamma),
            "fabs" => Unary(f64::abs),
            "floor" => Unary(f64::floor),
            "ceil" => Unary(f64::ceil),
            "trunc" => Unary(f64::trunc),
            "round" => Unary(f64::round),
            "rint" | "nearbyint" | "roundeven" => Unary(f64::round_ties_even),
            "atan2" => Binary(f64::atan2),
            "pow" => Binary(f64::powf),
            "hypot" => Binary(f64::hypot),
            "fmod" => Binary(|x, y| x % y),
            "remainder" => Binary(libm::remainder),
            "fmin" => Binary(f64::min),
            "fmax" => Binary(f64::max),
            "fdim" => Binary(libm::fdim),
            "copysign" => Binary(f64::copysign),
            "lround" => ToInt(f64::round, CType::Word),
            "llround" => ToInt(f64::round, CType::LongLong),
            "lrint" => ToInt(f64::round_ties_even, CType::Word),
            "llrint" => ToInt(f64::round_ties_even, CType::LongLong),
            "fma" => Fma,
            "ldexp" | "scalbn" => Ldexp,
            "frexp" => Frexp,
            "modf" => Modf,
            _ => return None,
        })
    }
}
