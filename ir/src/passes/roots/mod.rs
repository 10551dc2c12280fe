//! Keeps references where a moving collector can find and change them.
//!
//! A reference that is live across a call gets a word in one slot. It is stored there when it is defined, and
//! loaded again for a use that a call may precede. So the code grows with the number of uses, however many
//! calls a reference lives through. A pointer that is derived from a reference is kept as an offset from it.
//!
//! A call that returns twice may do so from beneath any later call, where the flow graph shows no edge. The
//! references that are live across it therefore get lasting words, which start null and are roots at every call.

mod bases;
mod liveness;
mod rewrite;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::flow::Flow;
use crate::graph::Graph;
use crate::{DataLayout, Error, Function, Inst, Slot, Type, Value};
use bases::{Kind, classify};
use liveness::{Life, Liveness};

/// Where a function keeps its references during its calls.
#[derive(Clone, Debug)]
pub struct Roots {
    /// An array of pointers, which are called its words.
    pub slot: Slot,
    /// The words below this one are roots at every call.
    lasting: u32,
    /// The function's calls, in rising order.
    calls: Vec<Inst>,
    /// The other words that are roots at each of them.
    words: Graph,
}

impl Roots {
    /// The indices of the words that a collector must trace and update during a call of the rewritten function.
    /// Each is given once, and holds a value of a reference's type, which may be null or tagged.
    pub fn words_at(&self, call: Inst) -> impl Iterator<Item = u32> {
        let words = |index| (0..self.lasting).chain(self.words.targets(index as u32).iter().copied());
        self.calls.binary_search(&call).ok().into_iter().flat_map(words)
    }
}

/// Keeps each [`Type::REFERENCE`] that is live across a call in a new slot. Other slots and blocks keep their numbers.
///
/// Gives `None` if there is no such reference. Then, and after an error, the function is as it was.
pub fn spill_references(function: &mut Function, layout: DataLayout) -> Result<Option<Roots>, Error> {
    let source = &*function;
    if !source.values.values().any(|value| value.ty.element() == Type::REFERENCE) {
        return Ok(None);
    }
    let flow = Flow::of(source);
    let kinds = classify(source, &flow);
    let mut liveness = Liveness::new(source, &flow, |value| kinds[value.index()] != Kind::Fixed);
    let mut plan = Plan { homes: vec![Home::Anywhere; source.values.len()], word_count: 0, lasting: 0 };
    plan.tie_derived_to_bases(source, &kinds, &mut liveness)?;

    let mut lives = Vec::new();
    for value in liveness.tracked().into_iter().filter(|value| kinds[value.index()] == Kind::Root) {
        lives.extend(liveness.across_calls(value)?);
    }
    if lives.is_empty() {
        return Ok(None);
    }
    let returns_twice = |&call: &u32| source.inst(liveness.call(call)).returns_twice();
    for life in lives.extract_if(.., |life| life.calls.iter().any(returns_twice)) {
        plan.homes[life.value.index()] = Home::Word(plan.add_word());
    }
    plan.lasting = plan.word_count;
    let words = Graph::from_edges(liveness.call_count(), &plan.share_words(&lives));

    let (rewritten, slot, calls) = rewrite::rewrite(source, &flow, &plan, layout);
    *function = rewritten;
    Ok(Some(Roots { slot, lasting: plan.lasting, calls, words }))
}

/// How a value gets across a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// It crosses none, or no collector changes it.
    Anywhere,
    Word(u32),
    OffsetFrom(Value),
}

struct Plan {
    homes: Vec<Home>,
    word_count: u32,
    lasting: u32,
}

impl Plan {
    fn add_word(&mut self) -> u32 {
        self.word_count += 1;
        self.word_count - 1
    }

    /// Keeps a base alive for as long as each pointer that is derived from it and crosses a call.
    fn tie_derived_to_bases(
        &mut self,
        function: &Function,
        kinds: &[Kind],
        liveness: &mut Liveness<'_>,
    ) -> Result<(), Error> {
        for value in liveness.tracked().into_iter().filter(|value| kinds[value.index()] != Kind::Root) {
            let Some(life) = liveness.across_calls(value)? else { continue };
            let Kind::Derived(base) = kinds[value.index()] else {
                let what = match function.ty(value).is_vector() {
                    true => "a vector of references",
                    false => "a pointer that is not derived from the same reference on every path",
                };
                let cause = format!("{what} is live across a `call`, where a collector could not update it");
                return Err(liveness.error_at(life.calls[0], cause));
            };
            self.homes[value.index()] = Home::OffsetFrom(base);
            liveness.extend(base, value);
        }
        Ok(())
    }

    /// Gives one word to references whose lives do not overlap. Gives each call with each word that is live there.
    fn share_words(&mut self, lives: &[Life]) -> Vec<(u32, u32)> {
        let mut roots = Vec::new();
        let mut taken_until = BinaryHeap::new();
        for life in lives {
            let word = match taken_until.peek() {
                Some(&Reverse((end, word))) if end < life.start => {
                    taken_until.pop();
                    word
                }
                _ => self.add_word(),
            };
            taken_until.push(Reverse((life.end, word)));
            self.homes[life.value.index()] = Home::Word(word);
            roots.extend(life.calls.iter().map(|&call| (call, word)));
        }
        roots
    }
}
