//! The ways to write an instruction that have no row of their own. Each is rewritten to a shape that has.

use super::shape::{Argument, Shape};
use crate::hexagon::{FP, SP};

/// A part of a shape, what it is short for, and how many of its arguments come before the `#0` that it leaves out.
const ABBREVIATIONS: [(&str, &str, Option<usize>); 7] = [
    ("(R)", "(R+#)", Some(1)),
    ("(R+R)", "(R+R<<#)", Some(2)),
    (")jump#", ")jump:nt#", None),
    (")jumprR", ")jumpr:ntR", None),
    (":<<0", "", None),
    ("=vaddb(", "=vaddub(", None),
    ("=vsubb(", "=vsubub(", None),
];

const GUARDS: [&str; 4] = ["if(P)", "if(!P)", "if(P.new)", "if(!P.new)"];

impl Shape {
    /// The same in other words, if there are any. They may need rewriting again.
    pub fn rewritten(&self) -> Option<Shape> {
        let guard = GUARDS.into_iter().find(|guard| self.text.starts_with(guard)).unwrap_or_default();
        let (predicate, arguments) = self.arguments.split_at(usize::from(!guard.is_empty()));
        match self.alias(&self.text[guard.len()..], arguments, !guard.is_empty()) {
            Some((text, arguments)) => {
                let (text, arguments) = (format!("{guard}{text}"), [predicate, &arguments].concat());
                Some(Shape { text, arguments, span: self.span })
            }
            None => self.spelled_out(),
        }
    }

    fn spelled_out(&self) -> Option<Shape> {
        ABBREVIATIONS.into_iter().find_map(|(short, long, zero)| {
            let (before, after) = self.text.split_once(short)?;
            let mut arguments = self.arguments.clone();
            if let Some(index) = zero {
                let earlier =
                    before.matches(|letter: char| letter.is_ascii_uppercase() || letter == '#').count();
                arguments.insert(earlier + index, Argument::constant(0, self.span));
            }
            Some(Shape { text: format!("{before}{long}{after}"), arguments, span: self.span })
        })
    }

    fn alias(&self, text: &str, arguments: &[Argument], is_guarded: bool) -> Option<(String, Vec<Argument>)> {
        let number = |value: i64| Argument::constant(value, self.span);
        let changed = |argument: Argument, change: &dyn Fn(i64) -> i64| {
            let changed = Argument::constant(change(argument.value.constant()?), argument.value.span);
            Some(Argument { value: changed.value, ..argument })
        };
        let less = |argument, amount: i64| changed(argument, &|value| value.wrapping_sub(amount));
        let high = |pair| changed(pair, &|low| low + 1);
        let is_zero = |argument: Argument| argument.value.constant() == Some(0);
        let is_negative = |argument: Argument| argument.value.constant().is_some_and(|value| value < 0);
        let (frame_pair, fp) = (number(FP.into()), number(FP.into()));

        let (text, arguments) = match (text, arguments) {
            ("R=R", &[d, s]) if is_guarded => ("R=add(R,#)", vec![d, s, number(0)]),
            ("R=const32(#)", &[d, value]) => ("R=#", vec![d, value]),
            ("R=neg(R)", &[d, s]) => ("R=sub(#,R)", vec![d, number(0), s]),
            ("R=not(R)", &[d, s]) => ("R=sub(#,R)", vec![d, number(-1), s]),
            ("R=zxtb(R)", &[d, s]) => ("R=and(R,#)", vec![d, s, number(u8::MAX.into())]),
            ("D=D", &[d, s]) => ("D=combine(R,R)", vec![d, high(s)?, s]),
            ("D=#" | "D=const64(#)", &[d, value]) => {
                let upper = number(value.value.constant().unwrap_or(0) >> i32::BITS);
                let lower = changed(value, &|value| (value as i32).into()).unwrap_or(value);
                ("D=combine(#,#)", vec![d, upper, lower])
            }
            ("P=P", &[d, s]) => ("P=or(P,P)", vec![d, s, s]),

            ("P=cmp.lt(R,R)", &[d, s, t]) => ("P=cmp.gt(R,R)", vec![d, t, s]),
            ("P=cmp.ltu(R,R)", &[d, s, t]) => ("P=cmp.gtu(R,R)", vec![d, t, s]),
            ("P=cmp.ge(R,#)", &[d, s, i]) if i.value.constant() != Some(i32::MIN.into()) => {
                ("P=cmp.gt(R,#)", vec![d, s, less(i, 1)?])
            }
            ("P=cmp.geu(R,#)", &[d, s, i]) if is_zero(i) => ("P=cmp.eq(R,R)", vec![d, s, s]),
            ("P=cmp.geu(R,#)", &[d, s, i]) => ("P=cmp.gtu(R,#)", vec![d, s, less(i, 1)?]),

            ("R=mpyui(R,R)", _) => ("R=mpyi(R,R)", arguments.into()),
            ("R=mpyi(R,#)", &[d, s, i])
                if i.value.constant().is_some_and(|value| (-255..0).contains(&value)) =>
            {
                ("R=-mpyi(R,#)", vec![d, s, changed(i, &i64::wrapping_neg)?])
            }
            ("R=mpyi(R,#)", _) => ("R=+mpyi(R,#)", arguments.into()),
            ("D=vdmpyw(D,D)", _) => ("D=cmpyrw(D,D*)", arguments.into()),
            ("D+=vdmpyw(D,D)", _) => ("D+=cmpyrw(D,D*)", arguments.into()),

            // A rounding shift is encoded with one less than its amount, so one by zero is another instruction.
            ("R=asrrnd(R,#)", &[d, s, i]) if is_zero(i) => ("R=R", vec![d, s]),
            ("D=asrrnd(D,#)" | "D=vasrh(D,#):rnd", &[d, s, i]) if is_zero(i) => ("D=D", vec![d, s]),
            ("R=vasrhub(D,#):rnd:sat", &[d, s, i]) if is_zero(i) => ("R=vsathub(D)", vec![d, s]),
            ("R=asrrnd(R,#)", &[d, s, i]) => ("R=asr(R,#):rnd", vec![d, s, less(i, 1)?]),
            ("D=asrrnd(D,#)", &[d, s, i]) => ("D=asr(D,#):rnd", vec![d, s, less(i, 1)?]),
            ("D=vasrh(D,#):rnd", &[d, s, i]) => ("D=vasrh(D,#):raw", vec![d, s, less(i, 1)?]),
            ("R=vasrhub(D,#):rnd:sat", &[d, s, i]) => ("R=vasrhub(D,#):raw", vec![d, s, less(i, 1)?]),
            (_, &[x, s, width, offset])
                if let Some(scale) = table_scale(text)
                    && !is_negative(offset) =>
            {
                return Some((format!("{text}:raw"), vec![x, s, width, less(offset, scale)?]));
            }

            ("D=add(R,D)" | "P=boundscheck(R,D)", _) => return half_of_pair(text, arguments, 1),
            ("D=vrcmpys(D,R):<<1:sat" | "D+=vrcmpys(D,R):<<1:sat" | "R=vrcmpys(D,R):<<1:rnd:sat", _) => {
                return half_of_pair(text, arguments, 2);
            }

            ("allocframe(#)", &[size]) => ("allocframe(R,#):raw", vec![number(SP.into()), size]),
            ("deallocframe", _) => ("D=deallocframe(R):raw", vec![frame_pair, fp]),
            ("dealloc_return", _) => ("D=dealloc_return(R):raw", vec![frame_pair, fp]),
            ("dealloc_return:t", _) => ("D=dealloc_return(R):t:raw", vec![frame_pair, fp]),
            ("dealloc_return:nt", _) => ("D=dealloc_return(R):nt:raw", vec![frame_pair, fp]),
            ("trap1(#)", &[code]) => ("trap1(R,#)", vec![number(0), code]),
            _ => return None,
        };
        Some((text.into(), arguments))
    }
}

/// The logarithm of the size of the entries that a `tableidx` is for.
fn table_scale(text: &str) -> Option<i64> {
    let size = text.strip_prefix("R=tableidx")?.strip_suffix("(R,#,#)")?;
    (0..).zip(["b", "h", "w", "d"]).find(|&(_, known)| known == size).map(|(scale, _)| scale)
}

/// Some instructions take a register as its pair, and have a form for each half.
fn half_of_pair(text: &str, arguments: &[Argument], index: usize) -> Option<(String, Vec<Argument>)> {
    let register = arguments[index].value.constant()?;
    let mut arguments = arguments.to_vec();
    arguments[index] = Argument::constant(register & !1, arguments[index].value.span);
    let text = text.replace("(R,D)", "(D,D)").replace("(D,R)", "(D,D)");
    Some((format!("{text}:raw:{}", if register & 1 == 0 { "lo" } else { "hi" }), arguments))
}
