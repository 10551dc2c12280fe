//! One method for each common instruction. [`Builder::append`] adds the others.

use smallvec::SmallVec;

use super::Builder;
use crate::{
    Access, Align, AtomicOp, BinaryOp, Block, BulkOp, CallHints, ConvertOp, Edge, EdgeTableData, FloatCond,
    Inst, InstData, IntCond, IntrinsicName, Ordering, OverflowOp, Sig, Signature, TernaryOp, TrapCode, Type,
    UnaryOp, Value,
};

/// Arithmetic.
impl Builder {
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.append_value(InstData::Unary { op, operand }, self.ty(operand))
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.append_value(InstData::Binary { op, lhs, rhs }, self.ty(lhs))
    }

    pub fn ternary(&mut self, op: TernaryOp, operands: [Value; 3]) -> Value {
        self.append_value(InstData::Ternary { op, operands }, self.ty(operands[0]))
    }

    /// The wrapped result, and whether it wrapped.
    pub fn overflow(&mut self, op: OverflowOp, lhs: Value, rhs: Value) -> (Value, Value) {
        self.append_flagged(InstData::Overflow { op, lhs, rhs }, self.ty(lhs))
    }

    pub fn int_compare(&mut self, cond: IntCond, lhs: Value, rhs: Value) -> Value {
        self.append_value(InstData::IntCompare { cond, lhs, rhs }, self.ty(lhs).with_element(Type::I1))
    }

    pub fn float_compare(&mut self, cond: FloatCond, lhs: Value, rhs: Value) -> Value {
        self.append_value(InstData::FloatCompare { cond, lhs, rhs }, self.ty(lhs).with_element(Type::I1))
    }

    pub fn convert(&mut self, op: ConvertOp, operand: Value, to: Type) -> Value {
        self.append_value(InstData::Convert { op, operand }, to)
    }

    pub fn select(&mut self, cond: Value, if_true: Value, if_false: Value) -> Value {
        self.append_value(InstData::Select { cond, if_true, if_false }, self.ty(if_true))
    }

    pub fn pointer_add(&mut self, base: Value, index: Value, scale: u32) -> Value {
        self.append_value(InstData::PointerAdd { base, index, scale }, self.ty(base))
    }

    /// The address `offset` bytes past a scalar pointer.
    pub fn pointer_offset(&mut self, base: Value, offset: i32) -> Value {
        if offset == 0 {
            return base;
        }
        let index = self.int(Type::I32, offset.into());
        self.pointer_add(base, index, 1)
    }

    /// Adds an instruction that gives a value and an `i1` for each of its lanes.
    fn append_flagged(&mut self, data: InstData, ty: Type) -> (Value, Value) {
        let inst = self.append(data, &[ty, ty.with_element(Type::I1)]);
        let value = self.function.result(inst);
        (value, Value::from_u32(value.as_u32() + 1))
    }
}

/// Vectors.
impl Builder {
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.vector_type(self.ty(scalar), lanes as usize);
        self.append_value(InstData::Splat { scalar }, ty)
    }

    pub fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        self.append_value(InstData::ExtractLane { vector, index }, self.ty(vector).element())
    }

    pub fn insert_lane(&mut self, vector: Value, index: Value, scalar: Value) -> Value {
        self.append_value(InstData::InsertLane { vector, index, scalar }, self.ty(vector))
    }

    pub fn shuffle(&mut self, lhs: Value, rhs: Value, mask: &[Option<u16>]) -> Value {
        let ty = self.vector_type(self.ty(lhs).element(), mask.len());
        let mask = self.function.masks.push(mask.into());
        self.append_value(InstData::Shuffle { lhs, rhs, mask }, ty)
    }

    pub fn reduce(&mut self, op: BinaryOp, vector: Value) -> Value {
        self.append_value(InstData::Reduce { op, vector }, self.ty(vector).element())
    }
}

/// Memory.
impl Builder {
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.append_value(InstData::Load { address, access }, ty)
    }

    pub fn store(&mut self, value: Value, address: Value, access: Access) {
        self.append(InstData::Store { address, value, access }, &[]);
    }

    pub fn atomic_update(&mut self, op: AtomicOp, address: Value, value: Value, ordering: Ordering) -> Value {
        self.append_value(InstData::AtomicUpdate { op, address, value, ordering }, self.ty(value))
    }

    /// The old value, and whether it was replaced.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        replacement: Value,
        ordering: Ordering,
    ) -> (Value, Value) {
        let data = InstData::CompareExchange { address, expected, replacement, ordering };
        self.append_flagged(data, self.ty(expected))
    }

    pub fn bulk(&mut self, op: BulkOp, destination: Value, source: Value, size: Value, access: Access) {
        self.append(InstData::Bulk { op, destination, source, size, access }, &[]);
    }

    pub fn alloca(&mut self, size: Value, align: Align) -> Value {
        self.append_value(InstData::Alloca { size, align }, Type::PTR)
    }
}

/// Calls and control flow.
impl Builder {
    /// `sig` is `signature` as the module interned it. The function's `results` gives the call's values.
    pub fn call(&mut self, callee: Value, sig: Sig, signature: &Signature, args: &[Value]) -> Inst {
        let results: SmallVec<[Type; 4]> = signature.results.iter().map(|result| result.ty).collect();
        let args = self.function.add_list(args);
        self.append(InstData::Call { callee, signature: sig, args, hints: CallHints::default() }, &results)
    }

    pub fn tail_call(&mut self, callee: Value, signature: Sig, args: &[Value]) {
        let args = self.function.add_list(args);
        self.append(InstData::TailCall { callee, signature, args }, &[]);
    }

    /// The function's `results` gives its values.
    pub fn intrinsic(&mut self, name: IntrinsicName, args: &[Value], results: &[Type]) -> Inst {
        let (name, args) = (self.function.intrinsics.push(name), self.function.add_list(args));
        self.append(InstData::Intrinsic { name, args }, results)
    }

    /// In the text, `$0` and so on stand for the results and then the arguments.
    pub fn assembly(&mut self, text: &str, args: &[Value], results: &[Type]) -> Inst {
        let (text, args) = (self.function.assembly_texts.push(text.into()), self.function.add_list(args));
        self.append(InstData::Assembly { text, args }, results)
    }

    /// An edge with arguments. Wherever an edge is wanted, a bare block stands for one with none.
    pub fn edge(&mut self, block: Block, args: &[Value]) -> Edge {
        Edge { block, args: self.function.add_list(args) }
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.append(InstData::Jump { edge: edge.into() }, &[]);
    }

    pub fn branch(&mut self, cond: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        let (if_true, if_false) = (if_true.into(), if_false.into());
        self.append(InstData::Branch { cond, if_true, if_false, likely: None }, &[]);
    }

    /// Each case has an integer constant as its key.
    pub fn switch<E: Into<Edge>>(
        &mut self,
        value: Value,
        default: E,
        cases: impl IntoIterator<Item = (Value, E)>,
    ) {
        let mut table = EdgeTableData { edges: vec![default.into()], keys: Vec::new() };
        for (key, edge) in cases {
            table.keys.push(key);
            table.edges.push(edge.into());
        }
        let table = self.function.tables.push(table);
        self.append(InstData::Switch { value, table }, &[]);
    }

    pub fn indirect_jump(&mut self, address: Value, targets: impl IntoIterator<Item = impl Into<Edge>>) {
        let edges = targets.into_iter().map(Into::into).collect();
        let table = self.function.tables.push(EdgeTableData { edges, keys: Vec::new() });
        self.append(InstData::IndirectJump { address, table }, &[]);
    }

    pub fn ret(&mut self, values: &[Value]) {
        let values = self.function.add_list(values);
        self.append(InstData::Return { values }, &[]);
    }

    pub fn trap(&mut self, code: TrapCode) {
        self.append(InstData::Trap { code }, &[]);
    }

    pub fn trap_if(&mut self, cond: Value, code: TrapCode) {
        self.append(InstData::TrapIf { cond, code }, &[]);
    }
}

/// Unwinding and nested functions.
impl Builder {
    pub fn frame_address(&mut self) -> Value {
        self.append_value(InstData::FrameAddress, Type::PTR)
    }

    pub fn return_address(&mut self) -> Value {
        self.append_value(InstData::ReturnAddress, Type::PTR)
    }

    pub fn entry_stack(&mut self) -> Value {
        self.append_value(InstData::EntryStack, Type::PTR)
    }

    pub fn save_all_registers(&mut self) {
        self.append(InstData::SaveAllRegisters, &[]);
    }

    pub fn init_trampoline(&mut self, address: Value, callee: Value, chain: Value) {
        self.append(InstData::InitTrampoline { address, callee, chain }, &[]);
    }

    pub fn eh_return(&mut self, offset: Value, handler: Value) {
        self.append(InstData::EhReturn { offset, handler }, &[]);
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge::to(block)
    }
}
