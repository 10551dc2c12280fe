//! Finds functions that only refer to each other, by trial deletion.
//!
//! The search covers what the suspects reach, short of anything that has a handle. Whatever has more references
//! than were found is held from outside, and so is all that it reaches. References between the things searched
//! change only under the lock that the caller holds.

use std::mem;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::Garbage;
use crate::callable::{Callable, Kind};
use crate::instance::Instance;

pub enum Suspect {
    Function(Weak<Callable>),
    Instance(Weak<Instance>),
}

pub enum Object {
    Function(Arc<Callable>),
    Instance(Arc<Instance>),
}

struct Node {
    object: Object,
    /// With the one that this has itself.
    known_references: usize,
    targets: Vec<usize>,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    by_address: FxHashMap<usize, usize>,
    steps: usize,
}

/// Cuts the cycles that nothing holds, and gives the steps that the search took.
pub fn break_up(suspects: Vec<Suspect>, garbage: &mut Garbage) -> usize {
    let mut graph = Graph::default();
    for suspect in suspects {
        let object = match suspect {
            Suspect::Function(function) => function.upgrade().map(Object::Function),
            Suspect::Instance(instance) => instance.upgrade().map(Object::Instance),
        };
        object.map(|object| graph.index_of(object));
    }
    graph.explore();
    let is_live = graph.find_live();
    for (Node { object, .. }, is_live) in graph.nodes.into_iter().zip(is_live) {
        if let (Object::Function(function), false) = (&object, is_live) {
            cut(function, garbage);
        }
        garbage.searched.push(object);
    }
    graph.steps
}

/// Every cycle passes through a slot or through data. A destructor that runs later finds the slot empty.
fn cut(function: &Callable, garbage: &mut Garbage) {
    garbage.functions.extend(function.take_pointees());
    if let Kind::Declared = function.kind {
        function.slot.set(None);
        garbage.bodies.push(mem::take(&mut *function.body.lock()));
    }
}

impl Graph {
    fn index_of(&mut self, object: Object) -> usize {
        *self.by_address.entry(object.address()).or_insert_with(|| {
            self.nodes.push(Node { object, known_references: 1, targets: Vec::new() });
            self.nodes.len() - 1
        })
    }

    fn explore(&mut self) {
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            for target in node.object.targets() {
                let target = self.index_of(target);
                self.nodes[target].known_references += 1;
                self.nodes[next].targets.push(target);
            }
            self.steps += 1 + self.nodes[next].targets.len();
            next += 1;
        }
    }

    fn find_live(&self) -> Vec<bool> {
        let is_held = |node: &Node| node.object.is_held() || node.object.references() > node.known_references;
        let mut is_live: Vec<_> = self.nodes.iter().map(is_held).collect();
        let mut waiting: Vec<_> = (0..self.nodes.len()).filter(|&index| is_live[index]).collect();
        while let Some(index) = waiting.pop() {
            let targets = self.nodes[index].targets.iter();
            waiting.extend(targets.filter(|&&target| !mem::replace(&mut is_live[target], true)));
        }
        is_live
    }
}

impl Object {
    fn targets(&self) -> Vec<Object> {
        match self {
            _ if self.is_held() => Vec::new(),
            Object::Instance(instance) => instance.callees.iter().cloned().map(Object::Function).collect(),
            Object::Function(function) => {
                let instance = function.body.lock().instance().cloned().map(Object::Instance);
                function.pointees().into_iter().map(Object::Function).chain(instance).collect()
            }
        }
    }

    fn is_held(&self) -> bool {
        matches!(self, Object::Function(function) if function.is_held())
    }

    fn references(&self) -> usize {
        match self {
            Object::Function(function) => Arc::strong_count(function),
            Object::Instance(instance) => Arc::strong_count(instance),
        }
    }

    fn address(&self) -> usize {
        match self {
            Object::Function(function) => Arc::as_ptr(function).addr(),
            Object::Instance(instance) => Arc::as_ptr(instance).addr(),
        }
    }
}
