//! Tells references from the pointers that are derived from them, and finds each one's base.

use cranelift_entity::EntityRef;

use crate::graph::Graph;
use crate::passes::flow::Flow;
use crate::{ConvertOp, Function, InstData, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// No collection changes it.
    Fixed,
    /// A reference that a collector can be shown.
    Root,
    /// Some distance from this root, whose definition dominates it.
    Derived(Value),
    /// It moves, but we cannot say with what.
    Lost,
}

/// The kind of each value.
pub(super) fn classify(function: &Function, flow: &Flow) -> Vec<Kind> {
    let kind_by_type = |value| match function.ty(value) {
        ty if ty.element() != Type::REFERENCE || function.constant(value).is_some() => Kind::Fixed,
        ty if ty.is_vector() => Kind::Lost,
        _ => Kind::Root,
    };
    let mut kinds: Vec<Kind> = function.values.keys().map(kind_by_type).collect();
    let links = Links::of(function, flow);
    let users = Graph::from_edges(kinds.len(), &links.pairs);
    let users = |value: Value| users.targets(value.as_u32()).iter().map(|&user| Value::from_u32(user));

    // A step from a reference is derived, and so is all that such a value may flow into.
    let mut is_derived = vec![false; kinds.len()];
    let from_reference = links.steps.iter().filter(|(from, _)| kinds[from.index()] != Kind::Fixed);
    let mut pending: Vec<Value> = from_reference.map(|&(_, to)| to).collect();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_derived[value.index()], true) {
            pending.extend(users(value));
        }
    }

    // Each of those learns its base from its inputs, and is lost once two of them disagree.
    let mut is_known = vec![false; kinds.len()];
    pending.extend(function.values.keys().filter(|value| !is_derived[value.index()]));
    while let Some(input) = pending.pop() {
        let brought = match kinds[input.index()] {
            Kind::Root => Kind::Derived(input),
            Kind::Derived(base) => Kind::Derived(base),
            Kind::Fixed | Kind::Lost => Kind::Lost,
        };
        for user in users(input).filter(|user| is_derived[user.index()]) {
            let (old, was_known) =
                (kinds[user.index()], std::mem::replace(&mut is_known[user.index()], true));
            let is_lost = function.ty(user).is_vector() || was_known && old != brought;
            kinds[user.index()] = if is_lost { Kind::Lost } else { brought };
            if !was_known || kinds[user.index()] != old {
                pending.push(user);
            }
        }
    }
    kinds
}

/// The ways in which one pointer becomes another.
#[derive(Default)]
struct Links {
    /// Every input with its user.
    pairs: Vec<(u32, u32)>,
    /// Those of them where the user is another address or has another type.
    steps: Vec<(Value, Value)>,
}

impl Links {
    fn of(function: &Function, flow: &Flow) -> Links {
        use InstData::*;
        let mut links = Links::default();
        flow.visit_arguments(function, |param, arg| links.add(function, arg, param));
        for inst in flow.insts(function) {
            match *function.inst(inst) {
                PointerAdd { base: from, .. } | Convert { op: ConvertOp::CastSpace, operand: from } => {
                    links.add(function, from, function.result(inst));
                    links.steps.push((from, function.result(inst)));
                }
                Select { .. } | Splat { .. } | ExtractLane { .. } | InsertLane { .. } | Shuffle { .. } => {
                    function.visit_operands(inst, |from| links.add(function, from, function.result(inst)));
                }
                _ => {}
            }
        }
        links
    }

    fn add(&mut self, function: &Function, from: Value, to: Value) {
        if function.ty(from).is_pointer() {
            self.pairs.push((from.as_u32(), to.as_u32()));
        }
    }
}
