//! An instruction's modifiers, which may come in any order, and its types, which may not.

use sedge_isa::ptx::syntax::{Instruction, Span};
use sedge_isa::ptx::{Error, Space, Type};

use super::Result;
use crate::ptx::memory::Strength;
use crate::ptx::operation::{Clamp, Rounding, Style};

const CACHE_HINTS: [&str; 9] = ["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "mmio"];
pub const SCOPES: [&str; 5] = ["cta", "cluster", "gpu", "gl", "sys"];

/// Decoding takes each one that it understands. Any that is left makes the instruction unsupported.
pub struct Modifiers<'a> {
    pub mnemonic: &'a str,
    pub span: Span,
    all: &'a [&'a str],
    left: Vec<&'a str>,
}

impl<'a> Modifiers<'a> {
    pub fn of(instruction: &'a Instruction<'a>) -> Modifiers<'a> {
        let Instruction { mnemonic, span, ref modifiers, .. } = *instruction;
        Modifiers { mnemonic, span, all: modifiers, left: modifiers.clone() }
    }

    /// Takes the first that means something to the function.
    pub fn find<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.left.iter().enumerate().find_map(|(index, name)| Some((index, meaning(name)?)))?;
        self.left.remove(index);
        Some(found)
    }

    pub fn has(&self, name: &str) -> bool {
        self.left.contains(&name)
    }

    pub fn take(&mut self, name: &str) -> bool {
        self.take_any(&[name])
    }

    pub fn take_any(&mut self, names: &[&str]) -> bool {
        self.find(|name| names.contains(&name).then_some(())).is_some()
    }

    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.find(|name| choices.iter().find(|(own, _)| *own == name).map(|&(_, choice)| choice))
    }

    pub fn require<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| format!(".{name}")).collect();
            self.unsupported(&format!("it needs one of {}", names.join(", ")))
        })
    }

    /// The next type, which must be in one of the lists.
    pub fn ty(&mut self, allowed: &[&[Type]]) -> Result<Type> {
        match self.find(Type::named) {
            Some(ty) if allowed.iter().any(|types| types.contains(&ty)) => Ok(ty),
            Some(ty) => Err(self.unsupported(&format!("it cannot have the type {ty}"))),
            None => self.finish().and(Err(self.unsupported("it lacks a type"))),
        }
    }

    pub fn is_float(&self) -> bool {
        self.left.iter().any(|name| Type::named(name).is_some_and(Type::is_float))
    }

    pub fn space(&mut self) -> Option<Space> {
        self.find(|name| Space::named(name).filter(|&space| space != Space::Register))
    }

    pub fn vector(&mut self) -> u32 {
        self.choose(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    pub fn rounding(&mut self) -> Option<Rounding> {
        use Rounding::*;
        self.choose(&[("rn", NearestEven), ("rna", NearestAway), ("rz", Zero), ("rm", Down), ("rp", Up)])
    }

    pub fn style(&mut self) -> Style {
        Style {
            rounding: self.rounding().unwrap_or_default(),
            flushes: self.take("ftz"),
            clamp: self.choose(&[("sat", Clamp::Saturate), ("relu", Clamp::NonNegative)]).unwrap_or_default(),
            stays_finite: self.take("satfinite"),
        }
    }

    /// Also takes the scope, since every strong access is ordered for the whole device.
    pub fn strength(&mut self) -> Option<Strength> {
        use Strength::*;
        self.take_any(&SCOPES);
        let strong = [("volatile", Strong), ("relaxed", Strong), ("acquire", Strong)];
        self.choose(&strong)
            .or_else(|| self.choose(&[("weak", Weak), ("release", Releasing), ("acq_rel", Releasing)]))
    }

    /// Returns how many operands they bring with them.
    pub fn cache_hints(&mut self) -> usize {
        let operands = self.take("L2::cache_hint").into();
        self.left.retain(|name| {
            !(CACHE_HINTS.contains(name) || name.starts_with("L1::") || name.starts_with("L2::"))
        });
        operands
    }

    pub fn ignore_rest(&mut self) {
        self.left.clear();
    }

    pub fn finish(&self) -> Result<()> {
        self.left
            .first()
            .map_or(Ok(()), |name| Err(self.unsupported(&format!("`.{name}` is not supported here"))))
    }

    pub fn unsupported(&self, reason: &str) -> Error {
        self.span.error(format!("unsupported instruction `{}`: {reason}", self.name()))
    }

    pub fn unknown(&self) -> Error {
        self.span.error(format!("unknown or unsupported instruction `{}`", self.name()))
    }

    fn name(&self) -> String {
        [&[self.mnemonic], self.all].concat().join(".")
    }
}
