//! The nodes of a DAG that are worth showing, and the links between them.

use rustc_hash::FxHashMap;
use sedge_ir::{Block, Type};

use super::{DagNode, Item, Link, NodeKind, Passed};
use crate::dag::{self, Dag, Effect, Node, NodeId};
use crate::mir::BlockId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Vertex {
    Node(NodeId),
    /// Stands for the exit of a block that has none, and takes the arguments for its successor.
    Jump(BlockId),
}

pub struct Graph {
    pub items: Vec<Item<DagNode>>,
    /// One for each item.
    pub vertices: Vec<Vertex>,
    indices: FxHashMap<Vertex, usize>,
}

impl Graph {
    /// Leaves and dead nodes have none.
    pub fn index(&self, vertex: Vertex) -> Option<usize> {
        self.indices.get(&vertex).copied()
    }

    pub fn index_of_node(&self, id: NodeId) -> Option<usize> {
        self.index(Vertex::Node(id))
    }
}

impl Passed<'_> {
    pub(super) fn graph(&self, dag: &Dag, owners: &[Block]) -> Graph {
        let of_block = |block| {
            let jump = dag.exit(block).is_none().then_some(Vertex::Jump(block));
            dag::shown_nodes(dag, block).into_iter().map(Vertex::Node).chain(jump)
        };
        let vertices: Vec<_> = self.printer.cfg.blocks().flat_map(of_block).collect();
        let indices = vertices.iter().copied().zip(0..).collect();
        let mut graph = Graph { items: Vec::new(), vertices, indices };
        for &vertex in &graph.vertices {
            let (text, detail) = match vertex {
                Vertex::Node(id) => self.node(dag, id, &graph),
                Vertex::Jump(block) => self.jump(dag, block, &graph),
            };
            graph.items.push(Item::new(text, owners[detail.dag_block as usize], detail));
        }
        graph
    }

    fn node(&self, dag: &Dag, id: NodeId, graph: &Graph) -> (String, DagNode) {
        let (ty, dag_block) = (dag.ty(id), dag.block(id));
        let kind = match (dag[id], dag[id].effect()) {
            (Node::Target(_), _) => NodeKind::Target,
            (_, Effect::Exit) => NodeKind::Exit,
            (Node::TokenFactor { .. }, _) | (_, Effect::Read | Effect::Write) => NodeKind::Effect,
            (_, Effect::None) => NodeKind::Value,
        };
        let mut text = self.printer.operation(dag, dag[id], ty);
        if kind == NodeKind::Exit {
            text.extend(self.printer.successors(dag, dag_block).map(|successors| format!(" {successors}")));
        }
        let link = if dag.is_glued(id) { Link::Glue } else { Link::Chain };
        let mut inputs = inputs(graph, &dag::operands(dag, id), Link::Operand);
        inputs.extend(self::inputs(graph, &dag::links(dag, id), link));
        let name = if ty == Type::UNIT { id.to_string() } else { format!("{id}: {ty}") };
        (text, DagNode { name, kind, dag_block, inputs })
    }

    fn jump(&self, dag: &Dag, block: BlockId, graph: &Graph) -> (String, DagNode) {
        let ending = dag.blocks[block as usize];
        let mut inputs = inputs(graph, dag.list(ending.args), Link::Operand);
        inputs.extend(self::inputs(graph, ending.last_write.expand().as_slice(), Link::Chain));
        let text = self.printer.successors(dag, block).unwrap_or_default();
        (text, DagNode { name: String::new(), kind: NodeKind::Exit, dag_block: block, inputs })
    }
}

fn inputs(graph: &Graph, nodes: &[NodeId], link: Link) -> Vec<(usize, Link)> {
    let mut inputs: Vec<_> = nodes.iter().filter_map(|&id| Some((graph.index_of_node(id)?, link))).collect();
    inputs.sort();
    inputs.dedup();
    inputs
}
