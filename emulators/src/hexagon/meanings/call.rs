//! A call of a function in a formula, and what the functions share: lanes, saturation and accumulation.

use std::ops::Index;

use sedge_isa::hexagon::{Accumulation, Kind};

use super::state::Running;
use crate::hexagon::registers::{USR, usr};
use crate::operations::{IntoValue, Routine, Value};

/// Bits of the result that its destination lacks may be anything.
pub type Function = for<'a> fn(&Call<'a>) -> Value<'a>;

/// Indexing it gives an argument's value, with its sign extended. Only the low byte of a predicate is defined.
pub struct Call<'a> {
    running: Running<'a>,
    arguments: Vec<Argument<'a>>,
    pub suffixes: Suffixes,
    /// The operand that gets the result, if this is the outermost call.
    destination: Option<u8>,
}

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub value: Value<'a>,
    bits: u8,
    immediate: Option<i32>,
}

#[derive(Clone, Copy, Default)]
pub struct Suffixes {
    pub saturates: bool,
    /// `:rnd` rounds a tie up, and `:crnd` rounds it to even.
    pub rounds: bool,
    pub converges: bool,
    /// `:<<1` or `:<<16`.
    pub shift: u8,
    /// The word of a pair that `:lo` or `:hi` picks.
    pub word: Option<u8>,
    /// `Rt*` is the complex conjugate.
    pub conjugates: bool,
    /// For those that only one function has.
    text: &'static str,
}

/// How a register or a pair is divided.
#[derive(Clone, Copy)]
pub struct Lane {
    pub bits: u8,
    pub is_signed: bool,
}

/// Bytes, halfwords and words, with and without sign, as the mnemonics abbreviate them.
pub const B: Lane = Lane { bits: 8, is_signed: true };
pub const UB: Lane = Lane { bits: 8, is_signed: false };
pub const H: Lane = Lane { bits: 16, is_signed: true };
pub const UH: Lane = Lane { bits: 16, is_signed: false };
pub const W: Lane = Lane { bits: 32, is_signed: true };
pub const UW: Lane = Lane { bits: 32, is_signed: false };

impl Lane {
    pub fn of(self, vector: Value<'_>, index: u8) -> Value<'_> {
        vector.field(index * self.bits, self.bits, self.is_signed)
    }

    /// The vector of `bits` bits whose lanes are the low bits of these values.
    pub fn pack<'a>(self, bits: u8, mut lane: impl FnMut(u8) -> Value<'a>) -> Value<'a> {
        if (self.bits, bits) == (32, 64) {
            return lane(0).join(lane(1));
        }
        let placed =
            (0..bits / self.bits).map(|index| lane(index).unsigned(self.bits) << (index * self.bits));
        placed.reduce(|all, lane| all | lane).expect("a vector has a lane")
    }
}

pub fn sum<'a>(count: u8, term: impl FnMut(u8) -> Value<'a>) -> Value<'a> {
    (0..count).map(term).reduce(|sum, term| sum + term).expect("a sum has a term")
}

pub fn accumulate<'a>(accumulation: Accumulation, old: Value<'a>, value: Value<'a>) -> Value<'a> {
    match accumulation {
        Accumulation::Add => old + value,
        Accumulation::Subtract => old - value,
        Accumulation::And => old & value,
        Accumulation::Or => old | value,
        Accumulation::Xor => old ^ value,
    }
}

impl<'a> Argument<'a> {
    pub fn new(value: Value<'a>, bits: u8) -> Argument<'a> {
        Argument { value, bits, immediate: None }
    }

    pub fn operand(running: &Running<'a>, index: u8) -> Argument<'a> {
        let immediate = matches!(running.kind(index), Kind::Immediate(_)).then(|| running.number(index));
        Argument { value: running.get(index), bits: running.bits(index), immediate }
    }

    pub fn map(self, change: impl Fn(Value<'a>) -> Value<'a>) -> Argument<'a> {
        Argument::new(change(self.value), self.bits)
    }
}

impl Suffixes {
    pub fn read(text: &'static str, conjugates: bool) -> Suffixes {
        let number = |choices: [(&str, u8); 2]| {
            choices.iter().find(|(suffix, _)| text.contains(suffix)).map(|&(_, number)| number)
        };
        Suffixes {
            saturates: text.contains(":sat"),
            rounds: text.contains(":rnd"),
            converges: text.contains(":crnd"),
            shift: number([(":<<16", 16), (":<<1", 1)]).unwrap_or(0),
            word: number([(":lo", 0), (":hi", 1)]),
            conjugates,
            text,
        }
    }

    pub fn has(&self, suffix: &str) -> bool {
        self.text.contains(suffix)
    }
}

impl<'a> Index<usize> for Call<'a> {
    type Output = Value<'a>;

    fn index(&self, argument: usize) -> &Value<'a> {
        &self.arguments[argument].value
    }
}

impl<'a> Call<'a> {
    pub fn new(
        running: Running<'a>,
        arguments: impl Iterator<Item = Argument<'a>>,
        suffixes: Suffixes,
        destination: Option<u8>,
    ) -> Call<'a> {
        Call { running, arguments: arguments.collect(), suffixes, destination }
    }

    pub fn value(&self, value: impl IntoValue<'a>) -> Value<'a> {
        self.running.state.value(value)
    }

    pub fn count(&self) -> usize {
        self.arguments.len()
    }

    pub fn bits(&self, argument: usize) -> u8 {
        self.arguments[argument].bits
    }

    pub fn result_bits(&self) -> u8 {
        self.destination.map_or(self.bits(0), |destination| self.running.bits(destination))
    }

    pub fn immediate(&self, argument: usize) -> Option<i32> {
        self.arguments[argument].immediate
    }

    pub fn unsigned(&self, argument: usize) -> Value<'a> {
        self[argument].unsigned(self.bits(argument))
    }

    /// What the destination held.
    pub fn old(&self) -> Value<'a> {
        self.running.get(self.destination.expect("only an outermost call reads its destination"))
    }

    /// The `+=` or the like that assigns this call's result.
    pub fn accumulation(&self) -> Option<Accumulation> {
        self.destination.and(self.running.instruction.row().accumulation)
    }

    pub fn accumulate(&self, value: Value<'a>) -> Value<'a> {
        self.accumulation().map_or(value, |accumulation| accumulate(accumulation, self.old(), value))
    }

    /// A result that is accumulated, and then saturated if it has `:sat`.
    pub fn total(&self, value: Value<'a>) -> Value<'a> {
        self.saturate_if_asked(W, self.accumulate(value))
    }

    /// The same for each lane of the result.
    pub fn totals(&self, lane: Lane, mut value: impl FnMut(u8) -> Value<'a>) -> Value<'a> {
        lane.pack(self.result_bits(), |index| {
            let value = value(index);
            let total =
                self.accumulation().map_or(value, |it| accumulate(it, lane.of(self.old(), index), value));
            self.saturate_if_asked(lane, total)
        })
    }

    /// The same for an operation on the lanes of the first two arguments.
    pub fn lanewise(&self, lane: Lane, operation: impl Fn(Value<'a>, Value<'a>) -> Value<'a>) -> Value<'a> {
        self.totals(lane, |index| operation(lane.of(self[0], index), lane.of(self[1], index)))
    }

    pub fn saturate_if_asked(&self, lane: Lane, value: Value<'a>) -> Value<'a> {
        if self.suffixes.saturates { self.saturate(lane, value) } else { value }
    }

    pub fn saturate(&self, lane: Lane, value: Value<'a>) -> Value<'a> {
        let least: i64 = if lane.is_signed { -1 << (lane.bits - 1) } else { 0 };
        let clamped = value.max(least).min(least + (1 << lane.bits) - 1);
        self.note_saturation(clamped.differs(value));
        clamped
    }

    pub fn note_saturation(&self, condition: Value<'a>) {
        self.running.state.flag(condition & usr::SATURATED);
    }

    /// Shifts right, and rounds if it has `:rnd`.
    pub fn narrow(&self, value: Value<'a>, shift: u8) -> Value<'a> {
        (value + (i64::from(self.suffixes.rounds) << (shift - 1))) >> shift
    }

    pub fn has_second_result(&self) -> bool {
        self.running.instruction.row().traits.late_predicate
    }

    /// Writes the second result: the predicate that an operand names, or else p0.
    pub fn set_predicate(&self, value: Value<'a>) {
        let mut operands = self.running.instruction.values();
        let named = operands.find(|(operand, _)| operand.is_written && operand.kind == Kind::Predicate);
        self.running.state.set_predicate(self.running.guard, named.map_or(0, |(_, at)| at as usize), value);
    }

    /// Calls a routine with usr before the arguments, and sets the flags that it gives.
    pub fn float(&self, routine: Routine, arguments: &[Value<'a>]) -> Value<'a> {
        let mut all = [self.running.state.old(USR); 4];
        all[1..=arguments.len()].copy_from_slice(arguments);
        let [value, flags] = Value::call(routine, &all[..=arguments.len()]);
        self.running.state.flag(flags);
        value
    }
}
