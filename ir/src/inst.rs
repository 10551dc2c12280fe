//! Instructions.

use cranelift_entity::EntityList;

use crate::{
    Align, AssemblyText, AtomicOp, BinaryOp, Block, BulkOp, ConvertOp, EdgeTable, FloatCond, IntCond,
    Intrinsic, Ordering, OverflowOp, ShuffleMask, Sig, TernaryOp, TrapCode, UnaryOp, Value,
};

/// A list in its function's pool.
pub type ValueList = EntityList<Value>;

/// An instruction. Its result types are those of its result values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstData {
    Unary {
        op: UnaryOp,
        operand: Value,
    },
    Binary {
        op: BinaryOp,
        lhs: Value,
        rhs: Value,
    },
    Ternary {
        op: TernaryOp,
        operands: [Value; 3],
    },
    Overflow {
        op: OverflowOp,
        lhs: Value,
        rhs: Value,
    },
    IntCompare {
        cond: IntCond,
        lhs: Value,
        rhs: Value,
    },
    FloatCompare {
        cond: FloatCond,
        lhs: Value,
        rhs: Value,
    },
    Convert {
        op: ConvertOp,
        operand: Value,
    },
    /// The condition is an `i1`, or a vector of them that chooses lane by lane.
    Select {
        cond: Value,
        if_true: Value,
        if_false: Value,
    },
    /// `base + index * scale` bytes, wrapping. The index is an integer of any width, and signed.
    /// A vector of pointers takes a vector of indices.
    PointerAdd {
        base: Value,
        index: Value,
        scale: u32,
    },

    Splat {
        scalar: Value,
    },
    /// The index is an unsigned integer of any width. Past the last lane, the result is unspecified.
    ExtractLane {
        vector: Value,
        index: Value,
    },
    InsertLane {
        vector: Value,
        index: Value,
        scalar: Value,
    },
    /// The mask numbers the lanes of `lhs`, then those of `rhs`. The result has as many lanes as the mask.
    Shuffle {
        lhs: Value,
        rhs: Value,
        mask: ShuffleMask,
    },
    Reduce {
        op: BinaryOp,
        vector: Value,
    },

    Load {
        address: Value,
        access: Access,
    },
    Store {
        address: Value,
        value: Value,
        access: Access,
    },
    /// Gives the old value. Atomic accesses are naturally aligned.
    AtomicUpdate {
        op: AtomicOp,
        address: Value,
        value: Value,
        ordering: Ordering,
    },
    /// Gives the old value, and an `i1` that is set if it was replaced.
    CompareExchange {
        address: Value,
        expected: Value,
        replacement: Value,
        ordering: Ordering,
    },
    /// With no ordering, it only keeps the compiler from moving memory accesses across it.
    Fence {
        ordering: Option<Ordering>,
    },
    /// `source` is a pointer, or for a fill an `i8`. `size` is an unsigned integer of any width.
    /// `access` holds for both ranges, and is never atomic.
    Bulk {
        op: BulkOp,
        destination: Value,
        source: Value,
        size: Value,
        access: Access,
    },

    /// Takes `size` bytes of stack, until the function returns or restores an older stack pointer.
    Alloca {
        size: Value,
        align: Align,
    },
    StackSave,
    StackRestore {
        saved: Value,
    },
    /// `list` points to the target's `va_list`, for which 32 bytes aligned to 8 always suffice.
    VaStart {
        list: Value,
    },
    VaCopy {
        destination: Value,
        source: Value,
    },
    /// Gives the next variadic argument: an `i32`, `i64`, `f64` or `ptr`.
    VaArg {
        list: Value,
    },

    /// The address of this function's frame.
    FrameAddress,
    /// Where this function returns to.
    ReturnAddress,
    /// The stack pointer as it was at this function's entry.
    EntryStack,
    /// Makes this function keep every callee-saved register in its frame, where an unwinder can change them.
    SaveAllRegisters,
    /// Writes code at `address` that calls `callee` with `chain` as its static chain.
    InitTrampoline {
        address: Value,
        callee: Value,
        chain: Value,
    },

    /// The call is direct if `callee` is a symbol's address.
    Call {
        callee: Value,
        signature: Sig,
        args: ValueList,
        hints: CallHints,
    },
    /// An operation of one target, which alone can check its operands and results.
    Intrinsic {
        name: Intrinsic,
        args: ValueList,
    },
    /// Inline assembly, which may read and write any memory. No result shares a register with an argument.
    Assembly {
        text: AssemblyText,
        args: ValueList,
    },
    TrapIf {
        cond: Value,
        code: TrapCode,
    },

    Jump {
        edge: Edge,
    },
    Branch {
        cond: Value,
        if_true: Edge,
        if_false: Edge,
        likely: Option<bool>,
    },
    /// The table's first edge is the default, and the others pair with its keys.
    Switch {
        value: Value,
        table: EdgeTable,
    },
    /// `address` is that of one of the table's blocks, which are distinct. The table has no keys.
    IndirectJump {
        address: Value,
        table: EdgeTable,
    },
    Return {
        values: ValueList,
    },
    /// Frees this function's frame before the callee runs.
    TailCall {
        callee: Value,
        signature: Sig,
        args: ValueList,
    },
    /// Frees the frame and restores the saved registers. Then it sets the stack pointer to its value at entry
    /// plus `offset`, an `i32`, and jumps to `handler`.
    EhReturn {
        offset: Value,
        handler: Value,
    },
    Trap {
        code: TrapCode,
    },
}

impl InstData {
    pub fn is_terminator(&self) -> bool {
        use InstData::*;
        matches!(self, Jump { .. } | Branch { .. } | Switch { .. } | IndirectJump { .. })
            || matches!(self, Return { .. } | TailCall { .. } | EhReturn { .. } | Trap { .. })
    }

    pub fn returns_twice(&self) -> bool {
        matches!(self, InstData::Call { hints, .. } if hints.returns_twice)
    }

    /// Visits the operands that are stored in the instruction itself, and not in a list.
    pub(crate) fn visit_inline_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        use InstData::*;
        match self {
            Fence { .. } | StackSave | Intrinsic { .. } | Jump { .. } | Return { .. } | Trap { .. } => {}
            FrameAddress | ReturnAddress | EntryStack | SaveAllRegisters | Assembly { .. } => {}
            Unary { operand: a, .. }
            | Convert { operand: a, .. }
            | Splat { scalar: a }
            | Reduce { vector: a, .. }
            | Load { address: a, .. }
            | Alloca { size: a, .. }
            | StackRestore { saved: a }
            | VaStart { list: a }
            | VaArg { list: a }
            | Call { callee: a, .. }
            | TailCall { callee: a, .. }
            | TrapIf { cond: a, .. }
            | Branch { cond: a, .. }
            | Switch { value: a, .. }
            | IndirectJump { address: a, .. } => visit(a),
            Binary { lhs: a, rhs: b, .. }
            | Overflow { lhs: a, rhs: b, .. }
            | IntCompare { lhs: a, rhs: b, .. }
            | FloatCompare { lhs: a, rhs: b, .. }
            | Shuffle { lhs: a, rhs: b, .. }
            | PointerAdd { base: a, index: b, .. }
            | ExtractLane { vector: a, index: b }
            | Store { address: a, value: b, .. }
            | AtomicUpdate { address: a, value: b, .. }
            | EhReturn { offset: a, handler: b }
            | VaCopy { destination: a, source: b } => [a, b].into_iter().for_each(visit),
            Ternary { operands: [a, b, c], .. }
            | Select { cond: a, if_true: b, if_false: c }
            | InsertLane { vector: a, index: b, scalar: c }
            | CompareExchange { address: a, expected: b, replacement: c, .. }
            | InitTrampoline { address: a, callee: b, chain: c }
            | Bulk { destination: a, source: b, size: c, .. } => [a, b, c].into_iter().for_each(visit),
        }
    }

    /// The arguments of a call, an intrinsic or assembly, or the values of a return.
    pub(crate) fn operand_list(&self) -> Option<ValueList> {
        match *self {
            InstData::Call { args, .. }
            | InstData::TailCall { args, .. }
            | InstData::Assembly { args, .. }
            | InstData::Intrinsic { args, .. } => Some(args),
            InstData::Return { values } => Some(values),
            _ => None,
        }
    }
}

/// A way to another block, with a value for each of that block's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: ValueList,
}

impl Edge {
    pub fn to(block: Block) -> Edge {
        Edge { block, args: ValueList::new() }
    }
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the program promises of the address.
    pub align: Align,
    pub volatile: bool,
    /// Makes the access atomic. Its type is then a scalar of 8, 16, 32 or 64 bits, or a pointer.
    pub ordering: Option<Ordering>,
    /// Only a plain load has one.
    pub hint: LoadHint,
}

/// What the program promises of a load. A target may ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LoadHint {
    #[default]
    None,
    /// The bytes are in global memory, and nothing writes them while the kernel runs.
    ReadOnly,
    /// As `ReadOnly`, and every thread of the warp loads from the same address.
    Uniform,
}

impl Access {
    pub const fn plain(align: Align) -> Access {
        Access { align, volatile: false, ordering: None, hint: LoadHint::None }
    }

    /// Whether the access may be merged, narrowed or dropped.
    pub const fn is_plain(self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

/// What a front end knows about one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallHints {
    /// The callee may return again later, as `setjmp` does.
    pub returns_twice: bool,
    /// The callee does not touch this function's stack, so the call may become a tail call.
    pub may_tail: bool,
    /// The call is rarely made.
    pub cold: bool,
}
