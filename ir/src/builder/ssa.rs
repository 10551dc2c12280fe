//! Turns a finished function's variables into SSA values.
//!
//! Each `get` has left a placeholder. We plan a merge wherever different `set`s may meet, which is their
//! iterated dominance frontier. One walk down the dominator tree then learns what each placeholder stands
//! for and what each edge brings to each merge. Only the merges that a `get` depends on become block
//! parameters. A variable that is never changed after its first `set` therefore costs nothing, however
//! many blocks it lives through.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::frontier::Frontiers;
use super::{Variable, bits_constant};
use crate::graph::{Dominators, Graph};
use crate::{Block, Function, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MentionKind {
    Get,
    Set,
}

/// A `get` with its placeholder, or a `set` with its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    pub kind: MentionKind,
    pub variable: Variable,
    pub value: Value,
    pub block: Block,
}

/// What a variable holds at some point.
#[derive(Clone, Copy, Debug)]
enum Content {
    Zero,
    Value(Value),
    Merge(usize),
}

/// A block parameter that a variable may need.
struct Merge {
    variable: Variable,
    block: Block,
    /// What each reachable predecessor brings, in preorder, with that block's number.
    inputs: Vec<(u32, Content)>,
    param: Option<Value>,
}

struct Resolver<'a> {
    function: &'a mut Function,
    types: &'a PrimaryMap<Variable, Type>,
    successors: Graph,
    dominators: Dominators,
    /// The reachable blocks in a preorder of the dominator tree. A block's number is its index here.
    preorder: Vec<u32>,
    merges: Vec<Merge>,
    merges_in: Vec<Vec<usize>>,
    /// For each placeholder, its variable and what that held.
    reads: Vec<Option<(Variable, Content)>>,
    zeros: Vec<Option<Value>>,
}

/// The mentions in each block come in the order in which they were made.
pub(super) fn resolve(
    function: &mut Function,
    types: &PrimaryMap<Variable, Type>,
    mut mentions: Vec<Mention>,
) {
    let mut resolver = Resolver::new(function, types);
    let is_dead = |mention: &mut Mention| !resolver.dominators.search().is_reachable(mention.block.as_u32());
    for get in mentions.extract_if(.., is_dead).filter(|mention| mention.kind == MentionKind::Get) {
        resolver.reads[get.value.index()] = Some((get.variable, Content::Zero));
    }
    mentions.sort_by_key(|mention| resolver.number(mention.block));
    resolver.plan_merges(mentions.clone());
    resolver.trace_contents(&mentions);
    resolver.add_needed_params();
    resolver.add_edge_arguments();
    resolver.replace_placeholders();
}

impl<'a> Resolver<'a> {
    fn new(function: &'a mut Function, types: &'a PrimaryMap<Variable, Type>) -> Resolver<'a> {
        let mut successors = Graph::default();
        for block in function.blocks() {
            let edges = function.terminator(block).into_iter().flat_map(|inst| function.edges(inst));
            // An edge to the entry is for the verifier to report, and must not add to the signature.
            successors
                .push(edges.filter(|edge| edge.block != Function::ENTRY).map(|edge| edge.block.as_u32()));
        }
        let (mut predecessors, mut dominators) = (Graph::default(), Dominators::default());
        predecessors.reverse_of(&successors);
        dominators.compute(&successors, &predecessors);
        let mut preorder: Vec<u32> = dominators.search().reverse_postorder().collect();
        preorder.sort_unstable_by_key(|&block| dominators.subtree(block).start);
        Resolver {
            merges: Vec::new(),
            merges_in: vec![Vec::new(); function.block_count()],
            reads: vec![None; function.values.len()],
            zeros: vec![None; types.len()],
            function,
            types,
            successors,
            dominators,
            preorder,
        }
    }

    fn number(&self, block: Block) -> u32 {
        self.dominators.subtree(block.as_u32()).start
    }

    fn plan_merges(&mut self, mut mentions: Vec<Mention>) {
        let mut frontiers = Frontiers::new(&self.successors, &self.dominators, &self.preorder);
        mentions.sort_by_key(|mention| mention.variable);
        let mut variables: Vec<_> = mentions
            .chunk_by(|a, b| a.variable == b.variable)
            .filter(|mentions| mentions.iter().any(|mention| mention.kind == MentionKind::Get))
            .map(|mentions| (self.scope(mentions), mentions))
            .collect();
        // In this order, an edge that leaves one scope is of no use to any later one, and is found only once.
        variables.sort_by_key(|&(scope, _)| self.number(scope));
        for (scope, mentions) in variables {
            self.plan_variable(scope.as_u32(), mentions, &mut frontiers);
            frontiers.restore();
        }
    }

    fn plan_variable(&mut self, scope: u32, mentions: &[Mention], frontiers: &mut Frontiers) {
        let variable = mentions[0].variable;
        let sets = mentions.iter().filter(|mention| mention.kind == MentionKind::Set);
        let mut pending: Vec<u32> =
            sets.map(|set| set.block.as_u32()).filter(|&block| block != scope).collect();
        pending.dedup();
        while let Some(changer) = pending.pop() {
            frontiers.take(self.dominators.subtree(changer), |join| {
                let planned = &mut self.merges_in[join as usize];
                let is_new = planned.last().is_none_or(|&merge| self.merges[merge].variable != variable);
                let is_in_scope = join != scope && self.dominators.dominates(scope, join);
                if is_new && is_in_scope {
                    planned.push(self.merges.len());
                    let block = Block::from_u32(join);
                    self.merges.push(Merge { variable, block, inputs: Vec::new(), param: None });
                    pending.push(join);
                }
                is_in_scope
            });
        }
    }

    /// A block that sets the variable before any other mention can run. The variable is dead outside
    /// the blocks that this one dominates, so an inner loop's variable plans nothing in the outer loops.
    fn scope(&self, mentions: &[Mention]) -> Block {
        let (first, last) = (mentions[0], mentions[mentions.len() - 1]);
        let dominates_all = self.dominators.dominates(first.block.as_u32(), last.block.as_u32());
        if first.kind == MentionKind::Set && dominates_all { first.block } else { Function::ENTRY }
    }

    fn trace_contents(&mut self, mentions: &[Mention]) {
        let mut contents = vec![Content::Zero; self.types.len()];
        // Each change is undone on reaching the first block that its own does not dominate.
        let mut undo: Vec<(u32, Variable, Content)> = Vec::new();
        let mut mentions = mentions.iter().peekable();
        for (&block, number) in self.preorder.iter().zip(0..) {
            while let Some((_, variable, old)) = undo.pop_if(|(end, ..)| *end <= number) {
                contents[variable.index()] = old;
            }
            let end = self.dominators.subtree(block).end;
            let mut change = |contents: &mut [Content], variable: Variable, new| {
                undo.push((end, variable, std::mem::replace(&mut contents[variable.index()], new)));
            };
            for &merge in &self.merges_in[block as usize] {
                change(&mut contents, self.merges[merge].variable, Content::Merge(merge));
            }
            while let Some(&Mention { kind, variable, value, .. }) =
                mentions.next_if(|mention| mention.block.as_u32() == block)
            {
                match kind {
                    MentionKind::Get => {
                        self.reads[value.index()] = Some((variable, contents[variable.index()]))
                    }
                    MentionKind::Set => change(&mut contents, variable, self.content_of(value)),
                }
            }
            for &target in self.successors.targets(block) {
                for &merge in &self.merges_in[target as usize] {
                    let Merge { variable, inputs, .. } = &mut self.merges[merge];
                    inputs.push((number, contents[variable.index()]));
                }
            }
        }
    }

    /// Looks through a placeholder. One whose `get` does not dominate this use stays, for the verifier to find.
    fn content_of(&self, value: Value) -> Content {
        self.reads.get(value.index()).copied().flatten().map_or(Content::Value(value), |(_, content)| content)
    }

    fn add_needed_params(&mut self) {
        let mut needed = vec![false; self.merges.len()];
        let mut pending: Vec<Content> = self.reads.iter().flatten().map(|&(_, content)| content).collect();
        while let Some(content) = pending.pop() {
            if let Content::Merge(merge) = content
                && !std::mem::replace(&mut needed[merge], true)
            {
                pending.extend(self.merges[merge].inputs.iter().map(|&(_, input)| input));
            }
        }
        for planned in &mut self.merges_in {
            planned.retain(|&merge| needed[merge]);
            for &merge in planned.iter() {
                let Merge { variable, block, param, .. } = &mut self.merges[merge];
                *param = Some(self.function.add_param(*block, self.types[*variable]));
            }
        }
    }

    fn add_edge_arguments(&mut self) {
        let mut lists = Vec::new();
        for block in self.function.blocks() {
            let Some(terminator) = self.function.terminator(block) else { continue };
            let edges: Vec<_> = self.function.edges(terminator).collect();
            for edge in edges {
                let mut args = self.function.list(edge.args).to_vec();
                for index in 0..self.merges_in[edge.block.index()].len() {
                    let merge = &self.merges[self.merges_in[edge.block.index()][index]];
                    args.push(self.value_of(merge.variable, self.input_from(merge, block)));
                }
                // Edges may share a list, so none is extended in place.
                lists.push(self.function.add_list(&args));
            }
            let mut lists = lists.drain(..);
            self.function.visit_edges_mut(terminator, |edge, _| edge.args = lists.next().unwrap_or_default());
        }
    }

    fn input_from(&self, merge: &Merge, predecessor: Block) -> Content {
        if !self.dominators.search().is_reachable(predecessor.as_u32()) {
            return Content::Zero;
        }
        let number = self.number(predecessor);
        merge.inputs[merge.inputs.partition_point(|&(source, _)| source < number)].1
    }

    fn replace_placeholders(&mut self) {
        let reads = std::mem::take(&mut self.reads);
        let images: Vec<Option<Value>> = reads
            .into_iter()
            .map(|read| read.map(|(variable, content)| self.value_of(variable, content)))
            .collect();
        self.function.replace_operands(|value| images.get(value.index()).copied().flatten().unwrap_or(value));
    }

    fn value_of(&mut self, variable: Variable, content: Content) -> Value {
        match content {
            Content::Value(value) => value,
            Content::Merge(merge) => self.merges[merge].param.expect("a merge that is read has a parameter"),
            Content::Zero => *self.zeros[variable.index()]
                .get_or_insert_with(|| bits_constant(self.function, self.types[variable], 0)),
        }
    }
}
