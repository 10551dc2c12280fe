//! Reads a row's syntax as an assignment, such as `$0 = add($1,mpyi($2,$3))` or `$0 += mpy($1.h,$2.l):<<1:sat`.

use std::sync::OnceLock;

use sedge_isa::hexagon::{Family, Opcode, control};

use super::call::{Argument, Call, Function, Suffixes};
use super::functions;
use super::state::Running;
use crate::operations::Value;

pub struct Formula {
    /// The index of an operand.
    destination: u8,
    part: Part,
    term: Term,
    /// They belong to the outermost call.
    suffixes: Suffixes,
}

enum Term {
    Operand(u8, Part),
    Pc,
    Not(Box<Term>),
    Negate(Box<Term>),
    Call(Function, Vec<Term>),
}

#[derive(Clone, Copy)]
enum Part {
    Whole,
    LowHalf,
    HighHalf,
}

impl Formula {
    /// Each is read when it is first needed.
    pub fn of(opcode: Opcode) -> Option<&'static Formula> {
        static FORMULAS: [OnceLock<Option<Box<Formula>>>; Opcode::COUNT] =
            [const { OnceLock::new() }; Opcode::COUNT];
        let row = Some(opcode.row()).filter(|row| row.family == Family::Other)?;
        FORMULAS[opcode as usize].get_or_init(|| Formula::read(row.syntax()).map(Box::new)).as_deref()
    }

    fn read(syntax: &'static str) -> Option<Formula> {
        let unguarded = if syntax.starts_with("if ") { syntax.split_once(") ")?.1 } else { syntax };
        let (mut left, mut right) = unguarded.split_once("= ")?;
        let Term::Operand(destination, part) = Term::read(&mut left)? else { return None };
        let term = Term::read(&mut right)?;
        Some(Formula { destination, part, term, suffixes: Suffixes::read(right, syntax.contains('*')) })
    }

    pub fn assign(&self, running: &Running) {
        let old = || running.get(self.destination);
        let value = match (&self.term, self.part) {
            (Term::Call(function, terms), _) => function(&Call::new(
                *running,
                arguments(running, terms),
                self.suffixes,
                Some(self.destination),
            )),
            (term, Part::LowHalf) => old() & !0xffff | term.evaluate(running).value,
            (term, Part::HighHalf) => old() & 0xffff | term.evaluate(running).value << 16,
            (term, Part::Whole) => term.evaluate(running).value,
        };
        running.set(self.destination, as_number(running, value));
    }
}

/// What a predicate or a condition becomes in a general register.
fn as_number<'a>(running: &Running<'a>, value: Value<'a>) -> Value<'a> {
    match running.instruction.opcode {
        Opcode::C2_tfrpr => value.unsigned(8),
        Opcode::A4_rcmpeq | Opcode::A4_rcmpeqi | Opcode::A4_rcmpneq | Opcode::A4_rcmpneqi => value & 1,
        _ => value,
    }
}

fn arguments<'a>(running: &Running<'a>, terms: &[Term]) -> impl Iterator<Item = Argument<'a>> {
    terms.iter().map(|term| term.evaluate(running))
}

impl Term {
    /// Takes a term from the start of the text. It is `None` if it calls a function that has no meaning.
    fn read(text: &mut &'static str) -> Option<Term> {
        if take(text, "!") || take(text, "~") {
            return Some(Term::Not(Term::read(text)?.into()));
        }
        if take(text, "-") {
            return Some(Term::Negate(Term::read(text)?.into()));
        }
        if take(text, "pc") {
            return Some(Term::Pc);
        }
        if take(text, "$") {
            let index;
            (index, *text) = text.split_at(1);
            let parts = [(".l", Part::LowHalf), (".h", Part::HighHalf), ("*", Part::Whole)];
            let part = parts.iter().find(|(mark, _)| take(text, mark)).map_or(Part::Whole, |&(_, part)| part);
            return Some(Term::Operand(index.parse().ok()?, part));
        }
        let name;
        (name, *text) = text.trim_start_matches('+').split_once('(')?;
        let mut terms = vec![Term::read(text)?];
        while take(text, ",") {
            terms.push(Term::read(text)?);
        }
        take(text, ")").then_some(Term::Call(functions::named(name)?, terms))
    }

    fn evaluate<'a>(&self, running: &Running<'a>) -> Argument<'a> {
        match *self {
            Term::Operand(index, Part::Whole) => Argument::operand(running, index),
            Term::Operand(index, Part::LowHalf) => Argument::new(running.get(index).field(0, 16, true), 16),
            Term::Operand(index, Part::HighHalf) => Argument::new(running.get(index).field(16, 16, true), 16),
            Term::Pc => Argument::new(running.state.control(control::PC), 32),
            Term::Not(ref term) => term.evaluate(running).map(|value| !value),
            Term::Negate(ref term) => term.evaluate(running).map(|value| -value),
            Term::Call(function, ref terms) => {
                let call = Call::new(*running, arguments(running, terms), Suffixes::default(), None);
                Argument::new(function(&call), call.bits(0))
            }
        }
    }
}

fn take(text: &mut &'static str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}
