//! Machine IR: a target's instructions over virtual registers, in SSA form with block parameters.
//!
//! Selection writes it, the allocator reads its [`Body`], and emission joins the two. The body says
//! only how instructions use registers, so one allocator serves every target.

pub mod framing;
pub mod op;
mod registers;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use sedge_ir::graph::Graph;
use sedge_ir::{Align, Block};

pub use framing::Framing;
pub use registers::*;

/// A block's index in [`Body::blocks`].
pub type BlockId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameSlot(u32);
entity_impl!(FrameSlot, "slot");

/// Up to 16 bytes that are placed after the function's instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Literal(u32);
entity_impl!(Literal, "literal");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JumpTable(u32);
entity_impl!(JumpTable, "table");

pub struct MachineFunction<I> {
    pub insts: Vec<I>,
    /// The position of each instruction, or zero. Empty unless the environment asks for them.
    pub positions: Vec<u32>,
    pub body: Body,
    pub frame: FrameNeeds,
    /// Each literal's value as an integer, and its size, which is also its alignment.
    pub literals: PrimaryMap<Literal, (u128, Align)>,
    pub jump_tables: PrimaryMap<JumpTable, Vec<BlockId>>,
    /// The address that the outside world is given for each IR block.
    pub block_addresses: Vec<(Block, CodeAddress)>,
}

/// A number of bytes past the start of a block. The start of block 0 is that of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeAddress {
    pub block: BlockId,
    pub offset: u32,
}

/// What a function keeps on the stack, apart from spills and saved registers.
#[derive(Debug, Default)]
pub struct FrameNeeds {
    /// The size and alignment of each slot.
    pub slots: PrimaryMap<FrameSlot, (u32, Align)>,
    /// The most bytes that the slots take with their padding, and the greatest alignment, once lowering is over.
    pub slot_bytes: u64,
    pub slot_align: Align,
    /// The most bytes of stack arguments that any call or tail call passes.
    pub outgoing_bytes: u32,
    /// The alignment of the most aligned struct among them.
    pub outgoing_align: Align,
    /// The bytes of stack arguments that this function gets.
    pub incoming_bytes: u32,
    /// The bytes at the top of the frame that the calling convention has a use for.
    pub reserved_bytes: u32,
    /// Whether this function pops its stack arguments when it returns.
    pub pops_incoming: bool,
    /// Whether any call returns here. Tail calls and traps do not count.
    pub makes_calls: bool,
    /// Where a variadic function saves its argument registers on entry.
    pub variadic_registers: Option<FrameSlot>,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// Whether the program looks at the frame pointer, or at the return address beside it.
    pub shows_frame: bool,
    /// Whether it checks for an interrupt after the prologue.
    pub polls: bool,
    /// Whether it writes the pinned context register.
    pub sets_context: bool,
    /// How many of the slots, from the first, are the IR's own.
    pub declared_slots: usize,
}

impl FrameNeeds {
    /// Whether something in the frame is aligned to more than the stack is on entry.
    pub fn is_realigned(&self, stack_align: Align) -> bool {
        self.outgoing_align.max(self.slot_align) > stack_align
    }

    pub fn measure_slots(&mut self) {
        for &(size, align) in self.slots.values() {
            self.slot_bytes += u64::from(size) + u64::from(align.bytes());
            self.slot_align = self.slot_align.max(align);
        }
    }
}

/// The shape of a machine function.
///
/// - Block 0 is the entry, and has no predecessor and no parameter. Every block is reachable, and
///   they are in reverse postorder.
/// - No edge is critical, and only a block with one successor passes arguments, so the moves for an
///   edge always have a block to go in. A block's last instruction, and no other, ends it.
/// - An edge to a block with parameters or several predecessors leaves from a jump with no operands.
/// - Each virtual register has one definition, which dominates its uses.
#[derive(Debug, Default)]
pub struct Body {
    pub blocks: Vec<MachineBlock>,
    /// Each successor appears once, however many ways the last instruction has to reach it.
    pub successors: Graph,
    pub predecessors: Graph,
    pub insts: Vec<InstShape>,
    pub operands: Vec<Operand>,
    /// Holds the blocks' parameters and arguments.
    pub edge_regs: Vec<VReg>,
    pub vregs: PrimaryMap<VReg, VRegData>,
    /// Whether a callee may return twice. A spill slot then serves only one value.
    pub calls_returns_twice: bool,
    /// Whether emission is to fill in [`Code::causes`](crate::Code::causes).
    pub is_traced: bool,
}

#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    pub insts: Range<u32>,
    pub params: Range<u32>,
    /// The values for the parameters of the only successor.
    pub args: Range<u32>,
    /// An estimate of how often the block runs for each run of the entry. Always above zero.
    pub frequency: f32,
    /// The header of the innermost natural loop that holds the block. A header is in its own loop.
    pub loop_header: Option<BlockId>,
    /// For a header, the header of the next loop out.
    pub outer_loop: Option<BlockId>,
    pub framing: Framing,
}

#[derive(Clone, Copy, Debug)]
pub struct VRegData {
    pub class: RegClass,
    /// The instruction that defines it reads no register and nothing that changes, so a copy of that
    /// instruction can stand in for a reload anywhere. It has no other operand, and is not fixed.
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub struct InstShape {
    pub operands: Range<u32>,
    /// Registers that lose their value after the inputs are read. A result may be fixed to one.
    pub clobbers: ClobberSet,
}

/// An index in [`RegisterFile::clobber_sets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClobberSet(pub u8);

impl ClobberSet {
    pub const NONE: ClobberSet = ClobberSet(0);
    /// What a call destroys.
    pub const CALL: ClobberSet = ClobberSet(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub vreg: VReg,
    pub role: Role,
    pub constraint: Constraint,
}

impl Operand {
    pub fn fixed(&self) -> Option<PReg> {
        if let Constraint::Fixed(reg) = self.constraint { Some(reg) } else { None }
    }

    pub fn is_tied_use(&self) -> bool {
        self.constraint == Constraint::Tied && self.role != Role::Def
    }
}

/// An instruction reads its early uses, then clobbers and defines, then reads its late uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// May share a register with a definition.
    Use,
    /// Shares a register with no definition and no clobber.
    LateUse,
    /// May be unused, and then serves as a temporary. It is in a clobbered register only if fixed there.
    Def,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Register,
    /// A register, best the same for the definition and a use that both say so. Where they differ,
    /// emission adds a move: this is how two-address instructions are written. The other uses of such
    /// an instruction are late, unless it is commutative and has two of these.
    Tied,
    /// A use that can be read straight from its spill slot.
    RegisterOrSlot,
    Fixed(PReg),
}

impl Body {
    pub fn block_ids(&self) -> Range<BlockId> {
        0..self.blocks.len() as BlockId
    }

    pub fn framing(&self, block: BlockId) -> Framing {
        self.blocks[block as usize].framing
    }

    pub fn operands(&self, inst: u32) -> &[Operand] {
        slice(&self.operands, &self.insts[inst as usize].operands)
    }

    pub fn params(&self, block: BlockId) -> &[VReg] {
        slice(&self.edge_regs, &self.blocks[block as usize].params)
    }

    pub fn args(&self, block: BlockId) -> &[VReg] {
        slice(&self.edge_regs, &self.blocks[block as usize].args)
    }
}

fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

/// Values, each with the register that a calling convention gives it.
pub type PinnedList = smallvec::SmallVec<[(VReg, PReg); 2]>;

/// A target's instruction.
pub trait MachineInst: Clone + std::fmt::Debug {
    /// Visits each register operand, always in the same order. Emission gets their locations in that order.
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint));

    fn clobbers(&self) -> ClobberSet;

    /// Its syntax, if that can be known before registers are allocated.
    fn text(&self, _callee_name: &dyn Fn(crate::Callee) -> String) -> Option<String> {
        None
    }

    /// Whether it must run after the prologue. A target that can make its frame later says which need not.
    fn needs_frame(&self) -> bool {
        true
    }
}

impl<I> MachineFunction<I> {
    /// The position that the prologue goes by. Zero means none.
    pub fn first_position(&self) -> u32 {
        self.positions.iter().copied().find(|&position| position != 0).unwrap_or(0)
    }
}

impl<I> Default for MachineFunction<I> {
    fn default() -> Self {
        MachineFunction {
            insts: Vec::new(),
            positions: Vec::new(),
            body: Body::default(),
            frame: FrameNeeds::default(),
            literals: PrimaryMap::new(),
            jump_tables: PrimaryMap::new(),
            block_addresses: Vec::new(),
        }
    }
}
