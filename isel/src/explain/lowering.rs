//! Which built nodes each lowered node came from, and through which rules.

use std::iter;

use cranelift_entity::EntityRef;

use super::graph::{Graph, Vertex};
use super::{Link, Passed, Rule, Site};
use crate::dag::{Node, NodeId};
use crate::lower::trace::{Operation, Step, Treatment};

/// A node that has been absorbed by its users is said to be part of at most so many nodes.
const MOST_HEIRS: usize = 8;

impl Passed<'_> {
    pub(super) fn link_to_built(&self, lowered: &mut Graph, built: &mut Graph) {
        let mut heirs = self.heirs(lowered, built);
        self.explain_vanishings(built, &heirs);
        self.add_existing_heirs(lowered, built, &mut heirs);
        for (index, heirs) in heirs.iter_mut().enumerate() {
            heirs.sort();
            heirs.dedup();
            heirs.iter().for_each(|&heir| lowered.items[heir].from.push(index));
        }
        self.adopt_strays(lowered);
        for (item, &vertex) in lowered.items.iter_mut().zip(&lowered.vertices) {
            if let Vertex::Node(id) = vertex {
                item.rules = self.rules_behind(id);
            }
        }
    }

    /// For each built item, the lowered ones that were made for it.
    fn heirs(&self, lowered: &Graph, built: &Graph) -> Vec<Vec<usize>> {
        let mut heirs = vec![Vec::new(); built.items.len()];
        for (index, &vertex) in lowered.vertices.iter().enumerate() {
            let source = match vertex {
                Vertex::Node(id) => {
                    self.lowering.maker(id).and_then(|step| self.lowering.steps[step].built).map(Vertex::Node)
                }
                jump @ Vertex::Jump(_) => Some(jump),
            };
            if let Some(source) = source.and_then(|source| built.index(source)) {
                heirs[source].push(index);
            }
        }
        heirs
    }

    /// No lowered node can tell of the rules that left nothing of a built one, so that node does.
    fn explain_vanishings(&self, built: &mut Graph, heirs: &[Vec<usize>]) {
        let steps = &self.lowering.steps;
        for (index, step) in steps.iter().enumerate() {
            if let Some(item) = step.built.and_then(|id| built.index_of_node(id))
                && heirs[item].is_empty()
            {
                let first_child = steps.get(index + 1).filter(|next| next.parent == Some(index));
                built.items[item].rules.extend(self.rule(step, first_child));
            }
        }
    }

    /// Adds the nodes that were there already and serve a built one, or else those that have absorbed it.
    fn add_existing_heirs(&self, lowered: &Graph, built: &Graph, heirs: &mut [Vec<usize>]) {
        let mut of_users = vec![Vec::new(); heirs.len()];
        for (index, &vertex) in built.vertices.iter().enumerate().rev() {
            if let Vertex::Node(id) = vertex
                && let Some(image) = self.images[id.index()].expand()
            {
                self.visit_parts(image, &mut |part| heirs[index].extend(lowered.index_of_node(part)));
                if heirs[index].is_empty() && !self.lowered[image].is_leaf() {
                    heirs[index] = std::mem::take(&mut of_users[index]);
                }
            }
            for &(input, link) in &built.items[index].detail.inputs {
                if link == Link::Operand && of_users[input].len() < MOST_HEIRS {
                    of_users[input].extend(heirs[index].last());
                }
            }
        }
    }

    /// What was made for no built node, as on entry or to step a pointer, goes with its last user.
    fn adopt_strays(&self, lowered: &mut Graph) {
        for (user, &vertex) in lowered.vertices.iter().enumerate().rev() {
            let is_result = matches!(vertex, Vertex::Node(id) if self.lowered[id] == Node::Result);
            for (input, link) in lowered.items[user].detail.inputs.clone() {
                if (link == Link::Operand || is_result) && lowered.items[input].from.is_empty() {
                    lowered.items[input].from = lowered.items[user].from.clone();
                }
            }
        }
    }

    /// Visits the nodes that hold a value.
    fn visit_parts(&self, id: NodeId, visit: &mut dyn FnMut(NodeId)) {
        match self.lowered[id] {
            Node::Pair { .. } | Node::Lanes { .. } | Node::Mask { .. } => {
                self.lowered.visit_operands(id, |part| self.visit_parts(part, visit))
            }
            _ => visit(id),
        }
    }

    fn rules_behind(&self, id: NodeId) -> Vec<Rule> {
        let steps = &self.lowering.steps;
        let path = iter::successors(self.lowering.maker(id), |&step| steps[step].parent);
        let mut path: Vec<_> = path.map(|step| &steps[step]).collect();
        path.reverse();
        let Some(first) = path.first() else { return Vec::new() };
        let subject =
            first.built.map(|id| self.printer.operation(self.built, self.built[id], self.built.ty(id)));
        let subject = subject.unwrap_or_default();
        let outermost = Site::of_rule(first.site).map(|site| Rule {
            action: "lower",
            subject: subject.clone(),
            site: Some(site),
        });
        let inner = path.array_windows().filter_map(|[step, child]| self.rule(step, Some(child)));
        let rules: Vec<_> = outermost.into_iter().chain(inner).collect();
        if rules.is_empty() { vec![Rule { action: "legal", subject, site: None }] } else { rules }
    }

    /// The rule that a step applied, which is where its child was asked for.
    fn rule(&self, step: &Step, child: Option<&Step>) -> Option<Rule> {
        let action = match step.treatment {
            Treatment::Legal => return None,
            Treatment::Types => "legalise types",
            Treatment::Combine => "combine",
            Treatment::Promote => "promote",
            Treatment::Custom => "custom",
            Treatment::Expand => "expand",
            Treatment::LibCall => "library call",
            Treatment::Call => "call",
        };
        let mut subject = match step.operation? {
            Operation::Node(node, ty) => format!("{ty} {}", self.printer.operation(self.lowered, node, ty)),
            Operation::Call(routine) => format!("@{}", routine.name()),
        };
        subject
            .extend(step.result.map(|result| format!(" → {}", self.printer.operand(self.lowered, result))));
        Some(Rule { action, subject, site: child.and_then(|child| Site::of_rule(child.site)) })
    }
}
