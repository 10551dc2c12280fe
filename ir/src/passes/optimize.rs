//! Runs the clean-ups over a module. Callees go first, so that what is inlined is already clean.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::constants::direct_callee;
use super::flow::Flow;
use super::inline::{Callee, inline_calls};
use super::numbering::{Numbering, functions_with_blocks_in_data};
use super::promote::promote_slots;
use super::simplify::simplify;
use super::sweep::sweep;
use crate::graph::{DepthFirst, Graph};
use crate::{Constant, DataLayout, Function, Module, Symbol, ValueDef};

/// Inlining a call, or promoting a slot that held an address, can free other slots. This is how often we look.
const MAX_ROUNDS: usize = 3;

/// Inlines small and marked functions, promotes slots to values, folds constants, and removes redundant loads
/// and dead code. The result suits only targets with this layout.
pub fn optimize(module: &mut Module, layout: DataLayout, is_marked: impl Fn(Symbol) -> bool) {
    let (calls, labelled) = (CallGraph::of(module), functions_with_blocks_in_data(module));
    let mut callees = FxHashMap::default();
    for symbol in calls.callees_first {
        let Some(mut function) = module.body_mut(symbol).map(std::mem::take) else { continue };
        let numbering = Numbering::of(&function, labelled.contains(&symbol));
        clean(&mut function, module, &callees, layout, numbering);
        *module.body_mut(symbol).expect("the function is defined") = function;
        if calls.is_called[symbol.index()] {
            callees
                .extend(Callee::of(module, symbol, layout, is_marked(symbol)).map(|callee| (symbol, callee)));
        }
    }
}

fn clean(
    function: &mut Function,
    module: &Module,
    callees: &FxHashMap<Symbol, Callee>,
    layout: DataLayout,
    numbering: Numbering,
) {
    resolve_sizes(function, layout);
    // Promotion comes first, since it leaves the other passes much less to read.
    let mut flow = Flow::of(function);
    promote_slots(function, &flow, layout);
    if inline_calls(function, layout, |symbol| callees.get(&symbol)) {
        flow = Flow::of(function);
    }
    for rounds_left in (0..MAX_ROUNDS).rev() {
        simplify(function, &flow, module, layout);
        sweep(function, numbering);
        if rounds_left == 0 || function.slots.is_empty() {
            break;
        }
        flow = Flow::of(function);
        if !promote_slots(function, &flow, layout) {
            break;
        }
    }
}

fn resolve_sizes(function: &mut Function, layout: DataLayout) {
    for value in function.values.values_mut() {
        if let ValueDef::Constant(Constant::SizeOf(ty)) = value.def {
            value.def = ValueDef::Constant(Constant::Bits(layout.size_of(ty).into()));
        }
    }
}

struct CallGraph {
    /// Every symbol, each after those that it calls, unless they also lead back to it.
    callees_first: Vec<Symbol>,
    is_called: Vec<bool>,
}

impl CallGraph {
    fn of(module: &Module) -> CallGraph {
        // Node 0 is the entry of the search, and leads to all the others.
        let node = |symbol: Symbol| symbol.as_u32() + 1;
        let (mut graph, mut is_called) = (Graph::default(), vec![false; module.symbols.len()]);
        graph.push(module.symbols.keys().map(node));
        for caller in module.symbols.keys() {
            let body = module.definition(caller).map(|definition| definition.body).into_iter();
            let calls = body
                .flat_map(|body| body.all_insts().filter_map(|inst| direct_callee(body, body.inst(inst))));
            graph.push(
                calls.inspect(|(callee, _)| is_called[callee.index()] = true).map(|(callee, _)| node(callee)),
            );
        }
        let mut search = DepthFirst::default();
        search.compute(&graph);
        let symbols = search.reverse_postorder().rev().filter_map(|node| node.checked_sub(1));
        CallGraph { callees_first: symbols.map(Symbol::from_u32).collect(), is_called }
    }
}
