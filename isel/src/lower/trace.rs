//! Records how lowering made each node, when a function is being explained.
//!
//! Each use of [`Lowerer::emit`] is a step, and those that its rewrite makes are the step's children. The builders
//! pass on their caller's place in the source, so a child knows which rule asked for it, and no rule has to name itself.

#![cfg_attr(not(feature = "explain"), allow(dead_code))]

use std::panic::Location;

use sedge_ir::Type;

use super::{Lowerer, Val};
use crate::Routine;
use crate::dag::{Dag, Node, NodeId};

#[derive(Default)]
pub struct Trace {
    /// Each comes after its parent.
    pub steps: Vec<Step>,
    /// For each lowered node up to the last step's, the step that added it.
    makers: Vec<Option<usize>>,
    /// The step that adds the nodes after those.
    maker: Option<usize>,
    /// The innermost step that has not ended.
    open: Option<usize>,
    built: Option<NodeId>,
}

pub struct Step {
    pub parent: Option<usize>,
    /// The node that was being lowered.
    pub built: Option<NodeId>,
    /// Where it was asked for.
    pub site: &'static Location<'static>,
    /// One that only adds a node as it stands has none.
    pub operation: Option<Operation>,
    pub treatment: Treatment,
    pub result: Option<NodeId>,
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// With the type that decides how it is carried out.
    Node(Node, Type),
    Call(Routine),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Legal,
    /// Its types are not legal.
    Types,
    Combine,
    Promote,
    Custom,
    Expand,
    LibCall,
    /// By the calling convention.
    Call,
}

impl Trace {
    pub fn maker(&self, lowered: NodeId) -> Option<usize> {
        self.makers.get(lowered.as_u32() as usize).copied().unwrap_or(self.maker)
    }

    fn hand_over(&mut self, dag: &Dag, maker: Option<usize>) {
        self.makers.resize(dag.node_count(), self.maker);
        self.maker = maker;
    }

    #[cold]
    fn enter(&mut self, dag: &Dag, built: Option<NodeId>) {
        self.hand_over(dag, None);
        self.built = built;
    }

    #[cold]
    #[track_caller]
    fn begin(&mut self, dag: &Dag, operation: Option<Operation>) {
        self.hand_over(dag, Some(self.steps.len()));
        let (parent, built, site) = (self.open, self.built, Location::caller());
        self.steps.push(Step { parent, built, site, operation, treatment: Treatment::Legal, result: None });
        if operation.is_some() {
            self.open = self.maker;
        }
    }

    #[cold]
    fn end(&mut self, treatment: Treatment, result: Option<NodeId>) {
        let step = &mut self.steps[self.open.expect("a step has begun")];
        (step.treatment, step.result, self.open) = (treatment, result, step.parent);
    }
}

impl Lowerer<'_> {
    #[inline]
    pub(super) fn trace_built(&mut self, built: Option<NodeId>) {
        if let Some(trace) = &mut self.context.trace {
            trace.enter(self.dag, built);
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn trace_addition(&mut self) {
        if let Some(trace) = &mut self.context.trace {
            trace.begin(self.dag, None);
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn begin_step(&mut self, operation: impl FnOnce() -> Operation) {
        if let Some(trace) = &mut self.context.trace {
            trace.begin(self.dag, Some(operation()));
        }
    }

    #[inline]
    pub(super) fn end_step(&mut self, treatment: Treatment, result: Option<Val>) {
        if let Some(trace) = &mut self.context.trace {
            trace.end(treatment, result.map(|value| value.node));
        }
    }
}
