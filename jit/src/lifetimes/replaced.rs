//! Code that calls no longer reach, but that a thread may still be in.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sedge_runtime::eras::{self, Census, Life};

use super::Garbage;
use crate::callable::Callable;
use crate::instance::Body;

/// Once so many bodies wait, threads are asked to search their stacks.
const PATIENCE: usize = 8;

#[derive(Default)]
pub struct Replaced {
    bodies: Vec<(Body, Life)>,
    /// Functions that a call may be using though nothing on its stack shows it, by their addresses.
    /// Each is kept until the calls from before an era have ended.
    functions: FxHashMap<usize, (Arc<Callable>, u64)>,
}

impl Replaced {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty() && self.functions.is_empty()
    }

    pub fn add(&mut self, body: Body, life: Life) {
        if !matches!(body, Body::None) {
            self.bodies.push((body, life));
        }
    }

    pub fn keep_for_calls(&mut self, function: Arc<Callable>) {
        let era = eras::present() + 1;
        self.functions.entry(Arc::as_ptr(&function).addr()).or_insert((function, era)).1 = era;
    }

    pub fn take_all(&mut self, garbage: &mut Garbage) {
        garbage.bodies.extend(self.bodies.drain(..).map(|(body, _)| body));
        garbage.functions.extend(self.functions.drain().map(|(_, (function, _))| function));
    }

    /// Gives how many things stay.
    pub fn take_unused(&mut self, is_thorough: bool, garbage: &mut Garbage) -> usize {
        if self.is_empty() {
            return 0;
        }
        let census = Census::take(is_thorough || self.bodies.len() >= PATIENCE);
        let ended = self.functions.extract_if(|_, &mut (_, era)| !census.has_call_from_before(era));
        garbage.functions.extend(ended.map(|(_, (function, _))| function));

        let is_unused = |(body, life): &mut (Body, Life)| !census.holds(life, &body.addresses());
        for (body, life) in self.bodies.extract_if(.., is_unused).collect::<Vec<_>>() {
            if let Some(instance) = body.instance()
                && instance.makes_tail_calls
                && census.has_call_from_before(life.end)
            {
                instance.callees.iter().cloned().for_each(|callee| self.keep_for_calls(callee));
            }
            garbage.bodies.push(body);
        }
        self.bodies.len() + self.functions.len()
    }
}
