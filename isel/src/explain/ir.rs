//! The lines of the IR, and which of them each built node came from.

use cranelift_entity::SecondaryMap;
use sedge_ir::text::print_function;
use sedge_ir::{Block, Function, Inst};

use super::graph::{Graph, Vertex};
use super::{IrLine, Item, Passed, Rule};
use crate::dag::Node;

#[derive(Default)]
pub struct Ir {
    pub items: Vec<Item<IrLine>>,
    headings: SecondaryMap<Block, usize>,
    insts: SecondaryMap<Inst, usize>,
}

impl Passed<'_> {
    /// The printer gives a line to each heading, slot and instruction, and the entry's heading is the function's.
    pub(super) fn ir(&self) -> Ir {
        let (function, text) = (self.definition.body, print_function(self.printer.module, self.definition));
        let (mut ir, mut lines) = (Ir::default(), text.split('\n'));
        let mut add = |items: &mut Vec<_>, block, text_offset| {
            let line = lines.next().expect("the printer has a line for it");
            items.push(Item::new(line.into(), block, IrLine { text_offset }));
            items.len() - 1
        };
        for block in function.blocks() {
            ir.headings[block] = add(&mut ir.items, block, None);
            if block == Function::ENTRY {
                function.slots.keys().for_each(|_| _ = add(&mut ir.items, block, None));
            }
            for &inst in function.insts(block) {
                ir.insts[inst] = add(&mut ir.items, block, Some(function.origin(inst).text_offset));
            }
        }
        ir
    }

    pub(super) fn link_to_ir(&self, built: &mut Graph, ir: &Ir, owners: &[Block]) {
        let function = self.definition.body;
        for (item, &vertex) in built.items.iter_mut().zip(&built.vertices) {
            let owner = owners[item.detail.dag_block as usize];
            let origin = match vertex {
                Vertex::Node(id) if matches!(self.built[id], Node::Param(_)) => None,
                Vertex::Node(id) => self.built.origin(id),
                Vertex::Jump(_) => function.terminator(owner),
            };
            item.from.push(origin.map_or(ir.headings[owner], |inst| ir.insts[inst]));
            let subject = origin.map_or("parameter", |inst| function.inst(inst).mnemonic());
            item.rules.push(Rule { action: "build", subject: subject.into(), site: None });
        }
    }
}
