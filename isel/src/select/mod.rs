//! The third pass: from the lowered DAG to a target's instructions.
//!
//! We go backwards, so each node is met after all of its users. A user either folds an operand into
//! its own instruction or asks for the operand's register. A node whose register nobody asked for
//! is skipped, so folding needs no bookkeeping, and a wrong guess about it costs only speed.

mod conditions;
mod constants;
mod context;
mod increments;
mod patterns;
mod polls;
mod requests;
mod table;
pub mod trace;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use sedge_ir::graph::refill;
use sedge_ir::{Function, Module, Type};
use smallvec::SmallVec;

use crate::JitOptions;
use crate::build::Outline;
use crate::dag::{Dag, Effect, KnownBits, Node, NodeId};
use crate::mir::{BlockId, InstShape, MachineBlock, MachineFunction, MachineInst, Operand, RegClass, VReg};
use constants::Constants;
pub use patterns::free_conversion;
pub use table::Tabled;
use trace::{Purpose, Trace};

/// A target's selection rules.
pub trait Select: Sized {
    type Inst: MachineInst;

    /// The class of the registers that hold conditions, if there is one. Truth values cross edges in them.
    const CONDITIONS: Option<RegClass> = None;

    /// Whether registers are so plentiful that a block makes each constant once, and a loop keeps many.
    /// On any target a block makes each vector once.
    const HAS_SPARE_REGISTERS: bool = false;

    fn class(ty: Type) -> RegClass;

    /// Gives a truth value in a register of the class [`Select::CONDITIONS`].
    fn condition(_selector: &mut Selector<'_, Self>, _id: NodeId) -> VReg {
        unreachable!("the target has no condition registers")
    }

    /// Emits a node that has an effect, or whose register has been asked for.
    fn select(selector: &mut Selector<'_, Self>, id: NodeId);

    /// One instruction that makes a leaf, reads no register and keeps the flags.
    fn constant(selector: &mut Selector<'_, Self>, leaf: NodeId, dst: VReg) -> Self::Inst;

    /// Whether a leaf is worth a register for the length of a loop.
    fn is_costly(dag: &Dag, leaf: NodeId) -> bool;

    /// The node whose register holds this one's value too, as for a truncation.
    fn alias(dag: &Dag, id: NodeId) -> Option<NodeId>;

    fn jump(target: BlockId) -> Self::Inst;

    /// What a run time has asked for. A target that has none need not say.
    fn options(&self) -> JitOptions {
        JitOptions::default()
    }

    /// A check for an interrupt, which keeps every register but the flags.
    fn poll(_position: u32) -> Self::Inst {
        unreachable!("the target does not poll")
    }
}

/// Memory that is kept from one function to the next.
#[derive(Default)]
pub struct SelectContext {
    /// The register that the users of each node have been given.
    vregs: Vec<PackedOption<VReg>>,
    /// Likewise, for the nodes that are wanted in a condition register.
    conditions: Vec<PackedOption<VReg>>,
    /// For a node, the later ones that its instruction must also make.
    delegated: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
    constants: Constants,
    polls: Vec<polls::BlockPolls>,
    /// `None` unless the function is being explained.
    pub trace: Option<Box<Trace>>,
}

/// A function as the second pass left it.
#[derive(Clone, Copy)]
pub struct Lowered<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub outline: &'a Outline,
    pub dag: &'a Dag,
    pub known: &'a [KnownBits],
}

pub struct Selector<'a, T: Select> {
    pub target: &'a T,
    pub dag: &'a Dag,
    /// The block that is being selected.
    pub block: BlockId,
    source: Lowered<'a>,
    out: &'a mut MachineFunction<T::Inst>,
    context: &'a mut SelectContext,
    /// The node that is being selected.
    current: NodeId,
    /// The last write before it.
    memory: Option<NodeId>,
}

impl SelectContext {
    /// Fills in all of `out` but its frame, which lowering has.
    pub fn select<T: Select>(&mut self, target: &T, source: Lowered<'_>, out: &mut MachineFunction<T::Inst>) {
        let cfg = &source.outline.cfg;
        refill(&mut self.vregs, source.dag.node_count(), None.into());
        if T::CONDITIONS.is_some() {
            refill(&mut self.conditions, source.dag.node_count(), None.into());
        }
        self.constants.clear(cfg.blocks().len());
        if target.options().polls {
            polls::plan(source, &mut self.polls);
        }
        start(out, source.outline);
        let mut selector = Selector {
            target,
            dag: source.dag,
            block: 0,
            source,
            out,
            context: self,
            memory: None,
            current: NodeId::new(0),
        };
        cfg.blocks().rev().for_each(|block| selector.select_block(block));
        assert!(self.delegated.is_empty(), "a rule has not made what was left to it");
        finish(out);
        out.body.is_traced = self.trace.is_some();
    }
}

fn start<I>(out: &mut MachineFunction<I>, outline: &Outline) {
    out.insts.clear();
    out.positions.clear();
    out.literals.clear();
    out.jump_tables.clear();
    out.block_addresses.clone_from(&outline.block_addresses);
    let body = &mut out.body;
    body.blocks.clear();
    body.insts.clear();
    body.operands.clear();
    body.edge_regs.clear();
    body.vregs.clear();
    body.successors.clone_from(&outline.cfg.successors);
    body.predecessors.clone_from(&outline.cfg.predecessors);
    body.calls_returns_twice = outline.calls_returns_twice;
}

/// Turns the instructions and blocks the right way round, and lists the operands for the allocator.
fn finish<I: MachineInst>(out: &mut MachineFunction<I>) {
    let (body, count) = (&mut out.body, out.insts.len() as u32);
    out.insts.reverse();
    out.positions.reverse();
    body.blocks.reverse();
    for block in &mut body.blocks {
        block.insts = count - block.insts.end..count - block.insts.start;
    }
    for inst in &mut out.insts {
        let first = body.operands.len() as u32;
        inst.visit_operands(&mut |&mut vreg, role, constraint| {
            body.operands.push(Operand { vreg, role, constraint })
        });
        body.insts.push(InstShape { operands: first..body.operands.len() as u32, clobbers: inst.clobbers() });
    }
}

impl<T: Select> Selector<'_, T> {
    fn select_block(&mut self, block: BlockId) {
        let (dag, first_inst) = (self.dag, self.out.insts.len() as u32);
        let exit = dag.exit(block);
        self.block = block;
        self.memory = dag.blocks[block as usize].last_write.expand();

        let first_arg = self.out.body.edge_regs.len() as u32;
        match exit {
            Some(exit) => self.select_node(exit),
            None => self.in_order(Purpose::Jump, Self::jump),
        }
        if self.target.options().polls {
            self.poll_before(exit);
        }
        let args = first_arg..self.out.body.edge_regs.len() as u32;
        self.in_order(Purpose::Other, Self::make_hoisted_constants);
        for &id in dag.scheduled(block).iter().rev() {
            if self.is_needed(id) || self.wanted_condition(id).is_some() || dag[id].effect() == Effect::Write
            {
                self.select_node(id);
            }
        }
        for &param in dag.list(dag.blocks[block as usize].params).iter().filter(|&&param| dag.is_live(param))
        {
            let vreg =
                if self.is_condition_param(param) { self.receive_condition(param) } else { self.def(param) };
            self.out.body.edge_regs.push(vreg);
        }

        if self.target.options().polls {
            self.poll_at_start();
        }
        self.give_position(|_| 0);
        self.drop_repeated_constants(first_inst as usize);

        let info = self.source.outline.cfg.info(block);
        self.out.body.blocks.push(MachineBlock {
            insts: first_inst..self.out.insts.len() as u32,
            params: args.end..self.out.body.edge_regs.len() as u32,
            args,
            frequency: info.frequency,
            loop_header: info.loop_header,
            outer_loop: info.outer_loop,
            framing: Default::default(),
        });
    }

    fn select_node(&mut self, id: NodeId) {
        self.current = id;
        if self.memory == Some(id) {
            self.memory = self.dag.write_before(id);
        }
        if matches!(self.dag[id], Node::Call { .. }) {
            self.context.constants.stop_sharing();
        }
        self.give_position(|_| 0);
        self.in_order(Purpose::Node(id), |selector| T::select(selector, id));
        self.give_position(|selector| selector.position(id));
    }

    /// Gives a position to the instructions that have none yet.
    #[inline]
    fn give_position(&mut self, position: impl FnOnce(&Self) -> u32) {
        if self.target.options().describes_positions {
            let position = position(self);
            self.out.positions.resize(self.out.insts.len(), position);
        }
    }

    /// Lets a rule emit its instructions first to last, though the function grows last to first.
    #[inline]
    fn in_order(&mut self, purpose: Purpose, rule: impl FnOnce(&mut Self)) {
        let start = self.out.insts.len();
        rule(self);
        self.out.insts[start..].reverse();
        if let Some(trace) = &mut self.context.trace {
            trace.end_rule(start, purpose);
        }
    }

    fn jump(&mut self) {
        let (dag, target) = (self.dag, self.successors()[0]);
        let params = dag.list(dag.blocks[target as usize].params);
        for (&arg, &param) in dag.list(dag.blocks[self.block as usize].args).iter().zip(params) {
            if dag.is_live(param) {
                let vreg = if self.is_condition_param(param) {
                    T::condition(self, arg)
                } else {
                    self.local_reg(arg)
                };
                self.out.body.edge_regs.push(vreg);
            }
        }
        self.emit(T::jump(target));
    }
}
