//! The kinds of node.

use cranelift_entity::{EntityList, entity_impl};
use sedge_ir::{
    Access, Align, AssemblyText, AtomicOp, BinaryOp, Block, BulkOp, CallHints, ConvertOp, FloatCond, IntCond,
    Intrinsic, Ordering, OverflowOp, Sig, Symbol, TernaryOp, TrapCode, UnaryOp,
};

use crate::mir::{BlockId, FrameSlot, JumpTable, Literal, PReg};
use crate::target_node::TargetNode;
use crate::{Callee, Routine};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

/// A list in its graph's pool.
pub type NodeList = EntityList<NodeId>;

/// The lanes that a shuffle picks, in its graph's table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneOrder(u32);
entity_impl!(LaneOrder, "order");

/// An operation on operands of type `V`: node ids inside a graph, and typed values on the way into one.
///
/// Operations mean what they do in the IR, with two differences. Pointers are integers. Division
/// does not trap: the `TrapIf` nodes before it have ruled out the operands that would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node<V = NodeId> {
    // Leaves belong to no block. Selection makes them again wherever they are used.
    /// An integer or a float, as zero-extended bits.
    Constant(u64),
    /// A constant that fills a vector register.
    Literal(Literal),
    Address {
        base: Base,
        offset: i32,
    },

    // Values.
    /// The parameter of its block with this index.
    Param(u32),
    Unary {
        op: UnaryOp,
        operand: V,
    },
    Binary {
        op: BinaryOp,
        lhs: V,
        rhs: V,
    },
    Ternary {
        op: TernaryOp,
        operands: [V; 3],
    },
    /// Whether the operation wraps. `wrapped` is its result.
    Overflows {
        op: OverflowOp,
        lhs: V,
        rhs: V,
        wrapped: V,
    },
    /// Once lowered, a scalar comparison gives 0 or 1, and a vector one gives lanes of 0 or -1.
    IntCompare {
        cond: IntCond,
        lhs: V,
        rhs: V,
    },
    FloatCompare {
        cond: FloatCond,
        lhs: V,
        rhs: V,
    },
    /// Once lowered, the condition has the form that a comparison gives.
    Select {
        cond: V,
        if_true: V,
        if_false: V,
    },
    Convert {
        op: ConvertOp,
        operand: V,
    },
    /// Between the generic space and another. With the generic space as that, it only hides its operand's.
    CastSpace {
        space: u8,
        to_generic: bool,
        operand: V,
    },
    /// Copies the highest of the low `bits` bits into all above them.
    SignExtendFrom {
        bits: u8,
        operand: V,
    },
    Splat {
        scalar: V,
    },
    BuildVector {
        lanes: NodeList,
    },
    /// Once lowered, the index is a constant, and a narrow lane comes out zero-extended.
    ExtractLane {
        vector: V,
        index: V,
    },
    InsertLane {
        vector: V,
        index: V,
        scalar: V,
    },
    Shuffle {
        lhs: V,
        rhs: V,
        order: LaneOrder,
    },
    Reduce {
        op: BinaryOp,
        vector: V,
    },
    Target(TargetNode),

    // Values that only stand for others. No lowered node uses one.
    /// An integer made of 64-bit words, the lowest first.
    Words {
        words: NodeList,
    },
    /// The halves of a wide integer or of a long vector.
    Pair {
        low: V,
        high: V,
    },
    /// The lanes of a vector that no register holds.
    Lanes {
        lanes: NodeList,
    },
    /// A vector of `i1`, held as a vector of this node's type with lanes of 0 or -1.
    Mask {
        wide: V,
    },

    // Effects, which are chained.
    /// Follows all of a set of reads, so that a write can follow them.
    TokenFactor {
        reads: NodeList,
    },
    /// With `narrow`, it reads only that many bytes and zero-extends them. Custom lowering need not extend.
    Load {
        address: V,
        narrow: Option<u8>,
        access: Access,
    },
    /// With `narrow`, it writes only that many of the low bytes.
    Store {
        address: V,
        value: V,
        narrow: Option<u8>,
        access: Access,
    },
    /// Gives the old contents of that many bytes. The bits above them are undefined.
    AtomicUpdate {
        op: AtomicOp,
        address: V,
        value: V,
        bytes: u8,
        ordering: Ordering,
    },
    CompareExchange {
        address: V,
        expected: V,
        replacement: V,
        bytes: u8,
        ordering: Ordering,
    },
    Fence {
        ordering: Option<Ordering>,
    },
    Bulk {
        op: BulkOp,
        destination: V,
        source: V,
        size: V,
        align: Align,
        volatile: bool,
    },
    Alloca {
        size: V,
        align: Align,
    },
    StackSave,
    StackRestore {
        saved: V,
    },
    /// What the pinned context register holds at this point.
    Context,
    SetContext {
        value: V,
    },
    VaStart {
        list: V,
    },
    VaCopy {
        destination: V,
        source: V,
    },
    VaArg {
        list: V,
    },
    TrapIf {
        cond: V,
        code: TrapCode,
    },
    /// Has the [`Node::LoopBranch`] of this level go to `repeat` until it has run `count` times, which is not 0.
    LoopStart {
        level: u8,
        count: V,
        repeat: BlockId,
    },

    EntryStack,
    FrameAddress,
    ReturnAddress,
    SaveAllRegisters,
    InitTrampoline {
        address: V,
        callee: V,
        chain: V,
    },

    // Calls as they are built. The first operand is the callee.
    Invoke {
        operands: NodeList,
        signature: Sig,
        hints: CallHints,
    },
    Intrinsic {
        name: Intrinsic,
        operands: NodeList,
    },
    Assembly {
        text: AssemblyText,
        operands: NodeList,
    },
    /// The next result of the node before it, which has no value of its own.
    Result,
    TailInvoke {
        operands: NodeList,
        signature: Sig,
    },
    Yield {
        values: NodeList,
    },

    // Calls once lowered.
    /// Where the function begins.
    Entry,
    /// Glued to the node after it, and so to a call or a return.
    CopyToReg {
        reg: PReg,
        value: V,
    },
    /// Glued to the node before it, and so to a call or the entry.
    CopyFromReg {
        reg: PReg,
    },
    /// Makes room for so many bytes of arguments and results, until the `CallEnd` after the call.
    CallStart {
        bytes: u32,
    },
    CallEnd {
        bytes: u32,
    },
    Call {
        callee: V,
        popped_bytes: u32,
    },
    TailCall {
        callee: V,
        stack_bytes: u32,
    },
    Return,

    // Other ways to leave a block. A block that has none goes on to its only successor.
    /// To the first successor if the condition holds, and else to the second.
    Branch {
        cond: V,
    },
    /// To `repeat` while the count of its [`Node::LoopStart`] lasts, and then to the other successor.
    LoopBranch {
        level: u8,
        repeat: BlockId,
    },
    /// The index is in range, and the table holds indices into the block's successors.
    JumpTable {
        index: V,
        table: JumpTable,
    },
    IndirectJump {
        address: V,
    },
    EhReturn {
        offset: V,
        handler: V,
    },
    Trap {
        code: TrapCode,
    },
}

/// What a constant address is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// A symbol that the module defines.
    Defined(Symbol),
    /// A symbol that may be anywhere, or missing.
    Imported(Symbol),
    /// The system's own version of a routine.
    Library(Routine),
    /// A routine that is linked with the module.
    Routine(Routine),
    Slot(FrameSlot),
    IncomingArguments,
    OutgoingArguments,
    /// A block of the IR. Lowering turns it into `Code`.
    Label(Block),
    Code(BlockId),
}

impl Base {
    /// What a relocation would name, if this is outside the function.
    pub fn callee(self) -> Option<Callee> {
        match self {
            Base::Defined(symbol) | Base::Imported(symbol) => Some(Callee::Symbol(symbol)),
            Base::Library(routine) => Some(Callee::Library(routine)),
            Base::Routine(routine) => Some(Callee::Routine(routine)),
            _ => None,
        }
    }
}

/// How a node is ordered against others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// By its operands alone.
    None,
    /// After the last write. It is dropped if its value is unused.
    Read,
    /// After every earlier read and write.
    Write,
    /// As a write, and last in its block.
    Exit,
}

impl<V: Copy> Node<V> {
    pub fn is_leaf(&self) -> bool {
        matches!(self, Node::Constant(_) | Node::Literal(_) | Node::Address { .. })
    }

    /// Its name in the IR, if only a target that exposes its frames has it.
    pub fn frame_operation(&self) -> Option<&'static str> {
        Some(match self {
            Node::EntryStack => "stack.entry",
            Node::FrameAddress => "frame.address",
            Node::ReturnAddress => "return.address",
            Node::SaveAllRegisters => "registers.save",
            Node::InitTrampoline { .. } => "trampoline.init",
            Node::EhReturn { .. } => "eh.return",
            _ => return None,
        })
    }

    #[inline]
    pub fn effect(&self) -> Effect {
        use Node::*;
        match self {
            Load { access, .. } if access.is_plain() => Effect::Read,
            Load { .. } | Store { .. } | AtomicUpdate { .. } | CompareExchange { .. } | Fence { .. } => {
                Effect::Write
            }
            Bulk { .. } | Alloca { .. } | StackSave | StackRestore { .. } | TrapIf { .. } => Effect::Write,
            VaStart { .. } | VaCopy { .. } | VaArg { .. } | Invoke { .. } | Result => Effect::Write,
            Entry | CopyToReg { .. } | CopyFromReg { .. } | Call { .. } => Effect::Write,
            LoopStart { .. } | Intrinsic { .. } | CallStart { .. } | CallEnd { .. } => Effect::Write,
            EntryStack | FrameAddress | ReturnAddress | SaveAllRegisters | InitTrampoline { .. } => {
                Effect::Write
            }
            Assembly { .. } | SetContext { .. } => Effect::Write,
            Context => Effect::Read,
            EhReturn { .. } => Effect::Exit,
            TailInvoke { .. } | Yield { .. } | TailCall { .. } | Return | LoopBranch { .. } => Effect::Exit,
            Branch { .. } | JumpTable { .. } | IndirectJump { .. } | Trap { .. } => Effect::Exit,
            Target(node) => node.effect(),
            _ => Effect::None,
        }
    }

    /// The operands that are in a list. A token factor's reads are chains, and not operands.
    #[inline]
    pub fn list(&self) -> Option<NodeList> {
        match *self {
            Node::BuildVector { lanes: list }
            | Node::Words { words: list }
            | Node::Lanes { lanes: list }
            | Node::Invoke { operands: list, .. }
            | Node::Intrinsic { operands: list, .. }
            | Node::Assembly { operands: list, .. }
            | Node::TailInvoke { operands: list, .. }
            | Node::Yield { values: list } => Some(list),
            _ => None,
        }
    }

    /// The same node over other operands. Lists and target nodes stay as they are.
    #[inline(always)]
    pub fn map<W>(self, mut f: impl FnMut(V) -> W) -> Node<W> {
        use Node::*;
        match self {
            Constant(bits) => Constant(bits),
            Literal(literal) => Literal(literal),
            Address { base, offset } => Address { base, offset },
            Param(index) => Param(index),
            Unary { op, operand } => Unary { op, operand: f(operand) },
            Binary { op, lhs, rhs } => Binary { op, lhs: f(lhs), rhs: f(rhs) },
            Ternary { op, operands: [a, b, c] } => Ternary { op, operands: [f(a), f(b), f(c)] },
            Overflows { op, lhs, rhs, wrapped } => {
                Overflows { op, lhs: f(lhs), rhs: f(rhs), wrapped: f(wrapped) }
            }
            IntCompare { cond, lhs, rhs } => IntCompare { cond, lhs: f(lhs), rhs: f(rhs) },
            FloatCompare { cond, lhs, rhs } => FloatCompare { cond, lhs: f(lhs), rhs: f(rhs) },
            Select { cond, if_true, if_false } => {
                Select { cond: f(cond), if_true: f(if_true), if_false: f(if_false) }
            }
            Convert { op, operand } => Convert { op, operand: f(operand) },
            CastSpace { space, to_generic, operand } => CastSpace { space, to_generic, operand: f(operand) },
            SignExtendFrom { bits, operand } => SignExtendFrom { bits, operand: f(operand) },
            Splat { scalar } => Splat { scalar: f(scalar) },
            BuildVector { lanes } => BuildVector { lanes },
            ExtractLane { vector, index } => ExtractLane { vector: f(vector), index: f(index) },
            InsertLane { vector, index, scalar } => {
                InsertLane { vector: f(vector), index: f(index), scalar: f(scalar) }
            }
            Shuffle { lhs, rhs, order } => Shuffle { lhs: f(lhs), rhs: f(rhs), order },
            Reduce { op, vector } => Reduce { op, vector: f(vector) },
            Target(node) => Target(node),
            Words { words } => Words { words },
            Pair { low, high } => Pair { low: f(low), high: f(high) },
            Lanes { lanes } => Lanes { lanes },
            Mask { wide } => Mask { wide: f(wide) },
            TokenFactor { reads } => TokenFactor { reads },
            Load { address, narrow, access } => Load { address: f(address), narrow, access },
            Store { address, value, narrow, access } => {
                Store { address: f(address), value: f(value), narrow, access }
            }
            AtomicUpdate { op, address, value, bytes, ordering } => {
                AtomicUpdate { op, address: f(address), value: f(value), bytes, ordering }
            }
            CompareExchange { address, expected, replacement, bytes, ordering } => {
                let (address, expected, replacement) = (f(address), f(expected), f(replacement));
                CompareExchange { address, expected, replacement, bytes, ordering }
            }
            Fence { ordering } => Fence { ordering },
            Bulk { op, destination, source, size, align, volatile } => {
                Bulk { op, destination: f(destination), source: f(source), size: f(size), align, volatile }
            }
            Alloca { size, align } => Alloca { size: f(size), align },
            StackSave => StackSave,
            StackRestore { saved } => StackRestore { saved: f(saved) },
            Context => Context,
            SetContext { value } => SetContext { value: f(value) },
            VaStart { list } => VaStart { list: f(list) },
            VaCopy { destination, source } => VaCopy { destination: f(destination), source: f(source) },
            VaArg { list } => VaArg { list: f(list) },
            TrapIf { cond, code } => TrapIf { cond: f(cond), code },
            LoopStart { level, count, repeat } => LoopStart { level, count: f(count), repeat },
            LoopBranch { level, repeat } => LoopBranch { level, repeat },
            Invoke { operands, signature, hints } => Invoke { operands, signature, hints },
            Intrinsic { name, operands } => Intrinsic { name, operands },
            Assembly { text, operands } => Assembly { text, operands },
            EntryStack => EntryStack,
            FrameAddress => FrameAddress,
            ReturnAddress => ReturnAddress,
            SaveAllRegisters => SaveAllRegisters,
            InitTrampoline { address, callee, chain } => {
                InitTrampoline { address: f(address), callee: f(callee), chain: f(chain) }
            }
            EhReturn { offset, handler } => EhReturn { offset: f(offset), handler: f(handler) },
            CallStart { bytes } => CallStart { bytes },
            CallEnd { bytes } => CallEnd { bytes },
            Result => Result,
            TailInvoke { operands, signature } => TailInvoke { operands, signature },
            Yield { values } => Yield { values },
            Entry => Entry,
            CopyToReg { reg, value } => CopyToReg { reg, value: f(value) },
            CopyFromReg { reg } => CopyFromReg { reg },
            Call { callee, popped_bytes } => Call { callee: f(callee), popped_bytes },
            TailCall { callee, stack_bytes } => TailCall { callee: f(callee), stack_bytes },
            Return => Return,
            Branch { cond } => Branch { cond: f(cond) },
            JumpTable { index, table } => JumpTable { index: f(index), table },
            IndirectJump { address } => IndirectJump { address: f(address) },
            Trap { code } => Trap { code },
        }
    }
}
