//! Shows a graph as text or as Graphviz.

use std::fmt::{self, Write};

use sedge_ir::{Access, Module, Type};

use super::{Base, Dag, Node, NodeId};
use crate::cfg::Cfg;
use crate::mir::{BlockId, PReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DagFormat {
    Text,
    Graphviz,
}

/// One function's graphs, each with the name of its stage.
pub struct DagPrinter<'a> {
    pub format: DagFormat,
    pub module: &'a Module,
    pub function: &'a str,
    pub cfg: &'a Cfg,
    pub stages: [(&'static str, &'a Dag); 2],
    pub register_name: fn(PReg) -> String,
}

impl fmt::Display for DagPrinter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            DagFormat::Text => self.stages.iter().try_for_each(|&(stage, dag)| self.text(f, stage, dag)),
            DagFormat::Graphviz => {
                writeln!(f, "digraph {} {{", Quoted(self.function))?;
                writeln!(f, "  rankdir=BT; node [shape=box, fontname=monospace];")?;
                self.stages.iter().try_for_each(|&(stage, dag)| self.graphviz(f, stage, dag))?;
                writeln!(f, "}}")
            }
        }
    }
}

impl DagPrinter<'_> {
    fn text(&self, f: &mut fmt::Formatter<'_>, stage: &str, dag: &Dag) -> fmt::Result {
        writeln!(f, "@{} {stage}:", self.function.escape_debug())?;
        for block in self.cfg.blocks() {
            writeln!(f, "  block{block}:")?;
            for id in shown_nodes(dag, block) {
                writeln!(f, "    {}{}", self.label(dag, id), links_text(dag, id))?;
            }
            if let Some(successors) = self.successors(dag, block) {
                writeln!(f, "    {successors}")?;
            }
        }
        writeln!(f)
    }

    fn graphviz(&self, f: &mut fmt::Formatter<'_>, stage: &str, dag: &Dag) -> fmt::Result {
        writeln!(f, "  subgraph cluster_{stage} {{\n    label={stage};")?;
        for block in self.cfg.blocks() {
            let title = format!("block{block} {}", self.successors(dag, block).unwrap_or_default());
            writeln!(f, "    subgraph cluster_{stage}_{block} {{\n      label={};", Quoted(&title))?;
            for id in shown_nodes(dag, block) {
                let style = if matches!(dag[id], Node::Target(_)) { ", style=filled" } else { "" };
                writeln!(f, "      {stage}_{id} [label={}{style}];", Quoted(&self.label(dag, id)))?;
            }
            writeln!(f, "    }}")?;
        }
        for id in self.cfg.blocks().flat_map(|block| shown_nodes(dag, block)) {
            for operand in operands(dag, id).into_iter().filter(|&operand| !dag[operand].is_leaf()) {
                writeln!(f, "    {stage}_{id} -> {stage}_{operand};")?;
            }
            let style = if dag.is_glued(id) { "color=red, style=bold" } else { "color=blue, style=dashed" };
            for link in links(dag, id) {
                writeln!(f, "    {stage}_{id} -> {stage}_{link} [{style}];")?;
            }
        }
        writeln!(f, "  }}")
    }

    pub fn successors(&self, dag: &Dag, block: BlockId) -> Option<String> {
        let targets: Vec<_> =
            self.cfg.successors.targets(block).iter().map(|to| format!("block{to}")).collect();
        let args = match dag.list(dag.blocks[block as usize].args) {
            [] => String::new(),
            args => format!("({})", self.operand_list(dag, args)),
        };
        (!targets.is_empty()).then(|| format!("-> {}{args}", targets.join(", ")))
    }

    fn label(&self, dag: &Dag, id: NodeId) -> String {
        let ty = if dag.ty(id) == Type::UNIT { String::new() } else { format!(": {}", dag.ty(id)) };
        format!("{id}{ty} = {}", self.operation(dag, dag[id], dag.ty(id)))
    }

    /// A node with its operands. It need not be in the graph.
    pub fn operation(&self, dag: &Dag, node: Node, ty: Type) -> String {
        let mut operands = Vec::new();
        dag.visit_operands_of(&node, |operand| operands.push(operand));
        format!("{} {}", self.name(dag, node, ty), self.operand_list(dag, &operands)).trim_end().to_owned()
    }

    pub fn operand(&self, dag: &Dag, id: NodeId) -> String {
        if dag[id].is_leaf() { self.name(dag, dag[id], dag.ty(id)) } else { id.to_string() }
    }

    fn operand_list(&self, dag: &Dag, operands: &[NodeId]) -> String {
        operands.iter().map(|&id| self.operand(dag, id)).collect::<Vec<_>>().join(", ")
    }

    fn name(&self, dag: &Dag, node: Node, ty: Type) -> String {
        match node {
            Node::Constant(bits) if ty.is_float() => format!("{bits:#x}"),
            Node::Constant(bits) => super::sign_extend(bits, ty.bits().max(2)).to_string(),
            Node::Literal(literal) => format!("{:#034x}", dag.literals[literal]),
            Node::Address { base, offset: 0 } => self.base(base),
            Node::Address { base, offset } => format!("{}{offset:+}", self.base(base)),
            Node::Param(index) => format!("param {index}"),
            Node::Unary { op, .. } => op.to_string(),
            Node::Binary { op, .. } => op.to_string(),
            Node::Ternary { op, .. } => op.to_string(),
            Node::Overflows { op, .. } => op.to_string(),
            Node::Convert { op, .. } => op.to_string(),
            Node::Bulk { op, .. } => op.to_string(),
            Node::IntCompare { cond, .. } => format!("icmp {cond}"),
            Node::FloatCompare { cond, .. } => format!("fcmp {cond}"),
            Node::SignExtendFrom { bits, .. } => format!("sign_extend_from i{bits}"),
            Node::CastSpace { space, to_generic: true, .. } => format!("from_space {space}"),
            Node::CastSpace { space, .. } => format!("to_space {space}"),
            Node::Reduce { op, .. } => format!("reduce {op}"),
            Node::Shuffle { order, .. } => {
                let lane = |lane: &Option<u16>| lane.map_or("_".to_owned(), |lane| lane.to_string());
                format!("shuffle [{}]", dag.lane_orders[order].iter().map(lane).collect::<Vec<_>>().join(" "))
            }
            Node::Target(node) => node.to_string(),
            Node::Load { narrow, access, .. } => access_name("load", narrow, access),
            Node::Store { narrow, access, .. } => access_name("store", narrow, access),
            Node::AtomicUpdate { op, ordering, .. } => format!("atomic {op} {ordering}"),
            Node::CopyToReg { reg, .. } => format!("copy_to_reg {}", (self.register_name)(reg)),
            Node::CopyFromReg { reg } => format!("copy_from_reg {}", (self.register_name)(reg)),
            Node::TrapIf { code, .. } => format!("trap_if {code:?}"),
            Node::LoopStart { level, repeat, .. } => format!("loop_start level{level} block{repeat}"),
            Node::LoopBranch { level, repeat } => format!("loop_branch level{level} block{repeat}"),
            Node::CallStart { bytes: 0 } | Node::CallEnd { bytes: 0 } => variant_name(&node),
            Node::CallStart { bytes } => format!("call_start {bytes}"),
            Node::CallEnd { bytes } => format!("call_end {bytes}"),
            Node::Trap { code } => format!("trap {code:?}"),
            node => variant_name(&node),
        }
    }

    fn base(&self, base: Base) -> String {
        match base {
            Base::Defined(symbol) | Base::Imported(symbol) => {
                format!("@{}", self.module.symbols[symbol].name.escape_debug())
            }
            Base::Library(routine) => format!("@{}", routine.c_name().expect("C has it")),
            Base::Routine(routine) => format!("@{}", routine.name()),
            Base::Slot(slot) => slot.to_string(),
            Base::IncomingArguments => "incoming".to_owned(),
            Base::OutgoingArguments => "outgoing".to_owned(),
            Base::Label(block) => format!("label{}", block.as_u32()),
            Base::Code(block) => format!("block{block}"),
        }
    }
}

/// The name of an enum's variant in snake case.
pub fn variant_name(value: &impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn access_name(verb: &str, narrow: Option<u8>, access: Access) -> String {
    let width = narrow.map(|bytes| format!(".i{}", bytes * 8)).unwrap_or_default();
    let volatile = if access.volatile { " volatile" } else { "" };
    let ordering = access.ordering.map(|ordering| format!(" {ordering}")).unwrap_or_default();
    format!("{verb}{width}{volatile}{ordering} align{}", access.align.bytes())
}

/// A block's parameters and live nodes, with the token factors that they follow, and its exit last.
pub fn shown_nodes(dag: &Dag, block: BlockId) -> Vec<NodeId> {
    let mut nodes = dag.list(dag.blocks[block as usize].params).to_vec();
    for &id in dag.scheduled(block) {
        nodes.extend(dag.chain(id).filter(|&chain| matches!(dag[chain], Node::TokenFactor { .. })));
        nodes.push(id);
    }
    nodes.sort_by_key(|&id| Some(id) == dag.exit(block));
    nodes
}

pub fn operands(dag: &Dag, id: NodeId) -> Vec<NodeId> {
    let mut operands = Vec::new();
    dag.visit_operands(id, |operand| operands.push(operand));
    operands
}

/// The effects that a node follows. A dead read gives way to the write before it.
pub fn links(dag: &Dag, id: NodeId) -> Vec<NodeId> {
    let mut links = match dag[id] {
        Node::TokenFactor { reads } => dag.list(reads).to_vec(),
        _ => Vec::from_iter(dag.chain(id)),
    };
    links.retain(|&link| dag.is_live(link) || matches!(dag[link], Node::TokenFactor { .. }));
    if links.is_empty() { Vec::from_iter(dag.write_before(id)) } else { links }
}

fn links_text(dag: &Dag, id: NodeId) -> String {
    let links: Vec<_> = links(dag, id).iter().map(NodeId::to_string).collect();
    let kind = if dag.is_glued(id) { "glue" } else { "chain" };
    if links.is_empty() { String::new() } else { format!("  [{kind} {}]", links.join(", ")) }
}

/// A Graphviz string that shows its text literally.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(f, "\\{letter}")?,
                '&' => f.write_str("&amp;")?,
                _ if letter.is_control() => write!(f, "\\{}", letter.escape_debug())?,
                _ => f.write_char(letter)?,
            }
        }
        f.write_char('"')
    }
}
