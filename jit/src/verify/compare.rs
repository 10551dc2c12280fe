//! What a call is expected to do, what it did, and the first difference.

use std::iter::zip;
use std::rc::Rc;

use sedge_ir::interpreter::{Datum, Int, Lane};
use sedge_ir::text::symbol_name;

use super::plan::{Call, Plan};
use crate::interpreted::from_data;
use crate::{TrapKind, Val, cells};

const STREAMS: [&str; 2] = ["standard output", "standard error"];
/// How much is shown of a line, or of a variable from the first byte that differs.
const SHOWN_CHARS: usize = 200;
const SHOWN_BYTES: usize = 8;

pub struct Expected {
    pub ending: Ending,
    pub output: [Vec<Line>; 2],
    pub variables: Vec<Rc<Bytes>>,
}

pub struct Observed {
    pub ending: Ending,
    pub output: [Vec<u8>; 2],
    pub variables: Vec<Vec<u8>>,
}

#[derive(Clone, PartialEq)]
pub enum Ending {
    Returned(Vec<Datum>),
    Trapped(TrapKind),
    Exited(i32),
    Aborted,
    /// What the interpreter never does, in words.
    Failed(String),
}

#[derive(PartialEq)]
pub struct Bytes {
    pub bytes: Vec<u8>,
    /// For each byte, the mask of the bits that may differ.
    pub unspecified: Vec<u8>,
}

/// With its line end. `None` stands for any line.
#[derive(Clone, PartialEq)]
pub struct Line(Option<Vec<u8>>);

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

impl Line {
    /// A line with any vague byte is not compared.
    pub fn split(text: &[u8], mut vague: &[bool]) -> Vec<Line> {
        let mut is_exact = |line: &[u8]| !vague.split_off(..line.len()).unwrap_or_default().contains(&true);
        lines(text).map(|line| Line(is_exact(line).then(|| line.to_vec()))).collect()
    }
}

impl Expected {
    /// What two runs agree on. Where they differ, a whole lane, line or `word` of memory is left open.
    pub fn shared_with(self, other: &Expected, word: usize) -> Option<Expected> {
        let ending = match (self.ending, &other.ending) {
            (Ending::Returned(own), Ending::Returned(others)) => {
                Ending::Returned(zip(own, others).map(|(own, other)| shared_datum(own, other)).collect())
            }
            (own, other) => Some(own).filter(|own| own == other)?,
        };
        let mut output = self.output;
        for (own, others) in zip(&mut output, &other.output) {
            if own.len() != others.len() {
                return None;
            }
            zip(own, others).filter(|(own, other)| *own != *other).for_each(|(own, _)| own.0 = None);
        }
        let variables = zip(&self.variables, &other.variables)
            .map(|(own, other)| Rc::new(shared_bytes(own, other, word)));
        Some(Expected { ending, output, variables: variables.collect() })
    }

    /// Keeps one copy of each variable that has not changed.
    pub fn share_with(&mut self, earlier: &Expected) {
        let unchanged = zip(&mut self.variables, &earlier.variables).filter(|(own, earlier)| own == earlier);
        unchanged.for_each(|(own, earlier)| *own = Rc::clone(earlier));
    }

    /// The first difference, in the order in which a user would have noticed them.
    pub fn difference(&self, observed: &Observed, plan: &Plan, call: &Call) -> Option<String> {
        let tell = |(what, found, expected): (String, String, String)| {
            format!("{what} {found} on {}, and {expected} in the interpreter", plan.source.engine.target())
        };
        let output = || (0..STREAMS.len()).find_map(|index| self.output_difference(observed, index));
        let variable =
            || (0..plan.variables.len()).find_map(|index| self.variable_difference(observed, plan, index));
        let ending = || self.ending_difference(observed, plan, call);
        // Output that a crash has cut short says less than the crash does.
        let crash = || ending().filter(|_| matches!(observed.ending, Ending::Failed(_)));
        crash().or_else(output).or_else(ending).or_else(variable).map(tell)
    }

    fn ending_difference(
        &self,
        observed: &Observed,
        plan: &Plan,
        call: &Call,
    ) -> Option<(String, String, String)> {
        let shown = |results: &[Datum]| {
            let signature = plan.signature(call);
            let mut cells = cells::for_call(signature);
            from_data(results, &signature.results, &mut cells);
            Val::read_all(&signature.results, &cells).iter().map(Val::to_string).collect::<Vec<_>>()
        };
        if let (Ending::Returned(expected), Ending::Returned(found)) = (&self.ending, &observed.ending) {
            let index = zip(expected, found)
                .position(|(a, b)| !zip(a.lanes(), b.lanes()).all(|(a, b)| allows(a, b)))?;
            let what =
                if expected.len() == 1 { "the result is".into() } else { format!("result {} is", index + 1) };
            return Some((what, shown(found).swap_remove(index), shown(expected).swap_remove(index)));
        }
        let describe = |ending: &Ending| match ending {
            Ending::Returned(results) => format!("returns {}", shown(results).join(", ")).trim_end().into(),
            Ending::Trapped(kind) => format!("traps with {kind}"),
            Ending::Exited(status) => format!("exits with status {status}"),
            Ending::Aborted => "aborts".into(),
            Ending::Failed(cause) => format!("fails ({cause})"),
        };
        (self.ending != observed.ending)
            .then(|| ("it".into(), describe(&observed.ending), describe(&self.ending)))
    }

    fn output_difference(&self, observed: &Observed, stream: usize) -> Option<(String, String, String)> {
        let (expected, found) = (&self.output[stream], lines(&observed.output[stream]).collect::<Vec<_>>());
        let differs = |&index: &usize| match (expected.get(index), found.get(index)) {
            (Some(Line(expected)), Some(found)) => {
                expected.as_ref().is_some_and(|expected| expected != found)
            }
            _ => true,
        };
        let index = (0..expected.len().max(found.len())).find(differs)?;
        let show = |line: &[u8]| {
            format!("{:?}", String::from_utf8_lossy(line).chars().take(SHOWN_CHARS).collect::<String>())
        };
        let expected = expected.get(index).map(|line| line.0.as_deref().map_or("present".into(), show));
        let [found, expected] =
            [found.get(index).copied().map(show), expected].map(|line| line.unwrap_or("missing".into()));
        Some((format!("line {} of {} is", index + 1, STREAMS[stream]), found, expected))
    }

    fn variable_difference(
        &self,
        observed: &Observed,
        plan: &Plan,
        index: usize,
    ) -> Option<(String, String, String)> {
        let (expected, found) = (&self.variables[index], &observed.variables[index]);
        if expected.bytes == *found {
            return None;
        }
        let differs = |&at: &usize| (expected.bytes[at] ^ found[at]) & !expected.unspecified[at] != 0;
        let offset = (0..found.len()).find(differs)?;
        let show = |bytes: &[u8]| format!("{:02x?}", &bytes[offset..bytes.len().min(offset + SHOWN_BYTES)]);
        let name = symbol_name(plan.name(plan.variables[index].0));
        Some((format!("the bytes at {name}+{offset} are"), show(found), show(&expected.bytes)))
    }
}

fn allows(expected: &Lane, found: &Lane) -> bool {
    (&(&expected.bits ^ &found.bits) & &!&expected.unspecified).is_zero()
}

fn shared_datum(mut own: Datum, other: &Datum) -> Datum {
    let lanes = match &mut own {
        Datum::Scalar(lane) => std::slice::from_mut(lane),
        Datum::Vector(lanes) => lanes,
    };
    for (own, other) in zip(lanes, other.lanes()) {
        own.unspecified = &own.unspecified | &other.unspecified;
        if !allows(own, other) {
            own.unspecified = Int::ones(own.width());
        }
    }
    own
}

fn shared_bytes(own: &Bytes, other: &Bytes, word: usize) -> Bytes {
    let mut unspecified: Vec<_> = zip(&own.unspecified, &other.unspecified).map(|(a, b)| a | b).collect();
    for (masks, (own, other)) in
        zip(unspecified.chunks_mut(word), zip(own.bytes.chunks(word), other.bytes.chunks(word)))
    {
        if zip(&*masks, zip(own, other)).any(|(mask, (a, b))| (a ^ b) & !mask != 0) {
            masks.fill(u8::MAX);
        }
    }
    Bytes { bytes: own.bytes.clone(), unspecified }
}
