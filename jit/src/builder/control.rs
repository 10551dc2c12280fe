//! Blocks, and the instructions that end them.

use sedge_ir::{self as ir, Constant, InstData, TrapCode};

use super::{Block, Builder, Edge, Operand, Operands, State, Value};
use crate::{TrapKind, Type};

/// Blocks and control flow.
impl Builder {
    /// A new, empty block.
    pub fn block(&self) -> Block {
        self.with(|s| Block { builder: s.id, block: s.ir.add_block() })
    }

    /// Several new blocks.
    pub fn blocks<const N: usize>(&self) -> [Block; N] {
        std::array::from_fn(|_| self.block())
    }

    /// Adds a parameter to a block. Each edge to it passes an argument, by [`Block::with`].
    pub fn block_param(&self, block: Block, ty: Type) -> Value {
        self.value(|s| match s.own_block(block) {
            ir::Function::ENTRY => s.mistake("the entry block has only the function's parameters"),
            block => s.ir.add_param(block, ty.0),
        })
    }

    /// Adds the instructions that follow to this block. Blocks may be filled in any order.
    pub fn enter(&self, block: Block) {
        self.with(|s| {
            let block = s.own_block(block);
            s.ir.enter(block);
        });
    }

    /// The block that instructions are being added to.
    pub fn current_block(&self) -> Block {
        self.with(|s| Block { builder: s.id, block: s.ir.current_block() })
    }

    /// Whether the current block has its last instruction.
    pub fn is_terminated(&self) -> bool {
        self.with(|s| s.ir.is_terminated())
    }

    /// Goes on in another block.
    pub fn jump(&self, edge: impl Into<Edge>) {
        let edge = edge.into();
        self.with(|s| {
            let edge = s.edge(&edge);
            s.ir.jump(edge);
        });
    }

    /// Goes one of two ways, by an `i1`.
    pub fn branch(&self, cond: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.hinted_branch(cond, [if_true.into(), if_false.into()], None);
    }

    /// The same, where the condition nearly always has the value `usually`.
    pub fn branch_likely(
        &self,
        cond: Value,
        usually: bool,
        if_true: impl Into<Edge>,
        if_false: impl Into<Edge>,
    ) {
        self.hinted_branch(cond, [if_true.into(), if_false.into()], Some(usually));
    }

    /// Takes the edge whose key is the value, or else the default. The keys are distinct constants.
    pub fn switch<K: Into<Operand>, E: Into<Edge>>(
        &self,
        value: Value,
        default: impl Into<Edge>,
        cases: impl IntoIterator<Item = (K, E)>,
    ) {
        let default = default.into();
        let cases: Vec<_> = cases.into_iter().map(|(key, edge)| (key.into(), edge.into())).collect();
        self.with(|s| {
            let (value, default) = (s.own(value), s.edge(&default));
            let ty = s.ir.ty(value);
            let cases: Vec<_> = cases.iter().map(|(key, edge)| (s.typed(*key, ty), s.edge(edge))).collect();
            s.ir.switch(value, default, cases);
        });
    }

    /// A pointer that [`jump_indirect`](Builder::jump_indirect) in this definition can go to.
    pub fn block_address(&self, block: Block) -> Value {
        self.value(|s| {
            let block = s.own_block(block);
            s.ir.constant(ir::Type::PTR, Constant::BlockAddress(block))
        })
    }

    /// Takes the edge to the block that has this address, which must be among the targets.
    pub fn jump_indirect(&self, address: Value, targets: impl IntoIterator<Item = impl Into<Edge>>) {
        let targets: Vec<Edge> = targets.into_iter().map(Into::into).collect();
        self.with(|s| {
            let address = s.own(address);
            let targets: Vec<_> = targets.iter().map(|edge| s.edge(edge)).collect();
            s.ir.indirect_jump(address, targets);
        });
    }

    /// Returns from the function.
    pub fn ret(&self, values: impl Operands) {
        let values = values.into_list();
        self.with(|s| {
            if s.planned.is_some() {
                return s.return_as_planned(&values);
            }
            let values = s.listed(&values, |s, index| Some(s.function.signature.0.results.get(index)?.ty));
            s.ir.ret(&values);
        });
    }

    /// Stops, so that the call which entered compiled code gives an error.
    pub fn trap(&self, kind: TrapKind) {
        self.with(|s| {
            let code = s.trap_code(kind);
            s.ir.trap(code);
        });
    }

    /// Traps if an `i1` is set, and otherwise goes on in the same block.
    pub fn trap_if(&self, cond: Value, kind: TrapKind) {
        self.with(|s| {
            let (cond, code) = (s.own(cond), s.trap_code(kind));
            s.ir.trap_if(cond, code);
        });
    }

    fn hinted_branch(&self, cond: Value, edges: [Edge; 2], likely: Option<bool>) {
        self.with(|s| {
            let (cond, [if_true, if_false]) = (s.own(cond), edges.map(|edge| s.edge(&edge)));
            s.ir.append(InstData::Branch { cond, if_true, if_false, likely }, &[]);
        });
    }
}

impl State {
    fn own_block(&mut self, block: Block) -> ir::Block {
        if block.builder == self.id {
            return block.block;
        }
        self.ir.fail("a block belongs to another builder");
        ir::Function::ENTRY
    }

    fn edge(&mut self, edge: &Edge) -> ir::Edge {
        let block = self.own_block(edge.block);
        let args =
            self.listed(&edge.args, |s, index| Some(s.ir.ty(*s.ir.function().params(block).get(index)?)));
        self.ir.edge(block, &args)
    }

    fn trap_code(&mut self, kind: TrapKind) -> TrapCode {
        kind.code().unwrap_or_else(|| {
            self.ir.fail("IR cannot raise a fault or an interrupt, or run out of budget, by a trap");
            TrapCode::Unreachable
        })
    }
}
